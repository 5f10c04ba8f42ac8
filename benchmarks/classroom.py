"""Classes of several sizes on one server, on loopback. Exits with 1 if a target is missed."""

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
        while max(due, perf_counter()) < until:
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


async def lecture(server, seconds, size, *, heavy=False):
    """Returns the waits, the failures, and the memory in MB at each second."""
    until, waits, failures, memory = perf_counter() + seconds, [], [], []

    async def watch_memory():
        while perf_counter() < until:
            memory.append(await asyncio.to_thread(server.megabytes))
            await asyncio.sleep(1)

    students = [student(server, until, waits, failures) for _ in range(size)]
    others = [watch_memory(), *([heavy_student(server, until)] if heavy else [])]
    await asyncio.wait_for(asyncio.gather(*students, *others), seconds + 180)
    return waits, failures, memory


async def crush(server, size, report):
    """Everyone leaves after a minute, answered or not."""
    began, answered, told, failures = perf_counter(), [], set(), []

    async def one(name):
        await asyncio.sleep(random.uniform(0, EVERY))
        async with visitor(server) as ask:
            while True:
                page, seed, took = random.choice(PAGES), random.choice([0, fresh_seed()]), 0
                try:
                    took = await ask(page, lambda: told.add(name), seed=seed)
                    answered.append(perf_counter() - began)
                except PageFailed as failure:
                    failures.append(failure)
                await asyncio.sleep(EVERY - took)

    tasks = [asyncio.create_task(one(name)) for name in range(size)]
    failures += (await asyncio.wait(tasks, timeout=60))[0]
    left = perf_counter()
    for task in tasks:
        task.cancel()
    await asyncio.wait(tasks)
    async with visitor(server) as ask:
        while await ask("identify", seed=fresh_seed()) > 1:
            pass
    rates = np.histogram(answered, np.arange(10, 61, 10))[0] / 10
    report.note(f"{size:,} students: most pages a second, over 10 s", rates.max())
    report.at_most(
        f"{size:,} students: fall from that (%)", 100 - 100 * rates.min() / rates.max(), 20
    )
    report.note(f"{size:,} students: told to wait", len(told))
    report.at_most(f"{size:,} students: errors and refusals", len(failures), 0)
    report.at_most(f"{size:,} students: normal again after (s)", perf_counter() - left, 15)


async def footprint(server):
    server.settle()
    async with visitor(server) as ask:
        for page in ("identify", "supports", "adaptation", "graph", "images", "pipeline", "whatif"):
            await ask(page, seed=fresh_seed())
        await ask("identify", noise=0.05, seed=fresh_seed())  # which needs torch in any worker
    return server.megabytes()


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
    server.settle()
    (_, alone), (longest, together) = await same_link(server, 1), await same_link(server, STUDENTS)
    report.at_most("120 open one uncached link: worker CPU ÷ one visitor's", together / alone, 1.5)
    report.note("120 open one uncached link: longest wait (s)", longest)
    for size, seconds, heavy, target in (
        (STUDENTS, 60, False, 1),
        (300, 60, False, 1),
        (400, 60, False, 1),
        (500, 60, False, 1),
        (STUDENTS, 60 * minutes, True, 3),
    ):
        name = f"{size} students" + " and heavy jobs" * heavy
        waits, failures, memory = await lecture(server, seconds, size, heavy=heavy)
        report.at_most(
            f"{name}: p95 of {len(waits):,} requests (s)", np.quantile(waits, 0.95), target
        )
        report.at_most(f"{name}: errors and refusals", len(failures), 0)
    for index, third in enumerate(np.array_split(memory, 3), 1):
        report.at_most(f"memory of all processes, peak in third {index} (MB)", third.max(), 2_000)
    await crush(server, 1_000, report)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, choices=range(1, 31), default=15, metavar="1..30")
    minutes, report = parser.parse_args().minutes, Report()
    for workers, target in (("2", 650), ("1", 512)):
        with running(CRL_LAB_WORKERS=workers) as server:
            used = asyncio.run(footprint(server))
        report.at_most(f"memory after seven pages, {workers} working (MB)", used, target)
    with running() as server:
        asyncio.run(measure(server, minutes, report))
    sys.exit(report.missed)
