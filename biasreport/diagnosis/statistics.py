"""Small statistics that the diagnosis shares."""

import math

import numpy as np
import scipy

from biasreport.transforms.rounding import rounded_to

FINDING_LEVEL = 0.001  # of significance. A report runs many tests, and each false alarm costs its reader time
MANY_ROWS = 200  # fewer are tested for half as many shapes
BLOCKS_PER_SHAPE = 3  # that is tested, so that most of them are left to show the scatter
OVERWHELMING = 0.9  # of the residuals' variance
LEAST_UNEXPLAINED = 1e-6  # likewise. It keeps F finite
MOST_ROUNDED_ROWS = 500
MOST_DECIMALS = 10
SIGNIFICANT_DIGITS = range(3, 10)
WHOLE = 1e-6  # a number this near to a whole one is whole
ONLY_ROUNDING = 1e4  # times a negligible cost: squared errors up to this are no real misses
TIED_ROUNDINGS = 256  # values within about this many rounding errors are equal


def evenly_spaced(count: int, most: int) -> slice:
    """Picks at most `most` of `count` items, at equal steps from the first."""
    return slice(None, None, count // most + 1)


def ranks(values: np.ndarray) -> np.ndarray:
    """Ranks the values, on a scale from −1 to 1. Equal values share a rank."""
    _, index, counts = np.unique(values, return_inverse=True, return_counts=True)
    return ((2 * np.cumsum(counts) - counts) / len(values) - 1)[index]


def autocorrelation(series: np.ndarray, lag: int) -> float:
    """The correlation of a series, whose mean is 0, with itself so many steps later."""
    return float(series[lag:] @ series[:-lag] / (series @ series or 1))


def serial_correlation(times: np.ndarray, values: np.ndarray) -> tuple[float, float]:
    """The rank correlation between one time's mean value and the next's, and its p-value."""
    _, index, counts = np.unique(times, return_inverse=True, return_counts=True)
    series = ranks(np.bincount(index, values) / counts)
    correlation = autocorrelation(series, 1)
    return correlation, math.erfc(correlation * math.sqrt(len(series) / 2)) / 2


def smooth_shapes(values: np.ndarray, most: int, root_weight: np.ndarray | float = 1.0) -> np.ndarray:
    """Orthonormal polynomials in the values' ranks, without the constant, as (rows, shapes)."""
    position = ranks(values)
    degree = min(most if len(values) >= MANY_ROWS else most // 2, len(np.unique(position)) - 1)
    powers = np.polynomial.legendre.legvander(position, degree).T * root_weight
    return np.linalg.qr(powers.T)[0][:, 1:]


def dependence(shapes: np.ndarray, residuals: np.ndarray, block: np.ndarray) -> tuple[float, float]:
    """The share of the centred residuals' variance that the shapes explain, and its p-value.

    It is a score test with the variance taken from the residuals themselves, summed by block, so that uneven noise
    and grouped rows do not set it off.
    """
    if not shapes.shape[1]:
        return 0, 1
    scores = shapes * (residuals / (np.linalg.norm(residuals) or 1))[:, None]
    if block.max() + 1 < len(block):
        scores = np.column_stack([np.bincount(block, score) for score in scores.T])
    share, count = float(np.sum(scores.sum(axis=0) ** 2)), shapes.shape[1]
    p_value = hotelling_p_value(scores[:, : len(scores) // BLOCKS_PER_SHAPE])
    spare = len(scores) - count - 1
    if share > OVERWHELMING and spare > count:  # with next to no noise, the scores scatter only as the shapes do
        f = share / count * spare / max(1 - share, LEAST_UNEXPLAINED)
        p_value = min(p_value, float(scipy.special.fdtrc(count, spare, f)))
    return share, p_value


def hotelling_p_value(scores: np.ndarray) -> float:
    """Hotelling's T² test that (blocks, scores) have a mean of 0. It holds its level on a few blocks too."""
    blocks, count = scores.shape
    if not count:
        return 1
    total = scores.sum(axis=0)
    explained = total @ np.linalg.pinv(scores.T @ scores, hermitian=True) @ total / blocks
    return float(scipy.special.betainc((blocks - count) / 2, count / 2, np.clip(1 - explained, 0, 1)))


def rounding_variance(values: np.ndarray) -> float:
    """The variance of rounding, if these were saved to fixed decimals, a few significant digits or 32-bit floats."""
    values = values[values != 0][:MOST_ROUNDED_ROWS]
    if not len(values):
        return 0
    leading = 10.0 ** np.floor(np.log10(np.abs(values)))
    steps = [np.full(len(values), 10.0**-decimals) for decimals in range(MOST_DECIMALS)]
    steps += [leading * 10.0 ** (1 - digits) for digits in SIGNIFICANT_DIGITS]
    steps.append(np.abs(np.spacing(values.astype(np.float32))).astype(float))

    def fits(step: np.ndarray) -> bool:
        multiples = values / step
        return bool(np.all((np.abs(multiples - multiples.round()) < WHOLE) & (multiples.round() != 0)))

    return max((float(np.mean(step**2)) / 12 for step in steps if fits(step)), default=0)


def with_ties_restored(predicted: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Predictions that were worked out from errors differ in their last digits, which would rank them by `y`."""
    sizes = np.abs(y if y.any() else predicted)
    largest = sizes.max(where=np.isfinite(sizes), initial=np.finfo(float).tiny)
    return rounded_to(predicted, TIED_ROUNDINGS * np.spacing(largest))
