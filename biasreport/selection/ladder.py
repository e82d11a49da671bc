"""Climbs the table of steps. The ladder is what `model: auto` chooses from, and the floor of every verdict.

All steps get a first look on cheaper splits, and only those that may win, or may add to a blend, are run in full.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from biasreport.errors import InputError
from biasreport.models.blend import BlendFamily, stacking_weights
from biasreport.models.learner import Learner
from biasreport.models.loss import cost_of
from biasreport.results import LadderStep
from biasreport.selection.outlook import with_chosen_outlook
from biasreport.selection.rule import (
    NOTABLE_GAIN,
    SURE,
    TIE_SHARE,
    beats,
    blend_unless_tied,
    lowest,
    simplest_tied,
    simplest_unbeaten,
)
from biasreport.selection.steps import MOST_TERMS_FOR_A_REFERENCE, STEPS, Climb
from biasreport.selection.variants import Variants
from biasreport.spec.experiment import Settings
from biasreport.validation.features import FeatureSet
from biasreport.validation.search import Search, begin_searches, finish_search, search
from biasreport.validation.study import Study

BLEND = BlendFamily.name
MOST_BLENDED = 3  # of the steps that are run in full only for a blend by cost
LEAST_MEMBER_WEIGHT = 0.1  # in a blend on the first look, for a step to be run in full
LEAST_KEPT_GAIN = 0.5  # of the first look's, or else every step is tried again on the full splits


@dataclass(frozen=True)
class Ladder:
    """The steps that were tried, the simplest first."""

    searches: dict[str, Search]  # those that were run in full
    first_look: dict[str, Search] = field(default_factory=dict)
    unavailable: dict[str, str] = field(default_factory=dict)  # why a step could not run
    prefers_the_blend: bool = False

    @cached_property
    def lowest(self) -> str:
        """The step with the lowest validation cost."""
        return self._name_of(lowest(self.searches.values()))

    @cached_property
    def chosen(self) -> str:
        """The simplest step that the lowest does not clearly beat."""
        searches = list(self.searches.values())
        rule = blend_unless_tied if self.prefers_the_blend else simplest_unbeaten
        return self._name_of(rule(searches))

    def records(self, target: str, features: FeatureSet) -> list[LadderStep]:
        """Describes each step. One that had only a first look gets its cost there, brought to the others' scale."""
        records = []
        for name, found in (self.first_look | self.searches).items():
            is_estimated = name not in self.searches
            scale = self._full_over_first_look if is_estimated else 1
            standard_error = found.selected.known_error or found.block_cost.standard_error
            settings = found.learner.settings
            records.append(
                LadderStep(
                    model=name,
                    setting=dict(found.selected.setting),
                    validation_cost=scale * found.selected.validation,
                    validation_se=scale * standard_error,
                    logs=[*settings.log, *([target] if settings.log_target is True else [])],
                    left_out=features.left_out_by(settings),
                    members={self._name_of(member): weight for member, weight in found.members},
                    estimated=is_estimated,
                    chosen=name == self.chosen,
                )
            )
        return records

    @property
    def _full_over_first_look(self) -> float:
        """The ratio of the two costs of the best step that has both."""
        anchor = min(self.first_look.keys() & self.searches, key=lambda name: (self.searches[name].cost, name))
        return self.searches[anchor].cost / (self.first_look[anchor].cost or 1)

    def _name_of(self, found: Search) -> str:
        return next(name for name, each in self.searches.items() if each is found)


def climb_ladder(study: Study, base: Settings, *, is_a_choice: bool) -> Ladder:
    """`base` has the features and logarithms to use. `is_a_choice` says that a step may become a model."""
    look = Climb(study.first_look(), Variants.of(study, base), is_a_choice)
    if base.follows_time:
        look = replace(look, variants=with_chosen_outlook(look.study, look.variants))
    unavailable = _take_first_look(look)
    full = look if look.study is study else _run_in_full(look, study)
    if _has_misled(look, full):
        look = full = Climb(study, look.variants, is_a_choice)
        unavailable = _take_first_look(full)
    searches = full.searches
    if is_a_choice:
        searches = searches | {BLEND: _blend(full)}
    return Ladder(searches, look.searches, unavailable, is_a_choice and look.variants.prefers_the_blend)


def _take_first_look(look: Climb) -> dict[str, str]:
    """Searches each step that is affordable. Returns the reasons why some could not run."""
    unavailable = {}
    most_terms = None if look.is_a_choice else MOST_TERMS_FOR_A_REFERENCE
    for step in STEPS:
        if not step.is_affordable(look):
            continue
        try:
            learners = [look.study.learner(each, most_terms) for each in step.candidates(look)]
        except InputError as error:
            unavailable[step.name] = str(error)
        else:
            look.searches[step.name] = _best_of(look, learners)
    return unavailable


def _run_in_full(look: Climb, study: Study) -> Climb:
    finalists = _finalists(look)
    was_a_sample = look.study.splits.pool is not study.splits.pool
    if was_a_sample:  # the passes that follow are the run's peak of memory
        look.study.splits.pool.forget_summaries()
    under_way = {}
    full = replace(look, study=study)
    for name, found in look.searches.items():
        if name in finalists:
            settings = found.learner.family.narrowed_to(found.selected.setting, found.grid)
            learner = study.learner(settings) if was_a_sample else found.learner.narrowed(settings)
            stage = partial(_best_of, full, [learner])
            # Those that stream reuse each other's summaries, so their order would show in the last digits.
            in_turn = learner.family.streams
            under_way[name] = stage if in_turn else study.meanwhile(learner, found.selected.setting, stage)
    return replace(full, searches={name: finished() for name, finished in under_way.items()})


def _has_misled(look: Climb, full: Climb) -> bool:
    """Whether most of the leader's sure gain on the mean is gone, as when a wild row that it never met breaks it."""
    seen, real = (climb.searches["mean"].cost - climb.leader.cost for climb in (look, full))
    return real < LEAST_KEPT_GAIN * seen and beats(look.leader, look.searches["mean"], SURE, NOTABLE_GAIN)


def _finalists(look: Climb) -> set[str]:
    """The leader, the choice, the simplest step that is not surely beaten, and the members of a better blend."""
    searches = list(look.searches.values())
    kept = [look.leader, simplest_unbeaten(searches), next(iter(_contenders(look).values()))]
    if look.is_a_choice and look.variants.prefers_the_blend:
        kept += sorted(_contenders(look).values(), key=lambda found: found.cost)[:MOST_BLENDED]
    elif look.is_a_choice:
        weight = look.study.splits.weights(look.study.splits.validated.sample)
        errors = np.array([found.errors for found in searches])
        shares = stacking_weights(errors, weight)
        blended = np.tensordot(shares[shares > 0], errors[shares > 0], axes=1)
        if cost_of(blended, weight).mean() < (1 - TIE_SHARE) * look.leader.block_cost.cost:
            kept += [found for found, share in zip(searches, shares, strict=True) if share >= LEAST_MEMBER_WEIGHT]
    always = {step.name for step in STEPS if step.is_always_run_in_full}
    return always | {name for name, found in look.searches.items() if any(found is each for each in kept)}


def _contenders(climb: Climb) -> dict[str, Search]:
    return {name: found for name, found in climb.searches.items() if not beats(climb.leader, found, SURE)}


def _best_of(climb: Climb, learners: list[Learner]) -> Search:
    """Begins the search of each variant, finishes the best, and selects its simplest setting that is as good."""
    begun = begin_searches(climb.study, learners)
    leader = simplest_tied(begun)
    best = finish_search(climb.study, leader)
    rivals = [found for found in begun if found is not leader] if climb.variants.is_curve else []
    tie_share = TIE_SHARE * climb.study.target.gain_scale
    choices = [
        (rank, found.selecting(trial))
        for found in (best, *rivals)
        for rank, trial in enumerate(found.learner.family.simpler_choices(found.grid, tie_share))
    ]
    choices.sort(key=lambda choice: (choice[0], choice[1].cost))
    return simplest_unbeaten([found for _, found in choices])


def _blend(climb: Climb) -> Search:
    """A first or only fold leaves no other rows to learn weights from, so there the contenders are simply averaged."""
    study = climb.study
    searches = _contenders(climb) if study.splits.method == "holdout" or study.splits.is_timed else climb.searches
    distinct = {found.cost: name for name, found in reversed(searches.items())}  # a polynomial may be the line again
    members = [found.as_member(name) for name, found in searches.items() if name in distinct.values()]
    settings = climb.variants.base.changed(model=BLEND)
    # Over time it takes the leader's scale, so that its intervals grow with a target that multiplies.
    scale = climb.scales[0]
    scaled = scale.given_to(settings) if settings.follows_time or scale.link else settings
    blend = search(study, study.blender(settings, members, scaled))
    assert isinstance(blend.learner.family, BlendFamily)
    heavy, weights = blend.learner.family.weighted(blend.learner.training)
    return replace(blend, members=[(searches[each.step], weight) for each, weight in zip(heavy, weights, strict=True)])
