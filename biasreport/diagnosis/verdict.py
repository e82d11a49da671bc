"""The diagnosis: an experiment's costs, judged against the lowest that any model reached on the same splits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from biasreport.diagnosis.statistics import SIGNIFICANT, serial_correlation
from biasreport.models.pipeline import Pipeline
from biasreport.results import CurvePoint, Evidence, MoreData, Verdict
from biasreport.selection.ladder import Ladder
from biasreport.validation.paired_test import beats
from biasreport.validation.scoring import losses_of
from biasreport.validation.search import Search

GOOD = 1.4  # times the floor
CONFIRMED_SHARE, CONFIRMED_CHANCE = 0.15, 0.025  # a gain like this rules out a good fit, whatever the ratio
DOUBTFUL = (1.25, 1.6)  # with few rows, a ratio in this range could be luck
HOPELESS = 100  # times the floor
FEW_ROWS = 100
TOO_FEW_ROWS = 10
HELPFUL_GAP = 0.4  # of the validation cost
HELPFUL_DOUBLING = 0.1  # of the validation cost
LEAST_NOISE = 0.6  # of the floor
DRIFTING = 0.5  # the correlation between one residual and the next in time

Doubt = Literal["target_leak", "outlier", "lack_of_fit"] | None


@dataclass(frozen=True)
class Floor:
    """The model with the lowest validation cost: a step of the ladder, or a point of the experiment's own grid."""

    model: str
    search: Search

    @classmethod
    def of(cls, found: Search, ladder: Ladder) -> Self:
        """Of equals, the ladder's. A degree that failed its test sets no floor."""
        step = ladder.searches[ladder.lowest]
        own = found if found.learner.settings.select == "significance" else found.selecting(found.grid.best)
        return cls("own", own) if own.cost < step.cost else cls(ladder.lowest, step)

    @property
    def noise(self) -> float:
        """The cost that no model can remove. Training rows put it too low, and validation rows too high."""
        trial = self.search.selected
        return float(np.clip(np.sqrt(trial.train) * np.sqrt(trial.cost), LEAST_NOISE * trial.cost, trial.cost))


@dataclass(frozen=True)
class Diagnosis:
    """The verdict, and the numbers behind it."""

    verdict: Verdict = "unclear"
    more_data: MoreData = "unclear"
    evidence: Evidence | None = None


def diagnose(
    found: Search, ladder: Ladder, curve: Sequence[CurvePoint], doubt: Doubt, last_value_cost: float | None
) -> Diagnosis:
    """`doubt` names a finding that makes a good fit unclear."""
    floor, rows, negligible = Floor.of(found, ladder), found.splits.rows, found.grid.negligible
    train, cost, lowest = (max(each, negligible) for each in (found.selected.train, found.cost, floor.search.cost))
    confirmed = beats(floor.search, found, CONFIRMED_SHARE, CONFIRMED_CHANCE)
    verdict = judge(train, cost, lowest, rows, confirmed)
    reason: Doubt | Literal["few_rows"] = None
    if verdict == "unclear":
        reason = "few_rows"
    elif verdict == "good_fit":
        reason = doubt
    gap_share = max(1 - train / cost, 0)
    last_value_wins = last_value_cost is not None and last_value_cost < cost
    helps = gap_share >= HELPFUL_GAP and verdict != "high_bias" and not last_value_wins
    if not found.learner.family.is_linear_in_targets:  # such a model keeps a gap that no number of rows closes
        helps = helps and _gain_of_last_doubling(curve) >= HELPFUL_DOUBLING
    evidence = Evidence(
        floor=floor.search.cost,
        floor_model=floor.model,
        mean_cost=ladder.searches["mean"].cost,
        ratio=cost / lowest,
        gap_share=gap_share,
        confirmed=confirmed,
        doubt=reason,
        last_value_wins=last_value_wins,
    )
    more_data: MoreData = "helps" if helps else "little"
    if rows < TOO_FEW_ROWS:
        more_data = "unclear"
    return Diagnosis("unclear" if reason else verdict, more_data, evidence)


def with_lack_of_fit(diagnosis: Diagnosis, found: Search, ladder: Ladder) -> Diagnosis:
    """A curve that is too stiff reaches a standard that is left out so badly that it seems to overfit."""
    floor_fits_closer = Floor.of(found, ladder).search.selected.train < found.selected.train
    if diagnosis.verdict == "high_variance" and floor_fits_closer:
        return replace(diagnosis, verdict="high_bias", more_data="little")
    return diagnosis


def with_drift(diagnosis: Diagnosis, found: Search, final: Pipeline) -> Diagnosis:
    """Where the target wanders off in time, a forecast is no good fit, and its gap to training is no overfitting."""
    evidence, rows = diagnosis.evidence, found.splits.final.sample
    if evidence is None or rows.time is None or not found.splits.is_timed:
        return diagnosis
    is_beaten_good_fit = diagnosis.verdict == "good_fit" and evidence.last_value_wins
    if diagnosis.verdict != "high_variance" and not is_beaten_good_fit:
        return diagnosis
    residuals = (rows.y - final.predict(rows.x)[0])[np.argsort(rows.time, kind="stable")]
    correlation, chance = serial_correlation(np.arange(len(rows)), residuals)
    if correlation > DRIFTING and chance < SIGNIFICANT:
        return Diagnosis("unclear", "little", evidence.model_copy(update={"doubt": "drift"}))
    return diagnosis


def with_end_standards(diagnosis: Diagnosis, found: Search, ladder: Ladder) -> Diagnosis:
    """A fold without the lowest or highest standard must extrapolate to it, which the final curve never does."""
    evidence, rows = diagnosis.evidence, found.splits.validated.sample
    if evidence is None or rows.group is None or diagnosis.verdict != "high_variance":
        return diagnosis
    is_inner = (rows.group > rows.group.min()) & (rows.group < rows.group.max())
    weight = found.splits.weights(rows) * is_inner
    floor = Floor.of(found, ladder).search
    cost, lowest = (np.average(losses_of(each.errors), weights=weight) for each in (found, floor))
    if cost < GOOD * lowest:
        return Diagnosis("unclear", "unclear", evidence.model_copy(update={"doubt": "end_standards"}))
    return diagnosis


def judge(train: float, validation: float, floor: float, rows: int, confirmed: bool) -> Verdict:
    """`confirmed` says that the floor is clearly lower, by a paired test."""
    ratio = validation / floor
    could_be_luck = rows < FEW_ROWS and DOUBTFUL[0] <= ratio <= DOUBTFUL[1] and not confirmed
    if rows < TOO_FEW_ROWS or could_be_luck:
        return "unclear"
    if ratio < GOOD and not confirmed:
        return "good_fit"
    # With endless rows, the two costs would meet about here. What is above is variance, and what is below is bias.
    limit = np.sqrt(train) * np.sqrt(validation)
    misses_own_rows = train > HOPELESS * floor and validation < HOPELESS * train  # as on data without noise
    return "high_bias" if limit - floor > validation - limit or misses_own_rows else "high_variance"


def _gain_of_last_doubling(curve: Sequence[CurvePoint]) -> float:
    """The share by which the validation cost fell from half of the rows to all of them."""
    rows = np.log([point.rows for point in curve])
    costs = np.log(np.array([point.validation_cost for point in curve], float))
    return float(1 - np.exp(costs[-1] - np.interp(rows[-1] - np.log(2), rows, costs)))
