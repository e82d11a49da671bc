"""`diff --fail-if-worse`: whether a change may be merged, and why."""

import math

from biasreport.history.diff.effects.judging import MACHINE_DIFFERENCE
from biasreport.history.diff.records import AnyDiff, Diff, Effect, Gate, PartedDiff
from biasreport.history.diff.showing.sentences import cause_of_data_effect, movement, percent_of_rmse
from biasreport.text import counted, listed, number


def gate(diff: AnyDiff, percent: float) -> Gate:
    """It fails on an alarm, or where the spec's change or the data's raised the cost by over `percent`."""
    return _gate_of_parts(diff, percent) if isinstance(diff, PartedDiff) else _gate_of_one(diff, percent)


def _gate_of_parts(diff: PartedDiff, percent: float) -> Gate:
    gates = {name: _gate_of_one(part, percent) for name, part in diff.parts.items()}
    reasons = {name: each.reason for name, each in gates.items() if not each.passed}
    reasons |= dict.fromkeys(diff.failures, "It could not be fitted.")
    if reasons:
        first, *others = reasons
        also = f" Also failed: {listed(others)}." if others else ""
        return Gate(passed=False, reason=f"Part {first}. {reasons[first]}{also}")
    if not gates:
        return Gate(passed=False, reason="The two versions cannot be compared: they have no part in common.")
    reason = f"Of {counted(len(gates), 'part')}, none is surely worse by over {_limit(percent)}."
    series = [f"{each} in {name}" for name, part in diff.parts.items() for each in part.series_removed]
    return Gate(passed=True, reason=reason + _gone("Parts", diff.parts_removed) + _gone("Series", series))


def _gone(what: str, names: list[str]) -> str:
    """A sentence to add. They fail nothing, but the error no longer covers them."""
    return f" {what} that are gone: {listed(names)}." if names else ""


def _limit(percent: float) -> str:
    return f"{number(100 * (math.sqrt(1 + percent / 100) - 1), 3)}% in RMSE ({percent:g}% in cost)"


def _gate_of_one(diff: Diff, percent: float) -> Gate:
    of_spec, of_data = diff.best, diff.best.data_effect
    if diff.alarms:
        return Gate(passed=False, reason=" ".join(alarm.message for alarm in diff.alarms))
    for effect in filter(None, [of_spec, of_data]):
        if effect.assessment == "not_comparable":
            return Gate(passed=False, reason=f"The best experiments cannot be compared: {effect.reason}.")
    effects = {"the spec's change": of_spec, cause_of_data_effect(diff): of_data}
    judgements = [_judge(effect, cause, percent) for cause, effect in effects.items() if effect and effect.change]
    failures = [each for each in judgements if not each.passed]
    reason = " ".join(each.reason for each in failures or judgements) or "The error is the same."
    return Gate(passed=not failures, reason=reason + _gone("Series", diff.series_removed))


def _judge(effect: Effect, cause: str, percent: float) -> Gate:
    """The limit alone decides, unless other rows could explain the change: then it must also be beyond chance."""
    assert effect.costs
    old, new = effect.costs
    moved = f"With {cause}, {movement(effect)}"
    if new <= old:
        return Gate(passed=True, reason=f"{moved}.")
    if new <= old * (1 + percent / 100 + MACHINE_DIFFERENCE):
        return Gate(passed=True, reason=f"{moved}: within the limit of {_limit(percent)}.")
    is_unconfirmed = effect.assessment == "within_noise"
    if is_unconfirmed and effect.chance is not None:
        return Gate(passed=True, reason=f"{moved}: chance explains up to {percent_of_rmse(effect, effect.chance)}.")
    doubt = ", though these rows cannot confirm it" if is_unconfirmed else ""
    return Gate(passed=False, reason=f"{moved}: over the limit of {_limit(percent)}{doubt}.")
