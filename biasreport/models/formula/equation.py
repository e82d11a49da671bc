"""A fitted formula as an expression."""

from collections.abc import Mapping, Sequence

import numpy as np

from biasreport.formulas import parse
from biasreport.formulas.building import ZERO, Steps, Symbol, applied, cases, rewritten
from biasreport.formulas.operations import OPERATIONS
from biasreport.formulas.tree import Expression, Number, Operation, Quoted, Variable, walk
from biasreport.models.formula.curve import quoted_in
from biasreport.results.families import StoredFormula


def formula_expression(stored: StoredFormula, symbols: Sequence[Symbol], steps: Steps) -> Expression:
    """Writes the formula as it was typed, with each parameter as a step."""
    formula = parse(stored.formula)
    columns = {symbol.name: symbol for symbol in reversed(symbols)}  # a marker of gaps has its number's name
    quoted = dict(zip(quoted_in(formula), stored.quoted, strict=True))
    parameters = {name: steps.define(name, Number(value)) for name, value in stored.parameters.items()}

    def replacement(part: Expression) -> Expression | None:
        if isinstance(part, Variable):
            return parameters.get(part.name) or columns[part.name].number
        if isinstance(part, Quoted):
            return Number(quoted[part])
        if isinstance(part, Operation):
            for text in part.operands:
                if isinstance(text, Quoted) and columns[text.column].indicators:
                    is_level = columns[text.column].indicators[int(quoted[text])]
                    return is_level if part.name == "==" else applied("-", 1, is_level)
        return None

    curve = rewritten(formula.tree, replacement)
    constants: dict[Expression, float] = {parameters[name]: value for name, value in stored.parameters.items()}
    limits = []
    for symbol in columns.values():
        if not symbol.indicators and (limit := _limit(curve, constants | {symbol.number: 0.0})):
            limits.append((applied("==", symbol.number, 0), limit))
    curve = cases(limits, curve)
    return applied("log", curve) if stored.logged else curve


def _limit(curve: Expression, known: Mapping[Expression, float]) -> Expression | None:
    """The curve at these values, if it gets there by way of infinity, as a logistic in (mid / x)^slope does at 0.

    Python and spreadsheets would stop at the division.
    """
    infinite = []

    def folded(part: Expression) -> Expression:
        if part in known:
            return Number(known[part])
        if not isinstance(part, Operation):
            return part
        operands = tuple(map(folded, part.operands))
        if part.name == "/" and _is_infinite(operands[1]):
            return ZERO
        if part.name not in OPERATIONS or not all(isinstance(each, Number) for each in operands):
            return Operation(part.name, operands)
        with np.errstate(all="ignore"):
            value = OPERATIONS[part.name](*(np.float64(each.value) for each in operands if isinstance(each, Number)))
        infinite.append(np.isinf(value))
        return Number(float(value))

    limit = folded(curve)
    is_defined = all(np.isfinite(part.value) for part in walk(limit) if isinstance(part, Number))
    return limit if any(infinite) and is_defined else None


def _is_infinite(part: Expression) -> bool:
    return isinstance(part, Number) and bool(np.isinf(part.value))
