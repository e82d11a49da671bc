"""The spline family, as the analysis sees it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from biasreport.errors import TooLargeError
from biasreport.formulas.building import Steps, Symbol
from biasreport.formulas.tree import Expression
from biasreport.models.examples import Examples, WorkingExamples
from biasreport.models.family import MOST_REMEMBERED_FOLDS, Family, Final, Fits, Predictor, Problem
from biasreport.models.grid import Grid, Setting, combinations, grouped_by
from biasreport.models.linear.design import centre_of, centres_of
from biasreport.models.linear.links import under_link
from biasreport.models.linear.predictor import packed, target_changes
from biasreport.models.residual_structure import pair_log_p_values
from biasreport.models.shape_check import misses_shape
from biasreport.models.spline.basis import SplineBasis
from biasreport.models.spline.equation import spline_expression
from biasreport.models.spline.predictor import SplinePredictor
from biasreport.models.spline.smoothing import UPDATES, Smoothed, smooth
from biasreport.results import Coefficient, GridAxis
from biasreport.results.families import SplinePart, StoredSpline
from biasreport.spec.experiment import Settings
from biasreport.spec.families import MAX_KNOTS
from biasreport.transforms.encoder import Column
from biasreport.transforms.privacy import PRIVATE_DIGITS, Privacy

KNOTS, LAMBDA = "knots", "lambda"  # the axes

MAX_TERMS = 4000
MOST_AUTOMATIC_TERMS = 600  # for the curves
FIRST_KNOTS = 8
ROWS_PER_KNOT = 4
ROWS_PER_TERM = 2.5
WORTHWHILE_GAIN = 0.015  # of doubling the knots
LAMBDAS = (0.01, 0.1, 0.3, 1, 3, 10, 100, 1000)  # 1 leaves the learned smoothing as it is
LINKED_LAMBDAS = (1,)  # each would take a fit of its own, and a noisy validation chooses worse than the likelihood

PAIR_LEVEL = 0.05  # of significance
MOST_PAIRS = 12
ROWS_PER_PAIR = 60
LINKED_STEPS = 3  # a fit under a link takes about as long as so many without one
CALLS_PER_COLUMN = 2e6  # in multiplications' worth of time


@dataclass(frozen=True)
class Smoother:
    """What some training rows teach: where the knots are, which pairs count, and how smooth each part is."""

    basis: SplineBasis
    sizes: np.ndarray


class SplineFamily(Family):
    """Penalised cubic splines. λ multiplies the penalties that each fit learns from its own rows."""

    name, title, noun = "spline", "splines", "a spline model"
    axes = (
        GridAxis(key=KNOTS, label="knots", log=True),
        GridAxis(key=LAMBDA, label="λ", log=True, lower_is_simpler=False),
    )
    decomposed_along = LAMBDA
    streams = takes_a_link = True

    def __init__(self, settings: Settings, problem: Problem) -> None:
        super().__init__(settings, problem)
        self._is_linked = problem.training.response.link is not None
        automatic = LINKED_LAMBDAS if self._is_linked else LAMBDAS
        self._lambdas = automatic if settings.lambdas == "auto" else settings.lambdas
        self._target_centre = centre_of(problem.training.y)
        self._distinct = list(map(_distinct_numbers, problem.training.columns, problem.training.x))
        affordable = [knots for knots in (2, 4, FIRST_KNOTS) if self._curve_terms(knots) <= MOST_AUTOMATIC_TERMS]
        self._first_knots = max(affordable, default=2)
        self._pairs: dict[Examples, tuple[tuple[int, int], ...]] = {}
        self._smoothers: dict[tuple[Examples, int], Smoother] = {}
        terms = self._terms(self._first_knots if settings.knots == "auto" else settings.knots[-1])
        if terms > MAX_TERMS:
            size = f"these splines have {terms:,} terms, over the limit of {MAX_TERMS:,}"
            key = "model" if settings.knots == "auto" else "knots"
            raise TooLargeError(f"{size}. Use fewer `knots` or `features`, or `model: trees`", (key,))

    @classmethod
    def clamps(cls, settings: Settings) -> bool:
        return True

    def propose(self, tried: Grid) -> list[Setting]:
        if self.settings.knots != "auto":
            knots = [] if tried.trials else list(self.settings.knots)
        else:
            knots = self._more_knots(tried) if tried.trials else [self._first_knots]
        return combinations({KNOTS: knots, LAMBDA: self._lambdas})

    def fit(self, training: Examples, settings: Sequence[Setting]) -> Fits:
        runs, costs = [], []
        for knots, lambdas in grouped_by(settings, KNOTS, LAMBDA).items():
            for shared in lambdas[:, None] if self._is_linked else [lambdas]:
                smoothed = self._smoothed(training, knots, shared[0])
                betas = smoothed.betas(shared)
                runs.append((smoothed.summary.basis, betas))
                costs.append(smoothed.summary.costs(betas))
        return Fits(SplinePredictor(runs), np.concatenate(costs))

    def finish(self, training: Examples, setting: Setting, tried: Grid) -> Final:
        smoothed = self._smoothed(training, int(setting[KNOTS]), setting[LAMBDA])
        basis, beta = smoothed.summary.basis, smoothed.betas(np.array([setting[LAMBDA]]))[:, 0]
        uncertainty, spare_rows = smoothed.equations.uncertainty(smoothed.sizes, setting[LAMBDA])
        stored = StoredSpline(
            parts=basis.parts,
            pairs=basis.pairs,
            target_centre=self._target_centre,
            beta=beta.tolist(),
            uncertainty=None if uncertainty is None else packed(uncertainty),
        )
        freedom = spare_rows if spare_rows >= 1 else None
        final = Final(stored, SplinePredictor.load(basis, stored), degrees_of_freedom=freedom)
        rows = smoothed.examples
        return under_link(final, rows, training.response) if isinstance(rows, WorkingExamples) else final

    @staticmethod
    def load(stored: StoredSpline, columns: Sequence[Column]) -> Predictor:
        return SplinePredictor.load(SplineBasis.load(stored, columns), stored)

    @staticmethod
    def expression(
        stored: StoredSpline, coefficients: Sequence[Coefficient], symbols: Sequence[Symbol], steps: Steps
    ) -> Expression | None:
        return spline_expression(stored, symbols, steps)

    def work(self, setting: Setting) -> float:
        terms = self._terms(int(setting[KNOTS]))
        solving = (self.problem.fold_rows + UPDATES * terms) * terms**2
        steps = LINKED_STEPS if self._is_linked else 1
        return steps * (solving + CALLS_PER_COLUMN * len(self._distinct))

    @property
    def is_linear_in_targets(self) -> bool:
        return not self._is_linked

    def refit(self, training: Examples, settings: Sequence[Setting], targets: np.ndarray) -> list[Predictor]:
        """The knots, pairs and smoothing stay as the real targets taught them."""
        if not self.is_linear_in_targets:
            return super().refit(training, settings, targets)
        predictors: list[Predictor] = []
        for knots, lambdas in grouped_by(settings, KNOTS, LAMBDA).items():
            smoothed = self._smoothed(training, knots)
            basis = smoothed.summary.basis
            shift = basis.products(training.x, target_changes(training, targets))
            for penalty, beta in zip(lambdas, smoothed.betas(lambdas).T, strict=True):
                betas = beta[:, None] + smoothed.equations.response(smoothed.sizes, penalty, shift)
                predictors.append(SplinePredictor([(basis, betas)]))
        return predictors

    def narrowed_to(self, setting: Setting, tried: Grid) -> Settings:
        return self.settings.changed(knots=(int(setting[KNOTS]),))

    def _more_knots(self, tried: Grid) -> list[int]:
        """Twice as many, while that gains, or while a curve in one feature misses its shape."""
        counts = tried.values(KNOTS)
        most, doubled = int(counts[-1]), 2 * int(counts[-1])
        terms = self._curve_terms(doubled)
        has_room = doubled <= min(MAX_KNOTS, self.problem.fold_rows / ROWS_PER_KNOT)
        most_terms = min(MOST_AUTOMATIC_TERMS, self.problem.fold_rows / ROWS_PER_TERM)
        if not has_room or not self._curve_terms(most) < terms <= most_terms:
            return []
        latest = tried.where(KNOTS, most)
        gains = len(counts) == 1 or latest.lowest < (1 - WORTHWHILE_GAIN) * tried.where(KNOTS, counts[-2]).lowest
        training = self.problem.training
        misses = training.encoder.is_one_number and misses_shape(latest.best.train, training, tried.negligible)
        return [doubled] if gains or misses else []

    def _curve_terms(self, knots: int) -> int:
        return sum(min(knots, distinct) for distinct in self._distinct if distinct > 2)

    def _terms(self, knots: int) -> int:
        """Without pairs."""
        return self._curve_terms(knots) + sum(column.indicators or 1 for column in self.problem.training.columns)

    def _smoothed(self, training: Examples, knots: int, penalty: float = 1) -> Smoothed:
        """Some of a training set's rows keep the smoother that all of them teach."""
        whole = training.training_set
        if smoother := self._smoothers.get((whole, knots)):
            return smooth(training, smoother.basis, smoother.sizes, penalty)
        smoothed = smooth(whole, self._basis(whole, knots))
        smoother = Smoother(smoothed.summary.basis, smoothed.sizes)
        if len(self._smoothers) < MOST_REMEMBERED_FOLDS:
            self._smoothers[whole, knots] = smoother
        is_the_same = whole is training and not self._is_linked
        return smoothed if is_the_same else smooth(training, smoother.basis, smoother.sizes, penalty)

    def _basis(self, whole: Examples, knots: int) -> SplineBasis:
        if not whole.part.pool.is_in_memory:  # one basis for all folds, so that one pass over the files serves them
            whole = self.problem.training
        additive, pairs = self._without_pairs(whole, knots), self._pairs.get(whole)
        if pairs is None:
            first = additive if knots == self._first_knots else self._without_pairs(whole, self._first_knots)
            pairs = _earned_pairs(whole, first)
            if len(self._pairs) < MOST_REMEMBERED_FOLDS:
                self._pairs[whole] = pairs
        return replace(additive, pairs=pairs)

    def _without_pairs(self, whole: Examples, knots: int) -> SplineBasis:
        described = zip(whole.columns, whole.x, centres_of(whole.x), strict=True)
        parts = tuple(_part(*each, knots, self.problem.privacy) for each in described)
        return SplineBasis(tuple(column.indicators for column in whole.columns), parts, (), self._target_centre)


def _distinct_numbers(column: Column, values: np.ndarray) -> int:
    return 0 if column.levels else len(np.unique(values))


def _part(column: Column, values: np.ndarray, centre: float, knots: int, privacy: Privacy) -> SplinePart:
    """Knots are evenly spread over the distinct values, so that a value that many rows share takes only one."""
    span = column.high - column.low
    if column.levels or not span:
        return SplinePart()
    distinct = np.unique(values)
    places = np.linspace(0, len(distinct) - 1, min(knots, len(distinct)))
    inner = np.interp(places[1:-1], np.arange(len(distinct)), distinct)
    inner = privacy.rounded(inner, column.low, column.high, PRIVATE_DIGITS)
    centre = float(privacy.rounded(centre, column.low, column.high, PRIVATE_DIGITS))
    placed = np.unique([column.low, *inner[(column.low < inner) & (inner < column.high)], column.high])
    scale = span * (float(np.std((values - centre) / span)) or 1)
    return SplinePart(centre=centre, scale=scale, knots=tuple(placed.tolist()) if len(distinct) > 2 else ())


def _earned_pairs(whole: Examples, additive: SplineBasis) -> tuple[tuple[int, int], ...]:
    """The pairs along which the curves alone leave the clearest pattern."""
    most = min(MOST_PAIRS, len(whole.y) // ROWS_PER_PAIR)
    if len(whole.columns) < 2 or not most:
        return ()
    smoothed = smooth(replace(whole, part=whole.part.subset(whole.rows)), additive)
    fitted = SplinePredictor([(additive, smoothed.betas(np.ones(1)))]).predict(whole.x)[0]
    residuals = (smoothed.examples.y - fitted) * np.sqrt(smoothed.examples.weight)
    log_p = pair_log_p_values(whole.x, whole.columns, whole.y, residuals)
    earned = sorted((pair for pair in log_p if log_p[pair] < math.log(PAIR_LEVEL)), key=log_p.__getitem__)
    return tuple(sorted(earned[:most]))
