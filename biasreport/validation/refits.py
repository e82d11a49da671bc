"""Fits a selected model again, on other training rows, and holds it against the original on the same held-out rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from biasreport.data.passes import PlacedRows
from biasreport.models.grid import Setting, Trial
from biasreport.models.learner import Learner
from biasreport.models.loss import loss
from biasreport.models.pool import Part
from biasreport.validation.blocks import block_cost
from biasreport.validation.paired_test import BlockCost
from biasreport.validation.search import Search
from biasreport.validation.splits import FoldParts, Splits
from biasreport.validation.study import Study

LEAST_REFITTED_WEIGHT = 0.35  # of a blend's member. The lighter ones would take as long, and change little
QUICKER_SHARE = 0.1  # a quicker setting stands in for the selected one if it costs at most this much more


@dataclass(frozen=True)
class Refit:
    """One fit: its training rows, and the rows that score it."""

    train: Part
    held: np.ndarray  # positions in the sample of validated rows
    x: np.ndarray  # their features, as this fit is to see them


def outside(splits: Splits, fold: FoldParts, units: np.ndarray) -> np.ndarray:
    """The positions of the validated rows that may score a fit to these units of a fold's training rows."""
    allowed = fold.validation.units if splits.is_timed else ~units
    return np.flatnonzero(allowed[splits.validated.sample.unit])


def heavy_members(found: Search) -> list[tuple[Search, float]]:
    """The searches that stand for a model in its refits, with their weights: its own, or a blend's heavy members."""
    if not found.members:
        return [(_quickest(found), 1)]
    least = min(LEAST_REFITTED_WEIGHT, max(weight for _, weight in found.members))
    heavy = [(member, weight) for member, weight in found.members if weight >= least]
    total = sum(weight for _, weight in heavy)
    return [(_quickest(member), weight / total) for member, weight in heavy]


def _last_axis(found: Search) -> list[Trial]:
    """The trials along λ or rounds that are no more work than the selected one, since one fit gives them all."""
    if not found.grid.axes:
        return [found.selected]
    work, line = found.learner.family.work, found.grid.along(found.grid.axes[-1].key, found.selected.setting)
    most = work(found.selected.setting)
    return [trial for trial in line if work(trial.setting) <= most]


def _quickest(found: Search) -> Search:
    near = [trial for trial in _last_axis(found) if trial.cost <= (1 + QUICKER_SHARE) * found.cost]
    return found.selecting(min([found.selected, *near], key=lambda trial: found.learner.family.work(trial.setting)))


def refit_work(found: Search) -> float:
    """Roughly the multiplications in one refit."""
    return sum(each.learner.family.work(each.selected.setting) for each, _ in heavy_members(found))


def original_cost(found: Search, held: np.ndarray) -> BlockCost:
    """The cost of the search's own errors on these validated rows."""
    errors = sum(weight * member.errors[:, held] for member, weight in heavy_members(found))
    return block_cost(found.splits, found.splits.validated.sample.take(held), np.asarray(errors))


def refit_costs(study: Study, found: Search, runs: Sequence[Sequence[Refit]], doing: str) -> list[BlockCost]:
    """Gives the cost of each run of refits. A run chooses anew along the last axis, λ or rounds, which is cheap."""
    members, validated = heavy_members(found), found.splits.validated.sample
    lines = [(member.learner, [trial.setting for trial in _last_axis(member)]) for member, _ in members]
    tasks = [(learner, settings, refit) for run in runs for learner, settings in lines for refit in run]
    answers = iter(study.map_fits(found.learner, refit_work(found), partial(_errors, validated), tasks, doing))
    row_weights = found.splits.weights(validated)
    costs = []
    for run in runs:
        rows = validated.take(np.concatenate([refit.held for refit in run]))
        errors = np.zeros(len(rows))
        for _, weight in members:
            by_refit = [next(answers) for _ in run]
            totals = sum(loss(each) @ row_weights[refit.held] for each, refit in zip(by_refit, run, strict=True))
            best = np.nan_to_num(totals, nan=np.inf).argmin()
            errors += weight * np.concatenate([each[best] for each in by_refit])
        costs.append(block_cost(found.splits, rows, errors[None]))
    return costs


def _errors(validated: PlacedRows, task: tuple[Learner, list[Setting], Refit]) -> np.ndarray:
    """(settings, held rows)."""
    learner, settings, refit = task
    return validated.y[refit.held] - learner.fit(refit.train, settings).pipeline.predict(refit.x)
