"""A fitted spline as an expression: between each two knots, a cubic."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from biasreport.formulas.building import Steps, Symbol, applied, cases, less, power, product, total
from biasreport.formulas.tree import Expression
from biasreport.models.family import MOST_EQUATION_TERMS
from biasreport.models.spline.basis import CUBIC, SplineBasis, waves
from biasreport.results.families import SplinePart, StoredSpline

NODES = np.linspace(0, 1, CUBIC + 1)  # a cubic is settled by its values at these shares of its stretch
MOST_PIECES = 20  # in one step, which must fit a spreadsheet's cell

Piece = tuple[Expression, Expression]  # the test for being short of its end, and its value


def spline_expression(stored: StoredSpline, symbols: Sequence[Symbol], steps: Steps) -> Expression | None:
    """Each curve is a step of its own."""
    indicators = tuple(len(symbol.indicators[1:]) for symbol in symbols)
    basis = SplineBasis(indicators, stored.parts, stored.pairs, stored.target_centre)
    if _terms(basis) > MOST_EQUATION_TERMS:
        return None
    ends = np.cumsum([1, *(len(group.sizes) for group in basis.groups)])
    by_group = iter(np.split(np.array(stored.beta, float), ends[:-1]))
    columns = [_ColumnShapes(symbol, part, steps) for symbol, part in zip(symbols, stored.parts, strict=True)]
    terms = [product(next(by_group)[0] + stored.target_centre)]
    for column in columns:
        plain = next(by_group)
        terms.append(column.curve(next(by_group), line=plain[0]) if column.part.knots else column.mixed(plain))
    for first, second in stored.pairs:
        weights = next(by_group).reshape(len(basis.pair_sizes(first, second)), -1)
        few, many = columns[first], columns[second]
        if len(weights) > len(weights.T):
            few, many, weights = many, few, weights.T
        for unit, row in zip(np.eye(len(weights)), weights, strict=True):
            terms.append(applied("*", few.mixed(unit), many.mixed(row)))
    return total(terms)


def _terms(basis: SplineBasis) -> int:
    """How many coefficients the expression has."""
    sizes = [
        (CUBIC + 1) * (len(part.knots) - 1) if part.knots else indicators or 1
        for part, indicators in zip(basis.parts, basis.indicators, strict=True)
    ]
    terms = sum(sizes)
    for first, second in basis.pairs:
        products = min(len(basis.pair_sizes(first, second)), len(basis.pair_sizes(second, first)))
        terms += products * (sizes[first] + sizes[second])
    return terms


@dataclass(frozen=True)
class _ColumnShapes:
    """Writes weighted sums of one column's basis functions."""

    symbol: Symbol
    part: SplinePart
    steps: Steps

    def mixed(self, weights: np.ndarray) -> Expression:
        """Of its first waves if it has knots, and else of its indicators or its line."""
        if self.part.knots:
            return self.curve(weights, line=0)
        if self.symbol.indicators:
            return total(map(product, weights, self.symbol.indicators[1:]))
        return product(weights[0] / self.part.scale, less(self.symbol.number, self.part.centre))

    def curve(self, weights: np.ndarray, line: float) -> Expression:
        """Of its first waves, and its line."""
        knots, x = self.part.knots, self.symbol.number
        pieces: list[Piece] = []
        for left, right in pairwise(knots):
            places = left + NODES * (right - left)
            values = weights @ waves(np.array([knots]), places[None])[0, : len(weights)]
            values += line * (places - self.part.centre) / self.part.scale
            shares = np.linalg.solve(np.vander((places - left) / (right - left), increasing=True), values)
            constant, *rest = shares / (right - left) ** np.arange(CUBIC + 1)
            powers = [product(value, power(less(x, left), n)) for n, value in enumerate(rest, 1)]
            pieces.append((applied("<", x, right), total([product(constant), *powers])))
        runs = [pieces[first : first + MOST_PIECES] for first in range(0, len(pieces), MOST_PIECES)]
        if len(runs) > 1:
            pieces = [(run[-1][0], self._step("stretch", run)) for run in runs]
        return self._step("curve", pieces)

    def _step(self, kind: str, pieces: Sequence[Piece]) -> Expression:
        return self.steps.define(f"{self.symbol.name} {kind}", cases(pieces[:-1], otherwise=pieces[-1][1]))
