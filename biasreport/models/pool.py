"""The rows that models learn from, in memory or in files, and the parts that a split cuts from them."""

import operator
from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import partial
from threading import Lock
from typing import TypeVar

import numpy as np

from biasreport.data.passes import Passes, PlacedRows
from biasreport.data.rows.hashing import mixed
from biasreport.models.linear.blocks import BlockSummaries, GrowingSummaries, summarise
from biasreport.models.linear.design import Design
from biasreport.models.linear.grams import BlockGrams, BlockTriangles
from biasreport.models.linear.roots import safe_root
from biasreport.models.linear.summary import Summary
from biasreport.models.loss import RARE_SHARE
from biasreport.models.memo import Memo, cached_property

R = TypeVar("R")
Blocks = TypeVar("Blocks", BlockSummaries, BlockGrams)

MOST_GATHERED_ROWS = 100_000  # for a family that needs its rows in memory
MOST_GATHERED_CELLS = 5_000_000
EXTREME_SHARE = 1 / 2000  # of the rows, at each end of the target's range: a few of the sample, which finds those ends
CACHED_SUMMARY_CELLS = 2**23
CACHED_BEYOND_THOSE = 2  # summaries of any size
MANY_TERMS = 100  # from here, a large table's blocks take longer to factor than to multiply


class Pool:
    """Some units of a dataset. It remembers their summaries, so that all experiments share them."""

    def __init__(self, sample: PlacedRows, counts: np.ndarray, passes: Passes | None, weight_unit: float) -> None:
        """`counts` are its rows by unit. Without `passes`, the sample is all there is."""
        self.sample, self.counts, self.weight_unit = sample, counts, weight_unit
        self._passes = None if len(sample) == counts.sum() else passes
        self._summaries: list[BlockSummaries] = []
        self._grams: list[BlockGrams] = []
        self.memo = Memo()
        self._locks: dict[Hashable, Lock] = defaultdict(Lock)

    @property
    def is_in_memory(self) -> bool:
        """Whether the sample holds every row."""
        return self._passes is None

    def part(self, units: np.ndarray, whole: "Part | None" = None) -> "Part":
        """The rows of these units."""
        return Part(self, units, None, whole)

    def part_of(self, rows: PlacedRows) -> "Part":
        """A training set of its own, which need not be of the pool's rows."""
        return Part(self, self.counts > 0, rows)

    def run(self, task: Callable[[PlacedRows], R], merge: Callable[[R, R], R], doing: str) -> R:
        """A pass over the rows. The task may also be given rows of other units."""
        return task(self.sample) if self._passes is None else self._passes.run(task, merge, doing)

    def gathered(self, most: int = MOST_GATHERED_ROWS) -> PlacedRows:
        """All its rows or, beyond a limit, a random share of them that is larger than the sample."""
        most = min(most, MOST_GATHERED_CELLS // len(self.sample.x))
        if self.is_in_memory or most <= len(self.sample):
            return self.sample
        task = partial(_thinned, self.counts > 0, most / self.counts.sum())
        return self.memo.get(("gathered", most), partial(self.run, task, operator.add, "Gathering rows"))

    def stratified(self) -> PlacedRows:
        """The gathered rows, with all those whose target is extreme or a rare event: a few may hold most of a cost.

        These weigh less, by the share of the others that was gathered, so that a cost is still an unbiased estimate.
        """
        gathered = self.gathered()
        return (
            gathered
            if len(gathered) == self.counts.sum()
            else self.memo.get("stratified", partial(self._stratified, gathered))
        )

    def summaries(self, design: Design) -> BlockSummaries:
        """Rows are read again only for a design that no remembered one starts with."""
        with self._locks[design.encoder, design.basis.size]:
            known = next((each for each in list(self._summaries) if each.design.starts_with(design)), None)
            if known is not None and known.design.basis.size == design.basis.size:
                return known
            summaries = self._summarised(design) if known is None else known.narrowed(design)
            self._summaries = _within_cache([summaries, *self._summaries])
        return summaries

    def grams(self, design: Design, kind: type[BlockGrams] = BlockGrams) -> BlockGrams:
        """Those of this design, or of a remembered one that starts with it."""
        with self._locks[design]:
            of_this_kind = (each for each in list(self._grams) if type(each) is kind)
            grams = next((each for each in of_this_kind if each.design.starts_with(design)), None)
            if grams is None:
                task = partial(kind.of_batch, design, self.counts > 0, self.weight_unit)
                grams = self.run(task, kind.merged, "Summarising")
                self._grams = _within_cache([grams, *self._grams])
        return grams

    def forget_summaries(self) -> None:
        """Frees their memory. They are made again if they are asked for."""
        self._summaries = []

    def _stratified(self, gathered: PlacedRows) -> PlacedRows:
        low, high = np.quantile(self.sample.y, [EXTREME_SHARE, 1 - EXTREME_SHARE])
        commonest = np.median(self.sample.y)
        if np.mean(self.sample.y != commonest) < min(RARE_SHARE, len(gathered) / 2 / self.counts.sum()):
            low = high = commonest
        extreme = self.run(partial(_outside, self.counts > 0, low, high), operator.add, "Gathering rows")
        usual = replace(gathered, subjects=None).take((low <= gathered.y) & (gathered.y <= high))
        share = len(usual) / (self.counts.sum() - len(extreme))
        rows = usual + extreme
        weight = rows.weights(self.weight_unit) * np.repeat([1, share], [len(usual), len(extreme)])
        return replace(rows, weight=weight * self.weight_unit).take(np.argsort(rows.index))

    def _summarised(self, design: Design) -> BlockSummaries:
        if self.is_in_memory:
            return BlockSummaries.of_rows(design, self.sample, self.weight_unit)
        task = partial(summarise, design, self.counts > 0, self.weight_unit)
        return self.run(task, GrowingSummaries.merged, "Summarising").finished(design)


def _within_cache(newest_first: list[Blocks]) -> list[Blocks]:
    """Those that fit, and the newest of the others. So a small one does not push out one that took a long pass."""
    kept, room, spare = [], CACHED_SUMMARY_CELLS, CACHED_BEYOND_THOSE
    for each in newest_first:
        if each.cells <= room:
            room -= each.cells
            kept.append(each)
        elif spare:
            spare -= 1
            kept.append(each)
    return kept


def _outside(units: np.ndarray, low: float, high: float, batch: PlacedRows) -> PlacedRows:
    return batch.take(units[batch.unit] & ((batch.y < low) | (batch.y > high)))


def _thinned(units: np.ndarray, share: float, batch: PlacedRows) -> PlacedRows:
    lot = (mixed(batch.index + 1) >> np.uint64(32)) / 2**32
    return batch.take(units[batch.unit] & (lot < share))


@dataclass(frozen=True, eq=False)
class Part:
    """Rows to fit or to score: some units of a pool, or only the rows that are listed."""

    pool: Pool
    units: np.ndarray
    listed: PlacedRows | None = None
    # The training set that this is a subset of. Scaling, knots and the like are learned from that.
    whole: "Part | None" = field(default=None, repr=False)
    original: "Original | None" = field(default=None, repr=False)

    @cached_property
    def count(self) -> int:
        """How many rows it has."""
        return len(self.listed) if self.listed is not None else int(self.pool.counts[self.units].sum())

    @cached_property
    def sample(self) -> PlacedRows:
        """Those of its rows that are in memory."""
        return self._own(self.pool.sample)

    @cached_property
    def gathered(self) -> PlacedRows:
        """All its rows, or as many as a family may hold in memory."""
        return self.sample if self.is_in_memory else self._own(self.pool.gathered())

    @cached_property
    def stratified(self) -> PlacedRows:
        """All its rows, or those that stand for them in a cost."""
        return self.sample if self.is_in_memory else self._own(self.pool.stratified())

    @property
    def is_in_memory(self) -> bool:
        """Whether its sample holds all its rows."""
        return len(self.sample) == self.count

    @property
    def is_a_fold(self) -> bool:
        """Whether it holds whole units and stands on its own, so that a search may come back to it."""
        return self.listed is None and self.whole is None

    def subset(self, rows: PlacedRows) -> "Part":
        """Some of its rows, which keep what the whole of it teaches."""
        return Part(self.pool, self.units, rows, self.whole or self)

    def summary(self, design: Design, weighted: bool) -> Summary:
        """A summary of all its rows."""
        pool, terms = self.pool, design.basis.size
        if self.listed is not None:
            return BlockSummaries.of_rows(design, self.sample, pool.weight_unit).merge(None, self.count, weighted)
        if not pool.is_in_memory and MANY_TERMS <= terms < self.count / 2:
            gram = pool.grams(design).total(self.units, terms, weighted)
            root = safe_root(gram, lambda: design.table(self.sample))
            if root is None:
                root = pool.grams(design, BlockTriangles).total(self.units, terms, weighted)
            return Summary(root, self.count)
        return pool.summaries(design).merge(self.units, self.count, weighted)

    def _own(self, rows: PlacedRows) -> PlacedRows:
        return rows.take(self.units[rows.unit]) if self.listed is None else self.listed


@dataclass(frozen=True)
class Original:
    """A part as it was before some features were made constant, and what the fits without each of them share."""

    part: Part
    memo: Memo = field(default_factory=Memo)
