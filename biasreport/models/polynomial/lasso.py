"""The lasso and the elastic net, solved exactly, so that a coefficient that is left out is exactly 0."""

import numpy as np
import scipy

from biasreport.models.linear.summary import triangle

SLACK = 1e-9  # the share by which a left-out term's gradient may pass its threshold
FEWEST_NEW_TERMS = 20  # that join the working set at once


def elastic_net(columns: np.ndarray, target: np.ndarray, lambdas: np.ndarray, l1_ratio: float) -> np.ndarray:
    """min |Aθ − y|² + λ((1 − ρ)|θ|² + 2ρΣ|θ|) for each of these rising λ above 0, as (terms, λ).

    Most terms stay out, so each λ is solved on those that the next larger one used, and on any that want in.
    """
    thetas = np.zeros((columns.shape[1], len(lambdas)))
    theta = np.zeros(columns.shape[1])
    for n in reversed(range(len(lambdas))):
        threshold, ridge = lambdas[n] * l1_ratio, lambdas[n] * (1 - l1_ratio)
        working = theta != 0
        while True:
            theta = np.zeros(len(theta))
            if working.any():
                theta[working] = _lasso(columns[:, working], target, threshold, ridge)
            gradient = np.where(working, 0, np.abs((target - columns @ theta) @ columns))
            wanting = np.flatnonzero(gradient > threshold * (1 + SLACK))
            if not len(wanting):
                break
            strongest_first = wanting[np.argsort(-gradient[wanting], kind="stable")]
            working[strongest_first[: max(FEWEST_NEW_TERMS, np.count_nonzero(working))]] = True
        thetas[:, n] = theta
    return thetas


def _lasso(columns: np.ndarray, target: np.ndarray, threshold: float, ridge: float) -> np.ndarray:
    """The dual asks for the shortest vector within some half-spaces, which non-negative least squares finds."""
    size = columns.shape[1]
    table = np.column_stack([columns, target])
    if ridge:
        table = np.vstack([table, np.sqrt(ridge) * np.eye(size, size + 1)])
    table = triangle(table)
    norms = np.linalg.norm(table, axis=0)
    table /= norms
    signed = np.hstack([table[:, :-1], -table[:, :-1]])
    excess = table[:, -1] @ signed - np.tile(threshold / norms[:-1] / norms[-1], 2)
    goal = np.append(np.zeros(len(signed)), 1)
    multipliers = scipy.optimize.nnls(np.vstack([-signed, excess]), goal, maxiter=100 * size)[0]
    multipliers /= 1 - excess @ multipliers
    return (multipliers[:size] - multipliers[size:]) * norms[-1] / norms[:-1]
