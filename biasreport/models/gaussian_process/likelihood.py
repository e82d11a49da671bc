"""Learns the length scales and the noise by the marginal likelihood (Rasmussen and Williams, 2006, chapter 5).

The signal's variance is profiled out, and a weak normal prior keeps the logarithms of the rest near their start.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from biasreport.models.gaussian_process.kernel import RowMetric, distances, matern_and_slope
from biasreport.transforms.encoder import Column

TAIL_SHARE = 0.01  # of a number's values at each end, which count as the next one does in its spread
START_NOISE = 0.1  # the noise's variance, over the signal's
LENGTH_PRIOR, NOISE_PRIOR = 1.5, 5  # standard deviations of the logarithms
LENGTH_REACH = 6  # how far a length scale's logarithm may move
FARTHEST = 1e4  # length scales from the middle: beyond any reach, but near enough for squares to keep their digits
NOISE_RANGE = (1e-10, 1e3)
JITTER = 1e-10  # on the diagonal of a kernel matrix, so that it can always be factored
MOST_ITERATIONS = 20
TOLERANCE = 1e-3  # of the objective, for L-BFGS


@dataclass(frozen=True)
class Hyperparameters:
    """What training rows teach about the function, short of the function itself."""

    metric: RowMetric
    noise: float  # its variance on a row of mean weight, over the signal's


def learn_hyperparameters(
    columns: Sequence[Column], x: np.ndarray, y: np.ndarray, weight: np.ndarray
) -> Hyperparameters:
    """`x` is (columns, rows), `y` is centred, and the weights have a mean of 1."""
    spreads = [_spread(column, values) for column, values in zip(columns, x, strict=True)]
    first = RowMetric(columns, np.array(spreads) * np.sqrt(len(columns)))
    if not y.any():
        return Hyperparameters(first, START_NOISE)
    points, y = first.points(x), y / np.abs(y).max()
    points = np.clip(points - np.median(points, axis=0), -FARTHEST, FARTHEST)
    start = np.append(np.zeros(len(columns)), np.log(START_NOISE))
    prior = np.append(np.full(len(columns), LENGTH_PRIOR), NOISE_PRIOR)

    def objective(logs: np.ndarray) -> tuple[float, np.ndarray]:
        stretched = points / np.exp(logs[first.column_of])
        value, by_coordinate, by_noise = _negative_log_likelihood(stretched, y, np.exp(logs[-1]) / weight)
        gradient = np.append(np.bincount(first.column_of, by_coordinate), by_noise)
        moved = (logs - start) / prior
        return value + moved @ moved / 2, gradient + moved / prior

    bounds = [(-LENGTH_REACH, LENGTH_REACH)] * len(columns) + [tuple(np.log(NOISE_RANGE))]
    options = {"maxiter": MOST_ITERATIONS, "ftol": TOLERANCE}
    logs = scipy.optimize.minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
    return Hyperparameters(RowMetric(columns, first.length_scales * np.exp(logs[:-1])), float(np.exp(logs[-1])))


def _spread(column: Column, values: np.ndarray) -> float:
    """The winsorised standard deviation of a number, in any units. Two levels are as far apart as two typical numbers.

    One mistyped value would set the plain one, and all other rows would then look alike.
    """
    span = column.high - column.low
    if column.levels or not span:
        return 1
    values = values.clip(*np.quantile(values, [TAIL_SHARE, 1 - TAIL_SHARE], method="closest_observation"))
    return span * float(np.std((values - column.low) / span)) if np.ptp(values) else span


def _negative_log_likelihood(points: np.ndarray, y: np.ndarray, noise: np.ndarray) -> tuple[float, np.ndarray, float]:
    """n/2·log(yᵀC⁻¹y / yᵀy) + ½·log|C|, where C is the kernel matrix plus the noise.

    Also its slopes along the logarithms of each coordinate's length scale and of the noise.
    """
    covariance, slope = matern_and_slope(distances(points, points))
    covariance[np.diag_indices(len(y))] += noise + JITTER
    lower, failed = scipy.linalg.lapack.dpotrf(covariance.T, lower=True, overwrite_a=True)
    if failed:
        return np.inf, np.zeros(points.shape[1]), 0
    alpha = scipy.linalg.cho_solve((lower, True), y, check_finite=False)
    misfit = y @ alpha
    value = len(y) * np.log(misfit / (y @ y)) / 2 + np.log(lower.diagonal()).sum()
    # Only the lower triangles are filled. `by_entry` is twice the slope along each entry of C.
    inverse = scipy.linalg.lapack.dpotri(lower, lower=True, overwrite_c=True)[0]
    by_entry = scipy.linalg.blas.dsyr(-len(y) / misfit, alpha, lower=True, a=inverse, overwrite_a=True)
    by_pair = np.multiply(by_entry.T, slope, out=slope)
    by_point = by_pair.sum(axis=0) + by_pair.sum(axis=1)
    by_coordinate = (by_point @ points**2 - 2 * np.sum(points * (by_pair @ points), axis=0)) / 3
    return value, by_coordinate, by_entry.diagonal() @ noise / 2
