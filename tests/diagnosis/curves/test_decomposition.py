"""The estimated split into bias², variance and noise, against theory."""

import numpy as np
import pytest
from modelling import EXPERIMENT_OF, THREE_FOLDS, run
from pytest import approx

import biasreport


@pytest.mark.parametrize("rows", [3000, 40_000])
def test_variance_is_noise_times_terms_over_rows(fit, curve, rows):
    parts = fit(curve(rows, noise=0.5), {"validation": 0.5, "test": "none"}, degree=[1, 9]).best.decomposition
    assert parts[1].variance == approx(0.5**2 * 10 / (rows / 2) / 2, rel=0.3)
    assert parts[1].bias2_plus_noise == approx(0.5**2 / 2, rel=0.1)
    assert parts[0].bias2_plus_noise > 2 * parts[1].bias2_plus_noise


def test_wild_fits_count_as_variance_where_validation_rows_meet_them(fit):
    x = np.append(np.linspace(-1, 1, 14), np.linspace(-0.97, 0.97, 30))
    data = {"x": x, "y": np.random.default_rng(0).normal(0, 0.2, 44), "held": np.arange(44) >= 14}
    part = fit(data, {"validation": {"column": "held", "equals": "True"}}, degree=13).best.decomposition[0]
    assert part.variance > 100 * part.bias2_plus_noise > 0


def test_weighted_least_squares_splits_its_cost_as_theory_says():
    rng = np.random.default_rng(1)
    x, weight = rng.uniform(-1, 1, 900), rng.choice([1, 9], 900)
    data = {"x": x, "w": weight, "y": x**2 + rng.normal(0, 0.3 / np.sqrt(weight))}
    split = THREE_FOLDS | {"test": "none"}
    line, parabola = run(
        data, {"degree": [1, 2], "lambda": 0}, dataset={"weights": "w"}, split=split
    ).best.decomposition
    noise = 0.3**2 / weight.mean() / 2
    assert (parabola.noise, parabola.variance) == approx((noise, 3 * noise / 900), rel=0.25)
    assert line.bias2 == approx(4 / 45 / 2, rel=0.1)  # the variance of x²
    assert parabola.bias2 < 0.05 * noise


@pytest.mark.parametrize("family", ["polynomial", "spline", "trees"])
def test_the_estimated_variance_is_near_the_true_one(family):
    simulate = {"truth": "sin(2 * pi * x)", "x": {"from": 0, "to": 1}, "rows": 60, "noise": 0.3}
    spec = {"dataset": {"simulate": simulate}, "experiments": [{"name": "e", **EXPERIMENT_OF[family]}]}
    best = biasreport.run(spec).best
    estimated, true = (
        next(part for part in parts if part.setting == best.selected.setting)
        for parts in (best.decomposition, best.true_decomposition)
    )
    assert 0.5 < estimated.variance / true.variance < 2
    assert 0.5 < estimated.bias2_plus_noise / (true.bias2 + true.noise) < 2
