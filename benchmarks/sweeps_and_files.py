"""Sweeps in the browser, and reading a user's files."""

import asyncio
import io

import numpy as np
import pandas as pd

import crl_core as crl
from benchmarks.report import fresh_seed, timed
from benchmarks.server import running
from benchmarks.visitor import visitor

FIFTY_RUNS = {
    "/identify by rows": {
        "experiment": "identify",
        "vary": "rows",
        "values": "1000,1500,2000,2500,3000",
    },
    "/identify by noise": {"experiment": "identify", "vary": "noise"},
    "/adaptation by categories": {
        "experiment": "adaptation",
        "values": "4,6,8,10,12",
        "vary": "categories",
    },
    "/graph by changes": {"experiment": "graph", "vary": "changes"},
}


async def _sweeps(server, report):
    server.settle()
    async with visitor(server) as ask, visitor(server) as student:
        report.at_most("/compare, the default: page complete (s)", await student("compare"), 0.5)
        for name, query in FIFTY_RUNS.items():
            seconds = await ask("compare", **query, seeds=10, seed=fresh_seed())
            report.at_most(f"50 new runs, {name} (s)", seconds, 4)
        for question in ("latents", "graph"):
            report.note(
                f"/data, {question}: page complete (s)", await ask("data", question=question)
            )
        long = asyncio.create_task(
            ask("compare", experiment="identify", vary="noise", seeds=20, seed=fresh_seed())
        )
        await asyncio.sleep(0.5)
        waits = [await student("identify", seed=fresh_seed()) for _ in range(8)]
        report.at_most("/identify, a new seed beside a sweep: longest of 8 (s)", max(waits), 1)
        await long


def sweeps(report):
    with running() as server:
        asyncio.run(_sweeps(server, report))


def reading(report):
    rng = np.random.default_rng(fresh_seed())
    table = pd.DataFrame(rng.normal(size=(100_000, 50)).round(5)).add_prefix("größe")
    table["condition"] = rng.choice(["control", "a", "b"], len(table))
    workbook = io.BytesIO()
    table[:20_000].to_excel(workbook, index=False)
    files = {
        "100,000 × 50, CSV": table.to_csv().encode(),
        "100,000 × 50, semicolons, cp1252": table.to_csv(sep=";", decimal=",").encode("cp1252"),
        "20,000 × 50, xlsx": workbook.getvalue(),
    }
    for name, content in files.items():
        _, seconds = timed(
            crl.read_table, io.BytesIO(content), condition="condition", baseline="control"
        )
        report.at_most(f"read_table, {name} (s)", seconds, 2)
