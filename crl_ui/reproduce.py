"""`crl-lab reproduce`: reruns both papers' experiments and writes one tidy CSV."""

import argparse
import os
import platform
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path
from time import perf_counter
from typing import Any
from urllib.parse import urlencode

import numpy as np
import pandas as pd
from tqdm import tqdm

from crl_core import GraphConfig
from crl_core.experiments.config import Config
from crl_core.experiments.paper_tables import TABLES, Cell
from crl_ui.backend.jobs import JobError, Jobs
from crl_ui.backend.service import batch_jobs
from crl_ui.state.url import to_query

COLUMNS = [
    "table",
    "world",
    "setting",
    "measure",
    "mean",
    "standard_error",
    "seeds",
    "seconds",
    "link",
    "versions",
    "hardware",
]

Outcome = tuple[dict[str, float], float]  # a run's numbers, and its seconds


def link(cell: Cell) -> str:
    return f"{cell.config.page}?{urlencode(to_query(cell.config))}"


def measure(tables: list[str], seeds: int, jobs: Jobs, slots: int) -> pd.DataFrame:
    cells = [(table, cell) for table in tables for cell in TABLES[table]()]
    configs = list(
        dict.fromkeys(cell.with_seed(seed) for _, cell in cells for seed in range(seeds))
    )
    outcomes = dict(zip(configs, _run_all(configs, jobs, slots), strict=True))
    versions = " ".join(
        f"{name}={version(name)}" for name in ("crl-lab", "numpy", "scipy", "torch")
    )
    machine = [
        f"python={platform.python_version()} {versions}",
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores",
    ]
    rows = []
    for table, cell in cells:
        runs = [outcomes[cell.with_seed(seed)] for seed in range(seeds)]
        values = np.array([numbers[cell.number] for numbers, _ in runs])
        summary = [
            values.mean(),
            values.std(ddof=1) / np.sqrt(seeds),
            seeds,
            np.mean([seconds for _, seconds in runs]),
        ]
        rows.append([table, cell.world, cell.setting, cell.measure, *summary, link(cell), *machine])
    return pd.DataFrame(rows, columns=COLUMNS).round({"mean": 5, "standard_error": 5, "seconds": 3})


def _run_all(configs: list[Config[Any]], jobs: Jobs, slots: int) -> list[Outcome]:
    interrupted = threading.Event()

    def check(_: object) -> None:
        if interrupted.is_set():
            raise JobError("Interrupted.")

    def timed(config: Config[Any]) -> Outcome:
        began = perf_counter()
        return jobs.result(config, check).numbers(), perf_counter() - began

    with ThreadPoolExecutor(slots) as pool:
        try:
            # Starting a worker takes seconds, which no cell should be charged for.
            list(pool.map(timed, [GraphConfig(seed=seed, episodes=1) for seed in range(slots)]))
            return list(tqdm(pool.map(timed, configs), total=len(configs), unit="run"))
        finally:
            interrupted.set()
            pool.shutdown(cancel_futures=True)


def _other_tables(path: Path, tables: list[str]) -> pd.DataFrame:
    """The rows to keep. A file that this command did not write is never replaced."""
    if not path.exists():
        return pd.DataFrame(columns=COLUMNS)
    try:
        previous = pd.read_csv(path, dtype=str, keep_default_na=False)
    except pd.errors.EmptyDataError:
        return pd.DataFrame(columns=COLUMNS)
    except ValueError:
        previous = pd.DataFrame()
    if list(previous.columns) != COLUMNS:
        raise ValueError(
            f"{path} exists and is not a results file as this command writes it; choose another "
            "--out"
        )
    return previous[~previous["table"].isin(tables)]


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        "crl-lab reproduce", description="Rerun both papers' experiments."
    )
    parser.add_argument(
        "--table",
        type=str.lower,
        choices=TABLES,
        action="append",
        help="run only this table, and keep the others in the file; may be repeated",
    )
    parser.add_argument("--seeds", type=int, default=5, help="from 2 to 100 (default: 5)")
    parser.add_argument(
        "--out", type=Path, default=Path("results.csv"), help="default: results.csv"
    )
    options = parser.parse_args(arguments)
    if not 2 <= options.seeds <= 100:
        parser.error("--seeds must be from 2 to 100")
    tables = list(dict.fromkeys(options.table or TABLES))
    out = options.out.expanduser().resolve()
    draft = out.with_name(f".{out.name}.{os.getpid()}.tmp")
    try:
        # Both checks come first, so that a bad --out does not cost a whole run.
        _other_tables(out, tables)
        draft.touch()
        with batch_jobs() as (jobs, slots):
            fresh = measure(tables, options.seeds, jobs, slots)
        merged = pd.concat([_other_tables(out, tables), fresh.astype(str)])
        order = {table: index for index, table in enumerate(TABLES)}
        merged.sort_values("table", key=lambda names: names.map(order), kind="stable").to_csv(
            draft, index=False, encoding="utf-8-sig"
        )
        draft.replace(out)
    except KeyboardInterrupt:
        sys.exit(f"Interrupted. {options.out} is unchanged.")
    except (JobError, OSError, ValueError) as error:
        sys.exit(f"crl-lab reproduce: {error}")
    finally:
        draft.unlink(missing_ok=True)
    print(f"Wrote {len(fresh)} rows to {options.out}")
