"""Finds the rows inside a table that are labelled as totals or means of other rows."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pyarrow as pa

from biasreport.data.columns import cells
from biasreport.data.columns.spelling import sure_winner
from biasreport.data.columns.tally import read_column
from biasreport.data.readers.shape import RowShape
from biasreport.data.readers.text_chunks import TextChunk

SUM_WORDS = "total|totals|totale|totales|sum|summe|gesamt|insgesamt|somme|suma|合计|总计|合計|итого"
MEAN_WORDS = "mean|average|avg|mittelwert|moyenne"
STATISTIC_WORDS = r"median|sd|sem|std\.? ?dev\.?|stdev|min|minimum|max|maximum|count"

# RE2 patterns for a whole cell. Only the first leaves no doubt: Total is also a firm, and a kind of eclipse.
_SUBTOTAL = r"(?i)^\W*(.*\s)?((sub|sous|grand)[- ]?totals?|zwischensumme|gesamtsumme|小计|小計)(\W.*)?$"
_JUST_TOTAL = rf"(?i)^\W*({SUM_WORDS})\W*$"
_SUM = rf"(?i)^\W*({SUM_WORDS})(\W.*)?$|[\s(]({SUM_WORDS})\W*$"
_MEAN = rf"(?i)^\W*({MEAN_WORDS})(\W.*)?$|\s({MEAN_WORDS})\W*$"
_STATISTIC = rf"(?i)^\W*({STATISTIC_WORDS})\W*$"
_ANY_WORD = f"{SUM_WORDS}|{MEAN_WORDS}|小计|小計"
_ANY_LABEL = f"(?i){_ANY_WORD}|{STATISTIC_WORDS}"

_SUBTOTAL_TOLERANCE = 5e-3  # by what share a subtotal of rounded numbers may be off
_AGREEING_SHARE = 2 / 3  # of the labelled rows, that must add up for all of them to count
_ENOUGH_TO_JUDGE = 20  # labelled rows
_SHORT_BATCH_ROWS = 5000
_LARGEST = 1e150  # so that sums cannot overflow


def amounts(columns: Sequence[pa.Array]) -> np.ndarray:
    """Reads (rows, columns) of numbers, each column in the format that these cells alone suggest."""
    values = []
    for column in columns:
        parsed, tally = read_column(column, "number", cells.Format(missing=()))
        decimal = sure_winner(tally.votes) or "."
        if decimal != "." or tally.unit:
            parsed = cells.numbers(column, cells.Format(decimal=decimal, unit=tally.unit))
        values.append(parsed.values.clip(-_LARGEST, _LARGEST))
    return np.column_stack(values)


@dataclass(frozen=True)
class _Labelled:
    """A row whose label suggests a total, and the unlabelled rows above it, back to the top of the table."""

    row: int  # in the table, counted from 0
    is_subtotal: bool
    is_just_total: bool
    is_mean: bool
    is_statistic: bool  # it shares the fate of the row above
    values: np.ndarray
    rows_above: int
    sums_above: np.ndarray


class _TotalsSearch:
    """Collects the labelled rows, and sums the others."""

    def __init__(self, numeric: list[int], labels: list[int]) -> None:
        self._numeric = numeric
        self._labels = labels
        self.labelled: list[_Labelled] = []
        self.rows = 0
        self.sums = np.zeros(len(numeric))

    def add(self, columns: list[pa.Array]) -> None:
        """Takes in the next rows of the table."""
        texts = {position: cells.distinct(columns[position]) for position in self._labels}
        texts = {position: text for position, text in texts.items() if cells.matches(text[0], _ANY_LABEL).any()}

        def has_label(pattern: str, positions: Iterable[int] = texts) -> np.ndarray:
            flags = np.zeros(len(columns[0]), bool)
            for labels, index in (texts[position] for position in positions):
                flags |= cells.matches(labels, pattern)[index]
            return flags

        is_subtotal, is_sum, is_mean = has_label(_SUBTOTAL), has_label(_SUM), has_label(_MEAN)
        is_just_total = has_label(_JUST_TOTAL, texts.keys() & {0})  # it counts only in the first column
        is_labelled = is_subtotal | is_sum | is_mean
        is_statistic = has_label(_STATISTIC) & ~is_labelled
        for n in np.flatnonzero(is_statistic[1:]).tolist():  # SD is a label only under Mean, or the like
            is_labelled[n + 1] = is_labelled[n]
        values = amounts([columns[position] for position in self._numeric])
        sums = self.sums + np.cumsum(np.where(is_labelled[:, None] | np.isnan(values), 0, values), axis=0)
        rows = self.rows + np.cumsum(~is_labelled)
        for n in np.flatnonzero(is_labelled).tolist():
            self.labelled.append(
                _Labelled(
                    row=int(rows[n]) + len(self.labelled),
                    is_subtotal=bool(is_subtotal[n]),
                    is_just_total=bool(is_just_total[n]),
                    is_mean=bool(is_mean[n] and not is_sum[n]),
                    is_statistic=bool(is_statistic[n]),
                    values=values[n].copy(),
                    rows_above=int(rows[n]),
                    sums_above=sums[n].copy(),
                )
            )
        self.sums = sums[-1]
        self.rows = int(rows[-1])

    def totals(self) -> list[int]:
        """Gives the labelled rows that are no data."""
        totals = {each.row for each in self.labelled if each.is_subtotal}
        just_total = [each for each in self.labelled if each.is_just_total]
        if len(just_total) == 1 and self.rows > 2:  # a level would recur
            totals.add(just_total[0].row)
        verdicts = list(self._verdicts())
        for is_mean in (False, True):
            alike = [(row, verdict) for row, verdict in verdicts if row.is_mean == is_mean and not row.is_statistic]
            judged = [verdict for _, verdict in alike if verdict is not None]
            if judged and 2 * len(judged) >= len(alike) and sum(judged) >= _AGREEING_SHARE * len(judged):
                totals |= {each.row for each, _ in alike}
        for each in self.labelled:
            if each.is_statistic and each.row - 1 in totals:
                totals.add(each.row)
        return sorted(totals)

    def _verdicts(self) -> Iterator[tuple[_Labelled, bool | None]]:
        """Tells whether each labelled row sums up the group above or below it. None if neither has two rows."""
        edges = {0: np.zeros_like(self.sums), self.rows: self.sums}
        edges |= {row.rows_above: row.sums_above for row in self.labelled}
        counts = sorted(edges)
        place = {count: n for n, count in enumerate(counts)}
        for row in self.labelled:
            neighbours = counts[max(place[row.rows_above] - 1, 0) : place[row.rows_above] + 2]
            groups = [(count - row.rows_above, edges[count] - row.sums_above) for count in neighbours]
            agrees = [_sums_up(row, abs(rows), sums * np.sign(rows)) for rows, sums in groups if abs(rows) > 1]
            yield row, any(agrees) if agrees else None


def _sums_up(row: _Labelled, rows: int, sums: np.ndarray) -> bool:
    """A total's row may also hold a year or a rate. A mean is easily met by chance, so every column must agree."""
    is_given = np.abs(row.values) > 0
    expected = sums / rows if row.is_mean else sums
    agreeing = np.count_nonzero((np.abs(expected - row.values) <= _SUBTOTAL_TOLERANCE * np.abs(row.values)) & is_given)
    needed = is_given.sum() if row.is_mean else is_given.sum() / 2
    return bool(agreeing >= max(needed, 1))


def subtotal_lines(chunks: Sequence[TextChunk], shape: RowShape, *, mentions_a_total: bool) -> list[int]:
    """Gives the lines of the totals. Unless the file `mentions_a_total`, there are none if its first rows have none."""
    width = chunks[0].dialect.width
    numeric = [position for position in shape.numeric if position < width]
    labels = [position for position in range(width) if position == 0 or position not in shape.kinds]
    if not numeric or width == 1 or not (mentions_a_total or _starts_with_labels(chunks[0])):
        return []
    search = _TotalsSearch(numeric, labels)
    first_rows = []  # of each chunk
    judged_at = _ENOUGH_TO_JUDGE
    for chunk in chunks:
        first_rows.append(search.rows + len(search.labelled))
        for columns in _short_batches(chunk):
            search.add(columns)
            if not search.labelled and not mentions_a_total:
                return []
            if len(search.labelled) >= judged_at:
                if not search.totals():  # the label is a level
                    return []
                judged_at = 2 * len(search.labelled)
    totals = np.array(search.totals(), int)
    by_chunk = np.split(totals, np.searchsorted(totals, first_rows[1:]))
    parts = zip(chunks, by_chunk, first_rows, strict=True)
    return [line for chunk, rows, first in parts if len(rows) for line in chunk.lines(rows - first).tolist()]


def _starts_with_labels(first: TextChunk) -> bool:
    with first.source.text() as file:
        start = "".join(islice(file, first.skip, first.skip + _SHORT_BATCH_ROWS)).lower()
    # Searching for each word by itself is several times as fast as one pattern for all.
    return any(re.search(rf"{word}s?\b", start) for word in _ANY_WORD.split("|"))


def _short_batches(chunk: TextChunk) -> Iterator[list[pa.Array]]:
    """Reads few rows at a time, so that a search that is in vain ends early."""
    for columns in chunk.batches(range(chunk.dialect.width)):
        for start in range(0, len(columns[0]), _SHORT_BATCH_ROWS):
            yield [column[start : start + _SHORT_BATCH_ROWS] for column in columns]
