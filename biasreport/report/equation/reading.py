"""An equation for the eye: each number with the fewest digits that still give the model's values."""

import math
from typing import ClassVar

import numpy as np

from biasreport.formulas import Formula
from biasreport.formulas.building import rewritten
from biasreport.formulas.operations import COMPARISONS
from biasreport.formulas.tree import Expression, Number, Operation, Variable, walk
from biasreport.models.equation.arguments import holds_times
from biasreport.models.equation.assembly import plain_expression_of
from biasreport.report.equation.printer import Printer, Text
from biasreport.report.equation.programs import TIME_UNITS
from biasreport.report.equation.ranges import range_of
from biasreport.report.words import feature_value
from biasreport.results import Experiment, Results, rmse
from biasreport.text import number, one_line

MOST_PARTS = 130
MOST_TERMS_TO_READ = 11
FEWEST_DIGITS, ALL_DIGITS = 5, 17
DIGIT_PROBES = 200
# Rounding may move a value by this share of the model's own error, but within these shares of its values' span.
SHARE_OF_ERROR = 0.1
SHARES_OF_SPAN = (1e-6, 1e-3)


def as_reading(results: Results, experiment: Experiment) -> str:
    """With its range, if it holds only there. Empty if there is no equation, or it is too long to take in."""
    coefficients = experiment.selected.coefficients
    if not coefficients or sum(bool(each.value) for each in coefficients) > MOST_TERMS_TO_READ:
        return ""
    expression = plain_expression_of(experiment)
    if expression is None:
        return ""
    expression = rewritten(expression, _without_limits)
    if sum(1 for _ in walk(expression)) > MOST_PARTS:
        return ""
    text = _ReadingPrinter().number(_rounded(expression, experiment)).text
    clauses = [f"{results.dataset.target} ≈ {text}"]
    used = {part.name for part in walk(expression) if isinstance(part, Variable)}
    for feature in results.dataset.details:
        if feature.kind == "date" and feature.name in used:
            kind = "time" if holds_times(results.dataset, feature.name) else "date"
            clauses.append(f"with {feature.name} {TIME_UNITS[kind]}")
    if within := range_of(results, experiment):
        clauses.append(f"for {within}")
    elif outlook := experiment.model.transform.outlook:  # later rows start from their series' recent level
        last_time = feature_value(results.dataset.feature(outlook.time), outlook.last_time)
        clauses.append(f"for {outlook.time} up to {last_time}")
    return one_line(", ".join(clauses))


def _without_limits(part: Expression) -> Expression | None:
    """A reader needs no case for the limit at 0."""
    return part.operands[-1] if isinstance(part, Operation) and part.name == "cases" else None


def digits_needed(experiment: Experiment) -> int:
    """With how many digits each, the model's coefficients still give its values."""
    expression = plain_expression_of(experiment)
    if expression is None or not getattr(experiment.model.fit, "expanded_is_exact", True):
        return ALL_DIGITS
    expression = rewritten(expression, _without_limits)
    return _Rounding(expression, experiment).digits(_roundable(expression))


def _rounded(expression: Expression, experiment: Experiment) -> Expression:
    rounding, numbers = _Rounding(expression, experiment), _roundable(expression)
    rounded = {each: _to_digits(each, rounding.digits([each], share=1 / len(numbers))) for each in numbers}
    return _replaced(expression, rounded)


class _Rounding:
    """Tells how far an equation's numbers may be rounded."""

    def __init__(self, expression: Expression, experiment: Experiment) -> None:
        self.expression, self.probes = expression, _probes(expression, experiment)
        self.exact = Formula("", expression).evaluate(self.probes)
        self.defined = np.isfinite(self.exact)
        self.tolerance = _tolerance(self.exact[self.defined], experiment) if self.defined.any() else None

    def digits(self, numbers: list[Number], share: float = 1) -> int:
        """The fewest with which these numbers move the values by no more than this share of the tolerance."""
        if self.tolerance is None:
            return ALL_DIGITS
        for digits in range(FEWEST_DIGITS, ALL_DIGITS):
            rounded = _replaced(self.expression, {each: _to_digits(each, digits) for each in numbers})
            moved = Formula("", rounded).evaluate(self.probes) - self.exact
            if np.abs(moved[self.defined]).max() <= share * self.tolerance:
                return digits
        return ALL_DIGITS


def _tolerance(values: np.ndarray, experiment: Experiment) -> float:
    """How far rounding may move these values of the model."""
    span = np.ptp(values) or np.abs(values).max()
    error = rmse(experiment.selected.train_cost) or 0
    return np.clip(SHARE_OF_ERROR * error, *(share * span for share in SHARES_OF_SPAN))


def _to_digits(exact: Number, digits: int) -> Number:
    return Number(float(f"{exact.value:.{digits}g}"))


def _replaced(expression: Expression, numbers: dict[Number, Number]) -> Expression:
    return rewritten(expression, lambda part: numbers.get(part) if isinstance(part, Number) else None)


def _roundable(expression: Expression) -> list[Number]:
    """All but π and thresholds, whose rounding would move only the few rows beside them."""
    comparisons = [part for part in walk(expression) if isinstance(part, Operation) and part.name in COMPARISONS]
    kept = {Number(math.pi), *(part for each in comparisons for part in walk(each))}
    return list(dict.fromkeys(part for part in walk(expression) if isinstance(part, Number) and part not in kept))


def _probes(expression: Expression, experiment: Experiment) -> dict[str, np.ndarray]:
    """Values for each name: all over a number's training range, and 0 or 1 for an indicator."""
    random = np.random.default_rng(0)
    names = dict.fromkeys(part.name for part in walk(expression) if isinstance(part, Variable))
    probes = {name: random.integers(2, size=DIGIT_PROBES).astype(float) for name in names}
    for each in experiment.model.transform.inputs:
        if not each.levels:
            values = random.permutation(np.linspace(each.low, each.high, DIGIT_PROBES))
            probes[each.name] = np.exp(values) if each.log else values
    return probes


class _ReadingPrinter(Printer):
    """With the signs of print."""

    signs: ClassVar = {"-": "−", "negate": "−", "*": "·", "==": "=", "!=": "≠", "<=": "≤", ">=": "≥"}
    templates: ClassVar = {"and": "({0} and {1})", "or": "({0} or {1})", "not": "not {0}"}
    condition_as_number = "({0})"

    def digits(self, value: float) -> str:
        if value == math.pi:
            return "π"
        digits = next(count for count in range(FEWEST_DIGITS, ALL_DIGITS + 1) if float(f"{value:.{count}g}") == value)
        return number(value, digits).replace(",", "").replace("-", "−")

    def variable(self, name: str) -> Text:
        """A name such as a-b must not read as arithmetic."""
        column = name.partition("[")[0]
        return Text(f"({name})" if any(sign in column for sign in "+-−*·/^") else name)
