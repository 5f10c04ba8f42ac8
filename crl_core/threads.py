"""Runs a learner on one thread.

The matrices here are small. The thread pools of NumPy, SciPy and torch only fight over the cores,
and their size would change the rounding, and so the result, from one machine to the next.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

import scipy.linalg  # noqa: F401  (loads SciPy's BLAS, so that the controller finds it)
import torch
from threadpoolctl import ThreadpoolController


class _Limit:
    """BLAS limits are shared by the process: the first caller sets them, the last lifts them."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.callers = 0
        self.torch_threads = 1
        self.lift = ExitStack()


_limit = _Limit()
_nested = threading.local()


@cache
def _pools() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def one_thread() -> Iterator[None]:
    """Also switches autograd on, since a notebook may call a learner under `torch.no_grad()`."""
    if getattr(_nested, "inside", False):
        yield
        return
    with _limit.lock:
        own_threads = torch.get_num_threads()
        if not _limit.callers:
            _limit.torch_threads = own_threads
            _limit.lift.enter_context(_pools().limit(limits=1, user_api="blas"))
        _limit.callers += 1
        torch.set_num_threads(1)
    _nested.inside = True
    try:
        with torch.enable_grad():
            yield
    finally:
        _nested.inside = False
        with _limit.lock:
            torch.set_num_threads(_limit.torch_threads)
            _limit.callers -= 1
            if not _limit.callers:
                _limit.lift.close()
