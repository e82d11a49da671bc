"""Makes the plan for a split: fills in its defaults, cuts the rows into units, and shares those out."""

import math

import numpy as np

from biasreport.data.rows.rows import FREE, TEST, VALIDATION
from biasreport.data.rows.survey import Survey
from biasreport.data.split.order import GroupOrder, Order, RowOrder, StratifiedOrder, in_random_order, order_groups
from biasreport.data.split.plan import BLOCKS, FEW_ROWS, Fold, Method, Plan, Together
from biasreport.data.split.replicates import Replicates
from biasreport.data.split.shares import block_starts, fold_ends, share_freely, share_in_order
from biasreport.data.split.units import MARKED_UNITS, Units
from biasreport.errors import InputError
from biasreport.spec.split import MAX_FOLDS, Folds, FromColumn, FromFile, Split
from biasreport.text import counted

FEW_GROUPS = 256  # up to so many, each group is a unit however many rows there are
TEST_FROM_ROWS = 200
DEFAULT_TEST_SHARE = 0.2
DEFAULT_FOLDS = 5
MOST_DEFAULT_REPEATS = 5
SCORED_ROWS = 250  # by default, folds are repeated until about so many rows are scored
# A model of trend and seasons is judged with enough history to have learned them.
LATE_SHARE = 0.5
LATE_FOLDS = Folds.model_construct(folds=4, repeats=1, last=LATE_SHARE)

_NO_PART = -1
_VALIDATION_KEY = ("split", "validation")


def plan_split(split: Split, survey: Survey, seed: int, together: Together | None) -> Plan:
    """Plans this split of the surveyed rows."""
    return _Planner(split, survey, seed, together).plan()


class _Planner:
    """The test share is cut from the end of the order. The free rows before it are the pool, from which folds come."""

    def __init__(self, split: Split, survey: Survey, seed: int, together: Together | None) -> None:
        self.kept = survey.counts.kept
        self.used = survey.counts.used
        self.free = int(self.kept.marks[FREE])
        self.seed = seed
        self.split = split
        self.together = together
        self.follows_time = survey.columns.time is not None
        self.is_grouped = bool(split.group or self.together)
        self.order = self._order(survey)
        self.bounds = self.order.bounds() if isinstance(self.order, GroupOrder) else None
        self.groups = self.free if self.bounds is None else len(self.bounds) - 1  # a row on its own counts as one

        is_loo = split.validation == "loo"
        self.has_fold_column = isinstance(split.validation, FromColumn) and split.validation.equals is None
        has_few = self.free <= FEW_ROWS or self.groups <= (MAX_FOLDS if is_loo else FEW_GROUPS)
        self.each_is_a_unit = has_few and not self.has_fold_column
        may_reorder = self.is_grouped and split.shuffle and not split.time and self.each_is_a_unit
        self.share_out = share_freely if may_reorder else share_in_order

        test, test_rows = self._test()
        self.pool = self.free - test_rows
        validation = self._validation()
        self.split = split.model_copy(update={"test": test, "validation": validation})

    def plan(self) -> Plan:
        """Makes the plan for the kind of validation that the spec asks for."""
        validation = self.split.validation
        if self.has_fold_column:
            return self._fold_for_each_value()
        if isinstance(validation, Folds):
            return self._folds(validation, "folds")
        if validation == "loo" and self.is_grouped:
            return self._fold_for_each_group()
        if validation == "loo":
            return self._folds(Folds(folds=max(min(DEFAULT_FOLDS, self.pool), 2)), "loo")
        return self._one_validation_set()

    def _order(self, survey: Survey) -> Order:
        if self.together:
            groups = self.together.groups if isinstance(self.together, Replicates) else self.together.count(survey)
            return order_groups(groups, self.split, self.seed, by_group=True)
        counter = self.kept.groups if self.is_grouped else self.kept.times
        if counter.batches:
            return order_groups(counter.total(), self.split, self.seed, by_group=self.is_grouped)
        if survey.event and self.split.shuffle and 0 < self.kept.events < self.free:
            return StratifiedOrder(self.free, self.seed, self.kept.events)
        return RowOrder(self.free, self.seed if self.split.shuffle else None)

    def _test(self) -> tuple[object, int]:
        """Gives the value of `test` with its default filled in, and how many free rows it takes."""
        if self.split.test:
            return self.split.test, _rows_of(self.split.test, self.used)
        given = int(self.kept.marks[VALIDATION])
        others = self.used - given
        # Under `time`, no free row is later than a given validation set.
        is_out_of_time = self.split.time and isinstance(self.split.validation, FromFile | FromColumn)
        if others < TEST_FROM_ROWS or is_out_of_time:
            return "none", 0
        # A share that is typed counts the given validation rows too, so it cannot stand for this default.
        return None if given else DEFAULT_TEST_SHARE, _rows_of(DEFAULT_TEST_SHARE, others)

    def _validation(self) -> object:
        """Gives the value of `validation`, with its default filled in and no more folds than groups that were found."""
        validation = self.split.validation
        if validation is None:
            return self._default_folds()
        if self.together and isinstance(validation, Folds):
            return validation.model_copy(update={"folds": max(min(validation.folds, self._pooled_groups()), 2)})
        return validation

    def _default_folds(self) -> Folds:
        groups = self._pooled_groups()
        if self.follows_time and groups >= LATE_FOLDS.folds / LATE_SHARE:
            return LATE_FOLDS
        most_folds = groups - 1 if self.split.time else groups  # the first period is only trained on
        folds = max(min(DEFAULT_FOLDS, most_folds), 2)
        is_fixed = self.split.time or not self.split.shuffle or (self.together and folds == groups)
        repeats = 1 if is_fixed else min(math.ceil(SCORED_ROWS / max(self.pool, 1)), MOST_DEFAULT_REPEATS)
        return Folds(folds=folds, repeats=repeats)

    def _pooled_groups(self) -> int:
        return self.pool if self.bounds is None else int(np.count_nonzero(~self._is_test(np.diff(self.bounds))))

    def _one_validation_set(self) -> Plan:
        validation = self.split.validation
        ends = sorted({self.pool - _rows_of(validation, self.used), self.pool})
        units = self._units(ends, trained_parts=1)
        validated = self._parts(units, ends) == 1
        validated[units.of_mark(VALIDATION)] = isinstance(validation, FromFile | FromColumn)
        return self._plan(units, [validated], "none" if validation == "none" else "holdout")

    def _folds(self, folds: Folds, method: Method) -> Plan:
        ends = fold_ends(self.pool, folds.folds, expanding=bool(self.split.time), last=folds.last)
        units = self._units(ends, trained_parts=len(ends))
        scored = range(len(ends) - folds.folds, len(ends))
        validated = []
        for repeat in range(folds.repeats):
            parts = self._parts(units, ends, repeat)
            validated += [parts == part for part in scored]
        return self._plan(units, validated, method, folds.repeats)

    def _fold_for_each_group(self) -> Plan:
        if self.groups > MAX_FOLDS:
            raise InputError(
                f"one fold per group of related rows is over the limit of {MAX_FOLDS:,}. Use folds", _VALIDATION_KEY
            )
        units = self._units([self.pool], trained_parts=1)
        pooled = np.flatnonzero(~self._is_test(units.lengths))
        return self._plan(units, [np.arange(units.count) == unit for unit in pooled], "folds")

    def _fold_for_each_value(self) -> Plan:
        codes = np.array(sorted(self.kept.folds))
        if not 2 <= len(codes) <= MAX_FOLDS:
            problem = f"the column has {counted(len(codes), 'value')}, and folds need 2 to {MAX_FOLDS:,}"
            raise InputError(f"{problem}. Add `equals`", _VALIDATION_KEY)
        units = self._units([self.pool], trained_parts=1, fold_codes=codes)
        fold = np.arange(units.count) // len(units.starts)
        return self._plan(units, [fold == n for n in range(len(codes))], "folds")

    def _units(self, ends: list[int], trained_parts: int, fold_codes: np.ndarray | None = None) -> Units:
        """The pool's parts end at `ends`. The first few are trained on, and only those are cut into blocks."""
        self._require(enough=ends[0] > 0 and len(set(ends)) == len(ends))
        if self.each_is_a_unit:
            return Units(self.order, np.arange(self.free) if self.bounds is None else self.bounds[:-1])
        ends = sorted({*ends, self.free})
        blocks_each = math.ceil(BLOCKS / (trained_parts if fold_codes is None else len(fold_codes)))
        blocks = [blocks_each if part < trained_parts else 1 for part in range(len(ends))]
        return Units(self.order, block_starts(ends, blocks, self.bounds), fold_codes)

    def _is_test(self, sizes: np.ndarray) -> np.ndarray:
        """Flags the runs of the order that the test share takes."""
        if self.pool == self.free:
            return np.zeros(len(sizes), bool)
        return self._shared(sizes, [self.pool, self.free]) == 1

    def _parts(self, units: Units, ends: list[int], repeat: int = 0) -> np.ndarray:
        """Gives each unit's part of the pool. A repeat takes the units in another order."""
        pooled = np.flatnonzero(~self._is_test(units.lengths))
        if repeat:
            identities = self.order.identities()[pooled] if self.each_is_a_unit else pooled
            order = in_random_order(identities, self.seed, repeat)
            if isinstance(self.order, StratifiedOrder) and self.each_is_a_unit:  # events move only to events' places
                is_event = identities % 2
                order[np.argsort(is_event, kind="stable")] = order[np.argsort(is_event[order], kind="stable")]
            pooled = pooled[order]
        parts = np.full(units.count, _NO_PART)
        parts[pooled] = self._shared(units.lengths[pooled], ends)
        return parts

    def _shared(self, sizes: np.ndarray, ends: list[int]) -> np.ndarray:
        self._require(enough=len(sizes) >= len(ends) and ends[0] > 0)
        rows = int(sizes.sum())
        return self.share_out(sizes, [round(end * rows / ends[-1]) for end in ends])

    def _plan(self, units: Units, validated: list[np.ndarray], method: Method, repeats: int = 1) -> Plan:
        test = np.arange(units.count) == units.of_mark(TEST)
        test[:-MARKED_UNITS] = np.resize(self._is_test(units.lengths), units.count - MARKED_UNITS)
        if self.split.time and isinstance(self.split.validation, Folds):
            folds = [Fold(np.arange(units.count) < scored.argmax(), scored) for scored in validated]
        else:
            folds = [Fold(~scored & ~test, scored & ~test) for scored in validated]
        final = folds[0].train if method == "holdout" else ~test
        return Plan(self.split, method, units, self.together, self._sizes(units), folds, repeats, final, test)

    def _sizes(self, units: Units) -> np.ndarray:
        codes = units.fold_codes
        shares = [1.0] if codes is None else [self.kept.folds[code] / self.free for code in codes]
        return np.append(np.outer(shares, units.lengths), self.kept.marks[[VALIDATION, TEST]])

    def _require(self, *, enough: bool) -> None:
        if enough:
            return
        have = counted(self.used, "usable row")
        if self.bounds is not None:
            have += f" in {counted(self.groups, 'separate period' if self.split.time else 'group')}"
        remedy = "Add rows, use fewer folds or a smaller share, or set `validation: none` and `test: none`"
        raise InputError(f"this split needs more than the {have}. {remedy}", _VALIDATION_KEY)


def _rows_of(part: object, rows: int) -> int:
    """Tells how many of so many rows a share takes. A part that is no share takes none."""
    return max(math.floor(part * rows + 0.5), 1) if isinstance(part, float) else 0
