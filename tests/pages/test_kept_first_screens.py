"""Visitors share the first screens that were drawn last."""

from crl_core.plots import rotation
from crl_ui.layout import first_screen


def test_a_second_visitor_gets_the_same_charts_without_building_them(visit, monkeypatch):
    first_screen.items.cache_clear()
    built, observed = [], rotation.observed
    monkeypatch.setattr(rotation, "observed", lambda run: built.append(run) or observed(run))
    one = visit("rotation", unfolded=False, seed=5)
    built.clear()
    other = visit("rotation", unfolded=False, seed=5)
    assert not built
    assert (other.charts, other.text) == (one.charts, one.text)


def test_a_display_setting_and_presenter_mode_get_their_own_charts(visit):
    every, fewer, large = (
        visit("identify", unfolded=False, latent_dim=3, **query)
        for query in ({}, {"interventions": 1}, {"presenter": 1})
    )
    assert "3 of 3" in every.text
    assert "3 of 3" not in fewer.text
    assert fewer.charts != every.charts
    usual, larger = (next(iter(page.charts.values())).layout.font.size for page in (every, large))
    assert larger > usual
