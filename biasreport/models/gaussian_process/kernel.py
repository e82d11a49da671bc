"""The Matérn 5/2 kernel, and the models that are sums of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from biasreport.models.family import Predictor
from biasreport.results.families import StoredGaussianProcess
from biasreport.transforms.encoder import Column

POINTS_FOR_A_MIDDLE = 16


def distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The Euclidean distances between two sets of points, each as (points, coordinates), by one matrix product."""
    middle = np.median(b[:: max(len(b) // POINTS_FOR_A_MIDDLE, 1)], axis=0)  # far from it, the squares would cancel
    a, b = a - middle, b - middle
    # |a − b|² = −2a·b + |a|² + |b|²
    left = np.column_stack([-2 * a, np.vecdot(a, a), np.ones(len(a))])
    right = np.column_stack([b, np.ones(len(b)), np.vecdot(b, b)])
    squares = left @ right.T
    return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)


def matern(r: np.ndarray) -> np.ndarray:
    """(1 + r + r²/3)·exp(−r). The usual factor of √5 is left to the length scales."""
    values = r / 3
    values += 1
    values *= r
    values += 1
    values *= np.exp(-r)
    return values


def matern_and_slope(r: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The same, and −3/r times its derivative by r, from one exponential. It overwrites `r`."""
    decay = np.negative(r)
    np.exp(decay, out=decay)
    slope = r * decay
    values = np.multiply(r, slope, out=r)
    slope += decay
    values /= 3
    values += slope
    return values, slope


@dataclass(frozen=True)
class RowMetric:
    """How far apart rows are: each column's difference counts in units of its length scale."""

    columns: Sequence[Column]
    length_scales: np.ndarray

    @cached_property
    def column_of(self) -> np.ndarray:
        """Each coordinate's column. A number has one coordinate, and a category one for each level."""
        return np.repeat(np.arange(len(self.columns)), [len(column.levels) or 1 for column in self.columns])

    def points(self, x: np.ndarray) -> np.ndarray:
        """(columns, rows) to (rows, coordinates)."""
        coordinates = []
        for column, values in zip(self.columns, x, strict=True):
            if column.levels:
                coordinates.append(values == np.arange(len(column.levels))[:, None])
            else:
                coordinates.append(values[None] - (column.low + column.high) / 2)
        return np.vstack(coordinates).T / self.length_scales[self.column_of]


@dataclass(frozen=True)
class KernelSum(Predictor):
    """Models that add up kernels around the same rows."""

    metric: RowMetric
    centres: np.ndarray  # (centres, coordinates)
    betas: np.ndarray  # (centres, models)
    target_centre: float

    @classmethod
    def load(cls, stored: StoredGaussianProcess, columns: Sequence[Column]) -> Self:
        """Raises ValueError if the stored numbers do not fit the columns."""
        if not len(stored.length_scales) == len(stored.centres) == len(columns) or min(stored.length_scales) <= 0:
            raise ValueError("its length scales do not fit its features")
        if not stored.beta or any(len(values) != len(stored.beta) for values in stored.centres):
            raise ValueError("its coefficients do not fit its rows")
        metric = RowMetric(columns, np.array(stored.length_scales))
        centres = metric.points(np.array(stored.centres))
        return cls(metric, centres, np.array(stored.beta)[:, None], stored.target_centre)

    @property
    def models(self) -> int:
        return self.betas.shape[1]

    @property
    def width(self) -> int:
        return 4 * len(self.centres) + self.centres.shape[1] + self.models

    def only(self, model: int) -> Self:
        return replace(self, betas=self.betas[:, [model]])

    def predict(self, columns: np.ndarray) -> np.ndarray:
        kernels = matern(distances(self.metric.points(columns), self.centres))
        return (kernels @ self.betas).T + self.target_centre
