"""The table of the ladder's steps. Each candidate is an experiment that a user could have written."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from biasreport.models.learner import Learner
from biasreport.models.residual_structure import column_log_p_values, pair_log_p_values
from biasreport.models.response import LINKS
from biasreport.models.shape_check import misses_shape
from biasreport.selection.rule import lowest
from biasreport.selection.variants import RARE_ROWS, TargetScale, Variants
from biasreport.spec.experiment import Settings
from biasreport.spec.time import TimeKeys
from biasreport.validation.search import Search
from biasreport.validation.study import Study

FEWEST_ROWS = 20  # that a fold must train on, for any step above the polynomial
CHEAP_CELLS = 30_000  # rows × features, up to which a step is tried without a sign that it may gain
CHEAP_CELLS_FOR_A_CHOICE = 300_000  # the same where a step may become the model
PATTERN_LEVEL = 0.01  # of significance
MOST_TERMS_FOR_A_REFERENCE = 400  # of a polynomial that cannot become the model
MOST_SQUARED_TERMS = 35
ROWS_A_SQUARED_TERM = 4  # with fewer, a month's own slope rests on a row or two, and runs wild by the last time
LEAVES = 32
MOST_PROCESS_TERMS = 400  # the numbers and levels among which a Gaussian process measures distances


@dataclass(frozen=True)
class Climb:
    """What a step may know as it is reached: the study, and the searches of the steps below."""

    study: Study
    variants: Variants
    is_a_choice: bool  # a step may become an experiment's model, so more is tried than for a mere reference
    searches: dict[str, Search] = field(default_factory=dict)
    patterns: dict[Learner, bool] = field(default_factory=dict)  # whether each leader so far left one

    @property
    def leader(self) -> Search:
        """The search with the lowest cost so far."""
        return lowest(self.searches.values())

    @property
    def scales(self) -> list[TargetScale]:
        """Another scale for the target is tried again only if it has helped a lower step."""
        if self.variants.base.follows_time:  # every step is run in full for the blend, so each is tried only once
            return [TargetScale.of(self.leader.learner.settings)]
        plainest, *others = self.variants.scales
        used = {TargetScale.of(found.learner.settings) for found in self.searches.values()}
        return [plainest, *(each for each in others if each in used)]


@dataclass(frozen=True)
class StepDefinition:
    """One kind of model on the ladder."""

    name: str
    candidates: Callable[[Climb], list[Settings]]  # the plainest first
    is_affordable: Callable[[Climb], bool] = lambda climb: True
    is_always_run_in_full: bool = False


def mean(study: Study, base: Settings) -> Settings:
    """The mean is a polynomial of degree 0, with no outlook."""
    if base.follows_time and study.features.time:  # no other feature need vary, and its intervals can then widen
        base = base.changed(features=(study.features.time,), log=())
    timeless = dict.fromkeys(TimeKeys.model_fields)
    return base.changed(model="polynomial", degree=(0,), lambdas=(0.0,), log_target=False, **timeless)


def _means(climb: Climb) -> list[Settings]:
    return [mean(climb.study, climb.variants.scales[0].given_to(climb.variants.base))]


def _lines(climb: Climb) -> list[Settings]:
    """A line takes no logarithm that was not asked for."""
    variants, scale = climb.variants, climb.variants.scales[0]
    lambdas = (0.0,) if variants.is_curve and scale.link not in LINKS else "auto"
    line = variants.base.changed(model="polynomial", degree=(1,), lambdas=lambdas, clamp=scale.link == "log")
    return [scale.given_to(line)]


def _polynomials(climb: Climb) -> list[Settings]:
    """They are centred, so that no offset matters."""
    variants, base = climb.variants, climb.variants.base
    base = base.changed(model="polynomial", center=True, clamp=True)
    if variants.has_stray_levels:  # each would get products of its own, which no fold can check
        base = base.changed(min_level_rows=max(RARE_ROWS, base.min_level_rows or 0))
    if base.follows_time:  # higher powers of the time fit past periods by luck
        most_terms = min(MOST_SQUARED_TERMS, climb.study.splits.final.count / ROWS_A_SQUARED_TERM)
        base = base.changed(degree=(1, 2) if variants.terms <= most_terms else (1,))
    feature_logs = dict.fromkeys([base.log, variants.logs])
    return [each.given_to(base.changed(log=logs)) for each in variants.scales for logs in feature_logs]


def _splines(climb: Climb) -> list[Settings]:
    """A spline follows a skewed feature either way, but goes on more gently in its logarithm."""
    variants = climb.variants
    return [each.given_to(variants.base.changed(model="spline", log=variants.logs)) for each in variants.scales]


def _trees(climb: Climb) -> list[Settings]:
    """A feature's logarithm would change no cut, and splines do what small trees would."""
    return [each.given_to(climb.variants.base.changed(model="trees", leaves=(LEAVES,))) for each in climb.scales]


def _gaussian_processes(climb: Climb) -> list[Settings]:
    base = climb.variants.base.changed(model="gaussian_process", log=climb.variants.logs)
    return [each.given_to(base) for each in climb.scales if each.link not in LINKS]


def _may_gain(climb: Climb) -> bool:
    """A step is tried where that is cheap, or where the best of the lower ones leaves a pattern for it to find."""
    study = climb.study
    if study.splits.folds[-1].train.count < FEWEST_ROWS or climb.leader.cost <= study.target.negligible:
        return False
    is_cheap = climb.variants.cells <= (CHEAP_CELLS_FOR_A_CHOICE if climb.is_a_choice else CHEAP_CELLS)
    if is_cheap and not climb.variants.is_curve:
        return True
    leader = climb.leader.learner
    if leader not in climb.patterns:
        climb.patterns[leader] = _leaves_a_pattern(climb)
    return climb.patterns[leader]


def _spline_may_gain(climb: Climb) -> bool:
    """A curve's spline is the only rival of its polynomial that `auto` always tries."""
    return (climb.is_a_choice and climb.variants.is_curve) or _may_gain(climb)


def _process_may_gain(climb: Climb) -> bool:
    """It takes no link, and along one feature it is no better than a spline."""
    is_possible = climb.variants.terms <= MOST_PROCESS_TERMS and bool(_gaussian_processes(climb))
    return is_possible and not climb.variants.is_curve and _may_gain(climb)


def _leaves_a_pattern(climb: Climb) -> bool:
    """Whether the leader's residuals still depend on a feature or a pair, or on a feature that it did not take."""
    study, leader = climb.study, climb.leader
    fold, training = study.splits.folds[-1], leader.learner.training
    if climb.variants.is_curve and misses_shape(leader.cost, training, study.target.negligible):
        return True
    if len(study.features.taken_by(leader.learner.settings)) < len(study.features.taken_by(climb.variants.base)):
        return True
    predicted = leader.pipeline(fold, leader.selected.setting).predict(training.rows.x)[0]
    residuals = (training.rows.y - predicted) * np.sqrt(training.weight)
    log_p = [*column_log_p_values(training.x, training.columns, residuals)]
    log_p += pair_log_p_values(training.x, training.columns, training.y, residuals).values()
    return min(log_p) < math.log(PATTERN_LEVEL)


# The simplest first. The blend comes last, as a stage over these.
STEPS = (
    StepDefinition("mean", _means, is_always_run_in_full=True),
    StepDefinition("line", _lines, is_always_run_in_full=True),
    StepDefinition("polynomial", _polynomials),
    StepDefinition("spline", _splines, _spline_may_gain),
    StepDefinition("trees", _trees, _may_gain),
    StepDefinition("gaussian_process", _gaussian_processes, _process_may_gain),
)
