"""The verdict on tables that are built to lie on either side of its boundaries."""

import numpy as np
import pytest
from pytest import approx
from simulation import Truth, least_squares, run

NOISE = 0.1
LINE = Truth.with_noise(lambda x: x, NOISE)


def bent_line(rows, ratio, seed=0):
    """A parabola on which a line's squared residuals are exactly `ratio` times those of the parabola itself."""
    rng = np.random.default_rng(seed)
    x = rng.permutation(np.linspace(-1, 1, rows))
    orthonormal, _ = np.linalg.qr(np.column_stack([np.ones(rows), x, x**2, rng.normal(size=rows)]))
    bend, noise = orthonormal.T[2:] * NOISE * np.sqrt(rows)
    return {"x": x, "y": x + np.sqrt(ratio - 1) * bend + noise}


@pytest.mark.parametrize(
    "rows, ratio, verdict",
    [
        (2000, 1.0, "good_fit"),
        (2000, 1.06, "good_fit"),  # the bend is certain, but too small to matter
        (2000, 1.3, "high_bias"),  # a ratio that could be luck on few rows, which the paired test confirms here
        (2000, 2.0, "high_bias"),
        (2000, 1000, "high_bias"),
        (200, 1.03, "good_fit"),
        (200, 1.8, "high_bias"),
        (30, 1.0, "good_fit"),
        (30, 4.0, "high_bias"),
    ],
)
def test_a_line_that_costs_a_known_multiple_of_the_floor(rows, ratio, verdict):
    line = run(bent_line(rows, ratio), least_squares(1)).best
    assert line.verdict == verdict
    if rows >= 200:
        assert line.evidence.ratio == approx(ratio, rel=0.08)


def test_a_slight_bend_on_few_rows_is_seldom_called_bias():
    verdicts = [run(bent_line(20, 1.15, seed), least_squares(1)).best.verdict for seed in range(6)]
    assert verdicts.count("good_fit") + verdicts.count("unclear") >= 5


def test_a_handful_of_rows_gets_no_verdict():
    assert run(bent_line(8, 1.0), least_squares(1)).best.verdict == "unclear"


def test_twice_the_floor_is_no_good_fit_even_where_no_test_can_confirm_it():
    """An overfitted curve loses on a few rows at the ends, so a paired test has little power."""
    overfitted = [least_squares(degree) for degree in (4, 5, 6)]
    experiments = [each for seed in range(6) for each in run(LINE.table(24, seed), *overfitted).experiments]
    verdicts = [each.verdict for each in experiments if each.evidence.ratio > 1.8]
    assert len(verdicts) >= 5
    assert "good_fit" not in verdicts
    assert verdicts.count("high_variance") >= 0.7 * len(verdicts)


def test_an_excess_is_bias_or_variance_by_what_endless_rows_would_leave():
    wave = Truth.with_noise(lambda x: np.sin(3 * x), NOISE)
    stiff, shrunk, wild = least_squares(1), {"degree": 5, "lambda": 1000}, least_squares(16)
    few = run(wave.table(30, seed=0), stiff, shrunk, wild).experiments
    many = run(wave.table(2000, seed=0), stiff, wild).experiments
    assert [each.verdict for each in few] == ["high_bias", "high_bias", "high_variance"]
    assert [each.verdict for each in many] == ["high_bias", "good_fit"]


def test_least_squares_with_half_as_many_terms_as_rows_has_high_variance():
    """With p terms and n rows, it costs about 1 + p / (n − p) times the noise, and has no bias."""
    plane = Truth.with_noise(lambda a, b, c: a + b - c, NOISE)
    right, wide = run(plane.table(140, seed=0), least_squares(1), least_squares(5)).experiments  # 4 and 56 terms
    assert (right.verdict, wide.verdict) == ("good_fit", "high_variance")
