"""The one path from a config to its result: a bounded cache in front of bounded queues."""

import logging
import pickle
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, wait
from dataclasses import dataclass
from typing import Any, cast

from cachetools import LRUCache

from crl_core.experiments.config import Config, Paused, R
from crl_ui.backend.workers import Lane

QUICK_SECONDS = 0.4  # longer jobs take the slow lane, where they cannot hold up the short ones
TICK = 0.3

log = logging.getLogger(__name__)


class JobError(Exception):
    """Its message is written for the visitor."""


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
        self._cache: LRUCache[Config[Any], tuple[Any, int]] = LRUCache(
            cache_bytes, lambda entry: entry[1]
        )
        self._kept: dict[Config[Any], Any] = {}
        self._slices: dict[Config[Any], _Slice] = {}
        self._lock = threading.Lock()
        self.started = 0  # how many jobs have been computed, or begun

    def result(
        self, config: Config[R], waiting: Callable[[Paused[R] | None], None] = lambda _: None
    ) -> R:
        """Block until the result is there. `waiting` is called meanwhile; it may raise to leave."""
        if reason := config.refusal():
            raise JobError(reason)
        job, state = config.job(), None
        while True:
            with self._lock:
                state = self._state(job) or state
                if state is not None and not isinstance(state, Paused):
                    return config.present(state)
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

    def peek(self, config: Config[R]) -> R | Paused[R] | None:
        """What is known of a job, without starting it."""
        with self._lock:
            return cast("R | Paused[R] | None", self._state(config.job()))

    def stop(self, config: Config[R]) -> Config[R] | None:
        """The shorter job that ends where this one has got to. It will not start from scratch."""
        paused = self.peek(config)
        if not isinstance(paused, Paused) or paused.stop is None:
            return None
        shorter, state = paused.stop
        with self._lock:
            self._cache.setdefault(shorter.job(), (state, len(pickle.dumps(state))))
        return shorter

    def keep(self, config: Config[R], result: R) -> None:
        """Hold a result for good."""
        with self._lock:
            self._kept[config.job()] = result

    def close(self) -> None:
        self._quick.close()
        self._slow.close()

    def _state(self, job: Config[Any]) -> Any:
        return self._kept.get(job) or self._cache.get(job, (None, 0))[0]

    def _submit(self, job: Config[Any], paused: Paused[Any] | None) -> _Slice:
        lane = self._quick if job.seconds() <= QUICK_SECONDS else self._slow
        if paused is None:
            if sum(other.lane is lane for other in self._slices.values()) >= self._room[lane]:
                raise JobError(
                    "The server's queue is full. Results that are already computed still open; "
                    "try this one again in a moment."
                )
            self.started += 1
        self._slices[job] = _Slice(lane.queue.submit(self._run, lane, job, paused), lane)
        return self._slices[job]

    def _run(self, lane: Lane, job: Config[Any], paused: Paused[Any] | None) -> Any:
        try:
            pickled = lane.run(job, paused)
            state = pickle.loads(pickled)
            with self._lock:
                if len(pickled) <= self._cache.maxsize:
                    self._cache[job] = (state, len(pickled))
                else:
                    self._cache.pop(job, None)
        except Exception as error:
            log.exception("Job failed: %r", job)
            raise JobError(_explain(error)) from error
        finally:
            with self._lock:
                del self._slices[job]
        return state


def _explain(error: Exception) -> str:
    if isinstance(error, BrokenExecutor):
        return "The worker that was computing this result stopped. Try again."
    if isinstance(error, TimeoutError):
        return "This run took too long and was stopped. Try again, or use smaller settings."
    if isinstance(error, OSError):
        return "The workers cannot be reached. Try again in a moment."
    return "This run failed, and the server's log has the details. Try again, or change a setting."
