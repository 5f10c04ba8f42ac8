"""Take it away: the link, the figures, the numbers and the code."""

import pandas as pd

from crl_core.configs.base import Config
from crl_core.experiments.result import Tables, stacked


def snippet(*configs: Config) -> str:
    def runs(config: Config) -> str:
        # A setting that follows another is left to do so, for those who go on to edit the code.
        chosen = config.chosen()
        arguments = "".join(
            f"    {name}={value!r},\n"
            for name, value in config.in_effect().items()
            if name in chosen or not config.follows(name)
        )
        return (
            f"config = crl.{type(config).__name__}(\n{arguments})\nresult = "
            "crl.run(config)\nprint(result.numbers())\n"
        )

    return "\n".join(["import crl_core as crl\n", *map(runs, configs)])


def tables_csv(tables: Tables) -> bytes:
    """One table below another. Each row names its table, and fills that table's columns."""
    # As objects, so that whole numbers stay whole beside the other tables' empty cells.
    parts = {
        name.replace("_", " ").capitalize(): each.astype(object) for name, each in tables.items()
    }
    table = stacked(parts, "table") if parts else pd.DataFrame(columns=["table"])
    return table.to_csv(index=False).encode("utf-8-sig")  # the mark makes Excel read it as UTF-8
