"""Finds rows with equal features that may be readings of one specimen, or copies of one row.

Such a set's rows also agree in the file's other columns. So do rows that are merely alike, such as cars of equal
horsepower, and therefore chance is judged on neighbours: sets that are next to each other in the order of the features.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from biasreport.data.columns.formats import tally_columns
from biasreport.data.columns.identifiers import is_named_like_counter, is_named_like_id
from biasreport.data.evidence.rereading import (
    JUDGED_CELLS,
    as_text,
    cell_hashes,
    first_cells,
    shared_columns,
    used_cells,
)
from biasreport.data.readers.table import Table
from biasreport.data.rows.derived import with_inputs
from biasreport.data.rows.groups import GroupCounter, Groups
from biasreport.data.rows.hashing import row_hashes
from biasreport.data.rows.roles import Roles
from biasreport.data.rows.rows import FREE, Rows
from biasreport.data.rows.survey import Survey
from biasreport.spec.reading import Reading
from biasreport.spec.schema import Spec
from biasreport.spec.split import FromColumn, FromFile

FEWEST_SETS = 20  # of two rows or more. Fewer are the settings of an experiment
AGREEMENT_P_VALUE = 0.01
MOST_KEYS = 2**16  # with more rows than this, sets share their keys, so that memory stays flat
_ALL_KEYS = 2**53  # what a float holds exactly
_MOST_SEARCHED_ROWS = 50_000  # the first ones


@dataclass(frozen=True)
class RelatedRows:
    """The sets of rows whose features are equal."""

    features: list[int]  # by position in `x`
    keys: int  # how many there can be
    agree_elsewhere: bool = False  # in the file's other columns, beyond chance

    def sets(self, rows: Rows) -> np.ndarray:
        """Gives each row the key of its set."""
        return (row_hashes(rows.x[n] for n in self.features) % np.uint64(self.keys)).astype(float)

    def grouped(self, rows: Rows) -> Rows:
        """Gives the rows with their sets as their groups."""
        return replace(rows, group=self.sets(rows))

    def count(self, survey: Survey) -> Groups:
        """Counts the sets of all the free rows."""
        counter = GroupCounter(by_time=False)
        for rows in survey.free_rows():
            counter.count(self.grouped(rows))
        return counter.total()


def find_related(tables: Sequence[Table], roles: Roles, survey: Survey, spec: Spec) -> RelatedRows | None:
    """Finds the sets, if there are enough of them and the split is free to keep them together."""
    split = spec.split
    if split.group or split.time or isinstance(split.validation, FromFile | FromColumn):
        return None
    used = survey.columns.features if roles.uses_defaults else roles.of_experiments
    names = {name for name in used if not is_named_like_counter(name)}
    features = [n for n, name in enumerate(survey.columns.features) if name in names]
    if not features:
        return None
    related = RelatedRows(features, _ALL_KEYS if survey.counts.used <= MOST_KEYS else MOST_KEYS)
    rows = _first_rows(survey)
    is_free = rows.mark == FREE
    x = rows.take(is_free).x[features]
    hashes = row_hashes(x)
    _, set_sizes = np.unique(hashes, return_counts=True)
    if np.count_nonzero(set_sizes > 1) < FEWEST_SETS:
        return None
    free = np.flatnonzero(is_free)
    first = np.unique(hashes, return_index=True)[1]
    last = len(free) - 1 - np.unique(hashes[::-1], return_index=True)[1]
    in_order = np.lexsort(x[::-1, first])
    elsewhere = _other_columns(tables, roles, survey, names, spec.dataset)
    return replace(related, agree_elsewhere=_agree(elsewhere, free[first[in_order]], free[last[in_order]]))


def _first_rows(survey: Survey) -> Rows:
    batches = survey.rows()
    first = next(batches)
    while len(first) < _MOST_SEARCHED_ROWS and first.x.size < JUDGED_CELLS and (more := next(batches, None)):
        first += more
    return first


def _other_columns(
    tables: Sequence[Table], roles: Roles, survey: Survey, features: set[str], reading: Reading
) -> np.ndarray:
    """Gives one hash for each of the first used rows, of its columns that have no role and do not number the rows."""
    with_roles = [name for name in (roles.target, roles.weights, *roles.split.values(), *features) if name]
    aside = {*with_inputs(with_roles, roles.derived), *tables[0].unnamed}
    names = [name for name in shared_columns(tables) if name not in aside and not is_named_like_counter(name)]
    if not names:
        return np.zeros(0, np.uint64)
    batches = list(first_cells(used_cells(tables, survey, names)))
    may_be_ids = {name: as_text(batches, n) for n, name in enumerate(names) if is_named_like_id(name)}
    ids = {name for name, tally in tally_columns(tables[0], may_be_ids, reading).items() if tally.is_id}
    hashes = np.hstack([cell_hashes(batch) for batch in batches])
    return hashes[[name not in ids for name in names]].sum(axis=0)


def _agree(hashes: np.ndarray, first: np.ndarray, last: np.ndarray) -> bool:
    """Tells whether the first and last rows of most sets agree, and more often than neighbours, by a sign test."""
    from scipy.special import bdtr

    neighbour = np.roll(first, 1)
    is_judged = (first != last) & (np.maximum(last, neighbour) < len(hashes))
    own = hashes[first[is_judged]]
    within = own == hashes[last[is_judged]]
    between = own == hashes[neighbour[is_judged]]
    if 2 * within.sum() <= len(within):
        return False
    p_value = bdtr(np.sum(between & ~within), np.sum(between != within), 0.5)
    return bool(p_value < AGREEMENT_P_VALUE)
