"""The triangle R with RᵀR = FᵀF, by Cholesky's method. It takes a small part of QR's time, but is not always safe."""

from collections.abc import Callable

import numpy as np
import scipy

SAFE_RCOND = 1e-8  # then a Gram matrix keeps eight digits of every sum of squares

# Of columns of length 1.
SHIFT = 1e-13  # lets the factorisation go on past a column that repeats earlier ones
LEAST_SQUARED_REMAINDER = 1e-9  # after the earlier columns, for a column to be no repeat of them
LEAST_WEIGHT = 1e-6  # of a column in a repeat; a smaller one is rounding
EXACT = 64 * np.finfo(float).eps  # of the weights' total: what a repeat may miss by


def safe_root(gram: np.ndarray, some_rows: Callable[[], np.ndarray]) -> np.ndarray | None:
    """R, if it keeps enough digits. It overwrites `gram`. `some_rows` gives rows of F, to check repeats on."""
    norms = np.sqrt(gram.diagonal())
    empty = np.flatnonzero(norms == 0)  # as for a level that these rows lack
    scales = np.where(norms == 0, 1, norms)
    gram /= np.outer(scales, scales)
    gram[empty, empty] = 1
    upper = _well_conditioned_root(gram)
    if upper is None:
        upper = _root_with_repeats(gram, lambda combinations: some_rows() @ (combinations / scales[:, None]))
    return None if upper is None else upper * norms


def _well_conditioned_root(gram: np.ndarray) -> np.ndarray | None:
    lapack = scipy.linalg.lapack
    upper, failed = lapack.dpotrf(gram.T)
    is_safe = not failed and lapack.dpocon(upper, np.abs(gram).sum(axis=0).max())[0] > SAFE_RCOND
    return upper if is_safe else None


def _root_with_repeats(gram: np.ndarray, on_some_rows: Callable[[np.ndarray], np.ndarray]) -> np.ndarray | None:
    """A repeat is an exact combination of earlier columns, as a region is of its towns. So is its column of R."""
    shifted, failed = scipy.linalg.lapack.dpotrf(gram + SHIFT * np.eye(len(gram)))
    is_repeat = shifted.diagonal() ** 2 < LEAST_SQUARED_REMAINDER
    if failed or not is_repeat.any():
        return None
    independent = np.ix_(~is_repeat, ~is_repeat)
    independent_root = _well_conditioned_root(gram[independent])
    if independent_root is None:
        return None
    weights = _weights_in_repeats(gram, is_repeat, independent_root)
    remainders = np.eye(len(gram))[:, is_repeat] - weights
    allowed = EXACT * np.abs(remainders).sum(axis=0)
    squares_on_all_rows = np.abs(np.sum(gram[:, is_repeat] * remainders, axis=0))
    # Rows show twice the digits. One uneven mixture tests all the repeats, since their remainders will not cancel.
    mixture = remainders @ np.random.default_rng(0).uniform(1, 2, (len(allowed), 1))
    if (squares_on_all_rows > allowed).any() or np.linalg.norm(on_some_rows(mixture)) > allowed.max():
        return None
    upper = np.zeros_like(gram)
    upper[independent] = independent_root
    upper[:, is_repeat] = upper @ weights
    return upper


def _weights_in_repeats(gram: np.ndarray, is_repeat: np.ndarray, independent_root: np.ndarray) -> np.ndarray:
    """(columns, repeats). Each is solved again on only the few columns that take part, which gives its last digits."""
    independent, repeats = np.flatnonzero(~is_repeat), np.flatnonzero(is_repeat)
    rough = scipy.linalg.lapack.dpotrs(independent_root, gram[np.ix_(independent, repeats)])[0]
    weights = np.zeros((len(gram), len(repeats)))
    for n, repeat in enumerate(repeats):
        parts = independent[(np.abs(rough[:, n]) > LEAST_WEIGHT) & (independent < repeat)]
        weights[parts, n] = np.linalg.solve(gram[np.ix_(parts, parts)], gram[parts, repeat])
    return weights
