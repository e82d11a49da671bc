"""What training rows teach about the terms, as the exact map from a model's θ to its coefficients β in the basis.

The model's own terms are powers of x − origin, shifted and divided. They are never computed: factoring them would lose
every digit to an offset. They are known only as combinations of the basis.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from biasreport.core.basis import Basis, power_of_two
from biasreport.core.summary import Summary
from biasreport.core.terms import Matrix

EPS = np.finfo(float).eps
LARGEST_UNSCALED = 1e290


@dataclass(frozen=True)
class Powers:
    """The terms of (x − origin) / unit, in the basis: constant + terms(t) @ matrix."""

    origin: np.ndarray
    unit: np.ndarray
    constant: np.ndarray
    matrix: Matrix

    @classmethod
    def of(cls, basis: Basis, plain: Summary, center: bool) -> Self:
        """`center` puts the origin at the mean of the rows in `plain`, else it is 0."""
        offset = basis.centres / basis.scales
        if center:
            means = plain.factor[:, 0] @ plain.factor[:, 1 : len(offset) + 1] / plain.rows
            offset = np.where(basis.terms.is_numeric, -means, 0)
        shrink = np.where(np.abs(offset) > 1, power_of_two(offset), 1)  # keeps high powers within range
        whole = basis.terms.substitution(1 / shrink, offset / shrink)
        constant = basis.terms.evaluate(offset / shrink)[1:]
        origin = basis.centres - offset * basis.scales if center else np.zeros(len(offset))
        return cls(origin, basis.scales * shrink, constant, whole[1:, 1:])


@dataclass(frozen=True)
class Scaling:
    """A scaled term is gain · (terms(t) @ powers.matrix + offset). A constant term has gain 0."""

    basis: Basis
    powers: Powers
    gain: np.ndarray
    offset: np.ndarray
    intercept: bool

    @property
    def terms(self) -> int:
        return len(self.gain)

    def at(self, degree: int) -> Self:
        if degree == self.basis.degree:
            return self
        basis, powers = self.basis.at(degree), self.powers
        size = basis.terms.count()
        powers = replace(powers, constant=powers.constant[:size], matrix=powers.matrix[:size, :size])
        return replace(self, basis=basis, powers=powers, gain=self.gain[:size], offset=self.offset[:size])

    def design(self, factor: np.ndarray) -> np.ndarray:
        """A summary's factor, as [1, scaled terms]. Without an intercept the first column is 0."""
        ones = factor[:, :1]
        scaled = (factor[:, 1 : self.terms + 1] @ self.powers.matrix + ones * self.offset) * self.gain
        return np.hstack([ones * self.intercept, scaled])

    def target(self, factor: np.ndarray) -> np.ndarray:
        """A summary's last column, with its shift undone."""
        return factor[:, -1] + self.basis.target_centre * factor[:, 0]

    def lift(self, thetas: np.ndarray) -> np.ndarray:
        """The polynomials that (1 + terms, models) of θ stand for, in the basis."""
        raw = self.gain[:, None] * thetas[1:]
        return np.vstack([thetas[0] * self.intercept + self.offset @ raw, self.powers.matrix @ raw])

    def betas(self, thetas: np.ndarray) -> np.ndarray:
        betas = self.lift(thetas)
        betas[0] -= self.basis.target_centre
        return betas


def learn_scaling(
    basis: Basis,
    plain: Summary,
    powers: Powers,
    method: str,
    ddof: int = 1,
    intercept: bool = True,
    ranges: tuple[np.ndarray, np.ndarray] | None = None,
) -> Scaling:
    """`plain` has no weights. minmax needs `ranges`: the extremes of terms(t) @ powers.matrix on the same rows.

    Raises OverflowError if unscaled terms do not fit in a float.
    """
    means, deviations = plain.centred[0][:-1], plain.centred[1][:, :-1]
    spread = _column_norms(deviations @ powers.matrix)
    sizes = np.hypot(_column_norms(deviations), means * plain.rows**0.5)
    rounding = 64 * sizes @ abs(powers.matrix) + np.abs(powers.constant) * plain.rows**0.5
    if method == "zscore":
        gain, offset = np.sqrt(max(plain.rows - ddof, 1)) / spread, -means @ powers.matrix
    elif ranges is not None:
        gain, offset = 1 / (ranges[1] - ranges[0]), -ranges[0]
    else:
        gain, offset = basis.terms.evaluate(powers.unit)[1:], powers.constant
        if not np.all((gain < LARGEST_UNSCALED) & (gain > 1 / LARGEST_UNSCALED)):
            raise OverflowError
    gain = np.where(spread > 2 * EPS * rounding, gain, 0)
    return Scaling(basis, powers, gain, offset if intercept else powers.constant, intercept)


def _column_norms(matrix: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ij,ij->j", matrix, matrix))
