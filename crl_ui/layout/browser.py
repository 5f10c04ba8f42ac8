"""The few parts that run in the browser. Each is one script in assets/components/."""

from typing import Any

import streamlit as st

from crl_ui.site import ASSETS


def mount(name: str, data: Any = None, **callbacks: Any) -> None:
    """A callback such as `on_edit_change` finds the script's value in the session, under `name`."""
    script = (ASSETS / "components" / f"{name}.js").read_text("utf-8")
    component = st.components.v2.component(name, js=script, isolate_styles=False)
    component(key=name, data=data, **callbacks)
