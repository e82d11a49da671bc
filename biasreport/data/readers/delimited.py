"""Delimited text, plain or gzipped, in any common encoding."""

import codecs
import re
import string
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from biasreport.data.readers.footer import labelled_footer_line, line_of_sums, read_tail
from biasreport.data.readers.layout import TableLayout, find_layout
from biasreport.data.readers.names import count_found
from biasreport.data.readers.records import Dialect
from biasreport.data.readers.sample import DELIMITERS, STARTS_WITH_A_NUMBER, choose_delimiter, split_sample
from biasreport.data.readers.shape import is_value
from biasreport.data.readers.subtotals import subtotal_lines
from biasreport.data.readers.table import ReadingNote, Table, refuse_too_wide
from biasreport.data.readers.text_chunks import TextChunk, TextSource, cut_into_chunks
from biasreport.errors import InputError, ReadingError
from biasreport.spec.reading import Reading
from biasreport.text import find_encoding, listed, loosely

SAMPLE_BYTES = 2**22  # for the encoding
SAMPLE_LINES = 300  # for the layout
_SAMPLE_CHARACTERS = 2**20
_FEWEST_SAMPLE_LINES = 10
LONGEST_PREAMBLE = 5000  # lines
_SNIFFED_CHARACTERS = 2000
_GZIP_RATIO = 4  # by which numbers in text usually shrink
_LINES_NAMED = 5
_GLANCED_COLUMNS = 300  # a glance at all of a very wide table would take as long as reading it
_MOST_SEARCHED_LINES = 1_000_000  # for the header of another table

_CONTROL_CHARACTER = re.compile(r"[\x01-\x08\x0e-\x19]")
_MARKUP = re.compile(r'\s*(<[!?]|<html|<table|%PDF|[\[{]\s*["{].*"\s*:|\[?\s*\{\s*\n)', re.IGNORECASE)
_EXCEL_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\n')
_NOT_TEXT = "this is not text, or a table format that can be read. Export it as CSV or xlsx."


def open_delimited(path: Path, reading: Reading, wanted: Sequence[str], *, gzipped: bool) -> Table:
    """Opens the table in a text file."""
    source = TextSource(path.absolute(), gzipped=gzipped)
    encoding = reading.encoding or find_encoding(_first_bytes(source))
    if not encoding:
        raise InputError(f"{path}: {_NOT_TEXT}")
    encoding = codecs.lookup(encoding).name.replace("ascii", "utf-8")
    table = read_text(str(path), replace(source, encoding=encoding), reading, wanted)
    size = path.stat().st_size * (_GZIP_RATIO if gzipped else 1)
    return replace(table, size=size, notes=[ReadingNote("format", f"{encoding} text"), *table.notes])


def _first_bytes(source: TextSource) -> bytes:
    """Gives the start of the file, not ending inside a character."""
    with source.binary() as file:
        head = file.read(SAMPLE_BYTES)
    if len(head) < SAMPLE_BYTES:
        return head
    whole_lines = head.rpartition(b"\n")[0]
    if b"\0" in head[:8]:  # UTF-16 or UTF-32
        return whole_lines[: len(whole_lines) // 4 * 4]
    return whole_lines or head


def read_text(
    label: str, source: TextSource, reading: Reading, wanted: Sequence[str], line_word: str = "line"
) -> Table:
    """Reads the table in some text. `wanted` are names to expect, and `line_word` is what its user calls a line."""
    delimiter, layout = _find_table(label, source, reading, wanted)
    names, shape = layout.names, layout.shape
    _refuse_other_table(label, source, names, wanted, line_word)
    named = max((n for n, name in enumerate(names, 1) if name), default=len(names))
    dialect = Dialect(label, delimiter, len(names), named, shape.fields, tuple(shape.kinds), line_word)
    chunks, skipped = _chunks_without_totals(source, dialect, layout, reading.last_line)
    notes = [*layout.notes, *skipped]
    if line_word == "line":
        notes.insert(0, ReadingNote("format", f"separated by {DELIMITERS.get(delimiter, repr(delimiter))}"))
    table = Table(label, names, chunks, 0, notes, decimal=reading.decimal, is_text=True, semicolons=delimiter == ";")
    unglanced = (table.columns[n] for n in shape.numeric if _GLANCED_COLUMNS <= n < len(names))
    return replace(table, numeric=frozenset(unglanced))


def _find_table(label: str, source: TextSource, reading: Reading, wanted: Sequence[str]) -> tuple[str, TableLayout]:
    """Finds the delimiter and the layout, from the first lines or, if those may all be preamble, from many more."""
    for count in (SAMPLE_LINES, LONGEST_PREAMBLE + SAMPLE_LINES):
        skip = reading.lines_above
        with source.text() as file:
            lines = _first_lines(islice(file, skip, reading.last_line), count)
        text = "".join(lines).lstrip("\ufeff")
        _refuse_other_formats(label, text[:_SNIFFED_CHARACTERS])
        delimiter = reading.delimiter or ""
        if separator_line := _EXCEL_SEPARATOR_LINE.match(text):
            delimiter = delimiter or separator_line[1]
            text = text[separator_line.end() :]
            skip += 1
        delimiter = delimiter or choose_delimiter(text, wanted)
        sample = split_sample(text, delimiter)
        refuse_too_wide(label, max(map(len, sample.rows), default=0))
        if not sample.rows:
            where = " within `dataset.lines`" if reading.lines else " after `skip_rows`" if skip else ""
            raise InputError(f"{label}: there are no rows{where}. Check the file.")
        layout = find_layout(label, sample, reading.header, wanted)
        has_reached_data = (any(layout.names) and len(layout.shape.kinds) > 1) or STARTS_WITH_A_NUMBER.match(lines[-1])
        if layout.has_wanted_name or has_reached_data or len(lines) < count:
            break
    return delimiter, replace(layout, skip=skip + layout.skip)


def _first_lines(lines: Iterator[str], count: int) -> list[str]:
    """Of a very wide table, fewer lines show the layout as well."""
    first = []
    characters = 0
    for line in islice(lines, count):
        first.append(line)
        characters += len(line)
        if characters > _SAMPLE_CHARACTERS and len(first) >= _FEWEST_SAMPLE_LINES:
            break
    return first


def _refuse_other_table(
    label: str, source: TextSource, names: Sequence[str], wanted: Sequence[str], line_word: str
) -> None:
    """Stops where the table that was found lacks some wanted names, and another line has them all."""
    expected = {loosely(name.removeprefix("#")) for name in wanted if not name.removeprefix("column").isdecimal()}
    if count_found(names, expected) == len(expected):
        return
    with source.text() as file:
        lines = enumerate(islice(file, _MOST_SEARCHED_LINES), 1)
        first = next((number for number, line in lines if _is_header(line, expected)), None)
        last = next((number - 1 for number, line in lines if not line.strip(string.whitespace + ",;")), None)
    if first:
        place = f"{{from: {first}, to: {last}}}" if last else f"{{from: {first}}}"
        raise ReadingError(
            f"{label} has several tables. The one that was read lacks some of the columns {listed(wanted)}, which "
            f"{line_word} {first} has. Set `dataset.lines` to that table's place, such as {place}."
        )


def _is_header(line: str, expected: set[str]) -> bool:
    if min(expected) not in line.casefold():
        return False
    rows = (row for delimiter in DELIMITERS for row in split_sample(line, delimiter).rows)
    return any(count_found(row, expected) == len(expected) and not is_value(row[0]) for row in rows)


def _refuse_other_formats(label: str, start: str) -> None:
    if _CONTROL_CHARACTER.search(start):
        raise InputError(f"{label}: {_NOT_TEXT}")
    if _MARKUP.match(start):
        raise InputError(f"{label}: this is HTML, XML, JSON or PDF, whatever its name. Export it as CSV or xlsx.")
    if start.startswith("version https://git-lfs"):
        raise InputError(f"{label}: this is a Git LFS pointer, not the data. Run `git lfs pull`.")


def _chunks_without_totals(
    source: TextSource, dialect: Dialect, layout: TableLayout, last_line: int | None
) -> tuple[list[TextChunk], list[ReadingNote]]:
    shape = layout.shape
    chunks, mentions_a_total = cut_into_chunks(source, dialect, layout.skip, last_line)
    tail = read_tail(chunks[-1])
    word = dialect.line_word
    notes = []
    end_line = labelled_footer_line(tail, shape, dialect.named)
    chunks[-1] = replace(chunks[-1], end_line=end_line or chunks[-1].end_line)
    if lines := subtotal_lines(chunks, shape, mentions_a_total=mentions_a_total or tail.mentions_a_total):
        ends = [chunk.first_line for chunk in chunks[1:]] + [lines[-1] + 1]
        for n, (chunk, end) in enumerate(zip(chunks, ends, strict=True)):
            chunks[n] = replace(chunk, subtotals=tuple(line for line in lines if chunk.first_line <= line < end))
        places = f"{word}{'s' if len(lines) > 1 else ''} {listed(map(str, lines), _LINES_NAMED)}"
        notes.append(ReadingNote("skipped", f"totals on {places} skipped"))
    end_line = line_of_sums(chunks, tail, shape) or end_line
    if end_line:
        chunks[-1] = replace(chunks[-1], end_line=end_line)
        notes.append(ReadingNote("skipped", f"totals or notes from {word} {end_line} on skipped"))
    return chunks, notes
