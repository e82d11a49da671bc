"""Tables in which a few rows matter most: rare events, one mistyped value, and a weak line. Their truth is known."""

import argparse
import time
import warnings

import numpy as np
from problems import named
from scipy.special import expit, xlogy
from timing import print_row

import biasreport

NEW_ROWS = 300_000
# Each is a number of rows, and the log odds of a typical row.
RARE_EVENTS = [(3_000, -4.5), (25_000, -6), (150_000, -7), (500_000, -8.5)]
TYPO_ROWS = [20_000, 200_000]
NOISE = 0.5
WEAK_LINES = [(40, 0), (15, 1.1), (40, 0.6), (100, 0.3)]  # rows, and the slope in units of the noise
QUICK_TRIALS = 30


def run(x, y):
    """`auto`, with its seconds."""
    start = time.perf_counter()
    results = biasreport.run({"dataset": {"target": "y"}}, data=named(x) | {"y": y})
    return results, time.perf_counter() - start


def log_loss(probability, predicted):
    """That which rows with these true probabilities have on average."""
    return -np.mean(xlogy(probability, predicted) + xlogy(1 - probability, 1 - predicted))


def rare_events(rng, rows, log_odds):
    """The share of the truth's gain on guessing, in log loss, that the model gets."""

    def probability(x):
        return expit(log_odds + 1.2 * x[0] + 0.8 * np.minimum(x[1] ** 2 - 1, 3) + 0.7 * x[2] * x[3])

    x, new = rng.normal(size=(6, rows)), rng.normal(size=(6, NEW_ROWS))
    y, true = rng.random(rows) < probability(x), probability(new)
    results, seconds = run(x, y)
    guessed, ours = log_loss(true, true.mean()), log_loss(true, np.asarray(results.predict(named(new))["prediction"]))
    return y.mean(), (guessed - ours) / (guessed - log_loss(true, true)), seconds


def typo(rng, rows, column):
    """One value of a feature or the target is 30,000. Gives the RMSE over the noise, and whether a finding tells."""

    def truth(x):
        return np.sin(2 * x[0]) + x[1]

    x, new = rng.normal(size=(3, rows)), rng.normal(size=(3, NEW_ROWS))
    y = truth(x) + rng.normal(0, NOISE, rows)
    (y if column == "target" else x[1])[rng.integers(rows)] = 30_000
    results, seconds = run(x, y)
    misses = np.asarray(results.predict(named(new))["prediction"]) - truth(new)
    codes = {each.code for each in [*results.findings, *results.best.findings]}
    is_told = bool(codes & {"outlier", "extrapolation"}) or results.best.error.test_is == "worse"
    return np.sqrt(1 + np.mean(misses**2) / NOISE**2), is_told, seconds


def weak_line(rng, rows, slope):
    """Gives whether `auto` keeps the mean, and its RMSE over the noise."""
    x = rng.normal(size=(1, rows))
    results, _ = run(x, slope * x[0] + rng.normal(size=rows))
    misses = np.asarray(results.predict(named(x))["prediction"]) - slope * x[0]
    return results.best.selected.degree == 0, np.sqrt(1 + np.mean(misses**2))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=5, help="for each line")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)  # `predict` notes the rows beyond the training range
    rng, trials = np.random.default_rng(arguments.seed), range(arguments.trials)
    for rows, log_odds in RARE_EVENTS:
        share, gain, seconds = np.array([rare_events(rng, rows, log_odds) for _ in trials]).T
        scores = f"{gain.mean():.0%}", f"{gain.min():.0%}"
        print_row(f"{rows:,}", f"{share.mean():.1%}", *scores, f"{seconds.mean():.1f}")
    for column in ("feature", "target"):
        for rows in TYPO_ROWS:
            ratio, is_told, seconds = np.array([typo(rng, rows, column) for _ in trials]).T
            print_row(f"{rows:,}", column, f"{ratio.max():.2f}", f"{is_told.mean():.0%}", f"{seconds.mean():.1f}")
    for rows, slope in WEAK_LINES:
        is_constant, ratio = np.array([weak_line(rng, rows, slope) for _ in range(QUICK_TRIALS)]).T
        print_row(str(rows), str(slope), f"{is_constant.mean():.0%}", f"{ratio.mean():.2f}")
