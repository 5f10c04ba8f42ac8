"""Builds the job service from the environment. The server has one, shared by all visitors."""

import os
import threading
from functools import cache, partial

import loky

from crl_ui.backend.jobs import Jobs
from crl_ui.backend.workers import Lane, local_worker

_lock = threading.Lock()


def make_jobs(*, slow_slots: int | None = None) -> Jobs:
    """Half of the workers take short jobs, and the others long ones at a lower priority."""
    workers = _worker_count()
    quick, slow = (partial(local_worker, background=background) for background in (False, True))
    return Jobs(Lane(workers - workers // 2, quick), Lane(slow_slots or workers // 2, slow))


def _worker_count() -> int:
    text = os.environ.get("CRL_LAB_WORKERS", "").strip()
    if not text:
        return min(max(int(loky.cpu_count()), 2), 4)
    if not text.isdecimal() or not 2 <= int(text) <= 256:
        raise ValueError(f"CRL_LAB_WORKERS must be a whole number from 2 to 256, not {text!r}")
    return int(text)


_shared = cache(make_jobs)


def shared_jobs() -> Jobs:
    with _lock:
        return _shared()
