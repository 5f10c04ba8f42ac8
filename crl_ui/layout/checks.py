"""Draws a learner's own checks, beside the truth that it never saw."""

from collections.abc import Iterable
from itertools import groupby

import streamlit as st

from crl_core.evaluation.findings import Claims
from crl_core.learners.checks import Check
from crl_ui.layout import safe_text


def draw_checks(checks: Iterable[Check]) -> None:
    """Neighbouring checks with the same evidence share a line."""
    groups = groupby(checks, lambda check: (check.held, check.evidence))
    safe_text.lines(_line(list(alike)) for _, alike in groups)


def _line(alike: list[Check]) -> tuple[str, str, str]:
    """A failed check says what is wrong. Its name would read as the opposite."""
    first = alike[0]
    if not first.held:
        return "failed", f"Failed: {first.headline}", first.detail
    names = "; ".join(dict.fromkeys(each.check for each in alike))
    return "held", f"{names}.", first.detail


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
