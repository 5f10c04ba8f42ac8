"""The menu “Compare with other runs”, which leads from a page to a sweep or to two pinned runs."""

from collections.abc import Mapping
from urllib.parse import parse_qsl, urlencode

import streamlit as st

from crl_core.configs.base import Config
from crl_ui.comparing.sweep_request import SweepRequest
from crl_ui.layout import folds
from crl_ui.page_list import EXPERIMENTS
from crl_ui.state.memory import memory
from crl_ui.state.navigation import last_query, link, remember_query
from crl_ui.state.url import LEFT, RIGHT, TAB, from_query, literal, to_query

PINNED = "pinned"


def pinned() -> list[Config]:
    return list(memory().pinned)


def as_query(left: Config, right: Config) -> dict[str, str]:
    return {TAB: PINNED} | _as_sides([left, right])


def _as_sides(configs: list[Config]) -> dict[str, str]:
    links = (f"{config.page}?{urlencode(to_query(config))}" for config in configs)
    return dict(zip((LEFT, RIGHT), links, strict=False))


def pair_in(query: Mapping[str, str]) -> dict[str, str]:
    """The parameters in `query` that name the two runs."""
    return {side: query[side] for side in (LEFT, RIGHT) if side in query}


def sweep_query(config: Config) -> dict[str, str]:
    """The query of a sweep that starts from this config. The other tab keeps its two runs."""
    return SweepRequest(config).fitted().to_query() | pair_in(last_query("compare"))


def from_link(text: str) -> tuple[Config | None, list[str]]:
    address, _, query = text.partition("?")
    if not (kind := EXPERIMENTS.get(address.rpartition("/")[2].strip().lower())):
        return None, [f"There is no experiment {literal(address)}."]
    return from_query(kind, dict(parse_qsl(query)))


def _pin(config: Config) -> None:
    memory().pinned = [*pinned()[-1:], config]
    # The link to /compare names the pinned runs, in place of the two that were last shown there.
    rest = {name: text for name, text in last_query("compare").items() if name not in (LEFT, RIGHT)}
    remember_query("compare", rest | _as_sides(pinned()))


def menu(config: Config) -> None:
    if not (opened := folds.menu("Compare with other runs", "compare_this", width="stretch")):
        return
    with opened:
        link("compare", "**Vary a setting**, over several seeds", sweep_query(config))
        if other := next((each for each in reversed(pinned()) if each != config), None):
            query = last_query("compare") | as_query(other, config)
            link("compare", "**Side by side** with the run that you kept", query)
        if config in pinned():
            st.caption("This run is kept. Change a setting, then open this menu again.")
        else:
            st.button("Keep this run to compare", key="pin", on_click=_pin, args=(config,))
