"""Starts the workers with the server, and stops them with it."""

import asyncio
import gc
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from time import sleep

from crl_core.experiments import home_diagram
from crl_core.threads import one_thread
from crl_ui.backend.errors import JobError
from crl_ui.backend.jobs import Jobs
from crl_ui.backend.service import shared_jobs, shared_sweeper, upload_megabytes, worker_count
from crl_ui.comparing.examples import DEFAULT
from crl_ui.page_list import PAGES
from crl_ui.streamlit_internals import never_look_up_the_public_address
from crl_ui.uploads.upload_limits import clear_departed
lazy from crl_ui.comparing import sweep_view

HEAD_START = 4  # seconds in which a browser on the same machine has the cores to itself


def check_settings() -> None:
    """Before the server starts, whose own report would bury the message in a traceback."""
    try:
        worker_count()
        upload_megabytes()
    except ValueError as error:
        raise SystemExit(str(error)) from None


def _warm_up(jobs: Jobs) -> None:
    # A failure is logged, and the first visitor will try again. A shutdown ends this too.
    with suppress(JobError, RuntimeError):
        jobs.keep(home_diagram.CONFIG, jobs.result(home_diagram.CONFIG))
        sleep(HEAD_START)
        for config in (entry.opening for entry in PAGES.values() if entry.config):
            jobs.keep(config, jobs.result(config))
        # This starts the slow lane as well.
        runs = [run.config for run in DEFAULT.question.runs if run.config]
        *_, outcomes = shared_sweeper().run(runs)
        if chart := sweep_view.shown(DEFAULT.question, outcomes, False).chart:
            chart.spec(14)


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    never_look_up_the_public_address()
    jobs = shared_jobs()
    threading.Thread(target=_warm_up, args=(jobs,), daemon=True).start()
    gc.freeze()  # collections would otherwise walk everything that has been imported
    clearing = asyncio.create_task(clear_departed())
    with one_thread():
        yield
    clearing.cancel()
    jobs.close()
    gc.collect()  # frees the workers' semaphores, since SIGTERM skips Python's own clean-up
