"""Finds what stands under a table and is no part of it: totals and notes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from biasreport.data.columns.spelling import read_any_number
from biasreport.data.columns.units import split_unit
from biasreport.data.readers.sample import Sample, split_sample
from biasreport.data.readers.shape import Row, RowShape, cell_kind
from biasreport.data.readers.subtotals import MEAN_WORDS, STATISTIC_WORDS, SUM_WORDS, amounts
from biasreport.data.readers.text_chunks import TextChunk, mentions_a_total

FEWEST_SUMMED_ROWS = 10  # with fewer, as in 1, 1, 2, 4, 8, 16, a sum may well be chance

_SUMMARY = re.compile(rf"(grand |sub-? ?)?({SUM_WORDS})|{MEAN_WORDS}|{STATISTIC_WORDS}")
_ALSO_NAMES = ("min", "max", "sd", "sem", "count")
_END_MARKS = ("```", "\x1a")  # of a Markdown block, and of a DOS file
_TAIL_CHARACTERS = 2**15
_MOST_ROWS = 30
_ROWS_FOR_THE_SCALE = 100
_OUT_OF_SCALE = 1.5
_SUM_TOLERANCE = 1e-3  # by what share a sum of rounded numbers may be off


@dataclass(frozen=True)
class Tail:
    """The last rows of a file."""

    sample: Sample
    first_line: int
    is_whole_table: bool
    mentions_a_total: bool  # anywhere in the last chunk


def read_tail(last: TextChunk) -> Tail:
    """Reads the last chunk to its end, and keeps that."""
    text = ""
    end_line = last.first_line
    has_total = False
    for batch, line in last.texts():
        text = (text + batch[-_TAIL_CHARACTERS:])[-_TAIL_CHARACTERS:]
        end_line = line + batch.count("\n")
        has_total = has_total or mentions_a_total(batch.encode())
    is_cut = len(text) == _TAIL_CHARACTERS
    if is_cut:
        text = text.partition("\n")[2]
        if last.dialect.delimiter + '"' in text and text.count('"') % 2:  # the cut fell inside a quoted value
            text = text[text.index('"') :].partition("\n")[2]
    sample = split_sample(text, last.dialect.delimiter)
    return Tail(sample, end_line - text.count("\n"), is_whole_table=not is_cut, mentions_a_total=has_total)


def line_of_sums(chunks: Sequence[TextChunk], tail: Tail, shape: RowShape) -> int | None:
    """Gives the line of the last row that the chunks have, if it has no label but sums the rows above it."""
    last = chunks[-1]
    lines = [tail.first_line + start for start in tail.sample.starts]
    rows = [row for row, line in zip(tail.sample.rows, lines, strict=True) if line < (last.end_line or line + 1)]
    if not rows or lines[len(rows) - 1] in last.subtotals:
        return None
    if _may_hold_sums(rows, shape, is_whole_table=tail.is_whole_table) and _holds_sums(chunks, shape):
        return lines[len(rows) - 1]
    return None


def labelled_footer_line(tail: Tail, shape: RowShape, width: int) -> int | None:
    """Gives the first of the last lines that are labelled summaries, or notes set apart from the table."""
    sample = tail.sample
    rows = sample.rows
    labels = [next(cell for cell in row if cell).strip(": ").lower() for row in rows]
    line = None
    for n in reversed(range(max(len(rows) - _MOST_ROWS, 2), len(rows))):
        values, words = shape.values_and_words(rows[n])
        is_lone = sum(map(bool, rows[n])) == 1 and cell_kind(labels[n]) == "word"
        is_text = width > 1 and not values and (is_lone or bool(words))
        is_set_apart = sample.starts[n] > sample.ends[n - 1]
        is_remark = (is_text and is_set_apart) or shape.is_remark(rows[n])
        if is_remark or labels[n] in _END_MARKS or _is_summary(labels, n):
            line = tail.first_line + sample.starts[n]
        elif not is_text:
            break
    return line


def _is_summary(labels: list[str], n: int) -> bool:
    # A label that other rows share is a level, as in poor, average, good.
    if not _SUMMARY.fullmatch(labels[n]) or labels.count(labels[n]) > 1:
        return False
    # Max and SD are also a person and a state, so they count only beside other summaries.
    summaries_near = sum(bool(_SUMMARY.fullmatch(label)) for label in labels[n - 1 : n + 2])
    return labels[n] not in _ALSO_NAMES or summaries_near > 1


def _may_hold_sums(rows: list[Row], shape: RowShape, *, is_whole_table: bool) -> bool:
    """Summing takes a pass over the file, which a long one is spared unless its last row is out of scale."""
    *above, last = rows[-_ROWS_FOR_THE_SCALE:]
    stands_out = []
    for position in shape.numeric:
        if position < len(last) and (size := _size(last[position])):
            largest = max((_size(row[position]) for row in above if position < len(row)), default=0)
            stands_out.append(size > _OUT_OF_SCALE * largest)
    # Numbers of both signs may have a small sum, so not every column need stand out.
    return bool(stands_out) and (is_whole_table or 2 * sum(stands_out) >= len(stands_out))


def _size(cell: str) -> float:
    return abs(read_any_number(split_unit(cell)[0]) or 0)


def _holds_sums(chunks: Sequence[TextChunk], shape: RowShape) -> bool:
    """Tells whether each number in the last row is the sum of those above it."""
    columns = [position for position in shape.numeric if position < chunks[0].dialect.width]
    batches = (amounts(batch) for chunk in chunks for batch in chunk.batches(columns)) if columns else ()
    sums = np.zeros(len(columns))
    are_whole = np.ones(len(columns), bool)
    last = np.full(len(columns), np.nan)
    rows = 0
    for values in batches:
        sums += np.nansum(values, axis=0)
        are_whole &= ~(values % 1 > 0).any(axis=0)
        last = values[-1]
        rows += len(values)
    # Whole numbers must add up exactly, or 1, 2, 4, ..., 2048 would pass.
    tolerance = np.where(are_whole, 0, _SUM_TOLERANCE) * np.abs(last)
    is_sum = np.abs(sums - 2 * last) <= tolerance
    return rows > FEWEST_SUMMED_ROWS and bool(np.all(is_sum | np.isnan(last)) and np.any(is_sum & (last != 0)))
