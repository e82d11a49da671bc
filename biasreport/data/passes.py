"""Passes over the used rows. A task sees one batch; answers merge in file order, wherever the tasks ran."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial, reduce
from itertools import islice
from typing import TypeVar

import numpy as np
import pyarrow as pa

from biasreport.data.rows.rows import FREE, Rows
from biasreport.data.rows.survey import Survey, SurveyedChunk
from biasreport.data.split.order import FreeRows
from biasreport.data.split.plan import Plan, Together
from biasreport.data.split.units import Units
from biasreport.errors import InputError
from biasreport.workers import Workers

Answer = TypeVar("Answer")


@dataclass(frozen=True, kw_only=True)
class PlacedRows(Rows):
    """Used rows that know their place in the file and in the split."""

    index: np.ndarray  # among the used rows
    unit: np.ndarray
    subjects: np.ndarray | None = None  # (subject columns, rows): level codes. Only the profile's sample has them

    def weights(self, weight_unit: float) -> np.ndarray:
        """Gives each row's weight, as a multiple of `weight_unit`."""
        return np.ones(len(self)) if self.weight is None else self.weight / weight_unit


@dataclass(frozen=True)
class _Source:
    """A chunk, and all that a worker needs to place its rows."""

    surveyed: SurveyedChunk
    units: Units
    together: Together | None
    rows_before: int
    free_before: FreeRows

    def batches(self) -> Iterator[PlacedRows]:
        """Gives its rows, each placed in its unit."""
        start = self.rows_before
        free_before = self.free_before
        end = self.rows_before + self.surveyed.size.used
        for rows in self.surveyed.rows():
            if start + len(rows) > end:
                raise self._changed()
            if self.together:
                rows = self.together.grouped(rows)
            index = np.arange(start, start + len(rows))
            yield PlacedRows(**rows.arrays(), index=index, unit=self.units.of(rows, free_before))
            start += len(rows)
            is_free = rows.mark == FREE
            free_before = free_before.and_more(np.count_nonzero(is_free), np.count_nonzero(is_free & (rows.y == 1)))
        if start < end:
            raise self._changed()

    def _changed(self) -> InputError:
        return InputError(f"{self.surveyed.reader.label} changed while it was being read. Run again once it is saved.")


class Passes:
    """Runs tasks over all the used rows: from memory if they are few, and else from their files."""

    def __init__(self, survey: Survey, plan: Plan, workers: Workers) -> None:
        self._workers = workers
        self._sources: list[_Source] = []
        rows_before = 0
        free_before = FreeRows()
        for surveyed in survey.chunks:
            if surveyed.size.used:
                self._sources.append(_Source(surveyed, plan.units, plan.together, rows_before, free_before))
            rows_before += surveyed.size.used
            free_before = free_before.and_more(surveyed.size.free, surveyed.size.events)
        self._in_memory = list(workers.local(_all_batches, self._sources)) if survey.in_memory else None

    def run(
        self, task: Callable[[PlacedRows], Answer], merge: Callable[[Answer, Answer], Answer], doing: str
    ) -> Answer:
        """Makes one pass. `task` and `merge` must be picklable. `merge` may change and return its first argument."""
        if self._in_memory is None:
            return self._stream(task, merge, doing)
        answers = self._workers.local(task, [rows for batches in self._in_memory for rows in batches], doing)
        # Merged chunk by chunk, as above, so that both ways round alike.
        return reduce(merge, (reduce(merge, islice(answers, len(batches))) for batches in self._in_memory))

    def _stream(
        self, task: Callable[[PlacedRows], Answer], merge: Callable[[Answer, Answer], Answer], doing: str
    ) -> Answer:
        """What one thread has freed is of no use to another until it is released, so that is done after each chunk."""
        pa.default_memory_pool().release_unused()
        workers = self._workers
        if not workers.would_idle(len(self._sources)):
            return reduce(merge, workers.near_data(partial(_run_on_source, task, merge), self._sources, doing))
        # A Parquet file is often one large row group, so there it is the batches that go side by side.
        answers = (reduce(merge, workers.as_read(task, source.batches())) for source in self._sources)
        return reduce(merge, workers.watched(answers, doing, len(self._sources)))


def _all_batches(source: _Source) -> list[PlacedRows]:
    return list(source.batches())


def _run_on_source(
    task: Callable[[PlacedRows], Answer], merge: Callable[[Answer, Answer], Answer], source: _Source
) -> Answer:
    answer = reduce(merge, map(task, source.batches()))
    pa.default_memory_pool().release_unused()
    return answer
