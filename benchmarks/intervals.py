"""How often the 95% intervals hold: those of a new observation, and that of the typical error on grouped rows."""

import argparse
import warnings

import numpy as np
from problems import CONDITIONS, Problem, named

import biasreport

SIZES = [60, 150, 500]
NOISE_SHARES = [0.2, 0.6]
NEW_ROWS = 1500
THIRDS = [-1 / 3, 1 / 3]
GROUPINGS = [(6, 0.5), (15, 0.8), (40, 0), (40, 0.5)]  # groups, and the share of the noise's variance that each shares
ROWS_A_GROUP = 20

# Each is a condition, the experiment, and the numbers of rows.
CASES = {condition: (condition, {"model": "auto"}, SIZES) for condition in CONDITIONS} | {
    "20 rows": ("even", {"model": "auto"}, [20]),
    "polynomial": ("uneven", {"model": "polynomial"}, SIZES),
    "spline": ("uneven", {"model": "spline"}, SIZES),
    "trees": ("uneven", {"model": "trees"}, SIZES),
}


def coverage(rng, condition, experiment, sizes):
    """Of one problem: the share of new rows inside their intervals, overall and then by third."""
    problem = Problem.draw(rng, condition, sizes, NOISE_SHARES)
    results = biasreport.run(problem.spec(experiment), data=problem.table(rng))
    x, y = problem.new_rows(rng, NEW_ROWS)
    predicted = results.predict(named(x))
    inside = (predicted["lower"] <= y) & (y <= predicted["upper"])
    third = np.digitize(x[0], THIRDS)
    return [inside.mean(), *(inside[third == each].mean() for each in np.unique(third))]


def error_interval(rng, groups, shared):
    """Of a line on grouped rows: whether the typical error's interval holds the true one, and its ends' ratio."""
    group = np.repeat(np.arange(groups), ROWS_A_GROUP)
    x, own = rng.normal(size=(2, len(group)))
    y = x + np.sqrt(shared) * rng.normal(size=groups)[group] + np.sqrt(1 - shared) * own
    spec = {"dataset": {"target": "y"}, "split": {"group": "group"}, "defaults": {"degree": 1, "lambda": 0}}
    best = biasreport.run(spec, data={"x": x, "y": y, "group": group}).best
    intercept, slope = (each.value for each in best.selected.coefficients)
    true = np.sqrt(1 + intercept**2 + (slope - 1) ** 2)
    return best.error.lower <= true <= best.error.upper, best.error.upper / best.error.lower


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=CASES, help=", ".join(CASES))
    parser.add_argument("--problems", type=int, default=60, help="for each case")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)  # `predict` notes the rows beyond the training range
    for name in arguments.cases:
        rng = np.random.default_rng([arguments.seed, list(CASES).index(name)])
        shares = np.array([coverage(rng, *CASES[name]) for _ in range(arguments.problems)])
        overall, *thirds = shares.mean(axis=0)
        error = shares[:, 0].std(ddof=1) / np.sqrt(len(shares))
        by_third = ", ".join(f"{share:.1%}" for share in thirds)
        print(f"{name}: {overall:.1%} ± {error:.1%}; by third {by_third}", flush=True)
    rng = np.random.default_rng(arguments.seed)
    for groups, shared in GROUPINGS:
        holds, ratio = np.mean([error_interval(rng, groups, shared) for _ in range(arguments.problems)], axis=0)
        print(f"the typical error, {groups} groups that share {shared:.0%}: {holds:.0%}, ends {ratio:.2f} times apart")
