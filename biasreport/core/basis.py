"""The well-conditioned basis that all sums are taken in: terms of t = (x − centre) / scale, and a shifted target."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Self

import numpy as np

from biasreport.core.terms import Terms

_terms = lru_cache(maxsize=64)(Terms)  # shared, since a Terms remembers its tables


@dataclass(frozen=True)
class Input:
    """How one feature enters the terms. A categorical one has an indicator for each of its `codes`."""

    feature: int  # its row in x
    centre: float = 0.0
    scale: float = 1.0
    codes: tuple[float, ...] = ()
    log: bool = False  # to try a logarithm that the spec does not take


@dataclass(frozen=True)
class Basis:
    features: tuple[Input, ...]
    target_centre: float
    degree: int = 1
    interactions: bool = True

    @property
    def terms(self) -> Terms:
        return _terms(tuple(len(feature.codes) for feature in self.features), self.degree, self.interactions)

    def at(self, degree: int) -> Self:
        return replace(self, degree=degree)

    @cached_property
    def centres(self) -> np.ndarray:
        return np.array([feature.centre for feature in self.features for _ in feature.codes or [0]])

    @cached_property
    def scales(self) -> np.ndarray:
        return np.array([feature.scale for feature in self.features for _ in feature.codes or [0]])

    def inputs(self, x: np.ndarray) -> np.ndarray:
        """(features, rows) to t, (inputs, rows)."""
        t = np.empty((len(self.centres), x.shape[1]), x.dtype)
        at = 0
        for feature in self.features:
            values, size = x[feature.feature], len(feature.codes) or 1
            if feature.codes:
                t[at : at + size] = values == np.array(feature.codes)[:, None]
            else:
                t[at] = ((np.log(values) if feature.log else values) - feature.centre) / feature.scale
            at += size
        return t

    def design(self, x: np.ndarray) -> np.ndarray:
        """(1 + terms, rows)."""
        return self.terms.evaluate(self.inputs(x))

    def table(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """[1, terms, y], as (rows, columns)."""
        values = self.terms.evaluate(self.inputs(x), spare=1)
        values[-1] = y - self.target_centre
        return values.T


def power_of_two(size: np.ndarray | float) -> np.ndarray:
    """The next power of two. Dividing by one loses nothing."""
    return np.ldexp(1.0, np.frexp(size)[1])


def centre_of(values: np.ndarray) -> float:
    """The mean, with far values drawn in, and rounded to a few bits of the spread so that subtracting it is exact."""
    low, high = np.quantile(values, [0.1, 0.9], method="nearest")
    if not (step := float(power_of_two(high - low)) / 16) or low == high:
        return float(low)
    return round(np.mean(np.clip(values, low - 4 * (high - low), high + 4 * (high - low)) / step)) * step
