"""Reads the used rows again, for where they are in their file or for columns that the run did not need."""

import zlib
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa

from biasreport.data.columns.arrow import flagged, floats
from biasreport.data.columns.cells import distinct, is_number_type, texts
from biasreport.data.readers.table import Cells, Table, reading_errors
from biasreport.data.rows.hashing import mixed
from biasreport.data.rows.survey import Survey, SurveyedChunk

JUDGED_CELLS = 1_000_000  # chance is judged on the first rows, up to about so many cells


def rows_in_chunk(surveyed: SurveyedChunk) -> np.ndarray:
    """Tells where each of the chunk's used rows is in it."""
    if surveyed.size.used == surveyed.read:
        return np.arange(surveyed.read)
    return np.concatenate([np.zeros(0, int), *(rows[is_used] for rows, is_used in _selected_rows(surveyed))])


def places_with_dropped(survey: Survey) -> np.ndarray:
    """Tells which index each used row would have, had no row been dropped for a gap."""
    return np.flatnonzero(np.concatenate([is_used for each in survey.chunks for _, is_used in _selected_rows(each)]))


def _selected_rows(surveyed: SurveyedChunk) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Tells where in the chunk the rows are that no filter left out, and flags those that are used."""
    reader = surveyed.reader
    for selection in reader.selections():
        if len(selection.rows):
            is_used = reader.usable(selection.batch)
            if surveyed.drops_gaps:
                is_used &= reader.rows(selection.batch).is_complete
            yield selection.rows, is_used


def used_cells(tables: Sequence[Table], survey: Survey, names: Sequence[str]) -> Iterator[Cells]:
    """Gives the cells of the used rows in these columns, a batch at a time. Every table must have the columns."""
    for surveyed in survey.chunks:
        if not surveyed.size.used:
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
    """Gives the columns that every table has."""
    in_all = set.intersection(*(set(table.columns) for table in tables))
    return [name for name in tables[0].columns if name in in_all]


def first_cells(batches: Iterator[Cells]) -> Iterator[Cells]:
    """Takes as many of the batches as are needed to judge chance."""
    taken = 0
    for batch in batches:
        yield batch
        taken += len(batch) * len(batch[0])
        if taken >= JUDGED_CELLS:
            return


def as_text(batches: Iterable[Cells], position: int) -> pa.Array:
    """Joins one column of these batches. It becomes text, since files may give it different types."""
    return pa.concat_arrays([texts(batch[position]) for batch in batches])


def cell_hashes(batch: Cells) -> np.ndarray:
    """Hashes each cell, as (columns, rows). The column counts too, so that a row's hash can be its cells' sum."""
    return np.array([mixed(_value_hashes(column) + np.uint64(n)) for n, column in enumerate(batch, 1)])


def _value_hashes(column: pa.Array) -> np.ndarray:
    if is_number_type(column):
        return mixed(floats(column))
    labels, index = distinct(column)
    checksums = [zlib.crc32((text or "").strip().encode()) for text in labels.to_pylist()]
    return mixed(np.array(checksums, np.uint64))[index]
