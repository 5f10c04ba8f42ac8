"""The one path from a config to its result: a bounded cache in front of bounded queues."""

import logging
import pickle
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future, wait
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from traceback import extract_tb
from typing import Any, cast

from cachetools import LRUCache

import crl_core
from crl_core.configs.base import Config
from crl_core.experiments.base import Paused, advance, experiment_for, refusal
from crl_core.experiments.result import Result
from crl_core.experiments.workers import Lane

QUICK_SECONDS = 0.4  # longer jobs take the slow lane, where they cannot hold up the short ones
SLICE_TIMEOUT = 120  # seconds; the longest slice that a page allows takes about 20
TICK = 0.3

log = logging.getLogger(__name__)


class JobError(Exception):
    """Its message is written for the visitor."""


class Refusal(JobError):
    """The job's input is at fault, and not the server."""


@contextmanager
def refusals() -> Iterator[None]:
    """A ValueError that our own code raises is worded for people. NumPy's are not."""
    try:
        yield
    except ValueError as error:
        last = extract_tb(error.__traceback__)[-1]
        if Path(crl_core.__file__).parent in Path(last.filename).parents and "raise" in (
            last.line or ""
        ):
            raise Refusal(str(error)) from None
        raise


@dataclass
class _Slice:
    future: Future[Any]
    lane: Lane
    watchers: int = 0


class Jobs:
    """Identical requests share one job. A job advances only while somebody is waiting for it."""

    def __init__(
        self,
        quick: Lane,
        slow: Lane,
        *,
        cache_bytes: int = 128 * 2**20,
        most_quick: int = 200,
        most_slow: int = 40,
    ) -> None:
        self._quick, self._slow = quick, slow
        self._room = {quick: most_quick, slow: most_slow}
        self._cache: LRUCache[Config, tuple[Any, int]] = LRUCache(
            cache_bytes, lambda entry: entry[1]
        )
        self._kept: dict[Config, Any] = {}
        self._slices: dict[Config, _Slice] = {}
        self._lock = threading.Lock()
        self.started = 0  # how many jobs have been computed, or begun

    def result(
        self, config: Config, waiting: Callable[[Paused | None], None] = lambda _: None
    ) -> Result:
        """Block until the result is there. `waiting` is called meanwhile; it may raise to leave."""
        if reason := refusal(config):
            raise Refusal(reason)
        job, state = config.job(), None
        while True:
            with self._lock:
                state = self._state(job) or state
                if state is not None and not isinstance(state, Paused):
                    break
                current = self._slices.get(job) or self._submit(job, state)
                current.watchers += 1
            try:
                if state is not None:
                    waiting(state)
                while not wait([current.future], TICK).done:
                    waiting(state)
                state = current.future.result()
            finally:
                with self._lock:
                    current.watchers -= 1
                    if not current.watchers and current.future.cancel():
                        del self._slices[job]
        # This may compute, so it waits until the lock is free for other visitors.
        return experiment_for(config).present(state)

    def peek(self, config: Config) -> Result | Paused | None:
        """What is known of a job, without starting it."""
        with self._lock:
            return cast("Result | Paused | None", self._state(config.job()))

    def stop(self, config: Config) -> int | None:
        """The step that this job has got to. The job that ends there will not start afresh."""
        paused = self.peek(config)
        if not isinstance(paused, Paused) or paused.stop is None:
            return None
        step, state = paused.stop
        job, entry = experiment_for(config).until(step).job(), (state, len(pickle.dumps(state)))
        with self._lock:
            self._cache.setdefault(job, entry)
        return step

    def keep(self, config: Config, result: Result) -> None:
        """Hold a result for good."""
        with self._lock:
            self._kept[config.job()] = result

    def close(self) -> None:
        self._quick.close()
        self._slow.close()

    def _state(self, job: Config) -> Any:
        return self._kept.get(job) or self._cache.get(job, (None, 0))[0]

    def _submit(self, job: Config, paused: Paused | None) -> _Slice:
        lane = self._quick if experiment_for(job).seconds() <= QUICK_SECONDS else self._slow
        if paused is None:
            if sum(other.lane is lane for other in self._slices.values()) >= self._room[lane]:
                raise JobError(
                    "The server's queue is full. Results that are already computed still open; "
                    "try this one again in a moment."
                )
            self.started += 1
        self._slices[job] = _Slice(lane.queue.submit(self._run, lane, job, paused), lane)
        return self._slices[job]

    def _run(self, lane: Lane, job: Config, paused: Paused | None) -> Any:
        try:
            pickled = lane.run(partial(_run_slice, job, paused), SLICE_TIMEOUT)
            state = pickle.loads(pickled)
            with self._lock:
                if len(pickled) <= self._cache.maxsize:
                    self._cache[job] = (state, len(pickled))
                else:
                    self._cache.pop(job, None)
        except Refusal:
            raise
        except Exception as error:
            log.exception("Job failed: %r", job)
            raise JobError(_explain(error)) from error
        finally:
            with self._lock:
                del self._slices[job]
        return state


def _run_slice(job: Config, paused: Paused | None) -> bytes:
    """The new state travels as one pickle, whose length is its size in the cache."""
    with refusals():
        state = advance(job, paused)
    # No page uses the trained model, which is often the largest part.
    return pickle.dumps(replace(state, model=None) if isinstance(state, Result) else state)


def _explain(error: Exception) -> str:
    if isinstance(error, BrokenExecutor):
        return "The worker that was computing this result stopped. Try again."
    if isinstance(error, TimeoutError):
        return "This run took too long and was stopped. Try again, or use smaller settings."
    if isinstance(error, OSError):
        return "The workers cannot be reached. Try again in a moment."
    return "This run failed, and the server's log has the details. Try again, or change a setting."
