"""`model: auto` takes the simplest step that fits."""

import numpy as np
import pytest
from modelling import run

AUTO = {"model": "auto"}


def chosen(results):
    return next(step for step in results.ladder if step.chosen)


@pytest.mark.parametrize("rows, features", [(12, 1), (40, 1), (600, 1), (40, 3), (400, 5)])
@pytest.mark.parametrize("seed", range(2))
def test_a_true_line_stays_a_line(rows, features, seed):
    rng = np.random.default_rng(seed)
    x = rng.uniform(1, 5, (features, rows))
    data = {f"x{n}": values for n, values in enumerate(x)} | {"y": x.sum(axis=0) + rng.normal(0, 0.4, rows)}
    results = run(data, AUTO, split=None)
    assert (chosen(results).model, results.best.selected.degree, results.best.next_step) == ("line", 1, None)


SHAPES = {
    "mean": lambda a, b: 0 * a,
    "polynomial": lambda a, b: a * b + a**2,
    "spline": lambda a, b: np.exp(-40 * a**2) + np.abs(b),
    "trees": lambda a, b: 1.0 * (a > 0.2) * (b > -0.3),
}


@pytest.mark.parametrize("step", SHAPES)
def test_each_step_wins_on_its_own_shape(step):
    rng = np.random.default_rng(0)
    a, b = rng.uniform(-1, 1, (2, 500))
    results = run({"a": a, "b": b, "y": SHAPES[step](a, b) + rng.normal(0, 0.05, 500)}, AUTO)
    heaviest = next((each.step for each in results.best.model.members if each.weight > 0.5), None)
    assert step in (chosen(results).model, heaviest)
    assert results.best.selected.validation_cost == chosen(results).validation_cost


def test_a_power_law_gets_its_logarithms():
    rng = np.random.default_rng(1)
    a, b = rng.lognormal(0, 1, (2, 300))
    results = run({"a": a, "b": b, "y": a**0.8 / b**0.5 * rng.lognormal(0, 0.05, 300)}, AUTO)
    assert chosen(results).logs == ["a", "b", "y"]
    assert results.best.selected.validation_cost < 0.02 * results.best.evidence.mean_cost


def test_a_large_table_is_not_cheap_for_having_a_small_sample():
    rng = np.random.default_rng(0)
    a, b, noise = rng.normal(size=(3, 50_000))
    results = run({"a": a, "b": b, "y": a + b + noise}, {"degree": 1})
    assert [step.model for step in results.ladder] == ["mean", "line", "polynomial"]


def test_no_gaussian_process_is_tried_on_hundreds_of_levels():
    rng = np.random.default_rng(0)
    shop, x = rng.integers(450, size=3000), rng.normal(size=3000)
    results = run({"shop": [f"s{n}" for n in shop], "x": x, "y": x + np.sin(shop)}, {"model": "auto"})
    assert {step.model for step in results.ladder} & {"spline", "gaussian_process"} == {"spline"}
