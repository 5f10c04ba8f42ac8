import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from crl_ui.backend import page_queue
from crl_ui.backend.page_queue import PageQueue


@pytest.fixture
def clock(monkeypatch):
    """It stands still, so that no turn lapses unless the test moves it."""
    now = [0.0]
    monkeypatch.setattr(page_queue, "monotonic", lambda: now[0])
    return now


def test_a_crowd_is_served_in_order_and_one_who_leaves_is_passed_over(clock):
    line, served = PageQueue(1, 0.01), []

    def visit(name, told):
        def waiting(*_):
            told.set()
            if name == 2:
                raise LookupError

        with line.turn(waiting):
            served.append(name)

    with ThreadPoolExecutor(6) as pool, line.turn(pytest.fail):
        for name in range(6):
            told = threading.Event()
            pool.submit(visit, name, told)
            assert told.wait(30)
        assert not served
    assert served == [0, 1, 3, 4, 5]


def test_a_page_that_takes_long_loses_its_turn(clock):
    line, lengths = PageQueue(1, 0.01), []

    def waiting(_, length):
        lengths.append(length)
        clock[0] += 1

    with line.turn(pytest.fail), line.turn(waiting):
        assert lengths == [1]


def test_a_page_that_steps_aside_lets_the_next_one_in(clock):
    line = PageQueue(1, 0.01)
    with line.turn(pytest.fail):
        line.step_aside()
        with line.turn(pytest.fail):
            assert not line._line
