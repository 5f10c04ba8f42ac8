import os
import subprocess
import sys
import time
from contextlib import ExitStack, closing, contextmanager
from functools import partial

import pandas as pd
import psutil
import pytest
from distributed import Client

import crl_core as crl
from benchmarks.server import free_port
from crl_core.execution import dask_cluster
from crl_ui.backend.errors import JobError
from crl_ui.backend.service import new_jobs

pytestmark = pytest.mark.slow


@contextmanager
def dask(*command):
    shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    arguments = [sys.executable, "-m", "dask", *map(str, command), *shared]
    with subprocess.Popen(arguments, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def started(port, folder, count, nanny="--no-nanny"):
    """A real scheduler and its workers on loopback."""
    address = f"tcp://127.0.0.1:{port}"
    with ExitStack() as stack:
        scheduler = stack.enter_context(dask("scheduler", "--port", port))
        for _ in range(count):
            stack.enter_context(
                dask("worker", address, "--nthreads", 1, nanny, "--local-directory", folder)
            )
        client = stack.enter_context(closing(Client(address, timeout=60, set_as_default=False)))
        if count:
            client.wait_for_workers(count, timeout=60)
        yield client, scheduler


@pytest.fixture
def cluster(tmp_path):
    with started(free_port(), tmp_path, 2) as (client, _):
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


def test_each_outage_costs_one_plain_message_and_a_restarted_scheduler_serves_again(
    monkeypatch, tmp_path
):
    port = free_port()
    monkeypatch.setenv("CRL_LAB_SCHEDULER", f"tcp://127.0.0.1:{port}")
    monkeypatch.setattr(dask_cluster, "CONNECT_TIMEOUT", 3)
    with closing(new_jobs()) as jobs:
        with pytest.raises(JobError, match="scheduler cannot be reached"):
            jobs.result(crl.AdaptationConfig())
        with started(port, tmp_path, 0), pytest.raises(JobError, match="scheduler has no workers"):
            jobs.result(crl.AdaptationConfig())
        with started(port, tmp_path, 1) as (_, scheduler):
            assert jobs.result(crl.IdentifyConfig()).numbers()["mcc"] > 99.9
            long = crl.AdaptationConfig(categories=30, steps=1_000)
            with pytest.raises(JobError, match="scheduler was lost"):
                jobs.result(long, lambda _: scheduler.kill())
        with started(port, tmp_path, 1):
            assert jobs.result(crl.IdentifyConfig(seed=1)).numbers()["mcc"] > 99.9


def stuck_learner(note):
    def stuck(data):
        note.write_text(str(os.getpid()))
        time.sleep(600)

    return stuck


def has_ended(note):
    try:
        process = psutil.Process(int(note.read_text()))
    except psutil.NoSuchProcess:
        return True
    return not psutil.wait_procs([process], 60)[1]


def test_a_late_or_unwanted_job_is_ended_and_frees_its_worker(tmp_path):
    late, unwanted = tmp_path / "late", tmp_path / "unwanted"
    config = crl.IdentifyConfig(latent_dim=2)
    # With a nanny, as Dask starts its workers by default.
    with started(free_port(), tmp_path, 1, "--nanny") as (client, _):
        address, learners = client.scheduler.address, [stuck_learner(late), "pca"]
        with pytest.warns(UserWarning, match="1 of 2 runs failed.*timeout of 5 s"):
            table = crl.sweep(config, seeds=1, learners=learners, scheduler=address, timeout=5)
        assert table["mcc"].notna().tolist() == [False, True]
        assert has_ended(late)

        with closing(dask_cluster.DaskPool(1, address)) as pool:
            job = partial(stuck_learner(unwanted), None)
            with pytest.raises(TimeoutError):
                pool.run(job, is_wanted=lambda: not unwanted.exists())
            assert has_ended(unwanted)
            assert pool.run(int) == 0


def test_losing_the_last_worker_ends_a_sweep_and_keeps_its_finished_runs(monkeypatch, tmp_path):
    monkeypatch.setattr(dask_cluster, "CONNECT_TIMEOUT", 2)
    with started(free_port(), tmp_path, 1) as (client, _):
        (worker,) = client.run(os.getpid).values()
        learners = {"pca": "pca", "fatal": lambda data: psutil.Process(worker).kill(), "ica": "ica"}
        with pytest.warns(UserWarning, match="2 of 3 runs failed.*has no workers"):
            table = crl.sweep(
                crl.IdentifyConfig(), seeds=1, learners=learners, scheduler=client.scheduler.address
            )
    assert table["mcc"].notna().tolist() == [True, False, False]
