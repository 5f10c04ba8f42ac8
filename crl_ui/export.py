"""Exports a result: the Python code that reproduces it, and its tables as CSV."""

import re
from typing import Any

import numpy as np
import pandas as pd

from crl_core.configs.base import Config
from crl_core.evaluation.result import Tables, stacked


def config_code(config: Config, *, every: bool = False) -> str:
    """The call that builds this config.

    With `every`, it also lists chosen settings that take effect only once another has changed.
    """
    values = dict(config)
    chosen = {name for name, value in values.items() if value != config.default(name, values)}
    # A setting that follows another is left to do so, for those who go on to edit the code.
    usual = {
        name
        for name, value in config.in_effect().items()
        if value != "" and not config.follows(name)
    }
    shown = usual | (chosen if every else chosen & config.in_effect().keys())
    arguments = "".join(f"    {name}={_code(values[name])},\n" for name in values if name in shown)
    return f"crl.{type(config).__name__}(\n{arguments})"


def _code(value: object) -> str:
    if not isinstance(value, str) or "\n" not in value:
        return repr(value)
    lines = "".join(f"        {line!r}\n" for line in value.splitlines(keepends=True))
    return f"(\n{lines}    )"


def snippet(*configs: Config) -> str:
    runs = (
        f"config = {config_code(each)}\nresult = crl.run(config)\nprint(result.numbers())\n"
        for each in configs
    )
    return "\n".join(["import crl_core as crl\n", *runs])


def tables_csv(tables: Tables) -> bytes:
    """One table below another. Each row names its table, and fills that table's columns."""
    # As objects, so that whole numbers stay whole beside the other tables' empty cells.
    parts = {
        name.replace("_", " ").capitalize(): each.astype(object) for name, each in tables.items()
    }
    table = stacked(parts, "table") if parts else pd.DataFrame(columns=["table"])
    return as_csv(table)


def as_csv(table: pd.DataFrame) -> bytes:
    safe = table.copy(deep=False)
    for name in table.columns[table.dtypes.map(lambda kind: kind.kind == "O")]:
        safe[name] = np.array([*map(_as_text, table[name])], object)
    # The byte order mark makes Excel read it as UTF-8.
    return safe.rename(columns=_as_text).to_csv(index=False).encode("utf-8-sig")


def _as_text(cell: Any) -> Any:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    if (
        isinstance(cell, str)
        and re.match(r"\s*[=+@-]|[\t\r]", cell)
        and not re.fullmatch(r"[-+]?[0-9.]+", cell)
    ):
        return f"'{cell}"
    return cell
