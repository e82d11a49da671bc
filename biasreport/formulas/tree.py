"""The parts that a formula is made of."""

from collections.abc import Iterator
from dataclasses import dataclass


@dataclass(frozen=True)
class Number:
    """A constant. It is never negative as parsed: -1 is "negate" applied to 1."""

    value: float


@dataclass(frozen=True)
class Variable:
    """A column or a parameter."""

    name: str


@dataclass(frozen=True)
class Quoted:
    """Text in quotes. It is always compared with a column, which says whether it is a level or a date."""

    text: str
    column: str


@dataclass(frozen=True)
class Operation:
    """An operator or a function, by its name in `operations.OPERATIONS`, applied to one or two operands."""

    name: str
    operands: tuple["Expression", ...]


Expression = Number | Variable | Quoted | Operation


def walk(expression: Expression) -> Iterator[Expression]:
    """Gives the expression and all its parts, from left to right."""
    yield expression
    if isinstance(expression, Operation):
        for operand in expression.operands:
            yield from walk(operand)
