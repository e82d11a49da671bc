"""A spec's formulas, tied to a table: which columns each one reads, and as what kind."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from graphlib import CycleError, TopologicalSorter

from biasreport.data.columns.dates import DateStyle, read_date
from biasreport.data.columns.tally import TEXT_KINDS, Kind
from biasreport.data.readers.table import Table
from biasreport.data.rows.names import find_column
from biasreport.data.rows.zones import ZONED
from biasreport.errors import InputError, Key
from biasreport.formulas import Formula, parse
from biasreport.formulas.operations import COMPARISONS, DATE_FUNCTIONS
from biasreport.formulas.tree import Expression, Number, Operation, Quoted, Variable, walk

_EQUALITIES = ("==", "!=")


@dataclass(frozen=True)
class ColumnFormula:
    """A formula whose names are spelled as the table spells them."""

    formula: Formula
    key: Key  # where the spec gives it
    kinds: dict[str, Kind] = field(default_factory=dict)  # how it reads each of its columns, once that is known
    local_times: frozenset[str] = frozenset()  # the columns of dates that it reads on their own clock, not in UTC

    @classmethod
    def of(cls, text: str, table: Table, key: Key) -> "ColumnFormula":
        """Parses the text, and finds its columns. A position would mean another column in `predict`, so none counts."""

        def respelled(part: Variable | Quoted) -> Expression:
            if isinstance(part, Quoted):
                return replace(part, column=find_column(table, part.column, key, by_position=False))
            return Variable(find_column(table, part.name, key, by_position=False))

        return cls(parse(text).substituted(respelled), key)

    def for_kinds(self, found: Mapping[str, Kind]) -> "ColumnFormula":
        """Readies the formula for the kinds that the file's columns seem to be. Any other column is a number."""
        kinds = {name: _kind_to_read(self.formula, name, found) for name in self.formula.names}
        self._refuse_dates_against_numbers(kinds)

        def date_as_days(part: Variable | Quoted) -> Expression:
            if isinstance(part, Quoted) and kinds[part.column] != "category":
                return Number(self._days(part, kinds[part.column]))
            return part

        dates = frozenset(name for name, kind in kinds.items() if kind == "date")
        # All or none, so that its dates stay comparable with each other.
        local_times = dates if any(is_on_the_calendar(self.formula, name) for name in dates) else frozenset()
        return ColumnFormula(self.formula.substituted(date_as_days), self.key, kinds, local_times)

    def _days(self, quoted: Quoted, kind: Kind) -> float:
        if kind != "date":
            problem = f"{quoted.column} is used as a number, so it cannot be compared with the text {quoted.text!r}"
            raise InputError(f"{problem}. Remove the quotes, or compare with == or != alone", self.key)
        if re.search(ZONED, quoted.text):
            raise InputError(f"{quoted.text!r} is compared with the column's own clock. Remove its zone", self.key)
        days = read_date(quoted.text, DateStyle())
        if days is None or days != read_date(quoted.text, DateStyle(day_first=True, clock="minutes")):
            remedy = 'Write a date with its year first, as "2024-01-31", or a time with its seconds, as "12:30:00"'
            raise InputError(f"{quoted.text!r} is no date, or could be two. {remedy}", self.key)
        return days

    def _refuse_dates_against_numbers(self, kinds: Mapping[str, Kind]) -> None:
        """`day > 2020` would silently compare with day 2020 after 1970."""
        for operation, name, other in _all_uses(self.formula):
            is_constant = other is not None and not any(isinstance(part, Variable | Quoted) for part in walk(other))
            if kinds[name] == "date" and operation in COMPARISONS and is_constant:
                remedy = f'Compare it with text such as "2024-01-31" or "12:30:00", or use year({name})'
                raise InputError(f"{name} holds dates or times, not numbers. {remedy}", self.key)


def _uses(formula: Formula, name: str) -> Iterator[tuple[str, Expression | None]]:
    """Gives each use of this column: the operation, and the other operand if there is one."""
    return ((operation, other) for operation, column, other in _all_uses(formula) if column == name)


def _all_uses(formula: Formula) -> Iterator[tuple[str, str, Expression | None]]:
    """Gives each use of a column: the operation, the column, and the other operand if there is one."""
    for part in walk(formula.tree):
        if isinstance(part, Operation):
            others = [None] if len(part.operands) == 1 else part.operands[::-1]
            for operand, other in zip(part.operands, others, strict=True):
                if isinstance(operand, Variable):
                    yield part.name, operand.name, other


def _kind_to_read(formula: Formula, name: str, found: Mapping[str, Kind]) -> Kind:
    """A formula reads a column as its use needs, whatever its role: `year > 2000` works when year is the group."""
    if name not in found:
        return "number"
    if found[name] == "date":
        return "date"
    needed = {_kind_needed(operation, found[name], other, found) for operation, other in _uses(formula, name)}
    if not needed or "number" in needed:
        return "number"
    return "date" if "date" in needed else "category"


def is_on_the_calendar(formula: Formula, name: str) -> bool:
    """Tells whether the formula asks for a part of the date, or compares it with one in quotes."""
    return any(operation in DATE_FUNCTIONS or isinstance(other, Quoted) for operation, other in _uses(formula, name))


def _kind_needed(operation: str, own: Kind, other: Expression | None, found: Mapping[str, Kind]) -> Kind:
    if operation in DATE_FUNCTIONS:
        return "date"
    if isinstance(other, Quoted):
        if operation in _EQUALITIES:
            return "category"
        return "number" if own == "number" else "date"
    both_are_text = isinstance(other, Variable) and own in TEXT_KINDS and found.get(other.name) in TEXT_KINDS
    return "category" if operation in _EQUALITIES and both_are_text else "number"


def in_order(derived: Mapping[str, ColumnFormula]) -> dict[str, ColumnFormula]:
    """Gives the derived columns, each after those that it is computed from."""
    sorter = TopologicalSorter({name: each.formula.names for name, each in derived.items()})
    try:
        return {name: derived[name] for name in sorter.static_order() if name in derived}
    except CycleError as error:
        circle = error.args[1]
        problem = f"{circle[0]} is computed from itself ({' from '.join(reversed(circle))}). Correct the formula"
        raise InputError(problem, derived[circle[0]].key) from None


def with_inputs(names: Iterable[str], derived: Mapping[str, ColumnFormula]) -> list[str]:
    """Gives these columns, and all that they are computed from. `derived` must be `in_order`."""
    needed = dict.fromkeys(names)
    for name in reversed(list(derived)):
        if name in needed:
            needed |= dict.fromkeys(derived[name].formula.names)
    return list(needed)


def source_columns(names: Iterable[str], derive: Mapping[str, str]) -> list[str]:
    """Gives the names, as typed, that a file needs for these columns. They help a reader to find its header."""
    needed = list(dict.fromkeys(names))
    for name in needed:
        if name in derive:
            needed += [source for source in parse(derive[name]).names if source not in needed]
    return [name for name in needed if name not in derive]
