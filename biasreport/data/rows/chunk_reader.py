"""How one chunk of a file becomes rows: it is filtered, parsed, and rid of the rows that cannot be used."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from biasreport.data.columns.cells import Format
from biasreport.data.columns.spelling import level_label
from biasreport.data.columns.tally import Tally
from biasreport.data.readers.table import Chunk, Part, reading_errors
from biasreport.data.rows.batch import Batch
from biasreport.data.rows.derived import ColumnFormula
from biasreport.data.rows.faults import ColumnUse, Role
from biasreport.data.rows.kinds import ColumnKinds
from biasreport.data.rows.roles import Roles
from biasreport.data.rows.rows import FREE, TEST, VALIDATION, Rows
from biasreport.errors import Key

_MARKS = {"train": FREE, "validation": VALIDATION, "test": TEST}


@dataclass(frozen=True)
class Fault:
    """What is wrong with a row. Finding its line costs a read, so that waits until the fault is sure to be reported."""

    reader: "ChunkReader"
    row: int  # in the chunk
    message: str  # what follows the file and line
    key: Key = ()

    def __str__(self) -> str:
        return f"{self.reader.label}, {self.reader.chunk.locate(self.row)}{self.message}"


@dataclass
class Selection:
    """The rows of a batch that `exclude_lines` and `where` let through, and what was seen of the others."""

    batch: Batch
    rows: np.ndarray  # where each is in the chunk
    read: int
    filtered: int = 0
    gaps: Counter[str] = field(default_factory=Counter)  # in the columns that `where` reads
    tallies: dict[str, Tally] = field(default_factory=dict)  # of those columns
    fault: Fault | None = None

    def narrow(self, kept: np.ndarray) -> None:
        """Leaves out all but the flagged rows."""
        if not kept.all():
            self.batch = self.batch.only(kept)
            self.rows = self.rows[kept]


@dataclass(frozen=True)
class ChunkReader:
    """A chunk of a file, and all that a worker needs to read it."""

    label: str
    table: int  # which of the dataset's tables it belongs to
    chunk: Chunk
    part: Part
    positions: dict[str, int]
    formats: dict[str, Format]
    columns: ColumnKinds
    roles: Roles
    excluded: np.ndarray  # the chunk's rows that `exclude_lines` names

    def selections(self) -> Iterator[Selection]:
        """Reads the chunk, a batch at a time."""
        start = 0
        with reading_errors(self.label):
            for cells in self.chunk.batches(list(self.positions.values())):
                batch = Batch(dict(zip(self.positions, cells, strict=True)), self.formats, self.columns.derived)
                selection = Selection(batch, np.arange(start, start + len(batch)), read=len(batch))
                start += len(batch)
                if len(self.excluded):
                    selection.narrow(~np.isin(selection.rows, self.excluded))
                    selection.filtered = selection.read - len(selection.rows)
                if self.columns.where and len(selection.rows):
                    self._apply_where(self.columns.where, selection)
                if len(selection.rows):
                    for name in filter(self.has, self.columns.kinds):  # all of them, so that each gets its tally
                        self._values(selection.batch, name)
                yield selection

    def usable(self, batch: Batch) -> np.ndarray:
        """Flags the rows that lack nothing, except perhaps features."""
        usable = np.ones(len(batch), bool)
        for name in self.required:
            gaps = batch.gaps(name, self.columns.kinds[name])
            if name == self.roles.fold_column:
                gaps &= self._marks(batch) != TEST
            usable &= ~gaps
        if self.roles.weights:
            usable &= self._values(batch, self.roles.weights) != 0
        return usable

    def rows(self, batch: Batch) -> Rows:
        """Gives all the batch's rows, usable or not."""
        roles = self.roles
        x = np.empty((len(self.columns.features), len(batch)))
        for n, name in enumerate(self.columns.features):
            x[n] = self._values(batch, name)
        return Rows(
            x=x,
            y=self._targets(batch),
            mark=self._marks(batch),
            weight=self._optional(batch, roles.weights),
            group=batch.values(roles.split["group"], "category") if "group" in roles.split else None,
            time=self._optional(batch, roles.split.get("time") or self.columns.clock),
            fold=self._optional(batch, roles.fold_column),
        )

    def usable_rows(self) -> Iterator[Rows]:
        """Gives the usable rows of the chunk, a batch at a time."""
        for selection in self.selections():
            if len(selection.rows):
                yield self.rows(selection.batch).take(self.usable(selection.batch))

    @property
    def required(self) -> list[str]:
        """Gives the columns in which a gap always drops the row. An unmarked row is simply a training row."""
        roles = self.roles
        split = [name for key, name in roles.split.items() if key not in roles.marks and self.has(name)]
        return list(dict.fromkeys(name for name in [roles.target, roles.weights, *split] if name))

    def uses(self, batch: Batch) -> list[ColumnUse]:
        """Gives the columns whose cells must be sound."""
        roles: dict[str | None, Role] = {self.roles.target: "target", self.roles.weights: "weight"}
        uses = []
        for name in dict.fromkeys([*self.required, *self.columns.features]):
            role = roles.get(name, "feature")
            uses.append(ColumnUse(name, self.columns.kinds[name], role, logged=name in self.roles.log))
        return uses + batch.inputs_of(self.columns.derived.values())

    def bad_cell(self, selection: Selection, uses: list[ColumnUse]) -> Fault | None:
        """Gives the selection's first cell that cannot be used."""
        cell = selection.batch.first_bad_cell(uses)
        if cell is None:
            return None
        row = int(selection.rows[cell.row])
        message = cell.message(place="")
        is_unnamed = cell.use.name == f"column{self.positions.get(cell.use.name, -1) + 1}"
        if row == 0 and is_unnamed and cell.problem in ("not_a_number", "not_a_date"):
            message += " If this line is the header, set `dataset.header` to true; if a title, set `dataset.skip_rows`."
        elif cell.problem == "not_a_number" and selection.batch.has_row_of_words(uses):
            message += " If another table follows this one, end it with `dataset.lines`."
        return Fault(self, row, message)

    def undefined_row(self, selection: Selection, kept: np.ndarray) -> Fault | None:
        """Gives the first of the flagged rows on which a derived column has no value."""
        for name, formula in self.columns.derived.items():
            if fault := self._undefined(formula, selection.rows[selection.batch.undefined(name) & kept]):
                return fault
        return None

    def _undefined(self, formula: ColumnFormula, rows: np.ndarray) -> Fault | None:
        if not len(rows):
            return None
        remedy = "Change the formula, or leave such rows out with `dataset.where`"
        return Fault(self, int(rows[0]), f": {formula.formula.text} is undefined on this row. {remedy}", formula.key)

    def _apply_where(self, where: ColumnFormula, selection: Selection) -> None:
        batch = selection.batch
        verdict = batch.compute(where)
        inputs = batch.inputs_of([where])
        selection.fault = self.bad_cell(selection, inputs) or self._undefined(where, selection.rows[verdict.undefined])
        selection.gaps.update({use.name: int(batch.gaps(use.name, use.kind).sum()) for use in inputs})
        selection.tallies = {use.name: batch.tallies[use.name] for use in inputs}
        selection.filtered += int(np.count_nonzero(verdict.values == 0))
        selection.narrow(np.abs(verdict.values) > 0)

    def has(self, name: str) -> bool:
        """Tells whether the column is there. A validation or test file need not have those that mark parts."""
        return name in self.positions or name in self.columns.derived

    def _values(self, batch: Batch, name: str) -> np.ndarray:
        return batch.values(name, self.columns.kinds[name])

    def _targets(self, batch: Batch) -> np.ndarray:
        values, event = self._values(batch, self.roles.target), self.columns.event
        if event is None:
            return values
        return np.where(np.isnan(values), np.nan, values == batch.level_code(self.roles.target, level_label(event)))

    def _optional(self, batch: Batch, name: str | None) -> np.ndarray | None:
        if name is None:
            return None
        return self._values(batch, name) if self.has(name) else np.full(len(batch), np.nan)

    def _marks(self, batch: Batch) -> np.ndarray:
        marks = np.full(len(batch), _MARKS[self.part], np.int8)
        if self.part == "train":
            for key, level in self.roles.marks.items():
                name = self.roles.split[key]
                marks[self._values(batch, name) == batch.level_code(name, level)] = _MARKS[key]
        return marks
