"""Runs a learner on one thread.

The matrices here are small. The thread pools of NumPy, SciPy and torch only compete for the cores,
and their size would change the rounding, and so the result, from one machine to the next.
"""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache

import scipy.linalg  # noqa: F401  (loads SciPy's BLAS, so that the controller finds it)
from threadpoolctl import ThreadpoolController
lazy import torch


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


class _BlasLimit:
    """A limit on the whole process: the first caller sets it, and the last lifts it.

    Only the thread that set it can lift it, and those two callers may differ. So a third thread
    does both for them.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._callers = 0
        self._limit = ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._callers:
                self._owner = ThreadPoolExecutor(1)
                self._owner.submit(self._set).result()
            self._callers += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._callers -= 1
            if not self._callers:
                self._owner.submit(self._limit.close)
                self._owner.shutdown()

    def _set(self) -> None:
        self._limit.enter_context(_blas().limit(limits=1))


class _TorchLimit:
    """torch keeps a count for each thread, and starts a new thread with the count set last."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._counts: dict[int, int] = {}  # to restore, for each thread that is inside

    @contextmanager
    def applied(self) -> Iterator[None]:
        thread = threading.get_ident()
        if thread in self._counts:  # a nested call
            yield
            return
        with self._lock:
            count = torch.get_num_threads()
            if count == 1 and self._counts:  # it may have inherited another caller's limit
                count = next(iter(self._counts.values()))
            self._counts[thread] = count
            torch.set_num_threads(1)
        try:
            yield
        finally:
            with self._lock:
                torch.set_num_threads(self._counts.pop(thread))


class _ThisThread(threading.local):
    limited = False


_blas_limit = _BlasLimit()
_torch_limit = _TorchLimit()
_this_thread = _ThisThread()


@contextmanager
def one_thread() -> Iterator[None]:
    """Limit NumPy and SciPy to one thread. Use it as a context manager or as a decorator."""
    if _this_thread.limited:
        yield
        return
    # The second limit is for builds of BLAS that keep one for each thread.
    with _blas_limit, _blas().limit(limits=1):
        _this_thread.limited = True
        try:
            yield
        finally:
            _this_thread.limited = False


@contextmanager
def using_torch() -> Iterator[None]:
    """Limit torch to one thread, and turn autograd on even if the caller has turned it off.

    Entering it imports torch, which takes a second and 190 MB. Most runs do not need torch, so put
    this around only the code that does.
    """
    with _torch_limit.applied(), torch.inference_mode(False), torch.enable_grad():
        yield
