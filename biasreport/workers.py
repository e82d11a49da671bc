"""Where chunk tasks run: on local threads, or on a Dask cluster. Answers always come back in task order."""

import gc
import multiprocessing
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar, cast

import numpy as np

from biasreport.cluster import open_cluster

T = TypeVar("T")
R = TypeVar("R")
Progress = Callable[[str, int, int], None]  # what is being done, steps done, steps in all

MOST_THREADS = 8  # each holds a chunk in memory
TASKS_PER_WORKER = 2  # one runs while the next is sent
WORTH_A_THREAD = 2e7  # multiplications; smaller tasks mostly wait for Python's lock
SECONDS_WORTH_PROCESSES = 4  # of work, since each takes a second to start


@dataclass(frozen=True)
class Workers:
    """Runs tasks, and reports their progress."""

    threads: ThreadPoolExecutor
    fitters: ThreadPoolExecutor  # apart from those, since a fit may wait for a pass over the rows
    stages: ThreadPoolExecutor  # and a stage may wait for fits
    width: int
    progress: Progress
    cluster: Any = None
    may_start_processes: bool = False  # each would run a Python caller's own script again, so only a command may

    def fits(self, task: Callable[[T], R], items: Sequence[T], doing: str, work: float) -> list[R]:
        """Runs tasks of about `work` multiplications each, which may themselves pass over the rows."""
        is_shared = work > WORTH_A_THREAD and len(items) > 1
        answers = _in_order(self.fitters.submit, task, items, len(items)) if is_shared else map(task, items)
        return list(self.watched(answers, doing, len(items)))

    def runs(self, task: Callable[["Workers", T], R], items: Sequence[T], doing: str, *, are_small: bool) -> list[R]:
        """Makes whole runs. A small one mostly holds Python's lock, so those go side by side in processes."""
        with closing(self._runs(task, items, are_small)) as answers:
            return list(self.watched(answers, doing, len(items)))

    def _runs(self, task: Callable[["Workers", T], R], items: Sequence[T], are_small: bool) -> Generator[R, None, None]:
        """The first shows how long the others will take."""
        here, (first, *others) = partial(task, replace(self, progress=lambda *_: None)), items
        start = time.perf_counter()
        yield here(first)
        is_long = (time.perf_counter() - start) * len(others) > SECONDS_WORTH_PROCESSES
        width = min(self.width, len(others))
        if self.may_start_processes and are_small and is_long and width > 1:
            yield from _in_processes(partial(_with_own_workers, task), others, width)
        else:
            for item in others:
                if not are_small:  # the last run's models refer to each other, and hold on to its rows
                    gc.collect()
                yield here(item)

    def meanwhile(self, stage: Callable[[], R], work: float) -> Callable[[], R]:
        """Starts a stage whose fits take this much work, and gives what waits for its answer.

        A small one runs only when it is waited for. A stage may use `fits`, but must not start another.
        """
        return self.stages.submit(stage).result if work > WORTH_A_THREAD and self.width > 1 else stage

    def local(self, task: Callable[[T], R], items: Sequence[T], doing: str = "") -> Iterator[R]:
        """Runs tasks on this machine's threads. A task must not itself use the workers."""
        return self.watched(self.as_read(task, items), doing, len(items))

    def as_read(self, task: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """The same for items that the caller's thread reads, a few ahead of the tasks."""
        return _in_order(self.threads.submit, task, items, self.width + 1)

    def would_idle(self, tasks: int) -> bool:
        """Whether so few tasks near the data would leave some of this machine's threads without one."""
        return self.cluster is None and tasks < self.width

    def near_data(self, task: Callable[[T], R], items: Sequence[T], doing: str) -> Iterator[R]:
        """Runs tasks that read files: on the cluster, if there is one."""
        if self.cluster is None:
            return self.local(task, items, doing)
        # Not pure: the same task on a changed file must run again.
        submit = partial(self.cluster.submit, pure=False)
        width = TASKS_PER_WORKER * max(sum(self.cluster.nthreads().values()), 1)
        return self.watched(_in_order(submit, partial(_on_one_blas_thread, task), items, width), doing, len(items))

    def watched(self, answers: Iterator[R], doing: str, total: int) -> Iterator[R]:
        """Hands on this many answers, and reports the progress."""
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


def _in_processes(task: Callable[[T], R], items: Sequence[T], width: int) -> Iterator[R]:
    processes = ProcessPoolExecutor(width, multiprocessing.get_context("spawn"), initializer=_end_with_parent)
    try:
        yield from _in_order(processes.submit, task, items, TASKS_PER_WORKER * width)
    finally:
        processes.shutdown(cancel_futures=True)


def _end_with_parent() -> None:
    """Ctrl-C ends a process without a traceback, and it does not outlive a command that is killed."""

    def wait_and_end() -> None:
        cast(BaseProcess, multiprocessing.parent_process()).join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=wait_and_end, daemon=True).start()


def _with_own_workers(task: Callable[[Workers, T], R], item: T) -> R:
    with open_workers(threads=1) as workers:
        return task(workers, item)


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
    scheduler: str | None = None,
    progress: Progress = lambda *_: None,
    threads: int | None = None,
    *,
    is_command: bool = False,
) -> Iterator[Workers]:
    """A thread for each core, and the cluster at `scheduler` if one is given."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    width = threads or min(cores, MOST_THREADS)
    with ExitStack() as stack:
        cluster = stack.enter_context(open_cluster(scheduler)) if scheduler else None
        stack.enter_context(_blas().limit(limits=1))
        stack.enter_context(np.errstate(all="ignore"))
        readers, fitters, stages = (ThreadPoolExecutor(width, initializer=_quiet) for _ in range(3))
        for pool in (readers, fitters, stages):
            stack.callback(pool.shutdown, wait=False, cancel_futures=True)
        may_start_processes = is_command and cluster is None
        yield Workers(readers, fitters, stages, width, progress, cluster, may_start_processes)
