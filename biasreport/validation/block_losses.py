"""Each selected model's validation losses, summed in blocks, which is what `diff` pairs."""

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
from biasreport.validation.scoring import errors_in_batches
from biasreport.validation.splits import Splits

MOST_BLOCKS = 256

BlockSums = tuple[Fingerprint, np.ndarray]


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


def block_losses(dataset: Dataset, splits: Splits, validators: Sequence[Validator], privacy: Privacy) -> list[Losses]:
    """One pass, for validators of one model each. The sums over their rows give the validation cost."""
    blocking = Blocking.of(dataset, splits, privacy)
    task = partial(_block_sums, validators, _fold_shares(splits), blocking, splits.pool.weight_unit)
    fingerprint, sums = dataset.passes.run(task, _joined, "Scoring")
    *losses, weights = (sums[:, sums[-1] > 0] * (blocking.rows / sums[-1].sum())).tolist()
    return [Losses(fingerprint=str(fingerprint), rows=blocking.rows, sums=each, weights=weights) for each in losses]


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
) -> BlockSums:
    rows = batch.take(shares[batch.unit] > 0)
    block, weight = blocking.blocks(rows, int(batch.index[0])), rows.weights(weight_unit)
    counted = weight * shares[rows.unit]
    sums = np.zeros((len(validators) + 1, blocking.count))
    sums[-1] = np.bincount(block, weight, blocking.count)
    for n, validator in enumerate(validators):
        for some, errors in errors_in_batches(validator, rows, weight):
            sums[n] += np.bincount(block[some], row_losses(errors)[0] * counted[some], blocking.count)
    return Fingerprint.of(mixed(mixed(rows.y) + block.astype(np.uint64))), sums


def _joined(a: BlockSums, b: BlockSums) -> BlockSums:
    return a[0] + b[0], a[1] + b[1]
