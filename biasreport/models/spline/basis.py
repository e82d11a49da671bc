"""The functions that a spline model adds up.

A number gets a line and some waves. A wave is a cubic B-spline whose coefficients follow a cosine, so a penalty on
the differences of those coefficients is a plain ridge penalty on the waves, heavier for the quicker ones. A category
gets indicators. A pair gets the products of its two columns' slowest waves.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Self

import numpy as np
import scipy

from biasreport.models.family import in_batches
from biasreport.models.linear.design import Basis
from biasreport.models.linear.predictor import MOST_TERMS_WITH_UNCERTAINTY
from biasreport.models.linear.summary import SparseArray
from biasreport.results.families import SplinePart, StoredSpline
from biasreport.spec.families import MAX_KNOTS
from biasreport.transforms.encoder import Column

CUBIC = 3
DECAY = 1.75  # the kth wave is expected to be smaller than the first by k to this power
PAIR_WAVES = 5  # from each of two numbers
MOST_PAIR_TERMS = 40
MANY_INDICATORS = 50  # of one category
RECURSION_CELLS = 40  # about as many numbers as de Boor's recursion holds for each value


class Kind(IntEnum):
    """The kinds of group. Groups of one kind are expected to be of about one size."""

    LINE = 0
    CURVE = 1
    LEVELS = 2
    PAIR = 3


@dataclass(frozen=True)
class Group:
    """Neighbouring terms that share a smoothing parameter."""

    kind: Kind
    sizes: np.ndarray  # how large each coefficient is expected to be, against the others


@dataclass(frozen=True)
class SplineBasis:
    """`indicators` and `parts` have an entry for each column."""

    indicators: tuple[int, ...]
    parts: tuple[SplinePart, ...]
    pairs: tuple[tuple[int, int], ...]
    target_centre: float
    left_out: tuple[int, ...] = ()  # categories that get no terms

    @classmethod
    def load(cls, stored: StoredSpline, columns: Sequence[Column]) -> Self:
        """Raises ValueError if the stored numbers do not fit the columns."""
        paired = {column for pair in stored.pairs for column in pair}
        if len(stored.parts) != len(columns) or not paired <= set(range(len(columns))):
            raise ValueError("its curves do not fit its features")
        for part in stored.parts:
            rising = all(left < right for left, right in pairwise(part.knots))
            if part.scale <= 0 or not rising or len(part.knots) == 1 or len(part.knots) > MAX_KNOTS:
                raise ValueError("its knots are impossible")
        return cls(tuple(column.indicators for column in columns), stored.parts, stored.pairs, stored.target_centre)

    @cached_property
    def groups(self) -> list[Group]:
        """The terms after the constant, in order."""
        groups = []
        for column, (indicators, part) in enumerate(zip(self.indicators, self.parts, strict=True)):
            if column in self.left_out:
                continue
            groups.append(Group(Kind.LEVELS, np.ones(indicators)) if indicators else Group(Kind.LINE, np.ones(1)))
            if part.knots:
                groups.append(Group(Kind.CURVE, _wave_sizes(len(part.knots))))
        for pair in self.pairs:
            first, second = (self.pair_sizes(column, other) for column, other in (pair, pair[::-1]))
            groups.append(Group(Kind.PAIR, np.outer(first, second).ravel()))
        return groups

    @cached_property
    def size(self) -> int:
        """How many terms there are, with the constant."""
        return 1 + sum(len(group.sizes) for group in self.groups)

    @cached_property
    def sparse_columns(self) -> tuple[int, ...]:
        """The categories whose indicators are kept sparse. A small basis needs none."""
        if self.size <= 1 + MOST_TERMS_WITH_UNCERTAINTY:
            return ()
        return tuple(column for column, count in enumerate(self.indicators) if count >= MANY_INDICATORS)

    @cached_property
    def dense(self) -> "SplineBasis":
        """The same without those."""
        return replace(self, left_out=self.sparse_columns) if self.sparse_columns else self

    @cached_property
    def is_sparse(self) -> np.ndarray:
        """For each term, with the constant, whether it is one of their indicators."""
        is_sparse = np.zeros(self.size, bool)
        for column in self.sparse_columns:
            is_sparse[self._starts[column] : self._starts[column + 1]] = True
        return is_sparse

    @property
    def largest_category(self) -> slice:
        """Its place among the sparse terms."""
        counts = [self.indicators[column] for column in self.sparse_columns]
        start = sum(counts[: counts.index(max(counts))])
        return slice(start, start + max(counts))

    def parted(self, betas: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The coefficients of the dense terms, and those of the sparse ones."""
        return betas[~self.is_sparse], betas[self.is_sparse]

    def sparse_values(self, columns: np.ndarray) -> SparseArray:
        """(columns, rows) to (sparse terms, rows)."""
        counts = [self.indicators[column] for column in self.sparse_columns]
        levels = columns[list(self.sparse_columns)].astype(np.intp)
        category, row = np.nonzero(levels)  # the first level has no indicator
        term = np.cumsum([0, *counts])[category] + levels[category, row] - 1
        return scipy.sparse.csr_array((np.ones(len(row)), (term, row)), (sum(counts), columns.shape[1]))

    def combined(self, betas: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The same as betas.T @ values(columns)."""
        dense_betas, level_betas = self.parted(betas)
        sums = dense_betas.T @ self.dense.values(columns)
        return sums + level_betas.T @ self.sparse_values(columns) if self.sparse_columns else sums

    def products(self, columns: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        """The same as values(columns) @ vectors."""
        products = np.empty((self.size, vectors.shape[1]))
        products[~self.is_sparse] = self.dense.values(columns) @ vectors
        if self.sparse_columns:
            products[self.is_sparse] = self.sparse_values(columns) @ vectors
        return products

    def values(self, columns: np.ndarray, spare: int = 0) -> np.ndarray:
        """(columns, rows) to (size + spare, rows)."""
        values = np.empty((self.size + spare, columns.shape[1]))
        values[0] = 1
        starts, numbers = self._starts, self._numbers
        values[starts[numbers]] = (columns[numbers] - self._centres) / self._scales
        for column in self._categories:
            levels = np.arange(1, self.indicators[column] + 1)
            values[starts[column] : starts[column + 1]] = columns[column] == levels[:, None]
        for curved, knots in self._curves:
            terms = starts[curved, None] + np.arange(1, knots.shape[1] + 1)
            for rows in in_batches(columns.shape[1], len(curved) * (knots.shape[1] + RECURSION_CELLS)):
                values[terms, rows] = waves(knots, columns[curved, rows])
        filled = starts[-1]
        for pair in self.pairs:
            first, second = (values[self._paired_terms(column, other)] for column, other in (pair, pair[::-1]))
            count = len(first) * len(second)
            products = values[filled : filled + count].reshape(len(first), *second.shape)
            np.multiply(first[:, None], second, out=products)
            filled += count
        return values

    def starts_with(self, other: Basis) -> bool:
        """Only itself: other knots make other functions."""
        return self == other

    def pair_sizes(self, column: int, other: int) -> np.ndarray:
        """For the functions that a column brings to a pair. Beside a partner with few, it brings more waves."""
        knots = len(self.parts[column].knots)
        if not knots:
            return np.ones(self.indicators[column] or 1)
        most = PAIR_WAVES if self.parts[other].knots else MOST_PAIR_TERMS // (self.indicators[other] or 1)
        return _wave_sizes(min(knots, most))

    def _paired_terms(self, column: int, other: int) -> np.ndarray:
        """A curve brings its waves to a pair, and not its line."""
        return self._starts[column] + bool(self.parts[column].knots) + np.arange(len(self.pair_sizes(column, other)))

    @cached_property
    def _starts(self) -> np.ndarray:
        """Each column's first term, and then that of the pairs."""
        counts = np.array(
            [(count or 1) + len(part.knots) for count, part in zip(self.indicators, self.parts, strict=True)]
        )
        counts[list(self.left_out)] = 0
        return np.cumsum([1, *counts])

    @cached_property
    def _numbers(self) -> np.ndarray:
        return np.flatnonzero(np.equal(self.indicators, 0))

    @cached_property
    def _categories(self) -> list[int]:
        return [column for column, count in enumerate(self.indicators) if count and column not in self.left_out]

    @cached_property
    def _centres(self) -> np.ndarray:
        return np.array([self.parts[column].centre for column in self._numbers])[:, None]

    @cached_property
    def _scales(self) -> np.ndarray:
        return np.array([self.parts[column].scale for column in self._numbers])[:, None]

    @cached_property
    def _curves(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Columns with equally many knots, which are computed together; and those knots, as (columns, knots)."""
        counts = np.array([len(part.knots) for part in self.parts])
        alike = [np.flatnonzero(counts == count) for count in np.unique(counts[counts > 0])]
        return [(curved, np.array([self.parts[column].knots for column in curved])) for curved in alike]


def waves(knots: np.ndarray, x: np.ndarray) -> np.ndarray:
    """As many waves as there are knots, as (columns, waves, rows). They are flat beyond the outer knots."""
    return _cosines(knots.shape[1]) @ b_splines(knots, x)


def b_splines(knots: np.ndarray, x: np.ndarray) -> np.ndarray:
    """The cubic B-splines as (columns, knots + 2, rows), by de Boor's recursion on the four that are not 0.

    `knots` is (columns, knots), and x is (columns, rows).
    """
    count = knots.shape[1]
    padded = knots.take(np.arange(-CUBIC, count + CUBIC), axis=1, mode="clip")  # the ends are repeated
    x = np.minimum(np.maximum(x, knots[:, :1]), knots[:, -1:])
    interval = (x[:, None] >= knots[:, 1:-1, None]).sum(axis=1)
    column = np.arange(len(x))[:, None]
    around = padded.take(interval + padded.shape[1] * column + np.arange(1, 2 * CUBIC + 1)[:, None, None])
    behind, ahead = x - around[:CUBIC], around[CUBIC:] - x  # from the three knots on each side
    nonzero = np.ones((1, *x.shape))
    for degree in range(1, CUBIC + 1):
        shares = nonzero / (ahead[:degree] + behind[-degree:])
        nonzero = np.zeros((degree + 1, *x.shape))
        nonzero[:-1] = ahead[:degree] * shares
        nonzero[1:] += behind[-degree:] * shares
    splines = np.zeros((len(x), count + CUBIC - 1, x.shape[1]))
    splines[column, interval + np.arange(CUBIC + 1)[:, None, None], np.arange(x.shape[1])] = nonzero
    return splines


@lru_cache(maxsize=MAX_KNOTS)
def _cosines(knots: int) -> np.ndarray:
    splines = knots + CUBIC - 1
    return np.cos(np.pi * np.outer(np.arange(1, knots + 1), (np.arange(splines) + 0.5) / splines))


@lru_cache(maxsize=MAX_KNOTS)
def _wave_sizes(count: int) -> np.ndarray:
    return np.arange(1, count + 1) ** -DECAY
