"""The bar of pages. Its links carry each page's last settings, so they survive moving around."""

from typing import Any

import streamlit as st

from crl_core.configs.base import Config
from crl_ui.catalogue import HOME, PAGES
from crl_ui.site import ASSETS
from crl_ui.state.url import PRESENTER, SWITCH, to_query


def presenting() -> bool:
    return SWITCH.get(st.query_params.get(PRESENTER, "").strip().lower(), False)


def toggle_presenting() -> None:
    if presenting():
        del st.query_params[PRESENTER]
    else:
        st.query_params[PRESENTER] = "1"


def remember(config: Config) -> None:
    st.session_state[f"last.{config.page}"] = to_query(config)


def link(page: str, label: str, query: dict[str, str] | None = None, **options: Any) -> None:
    """A link to a page: with the given query, or else as the visitor left it."""
    if query is None:
        kind = PAGES[page].config
        query = st.session_state.get(f"last.{page}") or (to_query(kind()) if kind else {})
    mode = {PRESENTER: "1"} if presenting() else {}
    st.page_link(f"pages/{page}.py", label=label, query_params=query | mode, **options)


def run_current_page() -> None:
    scripts = [
        st.Page(f"pages/{name}.py", title=entry.label, url_path=name, default=name == HOME)
        for name, entry in PAGES.items()
    ]
    script = st.navigation(scripts, position="hidden")
    current = script.url_path or HOME
    title = "CRL Lab" if current == HOME else f"{script.title} · CRL Lab"
    st.set_page_config(title, page_icon=str(ASSETS / "logo.svg"), layout="wide")
    sheets = ["style.css", "presenter.css"] if presenting() else ["style.css"]
    st.html(f"<style>{''.join((ASSETS / sheet).read_text('utf-8') for sheet in sheets)}</style>")
    with st.container(key="nav", horizontal=True, gap="xxsmall", vertical_alignment="center"):
        for name, entry in PAGES.items():
            link(name, entry.label, disabled=name == current)
    script.run()
