"""The two tabs of /compare. The URL holds what both show, so opening one never clears the other."""

import streamlit as st

from crl_ui.comparing import pins, side_by_side, sweep_controls
from crl_ui.comparing.examples import DEFAULT
from crl_ui.comparing.sweep_request import SweepRequest
from crl_ui.state.controls import view_tabs
from crl_ui.state.url import FRAME, LEFT, RIGHT, TAB

SWEEP = "sweep"
LABELS = {SWEEP: "Vary a setting", pins.PINNED: "Two runs side by side"}


def current() -> str:
    return pins.PINNED if st.query_params.get(TAB) == pins.PINNED else SWEEP


def _sweep_parameters() -> dict[str, str]:
    others = {*FRAME, TAB, LEFT, RIGHT}
    return {name: text for name, text in st.query_params.items() if name not in others}


def request() -> tuple[SweepRequest, list[str]]:
    """The sweep in the URL or else the first example, and notes on the link's mistakes."""
    given = _sweep_parameters()
    return SweepRequest.from_query(given) if given else (DEFAULT.request, [])


def query_of(tab: str) -> dict[str, str]:
    sweep = request()[0].to_query()
    if tab == SWEEP:
        return sweep | pins.pair_in(st.query_params.to_dict())
    pair = pins.as_query(*side_by_side.current()[0])
    return sweep | pair if _sweep_parameters() else pair


def draw() -> None:
    # A tab writes its whole URL at once, so that the browser's Back button needs one step.
    view_tabs("compare", LABELS, current(), lambda tab: sweep_controls.write_url(query_of(tab)))
