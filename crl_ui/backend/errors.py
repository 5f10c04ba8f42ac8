"""The messages that a visitor sees when a job fails."""

from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from pathlib import Path
from traceback import extract_tb

import crl_core
from crl_core.execution.dask_cluster import ClusterError


class JobError(Exception):
    """Its message is written for the visitor."""


class Refusal(JobError):
    """The job's input is at fault, and not the server."""


@contextmanager
def refusals() -> Iterator[None]:
    """Turns a ValueError that crl_core raised into a Refusal, whose message the visitor sees.

    The messages of other libraries, such as NumPy, are not written for visitors.
    """
    try:
        yield
    except ValueError as error:
        last = extract_tb(error.__traceback__)[-1]
        is_ours = Path(last.filename).is_relative_to(Path(crl_core.__file__).parent)
        if is_ours and "raise" in (last.line or ""):
            raise Refusal(str(error)) from None
        raise


def explain(error: Exception) -> str:
    if isinstance(error, BrokenExecutor):
        return "The server stopped before it finished this run. Try again."
    if isinstance(error, TimeoutError):
        return "This run took too long and was stopped. Try again, or choose smaller settings."
    if isinstance(error, ClusterError):
        return f"{error}. Try again in a moment."
    return "This run failed because of an error on the server. Try again, or change a setting."
