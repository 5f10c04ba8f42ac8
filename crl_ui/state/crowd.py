"""A visitor's place in line, when more ask at once than the server can answer."""

from contextlib import AbstractContextManager

import streamlit as st

from crl_ui.backend.turns import Turns

_turns = Turns()


def _say_so(waited: int, length: int) -> None:
    if waited % 6 == 1:  # about as often as the notice fades
        st.toast(
            f"The server is busy: {length} are waiting. Change nothing to keep your place.",
            duration="long",
        )


def my_turn() -> AbstractContextManager[None]:
    return _turns.turn(_say_so)
