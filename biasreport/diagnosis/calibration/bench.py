"""All that a lab files of a fitted curve: its limits, and its standards as the curve sees them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from biasreport.data.dataset import Dataset
from biasreport.diagnosis.calibration.blank import blank_offset
from biasreport.diagnosis.calibration.findings import limit_out_of_range, with_calibration_findings
from biasreport.diagnosis.calibration.runs import mixed_runs
from biasreport.diagnosis.calibration.weights import better_weights
from biasreport.diagnosis.findings.outliers import Outliers
from biasreport.diagnosis.intervals.spread import classical_spread
from biasreport.diagnosis.review import Review
from biasreport.diagnosis.stored_model import StoredModel
from biasreport.models.intervals import Intervals
from biasreport.models.inverse import Inverse
from biasreport.models.learner import FinalModel
from biasreport.models.limits import LimitFinder, Limits
from biasreport.models.weighting import CurveWeights, StandardWeights
from biasreport.results import Calibration, Standard
from biasreport.results.calibration import BlankOffset
from biasreport.selection.checked_spec import CheckedSpec
from biasreport.transforms.privacy import Privacy
from biasreport.transforms.rounding import rounded_to, step_for
from biasreport.validation.standards import Standards, lack_of_fit_test

MOST_LISTED_STANDARDS = 200
RATIO_FOR_A_LOG_AXIS = 50  # of the highest standard to the lowest above 0
TURN_DIGITS = 3


def review_standards(checked: CheckedSpec, stored: StoredModel, general: Review, alpha: float) -> Review:
    """Adds what a lab files. That is the classical figures, with any uneven noise left to the weights."""
    final, standards = stored.final, Standards.of(stored.learner)
    spread = classical_spread(final) or general.spread
    intervals, privacy = Intervals(final.pipeline, spread), checked.study.features.privacy
    bench = Bench(checked.dataset, standards, intervals, blank_offset(standards, final), privacy, alpha)
    calibration = bench.calibration(final, general.outliers)
    findings = [
        *with_calibration_findings(general.findings, calibration, bench.inverse.feature),
        *limit_out_of_range(bench.limits, bench.inverse),
        *mixed_runs(checked.dataset, standards, final),
    ]
    return Review(spread, general.outliers, findings, calibration)


@dataclass(frozen=True)
class Bench:
    """A fitted curve and its standards."""

    dataset: Dataset
    standards: Standards
    intervals: Intervals
    offset: BlankOffset
    privacy: Privacy
    alpha: float

    def calibration(self, final: FinalModel, outliers: Outliers | None) -> Calibration:
        """All that the results hold of it."""
        standards, covariance = self.standards, final.description.covariance
        limits = self.limits or Limits(np.inf, np.inf, np.inf)
        is_listed = not self.privacy.hides_rows and len(standards.values) <= MOST_LISTED_STANDARDS
        floor = self._finder.noise_floor
        return Calibration(
            alpha=self.alpha,
            decision_limit=_if_reached(limits.decision),
            detection_limit=_if_reached(limits.detection),
            quantification_limit=_if_reached(limits.quantification),
            noise_floor=self._as_stored(floor) if floor and self.limits else None,
            blank_offset=self.offset,
            r_squared=self._r_squared(),
            lack_of_fit=lack_of_fit_test(standards, final),
            standard_count=len(standards.values),
            standards=self._back_calculated() if is_listed else [],
            covariance=None if covariance is None else covariance.tolist(),
            turns=[self._rounded_turn(each) for each in self.inverse.turns],
            log_axis_from=self._log_axis_from(),
            better_weights=self._better_weights(outliers),
            has_negative_standards=bool(standards.values[0] < 0),
            target_is_known=standards.target_is_known,
        )

    @cached_property
    def inverse(self) -> Inverse:
        """The curve, read backwards."""
        return Inverse(self.intervals.pipeline)

    @cached_property
    def limits(self) -> Limits | None:
        """The limits for one reading. There are none where the target is the known value."""
        return None if self.standards.target_is_known else self._finder.limits()

    @cached_property
    def _finder(self) -> LimitFinder:
        roles = self.dataset.roles
        derive = {name: each.formula.text for name, each in roles.derived.items()}
        formula = CurveWeights.find(roles.weights, derive, supplied=[self.inverse.feature, roles.target])
        return LimitFinder(self.inverse, self.intervals, self.alpha, roles.target, formula, self._weights, self.offset)

    @cached_property
    def _weights(self) -> StandardWeights | None:
        """The mean weight of each standard's readings, as the spec gives it."""
        standards, weight = self.standards, self.standards.rows.weight
        if weight is None:
            return None
        return StandardWeights(standards.values, standards.totals(weight) / np.bincount(standards.index))

    def _better_weights(self, outliers: Outliers | None) -> str | None:
        """One wild reading is no growing noise. But where it does grow, the rows that stand out show best how fast."""
        curve = self.intervals.pipeline
        if outliers is None:
            return better_weights(self.standards, curve)
        without_them = better_weights(self.standards.without(outliers.rows), curve)
        return without_them and (better_weights(self.standards, curve) or without_them)

    def _r_squared(self) -> float:
        y, weight = self.standards.y, self.standards.weight
        residuals = y - self.intervals.pipeline.predict_as_fitted(self.standards.rows.x)[0]
        return float(1 - weight @ residuals**2 / (weight @ (y - np.average(y, weights=weight)) ** 2))

    def _as_stored(self, standard: float) -> float:
        """A private report holds no standard's own value."""
        return 10.0 ** round(np.log10(standard)) if self.privacy.hides_rows else float(standard)

    def _rounded_turn(self, x: float) -> float:
        """Rounds the place of a turn, keeping some digits of its own value and of the range."""
        step = min(step_for(0, abs(x), TURN_DIGITS), step_for(*self.inverse.span, TURN_DIGITS))
        return float(rounded_to(x, step))

    def _log_axis_from(self) -> float | None:
        x = self.standards.x
        lowest = x[x > 0].min(initial=np.inf)
        spans_decades = x.min() >= 0 and x.max() >= RATIO_FOR_A_LOG_AXIS * lowest
        return self._as_stored(lowest) if spans_decades else None

    def _back_calculated(self) -> list[Standard]:
        standards = self.standards
        counts = np.bincount(standards.index)
        if standards.target_is_known:
            readings = standards.means(standards.x)
            found = self.intervals.pipeline.predict(self.inverse.as_rows(readings))[0]
        else:
            readings = standards.means(standards.rows.y)
            found = self.inverse.solve(readings).x
        return [
            Standard(
                value=value,
                readings=int(counts[n]),
                mean_reading=readings[n],
                back_calculated=found[n],
                recovery=found[n] / value if value else None,
                weight=None if self._weights is None else self._weights.weights[n],
            )
            for n, value in enumerate(standards.values)
        ]


def _if_reached(limit: float) -> float | None:
    return limit if limit < np.inf else None
