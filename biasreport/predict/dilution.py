"""Reads a column of dilution factors."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from biasreport.data.columns import cells
from biasreport.data.columns.spelling import read_any_number, read_number
from biasreport.data.readers.table import placed_batches
from biasreport.data.rows.new_rows import NewRows
from biasreport.errors import InputError

_RATIO = re.compile(r"(?:([^:/]+)[:/])?([^:/x×]+)[x×]?", re.IGNORECASE)
_REMEDY = "Write 10, 1:10 or 1/10 for tenfold, and 1 for none. A spreadsheet takes 1:10 for a time, unless it is text"


@dataclass(frozen=True)
class DilutionColumn:
    """The column of dilution factors in one file."""

    file: NewRows
    name: str

    def factors(self, batch: list[pa.Array]) -> np.ndarray:
        """Each row's factor, or NaN where its cell holds none."""
        written, index = cells.distinct(batch[self.file.table.positions[self.name]])
        decimal = self.file.formats[self.name].decimal
        return np.array([_read_factor(text or "", decimal) for text in written.to_pylist()])[index]

    def refuse_unreadable(self, target: str) -> None:
        """Every reading needs a factor, since a gap may as well mean the factor of the row above as none."""
        table = self.file.table
        for chunk, start, batch in placed_batches(table):
            is_read = ~np.isnan(self.file.read(batch).columns[target])
            unreadable = np.flatnonzero(is_read & np.isnan(self.factors(batch))).tolist()
            if unreadable:
                text = cells.texts(batch[table.positions[self.name]])[unreadable[0]].as_py() or ""
                place = f"{table.label}, {chunk.locate(start + unreadable[0])}, column {self.name}"
                raise InputError(f"{place}: {text!r:.40} is no dilution. {_REMEDY}.")


def _read_factor(text: str, decimal: str) -> float:
    """Reads 10, 10x, 1:10 and 1/10 as ten. NaN if the text is none of those, or not above 0."""
    found = _RATIO.fullmatch(text.strip())
    if found is None:
        return np.nan
    part, whole = (read_number(each.strip(), decimal) or read_any_number(each.strip()) for each in found.groups("1"))
    return whole / part if part and whole and 0 < whole / part < np.inf and part > 0 else np.nan
