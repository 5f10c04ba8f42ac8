"""What a visitor sees if a page raises an error: the bar of pages, their text, and a way back."""

import streamlit as st

from crl_core.configs.shared import WorldConfig
from crl_ui.layout import safe_text, world_editor
from crl_ui.layout.page_bar import draw_page_bar
from crl_ui.page_list import PAGES
from crl_ui.state.memory import Mistake, memory
from crl_ui.state.navigation import config_from_url, link
from crl_ui.state.url import EDIT

HEAD = "Something went wrong on this page."


def show_failure(error: Exception) -> bool:
    """Streamlit has logged the error. Returning True replaces its own message."""
    if not memory().failed_after_navigation:  # as in a control's callback, which runs first
        draw_page_bar()
    memory().failed_after_navigation = False
    page, typed = memory().page, world_editor.typed_texts()
    with st.container(key="failure"):
        safe_text.notice("error", HEAD, "The fault is ours, and the server's log has the details.")
        with st.container(horizontal=True, vertical_alignment="center", key="way_back"):
            if (working := memory().working_queries.get(page)) is not None:
                kept = _keep_in_editor(page, working, typed)
                link(page, "**Back to the last settings that worked**", working | kept)
            link(page, "Start this page afresh", {})
            st.button("Try again", key="after_failure")
        if any(typed.values()):
            st.caption("This is the world that you typed.")
            st.code("\n\n".join(filter(None, typed.values())), language=None)
    return True


def _keep_in_editor(page: str, working: dict[str, str], typed: dict[str, str]) -> dict[str, str]:
    """Returns the parameter that opens the editor, if there is text to show in it."""
    kind = PAGES[page].config
    config = config_from_url(kind, working)[0] if kind else None
    if not isinstance(config, WorldConfig) or not any(typed.values()):
        return {}
    if all(getattr(config, name) == text for name, text in typed.items()):
        return {}
    memory().world_mistake = Mistake(typed, HEAD, config)
    return {EDIT: "1"}
