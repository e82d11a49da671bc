"""The split, as parts of a pool that can be fitted and scored."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from biasreport.data.dataset import Dataset
from biasreport.data.passes import PlacedRows
from biasreport.models.pool import Part, Pool

MOST_ROWS_IN_MEMORY = 30_000
MOST_CELLS_IN_MEMORY = 2_000_000
TYPICAL_FOLDS = 5
FIRST_LOOK_ROWS = 1000  # validation rows
FEWEST_SAMPLED_ROWS = 100  # on each side of a fold


@dataclass(frozen=True)
class FoldParts:
    """The rows that one fit trains on, and those that score it."""

    train: Part
    validation: Part


@dataclass(frozen=True)
class Splits:
    """Every part that a search needs. It holds no test row."""

    method: str
    folds: list[FoldParts]  # repeat after repeat. For `loo`, five folds for what needs some
    repeats: int
    final: Part
    is_timed: bool
    # A fold of replicates has one weight throughout, which cancels in its own cost.
    has_weighted_replicates: bool = False

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        """A modest table is gathered into memory, and a larger one stays in its files."""
        plan, pool = dataset.plan, pool_of(dataset, ~dataset.plan.test)
        rows = pool.counts.sum()
        if rows <= min(MOST_ROWS_IN_MEMORY, MOST_CELLS_IN_MEMORY / len(dataset.features)):
            pool = Pool(pool.gathered(), pool.counts, None, pool.weight_unit)
        final = pool.part(plan.final)
        folds = [FoldParts(pool.part(fold.train), pool.part(fold.validation)) for fold in plan.folds]
        if plan.method in ("holdout", "none"):
            folds = [replace(folds[0], train=final)]
        has_weighted_replicates = bool(plan.replicates and dataset.roles.weights)
        return cls(plan.method, folds, plan.repeats, final, bool(plan.split.time), has_weighted_replicates)

    @property
    def pool(self) -> Pool:
        """All but the test rows."""
        return self.final.pool

    @property
    def validates(self) -> bool:
        """Whether any rows are held out to score a search."""
        return self.method != "none"

    @property
    def rows(self) -> int:
        """How many rows the pool has."""
        return int(self.pool.counts.sum())

    @cached_property
    def validated(self) -> Part:
        """The rows that some fold is scored on."""
        return self.pool.part(np.any([fold.validation.units for fold in self.folds], axis=0))

    @property
    def first_repeat(self) -> list[FoldParts]:
        """Folds that score each validated row once."""
        return self.folds[: len(self.folds) // self.repeats]

    @property
    def typical_folds(self) -> list[FoldParts]:
        """The few folds that curves use. Under `time`, the one with the most rows."""
        return self.folds[-1:] if self.is_timed else self.first_repeat[:TYPICAL_FOLDS]

    @cached_property
    def rows_alone(self) -> list[FoldParts]:
        """For `loo` by refits: a fold for each row."""
        alone = [np.arange(len(self.pool.counts)) == unit for unit in np.unique(self.final.sample.unit)]
        return [FoldParts(self.pool.part(self.final.units & ~unit), self.pool.part(unit)) for unit in alone]

    @cached_property
    def rows_alone_from_whole(self) -> list[FoldParts]:
        """The same, with each fit keeping what all the rows teach."""
        return [replace(fold, train=replace(fold.train, whole=self.final)) for fold in self.rows_alone]

    def weights(self, rows: PlacedRows) -> np.ndarray:
        """Each row's weight."""
        return rows.weights(self.pool.weight_unit)

    def relative_weights(self, rows: PlacedRows) -> np.ndarray:
        """Each row's weight, over the mean weight of the final model's training rows."""
        return self.weights(rows) / self.weights(self.final.sample).mean()

    def cost_scale(self, part: Part) -> float:
        """What makes a cost on these rows comparable with one on all rows."""
        if not self.has_weighted_replicates:
            return 1
        return float(self.weights(part.sample).mean() / self.weights(self.pool.sample).mean())

    def first_look(self) -> Self:
        """Cheaper splits, for dropping a loser early: fewer folds, and of a large table only its sample."""
        look = self if self.pool.is_in_memory else self._of_sample()
        largest_first = look.first_repeat[::-1]
        scored = np.cumsum([fold.validation.count for fold in largest_first])
        folds = largest_first[: np.searchsorted(scored, FIRST_LOOK_ROWS) + 1][::-1]
        if len(folds) > 2 * TYPICAL_FOLDS:
            folds = folds[:: len(folds) // (2 * TYPICAL_FOLDS)]
        if look is self and len(folds) == len(self.folds) and self.method != "loo":
            return self
        return replace(look, method="folds", folds=folds, repeats=1)

    def _of_sample(self) -> Self:
        sample = self.pool.sample
        pool = Pool(sample, np.bincount(sample.unit, minlength=len(self.pool.counts)), None, self.pool.weight_unit)

        def sampled(part: Part) -> Part:
            return replace(part, pool=pool)

        folds = [FoldParts(sampled(fold.train), sampled(fold.validation)) for fold in self.first_repeat]
        folds = [fold for fold in folds if min(fold.train.count, fold.validation.count) >= FEWEST_SAMPLED_ROWS]
        return replace(self, folds=folds, repeats=1, final=sampled(self.final)) if folds else self


def pool_of(dataset: Dataset, units: np.ndarray) -> Pool:
    """These units of a dataset. Weights count in multiples of the largest training weight, so that none overflows."""
    sample = dataset.profile.sample
    weight_unit = 1.0 if sample.weight is None else float(sample.weight[dataset.plan.final[sample.unit]].max())
    return Pool(sample.take(units[sample.unit]), dataset.profile.rows * units, dataset.passes, weight_unit)
