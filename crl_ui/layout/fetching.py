"""Fetches a page's result, and shows progress, a Stop button or an error in the meantime."""

import re
from time import monotonic
from typing import Any, NoReturn

import pandas as pd
import streamlit as st

from crl_core.configs.base import Config
from crl_core.configs.shared import WorldConfig
from crl_core.evaluation.result import Result, Tables
from crl_core.execution.cost import estimated_seconds
from crl_core.execution.page_limits import refusal
from crl_core.execution.pausable_runs import Paused, stopped_at
from crl_core.plots.training import loss_curves
from crl_ui.backend.errors import JobError, Refusal
from crl_ui.backend.jobs import TICK, is_long
from crl_ui.backend.service import shared_jobs
from crl_ui.layout import safe_text, world_editor
from crl_ui.layout.draw import draw_figure
from crl_ui.state.browser_cookie import this_browser
from crl_ui.state.controls import go_to
from crl_ui.state.memory import memory
from crl_ui.state.url import STOPPED
from crl_ui.state.waiting_line import step_aside

ASK_FIRST_SECONDS = 3


def as_stopped[C: Config](config: C) -> C:
    """The config of the run on show, which is a shorter one if the visitor has stopped it."""
    step = st.query_params.get(STOPPED, "")
    stopped: C = stopped_at(config, int(step)) if re.fullmatch("[0-9]{1,9}", step) else config
    return stopped


def fetch(config: Config, side: str = "") -> Result:
    """The result. If there is none to show, this says why and ends the script.

    A run on the `side`, for a comparison or a lesson, neither asks first nor stops.
    """
    slot = st.empty()
    if reason := refusal(config):
        _fail(slot, config, Refusal(reason))
    jobs, began = shared_jobs(), monotonic()
    known = jobs.peek(config)
    if (known is None or isinstance(known, Paused)) and not side and _needs_a_click(config):
        with slot.container():
            seconds = estimated_seconds(config)
            st.info(
                f"This run takes roughly {seconds:.0f} seconds, so it waits until you are ready."
            )
            st.button("Run", key="run", type="primary", on_click=_approve)
        st.stop()
    if not isinstance(known, Result) and is_long(config.job()):
        step_aside()
    progress = _Progress(config, slot, began, stoppable=not side)
    try:
        result = jobs.result(config, progress, this_browser())
    except JobError as error:
        _fail(slot, config, error)
    if progress.parts:
        slot.empty()
    return result


def tables_when_ready(config: Config) -> Tables:
    """For a download that is asked for while the page is still waiting."""
    try:
        return shared_jobs().result(config).tables()
    except JobError as error:
        return {"error": pd.DataFrame({"message": [str(error)]})}


def _approve() -> None:
    memory().edited = None


def _needs_a_click(config: Config) -> bool:
    """A link always runs. Only a costly change made with the controls waits."""
    return estimated_seconds(config) > ASK_FIRST_SECONDS and memory().edited == config.job()


def _fail(slot: Any, config: Config, error: JobError) -> NoReturn:
    own = isinstance(config, WorldConfig) and config.own
    if isinstance(config, WorldConfig) and isinstance(error, Refusal):
        world_editor.keep_last_good(config, str(error))
    with slot.container():
        if not isinstance(error, Refusal):
            st.error(str(error))
            st.button("Try again", key="retry")
        elif own:
            safe_text.notice("error", "This world cannot run here.", str(error), code=True)
        else:
            st.error(f"These settings cannot run. {error}")
    st.stop()


class _Progress:
    """Draws the progress. Each update also lets Streamlit end the script if a newer one began."""

    def __init__(self, config: Config, slot: Any, began: float, *, stoppable: bool) -> None:
        self.config, self.slot, self.began, self.stoppable = config, slot, began, stoppable
        self.parts: tuple[Any, Any, Any] | None = None
        self.drawn: float | None = None

    def __call__(self, paused: Paused | None) -> None:
        elapsed = monotonic() - self.began
        if paused is None and elapsed < TICK:
            return
        if self.parts is None:
            area = self.slot.container()
            self.parts = area.empty(), area.empty(), area.empty()
        bar, button, chart = self.parts
        if paused is None:
            share = elapsed / (elapsed + max(estimated_seconds(self.config), 1) / 2)
            bar.progress(share, f"Computing: {elapsed:.0f} s")
            return
        bar.progress(min(paused.done, 1.0), f"{paused.doing}: {elapsed:.0f} s")
        if self.stoppable and paused.stop and paused.done != self.drawn:
            if self.drawn is None:
                button.button("Stop and show the result so far", key="stop", on_click=self._stop)
            self.drawn = paused.done
            with chart:
                unit = "Step" if paused.neural else "Epoch"
                draw_figure(
                    loss_curves(paused.curves, unit, neural=paused.neural),
                    f"live_loss_{paused.done}",
                )

    def _stop(self) -> None:
        if step := shared_jobs().stop(self.config):
            go_to(self.config, **{STOPPED: str(step)})
