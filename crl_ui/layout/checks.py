"""Draws a learner's own checks, beside the truth that it never saw."""

from collections.abc import Iterable

import streamlit as st

from crl_core.evaluation.findings import Claims
from crl_core.learners.checks import Check
from crl_ui.layout import safe_text


def draw_checks(checks: Iterable[Check]) -> None:
    """Each check has its own line, unless that would repeat an earlier line word for word."""
    safe_text.lines(dict.fromkeys(map(_line, checks)))


def _line(check: Check) -> tuple[str, str, str]:
    """A failed check says what is wrong. Its name would read as the opposite."""
    if not check.held:
        return "failed", f"Failed: {check.headline}", check.detail
    return "held", check.headline, check.detail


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
