"""The common ground on which a spec's experiments and its ladder are run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum, unique
from functools import partial
from typing import Self, TypeVar

import numpy as np

from biasreport.data.dataset import Dataset
from biasreport.models.blend import BlendFamily, Member
from biasreport.models.catalog import family_for
from biasreport.models.examples import Examples
from biasreport.models.family import Family, Problem
from biasreport.models.grid import Setting
from biasreport.models.learner import Learner
from biasreport.models.loss import gain_scale
from biasreport.models.response import LogResponse, Response, ShareLink, response_for
from biasreport.results.data import NEGLIGIBLE
from biasreport.spec.experiment import Settings
from biasreport.spec.schema import Spec
from biasreport.transforms.recipe import TrainingRange
from biasreport.validation.features import FeatureSet
from biasreport.validation.splits import Splits
from biasreport.workers import Workers

T = TypeVar("T")
R = TypeVar("R")

LAST_DIGIT = 1e-15  # of the target's mean, in a float
FEWEST_ROWS_FOR_A_FLOOR = 20


@unique
class RandomStream(IntEnum):
    """Each use of random numbers has its own, so that no use changes another's. A new number changes results."""

    LEARNING_CURVE = 1
    DECOMPOSITION = 2
    IMPORTANCE = 4
    TRUTH = 5
    EFFECTS = 6
    GROUPS = 8
    HALVES = 9


@dataclass(frozen=True)
class Target:
    """The target on all but the test rows."""

    variance: float
    lowest: float
    negligible: float  # costs that differ by less than this are equal
    is_count: bool  # it holds whole numbers, none negative and some 0, that are no instrument's readings
    is_yes_no: bool
    gain_scale: float  # below 1 for a rare event, of whose cost a good model removes only a small share
    stand_in: float | None = None  # for a target that has no logarithm, once test rows are trained on

    @classmethod
    def of(cls, dataset: Dataset, splits: Splits) -> Self:
        """From the pool's sample, which of a large table gives the variance to about 2%."""
        rows = splits.pool.sample
        if not np.ptp(rows.y):  # only all the rows can show that it is constant
            rows = splits.pool.stratified()
        shifted, weight = rows.y - rows.y[0], splits.weights(rows)
        mean = np.average(shifted, weights=weight)
        variance = float(np.average((shifted - mean) ** 2, weights=weight))
        negligible = NEGLIGIBLE * variance + float(LAST_DIGIT * (mean + rows.y[0])) ** 2 + np.finfo(float).tiny
        lowest = dataset.target_span(~dataset.plan.test)[0]
        is_whole = not (rows.y % 1).any()
        is_count = lowest == 0 and variance > 0 and is_whole and not dataset.spec.is_calibration
        is_yes_no = dataset.survey.event is not None
        return cls(variance, lowest, float(negligible), is_count, is_yes_no, gain_scale(dataset.survey.telling_share))

    def response_for(self, settings: Settings) -> Response:
        """The scale on which an experiment fits it."""
        if settings.link == ShareLink.link and not self.is_yes_no:
            return ShareLink()
        response = response_for(settings.link, is_logged=settings.log_target is True)
        return replace(response, stand_in=self.stand_in) if isinstance(response, LogResponse) else response


@dataclass(frozen=True)
class Study:
    """The same splits, features and seed for every model."""

    splits: Splits
    features: FeatureSet
    target: Target
    seed: int
    workers: Workers

    @classmethod
    def of(cls, dataset: Dataset, spec: Spec, workers: Workers) -> Self:
        """Cuts a dataset into the parts of its split, and describes its features and target."""
        splits = Splits.of(dataset)
        features = FeatureSet.of(dataset, spec, splits.final)
        return cls(splits, features, Target.of(dataset, splits), spec.seed, workers)

    @property
    def auto(self) -> Settings:
        """The settings of the ladder that all experiments share."""
        link = "logit" if self.target.is_yes_no else None
        return Settings().changed(seasons="auto" if self.features.time else None, link=link)

    @property
    def is_never_negative(self) -> bool:
        """Whether there are enough rows to believe that of the target."""
        return self.target.lowest >= 0 and self.splits.final.count >= FEWEST_ROWS_FOR_A_FLOOR

    @property
    def plane(self) -> list[TrainingRange]:
        """The features of a yes/no target, if they are just two numbers."""
        varying = self.features.varying
        is_plane = len(varying) == 2 and not any(each.feature.levels or each.low >= each.high for each in varying)
        return varying if is_plane and self.target.is_yes_no else []

    def first_look(self) -> Self:
        """The same on cheaper splits, if there are any."""
        splits = self.splits.first_look()
        return self if splits is self.splits else replace(self, splits=splits)

    def learner(self, settings: Settings, most_terms: int | None = None) -> Learner:
        """Refuses settings that cannot be run, before anything is fitted."""
        return self._learner(settings, partial(family_for(settings), settings), most_terms)

    def blender(self, settings: Settings, members: Sequence[Member], scaled: Settings) -> Learner:
        """The learner of a blend of models that have been searched on this study. `scaled` gives it its response."""
        return self._learner(scaled, partial(BlendFamily, settings, members=members))

    def adopted(self, learner: Learner) -> Learner:
        """The same learner as one of another study, but for this study's rows."""
        return self._learner(learner.settings, partial(learner.family.on_other_rows, make_learner=self.learner))

    def _learner(
        self, settings: Settings, family: Callable[[Problem], Family], most_terms: int | None = None
    ) -> Learner:
        def make_family(training: Examples) -> Family:
            return family(self._problem(training, most_terms))

        recipe, outlook = self.features.recipe_for(settings), self.features.outlook_for(settings)
        response = self.target.response_for(settings)
        return Learner(settings, response, recipe, self.features.ranges, self.splits.final, make_family, outlook)

    def _problem(self, training: Examples, most_terms: int | None) -> Problem:
        return Problem(
            training=training,
            features=self.features.details,
            rows=self.splits.rows,
            fold_rows=self.splits.folds[-1].train.count,
            method=self.splits.method,
            negligible=self.target.negligible,
            gain_scale=self.target.gain_scale,
            seed=self.seed,
            privacy=self.features.privacy,
            most_terms=most_terms,
            map_fits=self.workers.fits,
        )

    def map_fits(
        self, learner: Learner, work: float, task: Callable[[T], R], items: Sequence[T], doing: str
    ) -> list[R]:
        """Runs tasks that each take about this much work: on threads, where that pays."""
        return self.workers.fits(task, items, doing, work if learner.family.gains_from_threads else 0)

    def meanwhile(self, learner: Learner, setting: Setting, stage: Callable[[], R]) -> Callable[[], R]:
        """Starts a stage that fits about this setting, where that pays, and gives what waits for its answer."""
        family = learner.family
        return self.workers.meanwhile(stage, family.work(setting) if family.gains_from_threads else 0)

    def random(self, stream: RandomStream) -> np.random.Generator:
        """Random numbers from the spec's seed."""
        return np.random.default_rng([self.seed, stream.value])
