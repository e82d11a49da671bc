"""Values that stop a run, each with its file, line, column and remedy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa

from biasreport.data.columns import cells
from biasreport.data.columns.dates import DateClues
from biasreport.data.columns.formats import Polls, Seen, whole_column
from biasreport.data.columns.spelling import UNCALCULATED, looks_numeric
from biasreport.data.columns.tally import Kind
from biasreport.data.readers.table import Table
from biasreport.errors import ReadingError
from biasreport.spec.reading import Reading

LARGEST_TARGET = 1e70  # the variance of a squared error needs its fourth power
LARGEST_FEATURE = 1e300
LONGEST_SHOWN = 80  # characters of a cell in a message


Role = Literal["target", "feature", "weight", "formula"]
Problem = Literal[
    "not_a_number", "not_a_date", "other_unit", "infinite", "too_large", "no_logarithm", "negative_weight"
]


@dataclass(frozen=True)
class CellFault:
    """The first cell of a column that cannot be used, and why."""

    row: int  # in its batch
    problem: Problem
    role: Role


def column_fault(parsed: cells.Parsed, kind: Kind, role: Role, *, logged: bool) -> CellFault | None:
    """The first row whose value cannot be used, and why."""
    if len(parsed.strays):
        row = int(parsed.strays[0])
        if row in parsed.other_units:
            return CellFault(row, "other_unit", role)
        return CellFault(row, "not_a_date" if kind == "date" else "not_a_number", role)
    values = parsed.values
    low = np.fmin.reduce(values, initial=np.inf)
    high = np.fmax.reduce(values, initial=-np.inf)
    if max(high, -low) > _largest(role):
        row = int(np.argmax(np.abs(values) > _largest(role)))
        return CellFault(row, "infinite" if np.isinf(values[row]) else "too_large", role)
    if logged and low <= 0:
        return CellFault(int(np.argmax(values <= 0)), "no_logarithm", role)
    if role == "weight" and low < 0:
        return CellFault(int(np.argmax(values < 0)), "negative_weight", role)
    return None


def _largest(role: Role) -> float:
    return LARGEST_FEATURE if role in ("feature", "formula") else LARGEST_TARGET


def describe(where: str, name: str, column: pa.Array, fault: CellFault, *, fitted: bool = False) -> str:
    """The message for a fault. Once a model is `fitted`, it is too late to change how it takes a column."""
    value = str(cells.texts(column)[fault.row].as_py()).strip()
    if value == UNCALCULATED:
        remedy = "Open the workbook in a spreadsheet program, let it calculate, and save it"
        return f"{where}, column {name}: this formula was saved without being calculated. {remedy}."
    return f"{where}, column {name}: {value[:LONGEST_SHOWN]!r} {_cause_and_remedy(fault, value, fitted=fitted)}."


def _cause_and_remedy(fault: CellFault, value: str, *, fitted: bool) -> str:
    in_new_rows = "Correct it, empty the cell, or add it to `dataset.missing`"
    match fault.problem:
        case "not_a_number" if looks_numeric(value):
            return "has another decimal mark than the rest. Correct it, or set `dataset.decimal`"
        case "not_a_number" if fitted:
            return f"is not a number. {in_new_rows}"
        case "not_a_number" if fault.role == "feature":
            as_levels = "list the column in `dataset.categorical` if its values are levels"
            return f"is not a number. Correct it, add it to `dataset.missing`, or {as_levels}"
        case "not_a_number" if fault.role == "formula":
            return "is not a number. Correct it, add it to `dataset.missing`, or compare the column with text in quotes"
        case "not_a_number":
            return "is not a number. Correct it, add it to `dataset.missing`, or choose a numeric column"
        case "not_a_date":
            return "is not a date. Correct it, add it to `dataset.missing`, or set `dataset.dates`"
        case "other_unit" if fitted:
            return "is not in the unit or currency of the other values, or of the training rows. Convert it"
        case "other_unit":
            as_levels = ", or list it in `dataset.categorical`" if fault.role == "feature" else ""
            return f"is not in the unit or currency of the other values. Write the column in one unit{as_levels}"
        case "infinite":
            return "is infinite. Correct it, or add it to `dataset.missing`"
        case "too_large":
            return f"is over the limit of {_largest(fault.role):g} for a {fault.role}. Use larger units"
        case "no_logarithm":
            return f"has no logarithm. {in_new_rows if fitted else 'Take the column out of `dataset.log`'}"
        case "negative_weight":
            return "is a negative weight. Correct it, or write 0 to drop the row"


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
