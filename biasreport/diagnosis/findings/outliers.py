"""Single rows that decide the cost or the fit."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy

from biasreport.data.dataset import Dataset
from biasreport.data.passes import PlacedRows
from biasreport.data.rows.exclusions import Line
from biasreport.diagnosis.findings.advice import Remark
from biasreport.diagnosis.intervals.noise import NoiseShape
from biasreport.diagnosis.row_errors import RowErrors
from biasreport.diagnosis.statistics import FINDING_LEVEL, ONLY_ROUNDING
from biasreport.models.intervals import noise_factors
from biasreport.models.loss import row_losses
from biasreport.models.pipeline import Pipeline
from biasreport.results import Model, Number
from biasreport.selection.variants import RARE_ROWS
from biasreport.text import counted, listed, number
from biasreport.validation.search import Search
from biasreport.validation.study import Study

COSTLY_SHARE = 0.1  # of the cost, which each outlier must hold
DECISIVE_SHARE = 0.5  # likewise, for all together to put a good fit in doubt
FULL_LEVERAGE = 0.99
ROWS_PER_PARAMETER = 3  # with fewer, many rows have a high leverage, and that is overfitting
MOST_OUTLIERS = 5
FEWEST_OTHERS = 4  # degrees of freedom that must be left to judge by


@dataclass(frozen=True)
class Outliers:
    """The rows that stand out, and why they matter."""

    rows: PlacedRows
    cost_share: float  # of those that are too far off
    carry_the_fit: bool

    @property
    def are_decisive(self) -> bool:
        """Whether a good fit would rest on them."""
        return self.carry_the_fit or self.cost_share > DECISIVE_SHARE


def find_outliers(
    found: Search, held_out: RowErrors | None, final: Pipeline, model: Model, shape: NoiseShape | None
) -> Outliers | None:
    """Rows that are too far off for the others' noise and hold over a tenth of the cost, or that the fit rests on."""
    splits, response = found.splits, final.response
    if response.is_probability:
        return None
    rows = held_out.rows if held_out else splits.pool.sample
    leverage = None if response.link else final.leverage(rows.x)
    if leverage is None and not splits.validates:
        return None
    weight = splits.relative_weights(rows)
    is_trained = splits.final.units[rows.unit]
    fitted = final.predict_as_fitted(rows.x)[0]
    residuals = (response.forward(rows.y) - fitted) * np.sqrt(weight)
    # The shares are of the cost on all rows, not only on the sample.
    if held_out:
        unweighted = row_losses(held_out.errors)
        losses = unweighted * weight
        shares = unweighted * splits.weights(rows) / held_out.total_loss
    else:
        losses = np.where(is_trained, residuals**2, 0)
        shares = losses / losses.sum() * len(rows) / splits.rows

    far = carrying = np.zeros(0, int)
    if leverage is None:  # then only errors on held-out rows show a row's distance
        residuals = np.sqrt(2 * losses / response.variance(fitted))
        variances = np.ones(len(rows))
        parameters = 0.0
    else:
        variances = np.where(is_trained, 1 - leverage * weight, 1 + leverage * weight)
        parameters = splits.final.count - (model.degrees_of_freedom or 0)
        if splits.final.count >= ROWS_PER_PARAMETER * parameters:
            is_test_row = splits.pool.counts[rows.unit] == 0  # whose leverage in a refit is 1 − 1 / its variance
            is_passed_through = np.where(is_test_row, 1 / variances, variances) < 1 - FULL_LEVERAGE
            carrying = np.flatnonzero(is_passed_through & ~_has_rare_level(final, rows))
    if np.mean(residuals**2) > ONLY_ROUNDING * found.grid.negligible or not response.is_identity:
        factors = noise_factors(shape.curves if shape else [], final, rows.x, fitted)
        far = _too_far(residuals / factors, np.maximum(variances, 1 - FULL_LEVERAGE), parameters, shares)

    named = np.union1d(far, carrying[:MOST_OUTLIERS])
    if not len(named):
        return None
    return Outliers(rows.take(named), cost_share=float(shares[far].sum()), carry_the_fit=bool(len(carrying)))


def _too_far(residuals: np.ndarray, variances: np.ndarray, parameters: float, shares: np.ndarray) -> np.ndarray:
    """The most of the farthest rows that are each too far for the noise of all the others, so that none hides one.

    `variances` are those of the residuals, as shares of the noise's.
    """
    squares = residuals**2 / variances
    farthest_first = np.argsort(-squares, kind="stable")[:MOST_OUTLIERS]
    for count in range(len(farthest_first), 0, -1):
        far = farthest_first[:count]
        freedom = len(squares) - parameters - count
        if freedom < FEWEST_OTHERS or shares[far].min() <= COSTLY_SHARE:
            continue
        others_squares = np.sum(residuals**2) - squares[far].sum()
        if count > 1:  # that is exact for one row, but may take too much away for several
            others_squares = max(others_squares, np.sum(np.delete(residuals, far) ** 2))
        distance = np.sqrt(squares[far[-1]] * freedom / max(others_squares, np.finfo(float).tiny))
        p_value = 2 * scipy.special.stdtr(freedom, -distance)
        if p_value * len(squares) < FINDING_LEVEL**count:
            return far
    return farthest_first[:0]


def _has_rare_level(final: Pipeline, rows: PlacedRows) -> np.ndarray:
    """A row that is nearly alone in its level has a high leverage, which `rare_level` reports."""
    rare = np.zeros(len(rows), bool)
    for column, values in zip(final.encoder.columns, final.encoder.encode(rows.x), strict=True):
        if column.levels:
            level = values.astype(np.intp)
            rare |= np.bincount(level)[level] <= RARE_ROWS
    return rare


def outlier(
    dataset: Dataset, study: Study, outliers: Outliers, measure: Callable[[list[Line]], tuple[Number, Number] | None]
) -> Remark:
    """Names the rows, and how to leave them out. `measure` gives the typical error with and without some lines."""
    count = len(outliers.rows)
    is_private = study.features.privacy.hides_rows
    them = "it" if count == 1 else "them"
    places = counted(count, "row") if is_private else listed(dataset.place_of(outliers.rows))
    reasons = []
    if outliers.cost_share:
        reasons.append(f"too far off for the other rows' noise, with {outliers.cost_share:.0%} of the squared error")
    if outliers.carry_the_fit:
        reasons.append("so far from the other rows that a part of the fit rests on nothing else")
    message = f"{'; or '.join(reasons).capitalize()}: {places}."
    own_lines = dataset.lines_of(outliers.rows)
    if errors := measure(own_lines):
        before, after = (number(each, 3) for each in errors)
        message += f" Without {them}, the typical error is {after}, not {before}."
    if is_private:
        return Remark(f"{message} To see which, set `report.points` to true.", {"report.points": True})
    lines = ", ".join(str(line) if isinstance(line, int) else f'"{line}"' for line in own_lines)
    edit = {"dataset.exclude_lines": [*dataset.spec.dataset.exclude_lines, *own_lines]}
    return Remark(f"{message} Check {them}; only for a mistake, add [{lines}] to `dataset.exclude_lines`.", edit)
