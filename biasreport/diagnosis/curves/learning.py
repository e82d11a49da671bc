"""Learning curves: the selected setting's costs, as it is given more and more of the training rows."""

import operator
from dataclasses import dataclass
from functools import partial

import numpy as np

from biasreport.data.passes import PlacedRows
from biasreport.diagnosis.statistics import evenly_spaced
from biasreport.models.loss import cost_of
from biasreport.models.pool import MOST_GATHERED_ROWS, Part
from biasreport.results import CurvePoint
from biasreport.validation.refits import outside
from biasreport.validation.search import Search
from biasreport.validation.splits import FoldParts
from biasreport.validation.study import RandomStream, Study

EVERY_SIZE = {"file": 50, "random": 12}  # up to this many training rows
SIZES, SIZES_IF_COSTLY = 10, 6
FIRST_SHARE = 1 / 30
FIRST_SIZES = (3, 30)  # the smallest size lies between these
MOST_RUNS = 15
MOST_RUNS_ON_FILES = 3  # so many rows make them agree
MOST_SCORED_ROWS = 2000
WORK = 2e8  # multiplications, which set the number of runs


@dataclass(frozen=True)
class _Step:
    """One fit to some of a fold's training rows."""

    point: int
    part: Part
    fold: FoldParts


def learning_curve(study: Study, found: Search, order: str, *, is_drawn: bool = True) -> list[CurvePoint]:
    """A random curve that is drawn averages several orders of the rows. Each subset keeps what its fold teaches."""
    splits, work = study.splits, found.learner.family.work(found.selected.setting)
    runs = int(np.clip(WORK / work, 1, MOST_RUNS if splits.pool.is_in_memory else MOST_RUNS_ON_FILES))
    runs = runs if is_drawn else 1
    reads_files = order == "file" and not splits.final.is_in_memory
    folds = splits.typical_folds[-1:] if reads_files else splits.typical_folds[:runs]
    counts = [_rows_used(found, fold.train) for fold in folds]
    trial = found.selected
    shows_smallest_fold = min(counts) < max(counts) <= EVERY_SIZE[order]
    sizes = _sizes(min(counts) + shows_smallest_fold, order, SIZES if runs > 1 else SIZES_IF_COSTLY)
    steps, rng = [], study.random(RandomStream.LEARNING_CURVE)
    for fold in folds:
        for _ in range(1 if order == "file" else max(runs // len(folds), 1)):
            subsets = _first_rows(fold.train, sizes) if order == "file" else _shuffled(found, fold.train, sizes, rng)
            steps += [_Step(point, part, fold) for point, part in enumerate(subsets)]
    figures = np.array(study.map_fits(found.learner, work, partial(_costs, found, order), steps, "Learning curve"))
    point, by_rows = np.array([step.point for step in steps]), {}
    for each in np.unique(point):
        rows, train, validation, original = figures[point == each].mean(axis=0)
        by_rows[round(rows)] = train, validation * (trial.validation / original if original else 1)
    by_rows[round(np.mean(counts))] = trial.train, trial.validation
    return [CurvePoint(rows=rows, train_cost=a, validation_cost=b) for rows, (a, b) in sorted(by_rows.items())]


def _rows_used(found: Search, part: Part) -> int:
    return part.count if found.learner.streams else len(part.gathered)


def _sizes(rows: int, order: str, count: int) -> np.ndarray:
    """The sizes short of the whole training part."""
    if rows <= EVERY_SIZE[order]:
        return np.arange(1 if order == "file" else 2, rows)
    first = np.clip(rows * FIRST_SHARE, *FIRST_SIZES)
    return np.unique(np.geomspace(first, rows, count).round().astype(int))[:-1]


def _first_rows(whole: Part, sizes: np.ndarray) -> list[Part]:
    """Of a large table, only as many as may be held in memory."""
    rows, sizes = whole.sample, sizes[sizes <= MOST_GATHERED_ROWS]
    if len(rows) < whole.count:
        # The sample shows about where in the file the last of them lies, so twice as far holds them all.
        last = rows.index[min(2 * sizes[-1] * len(rows) // whole.count + SIZES, len(rows) - 1)]
        rows = whole.pool.run(partial(_up_to, whole.units, last), operator.add, "Learning curve")
    return [whole.subset(rows.take(slice(size))) for size in sizes]


def _up_to(units: np.ndarray, last: int, batch: PlacedRows) -> PlacedRows:
    return batch.take(units[batch.unit] & (batch.index <= last))


def _shuffled(found: Search, whole: Part, sizes: np.ndarray, rng: np.random.Generator) -> list[Part]:
    """A group stays together. Sizes beyond the rows in memory are made of whole blocks."""
    rows = whole.sample if found.learner.streams else whole.gathered
    drawn_with = np.arange(len(rows)) if rows.group is None else np.unique(rows.group, return_inverse=True)[1]
    order = np.argsort(rng.permutation(len(rows))[drawn_with], kind="stable")
    subsets = [whole.subset(rows.take(order[:size])) for size in sizes[sizes <= len(rows)]]
    pool = whole.pool
    blocks = rng.permutation(np.flatnonzero(pool.counts * whole.units)) if len(subsets) < len(sizes) else order[:0]
    for size in sizes[len(subsets) :]:
        taken = blocks[: np.abs(np.cumsum(pool.counts[blocks]) - size).argmin() + 1]
        subsets.append(pool.part(np.isin(np.arange(len(pool.counts)), taken), whole))
    return subsets


def _costs(found: Search, order: str, step: _Step) -> tuple[float, float, float, float]:
    """Its rows, its training cost, its cost on held-out rows, and the search's own cost on those.

    One fold's rows can be far easier than the rest, so a random subset is scored on all that it leaves out.
    """
    splits, fitted = found.splits, found.learner.fit(step.part, [found.selected.setting])
    rows, train_cost = _rows_used(found, step.part), fitted.train_costs[0] * splits.cost_scale(step.part)
    if not splits.validates:
        return rows, train_cost, np.nan, np.nan
    used = step.fold.train.units
    if order != "file":
        used = np.isin(np.arange(len(used)), step.part.sample.unit)
    held = outside(splits, step.fold, used)
    held = held[evenly_spaced(len(held), MOST_SCORED_ROWS)] if order != "file" else held
    scored = splits.validated.sample.take(held)
    errors = scored.y - fitted.applied_to(step.fold.validation).predict(scored.x)
    weight = splits.weights(scored)
    return rows, train_cost, cost_of(errors, weight)[0], cost_of(found.errors[:, held], weight).mean()
