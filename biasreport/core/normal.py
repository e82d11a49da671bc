"""The quick way to a ridge path with many terms: the normal equations, for each λ at which they are safe."""

import numpy as np
from scipy.linalg import eigvalsh_tridiagonal, lapack

LARGEST_CONDITION = 1e9  # leaves θ seven digits, and a cost more


def normal_path(design: np.ndarray, target: np.ndarray, lambdas: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """θ = (AᵀA + λ)⁻¹Aᵀy for each λ, and whether each can be trusted. With fewer rows than terms, as Aᵀ(AAᵀ + λ)⁻¹y."""
    wide = len(design) < design.shape[1]
    gram, right = (design @ design.T, target) if wide else (design.T @ design, target @ design)
    if len(gram) < 3 or not np.isfinite(gram.trace()):
        return np.zeros((design.shape[1], len(lambdas))), np.zeros(len(lambdas), bool)
    solutions, safe = (_by_cholesky if len(lambdas) <= 4 else _by_tridiagonal)(gram.T, right, lambdas)
    return design.T @ solutions if wide else solutions, safe


def _by_cholesky(gram: np.ndarray, right: np.ndarray, lambdas: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    solutions, safe = np.zeros((len(gram), len(lambdas))), np.zeros(len(lambdas), bool)
    for n, penalty in enumerate(lambdas):
        shifted = gram.copy(order="F")
        shifted[np.diag_indices_from(shifted)] += penalty
        upper, failed = lapack.dpotrf(shifted, overwrite_a=True, clean=False)
        if not failed:
            solutions[:, n] = lapack.dpotrs(upper, right)[0]
            norm = np.linalg.norm(gram) + penalty  # no less than the largest eigenvalue
            safe[n] = norm < LARGEST_CONDITION * penalty or lapack.dpocon(upper, norm)[0] > 0.1 / LARGEST_CONDITION
    return solutions, safe


def _by_tridiagonal(gram: np.ndarray, right: np.ndarray, lambdas: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Gram = QTQᵀ costs a third of an eigendecomposition, and T + λ is then solved in linear time."""
    size = len(gram)
    packed, diagonal, beside, tau, _ = lapack.dsytrd(gram, lower=True, lwork=32 * size, overwrite_a=True)
    reflectors = np.asfortranarray(packed[1:, :-1])

    def rotated(vectors: np.ndarray, transpose: str) -> np.ndarray:
        work = 64 * vectors.shape[1] + 4160
        return np.vstack([vectors[:1], lapack.dormqr("L", transpose, reflectors, tau, vectors[1:], work)[0]])

    low, high = (eigvalsh_tridiagonal(diagonal, beside, "i", (n, n))[0] for n in (0, size - 1))
    inner = rotated(right[:, None], "T")
    solutions = np.hstack([lapack.dptsv(diagonal + penalty, beside, inner)[2] for penalty in lambdas])
    return rotated(solutions, "N"), high + lambdas < LARGEST_CONDITION * (low + lambdas)
