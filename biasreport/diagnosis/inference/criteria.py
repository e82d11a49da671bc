"""AIC and BIC, as R's functions of those names give them."""

import operator
from functools import partial
from typing import NamedTuple

import numpy as np

from biasreport.data.passes import PlacedRows
from biasreport.diagnosis.stored_model import StoredModel
from biasreport.models.examples import Examples
from biasreport.models.response import LinkResponse


class Criteria(NamedTuple):
    """AIC and BIC. Both are None for a fit with a penalty, whose parameters cannot be counted."""

    aic: float | None = None
    bic: float | None = None


def information_criteria(stored: StoredModel) -> Criteria:
    """Without a link, the noise is taken to be normal on the scale that was fitted, and its variance is a parameter."""
    final = stored.final
    training, variance, freedom = final.fitted.training, final.stored.residual_variance, final.stored.degrees_of_freedom
    if not (final.description.is_least_squares and variance and freedom):
        return Criteria()
    rows, response = training.count if stored.learner.streams else len(training.y), training.response
    if isinstance(response, LinkResponse):
        if not final.description.has_known_dispersion:  # there is then no likelihood
            return Criteria()
        each = response.log_likelihood(training.y, final.pipeline.predict_as_fitted(training.rows.x)[0])
        deviance, parameters = -2 * rows * np.average(each, weights=training.weight), rows - freedom
    else:
        deviance = rows * (np.log(2 * np.pi * variance * freedom / rows) + 1 - _mean_log_weight(training))
        parameters = rows - freedom + 1
    return Criteria(float(deviance + 2 * parameters), float(deviance + np.log(rows) * parameters))


def _mean_log_weight(training: Examples) -> float:
    """The mean logarithm of the weights, once they are scaled to a mean of 1."""
    if training.rows.weight is None:
        return 0
    part = training.part
    task = partial(_weight_sums, part.units, part.pool.weight_unit)
    mean, mean_log = part.pool.run(task, operator.add, "Adding up weights") / part.count
    return float(mean_log - np.log(mean))


def _weight_sums(units: np.ndarray, weight_unit: float, batch: PlacedRows) -> np.ndarray:
    weights = batch.weights(weight_unit)[units[batch.unit]]
    return np.array([weights.sum(), np.log(weights).sum()])
