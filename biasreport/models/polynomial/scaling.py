"""What training rows teach about the terms, as the exact map from a model's θ to its coefficients β in the basis.

The model's own terms are powers of x − origin, shifted and divided. They are never computed: factoring them would lose
every digit to an offset. They are known only as combinations of the basis.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from biasreport.models.linear.design import power_of_two
from biasreport.models.linear.summary import Summary
from biasreport.models.polynomial.basis import PolynomialBasis
from biasreport.models.polynomial.terms import Matrix

EPS = np.finfo(float).eps
LARGEST_UNSCALED = 1e290
ROUNDINGS = 64  # a term whose spread is within this many rounding errors of its parts is constant


@dataclass(frozen=True, eq=False)
class Powers:
    """The terms of (x − origin) / unit, in the basis: constant + terms(t) @ matrix."""

    basis: PolynomialBasis
    origin: np.ndarray
    unit: np.ndarray
    constant: np.ndarray
    matrix: Matrix

    @classmethod
    def of(cls, basis: PolynomialBasis, plain: Summary, center: bool) -> Self:
        """`center` puts the origin at the mean of the rows in `plain`, else it is 0."""
        offset = basis.variable_centres / basis.variable_scales
        if center:
            means = plain.factor[:, 0] @ plain.factor[:, 1 : len(offset) + 1] / plain.rows
            offset = np.where(basis.terms.is_numeric, -means, 0)
        shrink = np.where(np.abs(offset) > 1, power_of_two(offset), 1)  # keeps high powers within range
        whole = basis.terms.substitution(1 / shrink, offset / shrink)
        constant = basis.terms.evaluate(offset / shrink)[1:]
        origin = basis.variable_centres - offset * basis.variable_scales if center else np.zeros(len(offset))
        return cls(basis, origin, basis.variable_scales * shrink, constant, whole[1:, 1:])

    def less_constant(self, columns: np.ndarray) -> np.ndarray:
        """(columns, rows) to terms(t) @ matrix, as (terms, rows)."""
        return self.matrix.T @ self.basis.values(columns)[1:]


@dataclass(frozen=True)
class Scaling:
    """A scaled term is gain · (terms(t) @ powers.matrix + offset). A constant term has gain 0."""

    basis: PolynomialBasis
    powers: Powers
    gain: np.ndarray
    offset: np.ndarray
    intercept: bool

    @property
    def terms(self) -> int:
        """How many terms there are, without the constant."""
        return len(self.gain)

    def at(self, degree: int) -> Self:
        """The same for the terms up to a lower degree."""
        if degree == self.basis.degree:
            return self
        basis = self.basis.at(degree)
        powers = self.powers
        size = basis.size - 1
        powers = replace(powers, basis=basis, constant=powers.constant[:size], matrix=powers.matrix[:size, :size])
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
        """The models that these θ stand for: their polynomials, less the target's centre."""
        betas = self.lift(thetas)
        betas[0] -= self.basis.target_centre
        return betas


def learn_scaling(
    basis: PolynomialBasis,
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
    means = plain.centred[0][:-1]
    deviations = plain.centred[1][:, :-1]
    spread = _column_norms(deviations @ powers.matrix)
    sizes = np.hypot(_column_norms(deviations), means * plain.rows**0.5)
    rounding = ROUNDINGS * sizes @ abs(powers.matrix) + np.abs(powers.constant) * plain.rows**0.5
    if method == "zscore":
        gain = np.sqrt(max(plain.rows - ddof, 1)) / spread
        offset = -means @ powers.matrix
    elif ranges is not None:
        low, high = ranges
        gain = 1 / (high - low)
        offset = -low
    else:
        gain = basis.terms.evaluate(powers.unit)[1:]
        offset = powers.constant
        if not np.all((gain < LARGEST_UNSCALED) & (gain > 1 / LARGEST_UNSCALED)):
            raise OverflowError
    gain = np.where(spread > 2 * EPS * rounding, gain, 0)
    return Scaling(basis, powers, gain, offset if intercept else powers.constant, intercept)


def _column_norms(matrix: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ij,ij->j", matrix, matrix))
