"""The verdict: an experiment's costs, judged against the lowest that any model reached on the same splits."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from biasreport.diagnosis.statistics import FINDING_LEVEL, serial_correlation
from biasreport.models.inverse import Inverse
from biasreport.models.pipeline import Pipeline
from biasreport.results import Evidence, MoreData, MoreRows, Verdict
from biasreport.results.diagnosis import DoubtCode
from biasreport.selection.ladder import Ladder
from biasreport.selection.rule import NOTABLE_GAIN, SURE, beats
from biasreport.validation.search import Search

GOOD = 1.4  # times the floor
FEWEST_ROWS = 10
FEW_ROWS = 100
BORDERLINE = (1.25, 1.6)  # on few rows, an unconfirmed ratio in this range could be luck
DRIFTING = 0.5  # the correlation between one residual and the next in time
CLEAR_RATIO = 0.92  # of the RMSE with twice the rows, over today's: they help little if so large a gain is unlikely
RANGE_POINTS = 200  # at which a curve's own variance is averaged
LEAST_NOISE = 0.6  # of the floor


@dataclass(frozen=True)
class Floor:
    """The model with the lowest validation cost: a step of the ladder, or a point of the experiment's own grid."""

    model: str
    search: Search

    @classmethod
    def of(cls, found: Search, ladder: Ladder) -> Self:
        """Takes the lower of the two, and of equals the ladder's. A degree that failed its test sets no floor."""
        step = ladder.searches[ladder.lowest]
        own = found if found.learner.settings.tests_degrees else found.selecting(found.grid.best)
        return cls("own", own) if own.cost < step.cost else cls(ladder.lowest, step)

    @property
    def noise(self) -> float:
        """The cost that no model can remove. Training rows put it too low, and validation rows too high."""
        trial = self.search.selected
        return float(np.clip(np.sqrt(trial.train) * np.sqrt(trial.cost), LEAST_NOISE * trial.cost, trial.cost))


def judge(train: float, validation: float, floor: float, *, confirmed: bool) -> Verdict:
    """Judges two costs against the floor. `confirmed` says that the floor is clearly lower, by the paired test."""
    if validation < GOOD * floor and not confirmed:
        return "good_fit"
    # With endless rows, the two costs would meet about here. What is above is variance, and what is below is bias.
    limit = np.sqrt(train) * np.sqrt(validation)
    return "high_bias" if limit / floor > validation / limit else "high_variance"


@dataclass(frozen=True)
class Case:
    """All that a verdict rests on."""

    found: Search
    final: Pipeline
    floor: Floor
    mean_cost: float
    last_value_cost: float | None
    warnings: Collection[str]  # the codes of the findings and doubts that can put a good fit in doubt
    has_replicates: bool
    is_auto: bool  # with more rows, it may move to another model

    @cached_property
    def costs(self) -> tuple[float, float, float]:
        """The training cost, the validation cost and the floor, none of them under a negligible one."""
        least = self.found.grid.negligible
        return max(self.found.selected.train, least), max(self.found.cost, least), max(self.floor.search.cost, least)

    @property
    def ratio(self) -> float:
        """The validation cost over the floor."""
        _, validation, floor = self.costs
        return validation / floor

    @cached_property
    def confirmed(self) -> bool:
        """Whether the paired test confirms that the floor is much lower."""
        return beats(self.floor.search, self.found, SURE, NOTABLE_GAIN)

    @cached_property
    def verdict(self) -> Verdict:
        """What the costs say, before any doubt."""
        return judge(*self.costs, confirmed=self.confirmed)

    @property
    def last_value_wins(self) -> bool:
        """Whether carrying the last target forward costs less."""
        return self.last_value_cost is not None and self.last_value_cost < self.found.cost


def _has_few_rows(case: Case) -> bool:
    rows = case.found.splits.rows
    if case.final.response.is_probability:  # a rare outcome's rows are what there is to learn from
        share = case.found.splits.pool.sample.y.mean()
        rows = round(2 * rows * min(share, 1 - share))
    is_borderline = BORDERLINE[0] <= case.ratio <= BORDERLINE[1] and not case.confirmed
    return rows < FEWEST_ROWS or (rows < FEW_ROWS and is_borderline)


def _good_despite(code: str) -> Callable[[Case], bool]:
    return lambda case: case.verdict == "good_fit" and code in case.warnings


def _drifts(case: Case) -> bool:
    """Where the target wanders off in time, a forecast is no good fit, and its gap to training is no overfitting."""
    splits, rows = case.found.splits, case.found.splits.final.sample
    is_beaten_good_fit = case.verdict == "good_fit" and case.last_value_wins
    if not splits.is_timed or rows.time is None or not (case.verdict == "high_variance" or is_beaten_good_fit):
        return False
    residuals = (rows.y - case.final.predict(rows.x)[0])[np.argsort(rows.time, kind="stable")]
    correlation, p_value = serial_correlation(np.arange(len(rows)), residuals)
    return correlation > DRIFTING and p_value < FINDING_LEVEL


def _is_steady_with_all_standards(case: Case) -> bool:
    """A fold lacks a whole standard, and must reach across the hole or beyond the end. The final curve never does."""
    if not case.has_replicates or case.verdict != "high_variance" or not case.final.encoder.is_one_number:
        return False
    inverse = Inverse(case.final)
    leverage = case.final.leverage(inverse.as_rows(np.linspace(*inverse.span, RANGE_POINTS)))
    return leverage is not None and bool(1 + leverage.mean() < GOOD)


# The first that applies makes the verdict unclear.
DOUBTS: dict[DoubtCode, Callable[[Case], bool]] = {
    "few_rows": _has_few_rows,
    "target_leak": _good_despite("target_leak"),
    "outlier": _good_despite("outlier"),
    "lack_of_fit": _good_despite("lack_of_fit"),
    "mixed_runs": _good_despite("mixed_runs"),
    "limit_out_of_range": _good_despite("limit_out_of_range"),
    "test_rows": _good_despite("test_rows"),
    "drift": _drifts,
    "end_standards": _is_steady_with_all_standards,
}


@dataclass(frozen=True)
class Diagnosis:
    """The verdict, and the numbers behind it."""

    verdict: Verdict = "unclear"
    more_data: MoreData = "unclear"
    evidence: Evidence | None = None


def diagnose(case: Case, doubled: MoreRows | None) -> Diagnosis:
    """Judges the costs, unless there is a doubt."""
    doubt = next((code for code, applies in DOUBTS.items() if applies(case)), None)
    train, validation, _ = case.costs
    evidence = Evidence(
        floor=case.floor.search.cost,
        floor_model=case.floor.model,
        mean_cost=case.mean_cost,
        ratio=case.ratio,
        gap_share=max(1 - train / validation, 0),
        confirmed=case.confirmed,
        doubt=doubt,
        last_value_wins=case.last_value_wins,
    )
    verdict = "unclear" if doubt else case.verdict
    return Diagnosis(verdict, _more_data(case, verdict, doubled), evidence)


def _more_data(case: Case, verdict: Verdict, doubled: MoreRows | None) -> MoreData:
    if case.found.splits.rows < FEWEST_ROWS:
        return "unclear"
    if verdict == "high_bias" and not case.is_auto:
        return "little"
    if doubled is None:
        return "unclear"
    if doubled.is_helpful:
        return "helps"
    return "little" if doubled.lower > CLEAR_RATIO else "unclear"
