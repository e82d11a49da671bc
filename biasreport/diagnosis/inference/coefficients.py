"""The standard errors that suit a fit's rows, and the intervals and p-values that follow from them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from biasreport.data.dataset import Dataset
from biasreport.diagnosis.inference.sandwich import clustered_factor, robust_factor
from biasreport.models.intervals import LEVEL
from biasreport.models.learner import FinalModel
from biasreport.results import Coefficient
from biasreport.results.grid import StandardErrors


@dataclass(frozen=True)
class Inference:
    """A final model's coefficients, with all that is known of their uncertainty."""

    coefficients: list[Coefficient]
    kind: StandardErrors | None = None  # None if they have no standard errors
    degrees_of_freedom: float = np.inf  # of Student's t, which with endless ones is the normal distribution
    factor: np.ndarray | None = None  # F, where FFᵀ is their covariance, unless that is the classical one


def infer(dataset: Dataset, final: FinalModel, *, has_uneven_noise: bool) -> Inference:
    """The family gives the classical standard errors. Those of a linear fit are replaced where they would mislead."""
    description = final.description
    coefficients, sensitivity = description.coefficients, description.sensitivity
    if not any(map(has_standard_error, coefficients)):
        return Inference(coefficients)
    freedom = np.inf if description.has_known_dispersion else description.degrees_of_freedom or np.nan
    if sensitivity and dataset.spec.split.group:
        factor = clustered_factor(final, sensitivity, len(dataset.survey.counts.kept.groups.total()))
        if (groups := factor.shape[1]) > 1:
            return _from_factor(coefficients, "clustered", groups - 1, factor)
    if sensitivity and has_uneven_noise and not dataset.spec.calibration:  # a calibration is offered weights instead
        return _from_factor(coefficients, "robust", freedom, robust_factor(final, sensitivity))
    return Inference(tested(coefficients, freedom), "classical", freedom)


def has_standard_error(coefficient: Coefficient) -> bool:
    """A penalised coefficient has none, nor has that of a term which was left out."""
    return coefficient.standard_error is not None and not np.isnan(coefficient.standard_error)


def _from_factor(
    coefficients: Sequence[Coefficient], kind: StandardErrors, freedom: float, factor: np.ndarray
) -> Inference:
    replaced = [
        each.model_copy(update={"standard_error": error}) if has_standard_error(each) else each
        for each, error in zip(coefficients, np.hypot.reduce(factor, axis=1, initial=0).tolist(), strict=True)
    ]
    return Inference(tested(replaced, freedom), kind, freedom, factor)


def tested(coefficients: Sequence[Coefficient], degrees_of_freedom: float) -> list[Coefficient]:
    """Adds each one's 95% interval, and the two-sided p-value of its being 0."""
    values = np.array([each.value for each in coefficients], float)
    errors = np.array([each.standard_error for each in coefficients], float)
    reaches = scipy.special.stdtrit(degrees_of_freedom, (1 + LEVEL) / 2) * errors
    with np.errstate(divide="ignore", invalid="ignore"):  # an exact fit has errors of 0
        p_values = 2 * scipy.special.stdtr(degrees_of_freedom, -np.abs(values / errors))
    added = np.column_stack([values - reaches, values + reaches, p_values]).tolist()
    return [
        each.model_copy(update={"lower": lower, "upper": upper, "p": p})
        for each, (lower, upper, p) in zip(coefficients, added, strict=True)
    ]
