"""A small benchmark of verdicts and of `model: auto`, on problems whose truth is known."""

import numpy as np
import pytest
from pytest import approx
from simulation import AUTO, Truth, least_squares, run

import biasreport


def chosen(results):
    return next(step.model for step in results.ladder if step.chosen)


def true_verdict(truth, samples, degree):
    """From the bias² and variance of NumPy's fits to fresh samples. It is None where the case is not clear."""
    (probes,) = truth.probes
    fits = np.array([np.polynomial.Legendre.fit(each["x0"], each["y"], degree)(probes) for each in samples])
    target, centre = truth.target(probes), np.median(fits, axis=0)
    bias = np.mean((centre - target.mean()) ** 2 / target.var())
    variance = np.median(np.mean((fits - centre) ** 2 / target.var(), axis=1))
    if bias > max(1.5, 4 * variance):
        return "high_bias"
    if variance > max(1.5, 4 * bias):
        return "high_variance"
    return "good_fit" if bias + variance < 0.1 else None


def test_nearly_all_clear_cases_get_the_right_verdict():
    curves = [lambda x: np.exp(1.5 * x), lambda x: np.tanh(4 * x), lambda x: np.cos(5 * x), lambda x: np.log(x + 1.1)]
    expected, given = [], []
    for seed, curve in enumerate(curves):
        truth = Truth.with_noise(curve, 0.12)
        for rows in (22, 60, 300):
            samples = [truth.table(rows, seed) for seed in range(1000, 1030)]
            verdicts = {degree: true_verdict(truth, samples, degree) for degree in (1, 3, 8, 14)}
            clear = {degree: verdict for degree, verdict in verdicts.items() if verdict}
            expected += clear.values()
            given += [each.verdict for each in run(truth.table(rows, seed), *map(least_squares, clear)).experiments]
    assert min(expected.count(verdict) for verdict in ("good_fit", "high_bias", "high_variance")) >= 5
    assert np.mean(np.array(given) == expected) >= 0.9


@pytest.mark.parametrize(
    "curve, noise, rows, most",
    [
        pytest.param(lambda x: np.sin(3 * x), 0.2, 100, 1.12, id="wave"),
        pytest.param(lambda x: np.exp(-40 * x**2), 0.05, 300, 1.12, id="peak"),
        pytest.param(lambda a, b, c: a * b + c**2, 0.1, 200, 1.12, id="products"),
        pytest.param(lambda a, b: np.abs(a) + np.tanh(6 * b), 0.1, 300, 1.15, id="additive"),
        pytest.param(lambda a, b: 1.0 * (a > 0.2) * (b > -0.3), 0.2, 500, 1.25, id="corner"),
        pytest.param(lambda a, b: 0 * a, 1, 100, 1.05, id="noise"),
    ],
)
def test_auto_comes_near_the_noise(curve, noise, rows, most):
    truth = Truth.with_noise(curve, noise)
    results = run(truth.table(rows, seed=0), AUTO)
    assert truth.error_over_noise(results) < most
    assert results.best.verdict == "good_fit"


def test_a_line_stays_a_line():
    line, plane = Truth.with_noise(lambda x: x, 0.2), Truth.with_noise(lambda a, b, c: a + b - c, 0.3)
    cases = [(line, 15), (line, 40), (line, 300), (plane, 60)]
    steps = [chosen(run(truth.table(rows, seed), AUTO)) for truth, rows in cases for seed in range(3)]
    assert steps.count("line") >= len(steps) - 1


def test_a_large_gain_on_few_rows_is_taken():
    """The best line's error is over three times the noise, but a paired test on ten rows often cannot confirm that."""
    truth = Truth.with_noise(lambda x: np.sin(3 * x), 0.15)
    errors = [truth.error_over_noise(run(truth.table(10, seed), AUTO)) for seed in range(12)]
    assert np.median(errors) < 2


def as_experiment(step):
    setting = {key: int(value) if value.is_integer() else value for key, value in step.setting.items()}
    return {"model": step.model, **setting}


def test_a_step_that_lost_the_first_look_shows_about_its_full_cost():
    table = Truth.with_noise(lambda a, b: np.sin(3 * a * b), 0.1).table(5000, seed=0)
    estimated = [step for step in run(table, AUTO).ladder if step.estimated and step.model in ("spline", "trees")]
    assert estimated
    in_full = run(table, *map(as_experiment, estimated)).experiments
    for step, experiment in zip(estimated, in_full, strict=True):
        assert step.validation_cost == approx(experiment.selected.validation_cost, rel=0.15)


def test_a_clear_slope_on_few_rows_is_seldom_called_a_constant():
    def is_constant(seed):
        x, noise = np.random.default_rng(seed).normal(size=(2, 15))
        return (
            biasreport.run({"dataset": {"target": "y"}}, data={"x": x, "y": 1.1 * x + noise}).best.selected.degree == 0
        )

    assert sum(map(is_constant, range(12))) <= 3
