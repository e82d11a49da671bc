"""A fitted model's coefficients in the data's own units."""

import numpy as np

from biasreport.core.basis import Basis
from biasreport.core.scaling import Scaling
from biasreport.core.terms import dense

Wide = np.longdouble  # only a double on Windows and Apple silicon


def from_theta(scaling: Scaling, theta: np.ndarray) -> np.ndarray:
    powers, terms = scaling.powers, scaling.basis.terms
    raw = theta[1:].astype(Wide) * scaling.gain
    constant = theta[0] * scaling.intercept + raw @ (scaling.offset.astype(Wide) - powers.constant)
    unit = powers.unit.astype(Wide)
    return terms.substitution(1 / unit, -powers.origin / unit) @ np.append(constant, raw)


def from_beta(basis: Basis, beta: np.ndarray) -> np.ndarray:
    shifted = beta.astype(Wide)
    shifted[0] += basis.target_centre
    return _to_original(basis) @ shifted


def standard_errors(basis: Basis, uncertainty: np.ndarray, variance: float) -> np.ndarray:
    spread = (dense(_to_original(basis)).astype(float) @ uncertainty).astype(Wide)
    return np.sqrt(variance * (spread**2).sum(1))


def _to_original(basis: Basis) -> np.ndarray:
    scales = basis.scales.astype(Wide)
    return basis.terms.substitution(1 / scales, -basis.centres / scales)


def polished(
    basis: Basis, beta: np.ndarray, uncertainty: np.ndarray, x: np.ndarray, y: np.ndarray, weight: np.ndarray
) -> np.ndarray:
    """An unpenalised fit after two steps of iterative refinement, with residuals in extended precision."""
    table, better = basis.table(x.astype(Wide), y.astype(Wide)), beta.astype(Wide)
    for _ in range(2):
        residuals = (table[:, -1] - table[:, :-1] @ better) * (weight / weight.mean())
        better += uncertainty @ (uncertainty.T @ (residuals @ table[:, :-1]).astype(float))
    return better
