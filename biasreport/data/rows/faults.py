"""Values that stop a run, each with its file, line, column and remedy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa

from biasreport.data.columns import cells
from biasreport.data.columns.dates import DateClues
from biasreport.data.columns.formats import Polls, Seen, whole_column
from biasreport.data.columns.spelling import UNCALCULATED, read_any_number
from biasreport.data.columns.tally import Kind
from biasreport.data.readers.table import Table
from biasreport.errors import ReadingError
from biasreport.spec.reading import Reading

LARGEST_TARGET = 1e70  # the variance of a squared error needs its fourth power
LARGEST_FEATURE = 1e300
LONGEST_SHOWN = 80  # characters of a cell in a message
_IF_NO_NUMBERS = {
    "feature": "list the column in `dataset.categorical` if its values are levels",
    "formula": "compare the column with text in quotes",
}


Role = Literal["target", "feature", "weight", "formula"]
Problem = Literal[
    "not_a_number", "not_a_date", "other_unit", "infinite", "too_large", "no_logarithm", "negative_weight"
]


class ColumnUse(NamedTuple):
    """How a column is used, which says what its cells may hold."""

    name: str
    kind: Kind
    role: Role = "feature"
    logged: bool = False

    @property
    def largest(self) -> float:
        """Gives the limit on the size of its values."""
        return LARGEST_FEATURE if self.role in ("feature", "formula") else LARGEST_TARGET


@dataclass(frozen=True)
class BadCell:
    """A cell that stops the run."""

    use: ColumnUse
    row: int  # in its batch
    text: str
    problem: Problem

    def message(self, place: str, *, fitted: bool = False) -> str:
        """Says what is wrong, and what to do. Once a model is `fitted`, it is too late to change how it reads."""
        place = f"{place}, column {self.use.name}"
        if self.text == UNCALCULATED:
            remedy = "Open the workbook in a spreadsheet program, let it calculate, and save it"
            return f"{place}: this formula was saved without being calculated. {remedy}."
        return f"{place}: {self.text[:LONGEST_SHOWN]!r} {self._cause_and_remedy(fitted=fitted)}."

    def _cause_and_remedy(self, *, fitted: bool) -> str:
        role = self.use.role
        in_new_rows = "Correct it, empty the cell, or add it to `dataset.missing`"
        match self.problem:
            case "not_a_number" if read_any_number(self.text) is not None:
                return "has another decimal mark than the rest. Correct it, or set `dataset.decimal`"
            case "not_a_number" if fitted:
                return f"is not a number. {in_new_rows}"
            case "not_a_number":
                remedy = _IF_NO_NUMBERS.get(role, "choose a numeric column")
                return f"is not a number. Correct it, add it to `dataset.missing`, or {remedy}"
            case "not_a_date":
                return "is not a date. Write it like 2024-01-31, add it to `dataset.missing`, or set `dataset.dates`"
            case "other_unit" if fitted:
                return "is not in the unit or currency of the other values, or of the training rows. Convert it"
            case "other_unit" if role == "formula":
                remedy = f"Write the column in one unit or, if these are codes, {_IF_NO_NUMBERS[role]}"
                return f"is not in the unit or currency of the other values. {remedy}"
            case "other_unit":
                as_levels = ", or list it in `dataset.categorical`" if role == "feature" else ""
                return f"is not in the unit or currency of the other values. Write the column in one unit{as_levels}"
            case "infinite":
                return "is infinite. Correct it, or add it to `dataset.missing`"
            case "too_large":
                return f"is over the limit of {self.use.largest:g} for a {role}. Use larger units"
            case "no_logarithm":
                return f"has no logarithm. {in_new_rows if fitted else 'Take the column out of `dataset.log`'}"
            case "negative_weight":
                return "is a negative weight. Correct it, or write 0 to drop the row"


def first_bad_cell(column: pa.Array, parsed: cells.Parsed, use: ColumnUse) -> BadCell | None:
    """Finds the first of a column's cells that this use cannot take."""
    too_large = np.flatnonzero(np.abs(parsed.values) > use.largest)
    wrong_rows: dict[Problem, np.ndarray] = {
        "other_unit": parsed.other_units,
        "not_a_date" if use.kind == "date" else "not_a_number": parsed.strays,
        "infinite": too_large[np.isinf(parsed.values[too_large])],
        "too_large": too_large,
    }
    if use.logged:
        wrong_rows["no_logarithm"] = np.flatnonzero(parsed.values <= 0)
    if use.role == "weight":
        wrong_rows["negative_weight"] = np.flatnonzero(parsed.values < 0)
    first_rows = {problem: int(rows[0]) for problem, rows in wrong_rows.items() if len(rows)}
    if not first_rows:
        return None
    problem, row = min(first_rows.items(), key=itemgetter(1))
    return BadCell(use, row, str(cells.texts(column)[row].as_py()).strip(), problem)


def refuse_ambiguity(tables: Sequence[Table], reading: Reading, seen: Seen, used: Mapping[str, Kind]) -> None:
    """Stops the run where a used column can be read in two ways, and nothing in the files says which."""
    polls = Polls(tables, reading, seen)
    for name, kind in used.items():
        if kind == "date" and (doubt := _doubt_about_years(whole_column(seen, name).date_clues, reading)):
            raise ReadingError(f"{tables[0].label}, column {name}: {doubt}.")
        for n, table in enumerate(tables):
            if kind == "number" and polls.decimal(n, name) is None:
                mark = "," if seen[n][name].votes[",?"] else "."
                raise ReadingError(
                    f"{table.label}, column {name}: in numbers such as 1{mark}234, {mark!r} may be the decimal mark "
                    'or mark thousands. Say which is the decimal mark: set `dataset.decimal` to "." or ",".'
                )
            if kind == "date" and polls.day_first(n, name) is None:
                raise ReadingError(
                    f"{table.label}, column {name}: dates such as 01/02/2024 may start with the day or the month. "
                    "Set `dataset.dates` to day_first or month_first."
                )


def _doubt_about_years(clues: DateClues, reading: Reading) -> str | None:
    if reading.dates:
        return None
    if clues.may_lack_the_year:
        doubt = "dates such as Jan-20 may end in a year or a day"
        return f"{doubt}. Write them with the whole year or, if they end in a year, set `dataset.dates` to month_first"
    if clues.may_start_with_the_year:
        doubt = "dates such as 24-01-31 may start with the year or the day"
        return f"{doubt}. Write them with the whole year or, if the day is first, set `dataset.dates` to day_first"
    return None
