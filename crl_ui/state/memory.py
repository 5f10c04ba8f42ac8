"""What the app remembers about a visitor between runs of a page.

Streamlit deletes a widget's entry in `st.session_state` when the widget leaves the screen. So only
widgets have entries there, and all else is a field of one object, which no widget's key can reach.
"""

from dataclasses import dataclass, field
from typing import Any, cast

import streamlit as st

from crl_core.configs.base import Config
from crl_core.configs.shared import WorldConfig
from crl_ui.backend.upload_store import StoredUpload
from crl_ui.comparing.examples import DEFAULT

_KEY = "what the app remembers"


@dataclass(frozen=True)
class Mistake:
    """Texts that did not run. They stay in the editor, while the URL keeps the last good ones."""

    texts: dict[str, str]
    reason: str
    beside: WorldConfig  # the config in the URL


def _first_queries() -> dict[str, dict[str, str]]:
    """Until /compare has been visited, links to it lead to its first example."""
    return {"compare": DEFAULT.request.to_query()}


@dataclass
class Memory:
    # How the visitor left each page, for the links that lead back to it.
    configs: dict[str, Config] = field(default_factory=dict)
    queries: dict[str, dict[str, str]] = field(default_factory=_first_queries)  # with no config
    world: dict[str, str] = field(default_factory=dict)  # the typed world, which pages share
    lesson_queries: dict[str, dict[str, str]] = field(default_factory=dict)
    lesson_step: tuple[str, dict[str, str]] | None = None  # the page and query of the last one

    page: str = ""  # the one that is running
    has_followed_a_link: bool = False  # whether the run before this one was of another page

    # For the page that is shown after an error.
    failed_after_navigation: bool = False
    working_queries: dict[str, dict[str, str]] = field(default_factory=dict)

    edited: object = None  # the last job or sweep that the controls asked for
    world_mistake: Mistake | None = None
    world_edit: tuple[WorldConfig, WorldConfig] | None = None  # before and after the last Apply

    pinned: list[Config] = field(default_factory=list)
    sweep_mistake: tuple[str, Any, str] | None = None  # a control's key, its value and the reason
    stopped_sweep: object = None  # the runs of the sweep that the visitor stopped

    examples: dict[str, StoredUpload] = field(default_factory=dict)  # on /data, by question
    uploads: int = 0  # a count in the widgets' keys, so that a new upload gets empty controls
    upload_refusal: str = ""


def memory() -> Memory:
    if _KEY not in st.session_state:
        st.session_state[_KEY] = Memory()
    return cast("Memory", st.session_state[_KEY])
