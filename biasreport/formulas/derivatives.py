"""A formula's exact derivatives, by the chain rule from its result back to its names."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from biasreport.formulas.operations import OPERATIONS
from biasreport.formulas.tree import Expression, Number, Operation, Variable

# For each operand, the slope of the result `v` along it. Comparisons, logic and parts of dates have none.
_SLOPES: dict[str, tuple[Callable[..., np.ndarray | float], ...]] = {
    "+": (lambda v, a, b: 1, lambda v, a, b: 1),
    "-": (lambda v, a, b: 1, lambda v, a, b: -1),
    "*": (lambda v, a, b: b, lambda v, a, b: a),
    "/": (lambda v, a, b: 1 / b, lambda v, a, b: -v / b),
    "^": (lambda v, a, b: b * a ** (b - 1), lambda v, a, b: v * np.log(a)),
    "min": (lambda v, a, b: a <= b, lambda v, a, b: a > b),
    "max": (lambda v, a, b: a >= b, lambda v, a, b: a < b),
    "negate": (lambda v, a: -1,),
    "log": (lambda v, a: 1 / a,),
    "log10": (lambda v, a: 1 / (a * np.log(10)),),
    "log1p": (lambda v, a: 1 / (1 + a),),
    "exp": (lambda v, a: v,),
    "sqrt": (lambda v, a: 0.5 / v,),
    "abs": (lambda v, a: np.where(a < 0, -1, 1),),
    "sin": (lambda v, a: np.cos(a),),
    "cos": (lambda v, a: -np.sin(a),),
    "tan": (lambda v, a: 1 + v * v,),
    "atan": (lambda v, a: 1 / (1 + a * a),),
    "tanh": (lambda v, a: np.cosh(a) ** -2,),
}


@dataclass(slots=True)
class _Evaluated:
    """A part of a formula, with its value."""

    name: str
    value: np.ndarray
    operands: Sequence["_Evaluated"] = ()
    varies: bool = False  # with one of the names that derivatives are wanted for


def derivatives(tree: Expression, values: Mapping[str, np.ndarray], names: Sequence[str], rows: int) -> np.ndarray:
    """Computes the derivatives, as (names, rows). The tree must hold no quoted text.

    One that is not finite counts as 0. That is its limit where a part runs off and the whole does not, as for
    1 / (1 + (mid / x)^slope) at x = 0.
    """
    slopes = np.zeros((len(names), rows))
    with np.errstate(all="ignore"):
        for name, slope in _passed_down(_evaluated(tree, values, names), np.ones(1)):
            slopes[names.index(name)] += np.where(np.isfinite(slope), slope, 0)
    return slopes


def _evaluated(part: Expression, values: Mapping[str, np.ndarray], names: Sequence[str]) -> _Evaluated:
    if isinstance(part, Number):
        return _Evaluated("", np.asarray(part.value))
    if isinstance(part, Variable):
        return _Evaluated(part.name, values[part.name], varies=part.name in names)
    assert isinstance(part, Operation)
    operands = [_evaluated(each, values, names) for each in part.operands]
    value = OPERATIONS[part.name](*(each.value for each in operands))
    return _Evaluated(part.name, value, operands, part.name in _SLOPES and any(each.varies for each in operands))


def _passed_down(part: _Evaluated, slope: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """Yields each use of a name in this part, with the formula's slope along it. `slope` is that along the part."""
    if not part.varies:
        return
    if not part.operands:
        yield part.name, slope
        return
    values = [each.value for each in part.operands]
    for operand, rule in zip(part.operands, _SLOPES[part.name], strict=True):
        if operand.varies:
            yield from _passed_down(operand, slope * rule(part.value, *values))
