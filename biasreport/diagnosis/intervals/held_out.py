"""A final model's errors on rows that it did not see."""

from dataclasses import dataclass

import numpy as np

from biasreport.data.passes import PlacedRows
from biasreport.diagnosis.statistics import with_ties_restored
from biasreport.models.pipeline import Pipeline
from biasreport.models.pool import Part
from biasreport.validation.search import Search
from biasreport.validation.study import Study

HIGHEST_LEVERAGE = 0.9  # so that a row which the fit passes through is not divided by 0


@dataclass(frozen=True)
class HeldOutErrors:
    """Errors on rows that a model did not see, on the scale of their noise, as if each row had the mean weight."""

    rows: PlacedRows
    errors: np.ndarray  # (repeats, rows)
    predicted: np.ndarray  # in the first repeat
    leverage: np.ndarray | None  # of each row, had it been new

    def take(self, kept: np.ndarray) -> "HeldOutErrors":
        """Keeps the flagged rows."""
        leverage = None if self.leverage is None else self.leverage[kept]
        return HeldOutErrors(self.rows.take(kept), self.errors[:, kept], self.predicted[kept], leverage)


@dataclass(frozen=True)
class LastPeriod:
    """In time order, test rows that the run drew, and the errors with which they were scored."""

    part: Part
    errors: np.ndarray  # on its sample


def held_out_errors(study: Study, found: Search, final: Pipeline, last: LastPeriod | None) -> HeldOutErrors | None:
    """Gathers the errors on the validation rows, and on those of the last period.

    Without validation rows, each training row's residual over 1 − its leverage stands in, if the model knows that.
    """
    splits = study.splits
    rows = splits.validated.sample if splits.validates else splits.final.sample
    if last:
        rows += last.part.sample
    weight = splits.relative_weights(rows)
    response, leverage = final.response, final.leverage(rows.x)
    if leverage is not None and response.link:
        leverage = leverage * response.variance(final.predict_as_fitted(rows.x)[0])
    left = np.ones(len(rows))  # the share of a row's error that its residual keeps
    if leverage is not None and splits.method != "holdout":
        left = 1 - np.minimum(leverage * weight, HIGHEST_LEVERAGE)
        leverage = leverage / left
    y = response.stabilised(rows.y)
    if not splits.validates:
        if leverage is None:
            return None
        predicted = final.predict_as_fitted(rows.x)
        errors = (y - response.centre(predicted)) / left
    else:
        own_errors = np.hstack([found.errors, last.errors]) if last else found.errors
        predicted = response.as_fitted(rows.y - own_errors)
        errors = y - response.centre(predicted)
        predicted = with_ties_restored(predicted, y)
    errors = errors * np.sqrt(weight)
    finite = np.isfinite(errors).all(axis=0) & np.isfinite(left)
    if np.count_nonzero(finite) < 2:
        return None
    return HeldOutErrors(rows, errors, predicted[0], None if leverage is None else leverage * weight).take(finite)
