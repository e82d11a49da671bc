"""`select: significance`: the degree of a curve is chosen by F tests on its standards, as laboratories do."""

import numpy as np
import scipy

from biasreport.models.learner import Learner
from biasreport.spec.experiment import Settings
from biasreport.validation.search import Search
from biasreport.validation.standards import Standards

TERM_LEVEL = 0.01  # of significance


def with_testable_degrees(learner: Learner) -> Settings:
    """Its settings without the degrees that leave no standard to test them. The lowest always stays."""
    settings = learner.settings
    if settings.degree == "auto":
        return settings
    standards = len(Standards.of(learner).values)
    lowest, *higher = settings.degree
    return settings.changed(degree=(lowest, *(each for each in higher if each + settings.intercept < standards)))


def with_significant_degree(found: Search) -> Search:
    """Selects the highest degree whose own term is significant on the standards' means, or else the lowest."""
    standards, learner = Standards.of(found.learner), found.learner
    x = np.log(standards.x) if learner.transform.inputs[0].log else standards.x
    selected, *higher = (trial for trial in found.grid.best_at_each("degree") if np.isfinite(trial.train))
    for trial in higher:
        if _p_value(standards, x, int(trial.setting["degree"]), intercept=learner.settings.intercept) < TERM_LEVEL:
            selected = trial
    return found.selecting(selected)


def _p_value(standards: Standards, x: np.ndarray, degree: int, *, intercept: bool) -> float:
    """The F test of the highest power. Replicates share their standard's own error, so each mean counts once.

    Means that lie closer to the curve than their replicates allow do so by luck. So the usual test must pass too.
    """
    x, y = standards.means(x), standards.means(standards.y)
    root_weight = np.sqrt(standards.totals(standards.weight))
    scaled = np.interp(x, [x.min(), x.max()], [-1, 1])
    terms = np.polynomial.legendre.legvander(scaled, degree)
    if not intercept:
        terms = terms[:, :-1] * x[:, None]
    spare = len(x) - terms.shape[1]
    if spare < 1:
        return 1
    directions = np.linalg.qr(terms * root_weight[:, None])[0]
    shares = directions.T @ (y * root_weight)
    left = np.square(y * root_weight - directions @ shares).sum()
    on_means = (left, spare)
    on_rows = (left + standards.scatter(standards.weight), spare + standards.repeats)
    return max(
        float(scipy.special.fdtrc(1, freedom, shares[-1] ** 2 / max(squares / freedom, standards.rounding)))
        for squares, freedom in (on_means, on_rows)
    )
