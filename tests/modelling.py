"""What the tests of models and of the analysis share: small tables, and ways to run them."""

import warnings

import numpy as np

import biasreport

# A quick experiment for each family, on the columns a and b. The properties of every family are tested on these.
EXPERIMENT_OF = {
    "polynomial": {"model": "polynomial", "degree": [1, 3], "lambda": [0, 1], "center": True},
    "spline": {"model": "spline", "knots": [4, 8], "lambda": [1, 100]},
    "trees": {"model": "trees", "leaves": 4, "rounds": [5, 20]},
    "gaussian_process": {"model": "gaussian_process", "lambda": [1, 100]},
    "blend": {"model": "blend"},
    "formula": {"model": "formula", "formula": "p + q * a + r * b + s * a * b", "parameters": dict.fromkeys("pqrs", 1)},
}
THREE_FOLDS = {"validation": {"folds": 3, "repeats": 1}}


def rows_of(seed, rows=80):
    rng = np.random.default_rng(seed)
    a, b = rng.uniform(0.5, 3, (2, rows))
    return {"a": a, "b": b, "y": 2 + np.sin(2 * a) + a * b + rng.normal(0, 0.2, rows)}


def spec_of(experiment, dataset=(), split=THREE_FOLDS, **keys):
    experiments = [{"name": "e", **experiment}]
    return {"dataset": {"target": "y", **dict(dataset)}, "split": split, "experiments": experiments, **keys}


def run(columns, experiment, overrides=(), **keys):
    """Runs one experiment on columns in memory, of which y is the target."""
    return biasreport.run(spec_of(experiment, **keys), data=columns, overrides=overrides)


def follow(columns, experiment, **keys):
    """The results before and after each next step. Each step must give its cost, and the third must be the last."""
    overrides, history = [], [run(columns, experiment, **keys)]
    while step := history[-1].experiments[0].next_step:
        assert len(history) <= 3, overrides
        overrides += step.set
        history.append(run(columns, experiment, overrides, **keys))
        cost = history[-1].experiments[0].selected.validation_cost
        assert abs(cost - step.validation_cost) <= 1e-6 * cost, (overrides, cost, step.validation_cost)
    return history


def costs(results):
    return np.array([(point.train_cost, point.validation_cost) for point in results.best.grid])


def codes(results):
    return {finding.code for finding in [*results.findings, *results.best.findings]}


def predictions(results, columns, **options):
    """The prediction, and its lower and upper bound, as (3, rows)."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # the counts of filled rows
        table = results.predict(columns, **options)
    return np.array([np.asarray(table[name], float) for name in ("prediction", "lower", "upper")])
