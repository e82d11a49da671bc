"""The Gaussian process, as the later stages see it."""

import math
from collections.abc import Sequence

import numpy as np

from biasreport.errors import InputError, TooLargeError
from biasreport.models.examples import Examples
from biasreport.models.family import MOST_REMEMBERED_FOLDS, Family, Final, Fits, Predictor, Problem
from biasreport.models.gaussian_process.kernel import KernelSum
from biasreport.models.gaussian_process.likelihood import (
    MOST_ITERATIONS,
    Hyperparameters,
    learn_hyperparameters,
)
from biasreport.models.gaussian_process.regression import KernelRegression
from biasreport.models.grid import Grid, Setting, combinations
from biasreport.results import GridAxis
from biasreport.results.families import StoredGaussianProcess
from biasreport.spec.experiment import Settings
from biasreport.transforms.encoder import Column

LAMBDA = "lambda"  # the axis
LAMBDAS = (0.3, 1, 3)  # 1 leaves the noise as it was learned

LIKELIHOOD_ROWS_PER_ROOT = 12  # times the root of the rows, so that learning stays a modest part of a fit
FEWEST_LIKELIHOOD_ROWS, MOST_LIKELIHOOD_ROWS = 320, 500
MOST_CENTRES = 1000
MOST_STORED_VALUES = 60_000  # centres × columns
MOST_WORK = 2e10  # rows × centres²
MAX_COORDINATES = 2000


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
        self._fits: dict[tuple[Examples, tuple[Setting, ...]], Fits] = {}
        self._final: KernelRegression | None = None  # kept, since its refits share its costly parts

    @classmethod
    def clamps(cls, settings: Settings) -> bool:
        return True

    def propose(self, tried: Grid) -> list[Setting]:
        lambdas = LAMBDAS if self.settings.lambdas == "auto" else self.settings.lambdas
        return [] if tried.trials else combinations({LAMBDA: lambdas})

    def fit(self, training: Examples, settings: Sequence[Setting]) -> Fits:
        """Those of a fold are remembered, since a full search comes back to the folds of its first look."""
        key = training, tuple(settings)
        fits = self._fits.get(key) or Fits(*self._regression(training).fit([each[LAMBDA] for each in settings]))
        if training.part.is_a_fold and len(self._fits) < MOST_REMEMBERED_FOLDS:
            self._fits[key] = fits
        return fits

    def finish(self, training: Examples, setting: Setting, tried: Grid) -> Final:
        regression = self._final = self._regression(training)
        fitted, _ = regression.fit([setting[LAMBDA]])
        stored = StoredGaussianProcess(
            target_centre=fitted.target_centre,
            length_scales=fitted.metric.length_scales.tolist(),
            centres=regression.centre_rows.tolist(),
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
        return [*self._regression(training).refit([each[LAMBDA] for each in settings], targets)]

    def _regression(self, training: Examples) -> KernelRegression:
        if self._final and training is self.problem.training:
            return self._final
        candidates = training.x[:, self._some_rows(training, self._most_centres)]
        return KernelRegression(training, candidates, self._hyperparameters(training.training_set))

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
