"""The subset of regressors: every row is fitted, by kernels around some of the rows.

A pivoted Cholesky factorisation picks those, until the rest would add next to nothing beside the noise. The fit is
then a ridge regression on the whitened kernels.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import scipy

from biasreport.models.examples import Examples
from biasreport.models.family import in_batches
from biasreport.models.gaussian_process.kernel import KernelSum, distances, matern
from biasreport.models.gaussian_process.likelihood import JITTER, Hyperparameters
from biasreport.models.linear.normal import ShiftedCholesky

LEFT_OUT_VARIANCE = 0.01  # of the noise's: what the chosen kernels may leave of the function's variance at a row
STRIP_ROWS = 128  # of a triangle, multiplied at once


class KernelRegression:
    """Some training rows' normal equations in the whitened kernels, with weights of mean 1."""

    def __init__(self, training: Examples, candidates: np.ndarray, learned: Hyperparameters) -> None:
        """`candidates` are the rows that may get a kernel, as (columns, rows)."""
        self._training, self._learned = training, learned
        self.centre_rows, self._lower = _chosen(candidates, learned)
        self._centres = learned.metric.points(self.centre_rows)
        self._whitening = scipy.linalg.lapack.dtrtri(self._lower, lower=True)[0]
        self._root_weight = np.sqrt(training.weight / training.weight.mean())
        self._target_centre = float(np.average(training.y, weights=training.weight))
        self._target = self._weighted(training.y[None])

        self._gram, self._right = np.zeros(self._lower.shape), np.zeros((len(self._centres), 1))
        for rows, kernels in self._weighted_kernels():
            whitened = _triangular_product(self._whitening, kernels)
            self._gram += whitened @ whitened.T
            self._right += whitened @ self._target[rows]

    def fit(self, lambdas: Sequence[float]) -> tuple[KernelSum, np.ndarray]:
        """A model for each λ, and its training cost."""
        thetas = self._thetas(lambdas, self._right)
        explained = np.sum(thetas * (2 * self._right - self._gram @ thetas), axis=0)
        left = np.maximum(np.sum(self._target**2) - explained, 0)
        return self._models(thetas), left / (2 * len(self._target))

    def refit(self, lambdas: Sequence[float], targets: np.ndarray) -> list[KernelSum]:
        """For each λ, a model for each draw in `targets`, which is (draws, rows)."""
        weighted = self._weighted(targets)
        products = sum(kernels @ weighted[rows] for rows, kernels in self._weighted_kernels())
        right = self._whitening @ products
        return [self._models(self._thetas([each], right)) for each in lambdas]

    def _weighted(self, targets: np.ndarray) -> np.ndarray:
        """(draws, rows) to centred and weighted (rows, draws)."""
        return ((targets - self._target_centre) * self._root_weight).T

    def _weighted_kernels(self) -> Iterator[tuple[slice, np.ndarray]]:
        """Each batch of rows, with its (centres, rows)."""
        for rows in in_batches(len(self._target), len(self._centres)):
            points = self._learned.metric.points(self._training.x[:, rows])
            kernels = matern(distances(points, self._centres)).T
            kernels *= self._root_weight[rows]
            yield rows, kernels

    def _thetas(self, lambdas: Sequence[float], right: np.ndarray) -> np.ndarray:
        penalties = [each * self._learned.noise + JITTER for each in lambdas]
        return np.hstack([ShiftedCholesky(self._gram, penalty).solve(right) for penalty in penalties])

    def _models(self, thetas: np.ndarray) -> KernelSum:
        betas = scipy.linalg.solve_triangular(self._lower, thetas, lower=True, trans="T", check_finite=False)
        return KernelSum(self._learned.metric, self._centres, betas, self._target_centre)


def _chosen(x: np.ndarray, learned: Hyperparameters) -> tuple[np.ndarray, np.ndarray]:
    """Those of these rows that get a kernel, and the Cholesky factor of their kernel matrix."""
    points = learned.metric.points(x)
    tolerance = LEFT_OUT_VARIANCE * min(learned.noise, 1) + JITTER
    factor, pivots, rank, _ = scipy.linalg.lapack.dpstrf(matern(distances(points, points)).T, tolerance, lower=True)
    return x[:, pivots[:rank] - 1], np.triu(factor[:rank, :rank].T).T


def _triangular_product(lower: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """lower @ matrix, without the zeros. SciPy's would hold Python's lock, and so keep the other fits waiting."""
    product = np.empty(matrix.shape)
    for start in range(0, len(lower), STRIP_ROWS):
        stop = start + STRIP_ROWS
        np.matmul(lower[start:stop, :stop], matrix[:stop], out=product[start:stop])
    return product
