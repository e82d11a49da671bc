"""Gathers readings by the name of their sample. Memory grows with the samples, not with the readings."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from biasreport.data.columns import cells
from biasreport.data.columns.arrow import taken
from biasreport.models.inverse import WITHIN
from biasreport.predict.estimates import Estimates, Readings

Sums = dict[str, np.ndarray]  # by what is added up
_COLUMN = "column "  # starts the key of a sum over one of the table's own columns
_SUMMED = ("readings", "reading", "undiluted", "value", "square", "noise_variance", "curve_deviation")  # of estimates


def sample_names(column: pa.Array) -> pa.Array:
    """Numbers stay as they are. Text loses the spaces around it."""
    is_number = cells.is_number_type(column) and not pa.types.is_null(column.type)
    return column if is_number else pc.utf8_trim_whitespace(cells.texts(column))


def is_unnamed(names: pa.Array) -> np.ndarray:
    """Flags the empty names."""
    lengths = pc.utf8_length(cells.texts(names))
    return ~(cells.floats(lengths) > 0)


@dataclass(frozen=True)
class Aliquots:
    """Sums over the readings that share a name, a dilution and some levels. A sample's aliquots follow each other."""

    names: pa.Array
    keys: np.ndarray  # (1 + columns, aliquots): the dilution, and then the level codes
    sums: Sums

    @classmethod
    def of(cls, names: pa.Array, keys: np.ndarray, readings: Readings, alone: Estimates) -> "Aliquots":
        """Takes single readings, and what each gives alone. A gap adds nothing."""
        is_read, is_known, is_within = ~np.isnan(readings.value), ~np.isnan(alone.value), alone.side == WITHIN
        of_read: Sums = {"read": np.ones(len(names)), "reading": readings.value, "weight": readings.weight}
        of_read["weighted"] = readings.value * readings.weight
        of_read |= {_COLUMN + name: values for name, values in readings.others.items()}
        sums = {key: np.where(is_read, values, 0) for key, values in of_read.items()}
        terms = alone._asdict() | {"square": alone.value**2}
        for kind, is_counted in {"known": is_known, "within": is_known & is_within}.items():
            for key in _SUMMED:
                sums[f"{kind} {key}"] = np.where(is_counted, terms[key], 0)
        return cls.merged([cls(names, np.nan_to_num(keys), sums)])

    @classmethod
    def merged(cls, parts: Sequence["Aliquots"]) -> "Aliquots":
        """Adds up equal aliquots. The samples keep the order in which they first appeared."""
        names = [each.names for each in parts]
        if len({each.type for each in names}) > 1:
            names = [cells.texts(each) for each in names]
        joined, keys = pa.concat_arrays(names), np.hstack([each.keys for each in parts])
        identity = np.vstack([_sample_numbers(joined), keys])
        order = np.lexsort(identity[::-1])
        starts = np.flatnonzero(np.diff(identity[:, order], prepend=np.nan).any(axis=0))
        sums = {key: np.hstack([each.sums[key] for each in parts])[order] for key in parts[0].sums}
        added = {key: np.add.reduceat(values, starts) for key, values in sums.items()}
        return cls(taken([joined], order[starts])[0], keys[:, order[starts]], added)

    def means(self) -> Readings:
        """Each aliquot's mean reading, which is weighted where every reading has a weight."""
        sums, count = self.sums, self.sums["read"]
        value = np.where(np.isnan(sums["weight"]), sums["reading"] / count, sums["weighted"] / sums["weight"])
        others = {key.removeprefix(_COLUMN): total / count for key, total in sums.items() if key.startswith(_COLUMN)}
        return Readings(value, count, sums["weight"] / count, others)


def _sample_numbers(names: pa.Array) -> np.ndarray:
    return cells.floats(pc.dictionary_encode(names, null_encoding="encode").indices).astype(np.intp)


def gathered(batches: Iterable[Aliquots]) -> Aliquots | None:
    """Merges the batches whenever they have doubled, so that no name is merged more than a few times."""
    parts: list[Aliquots] = []
    for batch in batches:
        parts.append(batch)
        if sum(len(each.names) for each in parts[1:]) >= len(parts[0].names):
            parts = [Aliquots.merged(parts)]
    return Aliquots.merged(parts) if parts else None


def first_mixed(aliquots: Aliquots) -> tuple[str, int] | None:
    """The name of the first sample whose readings differ in a level, and the position of that level's column."""
    is_read = aliquots.sums["read"] > 0
    sample, levels = _sample_numbers(aliquots.names)[is_read], aliquots.keys[1:, is_read]
    differs = (np.diff(levels) != 0) & (np.diff(sample) == 0)
    if not differs.any():
        return None
    place, column = np.argwhere(differs.T)[0].tolist()
    return str(aliquots.names[int(np.flatnonzero(is_read)[place])].as_py()), column


class Samples(NamedTuple):
    """Each sample's result."""

    names: pa.Array
    estimates: Estimates
    cv: np.ndarray  # the coefficient of variation
    dilutions: np.ndarray  # those that the results rest on, sample after sample
    dilution_counts: np.ndarray

    def dilution_texts(self) -> list[str]:
        """Each sample's dilutions in words, such as "10 and 100"."""
        by_sample = np.split(self.dilutions, np.cumsum(self.dilution_counts)[:-1])
        return [" and ".join(f"{factor:.10g}" for factor in own) for own in by_sample]


def samples_of(aliquots: Aliquots, estimate: Callable[[Readings], Estimates]) -> Samples:
    """At one dilution, the mean reading is inverted. At several, the values that are within the range are averaged.

    If none is, the sample is that of the dilution which came nearest: the highest of those above the range.
    """
    sample, dilution, sums = _sample_numbers(aliquots.names), aliquots.keys[0], aliquots.sums
    of_means, is_read = estimate(aliquots.means()).diluted(dilution), sums["read"] > 0
    nearest_first = np.lexsort([-of_means.side * dilution, ~is_read, sample])
    nearest = nearest_first[np.unique(sample, return_index=True)[1]]
    within = {key: np.bincount(sample, sums[f"within {key}"]) for key in _SUMMED}
    is_averaged = (np.bincount(sample, is_read) > 1) & (within["readings"] > 0)

    single, averaged = (values[nearest] for values in of_means), _averaged(within)
    estimates = Estimates(*(np.where(is_averaged, *pair) for pair in zip(averaged, single, strict=True)))
    used = {key: np.where(is_averaged, within[key], sums[f"known {key}"][nearest]) for key in _SUMMED}
    is_nearest = np.arange(len(sample)) == nearest[sample]
    is_used = is_read & np.where(is_averaged[sample], sums["within readings"] > 0, is_nearest)
    names, counts = taken([aliquots.names], nearest)[0], np.bincount(sample, is_used).astype(int)
    return Samples(names, estimates, _coefficient_of_variation(used), dilution[is_used], counts)


def _averaged(sums: Sums) -> Estimates:
    """The curve's errors are added as if they all went one way, which can only widen the interval."""
    count = sums["readings"]
    never = np.zeros(len(count), bool)
    return Estimates(
        reading=sums["reading"] / count,
        readings=count,
        undiluted=sums["undiluted"] / count,
        side=np.full(len(count), WITHIN),
        is_ambiguous=never,
        lacks_weight=never,
        value=sums["value"] / count,
        noise_variance=sums["noise_variance"] / count**2,
        curve_deviation=sums["curve_deviation"] / count,
    )


def _coefficient_of_variation(sums: Sums) -> np.ndarray:
    count, mean = sums["readings"], sums["value"] / sums["readings"]
    variance = np.maximum(sums["square"] - count * mean**2, 0) / (count - 1)
    return np.where(count > 1, np.sqrt(variance) / np.abs(mean), np.nan)
