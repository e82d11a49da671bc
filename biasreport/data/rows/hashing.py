"""Hashes that depend only on a row's values or index, so that any chunk can compute its own."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

_MULTIPLIERS = (np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB))  # SplitMix64's
_SHIFT = np.uint64(31)
_HALF = np.uint64(32)


def mixed(values: np.ndarray) -> np.ndarray:
    """Gives 64 well-mixed bits for each float or integer."""
    return _mix_in_place(_bits(values))


def _mix_in_place(bits: np.ndarray) -> np.ndarray:
    for multiplier in _MULTIPLIERS:
        bits ^= bits >> _SHIFT
        bits *= multiplier
    bits ^= bits >> _SHIFT
    return bits


def _bits(values: np.ndarray) -> np.ndarray:
    """Gives a new array. Adding 0 turns −0 into 0."""
    return (values + 0.0).view(np.uint64) if values.dtype.kind == "f" else values.astype(np.uint64)


def row_hashes(columns: Iterable[np.ndarray]) -> np.ndarray:
    """Gives one hash for each row of these columns."""
    first, *others = columns
    hashes = mixed(first)
    for values in others:
        hashes = _mix_in_place(hashes + _bits(values))
    return hashes


def key_hashes(keys: np.ndarray) -> np.ndarray:
    """Gives one hash for each row of (columns, rows). Without any column, all rows are alike."""
    return row_hashes([np.zeros(keys.shape[1]), *keys])


def places_among(known: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Gives the place of each wanted hash among the sorted known ones, or their count for one that is new."""
    return np.where(np.isin(wanted, known), np.searchsorted(known, wanted), len(known))


def drawn(hashes: np.ndarray, share: float) -> np.ndarray:
    """Gives about this share of the hashes. Equal ones are drawn together."""
    return hashes if share >= 1 else hashes[is_drawn(hashes, hash_limit(share))]


def hash_limit(share: np.ndarray | float) -> np.ndarray:
    """Gives the limit for `is_drawn` that draws this share."""
    return np.ceil(np.minimum(share, 1.0) * 2**32).astype(np.uint64)


def is_drawn(hashes: np.ndarray, limit: np.ndarray) -> np.ndarray:
    """Flags a random share of the hashes. Equal ones are drawn together."""
    return hashes >> _HALF < limit


@dataclass(frozen=True)
class Fingerprint:
    """Σ hash × position over a sequence. Adding two gives that of the joined sequences, wherever they were cut."""

    count: int = 0
    total: int = 0
    moment: int = 0

    @classmethod
    def of(cls, hashes: np.ndarray) -> Self:
        """Positions are the odd numbers, which lose no bit of a hash."""
        positions = np.arange(1, 2 * len(hashes), 2, dtype=np.uint64)
        return cls(len(hashes), int(hashes.sum()), int(hashes @ positions))

    def __add__(self, later: Self) -> Self:
        moment = self.moment + later.moment + 2 * self.count * later.total
        return type(self)(self.count + later.count, (self.total + later.total) % 2**64, moment % 2**64)

    def __str__(self) -> str:
        return f"{self.count}-{self.moment:016x}"
