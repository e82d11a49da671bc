"""Each selected model's losses on all the validated rows: summed in blocks, which is what `diff` pairs, and scored."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import Self

import numpy as np

from biasreport.data.dataset import Dataset
from biasreport.data.passes import PlacedRows
from biasreport.data.rows.hashing import Fingerprint, mixed
from biasreport.models.family import Validator
from biasreport.models.loss import row_losses
from biasreport.models.pool import Part
from biasreport.results import Losses
from biasreport.transforms.privacy import Privacy
from biasreport.validation.blocks import time_cuts
from biasreport.validation.scoring import ScoredRows, each_added, errors_of_one
from biasreport.validation.splits import Splits

MOST_BLOCKS = 256


@dataclass(frozen=True)
class _Sums:
    """What some of the rows add."""

    fingerprint: Fingerprint
    by_block: np.ndarray  # each validator's losses, and then the weights
    scored: list[ScoredRows]  # for each validator

    def __add__(self, other: "_Sums") -> "_Sums":
        scored = each_added(self.scored, other.scored)
        return _Sums(self.fingerprint + other.fingerprint, self.by_block + other.by_block, scored)


@dataclass(frozen=True)
class Blocking:
    """Puts validation rows in blocks that are independent of each other, and of the seed and the folds."""

    count: int
    rows: int
    rows_before: dict[int, int]  # by each batch's first index
    time_cuts: np.ndarray | None

    @classmethod
    def of(cls, dataset: Dataset, splits: Splits, privacy: Privacy) -> Self:
        """Makes as many blocks as privacy allows."""
        rows, times = splits.validated.count, splits.validated.sample.time
        count = min(MOST_BLOCKS, max(rows // privacy.fewest_rows, 1)) if privacy.hides_rows else MOST_BLOCKS
        cuts = time_cuts(times, rows, count) if splits.is_timed and times is not None and len(times) else None
        batches = dataset.profile.validated
        return cls(count, rows, dict(zip(batches, accumulate(batches.values(), initial=0), strict=False)), cuts)

    def blocks(self, rows: PlacedRows, batch: int) -> np.ndarray:
        """The block of each of a batch's validation rows."""
        if rows.group is not None:
            return (mixed(rows.group) % np.uint64(self.count)).astype(np.intp)
        if self.time_cuts is not None and rows.time is not None:
            return np.searchsorted(self.time_cuts, rows.time)
        first = self.rows_before[batch]
        return np.arange(first, first + len(rows)) * self.count // self.rows


def block_losses(
    dataset: Dataset, splits: Splits, validators: Sequence[Validator], privacy: Privacy
) -> tuple[list[Losses], list[ScoredRows]]:
    """One pass, for validators of one model each. The sums over their rows give the validation cost."""
    blocking = Blocking.of(dataset, splits, privacy)
    task = partial(_block_sums, validators, _fold_shares(splits), blocking, splits.pool.weight_unit)
    total = dataset.passes.run(task, operator.add, "Scoring")
    sums, fingerprint = total.by_block, str(total.fingerprint)
    *by_model, weights = (sums[:, sums[-1] > 0] * (blocking.rows / sums[-1].sum())).tolist()
    losses = [Losses(fingerprint=fingerprint, rows=blocking.rows, sums=each, weights=weights) for each in by_model]
    return losses, total.scored


def _fold_shares(splits: Splits) -> np.ndarray:
    """How much a unit's losses count: a cost is a mean of folds, so a small fold's rows count for more."""
    shares = np.asarray(splits.validated.units, float)
    if splits.method == "folds" and splits.repeats == 1:
        sizes = [_size(splits, fold.validation) for fold in splits.folds]
        for fold, size in zip(splits.folds, sizes, strict=True):
            shares[fold.validation.units] = np.mean(sizes) / size
    return shares


def _size(splits: Splits, part: Part) -> float:
    """The total weight by which a fold's losses are divided."""
    rows = part.sample if len(part.sample) else splits.pool.sample
    return part.count * float(splits.weights(rows).mean()) / splits.cost_scale(part)


def _block_sums(
    validators: Sequence[Validator], shares: np.ndarray, blocking: Blocking, weight_unit: float, batch: PlacedRows
) -> _Sums:
    rows = batch.take(shares[batch.unit] > 0)
    block, weight = blocking.blocks(rows, int(batch.index[0])), rows.weights(weight_unit)
    counted = weight * shares[rows.unit]
    sums = np.zeros((len(validators) + 1, blocking.count))
    sums[-1] = np.bincount(block, weight, blocking.count)
    scored = []
    for n, validator in enumerate(validators):
        errors = errors_of_one(validator, rows, weight)
        losses = row_losses(errors)
        sums[n] = np.bincount(block, losses * counted, blocking.count)
        scored.append(ScoredRows.of(rows, errors, losses, weight))
    fingerprint = Fingerprint.of(mixed(mixed(rows.y) + block.astype(np.uint64)))
    return _Sums(fingerprint, sums, scored)
