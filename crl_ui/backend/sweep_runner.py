"""Runs the sweeps of /compare, on workers that no page is using."""

import threading
from collections.abc import Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack
from time import sleep
from typing import Any

from cachetools import LRUCache

from crl_core.configs.base import Config
from crl_core.execution.pausable_runs import Paused
from crl_core.experiments.base import experiment_for
from crl_ui.backend.errors import JobError, Refusal
from crl_ui.backend.jobs import Jobs

Outcome = dict[str, float] | str  # a run's numbers, or why it failed
POLL = 0.1  # seconds between looks for a finished run or an idle worker


class SweepRunner:
    """A run's numbers are far smaller than its result, so they have a cache of their own."""

    def __init__(self, jobs: Jobs, most: int = 5_000) -> None:
        self._jobs, self._lock = jobs, threading.Lock()
        self._outcomes: LRUCache[Config, Outcome] = LRUCache(most)

    def known(self, configs: Iterable[Config]) -> dict[Config, Outcome]:
        with self._lock:
            return {each: self._outcomes[each] for each in configs if each in self._outcomes}

    def run(self, configs: list[Config]) -> Generator[dict[Config, Outcome]]:
        """Yields all that is known so far, several times a second. Closing it stops the sweep."""
        done = self.known(configs)
        waiting: dict[Config, list[Config]] = {}
        for config in configs:
            if config not in done:
                waiting.setdefault(config.job(), []).append(config)
        running: dict[Config, Future[Any]] = {}

        def settle(job: Config, state: Any) -> None:
            if state is not None and not isinstance(state, Paused):
                done.update({each: self._outcome(each, state) for each in waiting.pop(job)})

        with ExitStack() as watching:
            for job in list(waiting):
                settle(job, self._jobs.peek(job))
            while waiting:
                for job in (each for each in list(waiting) if each not in running):
                    settle(job, self._jobs.peek(job))
                    if job in waiting:
                        if not (future := self._jobs.when_idle(job, watching)):
                            break
                        running[job] = future
                yield done
                if waiting and not running:
                    sleep(POLL)
                finished = wait(running.values(), POLL, FIRST_COMPLETED).done
                for job in [job for job, future in running.items() if future in finished]:
                    future = running.pop(job)
                    settle(job, future.exception() or future.result())
        yield done

    def _outcome(self, config: Config, state: Any) -> Outcome:
        failed = isinstance(state, JobError)
        outcome = (
            str(state) if failed else experiment_for(config).apply_display_settings(state).numbers()
        )
        if not failed or isinstance(state, Refusal):  # other failures may be temporary
            with self._lock:
                self._outcomes[config] = outcome
        return outcome
