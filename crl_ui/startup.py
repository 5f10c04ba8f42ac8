"""Starts the workers with the server, and stops them with it."""

import gc
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from crl_core.threads import one_thread
from crl_ui.backend.jobs import JobError
from crl_ui.backend.service import shared_jobs
from crl_ui.catalogue import PAGES


def _keep_defaults(*, slow: bool) -> None:
    jobs = shared_jobs()
    defaults = [entry.config() for entry in PAGES.values() if entry.config]
    for config in defaults:
        if jobs.is_slow(config) == slow:
            with suppress(JobError):  # it is logged, and the first visitor will try again
                jobs.keep(config)


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    jobs = shared_jobs()
    for slow in (False, True):
        threading.Thread(target=_keep_defaults, kwargs={"slow": slow}, daemon=True).start()
    gc.freeze()  # collections would otherwise walk everything that torch has imported
    with one_thread():
        yield
    jobs.close()
