"""A parsed formula, and its value on arrays."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from biasreport.errors import InputError
from biasreport.formulas.building import rewritten
from biasreport.formulas.operations import OPERATIONS
from biasreport.formulas.tree import Expression, Number, Operation, Quoted, Variable, walk


@dataclass(frozen=True)
class Formula:
    """A formula as it was typed, and as a tree."""

    text: str
    tree: Expression

    @property
    def names(self) -> tuple[str, ...]:
        """Gives the columns and parameters that it uses, in order of appearance."""
        return tuple(dict.fromkeys(part.name for part in walk(self.tree) if isinstance(part, Variable)))

    def evaluate(self, values: Mapping[str, np.ndarray | float]) -> np.ndarray:
        """Its value, broadcast over the arrays: NaN where an input is a gap, and not finite where it is undefined."""
        inputs = {name: np.asarray(values[name], float) for name in self.names}
        with np.errstate(all="ignore"):
            result = np.asarray(_value(self.tree, inputs))
        for array in inputs.values():
            gaps = np.isnan(array)
            if gaps.any():  # NaN alone would not get through everything: NaN^0 is 1
                result = np.where(gaps, np.nan, result)
        return result

    def substituted(self, substitute: Callable[[Variable | Quoted], Expression]) -> "Formula":
        """Replaces each of its names and quoted texts by what `substitute` gives for it."""
        tree = rewritten(self.tree, lambda part: substitute(part) if isinstance(part, Variable | Quoted) else None)
        return replace(self, tree=tree)


def _value(expression: Expression, inputs: Mapping[str, np.ndarray]) -> np.ndarray:
    match expression:
        case Number(value):
            return np.asarray(value)
        case Variable(name):
            return inputs[name]
        case Operation(name, operands):
            return OPERATIONS[name](*(_value(operand, inputs) for operand in operands))
        case Quoted(text, column):
            raise InputError(f"{column} is a number here, so it cannot be compared with the text {text!r}")
