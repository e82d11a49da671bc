"""Applies a stored transform: features as they were read become the columns that a family fits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from biasreport.data.columns.spelling import level_code
from biasreport.results import Input, Transform
from biasreport.transforms.logarithm import logarithm

GAP_NAME = "missing"
OTHERS_NAME = "others"
UNKNOWN_LEVEL = np.inf  # no level has this code
EDGE_SHARE = 1e-3  # of the range: the stretch at its end whose slope a straight continuation keeps

OfColumns = Callable[[np.ndarray], np.ndarray]  # (columns, rows) to (values, rows)


@dataclass(frozen=True)
class Column:
    """One row of what an encoder gives: a number, or the index of a level."""

    name: str
    levels: tuple[str, ...] = ()
    low: float = 0  # of a number: the range within which the model follows it
    high: float = 0
    source: Input | None = None  # None for a marker of gaps

    @property
    def indicators(self) -> int:
        """How many indicators it needs: none for a number, else one for each level but the first."""
        return max(len(self.levels) - 1, 0)

    @property
    def term_names(self) -> list[str]:
        """What an equation calls the number, or each indicator."""
        return [f"{self.name}[{level}]" for level in self.levels[1:]] or [self.name]


def columns_of(transform: Transform) -> list[Column]:
    """A column for each input, and then a marker for each number whose gaps are marked."""
    columns, markers = [], []
    for each in transform.inputs:
        if each.levels:
            columns.append(Column(each.name, level_names(each), source=each))
            continue
        low, high = each.bounds or (each.low, each.high)
        columns.append(Column(f"log({each.name})" if each.log else each.name, (), low, high, each))
        if each.marks_gaps:
            markers.append(Column(each.name, ("present", GAP_NAME)))
    return columns + markers


def level_codes_of(category: Input) -> np.ndarray:
    """The numbers that stand for its own levels in x."""
    return np.array([level_code(name, case_sensitive=category.case_sensitive) for name in category.levels])


def level_names(category: Input) -> tuple[str, ...]:
    """Its own levels, then those for all others and for a gap, if it has them."""
    names = category.levels
    if category.pools_others:
        names += (OTHERS_NAME,)
    if category.marks_gaps:
        names += (GAP_NAME,)
    return names


class _Steps:
    """What is done to each number, as arrays with a row for each input. A category's row changes nothing."""

    def __init__(self, inputs: Sequence[Input]) -> None:
        self.categories = [n for n, each in enumerate(inputs) if each.levels]
        self.logged = [n for n, each in enumerate(inputs) if each.log]
        self.marked = [n for n, each in enumerate(inputs) if each.marks_gaps and not each.levels]
        self.low = np.array([each.bounds[0] if each.bounds else -np.inf for each in inputs])[:, None]
        self.high = np.array([each.bounds[1] if each.bounds else np.inf for each in inputs])[:, None]
        self.fill = np.array([np.nan if each.fill is None else each.fill for each in inputs])[:, None]


@dataclass(frozen=True)
class Encoder:
    """A transform, applied to arrays x that have one row for each of `features`."""

    transform: Transform
    features: tuple[str, ...]

    def __hash__(self) -> int:
        """Hashing thousands of inputs would take longer than a fit."""
        return hash((self._steps.low.tobytes(), self._steps.high.tobytes(), self._steps.fill.tobytes()))

    @cached_property
    def columns(self) -> list[Column]:
        """The columns that `encode` gives."""
        return columns_of(self.transform)

    @cached_property
    def positions(self) -> list[int]:
        """Each input's row in x."""
        position = {name: n for n, name in enumerate(self.features)}
        return [position[each.name] for each in self.transform.inputs]

    @property
    def is_one_number(self) -> bool:
        """Whether a model of these columns is a plain curve."""
        return len(self.transform.inputs) == 1 and len(self.columns) == 1 and not self.columns[0].levels

    def encode(self, x: np.ndarray) -> np.ndarray:
        """Takes (features, rows) to (columns, rows)."""
        steps = self._steps
        columns = x[self.positions].astype(float, copy=False)
        gaps = np.isnan(columns)
        columns[steps.logged] = logarithm(columns[steps.logged])
        np.clip(columns, steps.low, steps.high, out=columns)
        np.copyto(columns, steps.fill, where=gaps)
        for n in steps.categories:
            columns[n] = self._level_indices(n, x[self.positions[n]])
        return np.vstack([columns, gaps[steps.marked]]) if steps.marked else columns

    def apply(self, function: OfColumns, x: np.ndarray, continuation: OfColumns = np.asarray) -> np.ndarray:
        """Applies a function to the columns. Beyond the bounds, a plain curve goes on straight, and any other flat.

        `continuation` turns the rise along that straight line into the one to take.
        """
        columns = self.encode(x)
        values = function(columns)
        only = self.transform.inputs[0]
        if not self.is_one_number or only.bounds is None:
            return values
        excess = logged(only, x[self.positions[0]]) - columns[0]
        beyond = np.flatnonzero(np.isfinite(excess) & (excess != 0))
        if len(beyond):
            step = EDGE_SHARE * (only.bounds[1] - only.bounds[0]) * np.sign(excess[beyond])
            slopes = (values[:, beyond] - function(columns[:, beyond] - step)) / step
            values[:, beyond] += continuation(slopes * excess[beyond])
        return values

    def has_gaps(self, x: np.ndarray) -> np.ndarray:
        """For each row, whether it lacks a feature that the model uses."""
        return np.isnan(x[self.positions]).any(axis=0)

    def is_outside(self, x: np.ndarray) -> np.ndarray:
        """For each row, whether a number is beyond its training range, or a level is not one of the model's."""
        outside = np.zeros(x.shape[1], bool)
        for n, each in enumerate(self.transform.inputs):
            if each.levels:
                outside |= self.is_unknown_level(n, x)
            else:
                values = logged(each, x[self.positions[n]])
                outside |= (values < each.low) | (values > each.high)
        return outside

    def is_unknown_level(self, category: int, x: np.ndarray) -> np.ndarray:
        """For each row, whether its level of the input at this position is not one of the model's."""
        values = x[self.positions[category]]
        return ~np.isnan(values) & ~np.isin(values, self._codes[category])

    @cached_property
    def _steps(self) -> _Steps:
        return _Steps(self.transform.inputs)

    @cached_property
    def _codes(self) -> dict[int, np.ndarray]:
        return {n: level_codes_of(self.transform.inputs[n]) for n in self._steps.categories}

    @cached_property
    def _orders(self) -> dict[int, np.ndarray]:
        return {n: np.argsort(codes) for n, codes in self._codes.items()}

    def _level_indices(self, n: int, codes: np.ndarray) -> np.ndarray:
        category, known, order = self.transform.inputs[n], self._codes[n], self._orders[n]
        nearest = order[np.searchsorted(known[order][:-1], codes)]
        unknown = len(known) if category.pools_others else 0
        indices = np.where(known[nearest] == codes, nearest, unknown)
        return np.where(np.isnan(codes), category.fill or 0, indices)


def logged(number: Input, values: np.ndarray) -> np.ndarray:
    """The values after any logarithm."""
    return logarithm(values) if number.log else values


def decoded(inputs: Sequence[Input], columns: np.ndarray) -> np.ndarray:
    """Undoes an encoder that neither clamps nor marks a number's gaps. The result has a row for each input."""
    x = columns.copy()
    for n, each in enumerate(inputs):
        if each.levels:
            codes = [*level_codes_of(each), *[UNKNOWN_LEVEL] * each.pools_others, *[np.nan] * each.marks_gaps]
            x[n] = np.array(codes)[columns[n].astype(np.intp)]
        elif each.log:
            x[n] = np.exp(columns[n])
    return x
