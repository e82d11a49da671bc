"""Lists each used row with its held-out losses, so that a later diff can pair the rows that two tables share."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from biasreport.data.dataset import Dataset
from biasreport.data.evidence.rereading import places_with_dropped
from biasreport.data.passes import PlacedRows
from biasreport.data.rows.hashing import row_hashes
from biasreport.diagnosis.description.sketch import MOST_LISTED_ROWS, with_one_nan
from biasreport.diagnosis.experiment import FittedExperiment
from biasreport.diagnosis.scores import part_of_test_rows, validator_of_test_rows
from biasreport.models.family import Validator
from biasreport.models.loss import row_losses
from biasreport.models.pool import Part
from biasreport.results.listing import DOUBLE, SINGLE, WHOLE, Listing, pack_array
from biasreport.validation.blocks import blocks_of
from biasreport.validation.scoring import errors_in_batches
from biasreport.validation.study import Study

MOST_ROWS_FOR_DIFF = 250_000  # in results that are never written

Scorer = tuple[Validator, np.ndarray]  # with the units that it scores


@dataclass(frozen=True, kw_only=True)
class _ScoredRows(PlacedRows):
    """Rows whose features have given way to a hash."""

    hashes: np.ndarray
    losses: np.ndarray  # (experiments, rows)


def list_rows(
    dataset: Dataset, study: Study, experiments: Sequence[FittedExperiment], *, for_diff: bool
) -> Listing | None:
    """Lists the rows if it may: results that can be written hold no private row, and only a table of modest size."""
    splits, count = study.splits, dataset.survey.counts.used
    may_be_written = count <= MOST_LISTED_ROWS and not study.features.privacy.hides_rows
    if not splits.validates or not (count <= MOST_ROWS_FOR_DIFF if for_diff else may_be_written):
        return None
    test = part_of_test_rows(dataset)
    scorers = [_scorers(study, test, each) for each in experiments]
    features = [n for n, each in enumerate(study.features.details) if not each.season]  # seasons come as a table grows
    task = partial(_scored, scorers, splits.pool.weight_unit, features, is_timed=splits.is_timed)
    rows = dataset.passes.run(task, operator.add, "Listing")
    blocks = blocks_of(splits, rows)
    losses = {each.selection.name: own for each, own in zip(experiments, rows.losses, strict=True)}
    highest = {name: float(own[np.isfinite(own)].max(initial=0)) or 1 for name, own in losses.items()}
    return Listing(
        features=pack_array(rows.hashes, WHOLE),
        targets=pack_array(rows.y, DOUBLE),
        places=pack_array(places_with_dropped(dataset.survey), WHOLE) if dataset.survey.counts.dropped else None,
        blocks=pack_array(blocks, WHOLE) if blocks.max() + 1 < count else None,
        weights=None if rows.weight is None else pack_array(rows.weight / rows.weight.max(), SINGLE),
        losses={name: pack_array(own / highest[name], SINGLE) for name, own in losses.items()},
        highest_losses=highest,
    )


def _scorers(study: Study, test: Part, experiment: FittedExperiment) -> list[Scorer]:
    scorers: list[Scorer] = [(experiment.selection.found.validator, study.splits.validated.units)]
    if experiment.test:
        scorers.append((validator_of_test_rows(test, experiment.final), test.units))
    return scorers


def _scored(
    scorers: list[list[Scorer]], weight_unit: float, features: list[int], rows: PlacedRows, *, is_timed: bool
) -> _ScoredRows:
    losses = np.full((len(scorers), len(rows)), np.nan)
    for n, own_scorers in enumerate(scorers):
        for validator, units in own_scorers:
            own = np.flatnonzero(units[rows.unit])
            held_out = rows.take(own)
            for some, errors in errors_in_batches(validator, held_out, held_out.weights(weight_unit)):
                losses[n, own[some]] = row_losses(errors)[0]
    times = [rows.time] if is_timed and rows.time is not None else []
    hashes = row_hashes(with_one_nan(values) for values in [*rows.x[features], *times])
    return _ScoredRows(**replace(rows, x=np.empty((0, len(rows)))).arrays(), hashes=hashes, losses=losses)
