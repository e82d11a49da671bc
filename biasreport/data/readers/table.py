"""What every reader gives: named columns, cut into chunks that any process can read on its own."""

import traceback
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
import pyarrow as pa

from biasreport.errors import InputError, ReadingError
from biasreport.text import loosely, one_line

MOST_COLUMNS = 50_000
BATCH_ROWS = 50_000
BATCH_CELLS = 2**21
_FEWEST_BATCH_ROWS = 256  # each column of a batch costs time
BYTES_A_CELL = 8
_LONGEST_CAUSE = 200  # characters of a library's message
_MIXED_ENCODING = (
    "part of the file is in another encoding than was found or given. "
    "Set `dataset.encoding`, such as cp1252, cp1251 or gb18030, or save the file as UTF-8."
)

Cells = list[pa.Array]  # a batch's columns
Part = Literal["train", "validation", "test"]
NoteKind = Literal["format", "skipped", "decimal_commas", "unit", "levels"]


@dataclass(frozen=True)
class ReadingNote:
    """One fact about how a file was read. The terminal shows those of the kind "skipped" too."""

    kind: NoteKind
    text: str


@dataclass(frozen=True)
class Chunk(ABC):
    """A run of a table's rows that any process can read on its own. Its rows are counted from 0."""

    first_line: int  # the number by which a user finds its first row

    @abstractmethod
    def batches(self, columns: Sequence[int]) -> Iterator[list[pa.Array]]:
        """Reads the cells of these columns, a bounded number of rows at a time."""

    def lines(self, rows: np.ndarray) -> np.ndarray:
        """Gives the numbers by which a user finds these rows: a text's lines, or else rows, counted from 1."""
        return self.first_line + rows

    def locate(self, row: int) -> str:
        """Says where a user finds the row."""
        return f"row {self.first_line + row}"


@dataclass(frozen=True)
class Table:
    """The columns of one file, and what its reader found out about it."""

    label: str
    names: Sequence[str]  # "" for a column without one
    chunks: Sequence[Chunk]
    size: int  # roughly, the bytes that its numbers take in memory
    notes: Sequence[ReadingNote]  # how it was read, for the report
    part: Part = "train"
    features: Sequence[str] | None = None  # where the format itself says which columns are features
    variables: dict[str, list[str]] = field(default_factory=dict)  # a matrix's name, and its columns
    decimal: str | None = None  # where the reader knows it
    numeric: frozenset[str] = frozenset()  # the columns that are taken for numbers without a glance at them
    is_text: bool = False  # and so slow to read again
    is_whole: bool = True  # or else it holds only the rows of one part
    semicolons: bool = False  # then 1.234 may well be a thousand
    categorical: frozenset[str] = frozenset()  # the columns whose values are levels, even if they are numbers
    unreadable: dict[str, str] = field(default_factory=dict)  # columns that hold no plain values, and what they hold

    def first_batch(self, columns: Sequence[int]) -> list[pa.Array]:
        """Reads the first rows of these columns. The list is empty if there are no rows."""
        return next((batch for chunk in self.chunks for batch in chunk.batches(columns)), [])

    def refuse_unreadable(self, columns: Iterable[str]) -> None:
        """Stops the run if one of these columns holds no plain values."""
        for name in self.unreadable.keys() & columns:
            raise InputError(f"{self.label}: the column {name} holds {self.unreadable[name]}. Leave it out.")

    @cached_property
    def positions(self) -> dict[str, int]:
        """Gives the position of each of `columns`."""
        return {name: n for n, name in enumerate(self.columns)}

    @cached_property
    def columns(self) -> list[str]:
        """Gives a distinct name for every column. Repeats of a name are numbered."""
        return numbered_repeats([name or f"column{position}" for position, name in enumerate(self.names, 1)])

    @property
    def unnamed(self) -> list[str]:
        """Gives the columns without a name beside named ones, such as row numbers."""
        if not any(self.names):
            return []
        return [column for column, name in zip(self.columns, self.names, strict=True) if not name]

    def matching(self, name: str) -> list[int]:
        """Gives the positions of the columns that a user may mean by this name."""
        exact = name.strip()
        if exact in self.positions and f"{exact} (2)" not in self.positions:  # so wide tables need no search
            return [self.positions[exact]]
        if repeats := [position for position, own in enumerate(self.names) if own == exact]:
            return repeats
        columns = list(map(loosely, self.columns))
        meant = loosely(name)
        # A # before the first name is read as the mark of a comment, but a user may copy it.
        is_first = columns[:1] == [loosely(name.removeprefix("#"))]
        return [position for position, column in enumerate(columns) if column == meant or (position == 0 and is_first)]


def numbered_repeats(names: Sequence[str]) -> list[str]:
    """Gives the names, with x (2) for the second x."""
    uses: Counter[str] = Counter()
    distinct = []
    for name in names:
        uses[name] += 1
        distinct.append(name if uses[name] == 1 else f"{name} ({uses[name]})")
    return distinct


def refuse_too_wide(label: str, columns: int) -> None:
    """Stops at a table of more columns than the limit."""
    if columns > MOST_COLUMNS:
        problem = f"{label} has {columns:,} columns, which is over the limit of {MOST_COLUMNS:,}"
        raise InputError(f"{problem}. Save fewer, or turn the table so that each sample is a row.")


def batch_rows(columns: int) -> int:
    """Tells how many rows of so many columns are read at a time."""
    return min(BATCH_ROWS, max(BATCH_CELLS // max(columns, 1), _FEWEST_BATCH_ROWS))


@contextmanager
def reading_errors(label: str) -> Iterator[None]:
    """Format libraries raise all sorts on a damaged file. Users get one sentence."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except UnicodeError:
        raise ReadingError(f"{label}: {_MIXED_ENCODING}") from None
    except Exception as error:
        if _is_own_bug(error):
            raise
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"{label}: cannot read the file: {error.strerror}.") from None
        cause = one_line(str(error))[:_LONGEST_CAUSE].rstrip(".") or type(error).__name__
        raise InputError(f"{label}: the file is damaged, or not a table ({cause}). Export it again.") from None


def _is_own_bug(error: Exception) -> bool:
    """No file's content can make this package's own lines raise these, so the file must not get the blame."""
    frame, _ = list(traceback.walk_tb(error.__traceback__))[-1]
    is_own = frame.f_globals.get("__name__", "").startswith("biasreport.")
    return is_own and isinstance(error, NameError | AttributeError | TypeError | AssertionError)


def placed_batches(table: Table, columns: Sequence[int] | None = None) -> Iterator[tuple[Chunk, int, list[pa.Array]]]:
    """Gives each batch of these columns, or of all, with its chunk and the place of its first row there."""
    with reading_errors(table.label):
        for chunk in table.chunks:
            start = 0
            for cells in chunk.batches(columns or range(len(table.columns))):
                yield chunk, start, cells
                start += len(cells[0])
