import threading

import pytest
import torch
from threadpoolctl import threadpool_info, threadpool_limits

import crl_core as crl
from crl_core.threads import one_thread


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


@pytest.fixture
def three_threads():
    def set_to(count):
        """From a thread that ends, so that the setting stays and nobody holds on to it."""
        setter = threading.Thread(target=threadpool_limits, args=(count, "blas"))
        setter.start()
        setter.join()

    before = max(blas_threads())
    set_to(3)
    yield
    set_to(before)


@pytest.mark.usefixtures("three_threads")
@pytest.mark.parametrize("other_enters_first", [False, True])
@pytest.mark.parametrize("other_leaves_first", [False, True])
def test_overlapping_calls_leave_the_callers_threads_as_they_were(
    other_enters_first, other_leaves_first
):
    inside, release = threading.Event(), threading.Event()

    def call():
        with one_thread():
            inside.set()
            release.wait(30)

    other = threading.Thread(target=call)
    if other_enters_first:
        other.start()
        inside.wait(30)
    with one_thread():
        if not other_enters_first:
            other.start()
            inside.wait(30)
        if other_leaves_first:
            release.set()
            other.join()
        assert blas_threads() == {1}
    release.set()
    other.join()
    assert blas_threads() == {3}


def test_learners_work_where_autograd_is_off(plant):
    x, sets, z, fresh = plant(dim=2)
    with torch.inference_mode():
        assert crl.learn_latents(x, align="support").converged
        assert crl.mcc(crl.learn_latents(x, sets).encode(fresh), z) > 99.9
