"""Shows text that may hold a visitor's own words. Markdown would find links and pictures in it."""

from collections.abc import Iterable
from html import escape

import pandas as pd
import streamlit as st


def notice(tone: str, head: str, text: str = "", *, code: bool = False) -> None:
    """Like Streamlit's alerts. `tone` is a verdict's, or "error"."""
    body = f"<pre>{escape(text)}</pre>" if code else escape(text)
    role = "alert" if tone == "error" else "status"
    st.html(f'<div class="notice {tone}" role="{role}"><b>{escape(head)}</b> {body}</div>')


def lines(entries: Iterable[tuple[str, str, str]]) -> None:
    """Each is a class for the style sheet, a bold head, and the rest."""
    items = (
        f'<li class="{kind}"><b>{escape(head)}</b> {escape(text)}' for kind, head, text in entries
    )
    st.html(f'<ul class="lines">{"".join(items)}</ul>')


def table(frame: pd.DataFrame) -> None:
    st.html(f'<div class="plain-table">{frame.to_html(index=False, border=0, na_rep="")}</div>')


def metrics(values: Iterable[tuple[str, str, str]]) -> None:
    """Each is a label, a value, and an explanation that appears on hover or focus."""
    items = (
        f'<div><dt><dfn tabindex="0" data-meaning="{escape(meaning)}">{escape(label)}</dfn></dt>'
        f"<dd>{escape(value)}</dd></div>"
        for label, value, meaning in values
    )
    st.html(f'<dl class="metrics">{"".join(items)}</dl>')
