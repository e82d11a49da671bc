"""Finds used rows in their files. That costs a read, so it is done only for the few rows that a finding names."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from biasreport.data.evidence.rereading import rows_in_chunk
from biasreport.data.readers.table import Table, reading_errors
from biasreport.data.rows.exclusions import Line, file_names, has_one_file
from biasreport.data.rows.survey import Survey


@dataclass(frozen=True)
class Place:
    """Where a user finds a row."""

    number: int  # of its line, or of its row where the file has no lines
    file: str | None  # None in the dataset's only file

    @property
    def line(self) -> Line:
        """Gives the place as `exclude_lines` takes it."""
        return f"{self.file}:{self.number}" if self.file else self.number

    def __str__(self) -> str:
        return f"line {self.number} of {self.file}" if self.file else f"line {self.number}"


def find_places(tables: Sequence[Table], survey: Survey, index: np.ndarray) -> list[Place]:
    """Finds the places of the used rows with these indices."""
    files: list[str | None] = list(file_names(tables))
    if has_one_file(tables):
        files[0] = None
    sizes = np.array([surveyed.size.used for surveyed in survey.chunks])
    ends = np.cumsum(sizes)
    owners = np.searchsorted(ends, index, "right")
    places = {}
    for owner in np.unique(owners).tolist():
        reader = survey.chunks[owner].reader
        own = index[owners == owner]
        rows = rows_in_chunk(survey.chunks[owner])[own - (ends[owner] - sizes[owner])]
        with reading_errors(reader.label):
            numbers = reader.chunk.lines(rows)
        for each, number in zip(own.tolist(), numbers.tolist(), strict=True):
            places[each] = Place(number, files[reader.table])
    return [places[each] for each in index.tolist()]
