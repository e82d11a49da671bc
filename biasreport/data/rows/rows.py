"""Rows as numbers."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

FREE, VALIDATION, TEST = 0, 1, 2  # marks. A free row is one that the data leaves for the split to place


@dataclass(frozen=True)
class Rows:
    """Usable rows, in file order. The last axis of every array runs over them."""

    x: np.ndarray  # (features, rows): numbers, days or level codes, with NaN for a gap
    y: np.ndarray
    mark: np.ndarray
    weight: np.ndarray | None = None
    group: np.ndarray | None = None
    time: np.ndarray | None = None
    fold: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.y)

    def arrays(self) -> dict[str, np.ndarray]:
        """Gives the fields that are set, by name."""
        everything = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: array for name, array in everything.items() if array is not None}

    def take(self, which: np.ndarray | slice) -> Self:
        """Gives some of the rows, given as flags, as indices or as a slice."""
        if isinstance(which, slice):
            return type(self)(**{name: array[..., which] for name, array in self.arrays().items()})
        if which.dtype == bool:
            if which.all():
                return self
            which = np.flatnonzero(which)
        return type(self)(**{name: array.take(which, axis=-1) for name, array in self.arrays().items()})

    def __add__(self, later: Self) -> Self:
        pairs = {name: [array, getattr(later, name)] for name, array in self.arrays().items()}
        return type(self)(**{name: np.concatenate(pair, axis=-1) for name, pair in pairs.items()})

    @property
    def is_complete(self) -> np.ndarray:
        """Flags the rows that have no gap in any feature."""
        return ~np.isnan(self.x).any(axis=0)
