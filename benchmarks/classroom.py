"""A class of 120 on one server, on loopback. Exits with 1 if a target is missed."""

import argparse
import asyncio
import random
import sys
from time import perf_counter

import numpy as np

from benchmarks.report import Report, fresh_seed
from benchmarks.server import running
from benchmarks.visitor import PageFailed, visitor

STUDENTS, EVERY = 120, 10
PAGES = ("identify", "adaptation", "supports")
# The longest single slice, the largest in memory, and the longest job.
HEAVY = [
    (
        "identify",
        {
            "latent_dim": 10,
            "degree": 3,
            "rows": 20_000,
            "observation_dim": 270,
            "noise": 0.05,
            "scm": "mixture",
        },
    ),
    ("images", {"do_values": 9}),
    ("identify", {"latent_dim": 10, "degree": 3, "rows": 20_000, "method": "paper", "epochs": 40}),
]


async def student(server, until, waits, failures):
    await asyncio.sleep(random.uniform(0, EVERY))
    due = perf_counter()
    async with visitor(server) as ask:
        while due < until:
            await asyncio.sleep(due - perf_counter())
            try:
                await ask(random.choice(PAGES), seed=random.choice([0, fresh_seed()]))
            except PageFailed as failure:
                failures.append(failure)
            # From when the request was due, so that a slow answer cannot hide the next wait.
            waits.append(perf_counter() - due)
            due += EVERY


async def heavy_student(server, until):
    async with visitor(server) as ask:
        while perf_counter() < until:
            for page, settings in HEAVY:
                if perf_counter() < until:
                    await ask(page, **settings, seed=fresh_seed())


async def lecture(server, seconds, *, heavy):
    """Returns the waits, the failures, and the memory in MB at each second."""
    until, waits, failures, memory = perf_counter() + seconds, [], [], []

    async def watch_memory():
        while perf_counter() < until:
            memory.append(await asyncio.to_thread(server.megabytes))
            await asyncio.sleep(1)

    students = [student(server, until, waits, failures) for _ in range(STUDENTS)]
    others = [watch_memory(), *([heavy_student(server, until)] if heavy else [])]
    await asyncio.wait_for(asyncio.gather(*students, *others), seconds + 180)
    return waits, failures, memory


async def same_link(server, students):
    """Returns the longest wait, and the CPU seconds that the workers spent."""

    def worker_seconds():
        return server.cpu_seconds() - sum(server.process.cpu_times()[:2])

    async def open_link():
        async with visitor(server) as ask:
            return await ask("images", seed=seed)

    seed, before = fresh_seed(), worker_seconds()
    waits = await asyncio.wait_for(asyncio.gather(*(open_link() for _ in range(students))), 180)
    return max(waits), worker_seconds() - before


async def measure(server, minutes, report):
    async with visitor(server) as ask:
        await ask("images", do_values=1)  # waits for the start-up work
    (_, alone), (longest, together) = await same_link(server, 1), await same_link(server, STUDENTS)
    report.at_most("120 open one uncached link: worker CPU ÷ one visitor's", together / alone, 1.5)
    report.note("120 open one uncached link: longest wait (s)", longest)
    for name, seconds, heavy, target in (
        ("class", 60, False, 2),
        ("class and heavy jobs", 60 * minutes, True, 3),
    ):
        waits, failures, memory = await lecture(server, seconds, heavy=heavy)
        report.at_most(
            f"{name}: p95 of {len(waits):,} requests (s)", np.quantile(waits, 0.95), target
        )
        report.at_most(f"{name}: errors and refusals", len(failures), 0)
    for index, third in enumerate(np.array_split(memory, 3), 1):
        report.at_most(f"memory of all processes, peak in third {index} (MB)", third.max(), 2_000)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, choices=range(1, 31), default=15, metavar="1..30")
    minutes, report = parser.parse_args().minutes, Report()
    with running() as server:
        asyncio.run(measure(server, minutes, report))
    sys.exit(report.missed)
