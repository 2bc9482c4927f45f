import threading
import time

import pytest

from fedpm_shared.cores import side_by_side


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setenv("POLARS_MAX_THREADS", "2")


def test_nested_work_keeps_its_order_and_never_has_more_threads_at_work_than_cores():
    at_work, counts = set(), []

    def leaf(number):
        at_work.add(number)
        time.sleep(0.002)
        counts.append(len(at_work))
        at_work.remove(number)
        return number

    def tens(first):
        return side_by_side(leaf, range(first, first + 10))

    assert side_by_side(tens, range(0, 50, 10)) == [[*range(n, n + 10)] for n in range(0, 50, 10)]
    assert max(counts) <= 2


def test_a_failure_in_nested_work_frees_its_cores():
    for _ in range(3):
        with pytest.raises(ZeroDivisionError):
            side_by_side(lambda n: side_by_side(lambda m: n / m, (1, 0)), (1, 2))
    both = threading.Barrier(2, timeout=60)
    assert sorted(side_by_side(lambda _: both.wait(), "ab")) == [0, 1]


def test_items_are_drawn_only_a_little_ahead_of_the_work():
    done, leads = [], []

    def items():
        for number in range(500):
            leads.append(number - len(done))
            yield number

    side_by_side(done.append, items())
    assert len(done) == 500 and max(leads) < 20
