"""Chooses once, for all the steps of a ladder, the half-life, how much of a trend goes on, and the scales to try."""

from dataclasses import replace
from itertools import product

import numpy as np

from biasreport.errors import TooLargeError
from biasreport.models.family import Fits
from biasreport.models.grid import Grid
from biasreport.models.learner import Learner
from biasreport.selection.rule import NOTABLE_GAIN, gains, lowest
from biasreport.selection.variants import TargetScale, Variants
from biasreport.spec.experiment import Settings
from biasreport.spec.time import USUAL_HALF_LIFE, USUAL_TREND
from biasreport.validation.search import Search, begin_search
from biasreport.validation.splits import FoldParts
from biasreport.validation.study import Study

TRENDS = (USUAL_TREND, 0.0, 1.0)
HALF_LIVES = (USUAL_HALF_LIFE, 0.2)
RULED_OUT = 0.05  # a scale is, if its deviance for each row is so much above that of the plainest


def with_chosen_outlook(study: Study, variants: Variants) -> Variants:
    """They are tried on a spline. On a few periods a small gain is mostly luck, so only a notable one counts."""
    base = variants.base
    trends = TRENDS if base.trend is None else [base.trend]
    half_lives = HALF_LIVES if base.half_life is None else [base.half_life]
    spline = base.changed(model="spline", lambdas=(1.0,), trend=trends[0], half_life=half_lives[0])
    try:
        plainest, *others = (study.learner(each.given_to(spline)) for each in variants.scales)
    except TooLargeError:
        return replace(variants, scales=variants.scales[:1])
    learners = [plainest, *(each for each in others if _deviance(each) < _deviance(plainest) + RULED_OUT)]
    usual = lowest(begin_search(study, each) for each in learners)
    _, *unusual = product(trends, half_lives)
    outlooks = [usual.learner.settings.changed(trend=trend, half_life=life) for trend, life in unusual]
    costs = {each: _cost_with_outlook(study, usual, each) for each in outlooks}
    notable = [each for each in outlooks if gains(costs[each], usual, NOTABLE_GAIN)]
    chosen = min(notable, key=costs.__getitem__, default=usual.learner.settings)
    base = base.changed(trend=chosen.trend, half_life=chosen.half_life)
    return replace(variants, base=base, scales=[TargetScale.of(each.settings) for each in learners])


def _cost_with_outlook(study: Study, found: Search, settings: Settings) -> float:
    """The validation cost of a search's own fits, if they go on as these settings say."""
    learner = found.learner.with_outlook(study.features.outlook_for(settings))

    def cost_on(fold: FoldParts) -> float:
        fits = Fits(found.pipeline(fold, found.selected.setting).predictor)
        return float(learner.fitted(fold.train, fits).costs(fold.validation)[0])

    return float(np.mean([cost_on(fold) for fold in study.splits.folds]))


def _deviance(learner: Learner) -> float:
    """For each training row, of normal noise that is even on the learner's scale. Box and Cox compare scales so.

    Later periods alone would mislead: there, a logarithm's growth can make up for anything that a fit misses.
    """
    training, nothing = learner.training, Grid(learner.family.axes, [], 0)
    pipeline = learner.fit(training.part, learner.family.propose(nothing)).pipeline
    means = pipeline.predict(training.rows.x)[0]
    sizes = pipeline.response.noise_sizes(means)
    squares = np.average(np.square((training.rows.y - means) / sizes), weights=training.weight)
    return float(np.log(squares) + 2 * np.log(sizes).mean())
