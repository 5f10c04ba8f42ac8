"""A page's theorems: the key formula beside its picture, and the statements with their proofs."""

import re
import tomllib
from functools import cache

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from crl_core.experiments.assumptions import Theorems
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
MARKS = {True: ("held", ""), False: ("failed", "Not met: "), None: ("", "Not checked: ")}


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
    box = st.container(border=True, key="theory", gap="xsmall")
    with box:
        for name, assumptions in theorems.items():
            text = texts()[name]
            st.subheader(text["title"], anchor=False)
            draw_formula(name, f"formula_{name}")
            prose.say(f"{text['statement']} ({text['source']}.)")
            if assumptions:
                st.caption("Its assumptions, in this run:")
                safe_text.lines(
                    (MARKS[held][0], f"{MARKS[held][1]}{what}.", evidence)
                    for what, held, evidence in assumptions
                )
            with st.expander("Proof sketch"):
                st.markdown(text["proof"])
    return box
