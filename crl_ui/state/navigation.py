"""The bar of pages. Its links carry each page's last settings, so they survive moving around."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from crl_core.configs.base import Config
from crl_core.configs.shared import WorldConfig
from crl_ui.layout import folds
from crl_ui.page_list import HOME, PAGES, groups
from crl_ui.paths import ASSETS
from crl_ui.state.memory import memory
from crl_ui.state.url import EDIT, LESSON, PRESENTER, SWITCH, changed, from_query, to_query


def presenting() -> bool:
    return SWITCH.get(st.query_params.get(PRESENTER, "").strip().lower(), False)


def toggle_presenting() -> None:
    if presenting():
        del st.query_params[PRESENTER]
    else:
        st.query_params.from_dict(presented(st.query_params.to_dict()))


def presented(query: dict[str, str]) -> dict[str, str]:
    """The query in presenter mode. A lesson's editor is closed, to leave room for the result."""
    if LESSON in query:
        query = {name: text for name, text in query.items() if name != EDIT}
    return query | {PRESENTER: "1"}


def in_this_mode(query: dict[str, str]) -> dict[str, str]:
    """The query for a move that stays in presenter mode, or out of it."""
    return presented(query) if presenting() else query


def opened[C: Config](kind: type[C], query: Mapping[str, str]) -> tuple[C, list[str]]:
    """As `from_query`, but a link with no settings gives those that the page opens on."""
    config, notes = from_query(kind, query)
    if not any(name.strip().lower() in kind.settings() for name in query):
        config = kind(**PAGES[kind.page].opens_on)
    return config, notes


def remember(config: Config) -> None:
    memory().configs[config.page] = config
    if isinstance(config, WorldConfig):
        memory().world = {"equations": config.equations, "conditions": config.conditions}


def remember_query(page: str, query: dict[str, str]) -> None:
    """Like `remember`, for a page that has no config."""
    memory().queries[page] = query


def last_config(page: str) -> Config:
    """The page's config as the visitor left it, with the world that they typed last."""
    config = memory().configs.get(page) or PAGES[page].opening
    world = memory().world
    if isinstance(config, WorldConfig) and any(getattr(config, k) != v for k, v in world.items()):
        return changed(config, world)
    return config


def last_query(page: str) -> dict[str, str]:
    if PAGES[page].config:
        return to_query(last_config(page))
    return dict(memory().queries.get(page, {}))


def link(page: str, label: str, query: dict[str, str] | None = None, **options: Any) -> None:
    """A link to a page: with the given query, or else as the visitor left it."""
    query = last_query(page) if query is None else query
    st.page_link(f"pages/{page}.py", label=label, query_params=in_this_mode(query), **options)


def run_current_page() -> None:
    script = draw_navigation()
    try:
        script.run()
    except Exception:
        memory().failed_after_navigation = True
        raise
    note_that_it_works()


def may_complete_the_url() -> bool:
    """Whether the page may write its full settings to the URL.

    Just after a link it may not, since the browser could add them to the previous page's path.
    """
    return not memory().has_followed_a_link


def note_that_it_works() -> None:
    memory().working_queries[memory().page] = st.query_params.to_dict()


def draw_navigation() -> StreamlitPage:
    """Draws the bar of pages, and returns the page that the URL asks for."""
    scripts = [
        st.Page(f"pages/{name}.py", title=entry.label, url_path=name, default=name == HOME)
        for name, entry in PAGES.items()
    ]
    script = st.navigation(scripts, position="hidden")
    current = script.url_path or HOME
    memory().has_followed_a_link = memory().page not in ("", current)
    memory().page = current
    title = "CRL Lab" if current == HOME else f"{script.title} · CRL Lab"
    st.set_page_config(title, page_icon=str(ASSETS / "logo.svg"), layout="wide")
    st.html(_styles(presenting()))
    if kind := PAGES[current].config:  # before the links, which carry its world
        remember(opened(kind, st.query_params.to_dict())[0])
    with st.container(key="nav", horizontal=True, gap="xxsmall", vertical_alignment="center"):
        link(HOME, PAGES[HOME].label, disabled=current == HOME)
        for index, (group, names) in enumerate(groups().items()):
            _group(group, names, current, f"group{index}_{current}")
        if (step := memory().lesson_step) and LESSON not in st.query_params:
            with st.container(key="lesson_link", width="content"):
                link(step[0], "**Back to the lesson**", step[1])
    return script


@cache
def _styles(presenter: bool) -> str:
    sheets = ["style.css", "presenter.css"] if presenter else ["style.css"]
    return f"<style>{''.join((ASSETS / sheet).read_text('utf-8') for sheet in sheets)}</style>"


def _group(group: str, names: list[str], current: str, key: str) -> None:
    """Draws a group of pages: as links if it has the current page, and otherwise as a menu."""
    if current in names:
        with st.container(
            key="open_group",
            horizontal=True,
            gap=None,
            width="content",
            vertical_alignment="center",
        ):
            st.caption(f"{group}:", width="content")
            for name in names:
                link(name, PAGES[name].label, disabled=name == current)
        return
    if menu := folds.menu(group, key, type="tertiary"):
        with menu:
            for name in names:
                link(name, f"**{PAGES[name].label}.** {PAGES[name].question}")
