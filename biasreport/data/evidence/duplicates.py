"""Counts rows that repeat in every column of the file, if there are more of them than chance explains.

Chance is judged by near twins: pairs of rows that differ in just one column. Coarse columns and replicates make near
twins about as readily as twins, however the columns depend on each other. Copying rows makes only twins.
"""

import math
from collections.abc import Sequence
from itertools import chain

import numpy as np

from biasreport.data.columns import cells
from biasreport.data.evidence.rereading import cell_hashes, first_cells, shared_columns, used_cells
from biasreport.data.profile import Profile, hashed_share
from biasreport.data.readers.table import Cells, Table
from biasreport.data.rows.hashing import drawn, mixed
from biasreport.data.rows.survey import Survey

TIMES_NEAR_TWINS = 10  # twins must be so many times as common as the near twins in any one column
TIMES_INDEPENDENT = 20  # and as they would be if the columns were independent
MOST_COPIES = 5  # rows that occur more often than this on average are the cells of a coarse table
FEWEST_DISTINCT_ROWS = 20  # no more than this are standards or doses
_MOST_ROWS_A_FINE_VALUE = 3
_ODD_GAPS = 2  # so many gaps may be smaller than a column's step, since a few values may have more digits


def count_duplicates(tables: Sequence[Table], survey: Survey, profile: Profile) -> int:
    """Tells how many rows repeat an earlier one, or 0. For very many rows, it is estimated from a share of them."""
    rows = survey.counts.used
    share = hashed_share(rows)
    most_twins = _pairs(np.concatenate(profile.hashes)) / share  # rows that differ in a used column are no twins
    names = shared_columns(tables)
    if not most_twins or not names:
        return 0
    batches = used_cells(tables, survey, names)
    first_batches = list(first_cells(batches))
    formats = [survey.formats[0].get(name, cells.Format()) for name in names]
    by_chance = math.comb(rows, 2) * _highest_share_of_twins(first_batches, formats)
    if most_twins <= by_chance:  # so a tall table of coarse columns is not read again
        return 0
    row_hashes = (mixed(cell_hashes(batch).sum(axis=0)) for batch in chain(first_batches, batches))
    hashes = np.concatenate([drawn(each, share) for each in row_hashes])
    distinct = len(np.unique(hashes))
    is_coarse = distinct <= FEWEST_DISTINCT_ROWS or len(hashes) > MOST_COPIES * distinct
    if is_coarse or _pairs(hashes) / share <= by_chance:
        return 0
    return round((len(hashes) - distinct) / share)


def _highest_share_of_twins(batches: Sequence[Cells], formats: Sequence[cells.Format]) -> float:
    """Gives the highest share of all pairs of rows that could be twins by chance, judged on these batches."""
    hashes = np.hstack([cell_hashes(batch) for batch in batches])
    whole_rows = hashes.sum(axis=0)
    twins = _pairs(whole_rows)
    near_twins = 0
    for n, form in enumerate(formats):
        other_columns = whole_rows - hashes[n]
        differing_here = _pairs(other_columns) - twins
        if differing_here > near_twins:
            numbers = np.concatenate([cells.numbers(batch[n], form).values for batch in batches])
            is_fine = not np.isnan(numbers).any() and len(numbers) < _MOST_ROWS_A_FINE_VALUE * len(np.unique(numbers))
            if is_fine:  # at least 1, since among few replicates one tie can come without any near miss
                differing_here = max(_one_step_apart(numbers, other_columns), 1)
            near_twins = max(near_twins, differing_here)
    all_pairs = max(math.comb(len(whole_rows), 2), 1)
    if_independent = math.prod(_pairs(column) / all_pairs for column in hashes)
    return max(TIMES_NEAR_TWINS * near_twins / all_pairs, TIMES_INDEPENDENT * if_independent)


def _one_step_apart(numbers: np.ndarray, other_columns: np.ndarray) -> int:
    """Gives the pairs of rows that differ only in these fine numbers, and by as little as they can."""
    values, rank = np.unique(numbers, return_inverse=True)
    gaps = np.diff(values, append=np.inf)
    step = np.sort(gaps)[min(_ODD_GAPS, len(gaps) - 1)]
    has_neighbour = gaps[rank] < 1.5 * step  # nearer to one step than to two
    as_they_are = other_columns + mixed(rank)
    one_step_up = (other_columns + mixed(rank + 1))[has_neighbour]
    return _pairs(np.append(as_they_are, one_step_up)) - _pairs(as_they_are) - _pairs(one_step_up)


def _pairs(hashes: np.ndarray) -> int:
    """Tells how many pairs of them are equal."""
    ordered = np.sort(hashes)
    repeats = np.unique(ordered[1:][ordered[1:] == ordered[:-1]], return_counts=True)[1]
    return int((repeats * (repeats + 1) // 2).sum())
