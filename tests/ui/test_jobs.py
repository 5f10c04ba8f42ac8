import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import SimpleNamespace

import psutil
import pytest

from crl_core import AdaptationConfig, IdentifyConfig, run
from crl_core.configs.base import Config
from crl_core.execution.cost import seconds
from crl_core.execution.pausable_runs import Paused
from crl_core.execution.workers import WorkerPool, local_worker
from crl_core.experiments.base import Experiment, experiment_of
from crl_ui.backend.errors import JobError
from crl_ui.backend.jobs import Jobs
from crl_ui.backend.sweep_runner import SweepRunner


class Left(Exception):
    pass


def leave(_):
    raise Left


@pytest.fixture
def stand():
    """Jobs on threads. Seeds from 100 are slow and wait for `gate`; 13 fails; 7 has 3 slices."""
    stand = SimpleNamespace(gate=threading.Event(), presenting=threading.Event(), ran=[])
    Toy.stand = stand
    pools = (WorkerPool(1, partial(ThreadPoolExecutor, 1)) for _ in range(2))
    stand.jobs = Jobs(*pools, cache_bytes=5_000, most_slow=2)
    yield stand
    stand.gate.set()
    stand.jobs.close()


def toy_slices(left):
    Toy.stand.ran.append(f"slice {left}")
    return Paused("working", 0.5, partial(toy_slices, left - 1)) if left else b"done"


class Toy(Config):
    pass


@experiment_of(Toy)
class Play(Experiment):
    simulate = None

    def run(self):
        seed = self.config.seed
        Toy.stand.ran.append(seed)
        if seed >= 100:
            assert Toy.stand.gate.wait(30)
        if seed == 13:
            raise RuntimeError("secret path")
        return toy_slices(2) if seed == 7 else bytes([seed]) * 1_000

    def apply_display_settings(self, result):
        if self.config.seed == 50:
            Toy.stand.presenting.set()
            assert Toy.stand.gate.wait(30)
        return result


@seconds.register
def _(experiment: Play):
    return 5 if experiment.config.seed >= 100 else 0


def test_a_slow_presentation_holds_up_nobody_else(stand):
    with ThreadPoolExecutor(2) as pool:
        slow = pool.submit(stand.jobs.result, Toy(seed=50))
        assert stand.presenting.wait(30)
        assert pool.submit(stand.jobs.result, Toy(seed=1)).result(20)[0] == 1
        assert not slow.done()
        stand.gate.set()


def test_a_whole_class_asking_at_once_computes_once(stand):
    everyone = threading.Barrier(120, action=stand.gate.set)

    def ask(_):
        arrived = []

        def waiting(_):
            if not arrived:
                arrived.append(everyone.wait(30))

        return stand.jobs.result(Toy(seed=100), waiting)

    with ThreadPoolExecutor(120) as pool:
        assert set(pool.map(ask, range(120))) == {b"d" * 1_000}
    assert stand.ran == [100]


def test_a_dragged_slider_leaves_no_queue_and_loses_no_work(stand):
    for seed in range(100, 104):
        with pytest.raises(Left):
            stand.jobs.result(Toy(seed=seed), leave)
    stand.gate.set()
    stand.jobs.result(Toy(seed=104))
    stand.jobs.result(Toy(seed=100))
    assert stand.ran == [100, 104]


def test_an_abandoned_job_pauses_and_later_resumes(stand):
    def leave_at_a_pause(paused):
        if paused:
            raise Left

    with pytest.raises(Left):
        stand.jobs.result(Toy(seed=7), leave_at_a_pause)
    stand.jobs.result(Toy(seed=1))
    assert "slice 0" not in stand.ran
    assert stand.jobs.result(Toy(seed=7)) == b"done"
    assert [entry for entry in stand.ran if entry != 1] == [7, "slice 2", "slice 1", "slice 0"]


def test_a_full_queue_says_so_and_the_rest_is_still_served(stand):
    stand.jobs.result(Toy(seed=1))
    with ThreadPoolExecutor(2) as pool:
        for seed in (100, 101):
            seen = threading.Event()
            pool.submit(stand.jobs.result, Toy(seed=seed), lambda _, seen=seen: seen.set())
            assert seen.wait(30)
        with pytest.raises(JobError, match="queue is full"):
            stand.jobs.result(Toy(seed=102))
        assert stand.jobs.result(Toy(seed=1))[0] == 1
        assert stand.jobs.result(Toy(seed=2))[0] == 2
        stand.gate.set()


def test_one_browser_with_many_tabs_leaves_room_for_the_others(stand):
    jobs = Jobs(*(WorkerPool(1, partial(ThreadPoolExecutor, 1)) for _ in range(2)), most_slow=3)
    with ThreadPoolExecutor(9) as pool:
        tabs = []
        for seed, browser in [*((seed, "many") for seed in range(100, 108)), (120, "other")]:
            seen = threading.Event()
            tabs.append(
                pool.submit(jobs.result, Toy(seed=seed), lambda _, s=seen: s.set(), browser)
            )
            assert seen.wait(30)
        stand.gate.set()
        assert [tab.result()[0] for tab in tabs] == [*range(100, 108), 120]
    assert stand.ran[:3] == [100, 101, 120]
    jobs.close()


def test_the_cache_is_bounded_but_kept_results_stay(stand):
    stand.jobs.keep(Toy(seed=0), b"kept")
    for seed in range(20, 30):
        stand.jobs.result(Toy(seed=seed))
    cached = [seed for seed in (0, *range(20, 30)) if stand.jobs.peek(Toy(seed=seed))]
    assert cached == [0, 26, 27, 28, 29]


def test_a_failure_is_plain_and_is_not_cached(stand):
    for _ in range(2):
        with pytest.raises(JobError, match="This run failed") as failure:
            stand.jobs.result(Toy(seed=13))
    assert "secret" not in str(failure.value)
    assert stand.ran == [13, 13]


def test_a_job_past_the_limits_never_starts(stand):
    with pytest.raises(JobError, match="1,001 terms"):
        stand.jobs.result(IdentifyConfig(latent_dim=10, degree=4))
    with pytest.raises(JobError, match=r"noise must be from 0 to 0\.3"):
        stand.jobs.result(IdentifyConfig(noise=0.5))
    assert stand.jobs.started == 0


@pytest.mark.slow
def test_a_killed_worker_costs_at_most_one_message():
    workers = []

    def connect():
        workers.append(local_worker(background=False))
        workers[-1].process = psutil.Process(workers[-1].submit(os.getpid).result())
        return workers[-1]

    jobs = Jobs(*[WorkerPool(1, connect)] * 2)
    try:
        jobs.result(AdaptationConfig())
        long = AdaptationConfig(categories=50, steps=1_000)
        with pytest.raises(JobError, match="server stopped"):
            jobs.result(
                long, lambda _: workers[0].process.is_running() and workers[0].process.kill()
            )
        assert (
            jobs.result(AdaptationConfig(seed=1)).numbers()
            == run(AdaptationConfig(seed=1)).numbers()
        )
    finally:
        jobs.close()


@pytest.mark.slow
def test_a_worker_leaves_with_a_killed_server():
    script = (
        "import os; from crl_core.execution.workers import local_worker\n"
        "worker = local_worker(background=False)\n"
        "worker.submit(exec, 'import os; first = os.getppid(); os.getppid = lambda: first', {})\n"
        "print(worker.submit(os.getpid).result(), flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as server:
        worker = psutil.Process(int(server.stdout.readline()))  # its parent never changes
        server.kill()
        assert server.stdout.read() == b""  # which returns once the worker lets go of the pipe
        assert not psutil.wait_procs([worker], 2)[1] or worker.status() == psutil.STATUS_ZOMBIE


def test_a_sweep_takes_only_idle_workers_and_ends_when_it_is_closed(stand):
    sweep = SweepRunner(stand.jobs).run([Toy(seed=seed) for seed in range(100, 110)])
    assert next(sweep) == next(sweep) == {}
    assert stand.jobs.result(Toy(seed=1)) == bytes([1]) * 1_000
    with ThreadPoolExecutor(1) as pool:
        queued = threading.Event()
        page = pool.submit(stand.jobs.result, Toy(seed=200), lambda _: queued.set())
        assert queued.wait(30)
        sweep.close()
        stand.gate.set()
        page.result()
    assert [seed for seed in stand.ran if seed != 1] == [100, 200]
