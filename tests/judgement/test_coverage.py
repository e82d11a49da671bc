"""Each interval holds the truth as often as it says: no less, and not much more."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from simulation import AUTO, FIVE_FOLDS, Truth, least_squares, predict, run

LINE = Truth.with_noise(lambda x: 2 * x, 0.5)

SAMPLES = 30


@pytest.fixture(scope="module")
def lines():
    """Lines on fresh samples, each with 60 rows to validate and 60 to test."""
    return [run(LINE.table(120, seed), least_squares(1), split=FIVE_FOLDS | {"test": 0.5}) for seed in range(SAMPLES)]


@pytest.mark.parametrize("field", ["validation_rmse_interval", "test_rmse_interval"])
def test_the_interval_of_the_typical_error(lines, field):
    lower, upper = np.transpose([getattr(results.best.selected, field) for results in lines])
    true_error = np.array([LINE.rmse(results) for results in lines])
    assert np.mean((lower <= true_error) & (true_error <= upper)) >= 0.85
    # So few samples cannot show that it covers too much. But for normal errors, χ² says how wide it should be.
    least, most = np.sqrt(stats.chi2.interval(0.95, 60))
    assert np.mean(np.log(upper / lower)) == approx(np.log(most / least), rel=0.2)


def test_heavy_tails_widen_the_interval_of_the_typical_error():
    """The logarithm of an RMSE has the variance (kurtosis − 1) / 4n, and Laplace's kurtosis is 6."""
    table = Truth(lambda x: stats.laplace(x, 0.3)).table(4000, seed=0)
    selected = run(table, least_squares(1), split=FIVE_FOLDS | {"test": 0.5}).best.selected
    for lower, upper in (selected.validation_rmse_interval, selected.test_rmse_interval):
        assert np.log(upper / lower) == approx(2 * 1.96 * np.sqrt(5 / (4 * 2000)), rel=0.25)


@pytest.mark.parametrize("level", [0.5, 0.95])
def test_classical_prediction_intervals(lines, level):
    coverage = np.mean([LINE.coverage(results, level=level) for results in lines])
    assert coverage == approx(level, abs={0.5: 0.03, 0.95: 0.015}[level])


@pytest.mark.parametrize("level, tolerance", [(0.5, 0.17), (0.95, 0.07)])
def test_the_interval_of_the_curve(lines, level, tolerance):
    curve = LINE.target(*LINE.probes).mean()
    bounds = np.array([predict(results, LINE.probes, interval="curve", level=level) for results in lines])
    _, lower, upper = bounds.transpose(1, 0, 2)
    assert np.mean((lower <= curve) & (curve <= upper)) == approx(level, abs=tolerance)


@pytest.mark.parametrize(
    "truth, experiment",
    [
        pytest.param(Truth(lambda x: stats.norm(2 * x, 0.3 + 0.2 * x)), {"degree": [1, 2, 3]}, id="uneven"),
        pytest.param(Truth(lambda x: stats.gamma(3, 2 * x, 0.2)), {"degree": [1, 2, 3]}, id="skewed"),
        pytest.param(
            Truth(lambda x: stats.lognorm(0.4, 0, np.exp(2 * x))), {"degree": 1, "log_target": True}, id="log"
        ),
        pytest.param(Truth(lambda x: stats.lognorm(0.4, 0, np.exp(2 * x))), AUTO, id="auto"),
        pytest.param(
            Truth.with_noise(lambda a, b: (a > 0) + b, 0.3), {"model": "trees", "leaves": 4, "rounds": 60}, id="trees"
        ),
    ],
)
def test_prediction_intervals_in_each_third_of_the_range_and_in_each_tail(truth, experiment):
    fits = [run(truth.table(800, seed), experiment) for seed in range(2)]
    tails = np.mean([truth.tails(results) for results in fits], axis=0)
    by_third = [1 - third.mean() for third in np.array_split(tails.sum(axis=0), 3)]
    assert by_third == approx([0.95] * 3, abs=0.025)
    assert tails.mean(axis=1) == approx([0.025] * 2, abs=0.015)
    assert np.mean([truth.coverage(results, level=0.5) for results in fits]) == approx(0.5, abs=0.05)


WAVE = Truth.with_noise(lambda x: np.sin(3 * x), 0.3)
WIDE_SEARCH = {"degree": [1, 2, 3, 4, 5, 6, 7], "lambda": [0.001, 0.01, 0.1, 1, 10]}
FEW_ROWS = 15


@pytest.fixture(scope="module")
def searches():
    return [run(WAVE.table(FEW_ROWS, seed), WIDE_SEARCH) for seed in range(SAMPLES)]


def test_prediction_intervals_after_a_wide_search_on_few_rows(searches):
    assert np.mean([WAVE.coverage(results) for results in searches]) == approx(0.95, abs=0.035)
    assert np.mean([WAVE.coverage(results, level=0.8) for results in searches]) == approx(0.8, abs=0.08)


def test_a_setting_that_won_a_search_has_wider_intervals_than_if_it_had_been_given(searches):
    """The winner's errors on the rows that chose it are partly luck."""

    def width(results):
        _, lower, upper = predict(results, WAVE.probes)
        return np.median(upper - lower)

    ratios = []
    for seed, searched in enumerate(searches[:8]):
        winner = searched.best.selected
        given = run(WAVE.table(FEW_ROWS, seed), {"degree": winner.degree, "lambda": winner.penalty})
        ratios.append(width(searched) / width(given))
    assert 1.03 < np.mean(ratios) < 1.4
