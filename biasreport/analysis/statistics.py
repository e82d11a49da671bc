"""The statistics behind findings."""

import math

import numpy as np

SIGNIFICANT = 0.001


def ranks(values: np.ndarray) -> np.ndarray:
    """From −1 to 1. Equal values share a rank."""
    _, index, counts = np.unique(values, return_inverse=True, return_counts=True)
    return ((2 * np.cumsum(counts) - counts) / len(values) - 1)[index]


def serial_correlation(times: np.ndarray, values: np.ndarray) -> tuple[float, float]:
    """The rank correlation between one time's mean value and the next's, and its p-value."""
    _, index, counts = np.unique(times, return_inverse=True, return_counts=True)
    series = ranks(np.bincount(index, values) / counts)
    correlation = float(series[1:] @ series[:-1] / (series @ series or 1))
    return correlation, math.erfc(correlation * math.sqrt(len(series) / 2)) / 2


def dependence(
    values: np.ndarray, residuals: np.ndarray, weight: np.ndarray, cluster: np.ndarray | None
) -> tuple[float, float]:
    """The share of the residuals' variance that a smooth function of the values explains, and its p-value.

    It is a score test with the variance taken from the residuals themselves, summed by cluster, so that uneven noise
    and grouped rows do not set it off.
    """
    from scipy.special import chdtrc

    root, position = np.sqrt(weight), ranks(values)
    degree = min(4 if len(values) < 200 else 8, len(np.unique(position)) - 1)
    if degree < 1:
        return 0, 1
    shapes = np.linalg.qr(np.polynomial.legendre.legvander(position, degree) * root[:, None])[0][:, 1:]
    errors = (residuals - np.average(residuals, weights=weight)) * root
    errors /= np.linalg.norm(errors) or 1
    scores = shapes * errors[:, None]
    if cluster is not None:
        scores = np.column_stack([np.bincount(cluster, score) for score in scores.T])
    total = scores.sum(0)
    return float(total @ total), float(
        chdtrc(degree, total @ np.linalg.pinv(scores.T @ scores, hermitian=True) @ total)
    )


def rounding_variance(values: np.ndarray) -> float:
    """What was lost if these were saved to fixed decimals, to a few significant digits, or as 32-bit floats."""
    values = values[values != 0][:500]
    leading = 10.0 ** np.floor(np.log10(np.abs(values)))
    steps = [*(np.full(len(values), 10.0**-k) for k in range(10)), *(leading * 10.0**-k for k in range(2, 9))]
    steps.append(np.abs(np.spacing(values.astype(np.float32))).astype(float))
    counts = ((step, values / step) for step in steps)
    fitting = (step for step, count in counts if np.all((np.abs(count - count.round()) < 1e-6) & (np.abs(count) > 0.5)))
    return max((float(np.mean(step**2)) / 12 for step in fitting), default=0) if len(values) else 0
