"""Finds the text columns that may name subjects, such as patients or machines, each of which has several rows."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from biasreport.data.columns import cells
from biasreport.data.columns.formats import glance
from biasreport.data.evidence.rereading import as_text, shared_columns, used_cells
from biasreport.data.profile import Profile
from biasreport.data.readers.table import Table
from biasreport.data.rows.roles import Roles
from biasreport.data.rows.survey import Survey
from biasreport.spec.reading import Reading

MOST_SUBJECT_COLUMNS = 3
MOST_LEVELS_OF_A_KIND = 10  # a column with no more levels sorts rows into kinds, not subjects
FEWEST_ROWS_A_SUBJECT = 2
MOST_REREAD_CELLS = 2_000_000  # in a larger table, only the features are looked at
_ROWS_SEARCHED_FOR_TEXT = 100


def find_subjects(
    tables: Sequence[Table], roles: Roles, survey: Survey, profile: Profile, reading: Reading
) -> dict[str, np.ndarray]:
    """Finds the columns with the most subjects, and their level codes on the profile's sample."""
    levels: dict[str, int] = {}
    codes: dict[str, np.ndarray] = {}
    for n in profile.levels:
        name = survey.columns.features[n]
        if survey.counts.tallies[name].words:
            counts = [rows for (feature, _), rows in profile.used_levels.items() if feature == n]
            if _are_subjects(len(counts), sum(counts)):
                levels[name] = len(counts)
                codes[name] = profile.sample.x[n]
    for name, column in _other_text_columns(tables, roles, survey, reading).items():
        if not _are_subjects(len(cells.distinct(column)[0]), len(column)):  # spares making a code for every row
            continue
        all_codes = cells.levels(column, cells.Format(reading.missing))[0].values
        named = all_codes[~np.isnan(all_codes)]
        if _are_subjects(len(np.unique(named)), len(named)):
            levels[name] = len(np.unique(named))
            codes[name] = all_codes[profile.sample.index]
    chosen = sorted(levels, key=lambda name: -levels[name])[:MOST_SUBJECT_COLUMNS]
    return {name: codes[name] for name in chosen}


def _are_subjects(levels: int, rows: int) -> bool:
    return levels > MOST_LEVELS_OF_A_KIND and rows >= FEWEST_ROWS_A_SUBJECT * levels


def _other_text_columns(tables: Sequence[Table], roles: Roles, survey: Survey, reading: Reading) -> dict[str, pa.Array]:
    """Gives the used rows of the text columns that are neither features nor named by the split."""
    table = tables[0]
    if survey.counts.read * len(table.names) > MOST_REREAD_CELLS:
        return {}
    taken = {roles.target, roles.weights, *roles.split.values(), *survey.columns.features}
    others = [name for name in shared_columns(tables) if name not in taken and name not in table.numeric]
    tallies = dict(survey.counts.tallies)
    if unread := {name: table.positions[name] for name in others if name not in tallies}:
        tallies |= glance(table, unread, reading, rows=_ROWS_SEARCHED_FOR_TEXT)
    names = [name for name in others if name in tallies and tallies[name].kind in ("category", "text")]
    if not names:
        return {}
    batches = list(used_cells(tables, survey, names))
    return {name: as_text(batches, n) for n, name in enumerate(names)}
