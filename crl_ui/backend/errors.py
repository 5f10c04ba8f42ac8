"""What a visitor is told when a job fails."""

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
    """A ValueError that our own code raises is worded for people. NumPy's are not."""
    try:
        yield
    except ValueError as error:
        last = extract_tb(error.__traceback__)[-1]
        if Path(crl_core.__file__).parent in Path(last.filename).parents and "raise" in (
            last.line or ""
        ):
            raise Refusal(str(error)) from None
        raise


def explain(error: Exception) -> str:
    if isinstance(error, BrokenExecutor):
        return "The worker that was computing this result stopped. Try again."
    if isinstance(error, TimeoutError):
        return "This run took too long and was stopped. Try again, or use smaller settings."
    if isinstance(error, ClusterError):
        return f"{error}. Try again in a moment."
    return "This run failed, and the server's log has the details. Try again, or change a setting."
