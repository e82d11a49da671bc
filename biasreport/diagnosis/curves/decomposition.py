"""Splits the expected cost into bias², variance and noise, by drawing the targets again at the same inputs."""

from dataclasses import dataclass, replace

import numpy as np

from biasreport.data.passes import PlacedRows
from biasreport.diagnosis.statistics import evenly_spaced
from biasreport.models.grid import Trial
from biasreport.models.pipeline import Pipeline
from biasreport.results import Decomposition
from biasreport.validation.search import Search
from biasreport.validation.study import RandomStream, Study

MOST_SETTINGS = 30
FEWEST_DRAWS = 2  # of a model with many parameters, each of which shows its variance anew
FEWEST_CHEAP_DRAWS = 20
MOST_DRAWS, MOST_CHEAP_DRAWS = 30, 100
WORK = 6e8  # multiplications, which set the number of draws
CHEAP_CELLS = 2e5  # rows × draws
MOST_SCORED_ROWS = 2000
FEWEST_SCORED_ROWS = 300
SCORED_CELLS = 1e6
SWAMPED = 0.5  # where variance is over this share of one validation set's cost, their difference is mostly luck


@dataclass(frozen=True)
class Redrawn:
    """The split of some settings' costs, and the selected setting's refits."""

    parts: list[Decomposition]
    refits: Pipeline
    variance: float  # of the selected setting


def decompose(study: Study, found: Search, final: Pipeline, noise: float) -> Redrawn:
    """Splits the costs along one axis of the grid, with the others as selected.

    `noise` is the cost that no model can remove.
    """
    trials = _shown_trials(found)
    parts, refits = _redraw(study, found, final, noise, trials)
    selected = [trial.setting for trial in trials].index(found.selected.setting)
    variance = float(np.nan_to_num(parts[selected].variance or 0))
    return Redrawn(parts, refits[selected], variance)


def estimated_tradeoffs(study: Study, found: Search, final: Pipeline, noise: float) -> dict[str, list[Decomposition]]:
    """Splits the costs along each axis. The others are at their most flexible, so it alone holds the variance down."""
    if not found.learner.family.is_linear_in_targets:  # any other model would take too many refits
        return {}
    tradeoffs = {}
    for axis in found.grid.axes:
        line = found.grid.along(axis.key, found.grid.most_flexible.setting)
        if len(line) > 1:
            tradeoffs[axis.key], _ = _redraw(study, found, final, noise, line[evenly_spaced(len(line), MOST_SETTINGS)])
    return tradeoffs


def _redraw(
    study: Study, found: Search, final: Pipeline, noise: float, trials: list[Trial]
) -> tuple[list[Decomposition], list[Pipeline]]:
    """Each trial's split, and its refits."""
    learner, splits = found.learner, study.splits
    training = learner.training
    targets = _drawn_targets(study, found, final, noise)
    refits = learner.refit(splits.final, [trial.setting for trial in trials], targets)
    refits = [replace(each, response=final.response, outlook=final.outlook) for each in refits]
    most_rows = int(np.clip(SCORED_CELLS / refits[-1].predictor.work, FEWEST_SCORED_ROWS, MOST_SCORED_ROWS))
    own = evenly_spaced(len(training.y), most_rows)
    own_rows = training.rows.take(own)
    own_shocks = final.response.inverse(targets[:, own]) - final.predict(own_rows.x)
    scored = None
    if splits.method == "holdout":
        held = splits.validated.sample
        scored = held.take(evenly_spaced(len(held), most_rows))
    parts = []
    for trial, refit in zip(trials, refits, strict=True):
        variance, rest = _variance_and_rest(study, trial, refit, own_rows, own_shocks, scored)
        own_noise = min(noise, rest)
        sizes = {"variance": variance, "bias2_plus_noise": rest, "bias2": rest - own_noise, "noise": own_noise}
        parts.append(Decomposition(setting=dict(trial.setting), **sizes))
    return parts, refits


def _shown_trials(found: Search) -> list[Trial]:
    """A model that must really be refitted is shown only as far as one step past the selected setting."""
    family, selected = found.learner.family, found.selected
    if not family.axes:
        return [selected]
    trials = found.grid.along(family.decomposed_along, selected.setting)
    at = [trial.setting for trial in trials].index(selected.setting)
    if not family.is_linear_in_targets:
        trials = trials[: at + 2]
    step = len(trials) // MOST_SETTINGS + 1
    return trials[at % step :: step]  # evenly spaced, and through the selected one


def _drawn_targets(study: Study, found: Search, final: Pipeline, noise: float) -> np.ndarray:
    """Fresh targets for the training rows, as (draws, rows), on the scale that is fitted."""
    family, training, response = found.learner.family, found.learner.training, final.response
    variance = 2 * noise
    if not (response.is_identity or response.link):  # the same share of the model's own errors, on that scale
        y = study.splits.validated.sample.y
        errors = response.as_fitted(y) - response.as_fitted(y - found.errors)
        variance = np.nanmean(errors**2) * min(noise / (found.cost or 1), 1)
    if family.is_linear_in_targets:
        draws = np.clip(CHEAP_CELLS / len(training.y), FEWEST_CHEAP_DRAWS, MOST_CHEAP_DRAWS)
    else:
        draws = np.clip(WORK / family.work(found.selected.setting), FEWEST_DRAWS, MOST_DRAWS)
    variances = variance * training.weight.mean() / training.weight
    fitted = final.predict_as_fitted(training.rows.x)[0]
    return response.draw(fitted, variances, int(draws), study.random(RandomStream.DECOMPOSITION))


def _variance_and_rest(
    study: Study, trial: Trial, refit: Pipeline, own: PlacedRows, shocks: np.ndarray, scored: PlacedRows | None
) -> tuple[float, float]:
    """The variance, and the rest of the expected cost: at the training inputs, or at those of a validation set."""

    def deviations(rows: PlacedRows) -> np.ndarray:
        predictions = refit.predict(rows.x)
        return predictions - predictions.mean(axis=0)

    def covariance(a: np.ndarray, b: np.ndarray, rows: PlacedRows) -> float:
        """Over the draws, and averaged over the rows."""
        summed_over_draws = np.einsum("dr,dr->r", a, b)
        return float(np.average(summed_over_draws, weights=study.splits.weights(rows)) / (len(a) - 1))

    moves = deviations(own)
    variance = covariance(moves, moves, own) / 2
    if study.splits.pool.is_in_memory:
        # New targets at the same inputs cost the training cost, plus how far each prediction follows its own target.
        rest = max(trial.train + covariance(moves, shocks, own) - variance, trial.train)
    else:
        rest = max(trial.validation - variance, 0)
    if scored is not None:
        moves = deviations(scored)
        variance = covariance(moves, moves, scored) / 2
        if variance < SWAMPED * trial.validation:
            rest = trial.validation - variance
    return variance, rest
