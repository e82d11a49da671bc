"""A diff's answer, in plain words. Errors are RMSEs."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from biasreport.history.diff.records import Alarm, Assessment, Diff, Effect, ExperimentDiff, SpecChange
from biasreport.report.page import Cell
from biasreport.report.spec_text import inline
from biasreport.report.words import capitalised
from biasreport.results import rmse
from biasreport.spec.keys import LIST_KEYS
from biasreport.text import counted, from_to, listed, number

ASSESSMENTS: dict[Assessment, Cell] = {  # the gravest first
    "worse": Cell("Worse", tone="bad"),
    "not_comparable": Cell("Not comparable", tone="warn"),
    "better": Cell("Better", tone="good"),
    "within_noise": Cell("Within noise", tone="warn"),
}
ALARMS = {"target_shifted": Cell("Target shifted", tone="bad"), "target_leak": Cell("Target leaks", tone="bad")}
THE_SAME = Cell("The same", tone="good")
SMALLEST_P_SHOWN = 0.001
LONGEST_BRIEF_VALUES = 40  # characters
MOST_BRIEF_NAMES = 6
TIMES_FROM_RATIO = 3  # a larger rise is stated as a multiple


def outcome(experiments: Sequence[ExperimentDiff], alarms: Sequence[Alarm]) -> Cell:
    """The whole change as one badge, which hides nothing bad behind something good."""
    if alarms:
        return ALARMS[alarms[0].code]
    effects = [*experiments, *(each.data_effect for each in experiments)]
    if {"better", "worse"} <= {each.assessment for each in effects if each}:
        return Cell("Partly worse", tone="bad")
    assessment = gravest(effects)
    return ASSESSMENTS[assessment] if assessment else THE_SAME


def gravest(effects: Iterable[Effect | None]) -> Assessment | None:
    """The assessment that matters most, of the effects that changed a cost."""
    assessments = {each.assessment for each in effects if each and each.change != 0}
    return next((each for each in ASSESSMENTS if each in assessments), None)


def errors(experiment: ExperimentDiff) -> str:
    """The typical error before and after."""
    old, new = experiment.error.old, experiment.error.new
    return f"{number(old)} → {number(new)}"


def cause_of_data_effect(diff: Diff) -> str:
    """Why the old spec gives another error than it did."""
    return "the data's change" if diff.data_changed else "this release's splits and defaults"


def about(effect: Effect) -> str:
    """The size of a change, and then how sure it is."""
    if effect.change is None:
        return f"The errors cannot be compared: {effect.reason}."
    moved = capitalised(movement(effect))
    if effect.chance is not None:
        return f"{moved}. Other rows of the same kind would explain up to {percent_of_rmse(effect, effect.chance)}."
    rows = counted(effect.rows or 0, "row")
    if effect.interval is None or effect.p_value is None:
        return f"{moved}, but {rows} in one block cannot confirm it."
    low, high = (percent_of_rmse(effect, end, signed=True) for end in effect.interval)
    interval = f"{low} to {high}" if effect.costs and effect.interval[0] > -effect.costs[0] else f"up to {high}"
    p_value = f"p = {number(effect.p_value, 2)}" if effect.p_value >= SMALLEST_P_SHOWN else f"p < {SMALLEST_P_SHOWN}"
    verdict = "cannot confirm it" if effect.assessment == "within_noise" else f"confirm that it is {effect.assessment}"
    return f"{moved} (95% interval {interval}). These {rows} {verdict} ({p_value})."


def movement(effect: Effect) -> str:
    """An effect in words, such as "the validation RMSE rose by 12%, from 1.2 to 1.344"."""
    assert effect.costs
    old, new = (rmse(cost) or 0 for cost in effect.costs)
    is_multiple = new > TIMES_FROM_RATIO * old > 0
    size = f"{number(new / old, 3)}-fold" if is_multiple else f"by {percent_of_rmse(effect, effect.change or 0)}"
    verb = "rose" if new > old else "fell"
    return f"the {effect.basis} RMSE {verb} {size}, from {from_to(old, new)}"


def percent_of_rmse(effect: Effect, change: float, *, signed: bool = False) -> str:
    """What a change of the effect's earlier cost does to its RMSE."""
    assert effect.costs
    old = effect.costs[0]
    share = math.sqrt(max(1 + change / old, 0)) - 1 if old else math.copysign(math.inf, change)
    sign = ("+" if share > 0 else "−") if signed else ""
    return f"{sign}{number(100 * abs(share), 3)}%"


def in_brief(change: SpecChange) -> str:
    """A change of the spec for a list of many: with its values if they are short, and else by its key alone."""
    key, old, new = change.key.removeprefix("experiments."), change.old, change.new
    if key.rpartition(".")[2] in LIST_KEYS and _is_names(old) and _is_names(new):
        moves = {"added": _beyond(new, old), "removed": _beyond(old, new)}
        if said := [f"{verb} {listed(names, MOST_BRIEF_NAMES)}" for verb, names in moves.items() if names]:
            return f"{key}: {' and '.join(said)}"
    if old is None or new is None:
        verb, value = ("set to", new) if old is None else ("no longer", old)
        is_short = len(inline(value)) <= LONGEST_BRIEF_VALUES
        return f"{key} {verb} {inline(value)}" if is_short else f"{key} {'added' if old is None else 'removed'}"
    values = f"{inline(old)} → {inline(new)}"
    return f"{key}: {values}" if len(values) <= LONGEST_BRIEF_VALUES else f"{key} changed"


def _is_names(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(entry, str) for entry in value)


def _beyond(names: list[str], others: list[str]) -> list[str]:
    return [name for name in names if name not in others]
