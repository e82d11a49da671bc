"""The three forms of a spline's equations, against ridge regression written out in full."""

import numpy as np
import pytest

from biasreport.models.linear.summary import Summary
from biasreport.models.spline.basis import SplineBasis
from biasreport.models.spline.normal_equations import AroundLevels, InRows, InTerms
from biasreport.models.spline.predictor import SplineSummary
from biasreport.models.spline.sums import DenseSums, LevelSums
from biasreport.results.families import SplinePart

LAMBDAS = np.array([0.01, 1, 100])
CURVE = SplinePart(centre=0, scale=1, knots=(-1, -0.3, 0.4, 1))


class Case:
    """A number between some categories, on weighted rows."""

    def __init__(self, rows, *indicators, nested=False):
        rng = np.random.default_rng(0)
        counts = (indicators[0], 0, *indicators[1:])
        self.basis = SplineBasis(counts, tuple(SplinePart() if count else CURVE for count in counts), (), 0.0)
        self.x = np.array([rng.integers(0, count + 1, rows) if count else rng.uniform(-1, 1, rows) for count in counts])
        if nested:
            self.x[0] = self.x[2] // 4
        self.y = np.sin(self.x).sum(axis=0) + rng.normal(size=rows)
        self.weight = rng.uniform(1, 5, rows)
        self.sizes = rng.uniform(0.2, 3, self.basis.size - 1)
        self.terms = self.basis.values(self.x).T

    def summary(self, basis):
        return Summary((np.vstack([basis.values(self.x), self.y]) * np.sqrt(self.weight)).T, len(self.y))

    def level_sums(self):
        indicators = self.terms[:, self.basis.is_sparse]
        table = np.column_stack([self.terms[:, ~self.basis.is_sparse], self.y])
        sparse = self.basis.sparse_values(self.x)
        return LevelSums(indicators.T * self.weight @ table, (sparse * self.weight) @ sparse.T)

    def equations(self, form):
        if form is AroundLevels:
            return form(self.basis, self.summary(self.basis.dense), self.level_sums())
        return form(self.summary(self.basis))

    def smoother(self, penalty):
        """The matrix that takes targets to β."""
        weighted = self.terms.T * self.weight / self.weight.mean()
        return np.linalg.solve(weighted @ self.terms + np.diag(np.append(0, penalty / self.sizes**2)), weighted)


EXACT = [(InTerms, Case(300, 5, 30)), (InRows, Case(40, 210, 3)), (AroundLevels, Case(900, 210, 3))]
ITERATIVE = [(AroundLevels, Case(900, 60, 150, 70)), (AroundLevels, Case(900, 59, 239, nested=True))]


@pytest.mark.parametrize(("form", "case"), EXACT + ITERATIVE)
def test_fits_and_refits_are_those_of_ridge_regression(form, case):
    equations = case.equations(form)
    expected = np.column_stack([case.smoother(penalty) @ case.y for penalty in LAMBDAS])
    assert case.basis.combined(equations.path(case.sizes, LAMBDAS), case.x) == pytest.approx(
        (case.terms @ expected).T, abs=1e-5
    )
    changes = np.random.default_rng(1).normal(size=(len(case.y), 2))
    shift = case.basis.products(case.x, changes * (case.weight / case.weight.mean())[:, None])
    assert equations.response(case.sizes, 1, shift) == pytest.approx(case.smoother(1) @ changes, abs=1e-5)


@pytest.mark.parametrize(("form", "case"), EXACT + ITERATIVE)
def test_the_rows_to_spare_follow_from_the_hat_matrix(form, case):
    spare_rows = len(case.y) - np.trace(case.terms @ case.smoother(1))
    tolerance = 1e-9 if (form, case) in EXACT else 0.1
    assert case.equations(form).uncertainty(case.sizes, 1)[1] == pytest.approx(spare_rows, rel=tolerance)


def test_costs_with_sparse_levels_are_those_of_the_rows():
    case = Case(900, 60, 150, 70)
    betas = np.random.default_rng(2).normal(size=(case.basis.size, 3))
    summary = SplineSummary(case.basis, case.summary(case.basis.dense), case.level_sums())
    squares = (case.terms @ betas - case.y[:, None]) ** 2
    assert summary.costs(betas) == pytest.approx(np.average(squares, axis=0, weights=case.weight) / 2)


def test_sums_of_products_give_the_fit_and_the_costs_of_the_rows():
    case = Case(300, 5, 30)
    table = case.summary(case.basis).factor
    sums = DenseSums(table.T @ table, len(table), summary=pytest.fail)
    betas = InTerms(sums).path(case.sizes, LAMBDAS)
    expected = case.terms @ np.column_stack([case.smoother(penalty) @ case.y for penalty in LAMBDAS])
    assert case.terms @ betas == pytest.approx(expected, abs=1e-5)
    squares = (expected - case.y[:, None]) ** 2
    assert sums.costs(betas) == pytest.approx(np.average(squares, axis=0, weights=case.weight) / 2)
