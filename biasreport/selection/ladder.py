"""Climbs from the mean to trees. The ladder is what `model: auto` chooses from, and the floor of every verdict.

Polynomials, splines and trees first race on cheaper splits, and only those that may win are run in full.
"""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from biasreport.errors import MissingLibraryError, TooLargeError
from biasreport.models.residual_structure import column_chances, pair_chances
from biasreport.models.shape_check import misses_shape
from biasreport.results import LadderStep
from biasreport.selection.candidates import Candidates, narrowed, plainest, without_products
from biasreport.spec.experiment import Settings
from biasreport.validation.paired_test import beats, blocks_of
from biasreport.validation.search import Search, begin_searches, finish_search, search
from biasreport.validation.splits import Splits
from biasreport.validation.study import Study

# A step is clearly beaten when another costs this share less, and luck would do that with at most this chance.
CLEAR_SHARE = 0.01
CLEAR_CHANCE = 0.12
CLEAR_CHANCE_FOR_A_CURVE = 0.02  # its equation is worth more, and many settings compete on few rows
HIGHER_DEGREE_CHANCE = 0.3  # among polynomials of several features, whose equations nobody reads
# A great gain needs no test, which has little power on few rows or heavy tails. It is this over the root of the rows.
GREAT_GAIN = 1.5
LEAST_GREAT_GAIN = 0.1
ALWAYS_GREAT_GAIN, ALWAYS_GREAT_GAIN_ON_A_LINE = 0.28, 0.75  # beyond the first, a verdict would fault the choice
DROPPED_SHARE, DROPPED_CHANCE = 0.02, 0.03  # the same for losing the race
LOGS_MUST_GAIN = 0.02
TREES_GAIN_FROM_ROWS = 0.3  # on a sample, they stay in the race when they are this far behind

# How much is tried, as a reference only, and for `model: auto`.
REFERENCE_TERMS = 400
ROWS_WORTH_OF_CALLS = 200  # what a feature costs on no rows at all
CELLS_TRIED_ANYWAY = {False: 30_000, True: 300_000}  # rows × features
FEWEST_ROWS = {"spline": 15, "trees": 20}
PRECISE = 1e-4  # of the mean's cost: steps cannot beat such a fit
PATTERN_CHANCE = 0.01


@dataclass(frozen=True)
class Ladder:
    """The steps, the simplest first."""

    searches: dict[str, Search]  # those that were run in full
    estimates: dict[str, Search]  # those that lost on the first look
    look_to_full: float  # what puts their costs on the others' scale
    clear_chance: float
    unavailable: dict[str, str]

    @cached_property
    def lowest(self) -> str:
        """The step with the lowest validation cost."""
        return min(self.searches, key=lambda step: self.searches[step].cost)

    @cached_property
    def chosen(self) -> str:
        """The simplest step that the lowest does not clearly beat."""
        best = self.searches[self.lowest]
        return next(step for step, found in self.searches.items() if not _clearly_beats(best, found, self.clear_chance))

    def steps(self, target: str) -> list[LadderStep]:
        """As the results store them."""
        steps = []
        for name, found in (dict.fromkeys(ORDER) | self.estimates | self.searches).items():
            if found is not None:
                scale = self.look_to_full if name in self.estimates else 1
                steps.append(
                    LadderStep(
                        model=name,
                        setting=found.grid.named(found.selected.setting),
                        validation_cost=scale * found.selected.validation,
                        validation_se=scale * _standard_error(found),
                        logs=[*found.learner.settings.log, *([target] if found.learner.log_target else [])],
                        estimated=name in self.estimates,
                        chosen=name == self.chosen,
                    )
                )
        return steps


ORDER = ("mean", "line", "polynomial", "spline", "trees")


def climb(study: Study, base: Settings, thorough: bool) -> Ladder:
    """`base` has the features and logarithms to use. It is `thorough` where a step may become the model."""
    candidates, look = Candidates.of(study, base), study.first_look()
    race = Race(look, candidates, thorough)
    race.run()
    searches = {"mean": search(study, study.learner(candidates.mean()))}
    if "line" in race.searches:
        searches["line"] = race.searches["line"] if look is study else _best(study, [candidates.line()])
    clear_chance = CLEAR_CHANCE_FOR_A_CURVE if candidates.is_curve else CLEAR_CHANCE
    is_sampled = not study.splits.pool.is_in_memory
    if look.splits.pool is not study.splits.pool:  # the passes that follow are the run's peak of memory
        look.splits.pool.forget_summaries()
    for step in race.searches if look is study else race.finalists(is_sampled):
        if step not in searches:
            found = race.searches[step]
            searches[step] = found if look is study else _best(study, [narrowed(found)])
    estimates = {step: found for step, found in race.searches.items() if step not in searches}
    in_both = [step for step in race.searches if step in searches]
    anchor = min(in_both, key=lambda step: race.searches[step].cost, default=None)
    look_to_full = searches[anchor].cost / (race.searches[anchor].cost or 1) if anchor else 1
    return Ladder(searches, estimates, look_to_full, clear_chance, race.unavailable)


@dataclass
class Race:
    """The best candidate of each step but the mean, on the splits of a first look."""

    study: Study
    candidates: Candidates
    thorough: bool
    searches: dict[str, Search] = field(default_factory=dict)
    unavailable: dict[str, str] = field(default_factory=dict)

    def run(self) -> None:
        """A step is left out where it is costly and the lower ones leave no pattern for it to find."""
        if self._enter("line", [self.candidates.line()]):
            self._enter_polynomials()
        if self._may_gain("spline"):
            self._enter("spline", self.candidates.splines())
        if self._may_gain("trees"):
            log_target_has_won = any(found.learner.log_target for found in self.searches.values())
            self._enter("trees", self.candidates.trees(log_target_has_won))

    def finalists(self, is_sampled: bool) -> list[str]:
        """The steps to run in full. Where that takes passes over files, only the leader and the simplest near it."""
        if not self.searches:
            return []
        leader = self._leader
        near = [
            step for step, found in self.searches.items() if not beats(leader, found, DROPPED_SHARE, DROPPED_CHANCE)
        ]
        if self.thorough and not is_sampled:
            return near
        kept = [step for step, found in self.searches.items() if step == near[0] or found is leader]
        trees = self.searches.get("trees")
        if is_sampled and trees and "trees" not in kept and trees.cost < (1 + TREES_GAIN_FROM_ROWS) * leader.cost:
            kept.append("trees")
        return kept

    @property
    def _leader(self) -> Search:
        return min(self.searches.values(), key=lambda found: found.cost)

    def _enter(self, step: str, candidates: list[Settings], most_terms: int | None = None) -> bool:
        try:
            self.searches[step] = _best(self.study, candidates, most_terms)
        except (TooLargeError, MissingLibraryError) as error:
            self.unavailable[step] = str(error)
        return step in self.searches

    def _enter_polynomials(self) -> None:
        """With products of features, and then without them at the same logarithms."""
        most_terms = None if self.thorough else REFERENCE_TERMS
        found = _best(self.study, self.candidates.polynomials(), most_terms)
        if not self.candidates.is_curve:
            additive = _best(self.study, [without_products(found.learner.settings)], REFERENCE_TERMS)
            found = min(found, additive, key=lambda each: each.cost)
        self.searches["polynomial"] = found

    def _may_gain(self, step: str) -> bool:
        splits = self.study.splits
        if splits.folds[-1].train.count < FEWEST_ROWS[step]:
            return False
        if not self.searches:
            return True
        leader, mean_cost = self._leader, self.study.target.variance / 2
        if leader.cost <= (PRECISE * mean_cost if step == "trees" else 0) + self.study.target.negligible:
            return False
        cells = (self.candidates.rows + ROWS_WORTH_OF_CALLS) * len(self.study.features.taken_by(self.candidates.base))
        is_cheap = cells <= CELLS_TRIED_ANYWAY[self.thorough]
        if is_cheap and (not self.candidates.is_curve or (self.thorough and step == "spline")):
            return True
        return _leaves_a_pattern(self.study, leader, self.candidates)


def _best(study: Study, candidates: list[Settings], most_terms: int | None = None) -> Search:
    """Begins each, and finishes the best. The plainest comes first, and a later one must gain to take its place."""
    begun = begin_searches(study, [study.learner(settings, most_terms) for settings in candidates])
    leader = begun[0]
    for found in begun[1:]:
        if found.cost < (1 - LOGS_MUST_GAIN) * leader.cost - study.target.negligible:
            leader = found
    best = finish_search(study, leader)
    if best.learner.settings.model != "polynomial":
        return best
    is_curve = best.learner.training.encoder.is_one_number
    rivals = [found for found in begun if is_curve and found is not leader]
    chance = CLEAR_CHANCE if is_curve else HIGHER_DEGREE_CHANCE
    return plainest([best, *rivals], lambda found: _clearly_beats(best, found, chance))


def _clearly_beats(challenger: Search, holder: Search, chance: float) -> bool:
    independent = blocks_of(holder.splits, holder.splits.validated.sample).max() + 1
    is_straight = holder.learner.settings.model == "polynomial" and holder.selected.setting[0] <= 1
    most = ALWAYS_GREAT_GAIN_ON_A_LINE if is_straight else ALWAYS_GREAT_GAIN
    great = np.clip(GREAT_GAIN / np.sqrt(independent), LEAST_GREAT_GAIN, most)
    return challenger.cost < (1 - great) * holder.cost - holder.grid.negligible or beats(
        challenger, holder, CLEAR_SHARE, chance
    )


def _leaves_a_pattern(study: Study, found: Search, candidates: Candidates) -> bool:
    """Whether a model's residuals still depend on a feature or a pair, or on a feature that it did not take."""
    fold, training = study.splits.folds[-1], found.learner.training
    if candidates.is_curve and misses_shape(found.cost, training, study.target.negligible):
        return True
    if len(study.features.taken_by(found.learner.settings)) < len(study.features.taken_by(candidates.base)):
        return True
    predicted = found.pipeline(fold, found.selected.setting).predict(training.rows.x)[0]
    residuals = (training.rows.y - predicted) * np.sqrt(training.weight)
    chances = [*column_chances(training.x, training.columns, residuals)]
    chances += pair_chances(training.x, training.columns, training.y, residuals).values()
    return min(chances) < math.log(PATTERN_CHANCE)


def _standard_error(found: Search) -> float:
    """A single fold has no spread of folds, so there it is taken over rows."""
    if np.isfinite(found.selected.error):
        return found.selected.error
    losses = found.errors[0] ** 2 / 2
    return float(losses.std() / np.sqrt(len(losses)))


def last_value(splits: Splits) -> LadderStep:
    """What a forecast must beat: the last training target, carried forward."""
    costs = []
    for fold in splits.folds:
        past, future = fold.train.gathered, fold.validation.gathered
        assert past.time is not None
        if len(past) and len(future):
            last = past.y[past.time == past.time.max()].mean()
            costs.append(np.average((future.y - last) ** 2, weights=splits.weights(future)) / 2)
    error = np.std(costs, ddof=1) / np.sqrt(len(costs)) if len(costs) > 1 else None
    return LadderStep(model="last_value", setting={}, validation_cost=np.mean(costs), validation_se=error)
