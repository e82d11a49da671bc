"""The one test of whether a model costs less than another on the same rows. The ladder, advice and `diff` share it."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy


@dataclass(frozen=True)
class BlockCost:
    """A cost, and how the independent blocks of rows that it is made of scatter around it."""

    cost: float
    deviations: np.ndarray  # each block's part of the cost, less the part that its weight would lead one to expect

    @classmethod
    def of(cls, sums: np.ndarray, weights: np.ndarray) -> Self:
        """Takes each block's sum of weighted losses, and of weights."""
        cost = sums.sum() / weights.sum()
        return cls(float(cost), (sums - cost * weights) / weights.sum())

    @property
    def blocks(self) -> int:
        """How many blocks there are."""
        return len(self.deviations)

    @property
    def standard_error(self) -> float:
        """The cluster-robust standard error of the cost. One block has none."""
        if self.blocks < 2:
            return math.nan
        return math.hypot(*self.deviations.tolist()) * math.sqrt(self.blocks / (self.blocks - 1))


@dataclass(frozen=True)
class Gain:
    """By how much one cost is lower than another, and how far chance moves that."""

    size: float
    standard_error: float
    degrees_of_freedom: int

    @property
    def p_value(self) -> float:
        """The one-sided p-value of so large a gain between equally good models. It is 1 where nothing can tell."""
        with np.errstate(all="ignore"):
            t = np.divide(self.size, self.standard_error)
        return float(np.nan_to_num(scipy.special.stdtr(self.degrees_of_freedom, -t), nan=1))

    def reach(self, level: float) -> float:
        """Half the width of the interval that misses the true gain with this probability."""
        return float(scipy.special.stdtrit(self.degrees_of_freedom, 1 - level / 2)) * self.standard_error


def paired_test(challenger: BlockCost, holder: BlockCost) -> Gain:
    """A paired t-test on the blocks' losses, for the challenger's gain on the holder."""
    difference = BlockCost(holder.cost - challenger.cost, holder.deviations - challenger.deviations)
    return Gain(difference.cost, difference.standard_error, difference.blocks - 1)
