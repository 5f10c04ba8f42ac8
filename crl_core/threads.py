"""Runs a learner on one thread.

The matrices here are small. The thread pools of NumPy, SciPy and torch only fight over the cores,
and their size would change the rounding, and so the result, from one machine to the next.
"""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache

import scipy.linalg  # noqa: F401  (loads SciPy's BLAS, so that the controller finds it)
import torch
from threadpoolctl import ThreadpoolController


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


class _SharedLimit:
    """A limit on the whole process: the first caller sets it, and the last lifts it.

    Only the thread that set it can lift it, and those two callers may differ. So a third thread
    does both for them.
    """

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.callers = 0
        self.torch_threads = 1
        self._limit = ExitStack()

    def join(self) -> None:
        if not self.callers:
            self.torch_threads, self._keeper = torch.get_num_threads(), ThreadPoolExecutor(1)
            self._keeper.submit(lambda: self._limit.enter_context(_blas().limit(limits=1))).result()
        self.callers += 1

    def leave(self) -> None:
        self.callers -= 1
        if not self.callers:
            self._keeper.submit(self._limit.close)
            self._keeper.shutdown()


_shared = _SharedLimit()
_nested = threading.local()


@contextmanager
def one_thread() -> Iterator[None]:
    """Also switches autograd on, since a notebook may have switched it off."""
    with torch.inference_mode(False), torch.enable_grad():
        if getattr(_nested, "inside", False):
            yield
            return
        with _shared.lock:
            _shared.join()
            torch.set_num_threads(1)
        _nested.inside = True
        try:
            with _blas().limit(limits=1):  # some builds keep a limit for each thread
                yield
        finally:
            _nested.inside = False
            with _shared.lock:
                torch.set_num_threads(_shared.torch_threads)
                _shared.leave()
