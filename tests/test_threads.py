"""Work that goes on side by side. A barrier lets nobody through unless both sides reach it at once."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from biasreport.models.memo import Memo, cached_property
from biasreport.workers import WORTH_A_THREAD, open_workers

LARGE = 2 * WORTH_A_THREAD
PATIENCE = 20  # seconds


def test_a_large_stage_goes_on_beside_its_caller():
    barrier = Barrier(2, timeout=PATIENCE)
    with open_workers(threads=2) as workers:
        finished = workers.meanwhile(barrier.wait, LARGE)
        assert {barrier.wait(), finished()} == {0, 1}


def test_more_stages_than_threads_may_all_wait_for_fits():
    with open_workers(threads=2) as workers:
        stages = [workers.meanwhile(lambda: workers.fits(abs, [-1, -2, -3], "", LARGE), LARGE) for _ in range(5)]
        assert [finished() for finished in stages] == [[1, 2, 3]] * 5


@pytest.mark.parametrize("work", [0, LARGE])
def test_a_stage_fails_where_it_is_waited_for(work):
    with open_workers(threads=2) as workers:
        finished = workers.meanwhile(lambda: 1 / 0, work)
        with pytest.raises(ZeroDivisionError):
            finished()


def test_two_objects_work_out_a_property_at_once_and_each_only_once():
    barrier = Barrier(2, timeout=PATIENCE)

    class Fit:
        @cached_property
        def place(self):
            return barrier.wait()

    fits = [Fit(), Fit()]
    with ThreadPoolExecutor(2) as threads:
        places = list(threads.map(lambda fit: fit.place, fits))
    assert sorted(places) == [0, 1]
    assert [fit.place for fit in fits] == places


def test_threads_that_ask_a_memo_for_one_key_get_one_object():
    memo = Memo()
    with ThreadPoolExecutor(4) as threads:
        values = list(threads.map(lambda n: memo.get(n % 2, object), range(20)))
    assert len(set(values)) == 2
