"""Polynomial terms, ordered by degree, so that a lower degree is always a leading block."""

import itertools
import math
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

MAX_TERMS = 5000
DENSE_TERMS = 300  # above this, maps between terms are sparse

Matrix = Any  # an ndarray, or a SciPy sparse array


@dataclass(frozen=True)
class Terms:
    """Products of inputs. A numeric feature is one input; a categorical one has an indicator input per level.

    `levels` has 0 for each numeric feature, else its number of indicators. Term 0 is the constant.
    """

    levels: tuple[int, ...]
    degree: int
    interactions: bool = True

    def count(self, degree: int | None = None) -> int:
        """How many terms there are up to this degree, without the constant, and without listing them."""
        degree = self.degree if degree is None else degree
        if not self.interactions:
            return sum(indicators or degree for indicators in self.levels)
        by_degree = [1] + [0] * degree
        for indicators in self.levels:
            raised = itertools.accumulate(by_degree)
            by_degree = [a + indicators * b for a, b in zip(by_degree, [0, *by_degree])] if indicators else list(raised)  # noqa: B905
        return sum(by_degree) - 1

    @cached_property
    def is_numeric(self) -> list[bool]:
        return [not indicators for indicators in self.levels for _ in range(indicators or 1)]

    @cached_property
    def _tree(self) -> tuple[list[tuple[int, ...]], list[tuple[int, int, int]]]:
        """Each term's inputs, and the steps that make them: a term, times each of the inputs start:stop."""
        sizes = [indicators or 1 for indicators in self.levels]
        feature_end = [end for end, size in zip(itertools.accumulate(sizes), sizes, strict=True) for _ in range(size)]
        inputs = len(feature_end)
        terms: list[tuple[int, ...]] = [(), *((n,) for n in range(inputs))]
        steps = [(0, 0, inputs)]
        for parent, term in enumerate(terms):
            if 0 < len(term) < self.degree:
                last = term[-1]
                start = last if self.is_numeric[last] else feature_end[last]
                stop = inputs if self.interactions else feature_end[last]
                steps.append((parent, start, stop))
                terms += [(*term, n) for n in range(start, stop)]
        return terms, steps

    @property
    def factors(self) -> list[tuple[int, ...]]:
        return self._tree[0]

    def evaluate(self, inputs: np.ndarray, spare: int = 0) -> np.ndarray:
        """(inputs, rows) to (1 + terms + spare, rows). The spare rows are left for the caller."""
        values = np.empty((len(self.factors) + spare, *inputs.shape[1:]), inputs.dtype)
        values[0], at = 1, 1
        for parent, start, stop in self._tree[1]:
            np.multiply(values[parent], inputs[start:stop], out=values[at : at + stop - start])
            at += stop - start
        return values

    @cached_property
    def _binomials(self) -> np.ndarray:
        """Rows k, l, k − l and C(k, l), for each way that a term k of (t + d) yields a term l of t."""
        position = {term: n for n, term in enumerate(self.factors)}
        entries = []
        for k, term in enumerate(self.factors):
            ways: list[tuple[tuple[int, ...], tuple[int, ...], int]] = [((), (), 1)]
            for n, power in Counter(term).items():
                kept_powers = range(power + 1) if self.is_numeric[n] else [power]
                ways = [
                    (kept + (n,) * j, lost + (n,) * (power - j), count * math.comb(power, j))
                    for kept, lost, count in ways
                    for j in kept_powers
                ]
            entries += [(k, position[kept], position[lost], count) for kept, lost, count in ways]
        return np.array(entries).T

    def substitution(self, slope: np.ndarray, offset: np.ndarray) -> Matrix:
        """The triangular M with terms(slope·t + offset) = terms(t) @ M. Indicators have slope 1 and offset 0."""
        whole, kept, lost, count = self._binomials
        values = count * self.evaluate(slope)[kept] * self.evaluate(offset)[lost]
        size = len(self.factors)
        if size > DENSE_TERMS:
            from scipy.sparse import csc_array

            return csc_array((values[values != 0], (kept[values != 0], whole[values != 0])), shape=(size, size))
        matrix = np.zeros((size, size), values.dtype)
        matrix[kept, whole] = values
        return matrix

    def names(self, inputs: list[str]) -> list[str]:
        def name(term: tuple[int, ...]) -> str:
            return "*".join(inputs[n] + (f"^{power}" if power > 1 else "") for n, power in Counter(term).items())

        return [name(term) or "1" for term in self.factors]


def dense(matrix: Matrix) -> np.ndarray:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
