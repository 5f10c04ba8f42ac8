import pytest

import crl_core as crl
from crl_core import AdaptationConfig, IdentifyConfig
from crl_ui.page_list import PAGES
from crl_ui.state.url import changed, from_query, literal, to_query


@pytest.mark.parametrize("kind", [entry.config for entry in PAGES.values() if entry.config])
def test_a_link_carries_every_setting(kind):
    config = kind(seed=4_000_000_000)
    assert set(to_query(config)) == set(kind.model_fields) - {
        "equations",
        "conditions",
        "experiments",
    }
    assert from_query(kind, to_query(config)) == (config, [])


def test_values_as_people_type_them_give_the_clean_result():
    typed = {
        "Latent_Dim": " 6.0 ",
        "scm": "Sparse Linear SCM",
        "noise": "0,05",
        "do_value": "−1",
        "utm_source": "mail",
    }
    clean = IdentifyConfig(latent_dim=6, interventions=6, scm="sparse", noise=0.05, do_value=-1)
    assert from_query(IdentifyConfig, typed) == (clean, [])


@pytest.mark.parametrize(
    ("name", "text", "used"),
    [
        ("latent_dim", "99", 10),
        ("latent_dim", "2.5", 4),
        ("latent_dim", "", 4),
        ("interventions", "7", 4),
        ("seed", "-1", 0),
        ("seed", "9" * 5_000, 0),
        ("noise", "nan", 0),
        ("noise", "1e9", 0.3),
        ("scm", "<b>", "curved"),
        ("rows", "10.000", 2_000),
    ],
)
def test_a_bad_value_falls_back_with_a_note(name, text, used):
    config, (note,) = from_query(IdentifyConfig, {name: text})
    assert getattr(config, name) == used
    assert name in note


def test_a_misspelt_name_gets_a_note():
    assert "`catgories`" in from_query(AdaptationConfig, {"catgories": "3"})[1][0]


def test_a_visitors_text_cannot_leave_its_code_span():
    assert literal("a`\n\n![x](y)") == "`a' ![x](y)`"


def test_dependent_settings_follow_until_they_are_set():
    assert changed(IdentifyConfig(), {"latent_dim": 7}).interventions == 7
    assert changed(IdentifyConfig(interventions=3), {"latent_dim": 7}).interventions == 3
    assert changed(IdentifyConfig(interventions=3, first=4), {"latent_dim": 2}) == IdentifyConfig(
        latent_dim=2, first=2
    )


def test_display_settings_and_idle_ones_share_a_job():
    assert IdentifyConfig(interventions=1, first=3, epochs=5).job() == IdentifyConfig().job()
    assert IdentifyConfig(noise=0).job() == IdentifyConfig().job() != IdentifyConfig(seed=1).job()


def test_a_link_that_names_options_by_their_former_labels_opens_the_same_run():
    query = {"scm": "Dense linear SCM", "align": "Supports", "method": "Fast"}
    assert from_query(crl.IdentifyConfig, query) == (
        crl.IdentifyConfig(scm="dense", align="support"),
        [],
    )
    assert from_query(crl.GraphConfig, {"method": "Free edges"})[0].method == "slides"
