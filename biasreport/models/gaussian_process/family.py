"""The Gaussian process, as the later stages see it.

It is the subset of regressors: every row is fitted, by kernels around some of the rows. A pivoted Cholesky
factorisation picks those, until the rest would add next to nothing beside the noise. The fit is then a ridge
regression on the whitened kernels.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import scipy

from biasreport.errors import InputError, TooLargeError
from biasreport.models.examples import Examples
from biasreport.models.family import MOST_REMEMBERED_FOLDS, Family, Final, Fits, Predictor, Problem, in_batches
from biasreport.models.gaussian_process.kernel import KernelSum, distances, matern
from biasreport.models.gaussian_process.likelihood import (
    JITTER,
    MOST_ITERATIONS,
    Hyperparameters,
    learn_hyperparameters,
)
from biasreport.models.grid import Grid, Setting, combinations
from biasreport.models.linear.normal import ShiftedCholesky
from biasreport.results import GridAxis
from biasreport.results.families import StoredGaussianProcess
from biasreport.spec.experiment import Settings
from biasreport.transforms.encoder import Column

LAMBDA = "lambda"  # the axis
LAMBDAS = (0.3, 1, 3)  # 1 leaves the noise as it was learned

LIKELIHOOD_ROWS_PER_ROOT = 12  # times the root of the rows, so that learning stays a modest part of a fit
FEWEST_LIKELIHOOD_ROWS, MOST_LIKELIHOOD_ROWS = 320, 500
LEFT_OUT_VARIANCE = 0.01  # of the noise's: what the chosen kernels may leave of the function's variance at a row
MOST_CENTRES = 1000
MOST_STORED_VALUES = 60_000  # centres × columns
MOST_WORK = 2e10  # rows × centres²
MAX_COORDINATES = 2000
STRIP_ROWS = 128  # of a triangle, multiplied at once


class GaussianProcessFamily(Family):
    """A Gaussian process with a length scale for each column. λ multiplies the noise that each fit learns."""

    name, title, noun = "gaussian_process", "Gaussian process", "a Gaussian process"
    axes = (GridAxis(key=LAMBDA, label="λ", log=True, lower_is_simpler=False),)
    decomposed_along = LAMBDA

    def __init__(self, settings: Settings, problem: Problem) -> None:
        super().__init__(settings, problem)
        if problem.privacy.hides_rows:
            cause = "a Gaussian process stores training rows, which `report.points: false` forbids"
            raise InputError(f"{cause}. Use another model, or allow points", ("model",))
        columns, rows = problem.training.columns, len(problem.training.y)
        coordinates = sum(len(column.levels) or 1 for column in columns)
        if coordinates > MAX_COORDINATES:
            size = f"these features have {coordinates:,} numbers and levels, over the limit of {MAX_COORDINATES:,}"
            raise TooLargeError(f"{size} for a Gaussian process. Name fewer `features`", ("model",))
        self._most_centres = min(MOST_CENTRES, MOST_STORED_VALUES // len(columns), math.isqrt(int(MOST_WORK / rows)))
        wanted = LIKELIHOOD_ROWS_PER_ROOT * math.isqrt(rows)
        self._likelihood_rows = int(np.clip(wanted, FEWEST_LIKELIHOOD_ROWS, MOST_LIKELIHOOD_ROWS))
        self._learned: dict[Examples, Hyperparameters] = {}

    @classmethod
    def clamps(cls, settings: Settings) -> bool:
        return True

    def propose(self, tried: Grid) -> list[Setting]:
        lambdas = LAMBDAS if self.settings.lambdas == "auto" else self.settings.lambdas
        return [] if tried.trials else combinations({LAMBDA: lambdas})

    def fit(self, training: Examples, settings: Sequence[Setting]) -> Fits:
        return Fits(self._solve(training, settings, training.y[None])[0])

    def finish(self, training: Examples, setting: Setting, tried: Grid) -> Final:
        fitted, centres = self._solve(training, [setting], training.y[None])
        stored = StoredGaussianProcess(
            target_centre=fitted.target_centre,
            length_scales=fitted.metric.length_scales.tolist(),
            centres=centres.tolist(),
            beta=fitted.betas[:, 0].tolist(),
        )
        return Final(stored, fitted)

    @staticmethod
    def load(stored: StoredGaussianProcess, columns: Sequence[Column]) -> Predictor:
        return KernelSum.load(stored, columns)

    def work(self, setting: Setting) -> float:
        rows = len(self.problem.training.y)
        learning = MOST_ITERATIONS * min(rows, self._likelihood_rows) ** 3
        return learning + rows * min(rows, self._most_centres) ** 2

    @property
    def most_refits(self) -> int:
        return 30

    @property
    def is_linear_in_targets(self) -> bool:
        return True

    def refit(self, training: Examples, settings: Sequence[Setting], targets: np.ndarray) -> list[Predictor]:
        """The length scales and the noise stay as the real targets taught them."""
        fitted, _ = self._solve(training, settings, targets)
        return [replace(fitted, betas=betas) for betas in np.hsplit(fitted.betas, len(settings))]

    def _solve(
        self, training: Examples, settings: Sequence[Setting], targets: np.ndarray
    ) -> tuple[KernelSum, np.ndarray]:
        """Fits a model for each setting and, within that, for each draw in `targets`. Also gives the kernels' rows."""
        learned = self._hyperparameters(training.training_set)
        x, lower = _centres(training.x[:, self._some_rows(training, self._most_centres)], learned)
        centres = learned.metric.points(x)
        target_centre = float(np.average(training.y, weights=training.weight))
        root_weight = np.sqrt(training.weight / training.weight.mean())
        whitening = scipy.linalg.lapack.dtrtri(lower, lower=True)[0]
        gram, right = np.zeros(lower.shape), np.zeros((len(centres), len(targets)))
        for rows in in_batches(len(training.y), len(centres)):
            kernels = matern(distances(learned.metric.points(training.x[:, rows]), centres))
            whitened = _triangular_product(whitening, kernels.T)
            whitened *= root_weight[rows]
            gram += whitened @ whitened.T
            right += whitened @ ((targets[:, rows] - target_centre) * root_weight[rows]).T
        penalties = [setting[LAMBDA] * learned.noise + JITTER for setting in settings]
        thetas = np.hstack([ShiftedCholesky(gram, penalty).solve(right) for penalty in penalties])
        betas = scipy.linalg.solve_triangular(lower, thetas, lower=True, trans="T", check_finite=False)
        return KernelSum(learned.metric, centres, betas, target_centre), x

    def _hyperparameters(self, training: Examples) -> Hyperparameters:
        """Each training set learns its own, so that no validation row has a say in them."""
        learned = self._learned.get(training)
        if learned is None:
            rows = self._some_rows(training, self._likelihood_rows)
            weight = training.weight[rows] / training.weight.mean()
            y = training.y[rows] - np.average(training.y, weights=training.weight)
            learned = learn_hyperparameters(training.columns, training.x[:, rows], y, weight)
            if len(self._learned) < MOST_REMEMBERED_FOLDS:
                self._learned[training] = learned
        return learned

    def _some_rows(self, training: Examples, most: int) -> np.ndarray:
        return np.random.default_rng(self.problem.seed).permutation(len(training.y))[:most]


def _centres(x: np.ndarray, learned: Hyperparameters) -> tuple[np.ndarray, np.ndarray]:
    """Those of these rows that get a kernel, and the Cholesky factor of their kernel matrix."""
    points = learned.metric.points(x)
    tolerance = LEFT_OUT_VARIANCE * min(learned.noise, 1) + JITTER
    factor, pivots, rank, _ = scipy.linalg.lapack.dpstrf(matern(distances(points, points)).T, tolerance, lower=True)
    return x[:, pivots[:rank] - 1], np.asfortranarray(np.tril(factor[:rank, :rank]))


def _triangular_product(lower: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """lower @ matrix, without the zeros. SciPy's would hold Python's lock, and so keep the other fits waiting."""
    product = np.empty(matrix.shape)
    for start in range(0, len(lower), STRIP_ROWS):
        stop = start + STRIP_ROWS
        np.matmul(lower[start:stop, :stop], matrix[:stop], out=product[start:stop])
    return product
