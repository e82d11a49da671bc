"""A text file, cut at line ends into chunks that workers read side by side."""

import gzip
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, TextIO

import numpy as np
import pyarrow as pa

from biasreport.data.readers.records import Dialect, whole_records
from biasreport.data.readers.table import Chunk

_LONGEST_QUOTED = 2**16  # bytes by which a cut moves on, to leave a quoted value whole
_SMALLEST_SHARE = 8  # a chunk has at least an eighth of a batch
_FEWEST_LAST_LINES = 100  # so that what stands under the table lies in its last chunk
_TOTAL = re.compile(rb"otals?\b")


@dataclass(frozen=True)
class TextSource:
    """A file or some bytes, and how they become text."""

    content: Path | bytes
    encoding: str = "utf-8"
    gzipped: bool = False

    def binary(self) -> IO[bytes]:
        """Gives the bytes, unpacked."""
        if isinstance(self.content, bytes):
            return io.BytesIO(self.content)
        return gzip.open(self.content) if self.gzipped else self.content.open("rb")  # type: ignore[return-value]

    def text(self, start: int = 0, stop: int | None = None) -> TextIO:
        """Gives the text between two bytes, with every kind of line end as a newline."""
        file = self.binary()
        file.seek(start)
        if stop is not None:
            with file as whole:
                file = io.BytesIO(whole.read(stop - start))
        return io.TextIOWrapper(file, self.encoding)


@dataclass(frozen=True)
class TextChunk(Chunk):
    """The records from byte `start` to byte `stop`, less `skip` lines at the top."""

    source: TextSource
    dialect: Dialect
    start: int
    stop: int | None = None
    skip: int = 0
    end_line: int | None = None  # the first line under the table
    subtotals: tuple[int, ...] = ()  # lines that are left out

    def texts(self) -> Iterator[tuple[str, int]]:
        """Gives whole records, a few megabytes at a time, each with the number of its first line."""
        with self.source.text(self.start, self.stop) as file:
            for _ in islice(iter(file.readline, ""), self.skip):
                pass
            line = self.first_line
            for batch in whole_records(file, self.dialect.batch_bytes):
                following = line + batch.count("\n")
                if self.end_line is not None and following >= self.end_line:
                    batch = "".join(islice(io.StringIO(batch), max(self.end_line - line, 0)))
                if self.subtotals:
                    left_out = set(self.subtotals)
                    batch = "\n".join("" if n in left_out else text for n, text in enumerate(batch.split("\n"), line))
                yield batch.lstrip("\ufeff"), line
                line = following
                if self.end_line is not None and line >= self.end_line:
                    return

    def batches(self, columns: Sequence[int]) -> Iterator[list[pa.Array]]:
        for batch in self.texts():
            cells = self.dialect.columns(*batch)
            if len(cells[0]):
                yield [cells[column] for column in columns]

    def lines(self, rows: np.ndarray) -> np.ndarray:
        found = np.zeros(len(rows), int)
        rows_before = 0
        for batch in self.texts():
            if rows_before > rows.max(initial=-1):
                break
            lines = self.dialect.lines(*batch)
            inside = (rows >= rows_before) & (rows < rows_before + len(lines))
            found[inside] = lines[rows[inside] - rows_before]
            rows_before += len(lines)
        return found

    def locate(self, row: int) -> str:
        return f"{self.dialect.line_word} {self.lines(np.array([row]))[0]}"


def mentions_a_total(content: bytes) -> bool:
    """Tells whether the text holds the word total. This is quick enough for every batch of a large file."""
    return bool(_TOTAL.search(content)) or b"OTAL" in content


def cut_into_chunks(
    source: TextSource, dialect: Dialect, skip: int, last_line: int | None
) -> tuple[list[TextChunk], bool]:
    """Gives the chunks, and whether any but the last mentions a total.

    Cuts fall at line ends outside quotes. A gzipped or UTF-16 file can only be read from its start.
    """
    end_line = None if last_line is None else last_line + 1
    chunks = [TextChunk(skip + 1, source, dialect, start=0, skip=skip, end_line=end_line)]
    has_total = False
    if source.gzipped or isinstance(source.content, bytes) or "\n".encode(source.encoding) != b"\n":
        return chunks, has_total
    size = dialect.batch_bytes
    last_cut = source.content.stat().st_size - size // _SMALLEST_SHARE
    with source.binary() as file:
        line = 1 + sum(above.count(b"\n") for above in islice(iter(partial(file.readline, size), b""), skip))
        while batch := _full_batch(file, size):
            cut = file.tell()
            line += batch.count(b"\n")
            if cut > last_cut or (last_line is not None and line > last_line - _FEWEST_LAST_LINES):
                break
            has_total = has_total or mentions_a_total(batch)
            chunks[-1] = replace(chunks[-1], stop=cut, end_line=None)
            chunks.append(TextChunk(line, source, dialect, start=cut, end_line=end_line))
    return chunks, has_total


def _full_batch(file: IO[bytes], size: int) -> bytes | None:
    """Gives the next batch, up to a line end outside quotes. None if less than that is left."""
    batch = file.read(size) + file.readline(size)
    if len(batch) <= size or not batch.endswith(b"\n"):
        return None
    lines = []
    quotes = batch.count(b'"')
    limit = file.tell() + _LONGEST_QUOTED
    while quotes % 2 and file.tell() < limit and (line := file.readline(size)):
        lines.append(line)
        quotes += line.count(b'"')
    return batch + b"".join(lines)
