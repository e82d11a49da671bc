"""The loss of one row, and the cost of many: half the squared error, in the target's own units."""

import numpy as np

RARE_SHARE = 0.1  # of the rows


def loss(errors: np.ndarray) -> np.ndarray:
    """Half the square of each error."""
    return np.square(errors) / 2


def cost_of(errors: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The weighted mean loss along the last axis, which is that of the rows."""
    return loss(errors) @ weight / weight.sum()


def row_losses(errors: np.ndarray) -> np.ndarray:
    """Each row's loss, averaged over the repeats on the first axis."""
    return loss(errors).mean(axis=0)


def gain_scale(telling_share: float) -> float:
    """What any share of a cost must be multiplied by, where only this share of the rows has an event.

    The same effect on the odds lowers the cost by a share that is in proportion to a rare event's own.
    """
    return min(telling_share / RARE_SHARE, 1) if telling_share else 1
