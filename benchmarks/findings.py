"""How often findings are raised where they should be and where they should not, and how often `diff` cries wolf."""

import argparse
from collections import Counter
from functools import partial

import numpy as np
from problems import REPLICATES, Problem
from scipy.signal import lfilter

import biasreport

SIZES = [30, 60, 150, 500]
NOISE_SHARES = [0.05, 0.2, 0.6]
AUTO = {"model": "auto"}
LINE = {"degree": 1, "lambda": 0}
PLAIN_SPEC = {"dataset": {"target": "y"}}


def codes(spec, table):
    """Those of the data's findings and of the best experiment's."""
    results = biasreport.run(spec, data=table)
    return {finding.code for finding in [*results.findings, *results.best.findings]}


def drawn(condition, sizes, rng):
    """A random problem under this condition."""
    problem = Problem.draw(rng, condition, sizes, NOISE_SHARES)
    return codes(problem.spec(AUTO), problem.table(rng))


def one_outlier(rng):
    """One of 30 or 60 rows is off by eight times the noise."""
    problem = Problem.draw(rng, "even", [30, 60], NOISE_SHARES)
    table = problem.table(rng)
    table["y"][rng.integers(problem.rows)] += 8 * problem.noise
    return codes(problem.spec(AUTO), table)


def bent_standards(rng):
    """A line through eight standards, whose true curve bends away from it by up to three times the noise."""
    x = np.repeat(np.linspace(-1, 1, 8), REPLICATES)
    y = 40 * x + 6 * x**2 + rng.normal(size=len(x))
    return codes(PLAIN_SPEC | {"experiments": [{"name": "line", **LINE}]}, {"x": x, "y": y})


def subjects(own_effect, rng):
    """40 subjects of 12 rows, in a spec that does not name them. Their three traits tell them apart."""
    subject = np.repeat(np.arange(40), 12)
    age, height, weight, effect = rng.normal(size=(4, 40))[:, subject]
    dose, noise = rng.normal(size=(2, len(subject)))
    y = age + dose + own_effect * effect + noise / 2
    names = np.char.add("s", subject.astype(str))
    return codes(PLAIN_SPEC, {"subject": names, "age": age, "height": height, "weight": weight, "dose": dose, "y": y})


def series(is_walk, rng):
    """200 numbered days of a random walk, or of a smooth curve with noise."""
    day, noise = np.arange(200.0), rng.normal(size=200)
    y = noise.cumsum() if is_walk else 5 * np.sin(day / 30) + noise
    return codes(PLAIN_SPEC, {"day": day, "y": y})


def leak(rng):
    """One of three features is the target's logarithm, to three decimals."""
    a, b, noise = rng.normal(size=(3, 100))
    y = np.exp((a + b + noise) / 3)
    return codes(PLAIN_SPEC, {"a": a, "b": b, "c": np.log(y).round(3), "y": y})


def in_few_blocks(kind, growth, rng):
    """300 rows in time order, or in 12 groups. The noise lingers, and grows so many times along the feature."""
    x, noise = rng.uniform(size=300), lfilter([0.8], [1, -0.6], rng.normal(size=300))
    key = np.arange(300) // (25 if kind == "group" else 1)
    spec = {"dataset": {"target": "y", "features": ["x"]}, "split": {kind: "key"}}
    table = {"x": x, "key": key, "y": 20 * x + noise * growth**x}
    return codes(spec | {"experiments": [{"name": "line", **LINE}]}, table)


def swapped_feature(kind, rng):
    """Two features explain the target equally well, so swapping one for the other changes nothing real."""
    key = np.arange(600)
    a, b, noise = rng.normal(size=(3, len(key)))
    split = {"test": "none"}
    if kind == "group":
        key = key // 20
        a, b, noise = np.array([a, b, noise]) / 2 + rng.normal(size=(3, 30))[:, key]
        split["group"] = "key"
    if kind == "time":
        a, b, noise = lfilter([0.6], [1, -0.8], [a, b, noise])
        split["time"] = "key"
    table = {"a": a, "b": b, "key": key, "y": a + b + noise}

    def run(feature):
        dataset = {"target": "y", "features": [feature]}
        return biasreport.run({"dataset": dataset, "split": split, "experiments": [{"name": "e", **LINE}]}, data=table)

    is_confirmed = biasreport.diff(run("a"), run("b")).best.assessment != "within_noise"
    return {"a confirmed change"} if is_confirmed else set()


# Each is a trial, and the finding that it should raise, if any.
CASES = {
    "even": (partial(drawn, "even", SIZES), None),
    "replicates": (partial(drawn, "replicates", SIZES), None),
    "groups": (partial(drawn, "groups", SIZES), None),
    "heavy-tailed": (partial(drawn, "heavy-tailed", SIZES), None),
    "alike-subjects": (partial(subjects, 0), None),
    "smooth-series": (partial(series, False), None),
    "uneven": (partial(drawn, "uneven", [150, 500]), "uneven_noise"),
    "outlier": (one_outlier, "outlier"),
    "bent-standards": (bent_standards, "lack_of_fit"),
    "unlike-subjects": (partial(subjects, 1), "grouped_rows"),
    "random-walk": (partial(series, True), "ordered_rows"),
    "leak": (leak, "target_leak"),
    "diff-plain": (partial(swapped_feature, "plain"), None),
    "diff-groups": (partial(swapped_feature, "group"), None),
    "diff-time": (partial(swapped_feature, "time"), None),
    "even-in-time": (partial(in_few_blocks, "time", 1), None),
    "even-in-groups": (partial(in_few_blocks, "group", 1), None),
    "uneven-in-time": (partial(in_few_blocks, "time", 20), "uneven_noise"),
    "uneven-in-groups": (partial(in_few_blocks, "group", 20), "uneven_noise"),
}


def print_rates(name, expected, raised):
    """`raised` holds each trial's codes."""
    found = f"{expected} in {np.mean([expected in each for each in raised]):.0%}; " if expected else ""
    others = [each - {expected} for each in raised]
    counts = Counter(code for each in others for code in each)
    which = "".join(f", {code} {count}" for code, count in sorted(counts.items()))
    print(f"{name}: {found}unexpected in {np.mean([bool(each) for each in others]):.0%}{which}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=CASES, help=", ".join(CASES))
    parser.add_argument("--trials", type=int, default=60, help="for each case")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for name in arguments.cases:
        trial, expected = CASES[name]
        rng = np.random.default_rng([arguments.seed, list(CASES).index(name)])
        print_rates(name, expected, [trial(rng) for _ in range(arguments.trials)])
