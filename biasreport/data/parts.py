"""Cuts tables into parts by the levels of some columns, so that each part can be read as if it stood alone."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count

import numpy as np

from biasreport.data.columns.arrow import taken
from biasreport.data.columns.formats import Trained
from biasreport.data.columns.levels import case_carries_meaning
from biasreport.data.columns.spelling import level_code
from biasreport.data.readers.table import Cells, Chunk, Table, placed_batches
from biasreport.data.rows.cache import MOST_BYTES_IN_MEMORY, SpillFile, in_memory
from biasreport.data.rows.new_rows import NewRows, Wanted, check_rows
from biasreport.errors import InputError
from biasreport.spec.dataset import DatasetSpec
from biasreport.spec.schema import MAX_PARTS
from biasreport.text import listed

WHERE = "(where)"  # the name of the column that is derived from that formula

Levels = tuple[str, ...]  # one for each column of `by`


@dataclass(frozen=True)
class PartChunk(Chunk):
    """The rows that one batch of a table gave to one part."""

    source: Chunk
    batch: int  # counted through all the tables
    length: int
    load: Callable[[], tuple[np.ndarray, Cells]]  # where the rows are in the source, and their cells

    def batches(self, columns: Sequence[int]) -> Iterator[Cells]:
        _, cells = self.load()
        yield [cells[column] for column in columns]

    def lines(self, rows: np.ndarray) -> np.ndarray:
        return self.source.lines(self.rows_in_source[rows])

    def locate(self, row: int) -> str:
        return self.source.locate(int(self.rows_in_source[row]))

    @property
    def rows_in_source(self) -> np.ndarray:
        """Gives the place of each row in the chunk that it came from."""
        return self.load()[0]

    def __reduce__(self) -> tuple[object, ...]:
        """A cluster cannot open this machine's temporary file, so the cells travel."""
        return PartChunk, (self.first_line, self.source, self.batch, self.length, partial(tuple, self.load()))


@dataclass(frozen=True)
class PartTables:
    """The rows of one part: a table for each of those that were cut."""

    tables: list[Table]
    chunks: list[PartChunk]  # of all those, in order

    @property
    def rows(self) -> int:
        """Tells how many rows it has."""
        return sum(chunk.length for chunk in self.chunks)


def cut_into_parts(
    tables: Sequence[Table], by: Sequence[str], keys: DatasetSpec, known: Collection[Levels] | None = None
) -> dict[Levels | None, PartTables]:
    """Gives the parts in the order in which they first appear, without the rows on which `where` is false.

    Under None are the rows of no part: those that lack a value to decide by, and those of levels that are not `known`.
    """
    sorter = _Sorter(by, keys, known)
    store = in_memory if sum(table.size for table in tables) <= MOST_BYTES_IN_MEMORY else SpillFile().store
    chunks: dict[Levels | None, list[list[PartChunk]]] = defaultdict(lambda: [[] for _ in tables])
    lengths = [0] * len(tables)
    batch_numbers = count()
    for n, table in enumerate(tables):
        checked = sorter.check(table)
        for source, start, cells in placed_batches(table):
            batch = next(batch_numbers)
            lengths[n] += len(cells[0])
            for levels, rows in sorter.rows_by_part(checked, cells).items():
                content = start + rows, taken(cells, rows)
                load = store(content) or in_memory(content)
                chunks[levels][n].append(PartChunk(source.first_line, source, batch, len(rows), load))
    return {
        levels: PartTables(list(map(_with_chunks, tables, lengths, own)), [chunk for some in own for chunk in some])
        for levels, own in chunks.items()
    }


def rows_where(tables: Sequence[Table], keys: DatasetSpec) -> list[Table]:
    """Gives the tables with only the rows on which `where` is true."""
    if not keys.where:
        return list(tables)
    if kept := cut_into_parts(tables, [], keys).get(()):
        return kept.tables
    raise InputError(f"`dataset.where` is true on no row of {tables[0].label}. Correct it.")


def _with_chunks(table: Table, length: int, chunks: list[PartChunk]) -> Table:
    share = sum(chunk.length for chunk in chunks) / max(length, 1)
    return replace(table, chunks=chunks, size=round(share * table.size), is_whole=False)


class _Sorter:
    """Finds each row's part."""

    def __init__(self, by: Sequence[str], keys: DatasetSpec, known: Collection[Levels] | None) -> None:
        self._by, self._keys = by, keys
        self._takes_new_parts = known is None
        self._trained = {
            name: Trained(case_sensitive=case_carries_meaning(set(labels)), na_is_level="NA" in labels)
            for name, labels in zip(by, zip(*known or (), strict=True), strict=False)
        }
        self._parts = {self._codes_of(levels): levels for levels in known or ()}

    def check(self, table: Table) -> NewRows:
        """Settles how the columns that decide are read."""
        wanted, derive = [Wanted(name, "category") for name in self._by], self._keys.derive
        if self._keys.where:
            wanted, derive = [*wanted, Wanted(WHERE)], derive | {WHERE: self._keys.where}
        return check_rows(table, wanted, self._keys, derive, trained=self._trained)

    def rows_by_part(self, checked: NewRows, cells: Cells) -> dict[Levels | None, np.ndarray]:
        """Shares out the rows of a batch."""
        columns = checked.read(cells).columns
        verdict = columns.get(WHERE, np.ones(len(cells[0])))
        codes = np.array([verdict, *(columns[name] for name in self._by)])
        is_decided = ~np.isnan(codes).any(axis=0)
        rows: dict[Levels | None, list[np.ndarray]] = defaultdict(list)
        for alike in _rows_alike(codes[1:], np.flatnonzero(is_decided & (verdict != 0))):
            own = tuple(codes[1:, alike[0]].tolist())
            if own not in self._parts and self._takes_new_parts:
                self._add(own, tuple(checked.level_at(cells, name, alike[0]) for name in self._by))
            rows[self._parts.get(own)].append(alike)
        if len(undecided := np.flatnonzero(~is_decided & (verdict != 0))):
            rows[None].append(undecided)
        return {levels: np.sort(np.concatenate(some)) for levels, some in rows.items()}

    def _codes_of(self, levels: Levels) -> tuple[float, ...]:
        pairs = zip(levels, self._trained.values(), strict=True)
        return tuple(level_code(level, case_sensitive=trained.case_sensitive) for level, trained in pairs)

    def _add(self, codes: tuple[float, ...], levels: Levels) -> None:
        self._parts[codes] = levels
        if len(self._parts) * len(self._keys.targets) > MAX_PARTS:
            problem = f"the levels of {listed(self._by)} make over the limit of {MAX_PARTS:,} parts"
            raise InputError(f"{problem}. Name a column of fewer, or keep some with `dataset.where`", ("by",))


def _rows_alike(codes: np.ndarray, rows: np.ndarray) -> list[np.ndarray]:
    """Groups these rows by their codes, which are (columns, rows). Groups and their rows keep their order."""
    if not len(rows):
        return []
    ordered = rows[np.lexsort([rows, *codes[:, rows]])]
    starts = 1 + np.flatnonzero(np.diff(codes[:, ordered]).any(axis=0))
    return sorted(np.split(ordered, starts), key=lambda alike: alike[0])
