"""Intervals cover new observations as often as they say, in every part of the range."""

import numpy as np
import pytest
from modelling import predictions, run
from pytest import approx
from scipy import stats

from biasreport.diagnosis.intervals.noise import noise_shape
from biasreport.transforms.privacy import Privacy

pytestmark = pytest.mark.usefixtures("short_ladder")
NOISES = {
    "even": lambda rng, a, w: rng.normal(0, 1, len(a)),
    "growing": lambda rng, a, w: rng.normal(0, 0.3 * a),
    "skewed": lambda rng, a, w: rng.exponential(1, len(a)) - 1,
    "weighted": lambda rng, a, w: rng.normal(0, w**-0.5),
}


def draw(noise, rows, seed):
    rng = np.random.default_rng(seed)
    a, b = rng.uniform(1, 10, (2, rows))
    w = rng.choice([0.2, 5], rows) if noise == "weighted" else np.ones(rows)
    return {"a": a, "b": b, "w": w, "y": 2 * a + b + NOISES[noise](rng, a, w)}


def fitted(noise, model):
    return run(draw(noise, 1500, 0), {"model": model}, dataset={"weights": "w"})


def covered(results, new, **options):
    _, lower, upper = predictions(results, new, **options)
    return (lower <= new["y"]) & (new["y"] <= upper)


@pytest.mark.parametrize(
    "noise, model", [*((noise, "polynomial") for noise in NOISES), ("growing", "trees"), ("weighted", "spline")]
)
def test_coverage_in_every_part(noise, model):
    results, new = fitted(noise, model), draw(noise, 12_000, 1)
    inside = covered(results, new)
    parts = [new["a"] < 4, new["a"] > 7, new["b"] < 4, new["b"] > 7, new["w"] <= 1, new["w"] >= 1]
    assert [inside[part].mean() for part in parts] == approx([0.95] * 6, abs=0.03)
    assert covered(results, new, level=0.5).mean() == approx(0.5, abs=0.05)
    assert covered(results, new, level=0.99).mean() == approx(0.99, abs=0.009)
    assert covered(results, new | {"b": new["b"] * np.nan}).mean() == approx(0.95, abs=0.045)


@pytest.mark.parametrize("level", [0.8, 0.95])
def test_a_fixed_line_with_even_noise_has_the_classical_intervals(level):
    rng = np.random.default_rng(2)
    x, new = rng.uniform(0, 5, 25), np.array([-3, 2, 9])
    y = x + rng.normal(size=25)
    line = stats.linregress(x, y)
    deviation = np.sqrt(np.sum((y - line.intercept - line.slope * x) ** 2) / 23)
    leverage = 1 / 25 + (new - x.mean()) ** 2 / np.sum((x - x.mean()) ** 2)
    results = run({"x": x, "y": y}, {"degree": 1, "lambda": 0})
    for interval, own_noise in [("observation", 1), ("curve", 0)]:
        middle, lower, upper = predictions(results, {"x": new}, level=level, interval=interval)
        reach = stats.t.ppf((1 + level) / 2, 23) * deviation * np.sqrt(own_noise + leverage)
        assert middle == approx(line.intercept + line.slope * new)
        assert upper - middle == approx(reach) and middle - lower == approx(reach)


def test_of_very_many_features_a_gap_in_the_one_that_matters_widens_the_interval():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(250, 1300))
    data = {f"x{n}": values for n, values in enumerate(x)} | {"y": 3 * x[-1] + 0.1 * rng.normal(size=1300)}
    results = run(data, {"degree": 1, "lambda": 1})
    new = {name: [0.0, 0.0] for name in data} | {"x0": [np.nan, 0], "x249": [0, np.nan]}
    _, lower, upper = predictions(results, new)
    assert (upper - lower) / 2 == approx([1.96 * 0.11, 1.96 * 3], rel=0.3)


def test_one_typo_does_not_bend_the_shape_of_the_noise():
    rng = np.random.default_rng(0)
    x = np.linspace(1, 5, 300)
    errors = rng.normal(0, x)
    errors[30] = 500
    shape = noise_shape(errors, {None: x}, [], np.arange(300), 0.02, Privacy(hides_rows=False))
    assert shape.factors[-1] > 2 * shape.factors[0]
