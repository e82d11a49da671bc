"""Findings about one experiment. Each function is named for its code, and yields what was seen and what to do."""

from collections.abc import Callable, Iterator

import numpy as np

from biasreport.analysis.final import Final
from biasreport.analysis.pitfalls import MISTAKES
from biasreport.analysis.search import Search
from biasreport.analysis.statistics import SIGNIFICANT, dependence
from biasreport.analysis.study import Study
from biasreport.model import predictor_of
from biasreport.results import Finding
from biasreport.text import counted, listed, number

OFFSET = 10  # standard deviations
VISIBLE_PATTERN = 0.02  # of the residuals' variance
PATTERN_ROWS = 4000


def pitfall(study: Study, found: Search, final: Final) -> Iterator[str]:
    if names := found.settings.pitfalls:
        mistakes = "; ".join(MISTAKES[name] for name in names)
        yield f"This experiment is wrong on purpose: {mistakes}. Remove `pitfalls` for a sound run, and diff the two."


def diverged(study: Study, found: Search, final: Final) -> Iterator[str]:
    lost = sum(int(np.isnan(row.train).sum()) for row in found.rows)
    if lost and found.settings.optimizer.method != "exact":
        yield f"{counted(lost, 'grid point')} diverged, and cannot be selected. Lower `learning_rate`, or leave it out."


def not_converged(study: Study, found: Search, final: Final) -> Iterator[str]:
    short = sum(int((~row.converged & ~np.isnan(row.train)).sum()) for row in found.rows)
    if short or not final.converged:
        chosen = found.rows[found.selected[0]].converged[found.selected[1]] and final.converged
        which = f"at {max(short, 1):,} of {counted(found.costs.size, 'grid point')}"
        yield (
            f"The optimizer stopped short of the exact solution {which}, "
            f"{'not ' if chosen else ''}including the selected one. "
            "Raise `max_iterations`, lower `tolerance`, or set `optimizer: exact`."
        )


def rank_deficient(study: Study, found: Search, final: Final) -> Iterator[str]:
    """An automatic grid's λ = 0 is not the user's doing, unless it was selected."""
    degrees = [row.degree for row in found.rows if row.undetermined]
    if "auto" in (found.settings.lambdas, found.settings.degree):
        degrees = [degree for degree in degrees if degree == final.selected.degree and not final.selected.penalty]
    if degrees or final.undetermined:
        yield (
            f"At λ = 0 and degree {listed(map(str, degrees or [final.selected.degree]))}, "
            "the rows do not determine the "
            "fit: there are too few, or some terms repeat others to 12 digits, "
            "as a far outlier can make them. The smallest of the equally good θ is used. "
            "Use a λ above 0, a lower degree, or fewer features."
        )


def grid_edge(study: Study, found: Search, final: Final) -> Iterator[str]:
    (row, column), costs = found.selected, found.costs
    enough = costs[row, column] + max(found.error(found.selected), study.negligible)
    if 0 < row == len(costs) - 1 and costs[row - 1].min() > enough:
        grown = found.settings.degree == "auto"
        remedy = "List higher ones in `degree`" + ", beyond the automatic budget" * grown
        yield f"The cost is still falling at the highest degree tried, {final.selected.degree}. {remedy}."
    if 0 < column == costs.shape[1] - 1 and costs[row, column - 1] > enough:
        yield f"The cost is still falling at the largest λ tried, {number(found.lambdas[-1])}. Add larger ones."
    if column == 0 < found.lambdas[0] and costs.shape[1] > 1 and costs[row, 1] > enough:
        yield f"The cost is still falling at the smallest λ tried, {number(found.lambdas[0])}. Add smaller ones, and 0."


def offset_feature(study: Study, found: Search, final: Final) -> Iterator[str]:
    settings = found.settings
    if settings.center or (final.selected.degree if settings.degree == "auto" else settings.degree[-1]) < 2:
        return
    scaled = {
        each.shown: x / each.scale
        for each, x in zip(study.features, study.training.x, strict=True)
        if each.inputs and not each.levels
    }
    if far := [name for name, x in scaled.items() if abs(x.mean()) > OFFSET * x.std(ddof=1)]:
        yield (
            f"The mean is over {OFFSET} standard deviations from 0 for {listed(far)}. The powers of such a feature are "
            "nearly the same, so any λ above 0 flattens the curve. Set `center: true`."
        )


def residual_pattern(study: Study, found: Search, final: Final) -> Iterator[str]:
    rows = study.training.take(slice(None, None, len(study.training) // PATTERN_ROWS + 1))
    fitted = predictor_of(study.features, final.model).values(rows.x)
    residuals = rows.y - fitted
    if not 1e4 * study.negligible < residuals.var() < np.inf:
        return
    along = {each.shown: x for each, x in zip(study.features, rows.x, strict=True) if each.inputs}
    along |= {} if study.has_one_feature else {"the fitted value": fitted}
    cluster = None if rows.group is None else np.unique(rows.group, return_inverse=True)[1]
    tests = {name: dependence(values, residuals, study.weights(rows), cluster) for name, values in along.items()}
    seen = {
        name: share for name, (share, p) in tests.items() if p * len(tests) < SIGNIFICANT and share > VISIBLE_PATTERN
    }
    if seen:
        names = listed(
            (f"{name} ({seen[name]:.0%} of their variance)" for name in sorted(seen, key=lambda n: -seen[n])), 4
        )
        yield (
            f"The residuals depend on {names}, so the model misses part of the shape. "
            "If Next step has no edit, try a transformed or a new feature."
        )


FINDINGS: list[Callable[[Study, Search, Final], Iterator[str]]] = [
    pitfall,
    diverged,
    not_converged,
    rank_deficient,
    grid_edge,
    offset_feature,
    residual_pattern,
]


def fit_findings(study: Study, found: Search, final: Final) -> list[Finding]:
    return [Finding(code=find.__name__, message=message) for find in FINDINGS for message in find(study, found, final)]
