"""Runs a learner on one thread, and loads torch only for a learner that uses it.

The matrices here are small. The thread pools of NumPy, SciPy and torch only fight over the cores,
and their size would change the rounding, and so the result, from one machine to the next.
"""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

import scipy.linalg  # noqa: F401  (loads SciPy's BLAS, so that the controller finds it)
from threadpoolctl import ThreadpoolController

__all__ = ["one_thread", "torch"]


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
        self.torch_threads: int | None = None  # as they were before the first of them used torch
        self._limit = ExitStack()

    def join(self) -> None:
        if not self.callers:
            self.torch_threads, self._keeper = None, ThreadPoolExecutor(1)
            self._keeper.submit(lambda: self._limit.enter_context(_blas().limit(limits=1))).result()
        self.callers += 1

    def leave(self) -> None:
        self.callers -= 1
        if not self.callers:
            self._keeper.submit(self._limit.close)
            self._keeper.shutdown()


class _Call(threading.local):
    undo: ExitStack | None = None  # while this thread is inside `one_thread`
    uses_torch = False


_shared, _call = _SharedLimit(), _Call()


@contextmanager
def one_thread() -> Iterator[None]:
    if _call.undo:
        yield
        return
    with _shared.lock:
        _shared.join()
    try:
        # Some builds keep a limit for each thread.
        with ExitStack() as _call.undo, _blas().limit(limits=1):
            yield
    finally:
        _call.undo, _call.uses_torch = None, False
        with _shared.lock:
            _shared.leave()


class _Torch:
    """Stands in for the module, which costs a second and 190 MB that most runs do not need."""

    def __getattr__(self, name: str) -> Any:
        module = import_module("torch")
        if _call.undo and not _call.uses_torch:
            _call.uses_torch = True
            with _shared.lock:
                _shared.torch_threads = _shared.torch_threads or module.get_num_threads()
                module.set_num_threads(1)
            _call.undo.callback(module.set_num_threads, _shared.torch_threads)
            # A notebook may have switched autograd off.
            _call.undo.enter_context(module.inference_mode(False))
            _call.undo.enter_context(module.enable_grad())
        return getattr(module, name)


if TYPE_CHECKING:
    import torch
else:
    torch = _Torch()
