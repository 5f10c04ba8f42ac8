"""Where jobs run: in local worker processes, or on a Dask cluster."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import (
    BrokenExecutor,
    CancelledError,
    Executor,
    Future,
    ThreadPoolExecutor,
    wait,
)
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from queue import SimpleQueue
from time import monotonic, sleep
from typing import Any, TypeVar

import loky
import psutil

from crl_core.data.arrays import whole_number

MAX_WORKERS = 256
PATIENCE = 10  # seconds for a Dask scheduler to answer, and for its first worker to join
RESTART = 2  # seconds that a new worker needs, so a job that is shorter is left to finish

Connect = Callable[[], Executor]
T = TypeVar("T")


class ClusterError(ConnectionError):
    """Its message names no address, so that a visitor may read it."""


class Lane:
    """A queue in front of a fixed number of workers.

    The queue is a thread pool's, where a waiting job can still be cancelled. Each worker is an
    executor of its own, so that a crash costs only the job that it was running.
    """

    def __init__(self, slots: int, connect: Connect) -> None:
        self.slots, self._connect = slots, connect
        self.queue = ThreadPoolExecutor(slots, thread_name_prefix="crl-lane")
        self._idle: SimpleQueue[Executor | None] = SimpleQueue()
        self._busy: set[Executor] = set()
        for _ in range(slots):
            self._idle.put(None)

    def run(
        self,
        job: Callable[[], T],
        timeout: float | None = None,
        is_wanted: Callable[[], bool] = lambda: True,
    ) -> T:
        """Call this from `queue`. The job's worker is ended if it is late, or no longer wanted."""
        worker = self._idle.get()
        try:
            worker, future = self._submit(worker, job)
            self._busy.add(worker)
            try:
                return _result(future, timeout, is_wanted)
            finally:
                self._busy.discard(worker)
        except (BrokenExecutor, TimeoutError):
            _discard(worker)
            worker = None
            raise
        except CancelledError:  # what Dask does to every job when it loses its scheduler
            raise ClusterError("The Dask scheduler was lost during this run") from None
        finally:
            self._idle.put(worker)

    def _submit(self, worker: Executor | None, job: Callable[[], T]) -> tuple[Executor, Future[T]]:
        if worker is not None:
            try:
                return worker, worker.submit(job)
            except BrokenExecutor:  # it died while idle, which is not this job's failure
                _discard(worker)
        worker = self._connect()
        return worker, worker.submit(job)

    def close(self, *, wait: bool = True) -> None:
        """Drop what is waiting. What is running is finished first only with `wait`."""
        self.queue.shutdown(wait=False, cancel_futures=True)
        for worker in [] if wait else list(self._busy):
            _discard(worker)
        self.queue.shutdown()
        while not self._idle.empty():
            _discard(self._idle.get())


def _result(future: Future[T], timeout: float | None, is_wanted: Callable[[], bool]) -> T:
    began = monotonic()
    while not wait([future], min(RESTART, timeout or RESTART)).done:
        if not is_wanted() or (timeout is not None and monotonic() - began >= timeout):
            raise TimeoutError
    return future.result()


def connector(scheduler: str | None, *, background: bool = False) -> Connect:
    if not scheduler:
        return partial(local_worker, background=background)
    if not find_spec("distributed"):
        raise ValueError("A scheduler is set, but the dask extra of crl-lab is not installed")
    return partial(DaskWorker, scheduler)


def batch_lane(workers: int | None, scheduler: str | None) -> Lane:
    """For a caller that has every worker to itself. On Dask it takes all of them by default."""
    connect = connector(scheduler)
    if scheduler:
        try:
            threads = sum(_dask_client(scheduler).nthreads().values())
        except ClusterError as error:
            raise ValueError(f"{error} ({scheduler})") from None
        workers = min(threads, MAX_WORKERS) if workers is None else workers
    return Lane(whole_number(workers, "workers", 1, MAX_WORKERS), connect)


def _discard(worker: Executor | None) -> None:
    if isinstance(worker, loky.ProcessPoolExecutor):
        worker.shutdown(kill_workers=True)
    elif worker is not None:
        worker.shutdown(wait=False)


def local_worker(*, background: bool) -> Executor:
    """loky, because the standard pool would run the current page's script again in each worker."""
    threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    worker: Executor = loky.ProcessPoolExecutor(
        1, initializer=_prepare, initargs=(os.getpid(), background), env=threads
    )
    return worker


def _prepare(server_id: int, background: bool) -> None:
    def leave_with_server() -> None:
        with suppress(psutil.NoSuchProcess):
            server = psutil.Process(server_id)
            while server.is_running() and server.status() != psutil.STATUS_ZOMBIE:
                sleep(1)
        os._exit(0)

    threading.Thread(target=leave_with_server, daemon=True).start()
    if background and hasattr(os, "nice"):
        os.nice(19)


_dask_lock = threading.Lock()
_dask_clients: dict[str, Any] = {}


def _dask_client(scheduler: str) -> Any:
    """One that is connected, to a scheduler that has workers."""
    from distributed import Client

    try:
        with _dask_lock:
            client = _dask_clients.get(scheduler)
            if client is None or client.status != "running":
                if lost := _dask_clients.pop(scheduler, None):
                    threading.Thread(target=lost.close, daemon=True).start()
                client = Client(scheduler, timeout=PATIENCE, set_as_default=False)  # type: ignore[no-untyped-call]
                _dask_clients[scheduler] = client
        for _ in range(10 * PATIENCE):
            if client.nthreads():
                return client
            sleep(0.1)
    except OSError as error:
        raise ClusterError("The Dask scheduler cannot be reached") from error
    raise ClusterError("The Dask scheduler has no workers")


class DaskWorker(Executor):
    """Dask picks the machine, and reruns a job elsewhere if its worker dies."""

    def __init__(self, scheduler: str) -> None:
        self._scheduler = scheduler

    def submit(self, job: Callable[..., T], /, *arguments: Any, **options: Any) -> Future[T]:
        executor: Executor = _dask_client(self._scheduler).get_executor(pure=False)
        return executor.submit(job, *arguments, **options)
