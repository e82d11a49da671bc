"""Fits an experiment's models to any part of the rows, with the experiment's scaling and optimizer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import numpy as np

from biasreport.analysis.study import Study
from biasreport.core.basis import Basis
from biasreport.core.objective import Objective
from biasreport.core.optimizers import OPTIMIZERS, Controls, Descent
from biasreport.core.ridge import Ridge
from biasreport.core.scaling import Powers, Scaling, learn_scaling
from biasreport.core.summary import Summary
from biasreport.core.terms import Matrix
from biasreport.data.passes import PlacedRows
from biasreport.errors import InputError
from biasreport.spec.experiment import Settings

T = TypeVar("T")
R = TypeVar("R")

WORTH_A_THREAD = 2e7  # multiplications; smaller tasks mostly wait for Python's lock
CONVERGED = 1e-6  # the share by which the objective may exceed its exact minimum


@dataclass(frozen=True)
class Fits:
    """One fit for each λ, in columns. One that diverged is NaN."""

    scaling: Scaling
    betas: np.ndarray
    thetas: np.ndarray
    undetermined: bool
    converged: np.ndarray
    descents: list[Descent]  # empty for the exact solver


class Trainer:
    def __init__(self, study: Study, settings: Settings, degree: int) -> None:
        """`degree` is the highest that will be fitted."""
        self.study, self.settings = study, settings
        self.summaries = study.summaries(degree, settings.interactions)
        self._shared_powers: Powers | None = None
        self._ranges: tuple[np.ndarray, np.ndarray] | None = None

    @property
    def is_exact(self) -> bool:
        return self.settings.optimizer.method == "exact"

    @property
    def reads_rows(self) -> bool:
        """Whether its methods may start a pass over the rows, and so must not run inside a worker's task."""
        return self.settings.normalization.method == "minmax"

    def prepare(self, units: np.ndarray) -> tuple[Summary, Scaling]:
        """A summary of these units, and the scaling that they teach."""
        summary = self.summaries.of(units)
        return summary, self.scaling(units, summary if self.summaries.plain is None else self.summaries.of(units, True))

    def scaling(self, units: np.ndarray, plain: Summary) -> Scaling:
        settings, basis = self.settings, self.summaries.basis
        powers = self._shared_powers or Powers.of(basis, plain, settings.center)
        self._shared_powers = None if settings.center else powers
        method, ddof = settings.normalization.method, settings.normalization.ddof
        ranges = self._term_ranges(units, powers) if method == "minmax" else None
        try:
            return learn_scaling(basis, plain, powers, method, ddof, settings.intercept, ranges)
        except OverflowError:
            problem = "unscaled powers of these features do not fit in a float. Use zscore, or a lower degree"
            raise InputError(problem, ("normalization",)) from None

    def _term_ranges(self, units: np.ndarray, powers: Powers) -> tuple[np.ndarray, np.ndarray]:
        """Without `center` the terms are the same in every fold, so one pass serves all."""
        if self._ranges is None or self.settings.center:
            task = partial(_ranges_by_unit, self.summaries.basis, powers.matrix, len(units))
            self._ranges = self.study.dataset.passes.run(task, _widest, "Finding ranges")
        return self._ranges[0][units].min(0), self._ranges[1][units].max(0)

    def map(self, task: Callable[[T], R], items: Sequence[T], doing: str) -> list[R]:
        """Runs tasks that each work on about all of the summaries, on threads where that pays."""
        factor, workers = self.summaries.factor, self.study.workers
        threaded = factor.size * factor.shape[1] > WORTH_A_THREAD and self.is_exact and not self.reads_rows
        return list((workers.local if threaded else workers.here)(task, items, doing))

    def fit(self, summary: Summary, scaling: Scaling, lambdas: np.ndarray) -> Fits:
        exact = Ridge(summary, scaling).path(lambdas)
        if self.is_exact:
            return Fits(scaling, exact.betas, exact.thetas, exact.undetermined, np.ones(len(lambdas), bool), [])
        optimizer, unpenalised = self.settings.optimizer, Objective.of(summary, scaling)
        most = optimizer.max_iterations or optimizer.default_iterations
        controls = Controls(self.start(scaling), most, optimizer.learning_rate, optimizer.tolerance)
        descents = [self.descend(replace(unpenalised, penalty=penalty), controls) for penalty in lambdas]
        thetas = np.column_stack([descent.theta for descent in descents])
        betas = scaling.betas(thetas)

        def objective(fitted: np.ndarray, scaled: np.ndarray) -> np.ndarray:
            return summary.costs(fitted) + lambdas * (scaled[1:] ** 2).sum(0) / (2 * summary.rows)

        lowest, slack = objective(exact.betas, exact.thetas), 1e6 * self.study.negligible
        converged = objective(betas, thetas) <= lowest * (1 + CONVERGED) + slack
        return Fits(scaling, betas, thetas, exact.undetermined, converged, descents)

    def start(self, scaling: Scaling) -> np.ndarray:
        in_model = np.append(self.settings.intercept, scaling.gain != 0)
        return in_model * float(self.settings.optimizer.start == "ones")

    def descend(self, objective: Objective, controls: Controls) -> Descent:
        return OPTIMIZERS[self.settings.optimizer.method](objective, controls)

    def betas_for(self, fits: Fits, units: np.ndarray) -> np.ndarray:
        """The models as they are applied to held-out units."""
        return fits.betas


def _ranges_by_unit(basis: Basis, matrix: Matrix, units: int, rows: PlacedRows) -> tuple[np.ndarray, np.ndarray]:
    low, high = (np.full((units, matrix.shape[1]), bound) for bound in (np.inf, -np.inf))
    order, step = np.argsort(rows.unit, kind="stable"), max(2**18 // matrix.shape[1], 1)
    for start in range(0, len(rows), step):
        some = order[start : start + step]
        terms = matrix.T @ basis.design(rows.x[:, some])[1:]
        unit, starts = np.unique(rows.unit[some], return_index=True)
        low[unit] = np.minimum(low[unit], np.minimum.reduceat(terms, starts, axis=1).T)
        high[unit] = np.maximum(high[unit], np.maximum.reduceat(terms, starts, axis=1).T)
    return low, high


def _widest(a: tuple[np.ndarray, np.ndarray], b: tuple[np.ndarray, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    return np.minimum(a[0], b[0]), np.maximum(a[1], b[1])
