"""Penalised maximum likelihood under a link, by Newton's method: each step is a weighted least-squares fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from biasreport.models.linear.normal import ShiftedCholesky
from biasreport.models.linear.summary import compact
from biasreport.models.polynomial.lasso import elastic_net
from biasreport.models.response import LinkResponse

MOST_STEPS, MOST_HALVINGS = 50, 30
SMALL_DECREMENT = 1e-4  # of the squared step, in standard errors. Its square is about what is left after that step
RUNAWAY_STEP = 0.5  # on the link's scale. Towards separated classes, each step is of about 1, and gains next to nothing
JITTER = 1e-14  # of the largest curvature


class Penalty(Protocol):
    """What is added to the loss."""

    def of(self, coefficients: np.ndarray) -> float:
        """Its value."""

    def summary_of(self, table: np.ndarray) -> np.ndarray:
        """What any penalty of its kind needs of a table [terms, target], which is given as (rows, columns)."""

    def fit(self, summary: np.ndarray) -> np.ndarray:
        """The coefficients that minimise |terms @ coefficients − target|² / 2 with it."""


@dataclass(frozen=True)
class RidgePenalty(Penalty):
    """Half the weighted sum of the coefficients' squares."""

    weights: np.ndarray

    def of(self, coefficients: np.ndarray) -> float:
        return float(self.weights @ coefficients**2) / 2

    def summary_of(self, table: np.ndarray) -> np.ndarray:
        return table.T @ table

    def fit(self, summary: np.ndarray) -> np.ndarray:
        gram, right = summary[:-1, :-1], summary[:-1, -1]
        jitter = JITTER * gram.diagonal().max()
        return ShiftedCholesky(gram + np.diag(self.weights), jitter).solve(right)


@dataclass(frozen=True)
class ElasticPenalty(Penalty):
    """The elastic net's. The first term is the constant, which is free, or all zeros in a model without one."""

    penalty: float
    l1_ratio: float

    def of(self, coefficients: np.ndarray) -> float:
        slopes = coefficients[1:]
        return self.penalty * float((1 - self.l1_ratio) * slopes @ slopes / 2 + self.l1_ratio * np.abs(slopes).sum())

    def summary_of(self, table: np.ndarray) -> np.ndarray:
        return compact(table)

    def fit(self, summary: np.ndarray) -> np.ndarray:
        constant, others = summary[:, 0], summary[:, 1:]
        means = constant @ others / (constant @ constant or 1)
        centred = others - np.outer(constant, means)
        slopes = elastic_net(centred[:, :-1], centred[:, -1], np.array([self.penalty]), self.l1_ratio)[:, 0]
        return np.append(means[-1] - means[:-1] @ slopes, slopes)


class Optimum(NamedTuple):
    """Where Newton's method stopped."""

    coefficients: np.ndarray
    runs_away: bool  # no finite coefficients are the best, as when classes are separated


class _Point(NamedTuple):
    """Some coefficients, with the least-squares problem that stands for the loss near them."""

    coefficients: np.ndarray
    fitted: np.ndarray
    weight: np.ndarray
    summary: np.ndarray


@dataclass(frozen=True)
class Likelihood:
    """The rows of a fit under a link. Their weights have a mean of 1."""

    response: LinkResponse
    design: np.ndarray  # (terms, rows)
    y: np.ndarray
    weight: np.ndarray

    def optima(self, penalties: Sequence[Penalty], start: np.ndarray) -> list[Optimum]:
        """One for each of these rising penalties of one kind.

        Each goes on from where the smoother one stopped, so its first step needs no new summary of the rows.
        """
        optima, point = [], None
        for penalty in reversed(penalties):
            optimum, point = self._maximise(penalty, point or self._point_at(start, start @ self.design, penalty))
            optima.append(optimum)
        return optima[::-1]

    def _maximise(self, penalty: Penalty, point: _Point) -> tuple[Optimum, _Point]:
        """A step that overshoots is halved."""
        objective = self._loss(point.fitted) + penalty.of(point.coefficients)
        for _ in range(MOST_STEPS):
            coefficients, fitted, weight, summary = point
            step = penalty.fit(summary) - coefficients
            move = step @ self.design
            if not weight @ move**2 > SMALL_DECREMENT * max(weight.mean(), SMALL_DECREMENT):
                return Optimum(coefficients + step, bool(np.abs(move).max() > RUNAWAY_STEP)), point
            for _ in range(MOST_HALVINGS):
                lowered = self._loss(fitted + move) + penalty.of(coefficients + step)
                if lowered <= objective:
                    break
                step, move = step / 2, move / 2
            else:  # only rounding is left
                break
            point, objective = self._point_at(coefficients + step, fitted + move, penalty), lowered
        return Optimum(point.coefficients, bool(np.abs(move).max() > RUNAWAY_STEP)), point

    def _point_at(self, coefficients: np.ndarray, fitted: np.ndarray, penalty: Penalty) -> _Point:
        weight = self.weight * self.response.variance(fitted)
        root = np.sqrt(weight)
        table = np.empty((len(self.design) + 1, len(root)))
        np.multiply(self.design, root, out=table[:-1])
        table[-1] = self.response.working(self.y, fitted) * root
        return _Point(coefficients, fitted, weight, penalty.summary_of(table.T))

    def _loss(self, fitted: np.ndarray) -> float:
        return float(self.weight @ self.response.loss(self.y, fitted))
