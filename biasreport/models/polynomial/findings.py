"""Findings that only a polynomial can have. Each function is named for its code."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from biasreport.models.examples import Examples
from biasreport.models.grid import Grid, Setting
from biasreport.models.polynomial.proposals import DEGREE
from biasreport.models.polynomial.solver import Solutions
from biasreport.results import Finding
from biasreport.spec.experiment import Settings
from biasreport.text import counted, listed

OFFSET = 10  # standard deviations


@dataclass(frozen=True)
class SearchedPolynomial:
    """A finished search, and the final fit."""

    settings: Settings
    training: Examples
    grid: Grid
    selected: Setting
    solution: Solutions


def diverged(found: SearchedPolynomial) -> Iterator[str]:
    """Gradient descent's objective rose."""
    lost = sum(np.isnan(trial.train) for trial in found.grid.trials)
    if lost and found.settings.optimizer.method != "exact":
        yield f"{counted(lost, 'grid point')} diverged, and cannot be selected. Lower `optimizer.learning_rate`."


def not_converged(found: SearchedPolynomial) -> Iterator[str]:
    """An optimizer stopped short of the exact solution."""
    short = {trial.setting for trial in found.grid.trials if not trial.converged and not np.isnan(trial.train)}
    if not found.solution.converged[0]:
        short.add(found.selected)
    if short:
        which = f"at {len(short):,} of {counted(len(found.grid.trials), 'grid point')}"
        including = "including" if found.selected in short else "not including"
        yield (
            f"The optimizer stopped short of the exact solution {which}, {including} the selected one. "
            "Raise `optimizer.max_iterations`, lower `optimizer.tolerance`, or set `optimizer` to exact."
        )


def rank_deficient(found: SearchedPolynomial) -> Iterator[str]:
    """The rows leave a fit open. An automatic grid's λ = 0 is not the user's doing, unless it was selected."""
    undetermined = {trial.setting for trial in found.grid.trials if trial.undetermined}
    if "auto" in (found.settings.lambdas, found.settings.degree):
        undetermined &= {found.selected}
    is_final = found.solution.undetermined[0]
    if is_final:
        undetermined.add(found.selected)
    if undetermined:
        degrees = listed(f"{setting[DEGREE]:.0f}" for setting in sorted(undetermined))
        rows = "the rows" if is_final else "the training rows of some folds"
        advice = "Use" if is_final else "The final fit is determined. To validate it better, use"
        yield (
            f"At λ = 0 and degree {degrees}, {rows} do not determine the fit: there are too few, a level has none, or "
            "some terms repeat others to 12 digits. The smallest of the equally good θ is used. "
            f"{advice} a λ above 0, a lower degree, or fewer features."
        )


def offset_feature(found: SearchedPolynomial) -> Iterator[str]:
    """Powers are taken of a number that lies far from 0."""
    settings = found.settings
    degree = found.selected[DEGREE] if settings.degree == "auto" else settings.degree[-1]
    if settings.center or degree < 2:
        return
    far = []
    for column, values in zip(found.training.columns, found.training.x, strict=True):
        scaled = values / (np.abs(values).max() or 1)
        if not column.levels and abs(scaled.mean()) > OFFSET * scaled.std(ddof=1) > 0:
            far.append(column.name)
    if far:
        yield (
            f"The mean is over {OFFSET} standard deviations from 0 for {listed(far)}. The powers of such a feature are "
            "nearly the same, so any λ above 0 flattens the curve. Set `center` to true."
        )


# Each with the arguments for --set that follow its advice.
FINDINGS: dict[Callable[[SearchedPolynomial], Iterator[str]], list[str]] = {
    diverged: ["optimizer=gd"],
    not_converged: ["optimizer=exact", "pitfalls=[]"],
    rank_deficient: ["lambda=auto"],
    offset_feature: ["center=true"],
}


def polynomial_findings(
    settings: Settings, training: Examples, grid: Grid, selected: Setting, solution: Solutions
) -> list[Finding]:
    """All that apply."""
    found = SearchedPolynomial(settings, training, grid, selected, solution)
    findings = []
    for find, edit in FINDINGS.items():
        needed = [each for each in edit if _changes(settings, each)]
        findings += [Finding(code=find.__name__, message=message, set=needed) for message in find(found)]
    return findings


def _changes(settings: Settings, argument: str) -> bool:
    key, _, value = argument.partition("=")
    return str(settings.value_of(key)).lower() != value
