"""A batch of a file's cells as numbers, with the columns that are derived from them. `predict` reads these too."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from biasreport.data.columns.arrow import flagged, number_cells
from biasreport.data.columns.cells import Format, Parsed, dates
from biasreport.data.columns.tally import Kind, Tally, read_column
from biasreport.data.rows.derived import ColumnFormula
from biasreport.data.rows.faults import BadCell, ColumnUse, first_bad_cell
from biasreport.data.rows.zones import on_local_clock
from biasreport.formulas.tree import Expression, Number, Quoted, Variable

_COMPUTED = Format(missing=())  # no computed number is a code for "missing"


@dataclass(frozen=True)
class Computed:
    """A formula's values. They are NaN where an input is a gap, and where the formula is undefined."""

    values: np.ndarray
    undefined: np.ndarray  # a flag for each row


class Batch:
    """The cells of some rows. A column is parsed, or computed, when it is first asked for."""

    def __init__(
        self, cells: Mapping[str, pa.Array], formats: Mapping[str, Format], derived: Mapping[str, ColumnFormula]
    ) -> None:
        self.tallies: dict[str, Tally] = {}  # of the columns parsed so far
        self._cells = dict(cells)
        self._length = len(next(iter(cells.values())))
        self._formats = formats
        self._derived = derived
        self._parsed: dict[tuple[str, Kind], Parsed] = {}
        self._computed: dict[str, Computed] = {}

    def __len__(self) -> int:
        return self._length

    def only(self, kept: np.ndarray) -> "Batch":
        """Gives the flagged rows, not yet parsed: what the others hold must not matter."""
        cells = {name: flagged(column, kept) for name, column in self._cells.items() if name not in self._derived}
        return Batch(cells, self._formats, self._derived)

    def values(self, name: str, kind: Kind) -> np.ndarray:
        """Gives a column as numbers, days or level codes, with NaN where it has none."""
        return self._parse(name, kind).values

    def gaps(self, name: str, kind: Kind) -> np.ndarray:
        """Flags the rows on which a value is missing."""
        missing = np.isnan(self.values(name, kind))
        return missing & ~self.undefined(name) if name in self._derived else missing

    def undefined(self, name: str) -> np.ndarray:
        """Flags the rows on which the column's formula has no value, though its inputs are there."""
        return self._derive(name).undefined if name in self._derived else np.zeros(len(self), bool)

    def level_code(self, name: str, text: str) -> float:
        """Gives the code that this text of the spec has in the column."""
        return self._format(name).level_code(text)

    def compute(self, formula: ColumnFormula) -> Computed:
        """Computes the formula on these rows."""
        inputs = {name: self.values(name, kind) for name, kind in formula.kinds.items()}
        inputs |= {name: self._local_times(name) for name in formula.local_times}
        values = np.broadcast_to(formula.formula.substituted(self._level_as_code).evaluate(inputs), len(self))
        undefined = ~np.isfinite(values)
        values = np.where(undefined, np.nan, values)
        for name, kind in formula.kinds.items():
            undefined &= ~self.gaps(name, kind)
        return Computed(values, undefined)

    def inputs_of(self, formulas: Iterable[ColumnFormula]) -> list[ColumnUse]:
        """Gives the file's columns that these formulas read, directly or through derived columns."""
        uses: dict[ColumnUse, None] = {}
        followed = set()
        waiting = list(formulas)
        for formula in waiting:
            for name, kind in formula.kinds.items():
                if name not in self._derived:
                    uses[ColumnUse(name, kind, "formula")] = None
                elif name not in followed:
                    followed.add(name)
                    waiting.append(self._derived[name])
        return list(uses)

    def first_bad_cell(self, uses: Iterable[ColumnUse]) -> BadCell | None:
        """Gives the earliest cell that one of these uses cannot take."""
        parsed = {use: self._parse(use.name, use.kind) for use in uses}
        found = (first_bad_cell(self._cells[use.name], each, use) for use, each in parsed.items())
        return min(filter(None, found), key=lambda cell: cell.row, default=None)

    def has_row_of_words(self, uses: Iterable[ColumnUse]) -> bool:
        """Tells whether some row has words in several columns of numbers, as the header of another table has."""
        columns = {(use.name, use.kind) for use in uses}
        strays = np.concatenate([self._parse(name, kind).strays for name, kind in columns])
        return len(np.unique(strays)) < len(strays)

    def _local_times(self, name: str) -> np.ndarray:
        local = on_local_clock(self._cells[name])
        return self.values(name, "date") if local is self._cells[name] else dates(local, self._format(name)).values

    def _level_as_code(self, part: Variable | Quoted) -> Expression:
        return Number(self.level_code(part.column, part.text)) if isinstance(part, Quoted) else part

    def _format(self, name: str) -> Format:
        return _COMPUTED if name in self._derived else self._formats[name]

    def _derive(self, name: str) -> Computed:
        if name not in self._computed:
            self._computed[name] = self.compute(self._derived[name])
        return self._computed[name]

    def _parse(self, name: str, kind: Kind) -> Parsed:
        if (name, kind) not in self._parsed:
            if name in self._derived:
                self._cells[name] = number_cells(self._derive(name).values + 0.0)  # adding 0 makes −0 and 0 one level
            self._parsed[name, kind], tally = read_column(self._cells[name], kind, self._format(name))
            self.tallies.setdefault(name, tally)
        return self._parsed[name, kind]
