"""Where chunk tasks run: on local threads, or on a Dask cluster. Answers always come back in task order."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, TypeVar

import numpy as np

from biasreport.errors import InputError

T = TypeVar("T")
R = TypeVar("R")
Progress = Callable[[str, int, int], None]  # what is being done, steps done, steps in all

MOST_THREADS = 8  # each holds a chunk in memory
SECONDS_TO_CONNECT = 3


@dataclass(frozen=True)
class Workers:
    threads: ThreadPoolExecutor
    width: int
    progress: Progress
    cluster: Any = None

    def here(self, task: Callable[[T], R], items: Sequence[T], doing: str = "") -> Iterator[R]:
        """Runs tasks in this thread."""
        return self._watched(map(task, items), doing, len(items))

    def local(self, task: Callable[[T], R], items: Sequence[T], doing: str = "") -> Iterator[R]:
        """Runs tasks on this machine's threads. A task must not itself use the workers."""
        return self._watched(_in_order(self.threads.submit, task, items, self.width + 1), doing, len(items))

    def near_data(self, task: Callable[[T], R], items: Sequence[T], doing: str) -> Iterator[R]:
        """Runs tasks that read files: on the cluster, if there is one."""
        if self.cluster is None:
            return self.local(task, items, doing)
        # Not pure: the same task on a changed file must run again.
        submit = partial(self.cluster.submit, pure=False)
        width = 2 * max(sum(self.cluster.nthreads().values()), 1)
        return self._watched(_in_order(submit, partial(_on_one_blas_thread, task), items, width), doing, len(items))

    def _watched(self, answers: Iterator[R], doing: str, total: int) -> Iterator[R]:
        for done in range(total):
            if doing:
                self.progress(doing, done, total)
            yield next(answers)


def _in_order(submit: Callable[..., Any], task: Callable[[T], R], items: Iterable[T], width: int) -> Iterator[R]:
    """Keeps at most `width` tasks under way, so that unread answers cannot pile up."""
    pending: deque[Any] = deque()
    for item in items:
        pending.append(submit(task, item))
        if len(pending) >= width:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


@cache
def _blas() -> Any:
    """BLAS rounds differently on different thread counts, so it gets one thread and our tasks get the cores."""
    import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, so that it is limited too)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def _on_one_blas_thread(task: Callable[[T], R], item: T) -> R:
    _blas().limit(limits=1)
    _quiet()
    return task(item)


def _quiet() -> None:
    """An overflow gives a cost that is reported as undefined, not a warning."""
    np.seterr(all="ignore")


@contextmanager
def open_workers(
    scheduler: str | None = None, progress: Progress = lambda *_: None, threads: int | None = None
) -> Iterator[Workers]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    width = threads or min(cores, MOST_THREADS)
    with ExitStack() as stack:
        cluster = stack.enter_context(_cluster(scheduler)) if scheduler else None
        stack.enter_context(_blas().limit(limits=1))
        stack.enter_context(np.errstate(all="ignore"))
        pool = ThreadPoolExecutor(width, initializer=_quiet)
        stack.callback(pool.shutdown, wait=False, cancel_futures=True)
        yield Workers(pool, width, progress, cluster)


@contextmanager
def _cluster(address: str) -> Iterator[Any]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError('--scheduler needs Dask. In the project\'s folder, run: pip install ".[dask]"') from None
    try:
        client = Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(f"No Dask scheduler answers at {address}. Start one with `dask scheduler`.") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=3 * SECONDS_TO_CONNECT)
        except TimeoutError:
            raise InputError(f"The scheduler has no workers. Start one with `dask worker {address}`.") from None
        from concurrent.futures import CancelledError

        try:
            yield client
        except (KilledWorker, CancelledError, ConnectionError) as error:
            raise InputError(f"The cluster at {address} lost the work: {error} Check its logs and run again.") from None
