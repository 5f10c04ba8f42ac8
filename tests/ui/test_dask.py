import os
import subprocess
import sys
from contextlib import ExitStack, closing

import pandas as pd
import psutil
import pytest
from distributed import Client

import crl_core as crl
from benchmarks.server import free_port
from crl_ui.backend.jobs import JobError
from crl_ui.backend.service import new_jobs


@pytest.fixture
def cluster(tmp_path):
    """A real scheduler and two workers on loopback."""
    port = free_port()
    address, shared = f"tcp://127.0.0.1:{port}", ["--host", "127.0.0.1", "--no-dashboard"]
    worker = [
        "worker",
        address,
        "--nthreads",
        "1",
        "--no-nanny",
        "--local-directory",
        str(tmp_path),
        "--dashboard-address",
        "127.0.0.1:0",
    ]
    with ExitStack() as stack:
        for command in (
            ["scheduler", "--port", str(port), "--dashboard-address", "127.0.0.1:0"],
            worker,
            worker,
        ):
            process = subprocess.Popen(
                [sys.executable, "-m", "dask", *command, *shared], stderr=subprocess.DEVNULL
            )
            stack.enter_context(process)
            stack.callback(process.kill)
        client = stack.enter_context(closing(Client(address, timeout=60, set_as_default=False)))
        client.wait_for_workers(2, timeout=60)
        yield client


def test_a_job_outlives_the_worker_that_was_running_it(cluster, monkeypatch):
    monkeypatch.setenv("CRL_LAB_SCHEDULER", cluster.scheduler.address)
    process_ids, killed = cluster.run(os.getpid), []
    config = crl.AdaptationConfig(categories=30, steps=1_000)

    def kill_the_busy_worker(_):
        busy = [address for address, tasks in cluster.processing().items() if tasks]
        if busy and not killed:
            killed.append(psutil.Process(process_ids[busy[0]]))
            killed[0].kill()

    with closing(new_jobs()) as jobs:
        result = jobs.result(config, kill_the_busy_worker)
        assert killed
        assert result.numbers() == crl.run(config).numbers()
        assert jobs.result(crl.IdentifyConfig()).numbers()["mcc"] > 99.9


def test_a_sweep_on_dask_gives_the_same_table(cluster):
    where = {"ours": None, "mine": lambda data: crl.LEARNERS["pca"](data, latent_dim=2)}
    arguments = crl.IdentifyConfig(latent_dim=2), {"noise": [0, 0.1]}
    there = crl.sweep(*arguments, seeds=2, learners=where, scheduler=cluster.scheduler.address)
    pd.testing.assert_frame_equal(there, crl.sweep(*arguments, seeds=2, learners=where))
    assert sum(cluster.run(lambda dask_worker: dask_worker.state.executed_count).values()) == 8


def test_a_scheduler_that_is_down_costs_one_clear_message(monkeypatch):
    monkeypatch.setenv("CRL_LAB_SCHEDULER", f"tcp://127.0.0.1:{free_port()}")
    with closing(new_jobs()) as jobs, pytest.raises(JobError, match="cannot be reached"):
        jobs.result(crl.AdaptationConfig())
