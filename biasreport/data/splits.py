"""Splits, in two steps: every row gets a unit from its own index or key, and every fold is a set of units.

Free rows are lined up (shuffled, in file order, by group or by time) and the line is cut into units: single rows or
groups where there are few, else about 60 blocks. Rows that the data marks for validation or test form the last two.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from biasreport.data.atoms import COUNT, FIRST, KEY, LAST, SIDE
from biasreport.data.hashing import mixed, shuffled
from biasreport.data.rows import FREE, TEST, VALIDATION, Rows
from biasreport.data.survey import Counts
from biasreport.errors import InputError
from biasreport.spec.split import MAX_FOLDS, Folds, FromColumn, FromFile, Split
from biasreport.text import counted

FEW_ROWS = 8000
BLOCKS = 60
TEST_FROM_ROWS = 200

Method = Literal["folds", "holdout", "loo", "none"]


@dataclass(frozen=True)
class Fold:
    train: np.ndarray  # a flag for each unit
    validation: np.ndarray


@dataclass(frozen=True)
class Line:
    """Each free row's place in the line."""

    length: int
    seed: int | None = None  # None keeps the file's order
    keys: np.ndarray | None = None  # sorted; with them, a row's place is that of its group or time
    places: np.ndarray | None = None
    by_group: bool = False

    def place(self, rows: Rows, first: int) -> np.ndarray:
        if self.keys is None or self.places is None:
            index = np.arange(first, first + len(rows))
            return index if self.seed is None else shuffled(index, self.length, self.seed)
        key = rows.group if self.by_group else rows.time
        assert key is not None
        return self.places[np.maximum(np.searchsorted(self.keys, key, "right") - 1, 0)]


@dataclass(frozen=True)
class Placer:
    line: Line
    cuts: np.ndarray  # where each unit of the line starts
    fold_codes: np.ndarray | None  # with a fold column, each of its values has its own copy of the units

    @property
    def count(self) -> int:
        return len(self.cuts) * (1 if self.fold_codes is None else len(self.fold_codes)) + 2

    def _unit_at(self, place: np.ndarray) -> np.ndarray:
        """Where units are long, a small table finds each to within one, five times faster than a search."""
        ends = np.append(self.cuts[1:], self.line.length)
        shift = int((ends - self.cuts).min()).bit_length() - 1
        if self.line.length >> shift > 2**14:
            return np.searchsorted(ends, place, "right")
        near = np.searchsorted(ends, np.arange(0, self.line.length, 1 << shift), "right")[place >> shift]
        return near + (place >= ends[near])

    def units(self, rows: Rows, first_free: int) -> np.ndarray:
        is_free = rows.mark == FREE
        free = rows.take(is_free)
        unit = self._unit_at(self.line.place(free, first_free))
        if self.fold_codes is not None and free.fold is not None:
            unit += len(self.cuts) * np.searchsorted(self.fold_codes, free.fold)
        units = rows.mark.astype(np.int32) + (self.count - 3)
        units[is_free] = unit
        return units


@dataclass(frozen=True)
class Plan:
    split: Split  # with its defaults filled in
    method: Method
    placer: Placer
    sizes: np.ndarray  # rows in each unit; with a fold column, roughly
    folds: list[Fold]  # for `loo`, five folds that the learning curve and the bootstrap use
    repeats: int
    final: np.ndarray  # the units that the selected model is fitted on
    test: np.ndarray

    @property
    def validated(self) -> np.ndarray:
        return np.any([fold.validation for fold in self.folds], axis=0)


def plan_split(split: Split, counts: Counts, seed: int) -> Plan:
    used, free = int(counts.marks.sum()), int(counts.marks[FREE])
    line = _line(split, counts, seed)
    bounds = None if line.places is None else np.append(np.unique(line.places), free)
    if split.test is None:
        split = split.model_copy(update={"test": 0.2 if used >= TEST_FROM_ROWS else "none"})
    pool = free - _share(split.test, used)
    atoms = pool if bounds is None else len(bounds) - 1 - (pool < free)
    if split.validation is None:
        repeats = min(math.ceil(250 / max(pool, 1)), 5) if split.shuffle and not split.time else 1
        folds = Folds(folds=max(min(5, atoms - bool(split.time)), 2), repeats=repeats)
        split = split.model_copy(update={"validation": folds})
    validation = split.validation
    by_column = isinstance(validation, FromColumn) and validation.equals is None
    if by_column and not 2 <= len(counts.folds) <= MAX_FOLDS:
        values = counted(len(counts.folds), "value")
        raise InputError(
            f"the column has {values}, and folds need 2 to {MAX_FOLDS:,}. Add `equals`", ("split", "validation")
        )
    if validation == "loo" and split.group and atoms > MAX_FOLDS:
        raise InputError(f"one fold per group is over the limit of {MAX_FOLDS:,}. Use folds", ("split", "validation"))
    count = validation.folds if isinstance(validation, Folds) else min(5, atoms) if validation == "loo" else 0
    ends = _fold_ends(pool, count, bool(split.time)) if count else [pool - _share(validation, used), pool]
    ends = sorted({*ends, free} if pool < free else set(ends))
    if min(ends) < 1 or len(ends) < count + bool(count and split.time) + (pool < free):
        raise _too_few(split, counts, atoms)
    each_atom = free <= FEW_ROWS or (
        bounds is not None and len(bounds) <= (MAX_FOLDS + 2 if validation == "loo" else 256)
    )
    codes = np.array(sorted(counts.folds)) if by_column else None
    blocks = math.ceil(BLOCKS / (len(counts.folds) or count or 1))
    cuts = _cuts(ends, count + bool(count and split.time) or 1, blocks, bounds, each_atom and not by_column)
    return _assign(split, counts, Placer(line, cuts, codes), ends, pool, count, seed, atoms)


def _share(part: object, used: int) -> int:
    return max(math.floor(part * used + 0.5), 1) if isinstance(part, float) else 0


def _fold_ends(rows: int, folds: int, expanding: bool) -> list[int]:
    """The sizes of scikit-learn's `TimeSeriesSplit` and `KFold`."""
    if expanding:
        return [rows - (folds - k) * (rows // (folds + 1)) for k in range(folds + 1)]
    return [(k + 1) * (rows // folds) + min(k + 1, rows % folds) for k in range(folds)]


def _line(split: Split, counts: Counts, seed: int) -> Line:
    free = int(counts.marks[FREE])
    if counts.atoms is None:
        return Line(free, seed if split.shuffle else None)
    table = counts.atoms.table()
    if np.isnan(table[SIDE]).any():
        problem = "the given split puts rows of one group on two sides. Correct it, or remove `group`"
        raise InputError(problem, ("split", "group"))
    table = table[:, table[SIDE] >= 0]
    if split.time:
        table = table[:, np.argsort(table[FIRST if split.group else KEY], kind="stable")]
    elif split.shuffle:
        table = table[:, np.argsort(mixed(mixed(table[KEY]) + np.uint64(seed)))]
    places = (np.cumsum(table[COUNT]) - table[COUNT]).astype(int)
    if split.time and split.group and free:  # groups that overlap in time stay together
        overlaps = table[FIRST, 1:] <= np.maximum.accumulate(table[LAST])[:-1]
        places = np.maximum.accumulate(np.where(np.append(False, overlaps), 0, places))
    order = np.argsort(table[KEY])
    return Line(free, None, table[KEY, order], places[order], bool(split.group))


def _cuts(ends: list[int], divided: int, blocks: int, bounds: np.ndarray | None, each_atom: bool) -> np.ndarray:
    """Unit starts: the first `divided` stretches of the line are cut into blocks, and the rest are left whole."""
    if each_atom:
        return np.arange(ends[-1]) if bounds is None else bounds[:-1]
    stretches = enumerate(zip([0, *ends[:-1]], ends, strict=True))
    cuts = np.concatenate([np.linspace(a, b, blocks if n < divided else 1, endpoint=False) for n, (a, b) in stretches])
    return np.unique(
        cuts.astype(int) if bounds is None else bounds[np.minimum(_nearest(bounds, cuts), len(bounds) - 2)]
    )


def _nearest(bounds: np.ndarray, places: np.ndarray) -> np.ndarray:
    return np.searchsorted((bounds[:-1] + bounds[1:]) / 2, places)


def _deal(sizes: np.ndarray, ends: list[int]) -> np.ndarray:
    """Each unit's stretch, with stretches ending near `ends` and none empty. Needs a unit for each."""
    steps = np.arange(1, len(ends))
    stops = _nearest(np.append(0, np.cumsum(sizes)), np.array(ends[:-1]))
    stops = np.maximum.accumulate(np.clip(stops - steps, 0, len(sizes) - len(ends))) + steps
    return np.searchsorted(stops, np.arange(len(sizes)), "right")


def _assign(
    split: Split, counts: Counts, placer: Placer, ends: list[int], pool: int, count: int, seed: int, atoms: int
) -> Plan:
    free, validation = int(counts.marks[FREE]), split.validation
    sizes = np.diff(placer.cuts, append=free)
    if len(sizes) < len(ends):
        raise _too_few(split, counts, atoms)
    held = _deal(sizes, [pool, free]) == 1 if pool < free else np.zeros(len(sizes), bool)
    inner = [end for end in ends if end <= pool]
    if (~held).sum() < len(inner):
        raise _too_few(split, counts, atoms)

    def dealt(order: np.ndarray) -> np.ndarray:
        stretch = np.full(placer.count, -1)
        stretch[order] = _deal(sizes[order], [round(end * sizes[order].sum() / pool) for end in inner])
        return stretch

    test = np.append(np.resize(held, placer.count - 2), [False, True])
    pooled, unit, repeats = np.flatnonzero(~held), np.arange(placer.count), 1
    method: Method = "folds"
    if placer.fold_codes is not None:
        folds = [(unit // len(sizes) == k) & ~test for k in range(len(placer.fold_codes))]
        sizes = np.outer([counts.folds[code] / free for code in placer.fold_codes], sizes).ravel()
    elif validation == "loo" and split.group:
        folds = [unit == each for each in pooled]
    elif count:
        repeats, rng = validation.repeats if isinstance(validation, Folds) else 1, np.random.default_rng([seed, 3])
        deals = [dealt(pooled), *(dealt(rng.permutation(pooled)) for _ in range(repeats - 1))]
        folds = [stretch == k for stretch in deals for k in range(bool(split.time), len(inner))]
        method = "loo" if validation == "loo" else "folds"
    else:
        given = isinstance(validation, FromFile | FromColumn)
        folds = [unit == placer.count - 2 if given else dealt(pooled) == 1]
        method = "none" if validation == "none" else "holdout"
    sizes = np.append(sizes, counts.marks[[VALIDATION, TEST]])
    expanding = count and split.time
    made = [Fold(unit < np.argmax(each) if expanding else ~each & ~test, each) for each in folds]
    return Plan(split, method, placer, sizes, made, repeats, made[0].train if method == "holdout" else ~test, test)


def _too_few(split: Split, counts: Counts, atoms: int) -> InputError:
    rows = counted(int(counts.marks.sum()), "usable row")
    if split.group or split.time:
        noun = (
            "run of groups that overlap in time" if split.group and split.time else "group" if split.group else "time"
        )
        rows += (
            f", with {counted(max(atoms, 0), noun).replace('overlap in times', 'overlap in time')} to train "
            "and validate on,"
        )
    remedy = "Add rows, use fewer folds or a smaller share, or set `validation: none` and `test: none`"
    return InputError(f"this split needs more than the {rows.rstrip(',')}. {remedy}", ("split", "validation"))
