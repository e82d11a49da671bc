"""Rows to predict or to sort into parts. Unlike in a dataset, all are kept, and each column's kind is given."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from biasreport.data.columns.cells import Format
from biasreport.data.columns.formats import Seen, Trained, glance, notes_on_codes
from biasreport.data.columns.settling import Formats, settle
from biasreport.data.columns.tally import Kind, Tally, add_tallies
from biasreport.data.readers.table import Cells, Table, placed_batches
from biasreport.data.rows.batch import Batch
from biasreport.data.rows.derived import ColumnFormula, in_order, source_columns, with_inputs
from biasreport.data.rows.faults import ColumnUse, refuse_ambiguity
from biasreport.data.rows.names import find_column, with_columns
from biasreport.errors import InputError, ReadingError
from biasreport.spec.reading import Reading

_SECOND = " (2)"  # how a table names the first repeat of a column's name

Derived = dict[str, ColumnFormula]


class WantedColumn(Protocol):
    """A column that the caller needs, such as a model's feature."""

    @property
    def name(self) -> str:
        """Gives its name, as the training table spells it."""

    @property
    def kind(self) -> Kind:
        """Gives what its cells are read as."""


class Wanted(NamedTuple):
    """A column that is wanted, and is no feature."""

    name: str
    kind: Kind = "number"


@dataclass(frozen=True)
class NewValues:
    """One batch of new rows, as numbers."""

    columns: dict[str, np.ndarray]  # by wanted name: numbers, days or level codes, and NaN where there is none
    undefined: np.ndarray  # flags the rows on which one of those NaN is no gap, but a formula without a value
    weight: np.ndarray | None  # None if the table cannot give weights; NaN where a row has none above 0


@dataclass(frozen=True)
class NewRows:
    """A table that has been checked, and how to read it."""

    table: Table
    uses: dict[str, ColumnUse]  # by wanted name
    weights: str | None
    derived: Derived
    formats: dict[str, Format]  # for each of the table's columns
    tallies: dict[str, Tally]  # by wanted name
    with_commas: list[bool]  # for each of the table's columns, whether it holds numbers with decimal commas

    def batches(self) -> Iterator[Cells]:
        """Gives the cells of all the table's columns, a batch at a time."""
        return (cells for _, _, cells in placed_batches(self.table))

    def read(self, cells: Cells) -> NewValues:
        """Reads the wanted columns of one of those batches."""
        batch = self._batch(cells)
        columns = {name: batch.values(use.name, use.kind) for name, use in self.uses.items()}
        undefined = np.zeros(len(batch), bool)
        for use in self.uses.values():
            undefined |= batch.undefined(use.name)
        if self.weights is None:
            return NewValues(columns, undefined, weight=None)
        weight = batch.values(self.weights, "number")
        return NewValues(columns, undefined, np.where(weight > 0, weight, np.nan))

    def level_at(self, cells: Cells, name: str, row: int) -> str:
        """Spells the level that one row of a batch has in a wanted category."""
        batch, use = self._batch([column.slice(row, 1) for column in cells]), self.uses[name]
        batch.values(use.name, use.kind)
        return next(iter(batch.tallies[use.name].levels))

    def _batch(self, cells: Cells) -> Batch:
        return Batch(dict(zip(self.formats, cells, strict=True)), self.formats, self.derived)


def check_rows(
    table: Table,
    wanted: Sequence[WantedColumn],
    reading: Reading,
    derive: Mapping[str, str] | None = None,
    weights: str | None = None,
    trained: Mapping[str, Trained] | None = None,
) -> NewRows:
    """Reads the whole table, so that no error can come halfway through the output.

    `derive` is the trained spec's. `weights` names a column of the table or of `derive`, which the table may lack.
    `trained` says how the training rows were read.
    """
    derive = _to_compute(table, derive or {})
    named = with_columns(table, derive)
    uses = _find_wanted(named, wanted)
    checked = list(uses.values())
    if weights and all(table.matching(name) for name in source_columns([weights], derive)):
        weights = find_column(named, weights)
        checked.append(ColumnUse(weights, "number", "weight"))
    else:
        weights = None
    formulas = _needed_formulas(named, [use.name for use in checked], derive)

    columns = table.columns
    table.refuse_unreadable(with_inputs([use.name for use in checked], formulas))
    table = replace(table, categorical=frozenset())  # the model says which columns are
    glanced = glance(table, table.positions, reading)
    scan = _Scan(table, checked, glanced)
    by_column = {columns[n]: each for name, each in (trained or {}).items() for n in table.matching(name)}
    settled = settle([table], reading, columns, [glanced], partial(_for_kinds, formulas), scan.read, by_column)
    derived = settled.decision
    kinds = {name: kind for formula in derived.values() for name, kind in formula.kinds.items()}
    kinds |= {use.name: use.kind for use in checked}
    refuse_ambiguity([table], reading, settled.seen, {name: kinds[name] for name in columns if name in kinds})
    tallies, fault = settled.outcome
    if fault:
        raise ReadingError(fault)
    _refuse_dates_for_numbers(table.label, checked, tallies)

    formats = settled.formats[0]
    with_suspects = {name: formats[name] for name in columns if name in tallies and tallies[name].extremes.suspects}
    table = replace(table, notes=[*table.notes, *notes_on_codes(with_suspects)])
    is_numeric = {name: kinds.get(name, glanced.get(name, Tally()).kind) == "number" for name in columns}
    with_commas = [is_numeric[name] and formats[name].decimal == "," for name in columns]
    of_wanted = {name: tallies[use.name] for name, use in uses.items()}
    return NewRows(table, uses, weights, derived, formats, of_wanted, with_commas)


def _refuse_dates_for_numbers(label: str, uses: Sequence[ColumnUse], tallies: Mapping[str, Tally]) -> None:
    """Times of day and durations pass, since they are read as numbers of days."""
    for use in uses:
        tally = tallies[use.name]
        if use.kind == "number" and tally.kind == "date" and not tally.date_clues.clocks:
            raise InputError(f"{label}: {use.name} holds dates, but was a number in training. Convert it.")


def _to_compute(table: Table, derive: Mapping[str, str]) -> dict[str, str]:
    """Picks the formulas to apply. A table that has a derived column, and not its sources, gives its own."""
    computed = {}
    for name, text in derive.items():
        lacks_sources = not all(table.matching(source) for source in source_columns([name], derive))
        if not (lacks_sources and name in table.columns):
            computed[name] = text
    return computed


def _find_wanted(table: Table, wanted: Sequence[WantedColumn]) -> dict[str, ColumnUse]:
    """A name that the table repeats is ambiguous, unless the model was trained on its repeats too."""
    repeated = {each.name.removesuffix(_SECOND) for each in wanted if each.name.endswith(_SECOND)} & set(table.columns)
    uses = {
        each.name: ColumnUse(each.name if each.name in repeated else find_column(table, each.name), each.kind)
        for each in wanted
    }
    if len({use.name for use in uses.values()}) < len(uses):
        raise InputError(f"{table.label}: one column matches two features. Give each its own, with the exact name.")
    return uses


def _needed_formulas(table: Table, names: Sequence[str], derive: Mapping[str, str]) -> Derived:
    """Parses only the formulas that these columns need, so that the table may lack what the others read."""
    formulas: Derived = {}
    waiting = list(names)
    for name in waiting:
        if name in derive and name not in formulas:
            formulas[name] = ColumnFormula.of(derive[name], table, key=())
            waiting += formulas[name].formula.names
    return in_order(formulas)


def _for_kinds(formulas: Derived, tallies: Mapping[str, Tally]) -> Derived:
    found = {name: tally.kind for name, tally in tallies.items() if name not in formulas}
    return {name: formula.for_kinds(found) for name, formula in formulas.items()}


@dataclass(frozen=True)
class _Scan:
    """One read of the columns that matter: what they hold, and the first cell that cannot be used."""

    table: Table
    uses: list[ColumnUse]
    glanced: dict[str, Tally]

    def read(self, derived: Derived, formats: Formats) -> tuple[tuple[dict[str, Tally], str | None], Seen]:
        """Makes one pass over the table, for a tally of each column and the first fault."""
        columns = self.table.columns
        needed = with_inputs([use.name for use in self.uses], derived)
        names = [name for name in needed if name not in derived] or columns[:1]  # one at least, to count the rows
        tallies: dict[str, Tally] = defaultdict(Tally)
        fault = None
        for chunk, start, cells in placed_batches(self.table, [self.table.positions[name] for name in names]):
            batch = Batch(dict(zip(names, cells, strict=True)), formats[0], derived)
            bad = batch.first_bad_cell([*self.uses, *batch.inputs_of(derived.values())])
            if bad and not fault:
                fault = bad.message(f"{self.table.label}, {chunk.locate(start + bad.row)}", fitted=True)
            add_tallies(tallies, batch.tallies)
        of_table = {name: tally for name, tally in tallies.items() if name not in derived}
        return (tallies, fault), [defaultdict(Tally, self.glanced | of_table)]
