"""Scores single rows: the spread of a cost over rows, and the test score."""

import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from biasreport.data.passes import PlacedRows
from biasreport.models.family import Validator, in_batches
from biasreport.models.loss import row_losses
from biasreport.models.pipeline import Pipeline
from biasreport.models.pool import Part
from biasreport.validation.worst import WorstErrors


@dataclass(frozen=True)
class HeldOut:
    """Validates with one pipeline for each fold, which predicts that fold's own rows."""

    pipelines: Sequence[Pipeline]  # repeat after repeat
    units: Sequence[np.ndarray]  # that each one predicts
    repeats: int = 1

    @property
    def models(self) -> int:
        """How many settings it validates."""
        return self.pipelines[0].predictor.models

    @property
    def width(self) -> int:
        """Roughly how many numbers a row takes while it is scored."""
        return (self.repeats + 1) * self.models

    def only(self, model: int) -> Self:
        """The same for one setting."""
        return replace(self, pipelines=[each.only(model) for each in self.pipelines])

    def errors(self, rows: PlacedRows, weight: np.ndarray) -> np.ndarray:
        """Actual less predicted, as (repeats, models, rows)."""
        errors = np.full((self.repeats, self.models, len(rows)), np.nan)
        for fold, (pipeline, units) in enumerate(zip(self.pipelines, self.units, strict=True)):
            own = np.flatnonzero(units[rows.unit])
            if len(own):
                repeat = fold * self.repeats // len(self.pipelines)
                errors[repeat][:, own] = rows.y[own] - pipeline.predict(rows.x.take(own, axis=1))
        return errors


@dataclass(frozen=True)
class Scores:
    """Each array has an entry for each model."""

    cost: np.ndarray
    error: np.ndarray  # the cost's standard error over the rows
    mean_absolute: np.ndarray
    weight: float  # of all the rows

    @classmethod
    def of(cls, sums: np.ndarray, rows: int) -> Self:
        """Takes the `row_sums` of this many rows."""
        weight, square, total_loss, square_loss, square_loss2, absolute = sums
        cost = total_loss / weight
        deviations = np.maximum(square_loss2 - 2 * cost * square_loss + cost**2 * square, 0)
        error = np.sqrt(deviations * rows / (rows - 1)) / weight if rows > 1 else cost * np.nan
        return cls(cost, error, absolute / weight, float(weight[0]))


@dataclass(frozen=True)
class ScoredRows:
    """What some rows add to one model's scores, and which of them it predicts worst."""

    sums: np.ndarray  # their `row_sums`
    worst: WorstErrors

    @classmethod
    def of(cls, rows: PlacedRows, errors: np.ndarray, losses: np.ndarray, weight: np.ndarray) -> Self:
        """`errors` are (repeats, rows)."""
        return cls(row_sums(errors[:, None], losses[None], weight), WorstErrors.among(rows, errors, losses * weight))

    def __add__(self, later: Self) -> Self:
        return type(self)(self.sums + later.sums, self.worst + later.worst)


def each_added(first: list[ScoredRows], later: list[ScoredRows]) -> list[ScoredRows]:
    """Adds later rows to those of each model."""
    return [own + more for own, more in zip(first, later, strict=True)]


def row_sums(errors: np.ndarray, losses: np.ndarray, w: np.ndarray) -> np.ndarray:
    """Σw, Σw², Σw·loss, Σw²·loss, Σw²·loss² and Σw·|error|, each with an entry for each model."""
    absolute = np.abs(errors).mean(axis=0)
    return np.array(np.broadcast_arrays(w.sum(), w @ w, losses @ w, losses @ w**2, losses**2 @ w**2, absolute @ w))


def score_rows(validators: Sequence[Validator], part: Part) -> Scores:
    """One pass over the part, for all the validators' models."""
    task = partial(_sums, validators, part.units, part.pool.weight_unit)
    return Scores.of(part.pool.run(task, operator.add, "Scoring"), part.count)


def score_each(validators: Sequence[Validator], part: Part) -> list[ScoredRows]:
    """One pass over the part, for validators of one model each."""
    return part.pool.run(partial(_scored, validators, part.units, part.pool.weight_unit), each_added, "Scoring")


def errors_in_batches(validator: Validator, rows: PlacedRows, weight: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
    """The validator's errors, a few rows at a time."""
    for some in in_batches(len(rows), validator.width):
        yield some, validator.errors(rows.take(some), weight[some])


def errors_of_one(validator: Validator, rows: PlacedRows, weight: np.ndarray) -> np.ndarray:
    """All the errors of a validator of one model, as (repeats, rows)."""
    return np.hstack([errors[:, 0] for _, errors in errors_in_batches(validator, rows, weight)])


def _sums(validators: Sequence[Validator], units: np.ndarray, weight_unit: float, batch: PlacedRows) -> np.ndarray:
    rows = batch.take(units[batch.unit])
    weight, columns = rows.weights(weight_unit), []
    for validator in validators:
        batches = errors_in_batches(validator, rows, weight)
        columns.append(sum(row_sums(errors, row_losses(errors), weight[some]) for some, errors in batches))
    return np.hstack(columns)


def _scored(
    validators: Sequence[Validator], units: np.ndarray, weight_unit: float, batch: PlacedRows
) -> list[ScoredRows]:
    rows = batch.take(units[batch.unit])
    weight = rows.weights(weight_unit)
    all_errors = (errors_of_one(each, rows, weight) for each in validators)
    return [ScoredRows.of(rows, errors, row_losses(errors), weight) for errors in all_errors]
