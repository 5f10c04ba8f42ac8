"""Where a job's slices run: in local worker processes, or on a Dask cluster."""

import os
import pickle
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from queue import SimpleQueue
from time import sleep
from typing import Any

import loky

from crl_core.experiments.config import Config, Paused, advance

SLICE_TIMEOUT = 120  # seconds; the longest slice that a page allows takes about 5

Connect = Callable[[], Executor]


def run_slice(job: Config[Any], paused: Paused[Any] | None) -> bytes:
    """The new state travels as one pickle, whose length is its size in the cache."""
    return pickle.dumps(advance(job, paused))


class Lane:
    """A queue in front of a fixed number of workers.

    The queue is a thread pool's, where a waiting slice can still be cancelled. Each worker is an
    executor of its own, so that a crash costs only the slice that it was running.
    """

    def __init__(self, slots: int, connect: Connect) -> None:
        self._connect = connect
        self.queue = ThreadPoolExecutor(slots, thread_name_prefix="crl-lane")
        self._idle: SimpleQueue[Executor | None] = SimpleQueue()
        for _ in range(slots):
            self._idle.put(None)

    def run(self, job: Config[Any], paused: Paused[Any] | None) -> bytes:
        """Call this from `queue`."""
        worker = self._idle.get()
        try:
            worker, future = self._submit(worker, job, paused)
            return future.result(SLICE_TIMEOUT)
        except (BrokenExecutor, TimeoutError):
            _discard(worker)
            worker = None
            raise
        finally:
            self._idle.put(worker)

    def _submit(
        self, worker: Executor | None, job: Config[Any], paused: Paused[Any] | None
    ) -> tuple[Executor, Future[bytes]]:
        if worker is not None:
            try:
                return worker, worker.submit(run_slice, job, paused)
            except BrokenExecutor:  # it died while idle, which is not this job's failure
                _discard(worker)
        worker = self._connect()
        return worker, worker.submit(run_slice, job, paused)

    def close(self) -> None:
        self.queue.shutdown(cancel_futures=True)
        while not self._idle.empty():
            _discard(self._idle.get())


def _discard(worker: Executor | None) -> None:
    if isinstance(worker, loky.ProcessPoolExecutor):
        worker.shutdown(kill_workers=True)
    elif worker is not None:
        worker.shutdown(wait=False)


def local_worker(*, background: bool) -> Executor:
    """loky, because the standard pool would run the current page's script again in each worker."""
    threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    worker: Executor = loky.ProcessPoolExecutor(
        1, initializer=_prepare, initargs=(background,), env=threads
    )
    return worker


def _prepare(background: bool) -> None:
    server = os.getppid()

    def leave_with_server() -> None:
        while os.getppid() == server:
            sleep(1)
        os._exit(0)

    threading.Thread(target=leave_with_server, daemon=True).start()
    if background and hasattr(os, "nice"):
        os.nice(19)


_dask_lock = threading.Lock()
_dask_clients: dict[str, Any] = {}


def dask_worker(scheduler: str) -> Executor:
    """Dask picks the machine, and reruns a slice elsewhere if its worker dies."""
    from distributed import Client

    with _dask_lock:
        if scheduler not in _dask_clients or _dask_clients[scheduler].status == "closed":
            _dask_clients[scheduler] = Client(scheduler, timeout=10, set_as_default=False)  # type: ignore[no-untyped-call]
    worker: Executor = _dask_clients[scheduler].get_executor(pure=False)
    return worker
