"""Exact ridge fits from a summary: one factorisation gives every λ."""

from dataclasses import dataclass, replace

import numpy as np

from biasreport.models.linear.normal import NormalSolver
from biasreport.models.linear.summary import Summary
from biasreport.models.memo import cached_property
from biasreport.models.polynomial.lasso import elastic_net
from biasreport.models.polynomial.scaling import Scaling
from biasreport.models.polynomial.spectrum import Directions, Spectrum
from biasreport.models.polynomial.terms import dense

MANY_TERMS = 40  # above this, the normal equations are tried first


@dataclass(frozen=True)
class RidgePath:
    """Fits, one column for each λ."""

    betas: np.ndarray  # (1 + terms, λ), in the basis
    thetas: np.ndarray  # (1 + terms, λ), on scaled terms
    undetermined: np.ndarray  # λ is 0, and the rows do not determine the fit

    def joined(self, later: "RidgePath") -> "RidgePath":
        """These fits, and then those of larger λ."""
        return RidgePath(*(np.hstack(pair) for pair in zip(vars(self).values(), vars(later).values(), strict=True)))


class Ridge:
    """min (Σ w(θ₀ + Zθ − y)² + λ|θ|²) / 2m, with w of mean 1 and θ₀ free, or 0 without an intercept."""

    def __init__(self, summary: Summary, scaling: Scaling, original: "Ridge | None" = None) -> None:
        """`original` has the same rows, and more of the terms."""
        self.summary, self.scaling, self.rows, self._original = summary, scaling, summary.rows, original
        self._active = np.flatnonzero(scaling.gain)
        summary = summary.normalised
        self._factor = summary.factor
        self._means: np.ndarray
        if scaling.intercept:
            self._means, deviations = summary.centred
            self._columns, self._target = deviations[:, :-1], deviations[:, -1]
        else:
            self._columns = scaling.design(self._factor)[:, 1 + self._active]
            self._target = scaling.target(self._factor)

    def without(self, is_constant: np.ndarray) -> "Ridge":
        """The same as if the columns that are flagged were constant."""
        terms = self.scaling.basis.terms
        is_kept = terms.evaluate(~is_constant[terms.column_of])[1:]
        return Ridge(self.summary, replace(self.scaling, gain=self.scaling.gain * is_kept), self)

    @cached_property
    def spectrum(self) -> Spectrum:
        """The careful solver."""
        scaling = self.scaling
        if scaling.intercept:
            to_columns = scaling.powers.matrix[:, self._active] * scaling.gain[self._active]
            columns = self._columns
            if self._original:  # those of the lost terms must not count towards the rank
                columns = columns * dense(to_columns).any(axis=1)
            return Spectrum.of(columns, self._target, np.linalg.norm(self._factor[:, 1:-1], axis=0), to_columns)
        norms = np.abs(self._columns).max(0) * np.sqrt(len(self._columns))
        return Spectrum.of(self._columns, self._target, norms, np.eye(len(self._active)))

    @property
    def is_rank_deficient(self) -> bool:
        """Whether the rows leave a fit without a penalty open."""
        return self.spectrum.rank < len(self._active)

    def path(self, lambdas: np.ndarray) -> RidgePath:
        """The fit at each λ."""
        scaling, active = self.scaling, self._active
        c = np.zeros((self._columns.shape[1], len(lambdas)))  # coefficients on the solver's columns
        thetas = np.zeros((scaling.terms + 1, len(lambdas)))
        done = np.zeros(len(lambdas), bool)
        rank = min(len(self._columns), len(active))
        if len(active) > MANY_TERMS and len(lambdas):
            thetas[1 + active], done = self._normal.path(lambdas)
            c = self._on_columns(thetas)
        if not done.all():
            c[:, ~done], thetas[np.ix_(1 + active, ~done)] = self.spectrum.path(lambdas[~done])
            rank = self.spectrum.rank
        return self._completed(c, thetas, (lambdas == 0) & (rank < len(active)))

    def sparse_path(self, lambdas: np.ndarray, l1_ratio: float) -> RidgePath:
        """The same for the lasso or the elastic net. At λ = 0 both are least squares."""
        plain = self.path(lambdas[lambdas == 0])
        thetas = np.zeros((self.scaling.terms + 1, np.count_nonzero(lambdas)))
        thetas[1 + self._active] = elastic_net(self._scaled_columns(), self._target, lambdas[lambdas > 0], l1_ratio)
        sparse = self._completed(self._on_columns(thetas), thetas, np.zeros(thetas.shape[1], bool))
        return plain.joined(sparse)

    def lambda_max(self) -> float:
        """The λ from which the lasso leaves every term out."""
        return float(np.abs(self._target @ self._scaled_columns()).max(initial=0))

    def response(self, penalty: float, shift: np.ndarray) -> np.ndarray:
        """How β moves when the targets change by e, where `shift` is BᵀWe as (1 + terms, changes)."""
        scaling = self.scaling
        if scaling.intercept and len(self._active) > MANY_TERMS:
            centred = shift[1:] - np.outer(self._means[:-1], shift[0])
            right = (centred.T @ scaling.powers.matrix * scaling.gain).T[self._active]
            thetas = np.zeros_like(shift)
            thetas[1 + self._active], safe = self._normal.solve(right, penalty)
            if safe:
                moves = self._in_basis(self._on_columns(thetas))
                moves[0] += shift[0] / self.rows
                return moves
        reached = self._with_mean(self._in_basis(self.spectrum.uncertainty(penalty)[0]))  # no target moves the rest
        return reached @ (reached.T @ shift)

    @cached_property
    def _normal(self) -> NormalSolver:
        if self._original:
            return self._original._normal.only(np.isin(self._original._active, self._active))
        return NormalSolver.of(self._scaled_columns(), self._target)

    def _on_columns(self, thetas: np.ndarray) -> np.ndarray:
        return self.scaling.lift(thetas)[1:] if self.scaling.intercept else thetas[1 + self._active]

    def _completed(self, c: np.ndarray, thetas: np.ndarray, undetermined: np.ndarray) -> RidgePath:
        """Adds the intercept."""
        scaling = self.scaling
        betas = self._in_basis(c)
        if scaling.intercept:
            betas[0] += self._means[-1]
            mean_terms = (self._means[:-1] @ scaling.powers.matrix + scaling.offset) * scaling.gain
            thetas[0] = self._means[-1] + scaling.basis.target_centre - mean_terms @ thetas[1:]
        else:
            betas[0] -= scaling.basis.target_centre
        return RidgePath(betas, thetas, undetermined)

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
        reached, used = self.spectrum.uncertainty(penalty)
        factor = np.hstack([reached, self.spectrum.unseen(penalty)])
        return self._with_mean(self._in_basis(factor)), self.rows - self.scaling.intercept - used
