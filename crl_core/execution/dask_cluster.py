"""Runs jobs on a Dask cluster.

Dask cannot stop a task that has begun. So each task only watches a local worker process on its
machine, which does the job and can be ended.
"""

import multiprocessing
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, CancelledError, Future, wait
from functools import partial
from importlib.util import find_spec
from time import sleep
from typing import Any

lazy from distributed import Client, KilledWorker, get_worker

from crl_core.data.arrays import whole_number
from crl_core.execution.workers import MAX_WORKERS, WorkerPool, Workers, local_worker

CONNECT_TIMEOUT = 10  # seconds for a Dask scheduler to answer, and for it to have a worker
POLL = 1  # seconds between checks that a job is still wanted, and that there is a worker for it
LOST = "The Dask scheduler was lost during this run"


class ClusterError(ConnectionError):
    """Its message names no address, so that a visitor may read it."""


class DaskPool(Workers):
    """Dask picks the machine, and reruns a job elsewhere if its worker dies."""

    def __init__(self, slots: int, scheduler: str) -> None:
        _require_dask()
        super().__init__(slots)
        self._scheduler, self._abandoned = scheduler, False

    def run[T](
        self,
        job: Callable[[], T],
        timeout: float | None = None,
        is_wanted: Callable[[], bool] = lambda: True,
    ) -> T:
        client = _client(self._scheduler)
        # The timeout starts in the worker, so that a wait in Dask's queue does not count.
        task = partial(_in_own_process, job, timeout)
        future: Future[T] = client.get_executor(pure=False).submit(task)
        try:
            while not wait([future], POLL).done:
                if self._abandoned or not is_wanted():
                    raise TimeoutError
                _wait_for_a_worker(client, LOST)
            return future.result()
        except CancelledError:  # what Dask does to every job when it loses its scheduler
            raise ClusterError(LOST) from None
        except KilledWorker:
            raise BrokenExecutor("Several Dask workers died while running this job") from None
        finally:
            future.cancel()

    def close(self, *, wait: bool = True) -> None:
        self._abandoned = not wait
        self.queue.shutdown(cancel_futures=True)


def new_pool(slots: int, scheduler: str | None, *, background: bool = False) -> Workers:
    """Dask workers if there is a scheduler, and otherwise local ones.

    Local workers in the `background` have a low priority.
    """
    if scheduler:
        return DaskPool(slots, scheduler)
    return WorkerPool(slots, partial(local_worker, background=background))


def batch_pool(workers: int | None, scheduler: str | None) -> Workers:
    """A pool for a caller that shares no workers. On Dask it takes all of them by default."""
    if scheduler:
        _require_dask()
        try:
            threads = sum(_client(scheduler).nthreads().values())
        except ClusterError as error:
            raise ValueError(f"{error} ({scheduler})") from None
        workers = min(threads, MAX_WORKERS) if workers is None else workers
    return new_pool(whole_number(workers, "workers", 1, MAX_WORKERS), scheduler)


def _require_dask() -> None:
    if not find_spec("distributed"):
        raise ValueError("A scheduler is set, but the dask extra of crl-lab is not installed")


_lock = threading.Lock()
_clients: dict[str, Any] = {}


def _client(scheduler: str) -> Any:
    """A connected Dask client, whose scheduler has at least one worker."""
    unreachable = "The Dask scheduler cannot be reached"
    with _lock:
        client = _clients.get(scheduler)
        if client is None or client.status != "running":
            if lost := _clients.pop(scheduler, None):
                threading.Thread(target=lost.close, daemon=True).start()
            try:
                client = Client(scheduler, timeout=CONNECT_TIMEOUT, set_as_default=False)  # type: ignore[no-untyped-call]
            except OSError as error:
                raise ClusterError(unreachable) from error
            _clients[scheduler] = client
    _wait_for_a_worker(client, unreachable)
    return client


def _wait_for_a_worker(client: Any, if_unreachable: str) -> None:
    for _ in range(10 * CONNECT_TIMEOUT):
        if client.status != "running":
            raise ClusterError(if_unreachable)
        try:
            if client.nthreads():
                return
        except OSError as error:
            raise ClusterError(if_unreachable) from error
        sleep(0.1)
    raise ClusterError("The Dask scheduler has no workers")


_this_thread = threading.local()


def _in_own_process[T](job: Callable[[], T], timeout: float | None) -> T:
    """Runs in a Dask worker. Each of its threads keeps one process from job to job."""
    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    if not hasattr(_this_thread, "pool"):
        # Dask starts its workers as daemons, which Python forbids to have children in case those
        # outlive them. A local worker ends itself when its parent has gone.
        multiprocessing.current_process().daemon = False
        _this_thread.pool = new_pool(1, None)
    pool: Workers = _this_thread.pool
    return pool.run(job, timeout, lambda: task.state != "cancelled")
