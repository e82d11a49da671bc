"""A yes/no target's held-out probabilities, against what happened: log loss, AUC, reliability and thresholds."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from biasreport.data.dataset import Dataset
from biasreport.diagnosis.scores import part_of_test_rows, validator_of_test_rows
from biasreport.diagnosis.statistics import with_ties_restored
from biasreport.models.family import Validator
from biasreport.models.learner import FinalModel
from biasreport.models.pool import Part
from biasreport.models.response import LogitLink
from biasreport.results import Number
from biasreport.results.classification import Reliability, Thresholds
from biasreport.transforms.privacy import Privacy
from biasreport.validation.scoring import errors_of_one
from biasreport.validation.search import Search

BIN_EDGES = (0.01, 0.05, 0.15, 0.25, 0.35, 0.45, 0.55, 0.65, 0.75, 0.85, 0.95)
FEWEST_ROWS_A_BIN = 20
THRESHOLDS = (0.01, 0.02, 0.03, *(percent / 100 for percent in range(5, 100, 5)))
TINY_THRESHOLDS = (1e-5, 2e-5, 5e-5, 1e-4, 2e-4, 5e-4, 1e-3, 2e-3, 5e-3, 1e-2, 2e-2)
LOWEST_THRESHOLD = 0.1  # of a rare outcome's share, around which most of its probabilities lie


@dataclass(frozen=True)
class Probabilities:
    """Rows that a model did not see, and what it gave each."""

    y: np.ndarray
    weight: np.ndarray
    predicted: np.ndarray  # (repeats, rows)
    counted: np.ndarray  # in a fair share of all rows, the weight that the spec gives. It is 0 for the other rows

    @classmethod
    def of(cls, validator: Validator, part: Part) -> Self:
        """Predicts the part's rows: of a large table, only as many as may be held in memory."""
        rows = part.stratified
        weight = rows.weights(part.pool.weight_unit)
        errors = errors_of_one(validator, rows, weight)
        counted = np.zeros(len(rows))
        counted[np.isin(rows.index, part.gathered.index)] = part.gathered.weights(part.pool.weight_unit)
        return cls(rows.y, weight, with_ties_restored(rows.y - errors, rows.y), counted)

    @property
    def log_loss(self) -> float:
        """The mean of −log of the probability that was given to what happened."""
        logit = LogitLink()
        return float(np.average(logit.loss(self.y, logit.as_fitted(self.predicted)).mean(axis=0), weights=self.weight))

    @property
    def auc(self) -> float:
        """The probability that an event is ranked above another row, with a tie as half. It is NaN without both."""
        return float(np.mean([self._auc(each) for each in self.predicted]))

    def _auc(self, predicted: np.ndarray) -> float:
        rank = np.unique(predicted, return_inverse=True)[1]
        events, others = (np.bincount(rank, self.weight * each) for each in (self.y, 1 - self.y))
        return events @ (np.cumsum(others) - others / 2) / (events.sum() * others.sum())


@dataclass(frozen=True)
class HeldOutProbabilities:
    """The probabilities of the validation rows and of the test rows, where there are any."""

    validation: Probabilities | None = None
    test: Probabilities | None = None

    @classmethod
    def of(cls, dataset: Dataset, found: Search, final: FinalModel) -> Self:
        """Predicts both sets of rows, if the target is yes/no."""
        if dataset.survey.event is None:
            return cls()
        splits = found.splits
        validation = Probabilities.of(found.validator, splits.validated) if splits.validates else None
        if not dataset.rows_in(dataset.plan.test):
            return cls(validation)
        test = part_of_test_rows(dataset)
        return cls(validation, Probabilities.of(validator_of_test_rows(test, final), test))

    def scores(self) -> dict[str, Number]:
        """Gives the fields of `Selected` that they fill."""
        scores: dict[str, Number] = {}
        for name, own in (("validation", self.validation), ("test", self.test)):
            if own:
                scores |= {f"{name}_log_loss": own.log_loss, f"{name}_auc": own.auc}
        return scores

    def reliability(self, privacy: Privacy) -> Reliability | None:
        """Sets predicted against observed shares, in bins of the probability. A bin of few rows joins the next."""
        y, predicted, weight = self._pooled()
        if len(y) < privacy.fewest_rows:
            return None
        edges: list[float] = []
        for edge in BIN_EDGES:
            within = np.count_nonzero((predicted >= max(edges, default=-np.inf)) & (predicted < edge))
            if min(within, np.count_nonzero(predicted >= edge)) >= FEWEST_ROWS_A_BIN:
                edges.append(edge)
        bin_of = np.searchsorted(edges, predicted, side="right")
        total = np.bincount(bin_of, weight)
        predicted, observed = (np.bincount(bin_of, weight * each) / total for each in (predicted, y))
        return Reliability(
            rows=np.bincount(bin_of).tolist(),
            effective_rows=(total**2 / np.bincount(bin_of, weight**2)).tolist(),
            predicted=predicted.tolist(),
            observed=observed.tolist(),
        )

    def thresholds(self) -> Thresholds | None:
        """Counts the rows that each threshold would call an event. A row of mean weight counts once."""
        y, predicted, weight = self._pooled()
        if not len(y):
            return None
        events = y * weight / weight.mean()
        others = (1 - y) * weight / weight.mean()
        low = [each for each in TINY_THRESHOLDS if each > LOWEST_THRESHOLD * events.mean()]
        high = [1 - each for each in TINY_THRESHOLDS if each > LOWEST_THRESHOLD * others.mean()]
        probabilities = sorted({*low, *THRESHOLDS, *high})
        is_called = predicted >= np.array(probabilities)[:, None]
        return Thresholds(
            probabilities=probabilities,
            events_called=[(events * each).sum() for each in is_called],
            others_called=[(others * each).sum() for each in is_called],
            events=events.sum(),
            others=others.sum(),
        )

    def _pooled(self) -> np.ndarray:
        """The counted rows' outcomes, probabilities of the first repeat, and weights."""
        parts = [np.array([own.y, own.predicted[0], own.counted]) for own in (self.validation, self.test) if own]
        both = np.hstack([np.zeros((3, 0)), *parts])
        _, predicted, weight = both
        return both[:, np.isfinite(predicted) & (weight > 0)]
