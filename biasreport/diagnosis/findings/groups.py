"""Rows of one subject on both sides of a fold."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from biasreport.data.dataset import Dataset
from biasreport.data.evidence.subjects import FEWEST_ROWS_A_SUBJECT
from biasreport.data.passes import PlacedRows
from biasreport.diagnosis.findings.advice import Remark
from biasreport.models.loss import loss, row_losses
from biasreport.results import Finding, GroupedCost, rmse
from biasreport.selection.rule import SURE, is_lower
from biasreport.text import number
from biasreport.validation.blocks import block_cost
from biasreport.validation.search import Search
from biasreport.validation.study import RandomStream, Study

FOLDS = 5
FIRST_FOLDS = 2  # the rest are fitted only if these show a rise
RAISED = 1.4  # times the cost: from here, subjects flatter a model
WORTH_MORE_FOLDS = 1.2  # times the cost
FEWEST_SUBJECTS, MANY_SUBJECTS = 15, 30
MOST_ROWS_EACH = 25
MOST_NUMBERED_COLUMNS = 2


def grouped_cost(dataset: Dataset, study: Study, found: Search) -> GroupedCost | None:
    """Finds the first column whose subjects cost far more once each one's rows are kept together, and that cost."""
    splits, split = study.splits, dataset.plan.split
    if splits.method in ("none", "holdout"):  # a validation set's rows may be of other subjects already
        return None
    if split.group or split.time or dataset.replicates:
        return None
    sample = dataset.profile.sample
    rows = sample.take(splits.validated.units[sample.unit])
    for name, codes in _subjects(dataset, study, rows):
        if (ratio := cost_ratio_of_subjects(study, found, rows, codes)) > RAISED:
            return GroupedCost(column=name, validation_cost=ratio * found.cost)
    return None


def grouped_rows(grouped: GroupedCost, found: Search, model: str) -> Finding:
    """Words the finding. `model` says whose costs these are."""
    column, together, apart = grouped.column, number(rmse(grouped.validation_cost), 3), number(rmse(found.cost), 3)
    message = (
        f"Rows of one {column} lie on both sides of each fold. For a {column} that it has not seen, {model} has an "
        f"RMSE of about {together}, not {apart}. If it is meant for new ones, set `split.group` to {column}."
    )
    return Remark(message, {"split.group": column}).as_finding("grouped_rows")


def _subjects(dataset: Dataset, study: Study, rows: PlacedRows) -> Iterator[tuple[str, np.ndarray]]:
    """Text of many levels, and whole numbers that settle another feature, as a patient's number does their age."""
    if rows.subjects is not None:
        named = zip(dataset.subject_columns, rows.subjects, strict=True)
        yield from ((name, codes) for name, codes in named if _are_subjects(codes))
    numbers = {name: rows.x[each.position] for name, each in study.features.ranges.items() if not each.feature.levels}
    numbering = [name for name in numbers if _numbers_subjects(name, numbers)]
    yield from ((name, numbers[name]) for name in numbering[:MOST_NUMBERED_COLUMNS])


def _numbers_subjects(name: str, numbers: dict[str, np.ndarray]) -> bool:
    """Whether this feature holds repeated whole numbers, each with its one value of another varied feature.

    One that only rises or falls with it, as its square does, is no such feature.
    """
    if (numbers[name] % 1).any():
        return False
    _, first_row, subject = np.unique(numbers[name], return_index=True, return_inverse=True)
    if not _are_subjects(subject):
        return False
    others = (x for other, x in numbers.items() if other != name)
    settled = (x[first_row] for x in others if np.array_equal(x[first_row][subject], x))
    return any(len(np.unique(x)) >= FEWEST_SUBJECTS and np.diff(x).min() < 0 < np.diff(x).max() for x in settled)


def _are_subjects(codes: np.ndarray) -> bool:
    """Large levels, such as districts or a "not applicable" that fills a fold, are not: new rows will be of them."""
    counts = np.unique(codes, return_counts=True)[1]
    levels, rows = len(counts), len(codes)
    is_many = levels >= MANY_SUBJECTS or (levels >= FEWEST_SUBJECTS and rows <= MOST_ROWS_EACH * levels)
    return is_many and rows >= FEWEST_ROWS_A_SUBJECT * levels and counts.max() <= rows / FOLDS


def cost_ratio_of_subjects(study: Study, found: Search, rows: PlacedRows, codes: np.ndarray) -> float:
    """The cost on folds of whole subjects, over that on folds of single rows. It is 1 unless a paired test agrees."""
    splits = study.splits
    subject = np.unique(codes, return_inverse=True)[1]
    counts = np.bincount(subject)
    means = np.bincount(subject, rows.y) / counts
    # Knowing its subject can spare a row no more than the subjects' means differ.
    spared = np.mean(loss(means[subject] - rows.y.mean()) * (counts[subject] > 1))
    if not spared > (RAISED - 1) * found.cost + found.grid.negligible:
        return 1
    rng = study.random(RandomStream.GROUPS)
    by_subject = rng.permutation(subject.max() + 1)[subject] % FOLDS
    weight = splits.weights(rows)
    if len(rows) == splits.rows == splits.validated.count:
        apart = found.validator.errors(rows, weight)[:1, 0]
    else:  # a sample trains a poorer model, so it is held against folds of the same sample
        by_row = rng.permutation(len(rows)) % FOLDS
        apart = np.sum([_errors(found, rows, by_row == fold) for fold in range(FOLDS)], axis=0)
    together = np.zeros_like(apart)
    work = found.learner.family.work(found.selected.setting)
    for folds in (range(FIRST_FOLDS), range(FIRST_FOLDS, FOLDS)):
        held = [by_subject == fold for fold in folds]
        together += sum(study.map_fits(found.learner, work, partial(_errors, found, rows), held, "Checking groups"))
        done = by_subject <= folds[-1]
        ratio = (row_losses(together) * weight)[done].sum() / (row_losses(apart) * weight)[done].sum()
        if not ratio > WORTH_MORE_FOLDS:
            return 1
    is_sure = is_lower(block_cost(splits, rows, apart), block_cost(splits, rows, together), SURE)
    return float(ratio) if is_sure else 1


def _errors(found: Search, rows: PlacedRows, held: np.ndarray) -> np.ndarray:
    """The errors on the held rows of a fit to the others, as (1, rows), with 0 for those others."""
    errors = np.zeros((1, len(rows)))
    errors[:, held] = found.errors_of_refit(rows.take(~held), rows.take(held))
    return errors
