"""Builds expressions in code, as a fitted model's equation is built.

Beside a formula's own operations, these may hold negative numbers, and three more: "sum" of any number of terms,
"cases", and "is_gap" of a column.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce

from biasreport.formulas.tree import Expression, Number, Operation, Variable

ZERO = Number(0.0)


@dataclass(frozen=True)
class Symbol:
    """What stands for one of a model's columns: a number, or for each level a test that is worth 1 or 0."""

    name: str
    number: Expression = ZERO
    indicators: Sequence[Expression] = ()


class Steps:
    """The intermediate values of an equation, each computed from those before it."""

    def __init__(self, reserved: Iterable[str]) -> None:
        self.values: dict[str, Expression] = {}
        self._reserved = set(reserved)

    def define(self, name: str, value: Expression) -> Variable:
        """Adds a step, under a name like this one that is still free."""
        while name in self._reserved or name in self.values:
            name += "'"
        self.values[name] = value
        return Variable(name)


def applied(name: str, *operands: Expression | float) -> Operation:
    """Gives an operation, on expressions or plain numbers."""
    return Operation(name, tuple(each if isinstance(each, Expression) else Number(float(each)) for each in operands))


def total(terms: Iterable[Expression]) -> Expression:
    """Gives the sum, without terms of 0."""
    parts = (term.operands if isinstance(term, Operation) and term.name == "sum" else [term] for term in terms)
    kept = [each for part in parts for each in part if each != ZERO]
    return Operation("sum", tuple(kept)) if len(kept) > 1 else next(iter(kept), ZERO)


def product(coefficient: float, *factors: Expression) -> Expression:
    """Gives a number times some factors."""
    if not coefficient or ZERO in factors:
        return ZERO
    return chained("*", [Number(float(coefficient)), *factors])


def power(base: Expression, exponent: int) -> Expression:
    """Raises the base to a whole power from 1."""
    return base if exponent == 1 else applied("^", base, exponent)


def less(value: Expression, offset: float) -> Expression:
    """Gives the value less a number."""
    return applied("-", value, offset) if offset else value


def chained(name: str, operands: Sequence[Expression]) -> Expression:
    """Applies an operation of two operands to any number of them, from the left."""
    return reduce(lambda left, right: Operation(name, (left, right)), operands)


def cases(branches: Sequence[tuple[Expression, Expression]], otherwise: Expression) -> Expression:
    """Gives the value beside the first condition that holds. No other value is computed."""
    flat = [each for branch in branches for each in branch]
    return Operation("cases", (*flat, otherwise)) if branches else otherwise


def rewritten(expression: Expression, replacement: Callable[[Expression], Expression | None]) -> Expression:
    """Gives the expression, with each outermost part for which `replacement` has something replaced by that."""
    replaced = replacement(expression)
    if replaced is not None:
        return replaced
    if not isinstance(expression, Operation):
        return expression
    return Operation(expression.name, tuple(rewritten(each, replacement) for each in expression.operands))
