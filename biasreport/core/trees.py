"""Gradient-boosted trees: the reference that is not a polynomial.

They are oblivious trees on binned inputs, so each level of every fold's tree is a few NumPy calls. That takes less time
than importing a boosting library, and needs no OpenMP runtime.
"""

import numpy as np

BINS = 64
ROUNDS = 120
RATE = 0.3
PATIENCE = 8
LEAF_PENALTY = 2.0


def boosted_cost(
    inputs: np.ndarray, y: np.ndarray, weight: np.ndarray, train: np.ndarray, scored: np.ndarray, to_beat: float
) -> float:
    """The mean validation cost at the best number of rounds. `train` and `scored` are flags, as (folds, rows)."""
    folds, width = len(train), len(inputs)
    ranks = np.array([np.searchsorted(np.sort(values), values) for values in inputs])
    bins = ranks * BINS // len(y)
    depth = int(np.clip(np.log2(train[0].sum() / 20), 2, 5))
    fold, row = np.nonzero(train)
    cell = bins[:, row] + BINS * np.arange(width)[:, None]
    share = scored * weight / (scored @ weight)[:, None] / folds
    mass = weight[row] / weight.mean()
    predicted = np.repeat((train @ (weight * y) / (train @ weight))[:, None], len(y), axis=1)
    masses, costs = np.tile(mass, width), [np.inf]
    for _ in range(ROUNDS):
        pull = mass * (y[row] - predicted[fold, row])
        pulls = np.tile(pull, width)
        leaf = np.repeat(np.arange(folds)[:, None], len(y), axis=1)
        for level in range(depth):
            index = (cell + leaf[fold, row] * (width * BINS)).ravel()
            feature, cut = _best_cuts(index, pulls, masses, (folds, 2**level, width, BINS))
            leaf = 2 * leaf + (bins[feature] > cut[:, None])
        sums, sizes = (np.bincount(leaf[fold, row], each, folds * 2**depth) for each in (pull, mass))
        predicted += RATE * (sums / (sizes + LEAF_PENALTY))[leaf]
        costs.append(float((share * (y - predicted) ** 2).sum() / 2))
        if len(costs) > PATIENCE + 1:
            gain = min(costs) / (min(costs[:-PATIENCE]) or 1)
            if gain > 0.99 or min(costs) * gain**5 > to_beat:  # stalled, or too slow ever to win
                break
    return min(costs)


def _best_cuts(
    index: np.ndarray, pulls: np.ndarray, masses: np.ndarray, shape: tuple[int, int, int, int]
) -> tuple[np.ndarray, np.ndarray]:
    """For each fold, the one input and bin that best split all its leaves."""
    sums, sizes = (np.bincount(index, each, np.prod(shape)).reshape(shape).cumsum(-1) for each in (pulls, masses))
    above = (sums[..., -1:] - sums) ** 2 / (sizes[..., -1:] - sizes + LEAF_PENALTY)
    gain = (sums**2 / (sizes + LEAF_PENALTY) + above).sum(1)
    return np.divmod(gain.reshape(shape[0], -1).argmax(1), BINS)
