"""B-splines against SciPy, and what a spline model makes of them."""

import numpy as np
import pytest
from modelling import predictions, run
from pytest import approx
from scipy.interpolate import BSpline

from biasreport.models.spline.basis import b_splines


@pytest.mark.parametrize("count", [2, 3, 4, 9, 60])
def test_b_splines_are_those_of_scipy(count):
    rng = np.random.default_rng(count)
    knots = np.cumsum(rng.lognormal(0, 3, count))
    x = np.append(knots, rng.uniform(knots[0], knots[-1], 200))
    expected = BSpline.design_matrix(x, np.pad(knots, 3, mode="edge"), 3).toarray()
    assert approx(expected, abs=1e-12) == b_splines(np.array([knots]), x[None])[0].T


def test_one_curve_goes_on_straight_and_several_go_on_flat():
    rng = np.random.default_rng(0)
    a, b = rng.uniform(0, 1, (2, 200))
    y = a**2 + rng.normal(0, 0.002, 200)
    beyond = {"a": [a.max(), 2, 3, 4], "b": [0.5] * 4}
    alone = predictions(run({"a": a, "y": y}, {"model": "spline"}), beyond)[0]
    assert np.diff(alone[1:]) == approx([2, 2], rel=0.2)
    assert np.diff(alone[1:], 2) == approx(0, abs=1e-6)
    together = predictions(run({"a": a, "b": b, "y": y + b}, {"model": "spline"}), beyond)[0]
    assert together == approx([1.5] * 4, abs=0.03) and len(set(together[1:])) == 1


def test_the_pair_that_acts_together_gets_a_surface():
    rng = np.random.default_rng(1)
    a, b, c = rng.uniform(-1, 1, (3, 400))
    data = {"a": a, "b": b, "c": c, "y": np.sin(3 * b) + a * c + rng.normal(0, 0.1, 400)}
    best = run(data, {"model": "spline"}).best
    assert (0, 2) in best.model.fit.pairs and len(best.model.fit.pairs) < 3
    assert best.selected.validation_cost < 1.3 * 0.1**2 / 2
