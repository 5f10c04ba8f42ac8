import json

import pytest

from crl_ui.backend.errors import JobError
from crl_ui.backend.jobs import Jobs


def drawn(seen, side):
    """The data of one side's charts, by the chart's name."""
    parts = (each.proto for each in seen.app.get("bidi_component"))
    return {
        part.id.partition(f"-{side}_")[2]: json.loads(part.bytes)["data"]
        for part in parts
        if f"-{side}_" in part.id
    }


@pytest.mark.parametrize(
    ("run", "change", "charts"),
    [
        ("pipeline?seed=0", "align=false", {"learned_graph", "codes"}),
        ("identify?view=watch&latent_dim=2&scm=dense", "interventions=0", {"aligned"}),
        ("identify?latent_dim=2&scm=dense", "learned_degree=1", {"aligned"}),
        ("supports?seed=0", "seed=1", {"observed_columns", "learned_code"}),
    ],
)
@pytest.mark.slow
def test_both_sides_show_what_their_learner_found(visit, run, change, charts):
    seen = visit("compare", tab="pinned", left=run, right=f"{run}&{change}")
    left, right = drawn(seen, "left"), drawn(seen, "right")
    assert charts <= {name for name in left if left[name] != right[name]}


def test_every_view_of_images_shows_all_the_learned_codes(visit):
    seen = visit("compare", tab="pinned", left="images?view=data", right="images?view=codes")
    codes = {f"code_{number}" for number in (1, 2, 3, 4)}
    assert drawn(seen, "left").keys() == {"means", *codes}
    assert drawn(seen, "right").keys() == codes


def test_the_csv_holds_the_run_that_has_finished(visit, download_csv, monkeypatch):
    result = Jobs.result

    def only_the_left(jobs, config, *others):
        if config.seed:
            raise JobError("The worker stopped.")
        return result(jobs, config, *others)

    monkeypatch.setattr(Jobs, "result", only_the_left)
    visit("compare", tab="pinned", left="identify?degree=1", right="identify?degree=1&seed=1")
    table = download_csv()
    assert table.query("name == 'mcc'")["side"].tolist() == ["Left"]
    assert table.query("name == 'seed'")["value"].tolist() == ["0", "1"]


def test_the_link_in_the_bar_names_the_pinned_runs(visit):
    page = visit("graph", seed=41)
    page.app.button(key="pin").click()
    query = dict(page.run().bar_links)["compare"]
    assert query["left"].startswith("graph?seed=41&")
