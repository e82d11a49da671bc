"""A group is a set of rows that no split may cut: those of one `split.group`, replicates, or rows of equal time."""

from dataclasses import dataclass, field, fields, replace
from typing import Self

import numpy as np

from biasreport.data.rows.rows import FREE, Rows

MOST_TIMES = 2**18  # beyond this many distinct times, neighbours are counted together
_WAITING_GROUPS = 2**16  # so many may always wait to be merged


@dataclass(frozen=True)
class Groups:
    """Arrays with an entry for each group."""

    key: np.ndarray  # its group's code, its value or its time
    side: np.ndarray  # where the data puts it: 0 or a fold's code if free, minus its mark if not, NaN if on two sides
    rows: np.ndarray
    first_time: np.ndarray
    last_time: np.ndarray

    @classmethod
    def of(cls, rows: Rows, *, by_time: bool) -> Self:
        """Gives the groups of these rows, in order of first appearance."""
        if by_time:
            rows = rows.take(rows.mark == FREE)
        time = np.zeros(len(rows)) if rows.time is None else rows.time
        key = time if by_time or rows.group is None else rows.group
        fold = 0.0 if by_time or rows.fold is None else rows.fold
        side = np.where(rows.mark == FREE, fold, -rows.mark)
        return cls(key, side, np.ones(len(rows), int), time, time).merged()

    def __len__(self) -> int:
        return len(self.key)

    def take(self, which: np.ndarray) -> Self:
        """Gives some of the groups, given as flags or as indices."""
        return type(self)(*(getattr(self, each.name)[which] for each in fields(self)))

    def merged(self) -> Self:
        """Gives one group for each key, in order of first appearance."""
        if not len(self):
            return self
        order = np.argsort(self.key, kind="stable")
        by_key = self.take(order)
        starts = np.flatnonzero(np.diff(by_key.key, prepend=-np.inf))
        lowest_side = np.minimum.reduceat(by_key.side, starts)
        highest_side = np.maximum.reduceat(by_key.side, starts)
        merged = type(self)(
            key=by_key.key[starts],
            side=np.where(lowest_side == highest_side, lowest_side, np.nan),
            rows=np.add.reduceat(by_key.rows, starts),
            first_time=np.minimum.reduceat(by_key.first_time, starts),
            last_time=np.maximum.reduceat(by_key.last_time, starts),
        )
        return merged.take(np.argsort(order[starts]))


@dataclass
class GroupCounter:
    """Gathers the groups of batch after batch."""

    by_time: bool
    batches: list[Groups] = field(default_factory=list)

    def count(self, rows: Rows) -> None:
        """Adds the groups of these rows."""
        self._gather([Groups.of(rows, by_time=self.by_time)])

    def add(self, later: "GroupCounter") -> None:
        """Adds the groups that were counted in later rows."""
        self._gather(later.batches)

    def _gather(self, batches: list[Groups]) -> None:
        """Merges only when the waiting groups have doubled, which keeps the work linear."""
        self.batches = self.batches + batches
        if self.batches and sum(map(len, self.batches)) > 2 * len(self.batches[0]) + _WAITING_GROUPS:
            self.batches = [self.total()]

    def total(self) -> Groups:
        """Gives the groups of all the batches."""
        joined = (np.concatenate([getattr(batch, each.name) for batch in self.batches]) for each in fields(Groups))
        groups = Groups(*joined).merged()
        return _coarser(groups) if self.by_time and len(groups) > MOST_TIMES else groups


def _coarser(times: Groups) -> Groups:
    """Joins neighbouring times, so that memory stays flat. Each new group is keyed by its earliest time."""
    times = times.take(np.argsort(times.key))
    bucket = np.cumsum(times.rows) * (MOST_TIMES // 2) // times.rows.sum()
    return replace(times, key=times.key[np.searchsorted(bucket, bucket)]).merged()
