"""Starts the workers with the server, and stops them with it."""

import gc
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from crl_core import ImagesConfig
from crl_core.threads import one_thread
from crl_ui.backend.jobs import JobError, Jobs
from crl_ui.backend.service import shared_jobs
from crl_ui.catalogue import PAGES
from crl_ui.shipped import default_images


def _warm_up(jobs: Jobs) -> None:
    # A failure is logged, and the first visitor will try again. A shutdown ends this too.
    with suppress(JobError, RuntimeError):
        for config in (entry.config() for entry in PAGES.values() if entry.config):
            jobs.keep(config, jobs.result(config))
        jobs.result(ImagesConfig(do_values=1))  # a long job, so that the slow lane starts as well


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    jobs = shared_jobs()
    jobs.keep(ImagesConfig(), default_images())
    threading.Thread(target=_warm_up, args=(jobs,), daemon=True).start()
    gc.freeze()  # collections would otherwise walk everything that torch has imported
    with one_thread():
        yield
    jobs.close()
