"""A rough guess at the CPU time that typed equations take, made without sampling them."""

from functools import lru_cache, partial

import numpy as np

from crl_core.worlds.equations import functions
from crl_core.worlds.equations.equation import Call, Formula
from crl_core.worlds.equations.parser import parse

ARITHMETIC = {np.add, np.subtract, np.multiply, np.divide, np.negative, np.positive}
# Seconds for one row: of arithmetic, of any other function, and of each argument or table column.
ARITHMETIC_SECONDS, FUNCTION_SECONDS, ARGUMENT_SECONDS = 5e-10, 1.2e-8, 2e-9
OVERHEAD_ROWS = 500  # a call to NumPy costs as much as this many rows, however few it has


def sampling_seconds(equations: str, rows: int, samples: int) -> float:
    """For `rows` in all, drawn in so many separate samples. Text with a mistake never runs."""
    return _seconds_per_row(equations) * (rows + OVERHEAD_ROWS * samples)


@lru_cache(maxsize=256)
def _seconds_per_row(equations: str) -> float:
    try:
        formulas = [each.mechanism for each in parse(equations)]
    except ValueError:
        return 0.0
    steps = (step for each in formulas if isinstance(each, Formula) for step in each.steps)
    return sum(_call_seconds(step) for step in steps if isinstance(step, Call))


def _call_seconds(call: Call) -> float:
    if call.function in ARITHMETIC:
        return ARITHMETIC_SECONDS
    values = call.arguments
    if isinstance(call.function, partial) and call.function.func is functions.table:
        values += call.function.args[0].shape[-1]
    return FUNCTION_SECONDS + ARGUMENT_SECONDS * values
