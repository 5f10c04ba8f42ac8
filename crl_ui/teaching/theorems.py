"""A page's theorems: their formulas, statements, assumptions and proofs."""

import re
import tomllib
from functools import cache

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from crl_core.evaluation.findings import Assumption, Theorems
from crl_core.plots import palette
from crl_ui.layout import safe_text
from crl_ui.paths import ASSETS
from crl_ui.teaching.prose import Prose

COLOURS = {
    "causal": palette.CAUSAL,
    "anticausal": palette.ANTICAUSAL,
    "moved": palette.INTERVENTIONAL,
    "seen": palette.OBSERVATIONAL,
    "learned": palette.LEARNED,
}


@cache
def texts() -> dict[str, dict[str, str]]:
    return tomllib.loads((ASSETS / "theorems.toml").read_text("utf-8"))


def draw_formula(name: str, key: str = "formula") -> None:
    latex = re.sub(
        rf"\\({'|'.join(COLOURS)})\{{",
        lambda found: rf"\textcolor{{{COLOURS[found[1]].colour}}}{{",
        texts()[name]["formula"],
    )
    with st.container(key=key):
        st.markdown(f"${latex}$")


def draw(theorems: Theorems, prose: Prose) -> DeltaGenerator:
    """Draws the theorems in a box, and returns it so that the page can add to it."""
    box = st.container(key="theorems", gap="xsmall")
    with box:
        for name, assumptions in theorems.items():
            text = texts()[name]
            st.subheader(text["title"], anchor=False)
            draw_formula(name, f"formula_{name}")
            prose.say(f"{text['statement']} ({text['source']}.)")
            if assumptions:
                st.caption("Its assumptions, in this run:")
                safe_text.lines(_line(each) for each in assumptions)
            with st.expander("Proof sketch"):
                st.markdown(text["proof"])
    return box


def _line(assumption: Assumption) -> tuple[str, str, str]:
    text, held, failure, evidence = assumption
    if held is None:
        return "", f"Not checked: {text[0].lower()}{text[1:]}.", evidence
    if held:
        return "held", f"{text}.", evidence
    return "failed", failure, f"{evidence} (The assumption: {text[0].lower()}{text[1:]}.)"
