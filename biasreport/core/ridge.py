"""Exact ridge fits from a summary: one factorisation gives every λ."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from biasreport.core.normal import normal_path
from biasreport.core.scaling import Scaling
from biasreport.core.spectrum import Directions, Spectrum
from biasreport.core.summary import Summary
from biasreport.core.terms import dense

MANY_TERMS = 40


@dataclass(frozen=True)
class Path:
    """Fits, one column for each λ."""

    betas: np.ndarray  # (1 + terms, λ), in the basis
    thetas: np.ndarray  # (1 + terms, λ), on scaled terms
    undetermined: bool  # there is a λ of 0, and the rows do not determine its fit


class Ridge:
    """min (Σ w(θ₀ + Zθ − y)² + λ|θ|²) / 2m, with w of mean 1 and θ₀ free, or 0 without an intercept."""

    def __init__(self, summary: Summary, scaling: Scaling) -> None:
        self.rows, self.scaling = summary.rows, scaling
        self._active = np.flatnonzero(scaling.gain)
        summary = summary.normalised
        self._factor = summary.factor
        if scaling.intercept:
            self._means, deviations = summary.centred
            self._columns, self._target = deviations[:, :-1], deviations[:, -1]
        else:
            self._columns = scaling.design(self._factor)[:, 1 + self._active]
            self._target = scaling.target(self._factor)

    @cached_property
    def spectrum(self) -> Spectrum:
        scaling = self.scaling
        if scaling.intercept:
            to_columns = (dense(scaling.powers.matrix) * scaling.gain)[:, self._active]
            return Spectrum.of(self._columns, self._target, np.linalg.norm(self._factor[:, 1:-1], axis=0), to_columns)
        norms = np.abs(self._columns).max(0) * np.sqrt(len(self._columns))
        return Spectrum.of(self._columns, self._target, norms, np.eye(len(self._active)))

    def path(self, lambdas: np.ndarray) -> Path:
        scaling, active = self.scaling, self._active
        c, thetas = np.zeros((self._columns.shape[1], len(lambdas))), np.zeros((scaling.terms + 1, len(lambdas)))
        done, rank = np.zeros(len(lambdas), bool), min(len(self._columns), len(active))
        if len(active) > MANY_TERMS:
            thetas[1 + active], done = normal_path(self._scaled_columns(), self._target, lambdas)
            c = scaling.lift(thetas)[1:] if scaling.intercept else thetas[1 + active]
        if not done.all():
            c[:, ~done], thetas[np.ix_(1 + active, ~done)] = self.spectrum.path(lambdas[~done])
            rank = self.spectrum.rank
        betas = self._in_basis(c)
        if scaling.intercept:
            betas[0] += self._means[-1]
            mean_terms = (self._means[:-1] @ scaling.powers.matrix + scaling.offset) * scaling.gain
            thetas[0] = self._means[-1] + scaling.basis.target_centre - mean_terms @ thetas[1:]
        else:
            betas[0] -= scaling.basis.target_centre
        return Path(betas, thetas, rank < len(active) and not lambdas.all())

    def _scaled_columns(self) -> np.ndarray:
        if not self.scaling.intercept:
            return self._columns
        scaled = self._columns @ self.scaling.powers.matrix
        scaled *= self.scaling.gain
        return scaled if len(self._active) == self.scaling.terms else scaled[:, self._active]

    def _in_basis(self, c: np.ndarray) -> np.ndarray:
        """The polynomials that coefficients on the solver's columns stand for."""
        if self.scaling.intercept:
            return np.vstack([-self._means[:-1] @ c, c])
        thetas = np.zeros((self.scaling.terms + 1, c.shape[1]))
        thetas[1 + self._active] = c
        return self.scaling.lift(thetas)

    def _with_mean(self, polynomials: np.ndarray) -> np.ndarray:
        """Puts the intercept's direction first, if there is one."""
        mean = np.eye(len(polynomials), int(self.scaling.intercept)) / np.sqrt(self.rows)
        return np.hstack([mean, polynomials])

    def orthonormal(self, directions: Directions) -> np.ndarray:
        """The intercept's and these directions, as polynomials that are orthonormal on the training rows."""
        return self._with_mean(self._in_basis(directions.whitened))

    def uncertainty(self, penalty: float) -> tuple[np.ndarray, float]:
        """L such that aᵀ(AᵀA + λD)⁻¹a = |Lᵀb|², where b is the row a in the basis; and m − trace(H)."""
        factor, used = self.spectrum.uncertainty(penalty)
        return self._with_mean(self._in_basis(factor)), self.rows - self.scaling.intercept - used
