"""Fits a family to any part of the rows, with the transform that the part teaches."""

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from biasreport.errors import InputError
from biasreport.models.examples import Examples
from biasreport.models.family import MOST_REMEMBERED_FOLDS, Family, Final, Fits, in_batches
from biasreport.models.grid import Grid, Setting
from biasreport.models.loss import cost_of, loss
from biasreport.models.outlook import OutlookRecipe
from biasreport.models.pipeline import Pipeline
from biasreport.models.pool import Part
from biasreport.models.response import Response
from biasreport.results import Model
from biasreport.spec.experiment import Settings
from biasreport.text import listed
from biasreport.transforms.encoder import Encoder
from biasreport.transforms.recipe import Recipe, TrainingRange, simplified


@dataclass(frozen=True)
class Fitted:
    """Models for some settings, fitted to one part. Its costs are in the target's own units."""

    training: Examples
    pipeline: Pipeline
    fits: Fits
    known_costs: np.ndarray | None  # on the training rows, where the fit had them anyway

    @property
    def train_costs(self) -> np.ndarray:
        """Each model's cost on its own rows. Most refits are never asked for it."""
        if self.known_costs is not None:
            return self.known_costs
        rows = self.training.rows
        return cost_of(self.pipeline.predict(rows.x) - rows.y, self.training.weight)

    def applied_to(self, held_out: Part) -> Pipeline:
        """The models as they predict these rows."""
        return replace(self.pipeline, predictor=self.pipeline.predictor.adapted_to(self._encoded(held_out)))

    def costs(self, held_out: Part) -> np.ndarray:
        """Each model's cost on other rows of the same pool."""
        if not held_out.count:
            return self.train_costs * np.nan
        pipeline = self.applied_to(held_out)
        costs = pipeline.predictor.costs(self._encoded(held_out)) if pipeline.is_plain else None
        return _costs_by_row(pipeline, held_out) if costs is None else costs

    def _encoded(self, part: Part) -> Examples:
        return replace(self.training, part=part, whole=None)


@dataclass(frozen=True)
class FinalModel:
    """The final model in its three forms."""

    description: Final  # what its family says of it
    fitted: Fitted
    stored: Model

    @property
    def pipeline(self) -> Pipeline:
        """What predicts with it."""
        return self.fitted.pipeline

    def bounded_by(self, response: Response) -> Self:
        """The same model within a response's bounds, if it is fitted on the target's own scale."""
        if not self.pipeline.response.is_identity:
            return self
        pipeline = replace(self.pipeline, response=response)
        stored = self.stored.model_copy(update={"transform": pipeline.stored_transform(self.stored.transform)})
        return replace(self, fitted=replace(self.fitted, pipeline=pipeline), stored=stored)


class Learner:
    """A family, and the recipe for its transform. It is all that the later stages need to fit and score a model."""

    def __init__(
        self,
        settings: Settings,
        response: Response,
        recipe: Recipe,
        ranges: Mapping[str, TrainingRange],
        final: Part,
        make_family: Callable[[Examples], Family],
        outlook: OutlookRecipe | None,
    ) -> None:
        """`make_family` is given the final model's training rows."""
        self.settings, self._recipe, self._ranges, self._final = settings, recipe, ranges, final
        self.response = response
        # Most steps of a ladder have one recipe, which with thousands of features takes longer than their fits.
        self._encoder, self._lean = final.pool.memo.get((recipe, final), partial(_encoders, recipe, ranges, final))
        self.transform = self._encoder.transform
        # The highest target is one row's, and a curve or a trend may go on beyond it.
        if recipe.clamps and not (self._encoder.is_one_number or outlook or recipe.privacy.hides_rows):
            self.response = self.response.held_within_range()
        self._prepared: dict[Part, tuple[Examples, Encoder]] = {}
        self.training = self._prepare(final)[0]
        self.family = make_family(self.training)
        self._outlook = outlook if self.family.has_outlook else None

    @property
    def streams(self) -> bool:
        """Whether it fits every row, from summaries. Otherwise it fits as many as may be held in memory."""
        return not self._recipe.gathers_rows

    @property
    def is_plain(self) -> bool:
        """Whether its family's values are the predictions."""
        return self.response.is_identity and self._outlook is None

    def narrowed(self, settings: Settings) -> Self:
        """The same learner for a shorter search on the same rows."""
        learner = copy.copy(self)
        learner.settings, learner.family = settings, self.family.with_settings(settings)
        return learner

    def with_outlook(self, outlook: OutlookRecipe | None) -> Self:
        """The same learner, whose models go on differently after their last training time."""
        learner = copy.copy(self)
        learner._outlook = outlook
        return learner

    def fit(self, part: Part, settings: Sequence[Setting]) -> Fitted:
        """A model for each setting."""
        return self.fitted(part, self.family.fit(self._prepare(part)[0], settings))

    def fitted(self, part: Part, fits: Fits) -> Fitted:
        """A family's fits to this part, with their transform and their training costs."""
        training, encoder = self._prepare(part)
        pipeline = Pipeline(encoder, fits.predictor, self.response)
        if self._outlook:
            pipeline = replace(pipeline, outlook=self._outlook.learn(training, encoder, pipeline.predict_as_fitted))
        if self.response.is_identity:
            return Fitted(training, pipeline, fits, fits.train_costs)
        values = pipeline.predict_as_fitted(training.rows.x)
        response = self.response.learned(training.y, values, training.weight)
        costs = cost_of(response.mean(values) - training.rows.y, training.weight)
        return Fitted(training, replace(pipeline, response=response), fits, costs)

    def finish(self, setting: Setting, tried: Grid) -> FinalModel:
        """Fits the final model."""
        final = self.family.finish(self.training, setting, tried)
        costs = None if self.response.link else final.predictor.costs(self.training)
        fitted = self.fitted(self._final, Fits(final.predictor, costs))
        variance = final.residual_variance
        if final.degrees_of_freedom and variance is None:
            cost = (fitted.train_costs if costs is None else costs)[0]
            variance = 2 * float(cost) * self.training.count / final.degrees_of_freedom
        stored = Model(
            transform=fitted.pipeline.stored_transform(self.transform),
            fit=final.stored,
            residual_variance=variance,
            degrees_of_freedom=final.degrees_of_freedom,
        )
        return FinalModel(final, fitted, stored)

    def refit(self, part: Part, settings: Sequence[Setting], targets: np.ndarray) -> list[Pipeline]:
        """For each setting, a model for each draw of the targets, which are on the scale that the family fits."""
        training, encoder = self._prepare(part)
        return [Pipeline(encoder, each, self.response) for each in self.family.refit(training, settings, targets)]

    def _prepare(self, part: Part) -> tuple[Examples, Encoder]:
        """The part as the family sees it, and the encoder for rows that are not the pool's."""
        if part.whole is not None:
            whole, encoder = self._prepare(part.whole)
            return replace(whole, part=part, whole=whole), encoder
        if part in self._prepared:
            return self._prepared[part]
        encoder, lean = self._encoder, self._lean
        if part is not self._final and part.pool.is_in_memory:  # else all folds share one, and so one pass
            transform = self._recipe.relearn(self.transform, self._ranges, part.sample.x)
            if transform is not self.transform:
                encoder = lean = replace(encoder, transform=transform)
        examples = Examples(part, lean, encoder.columns, self.response, self._recipe.gathers_rows)
        if part.original is not None:
            return replace(examples, original=self._prepare(part.original.part)[0]), encoder
        prepared = examples, encoder
        if len(self._prepared) < MOST_REMEMBERED_FOLDS:
            self._prepared[part] = prepared
        return prepared


def _encoders(recipe: Recipe, ranges: Mapping[str, TrainingRange], final: Part) -> tuple[Encoder, Encoder]:
    """The final model's encoder, and a leaner one that does the same to the pool's own rows."""
    transform = recipe.learn(ranges, final.sample.x)
    if not transform.inputs:
        problem = f"no feature varies on the training rows ({listed(recipe.features)}). Name one that does"
        raise InputError(problem, ("features",))
    return Encoder(transform, tuple(ranges)), Encoder(simplified(transform, ranges), tuple(ranges))


def _costs_by_row(pipeline: Pipeline, part: Part) -> np.ndarray:
    rows = part.stratified
    weight = rows.weights(part.pool.weight_unit)
    total = np.zeros(pipeline.predictor.models)
    for some in in_batches(len(rows), pipeline.predictor.width):
        total += loss(pipeline.predict(rows.x[:, some]) - rows.y[some]) @ weight[some]
    return total / weight.sum()
