"""A visitor's place in line, when more ask at once than the server can answer."""

from contextlib import AbstractContextManager

import streamlit as st

from crl_ui.backend.page_queue import PageQueue

_turns = PageQueue()
step_aside = _turns.step_aside  # for a page that is about to wait for long work


def _say_so(waited: int, length: int) -> None:
    if waited % 3 == 1:  # about as often as the notice fades
        st.toast(
            f"The server is busy: {length} are waiting. Change nothing to keep your place.",
            duration="long",
        )


def my_turn() -> AbstractContextManager[None]:
    """Waits until this visitor's page may be built."""
    return _turns.turn(_say_so)
