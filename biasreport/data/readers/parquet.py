"""Parquet files, a run of row groups at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from biasreport.data.readers.table import BATCH_ROWS, Table, batch_rows


@dataclass(frozen=True)
class RowGroups:
    path: Path
    groups: list[int]
    first_row: int

    def batches(self, columns: Sequence[int]) -> Iterator[list[pa.Array]]:
        # A small buffer keeps memory flat however large a row group is.
        with pq.ParquetFile(self.path, buffer_size=2**18, pre_buffer=False) as file:
            every = file.schema_arrow.names
            names = [every[column] for column in columns]
            for batch in file.iter_batches(batch_rows(len(names)), self.groups, names, use_threads=False):
                yield [batch.column(name) for name in names]

    def locate(self, row: int) -> str:
        return f"row {self.first_row + row + 1}"


def open_parquet(path: Path) -> Table:
    with pq.ParquetFile(path) as file:
        metadata, names = file.metadata, file.schema_arrow.names
    pieces: list[RowGroups] = []
    rows = 0
    for group in range(metadata.num_row_groups):
        if not pieces or rows - pieces[-1].first_row >= BATCH_ROWS:
            pieces.append(RowGroups(path.absolute(), [], rows))
        pieces[-1].groups.append(group)
        rows += metadata.row_group(group).num_rows
    # pandas saves an unnamed index under a name of its own making.
    names = ["" if name.startswith("__index_level_") else name.strip() for name in names]
    return Table(str(path), names, pieces, 8 * rows * len(names), ["Parquet"])
