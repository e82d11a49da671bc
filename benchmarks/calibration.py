"""How often a calibration's limits and intervals keep their word, and how well it chooses its curve.

python benchmarks/calibration.py [CALIBRATIONS] [SEED]
"""

import sys
import warnings
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

import biasreport
from biasreport.report.words import short_model

READINGS = 200  # of each kind of unknown, for each calibration
REPLICATES = 3
DECADES = np.array([0, 0.5, 1.5, 5, 15, 50, 150, 500])


def sigmoid(x):
    return 0.05 + 3 * x**1.2 / (x**1.2 + 20**1.2)


@dataclass(frozen=True)
class Assay:
    """A true curve with its noise, and how it is fitted."""

    standards: np.ndarray
    curve: Callable
    noise: Callable
    experiment: dict = field(default_factory=dict)
    weights: str | None = None  # or "offered", to take the report's own

    def read(self, x, rng):
        return self.curve(x) + self.noise(x) * rng.normal(size=np.shape(x))

    def calibrate(self, rng, split=None):
        x = np.repeat(self.standards, REPLICATES)
        table = {"x": x, "y": self.read(x, rng)}

        def run(weights):
            spec = {"dataset": {"target": "y", "weights": weights}, "calibration": True, "split": split}
            return biasreport.run(spec | {"defaults": self.experiment}, data=table)

        if self.weights == "offered":
            return run(run(None).best.calibration.better_weights)
        return run(self.weights)


LINE = {"degree": 1}
ASSAYS = {
    "line": Assay(np.arange(8.0), lambda x: 1 + 2 * x, lambda x: 0.2, LINE),
    "weighted line": Assay(DECADES, lambda x: 1 + 2 * x, lambda x: 0.1 * (x + 1), LINE, "1 / (x + 1)^2"),
    "offered weights": Assay(DECADES, lambda x: 1 + 2 * x, lambda x: 0.1 * (x + 2), LINE, "offered"),
    "offered weights, no blank": Assay(DECADES[1:], lambda x: 1 + 2 * x, lambda x: 0.1 * (x + 2), LINE, "offered"),
    "sigmoid": Assay(DECADES, sigmoid, lambda x: 0.02, {"curve": "logistic4"}),
    "background": Assay(DECADES, lambda x: 0.03 + 3 * x / (200 + x), lambda x: 0.02, {"curve": "saturation"}),
}
SHAPES = {
    "line": Assay(DECADES, lambda x: 1 + 2 * x, lambda x: 2),
    "parabola": Assay(np.arange(8.0), lambda x: 1 + 2 * x - 0.08 * x**2, lambda x: 0.05),
    "logarithm": Assay(10.0 ** np.arange(1, 7), lambda x: 38 - 3.32 * np.log10(x), lambda x: 0.2),
    "saturation": Assay(DECADES, lambda x: 3 * x / (20 + x), lambda x: 0.02),
    "sigmoid": Assay(DECADES, sigmoid, lambda x: 0.02),
}


def rates(assay, rng):
    """For one calibration, the share of new readings on which each claim fails or holds."""
    results = assay.calibrate(rng, split={"validation": "none"})
    found = results.best.calibration

    def invert(x, readings=1):
        names = np.repeat(np.arange(READINGS), readings)
        return results.invert({"name": names, "y": assay.read(np.full(len(names), x), rng)}, by="name")

    def covered(x):
        out = invert(x)
        return np.mean((out["lower"] <= x) & (x <= out["upper"]))

    quantified = invert(found.quantification_limit)["estimate"] / found.quantification_limit
    return {
        "a blank is detected": 1 - np.mean(invert(0)["below_decision_limit"]),
        "a mean of 3 blanks is detected": 1 - np.mean(invert(0, readings=3)["below_decision_limit"]),
        "the detection limit is missed": np.mean(invert(found.detection_limit)["below_decision_limit"]),
        "the quantification limit is within a third": np.mean(np.abs(quantified - 1) <= 1 / 3),
        **{f"the interval holds standard {n}": covered(assay.standards[n]) for n in (2, 4, -2, -1)},
    }


def mean_rates(assay, calibrations, seed=0):
    rng = np.random.default_rng(seed)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # such as that a blank lies under the sigmoid's bottom
        runs = [rates(assay, rng) for _ in range(calibrations)]
    return {claim: float(np.mean([run[claim] for run in runs])) for claim in runs[0]}


def main(calibrations=100, seed=0):
    for name, assay in ASSAYS.items():
        print(name)
        for claim, rate in mean_rates(assay, calibrations, seed).items():
            print(f"  {claim}: {rate:.1%}")
    for name, assay in SHAPES.items():
        rng = np.random.default_rng(seed)
        chosen = Counter(short_model(assay.calibrate(rng).best) for _ in range(calibrations // 4))
        print(f"the curve chosen for a true {name}:", dict(chosen.most_common()))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
