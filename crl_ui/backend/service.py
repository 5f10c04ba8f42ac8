"""Builds the job service from the environment. The server has one, shared by all visitors."""

import os
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache, partial
from importlib.util import find_spec

import loky

from crl_ui.backend.jobs import Jobs
from crl_ui.backend.workers import Connect, Lane, dask_worker, local_worker

_lock = threading.Lock()


def _worker_count() -> int:
    text = os.environ.get("CRL_LAB_WORKERS", "").strip()
    if not text:
        return min(max(int(loky.cpu_count()), 2), 4)
    if not text.isdecimal() or not 2 <= int(text) <= 256:
        raise ValueError(f"CRL_LAB_WORKERS must be a whole number from 2 to 256, not {text!r}")
    return int(text)


def _connect(*, background: bool) -> Connect:
    if scheduler := os.environ.get("CRL_LAB_SCHEDULER", "").strip():
        if not find_spec("distributed"):
            raise ValueError(
                "CRL_LAB_SCHEDULER is set, but the dask extra of crl-lab is not installed"
            )
        return partial(dask_worker, scheduler)
    return partial(local_worker, background=background)


@cache
def _server_jobs() -> Jobs:
    """Half of the workers take short jobs, and the others long ones at a lower priority."""
    slow = _worker_count() // 2
    quick = _worker_count() - slow
    return Jobs(Lane(quick, _connect(background=False)), Lane(slow, _connect(background=True)))


def shared_jobs() -> Jobs:
    with _lock:
        return _server_jobs()


@contextmanager
def batch_jobs() -> Iterator[tuple[Jobs, int]]:
    """For a command, which has every worker to itself. Also gives their number."""
    slots = _worker_count()
    lane = Lane(slots, _connect(background=False))
    with closing(Jobs(lane, lane, most_quick=slots, most_slow=slots)) as jobs:
        yield jobs, slots
