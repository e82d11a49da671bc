"""How rows become the table [1, terms, y] that a summary stands for."""

from dataclasses import dataclass
from functools import partial
from typing import Protocol

import numpy as np

from biasreport.data.passes import PlacedRows
from biasreport.models.response import Response
from biasreport.transforms.encoder import Encoder

CENTRE_STEPS = 16  # a centre is a multiple of about this share of the spread
FAR_SPREADS = 4


class Basis(Protocol):
    """The functions that a linear model weighs and adds. It is frozen, hashable and picklable."""

    @property
    def target_centre(self) -> float:
        """What is subtracted from the target."""

    @property
    def size(self) -> int:
        """How many functions there are, with the constant, which comes first."""

    def values(self, columns: np.ndarray, spare: int = 0) -> np.ndarray:
        """(columns, rows) to (size + spare, rows). The spare rows are left for the caller."""

    def starts_with(self, other: "Basis") -> bool:
        """Whether the other's functions are its own first ones."""


@dataclass(frozen=True)
class Design:
    """A basis, with what comes before it."""

    encoder: Encoder
    basis: Basis
    response: Response

    def table(self, rows: PlacedRows) -> np.ndarray:
        """[1, terms, y], as (rows, columns)."""
        values = self.encoder.apply(partial(self.basis.values, spare=1), rows.x)
        values[-1] = self.response.forward(rows.y) - self.basis.target_centre
        return values.T

    def starts_with(self, other: "Design") -> bool:
        """Whether a summary in this design holds one in the other."""
        same_rows = self.response == other.response and self.encoder == other.encoder
        return same_rows and self.basis.starts_with(other.basis)


def power_of_two(size: np.ndarray | float) -> np.ndarray:
    """The next power of two. Dividing by one loses nothing."""
    return np.ldexp(1.0, np.frexp(size)[1])


def centres_of(columns: np.ndarray) -> np.ndarray:
    """The means, with far values drawn in, and rounded to a few bits of the spread so that subtracting is exact."""
    low, high = np.quantile(columns, [0.1, 0.9], axis=1, method="nearest", keepdims=True)
    step = power_of_two(high - low) / CENTRE_STEPS
    is_flat = (low == high) | (step == 0)
    reach = FAR_SPREADS * (high - low)
    steps = np.clip(columns, low - reach, high + reach) / np.where(is_flat, 1, step)
    return np.where(is_flat, low, np.round(steps.mean(axis=1, keepdims=True)) * step)[:, 0]


def centre_of(values: np.ndarray) -> float:
    """The same for one column."""
    return float(centres_of(values[None])[0])
