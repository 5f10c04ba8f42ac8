"""Sections and menus that start closed. Their contents are computed only while they are open."""

from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator


def section(label: str, key: str) -> DeltaGenerator | None:
    """Draws a section that unfolds. Returns its container if it is open."""
    fold = st.expander(label, key=key, on_change="rerun")
    return fold if fold.open else None


def menu(label: str, key: str, **options: Any) -> DeltaGenerator | None:
    """Draws a button with a menu. Returns the menu's container if it is open."""
    fold = st.popover(label, key=key, on_change="rerun", **options)
    return fold if fold.open else None
