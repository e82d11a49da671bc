"""The loss of one row, and the cost of many: half the squared error, in the target's own units."""

import numpy as np


def loss(errors: np.ndarray) -> np.ndarray:
    """Half the square of each error."""
    return np.square(errors) / 2


def cost_of(errors: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The weighted mean loss along the last axis, which is that of the rows."""
    return loss(errors) @ weight / weight.sum()


def row_losses(errors: np.ndarray) -> np.ndarray:
    """Each row's loss, averaged over the repeats on the first axis."""
    return loss(errors).mean(axis=0)
