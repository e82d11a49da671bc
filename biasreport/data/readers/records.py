"""Batches of delimited text to columns of cells. Arrow parses regular batches; `csv` tidies the others first."""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from biasreport.data.readers.shape import cell_kind
from biasreport.errors import InputError, ReadingError

BATCH_BYTES = 2**22
_COLUMNS_A_BATCH = 2000  # each column of a batch costs time, so wider tables have larger batches
_QUOTE_REMEDY = 'Close or remove it, or write "" inside a quoted value.'


def whole_records(file: TextIO, size: int) -> Iterator[str]:
    """Batches of text that end where a record does. A stray quote delays the cut by one batch at most."""
    while batch := file.read(size):
        lines = [batch]
        quotes = batch.count('"')
        extra = 0
        while line := file.readline():
            lines.append(line)
            quotes += line.count('"')
            extra += len(line)
            if quotes % 2 == 0 or extra >= size:
                break
        yield "".join(lines)


def split_lines(text: str, delimiter: str, *, strict: bool = False) -> Any:
    """Gives a `csv` reader of the text."""
    if delimiter == " ":
        text = _single_spaced(text)
    return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=delimiter != "\t", strict=strict)


def _single_spaced(text: str) -> str:
    text = "\n" + text.replace("\t", " ")
    while "  " in text:
        text = text.replace("  ", " ")
    return text.replace("\n ", "\n").replace(" \n", "\n")[1:].rstrip(" ")


@dataclass(frozen=True)
class Dialect:
    """How the lines of one table split into its columns."""

    label: str
    delimiter: str
    width: int  # columns in the table
    named: int  # up to the last that has a name
    fields: int  # in a usual record, which may end in empty ones
    with_values: tuple[int, ...]  # the columns of numbers or dates
    line_word: str = "line"

    @property
    def batch_bytes(self) -> int:
        """Tells about how much text is read at a time."""
        return BATCH_BYTES * (1 + self.fields // _COLUMNS_A_BATCH)

    def columns(self, batch: str, first_line: int) -> list[pa.Array]:
        """Gives every column of the batch as text, without its blank rows."""
        columns = self._regular(batch)
        if columns is None:
            tidy = io.StringIO()
            csv.writer(tidy).writerows(row for _, row in self.records(batch, first_line))
            columns = _parse(tidy.getvalue(), ",", self.width)
        return _without_blank_rows(columns)

    def lines(self, batch: str, first_line: int) -> np.ndarray:
        """Gives the line on which each row of the batch starts."""
        rows = len(self.columns(batch, first_line)[0])
        if rows == _count_lines(batch):
            return first_line + np.arange(rows)
        return np.array([line for line, _ in self.records(batch, first_line)], int)

    def _regular(self, batch: str) -> list[pa.Array] | None:
        """Gives None if the batch needs tidying, or a closer look."""
        text = _single_spaced(batch) if self.delimiter == " " else batch
        is_quoted = '"' in text
        if self.fields < self.width or "\0" in text or (is_quoted and self.delimiter + ' "' in text):
            return None
        try:
            columns = _parse(text, self.delimiter, self.fields)
        except pa.ArrowInvalid:
            return None
        # Arrow lets a stray quote swallow the rows below it.
        if is_quoted and len(columns[0]) != _count_lines(text):
            return None
        has_surplus = any(_blank(column).false_count for column in columns[self.width :])
        return None if has_surplus else columns[: self.width]

    def records(self, batch: str, first_line: int) -> Iterator[tuple[int, list[str]]]:
        """Gives the line and the `width` cells of each row that is not blank."""
        reader = split_lines(batch.replace("\0", ""), self.delimiter, strict=True)
        line = first_line
        try:
            for row in reader:
                following = first_line + reader.line_num
                if following > line + 1:
                    self._refuse_swallowed_rows(row, line, following - 1)
                if "".join(row).strip():
                    self._check_length(row, line)
                    yield line, row[: self.width] + [""] * (self.width - len(row))
                line = following
        except csv.Error:
            problem = 'a quote (") is not closed, or text follows it.'
            raise InputError(f"{self.label}, line {line}: {problem} {_QUOTE_REMEDY}") from None

    def _refuse_swallowed_rows(self, row: list[str], line: int, last_line: int) -> None:
        """A value may span lines. But if two of them are whole rows by themselves, two stray quotes have met."""
        lines = self.delimiter.join(row).split("\n")
        if sum(map(self._is_whole_row, lines)) > 1:
            problem = f'a quote (") is not closed before line {last_line}, and would swallow the rows up to there.'
            raise InputError(f"{self.label}, line {line}: {problem} {_QUOTE_REMEDY}")

    def _is_whole_row(self, line: str) -> bool:
        cells = line.split(self.delimiter)
        if len(cells) < min(self.named, self.fields):
            return False
        kinds = [cell_kind(cells[n].strip()) for n in self.with_values if n < len(cells)]
        return "word" not in kinds and bool(set(kinds) - {"gap"})

    def _check_length(self, row: list[str], line: int) -> None:
        if len(row) == self.width <= self.fields:
            return
        where = f"{self.label}, {self.line_word} {line}"
        last = self.named if len(row) > self.fields else self.width
        for position, cell in enumerate(row[last:], last + 1):
            if cell.strip():
                raise ReadingError(
                    f"{where}, column {position}: the value {cell!r} is one too many for a table of {last} "
                    f"columns. Look for a stray {self.delimiter!r} on the line, or set `dataset.delimiter` "
                    "or `dataset.skip_rows`. If the file has several tables, set `dataset.lines`."
                )
        if self.delimiter == " " and len(row) < self.width:
            raise ReadingError(
                f"{where}: there are {len(row)} values for {self.width} columns, and spaces do not show which is "
                "missing. Write NA in the gap, or set `dataset.skip_rows` if this is above the table."
            )


def _count_lines(text: str) -> int:
    return text.rstrip("\n").count("\n") + 1


def _without_blank_rows(columns: list[pa.Array]) -> list[pa.Array]:
    blank = _blank(columns[0])
    for column in columns[1:]:
        if not blank.true_count:
            break
        blank = pc.and_(blank, _blank(column))
    return [column.filter(pc.invert(blank)) for column in columns] if blank.true_count else columns


def _blank(column: pa.Array) -> pa.Array:
    return pc.or_kleene(column.is_null(), pc.utf8_is_space(column))


def _parse(text: str, delimiter: str, fields: int) -> list[pa.Array]:
    names = [str(n) for n in range(fields)]
    content = b"\n" + text.encode()  # Arrow refuses an empty input
    table = pyarrow.csv.read_csv(
        pa.py_buffer(content),
        pyarrow.csv.ReadOptions(use_threads=False, block_size=len(content) + 1, column_names=names),
        pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=True),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()), null_values=[""], strings_can_be_null=True
        ),
    )
    return [column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in table.columns]
