"""What a model predicts when some features of its rows are changed."""

from collections.abc import Callable, Sequence

import numpy as np

from biasreport.models.family import CELLS_AT_ONCE

Change = tuple[list[int], np.ndarray | float]  # the positions of some features, and their new values


def with_each_change(
    predict: Callable[[np.ndarray], np.ndarray], x: np.ndarray, changes: Sequence[Change]
) -> np.ndarray:
    """One model's predictions as (changes, rows). It takes as many changes at once as are small together."""
    step = max(CELLS_AT_ONCE // x.size, 1)
    predictions = []
    for first in range(0, len(changes), step):
        some = changes[first : first + step]
        changed = np.repeat(x[:, None], len(some), axis=1)
        for n, (positions, values) in enumerate(some):
            changed[positions, n] = values
        predictions.append(predict(changed.reshape(len(x), -1)).reshape(len(some), -1))
    return np.vstack(predictions)
