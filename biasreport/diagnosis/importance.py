"""What matters: the validation cost that is lost without each feature.

The leading features are measured by fitting again without them. Which those are is found by swapping each feature's
values between rows that the other features make alike: half of that rise in cost is about what a refit would lose.
"""

from dataclasses import replace

import numpy as np

from biasreport.data.passes import PlacedRows
from biasreport.diagnosis.changes import with_each_change
from biasreport.diagnosis.statistics import evenly_spaced, ranks
from biasreport.models.loss import loss
from biasreport.models.pipeline import Pipeline
from biasreport.models.pool import Original
from biasreport.results import Importance
from biasreport.selection.rule import SURE, is_lower
from biasreport.validation.paired_test import BlockCost, paired_test
from biasreport.validation.refits import Refit, original_cost, refit_costs, refit_work
from biasreport.validation.search import Search
from biasreport.validation.splits import TYPICAL_FOLDS, FoldParts, Splits
from biasreport.validation.study import RandomStream, Study

REFITTED = 5  # of the leading features
REFITS_WORK = 1.5e9  # multiplications for each, which set the number of folds
TWINS = 0.95  # rank correlation
RIDGE = 1e-6  # keeps the regression on collinear stand-ins solvable
CELLS = 3e7  # numbers computed for all features together
FEWEST_ROWS, MOST_ROWS = 200, 3000
MOST_SETS = 100
SEARCHED_AT_ONCE = 128  # features, for their twins
MOST_STAND_INS = 20  # of the other features, from which one is predicted
ROWS_PER_STAND_IN = 30

Swap = tuple[list[int], np.ndarray]  # the features to replace, and for each row the row that gives their values


def importance(study: Study, found: Search) -> list[Importance]:
    """The most important first. There is none for a model of one feature."""
    encoder, splits = found.learner.training.encoder, study.splits
    names = [each.name for each in encoder.transform.inputs]
    if len(names) < 2:
        return []
    rows = splits.pool.sample.take(evenly_spaced(len(splits.pool.sample), 2 * MOST_ROWS))
    is_category = [bool(each.levels) for each in encoder.transform.inputs]
    scores = _scores(encoder.encode(rows.x)[: len(names)], is_category, rows.y)
    sets = _promising_sets(scores, rows.y)
    positions = [[encoder.positions[n] for n in members] for members in sets]
    swapped = np.zeros(len(sets))
    if len(sets) > REFITTED:
        rng = study.random(RandomStream.IMPORTANCE)
        donors = [_donors(scores, members, rng) for members in sets]
        swapped = _cost_increases(splits, found, rows, list(zip(positions, donors, strict=True)), rng)
    order = np.argsort(-swapped, kind="stable")
    named = [[names[n] for n in members] for members in sets]
    whole, refitted = _with_and_without(study, found, [positions[n] for n in order[:REFITTED]])
    leaders = [_measured(named[n], whole, without) for n, without in zip(order, refitted, strict=False)]
    leaders.sort(key=lambda each: -np.nan_to_num(each.cost_increase or 0))
    return [*leaders, *(Importance(features=named[n], cost_increase=swapped[n]) for n in order[REFITTED:])]


def _measured(features: list[str], whole: BlockCost, without: BlockCost) -> Importance:
    gain, is_sure = paired_test(whole, without), is_lower(whole, without, SURE)
    return Importance(
        features=features, cost_increase=gain.size, se=gain.standard_error, refitted=True, confirmed=is_sure
    )


def _with_and_without(study: Study, found: Search, left_out: list[list[int]]) -> tuple[BlockCost, list[BlockCost]]:
    """The model's cost, and for each set of features that of a refit in which they are constant."""
    splits = study.splits
    affordable = max(int(REFITS_WORK / refit_work(found)), 1)
    folds = splits.first_repeat[::-1][: min(affordable, 2 * TYPICAL_FOLDS)]
    originals = [(fold, Original(fold.train)) for fold in folds]
    runs = [[_without(splits, *each, positions) for each in originals] for positions in left_out]
    if splits.pool.is_in_memory:
        whole = original_cost(found, np.concatenate([each.held for each in runs[0]]))
    else:  # a sample trains a poorer model, so the refits are held against one on the same sample
        (whole,) = refit_costs(study, found, [[_without(splits, *each, []) for each in originals]], "Ranking features")
    return whole, refit_costs(study, found, runs, "Ranking features")


def _without(splits: Splits, fold: FoldParts, original: Original, positions: list[int]) -> Refit:
    training, validated = fold.train.sample, splits.validated.sample
    held = np.flatnonzero(fold.validation.units[validated.unit])
    x, held_x = training.x.copy(), validated.x[:, held]
    for n in positions:
        present = np.sort(x[n][~np.isnan(x[n])])
        x[n] = held_x[n] = present[len(present) // 2] if len(present) else np.nan
    return Refit(replace(fold.train, listed=replace(training, x=x), original=original), held, held_x)


def _cost_increases(
    splits: Splits, found: Search, rows: PlacedRows, swaps: list[Swap], rng: np.random.Generator
) -> np.ndarray:
    """For each swap, half of what it adds to the validation cost."""
    increases = np.zeros(len(swaps))
    total_weight = 0.0
    rows_left = _affordable_rows(splits, found)
    for fold in splits.typical_folds:
        held = np.flatnonzero(fold.validation.units[rows.unit])
        own = rng.permutation(held)[:rows_left]
        if len(own):
            pipeline = found.pipeline(fold, found.selected.setting)
            weight = splits.weights(rows)[own]
            increases += _loss_increases(pipeline, rows, own, swaps) @ weight
            total_weight += weight.sum()
            rows_left -= len(own)
    return np.nan_to_num(increases / total_weight / 2)


def _affordable_rows(splits: Splits, found: Search) -> int:
    encoder = found.learner.training.encoder
    predictor = found.pipeline(splits.typical_folds[0], found.selected.setting).predictor
    width = predictor.work + len(encoder.features)
    sets = min(len(encoder.transform.inputs), MOST_SETS)
    return int(np.clip(CELLS / width / sets, FEWEST_ROWS, MOST_ROWS))


def _loss_increases(pipeline: Pipeline, rows: PlacedRows, own: np.ndarray, swaps: list[Swap]) -> np.ndarray:
    """(swaps, own rows)."""
    changes = [(positions, rows.x[np.ix_(positions, donors[own])]) for positions, donors in swaps]
    predictions = with_each_change(pipeline.predict, rows.x[:, own], [([], 0.0), *changes])
    # A swapped row may be unlike any other, and a refit would not predict wildly for it.
    losses = loss(predictions.clip(rows.y.min(), rows.y.max()) - rows.y[own])
    return losses[1:] - losses[0]


def _scores(columns: np.ndarray, is_category: list[bool], y: np.ndarray) -> np.ndarray:
    """Each feature's ranks, scaled to length 1. Levels are ranked by their mean target."""
    scores = []
    for values, category in zip(columns, is_category, strict=True):
        if category:
            level = values.astype(np.intp)
            values = (np.bincount(level, y) / np.maximum(np.bincount(level), 1))[level]
        ranked = ranks(np.nan_to_num(values, nan=-np.inf))
        scores.append(ranked / (np.linalg.norm(ranked) or 1))
    return np.array(scores)


def _promising_sets(scores: np.ndarray, y: np.ndarray) -> list[list[int]]:
    """Features that are linked by a chain of near twins make one set. Of very many, those closest to the target."""
    others = np.argsort(-np.abs(scores @ ranks(y)), kind="stable")
    sets: list[list[int]] = []
    while len(others) and len(sets) < MOST_SETS:
        members, others, searched = [int(others[0])], others[1:], 0
        while some := members[searched : searched + SEARCHED_AT_ONCE]:
            is_twin = (np.abs(scores[some] @ scores.T) > TWINS).any(axis=0)[others]
            members, others, searched = members + others[is_twin].tolist(), others[~is_twin], searched + len(some)
        sets.append(sorted(members))
    return sorted(sets)


def _donors(scores: np.ndarray, members: list[int], rng: np.random.Generator) -> np.ndarray:
    """For each row, its neighbour in what the other features predict of these."""
    rows = scores.shape[1]
    closest_first = np.argsort(-np.abs(scores @ scores[members[0]]), kind="stable")
    closest_first = closest_first[~np.isin(closest_first, members)]
    others = scores[closest_first[: min(rows // ROWS_PER_STAND_IN + 1, MOST_STAND_INS)]]
    gram = others @ others.T + RIDGE * np.eye(len(others))
    predicted = np.linalg.solve(gram, others @ scores[members[0]]) @ others
    order = np.lexsort([rng.random(rows), predicted])  # ties fall at random
    donors = np.empty(rows, np.intp)
    partner = np.arange(rows) ^ 1  # 0 with 1, 2 with 3, and so on
    donors[order] = order[np.minimum(partner, rows - 1)]  # an odd last row keeps its own values
    return donors
