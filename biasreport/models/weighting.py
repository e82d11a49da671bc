"""The weight of a new row, where it depends on what is being estimated."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from biasreport.formulas import Formula, parse
from biasreport.formulas.tree import Quoted, walk
from biasreport.text import loosely


@dataclass(frozen=True)
class CurveWeights:
    """Weights that are a formula in columns whose values the model supplies, such as 1 / y^2."""

    steps: dict[str, Formula]  # the derived columns that lead to the weights, which come last
    other_columns: list[str]  # that those read, beside the supplied ones

    @classmethod
    def find(cls, weights: str | None, derive: Mapping[str, str], supplied: Collection[str]) -> Self | None:
        """Traces the weights back through the derived columns. None unless they lead to a supplied one.

        `derive` holds a formula for weights under its own text. Names may be spelled as they were typed.
        """
        supplied = set(map(loosely, supplied))
        formulas = {loosely(name): text for name, text in derive.items()}
        steps: dict[str, Formula] = {}
        sources: dict[str, str] = {}

        def follow(name: str) -> None:
            key = loosely(name)
            if key in supplied or key not in formulas:
                sources[key] = name
            elif key not in steps:
                formula = parse(formulas[key])
                for source in formula.names:
                    follow(source)
                steps[key] = formula

        if weights:
            follow(weights)
        compares_text = any(isinstance(part, Quoted) for each in steps.values() for part in walk(each.tree))
        if compares_text or not steps or supplied.isdisjoint(sources):
            return None
        return cls(steps, [name for key, name in sources.items() if key not in supplied])

    def at(self, columns: Mapping[str, np.ndarray]) -> np.ndarray:
        """Each row's weight. NaN where the formula gives none above 0, or one of `other_columns` is not given."""
        values = {loosely(name): column for name, column in columns.items()}
        for key, formula in self.steps.items():
            weight = formula.evaluate({name: values.get(loosely(name), np.nan) for name in formula.names})
            values[key] = weight
        return np.where((weight > 0) & np.isfinite(weight), weight, np.nan)


@dataclass(frozen=True)
class StandardWeights:
    """The standards' rising values, and the weight of one reading of each."""

    values: np.ndarray
    weights: np.ndarray

    def at(self, x: np.ndarray) -> np.ndarray:
        """The weight at any value. The noise's size is straight between the standards, and level beyond them."""
        return np.interp(x, self.values, self.weights**-0.5) ** -2
