"""The held-out rows with the largest losses. A large table's sample would seldom hold them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from biasreport.data.passes import PlacedRows

KEPT_ROWS = 10  # no more can each hold a tenth of the cost


@dataclass(frozen=True)
class WorstErrors:
    """The few rows that one model predicted worst while they were held out."""

    rows: PlacedRows
    errors: np.ndarray  # (repeats, rows)
    losses: np.ndarray  # times the rows' weights

    @classmethod
    def among(cls, rows: PlacedRows, errors: np.ndarray, losses: np.ndarray) -> Self:
        """Picks them from any number of rows, and keeps their order."""
        worst = np.arange(len(rows))
        if len(rows) > KEPT_ROWS:
            worst = np.sort(np.argpartition(-losses, KEPT_ROWS)[:KEPT_ROWS])
        return cls(rows.take(worst), errors[:, worst], losses[worst])

    def __add__(self, later: Self) -> Self:
        errors, losses = np.hstack([self.errors, later.errors]), np.append(self.losses, later.losses)
        return self.among(self.rows + later.rows, errors, losses)

    def added_to(self, sample: PlacedRows, errors: np.ndarray) -> tuple[PlacedRows, np.ndarray]:
        """A sample and its errors, followed by those of these rows that it lacks."""
        is_new = ~np.isin(self.rows.index, sample.index)
        return replace(sample, subjects=None) + self.rows.take(is_new), np.hstack([errors, self.errors[:, is_new]])
