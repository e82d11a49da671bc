"""Which degrees and λs to try, and which to select."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from biasreport.analysis.grid import Row, evaluate
from biasreport.analysis.pitfalls import trainer_for
from biasreport.analysis.study import Study
from biasreport.errors import InputError
from biasreport.spec.experiment import Settings
from biasreport.spec.split import MAX_FOLDS
from biasreport.spec.values import MAX_DEGREE

MAX_FITS = 1_000_000
CHEAP_TERMS = 250
FIRST_DEGREES = 10

Point = tuple[int, int]  # the index of a degree, and of a λ


@dataclass(frozen=True)
class Budget:
    """How far an automatic search may go."""

    terms: int
    work: float  # rows × terms²
    always_terms: int  # allowed on any number of rows

    def allows(self, rows: int, terms: int) -> bool:
        return terms <= self.always_terms or (terms <= min(self.terms, 5 * rows) and rows * terms**2 <= self.work)


AUTO = Budget(terms=1500, work=1e11, always_terms=100)


@dataclass(frozen=True)
class Search:
    settings: Settings
    lambdas: np.ndarray
    rows: list[Row]
    negligible: float

    @cached_property
    def costs(self) -> np.ndarray:
        """Validation costs as (degrees, λ). An undefined one is infinite, so that it never wins."""
        return np.nan_to_num([row.validation for row in self.rows], nan=np.inf, posinf=np.inf)

    def error(self, point: Point) -> float:
        return float(np.nan_to_num(self.rows[point[0]].error[point[1]], posinf=0))

    def simplest_within(self, margin: float) -> Point:
        """Of the points that cost at most `margin` more than the best: the lowest degree, then the largest λ."""
        lowest = self.costs.min()
        near = self.costs <= lowest + max(margin, 1e-11 * lowest, self.negligible)
        degree = int(near.any(1).argmax())
        return degree, int(np.flatnonzero(near[degree])[-1])

    @cached_property
    def selected(self) -> Point:
        best = self.simplest_within(0)
        return self.simplest_within(self.error(best)) if self.settings.select == "one_se" else best


def search(study: Study, settings: Settings, budget: Budget = AUTO, rough: bool = False) -> Search:
    degrees = first_degrees(study, settings, budget)
    lambdas = _lambdas(study, settings, degrees[-1])
    rows: list[Row] = []
    found = Search(settings, lambdas, [], study.negligible)
    while degrees:
        skipped = 0
        if rows and settings.lambdas == "auto" and _terms(study, settings, degrees[-1]) > CHEAP_TERMS:
            # More terms seldom need a far smaller penalty, and tiny ones are the slow ones to solve.
            best = found.simplest_within(0.01 * found.costs.min())
            skipped = int(np.searchsorted(lambdas, lambdas[best[1]] / 100))
        tried = evaluate(trainer_for(study, settings, degrees[-1]), degrees, lambdas[skipped:], rough)
        if skipped and any(np.argmin(row.validation) == 0 for row in tried):  # this time they do
            skipped, tried = 0, evaluate(trainer_for(study, settings, degrees[-1]), degrees, lambdas, rough)
        rows += [row.after(skipped) for row in tried]
        found = Search(settings, lambdas, rows, study.negligible)
        degrees = _further_degrees(study, found, budget) if settings.degree == "auto" else []
    if not any(np.isfinite(row.validation if study.plan.method != "none" else row.train).any() for row in rows):
        if settings.optimizer.method == "gd":
            problem = "every fit diverged. Lower `learning_rate`, or leave it out to get a safe step"
            raise InputError(problem, ("optimizer", "learning_rate"))
        raise InputError(
            "every cost is too large for a float. Lower the degree, or check for a far outlier", ("degree",)
        )
    return found


def check_grid(study: Study, settings: Settings) -> None:
    """Refuses what cannot be run, before anything is fitted."""
    sizes = {"degree": settings.degree, "lambda": settings.lambdas}
    for key, values in sizes.items():
        if study.plan.method == "none" and (values == "auto" or len(values) > 1):
            problem = f"without validation rows nothing can choose a {key}. Give one value, or set `split.validation`"
            raise InputError(problem, (key,))
    if study.plan.method == "loo" and settings.optimizer.method != "exact" and study.plan.sizes.sum() > MAX_FOLDS:
        problem = (
            f"`loo` would run this optimizer once per row, and the limit is {MAX_FOLDS:,} rows. Use exact, or folds"
        )
        raise InputError(problem, ("optimizer",))
    study.check_size(1 if settings.degree == "auto" else settings.degree[-1], settings.interactions)
    if (
        math.prod(25 if values == "auto" else len(values) for values in sizes.values()) * len(study.plan.folds)
        > MAX_FITS
    ):
        raise InputError(f"degrees × lambdas × folds is over the limit of {MAX_FITS:,} fits. Try fewer", ("lambda",))


def _terms(study: Study, settings: Settings, degree: int) -> int:
    return study.basis(degree, settings.interactions).terms.count()


def _allowed(study: Study, settings: Settings, budget: Budget) -> list[int]:
    """Degree 1, and each higher one that adds terms, is under the number of rows, and fits the budget."""
    degrees, rows = [1], study.dataset.rows_in(study.plan.folds[-1].train)
    for degree in range(2, min(MAX_DEGREE, rows - 1) + 1):
        terms = _terms(study, settings, degree)
        if terms == _terms(study, settings, degree - 1) or not budget.allows(study.rows, terms):
            break
        degrees.append(degree)
    return degrees


def first_degrees(study: Study, settings: Settings, budget: Budget = AUTO) -> list[int]:
    if settings.degree != "auto":
        return list(settings.degree)
    most = FIRST_DEGREES if study.has_one_feature and settings.optimizer.method == "exact" else 5
    allowed = _allowed(study, settings, budget)[:most]
    return [degree for degree in allowed if degree == 1 or _terms(study, settings, degree) <= CHEAP_TERMS]


def _further_degrees(study: Study, found: Search, budget: Budget) -> list[int]:
    """More degrees while the cost still falls. The last two count: an odd curve gains only at every other."""
    settings, best = found.settings, found.costs.min(1)
    further = _allowed(study, settings, budget)[len(best) :]
    if not further or len(best) == 1:
        return further[:1]
    cheap = [degree for degree in further[:4] if _terms(study, settings, degree) <= CHEAP_TERMS]
    could_fit = settings.optimizer.method == "exact" and found.lambdas[0] < 1e-3
    if could_fit and study.has_one_feature and study.misses_shape(found.rows[-1].train[0]):
        return cheap  # a quick wave gains nothing until the degree can follow it
    recent = 2 if cheap and len(best) > 2 else 1
    error = found.error(found.simplest_within(0)) or 0.01 * best.min()
    enough = max(min(error, 0.01 * best.min()) if cheap else error, study.negligible)
    return (cheap or further[:1]) if best[-recent:].min() < best[:-recent].min() - enough else []


def _lambdas(study: Study, settings: Settings, degree: int) -> np.ndarray:
    """Automatic λs are round numbers around the terms' sum of squares: from no effect, to a flat fit."""
    if settings.lambdas != "auto":
        return np.array(settings.lambdas)
    exact = settings.optimizer.method == "exact"
    low = high = math.log10(study.rows) - (settings.normalization.method == "minmax")
    if settings.normalization.method == "none":
        sizes = [math.log10(each.high - each.low) for each in study.features if not each.constant and not each.levels]
        powers = [2 * size * power for size in sizes for power in (1, degree)] or [0]
        low, high = low + min(powers), high + max(powers)
    first, last = max(math.floor(low) - (7 if exact else 4), -200), min(math.ceil(high) + 1, 200)
    decades = range(first, last + 1, math.ceil(max(last - first, 1) / 40))
    steps = (1, 3) if exact and len(decades) <= 20 else (1,)
    return np.array([0, *(float(f"{step}e{decade}") for decade in decades for step in steps)])
