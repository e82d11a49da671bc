"""What the tests of judgement share: problems whose truth is known. They use the public interface alone."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats

import biasreport

FIVE_FOLDS = {"validation": {"folds": 5, "repeats": 1}, "test": "none"}
AUTO = {"model": "auto"}
PROBES = 1000


def least_squares(degree):
    return {"degree": degree, "lambda": 0}


def run(table, *experiments, split=FIVE_FOLDS):
    """Runs experiments on columns in memory, of which y is the target."""
    named = [{"name": f"e{n}", **experiment} for n, experiment in enumerate(experiments)]
    return biasreport.run({"dataset": {"target": "y"}, "split": split, "experiments": named}, data=table)


def columns(x):
    return {f"x{n}": values for n, values in enumerate(x)}


def predict(results, x, **options):
    """The prediction, and its lower and upper bound, as (3, rows)."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # some rows lie beyond the training range
        table = results.predict(columns(x), **options)
    return np.array([np.asarray(table[name], float) for name in ("prediction", "lower", "upper")])


@dataclass(frozen=True)
class Truth:
    """How the target is distributed, given features that are uniform from −1 to 1."""

    target: Callable[..., Any]  # from one array for each feature, to a distribution of scipy.stats
    features: int = 1

    @classmethod
    def with_noise(cls, curve, noise):
        """A curve, plus normal noise with this standard deviation."""
        return cls(lambda *x: stats.norm(curve(*x), noise), curve.__code__.co_argcount)

    def table(self, rows, seed):
        rng = np.random.default_rng(seed)
        x = rng.uniform(-1, 1, (self.features, rows))
        return columns(x) | {"y": self.target(*x).rvs(random_state=rng)}

    @property
    def probes(self):
        """New rows, as (features, rows), in the order of the first feature."""
        x = np.random.default_rng(PROBES).uniform(-1, 1, (self.features, PROBES))
        return x[:, np.argsort(x[0])]

    def rmse(self, results):
        """The best experiment's true error on new rows."""
        target = self.target(*self.probes)
        prediction, _, _ = predict(results, self.probes)
        return np.sqrt(np.mean((prediction - target.mean()) ** 2 + target.var()))

    def error_over_noise(self, results):
        """It is 1 for a model that knows the truth."""
        return self.rmse(results) / np.sqrt(np.mean(self.target(*self.probes).var()))

    def tails(self, results, **options):
        """The exact chances that a new observation falls below its interval and above it, as (2, probes)."""
        target = self.target(*self.probes)
        _, lower, upper = predict(results, self.probes, **options)
        return np.array([target.cdf(lower), target.sf(upper)])

    def coverage(self, results, **options):
        """The exact chance that a new observation falls inside its interval, at each probe."""
        return 1 - self.tails(results, **options).sum(axis=0)
