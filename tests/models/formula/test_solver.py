"""The solver's bounds, against exact answers."""

import numpy as np
import pytest
from pytest import approx

from biasreport.formulas import parse
from biasreport.models.formula.curve import ParametricCurve
from biasreport.models.formula.estimation import estimate_from
from biasreport.models.formula.solver import LeastSquares

X = np.linspace(0.5, 10, 40)
Y = 5 * np.exp(-0.6 * X) - 0.2 + np.random.default_rng(0).normal(0, 0.05, len(X))
DECAY = ParametricCurve(parse("a * exp(-b * x) + c"), ("a", "b", "c"), {"x": 0})


def fitted(curve, start, **bounds):
    problem = LeastSquares(curve, X[None], Y, np.ones(len(X)), **bounds)
    with np.errstate(all="ignore"):
        return estimate_from(problem.at(np.array(start, float)), most_steps=500).parameters


@pytest.mark.parametrize("start", [[1, 1, 1], [1, 0.1, 0], [0, 3, 0]])
def test_a_parameter_that_presses_on_its_bound_is_as_if_it_were_written_there(start):
    without_offset = ParametricCurve(parse("a * exp(-b * x)"), ("a", "b"), {"x": 0})
    assert fitted(DECAY, start, lower=np.zeros(3)) == approx([*fitted(without_offset, [1, 1]), 0], rel=1e-8)


@pytest.mark.parametrize("start", [[1, 1, 1], [0, 2, -1]])
def test_bounds_that_the_fit_does_not_reach_change_nothing(start):
    bounded = fitted(DECAY, start, lower=np.array([0, 0, -1]), upper=np.array([np.inf, 2, 1]))
    assert bounded == approx(fitted(DECAY, [1, 1, 1]), rel=1e-8)
