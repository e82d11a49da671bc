"""A calibration's limits, and its standards as the curve sees them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from biasreport.data.dataset import Dataset
from biasreport.diagnosis.calibration.findings import with_calibration_findings
from biasreport.diagnosis.calibration.weights import better_weights
from biasreport.diagnosis.findings.outliers import Outliers
from biasreport.diagnosis.intervals.spread import classical_spread
from biasreport.diagnosis.review import Review
from biasreport.diagnosis.stored_model import StoredModel
from biasreport.models.intervals import Intervals
from biasreport.models.inverse import Inverse
from biasreport.models.learner import FinalModel
from biasreport.models.weighting import CurveWeights, weight_between
from biasreport.results import Calibration, Standard
from biasreport.selection.checked_spec import CheckedSpec
from biasreport.transforms.privacy import Privacy
from biasreport.transforms.rounding import rounded_to, step_for
from biasreport.validation.standards import Standards, lack_of_fit_test

QUANTIFIABLE = 3  # DIN 32645's k: at the quantification limit, the interval reaches a third of the value
MOST_LISTED_STANDARDS = 200
STEADY_SLOPE = 0.01  # the most by which a slope that exists may change with a tenfold step
SEARCH_POINTS, SEARCH_ROUNDS = 1000, 4
SEARCHED_BEYOND = 100  # times the highest standard
SEARCHED_DECADES = 17


def review_standards(checked: CheckedSpec, stored: StoredModel, general: Review, alpha: float) -> Review:
    """Adds what a lab files. That is the classical figures, with any uneven noise left to the weights."""
    final = stored.final
    spread = classical_spread(final) or general.spread
    intervals = Intervals(final.pipeline, spread)
    bench = Bench(checked.dataset, Standards.of(stored.learner), intervals, checked.study.features.privacy)
    calibration = bench.calibration(alpha, final, general.outliers)
    findings = with_calibration_findings(general.findings, calibration, final.stored.transform.inputs[0].name)
    return Review(spread, general.outliers, findings, calibration)


@dataclass(frozen=True)
class Bench:
    """A fitted curve and its standards."""

    dataset: Dataset
    standards: Standards
    intervals: Intervals
    privacy: Privacy

    def calibration(self, alpha: float, final: FinalModel, outliers: Outliers | None) -> Calibration:
        """All that the results hold of it."""
        standards, covariance = self.standards, final.description.covariance
        decision = self._decision_limit(alpha)
        is_listed = not self.privacy.hides_rows and len(standards.values) <= MOST_LISTED_STANDARDS
        sound = standards.without(outliers.rows) if outliers else standards  # one wild reading is no growing noise
        turns = np.array(self._inverse.turns)
        return Calibration(
            alpha=alpha,
            decision_limit=decision,
            detection_limit=None if decision is None else 2 * decision,
            quantification_limit=None if decision is None else self._quantification_limit(alpha),
            lack_of_fit=lack_of_fit_test(standards, final),
            standard_count=len(standards.values),
            standards=self._back_calculated() if is_listed else [],
            covariance=None if covariance is None else covariance.tolist(),
            turns=rounded_to(turns, step_for(*self._inverse.span, digits=3)).tolist(),
            better_weights=better_weights(sound, final.pipeline, self.privacy),
            has_negative_standards=bool(standards.values[0] < 0),
            target_is_known=standards.target_is_known,
        )

    @cached_property
    def _inverse(self) -> Inverse:
        return Inverse(self.intervals.pipeline)

    def _back_calculated(self) -> list[Standard]:
        standards = self.standards
        counts = np.bincount(standards.index)
        if standards.target_is_known:
            readings = standards.means(standards.x)
            found = self.intervals.pipeline.predict(self._inverse.as_rows(readings))[0]
        else:
            readings = standards.means(standards.rows.y)
            found = self._inverse.solve(readings).x
        return [
            Standard(
                value=value,
                readings=int(counts[n]),
                mean_reading=readings[n],
                back_calculated=found[n],
                recovery=found[n] / value if value else None,
                weight=None if self._weights is None else self._weights[n],
            )
            for n, value in enumerate(standards.values)
        ]

    @cached_property
    def _weights(self) -> np.ndarray | None:
        """The mean weight of each standard's readings, as the spec gives it."""
        weight = self.standards.rows.weight
        return None if weight is None else self.standards.totals(weight) / np.bincount(self.standards.index)

    def _decision_limit(self, alpha: float) -> float | None:
        """The value that one reading of a blank exceeds with the chance alpha."""
        zero = np.zeros(1)
        if self.intervals.spread is None or self.standards.target_is_known or not self._inverse.follows(0):
            return None
        blank = self._inverse.curve(zero)
        slope, coarser = self._inverse.slope(zero, blank), self._inverse.slope(zero, blank, coarseness=10)
        if not abs(coarser[0] / slope[0] - 1) < STEADY_SLOPE:  # the curve starts flat, or upright
            return None
        limit = self.intervals.student(1 - alpha) * self._deviation(zero)[0]
        return float(limit) if np.isfinite(limit) else None

    def _quantification_limit(self, alpha: float) -> float | None:
        """The lowest value that is k times its own interval's reach. There may be none."""
        factor = QUANTIFIABLE * self.intervals.student(1 - alpha / 2)
        high = SEARCHED_BEYOND * np.abs(self._inverse.span).max()
        low = high / 10**SEARCHED_DECADES
        for _ in range(SEARCH_ROUNDS):
            x = np.geomspace(low, high, SEARCH_POINTS)
            is_enough = x >= factor * self._deviation(x)
            if not is_enough.any():
                return None
            first = int(is_enough.argmax())
            low, high = x[max(first - 1, 0)], x[first]
        return float(high) if self._inverse.follows(high) else None

    def _deviation(self, x: np.ndarray) -> np.ndarray:
        """Of the estimate from one reading of a sample that holds x. NaN where its weight is unknown."""
        middle = self._inverse.curve(x)
        slope = self._inverse.slope(x, middle)
        if self._weights is None:
            return self.intervals.inverse_deviation(self._inverse.as_rows(x), middle, slope)
        weight = self._weight_at(x, self._weights)
        deviation = self.intervals.inverse_deviation(self._inverse.as_rows(x), middle, slope, weight)
        return np.where(np.isnan(weight), np.nan, deviation)

    def _weight_at(self, x: np.ndarray, of_standards: np.ndarray) -> np.ndarray:
        """From the formula if it needs no other column, and else from the standards on either side."""
        roles, final = self.dataset.roles, self.intervals.pipeline
        derive = {name: each.formula.text for name, each in roles.derived.items()}
        on_curve = {self._inverse.feature: x, roles.target: final.predict(self._inverse.as_rows(x))[0]}
        formula = CurveWeights.find(roles.weights, derive, supplied=on_curve)
        if formula and not formula.other_columns:
            return formula.at(on_curve)
        between = weight_between(self.standards.values, of_standards, x)
        return np.where(x < self.standards.values[0], np.nan, between)
