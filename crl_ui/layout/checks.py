"""Draws a learner's own checks, beside the truth that it never saw."""

from collections.abc import Iterable
from itertools import groupby

import streamlit as st

from crl_core.evaluation.result import Claims
from crl_core.learners.checks import Check
from crl_ui.layout import safe_text


def draw_checks(checks: Iterable[Check]) -> None:
    safe_text.lines(
        (
            "held" if held else "failed",
            _heading(alike, held),
            text,
        )
        for (held, text), alike in groupby(checks, lambda check: check[1:])
    )


def _heading(checks: Iterable[Check], held: bool) -> str:
    names = "; ".join(dict.fromkeys(each.check for each in checks))
    return f"{names}." if held else f"Failed: {names}."


def draw_claims(claims: Claims) -> None:
    with st.container(border=True, key="checks"):
        st.subheader("What a researcher could have known", anchor=False)
        st.markdown(claims.sentence)
        left, right = st.columns([3, 2], gap="medium")
        with left:
            draw_checks(claims.checks)
        if len(table := claims.shown()):
            with right:
                safe_text.table(table)
