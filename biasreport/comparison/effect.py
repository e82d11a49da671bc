"""Whether one validation cost really differs from another.

The change is always the difference of the two reported costs. The blocks of losses give only its uncertainty.
"""

import math
from dataclasses import dataclass

from biasreport.comparison.records import Assessment, Effect
from biasreport.results import Experiment

SIGNIFICANCE = 0.05
MACHINE_DIFFERENCE = 1e-9  # relative: another machine's arithmetic differs by less
WEIGHT_ROUNDING = 1e-6


@dataclass(frozen=True)
class _Blocks:
    """A validation cost, and the independent blocks of rows that it is made of."""

    cost: float
    deviations: list[float]  # each block's part of the cost, less the part that its weight would lead one to expect
    weights: list[float]
    fingerprint: str
    rows: int


class _NotComparableError(Exception):
    """Says why there is no comparison."""


def effect_on_same_rows(old: Experiment, new: Experiment, negligible: float) -> Effect:
    """By a paired t-test. Costs that differ by less than `negligible` are equal."""
    try:
        before, after = _blocks(old), _blocks(new)
    except _NotComparableError as error:
        return Effect(reason=str(error))
    if difference := _difference_in_rows(before, after):
        return Effect(reason=difference)
    return _paired(before, after, negligible)


def effect_on_any_rows(old: Experiment, new: Experiment, negligible: float) -> Effect:
    """Paired if the rows are the same. Otherwise they count as independent, which errs towards noise."""
    try:
        before, after = _blocks(old), _blocks(new)
    except _NotComparableError as error:
        return Effect(reason=str(error))
    if not _difference_in_rows(before, after):
        return _paired(before, after, negligible)
    error_of_change = math.hypot(_standard_error(before.deviations), _standard_error(after.deviations))
    return _judged(before, after, error_of_change, negligible)


def _blocks(experiment: Experiment) -> _Blocks:
    losses = experiment.losses
    cost = experiment.selected.validation_cost
    if losses is None:
        raise _NotComparableError("a version has no validation rows")
    sums = [each for each in losses.sums if each is not None]
    if cost is None or len(sums) < len(losses.sums):
        raise _NotComparableError("a validation loss is undefined")
    total_loss = math.fsum(sums) or 1
    total_weight = math.fsum(losses.weights)
    deviations = [
        cost * (loss / total_loss - weight / total_weight) for loss, weight in zip(sums, losses.weights, strict=True)
    ]
    return _Blocks(cost, deviations, losses.weights, losses.fingerprint, losses.rows)


def _difference_in_rows(old: _Blocks, new: _Blocks) -> str | None:
    if old.fingerprint != new.fingerprint or len(old.weights) != len(new.weights):
        return "the validation rows, their targets or their grouping differ"
    if not all(math.isclose(a, b, rel_tol=WEIGHT_ROUNDING) for a, b in zip(old.weights, new.weights, strict=True)):
        return "the validation rows have other weights"
    return None


def _paired(old: _Blocks, new: _Blocks, negligible: float) -> Effect:
    deviations = [after - before for before, after in zip(old.deviations, new.deviations, strict=True)]
    return _judged(old, new, _standard_error(deviations), negligible)


def _standard_error(deviations: list[float]) -> float:
    blocks = len(deviations)
    return math.hypot(*deviations) * math.sqrt(blocks / max(blocks - 1, 1))


def _judged(old: _Blocks, new: _Blocks, standard_error: float, negligible: float) -> Effect:
    change = new.cost - old.cost
    degrees_of_freedom = min(len(old.weights), len(new.weights)) - 1
    if abs(change) <= MACHINE_DIFFERENCE * old.cost + negligible:
        return Effect(assessment="within_noise", change=0, interval=(0, 0), p_value=1, rows=new.rows)
    if not degrees_of_freedom:
        return Effect(assessment="within_noise", change=change, rows=new.rows)
    from scipy.special import stdtr, stdtrit

    p_value = 2 * float(stdtr(degrees_of_freedom, -abs(change) / standard_error)) if standard_error else 0
    reach = float(stdtrit(degrees_of_freedom, 1 - SIGNIFICANCE / 2)) * standard_error
    assessment: Assessment = "within_noise"
    if p_value < SIGNIFICANCE:
        assessment = "worse" if change > 0 else "better"
    interval = (change - reach, change + reach)
    return Effect(assessment=assessment, change=change, interval=interval, p_value=p_value, rows=new.rows)
