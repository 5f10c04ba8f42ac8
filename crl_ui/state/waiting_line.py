"""A visitor's place in line, when more ask at once than the server can answer."""

from collections.abc import Iterator
from contextlib import contextmanager
from time import sleep

import streamlit as st

from crl_ui.backend.page_queue import PageQueue
from crl_ui.streamlit_internals import is_sending

_turns = PageQueue()
step_aside = _turns.step_aside  # for a page that is about to wait for long work


def _say_so(waited: int, length: int) -> None:
    if waited % 3 == 1:  # about as often as the notice fades
        st.toast(
            f"The server is busy: {length} are waiting. Change nothing to keep your place.",
            duration="long",
        )


@contextmanager
def my_turn() -> Iterator[None]:
    """In a crowd it lasts until the page is sent, or building pages would starve their sending."""
    with _turns.turn(_say_so):
        try:
            yield
        finally:
            while _turns.crowded and is_sending():
                sleep(0.02)
