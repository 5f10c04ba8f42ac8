"""The few parts that run in the browser. Each is one script in assets/components/."""

from typing import Any

import streamlit as st

from crl_core.configs.base import Config
from crl_ui.site import ASSETS
from crl_ui.state.controls import edit

SKETCHES = ("idea", "paint", "bend", "bayes")  # the figures that follow a drag


def mount(name: str, data: Any = None, **callbacks: Any) -> None:
    """A callback such as `on_edit_change` finds the script's value in the session, under `name`."""
    parts = ["sketching" if name in SKETCHES else "internals", name]
    script = "".join((ASSETS / "components" / f"{part}.js").read_text("utf-8") for part in parts)
    component = st.components.v2.component(name, js=script, isolate_styles=False)
    component(key=name, data=data, **callbacks)


def sketch(name: str, data: Any, config: Config) -> None:
    """A figure whose drags end as edits to the config."""

    def take() -> None:
        edits = st.session_state[name]["edit"] or {}
        edit(config, {k: type(getattr(config, k))(v) for k, v in edits.items()})

    mount(name, data, on_edit_change=take)
