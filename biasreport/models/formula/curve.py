"""A user's formula as a function of its parameters and of a family's columns, and the predictor made of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from biasreport.errors import InputError
from biasreport.formulas import Formula, parse
from biasreport.formulas.derivatives import derivatives
from biasreport.formulas.tree import Expression, Number, Operation, Quoted, Variable, walk
from biasreport.models.family import Predictor, in_batches
from biasreport.results.families import StoredFormula
from biasreport.transforms.encoder import Column


@dataclass(frozen=True)
class ParametricCurve:
    """A formula without quoted text, and where each of its names gets its value."""

    formula: Formula
    parameters: tuple[str, ...]
    positions: dict[str, int]  # of the columns that it names

    @classmethod
    def of(cls, stored: StoredFormula, columns: Sequence[Column]) -> Self:
        """Reads a record. Raises ValueError if it does not fit the columns."""
        try:
            typed = parse(stored.formula)
        except InputError as error:
            raise ValueError(f"its formula cannot be read: {error}") from None
        quoted = dict(zip(quoted_in(typed), stored.quoted, strict=True))

        def unquoted(part: Variable | Quoted) -> Expression:
            return Number(quoted[part]) if isinstance(part, Quoted) else part

        formula = typed.substituted(unquoted)
        if stored.logged:
            formula = replace(formula, tree=Operation("log", (formula.tree,)))
        names = [column.name for column in columns]
        if set(typed.names) != {*names, *stored.parameters}:
            raise ValueError("its formula does not fit its features and parameters")
        return cls(formula, tuple(stored.parameters), {name: names.index(name) for name in names})

    @cached_property
    def size(self) -> int:
        """How many parts the formula has."""
        return sum(1 for _ in walk(self.formula.tree))

    def values(self, parameters: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """(rows,) for one value of each parameter, or (models, rows) if they are given as (parameters, models, 1)."""
        return self.formula.evaluate(self._named(parameters, columns))

    def jacobian(self, parameters: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The slope along each parameter, as (parameters, rows)."""
        batches = (columns[:, rows] for rows in in_batches(columns.shape[1], self.size))
        tree = self.formula.tree
        return np.hstack([derivatives(tree, self._named(parameters, x), self.parameters, x.shape[1]) for x in batches])

    def _named(self, parameters: np.ndarray, columns: np.ndarray) -> dict[str, np.ndarray]:
        named = {name: columns[position] for name, position in self.positions.items()}
        return named | dict(zip(self.parameters, parameters, strict=True))


def quoted_in(formula: Formula) -> list[Quoted]:
    """Its quoted texts, in order of appearance."""
    return list(dict.fromkeys(part for part in walk(formula.tree) if isinstance(part, Quoted)))


@dataclass(frozen=True)
class FormulaPredictor(Predictor):
    """One curve, with a set of parameters for each model."""

    curve: ParametricCurve
    parameters: np.ndarray  # (models, parameters)
    where_undefined: float = np.nan  # what it predicts where the formula has no value
    largest: float = np.inf  # a value that is not smaller counts as none
    uncertainty: np.ndarray | None = None  # (directions, parameters), for one model

    @classmethod
    def load(cls, stored: StoredFormula, columns: Sequence[Column]) -> Self:
        """Reads a record. Raises ValueError if it does not fit the columns."""
        count = len(stored.parameters)
        uncertainty = np.array(stored.uncertainty, float)
        if uncertainty.shape != (count, count):
            raise ValueError("its uncertainty does not fit its parameters")
        parameters = np.array([list(stored.parameters.values())])
        return cls(ParametricCurve.of(stored, columns), parameters, uncertainty=uncertainty)

    @property
    def models(self) -> int:
        return len(self.parameters)

    @property
    def width(self) -> int:
        return self.models + self.curve.size

    def only(self, model: int) -> Self:
        return replace(self, parameters=self.parameters[[model]])

    def predict(self, columns: np.ndarray) -> np.ndarray:
        values = self.curve.values(self.parameters.T[:, :, None], columns)
        return np.where(np.abs(values) < self.largest, values, self.where_undefined)

    def error_directions(self, columns: np.ndarray) -> np.ndarray | None:
        if self.uncertainty is None:
            return None
        return self.uncertainty @ self.curve.jacobian(self.parameters[0], columns)
