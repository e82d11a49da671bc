"""Single rows' errors while they were held out, among which the worst rows and the outliers are looked for."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from biasreport.data.dataset import Dataset
from biasreport.data.passes import PlacedRows
from biasreport.diagnosis.scores import Tested, Validation
from biasreport.diagnosis.statistics import ONLY_ROUNDING
from biasreport.models.loss import loss
from biasreport.results import WorstRow
from biasreport.validation.search import Search

WORST_ROWS = 5


@dataclass(frozen=True)
class RowErrors:
    """A sample of the rows that the stored model learns from, with the worst of all of them."""

    rows: PlacedRows
    errors: np.ndarray  # (repeats, rows). It is 0 for a row that is never held out
    total_loss: float  # of all those that are, each times its weight

    @classmethod
    def of(cls, dataset: Dataset, found: Search, validation: Validation, test: Tested | None) -> Self:
        """Test rows count if the run drew them, since a mistake in one of those reaches the stored model."""
        sample, splits = found.splits.pool.sample, found.splits
        errors = np.zeros((len(found.errors), len(sample)))
        errors[:, splits.validated.units[sample.unit]] = found.errors
        rows, errors = validation.worst.added_to(sample, errors)
        score = validation.score
        if test and dataset.plan.draws_test_rows and np.isfinite(test.score.cost):
            test_rows, test_errors = test.worst.added_to(test.sample, test.errors)
            rows += test_rows
            errors = np.hstack([errors, test_errors.repeat(len(errors), axis=0)])
            score = score.pooled_with(test.score)
        return cls(rows, errors, score.cost * score.weight)

    def worst_rows(self, dataset: Dataset, found: Search) -> list[WorstRow]:
        """The rows with the largest errors."""
        errors = self.errors.mean(axis=0)  # over the repeats, as the table shows them
        losses = np.nan_to_num(loss(errors) * found.splits.weights(self.rows))
        worst = np.argsort(-losses, kind="stable")[:WORST_ROWS]
        worst = worst[losses[worst] > ONLY_ROUNDING * found.grid.negligible]
        rows = self.rows.take(worst)
        places = dataset.place_of(rows) if len(worst) else []
        return [
            WorstRow(place=place, actual=actual, predicted=actual - error)
            for place, actual, error in zip(places, rows.y, errors[worst], strict=True)
        ]
