import os
import time
from itertools import count, islice

import pytest

from nerwin.errors import DataError, NerwinError
from nerwin.tagging import workers
from nerwin.tagging.workers import map_in_order

pytestmark = pytest.mark.filterwarnings("error")


def process_of(job):
    return os.getpid()


def slow_at_first(job):
    time.sleep(0.2 * (job == 1))
    return job


def tripled(job):
    return 3 * job


def failing(job):
    if job == 3:
        raise DataError("three")
    return job


@pytest.mark.parametrize(("jobs", "processes"), [(7, 0), (8, 2), (100, 3)])
def test_the_default_workers_suit_the_input_and_the_cpus(monkeypatch, jobs, processes):
    monkeypatch.setattr(workers, "allowed_cpus", lambda: 3)
    used = set(map_in_order(process_of, iter(range(1, jobs + 1)), None))
    assert len(used - {os.getpid()}) == processes


def test_few_jobs_are_taken_while_one_is_slow():
    jobs = count(1)
    results = map_in_order(slow_at_first, jobs, 2)
    assert list(islice(results, 2)) == [1, 2]
    results.close()
    assert next(jobs) < 12


def test_a_workers_error_comes_in_its_turn():
    results = map_in_order(failing, count(1), 2)
    assert list(islice(results, 2)) == [1, 2]
    with pytest.raises(DataError, match="three"):
        next(results)


def test_a_workers_os_error_is_reported_as_itself(tmp_path):
    with pytest.raises(FileNotFoundError, match="missing"):
        list(map_in_order(os.stat, iter([tmp_path / "missing"]), 2))


def test_a_dead_worker_is_an_error():
    with pytest.raises(NerwinError, match="a worker ended with status 9"):
        list(map_in_order(os._exit, iter([9]), 2))


def test_this_process_can_do_the_first_job():
    first, *others = map_in_order(process_of, iter(range(1, 5)), 2, warm_up=True)
    assert first == os.getpid()
    assert first not in others


def test_jobs_and_results_of_any_size_can_be_sent_early():
    sizes = [10, 400_000, 400_000, 3_000_000, 10, 3_000_000, 400_000, 400_000, 400_000, 10]
    results = map_in_order(tripled, (bytes(size) for size in sizes), 2, short_jobs=True)
    assert list(map(len, results)) == [3 * size for size in sizes]
