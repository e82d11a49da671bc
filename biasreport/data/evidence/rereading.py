"""Reads the used rows again, for where they are in their file or for columns that the run did not need."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from biasreport.data.columns.arrow import flagged
from biasreport.data.readers.table import Table, reading_errors
from biasreport.data.rows.survey import Survey, SurveyedChunk


def rows_in_chunk(surveyed: SurveyedChunk) -> np.ndarray:
    """Where each of the chunk's used rows is in it."""
    if surveyed.marks.sum() == surveyed.read:
        return np.arange(surveyed.read)
    reader = surveyed.reader
    found = [np.zeros(0, int)]
    for selection in reader.selections():
        if len(selection.rows):
            used = reader.usable(selection.batch)
            if surveyed.drops_gaps:
                used &= reader.rows(selection.batch).is_complete
            found.append(selection.rows[used])
    return np.concatenate(found)


def used_cells(tables: Sequence[Table], survey: Survey, names: Sequence[str]) -> Iterator[list[pa.Array]]:
    """The cells of the used rows in these columns, a batch at a time. Every table must have the columns."""
    for surveyed in survey.chunks:
        if not surveyed.marks.any():
            continue
        table = tables[surveyed.reader.table]
        is_used = np.zeros(surveyed.read, bool)
        is_used[rows_in_chunk(surveyed)] = True
        start = 0
        with reading_errors(table.label):
            for cells in surveyed.reader.chunk.batches([table.positions[name] for name in names]):
                end = start + len(cells[0])
                yield [flagged(column, is_used[start:end]) for column in cells]
                start = end


def shared_columns(tables: Sequence[Table]) -> list[str]:
    """The columns that every table has."""
    in_all = set.intersection(*(set(table.columns) for table in tables))
    return [name for name in tables[0].columns if name in in_all]
