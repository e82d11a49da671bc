"""How often the verdict is right, on simulated problems whose true bias and variance are known.

python benchmarks/verdicts.py [SEED] [PROBLEMS]
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

import biasreport

# Each takes one array per feature.
SHAPES = [
    lambda a: 1.5 * a + 2,
    lambda a: np.exp(1.5 * a),
    lambda a: np.tanh(4 * a),
    lambda a: np.abs(a - 0.2),
    lambda a: np.cos(5 * a),
    lambda a: np.log(a + 1.1),
    lambda a, b: a * a - a * b,
    lambda a, b: np.hypot(a, b),
    lambda a, b: np.sin(2 * a) * np.cos(2 * b),
    lambda a, b, c: a + 2 * b - c,
    lambda a, b, c: np.maximum(a, 0) + b * c,
    lambda a, b, c, d: (a > 0.3) + b * b - d,
]


def true_verdict(rng, shape, rows, noise, degree, penalty):
    """From scikit-learn's fits to 25 fresh samples. None where neither part clearly dominates."""
    width = shape.__code__.co_argcount
    probe, predictions = rng.uniform(-1, 1, (300, width)), []
    for _ in range(25):
        x = rng.uniform(-1, 1, (rows, width))
        model = make_pipeline(PolynomialFeatures(degree), StandardScaler(), Ridge(penalty + 1e-12, solver="svd"))
        predictions.append(model.fit(x, shape(*x.T) + rng.normal(0, noise, rows)).predict(probe))
    centre = np.median(predictions, axis=0)
    bias = np.mean((centre - shape(*probe.T)) ** 2) / noise**2
    variance = np.median(np.mean((predictions - centre) ** 2, axis=1)) / noise**2
    if max(bias, variance) > max(1.5, 4 * min(bias, variance)):
        return "high_bias" if bias > variance else "high_variance"
    return "good_fit" if bias + variance < 0.1 else None


def trials(rng, problems, data):
    wanted = Counter(dict.fromkeys(["good_fit", "high_bias", "high_variance"], problems // 3))
    while wanted.total():
        shape = SHAPES[rng.integers(len(SHAPES))]
        width = shape.__code__.co_argcount
        rows, spread = int(rng.choice([20, 30, 60, 150, 500])), np.std(shape(*rng.uniform(-1, 1, (width, 500))))
        degree, penalty = int(rng.integers(1, [15, 8, 6, 5][width - 1])), float(rng.choice([0, 0, 0.1, 10, 1000]))
        noise = spread * rng.choice([0.05, 0.2, 0.6])
        if wanted[truth := true_verdict(rng, shape, rows, noise, degree, penalty)]:
            wanted[truth] -= 1
            x = rng.uniform(-1, 1, (rows, width))
            np.savez(data, X=x, y=shape(*x.T) + rng.normal(0, noise, rows))
            experiment = {"name": "trial", "degree": degree, "lambda": penalty}
            spec = {"dataset": {"path": data}, "split": {"test": "none"}, "experiments": [experiment]}
            yield truth, biasreport.run(spec).best.verdict


if __name__ == "__main__":
    seed, problems = [*map(int, sys.argv[1:]), *[0, 300][len(sys.argv) - 1 :]]
    with tempfile.TemporaryDirectory() as folder:
        counts = Counter(trials(np.random.default_rng(seed), problems, Path(folder, "data.npz")))
    for (truth, said), count in sorted(counts.items()):
        print(f"{count:4}  {truth:14} called {said}")
    right = sum(count for (truth, said), count in counts.items() if said == truth) / counts.total()
    unclear = sum(count for (_, said), count in counts.items() if said == "unclear") / counts.total()
    print(f"right {right:.1%}, unclear {unclear:.1%}, wrong {abs(1 - right - unclear):.1%}")
