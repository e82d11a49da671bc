"""`model: blend`: a non-negative average of other models, by Breiman's stacked regression."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy

from biasreport.data.passes import PlacedRows
from biasreport.models.examples import Examples
from biasreport.models.family import Family, Final, Fits, Predictor, Problem
from biasreport.models.gaussian_process.family import GaussianProcessFamily
from biasreport.models.grid import Grid, Setting
from biasreport.models.learner import FinalModel, Learner
from biasreport.models.loss import cost_of
from biasreport.models.pipeline import Pipeline
from biasreport.models.polynomial.family import PolynomialFamily
from biasreport.models.pool import Part
from biasreport.models.response import LogResponse, Response, response_for
from biasreport.models.spline.family import SplineFamily
from biasreport.models.trees.family import TreesFamily
from biasreport.results import Input
from biasreport.results.families import MemberFit, StoredBlend, StoredMember
from biasreport.spec.experiment import Settings
from biasreport.transforms.encoder import Column, Encoder, decoded

MEMBER_FAMILIES: tuple[type[Family], ...] = (PolynomialFamily, SplineFamily, TreesFamily, GaussianProcessFamily)
LEAST_OF_THE_HEAVIEST = 0.2  # of a weight by cost
POWER_OVER_TIME = 2
POWER_UNDER_A_LINK = 15  # most of each cost is then the same noise, so a small difference counts for more
LEAST_WEIGHT = 0.03  # a member with less is not worth its fit and its size


@dataclass(frozen=True)
class Member:
    """A model that has been searched and validated, and so can be blended."""

    step: str
    learner: Learner
    setting: Setting
    grid: Grid
    pipelines: Mapping[Part, Pipeline]  # that its search fitted, by their training rows
    rows: PlacedRows
    errors: np.ndarray  # on those rows while they were held out, as (repeats, rows)

    def fitted_to(self, part: Part) -> Pipeline:
        """Gives its model for these training rows."""
        return self.pipelines.get(part) or self.learner.fit(part, [self.setting]).pipeline

    def finish(self) -> FinalModel:
        """Fits its final model."""
        return self.learner.finish(self.setting, self.grid)

    def refitted(self, rows: PlacedRows, drawn: np.ndarray) -> Pipeline:
        """Fits its final model to each draw of these rows' targets. Where it cannot take a draw, the real one stays."""
        own = self.learner.training
        place = np.searchsorted(rows.index, own.rows.index).clip(max=len(rows) - 1)
        is_usable = (rows.index[place] == own.rows.index) & own.response.accepts(drawn[:, place])
        targets = np.where(is_usable, own.response.forward(drawn[:, place]), own.y)
        return self.learner.refit(own.part, [self.setting], targets)[0]


def stacking_weights(errors: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The non-negative weights with a sum of 1 that give the least cost. `errors` is (models, repeats, rows)."""
    if not len(weight):
        return np.full(len(errors), 1 / len(errors))
    weighted = (errors * np.sqrt(weight)).reshape(len(errors), -1)
    sizes = np.linalg.norm(weighted, axis=1)
    usable = np.isfinite(sizes)
    # Asking for a sum near 1 changes only the length of the solution, and not its direction.
    matrix = np.vstack([weighted[usable].T / (sizes[usable].min() or 1), np.ones(usable.sum())])
    weights = np.zeros(len(errors))
    weights[usable] = scipy.optimize.nnls(matrix, np.append(np.zeros(len(matrix) - 1), 1))[0]
    weights[weights < LEAST_WEIGHT * weights.sum()] = 0
    return weights / weights.sum()


def weights_by_cost(errors: np.ndarray, weight: np.ndarray, power: float) -> np.ndarray:
    """One over a power of each cost, after Bates and Granger, for rows that cannot show how errors cancel."""
    costs = np.nan_to_num(cost_of(errors, weight).mean(axis=1), nan=np.inf) if len(weight) else np.ones(len(errors))
    weights = np.where(costs > costs.min(), (costs.min() / costs) ** power, 1)
    weights[weights < LEAST_OF_THE_HEAVIEST] = 0
    return weights / weights.sum()


@dataclass(frozen=True)
class WeightedAverage(Predictor):
    """The weighted average of some pipelines, each of which has as many models."""

    inputs: Sequence[Input]  # of the blend's own columns
    members: Sequence[Pipeline]  # whose features are those inputs
    weights: Sequence[float]
    response: Response

    @classmethod
    def of(
        cls, columns: Sequence[Column], members: Sequence[Pipeline], weights: Sequence[float], response: Response
    ) -> Self:
        """Hands each member its features from the blend's columns."""
        inputs = [column.source for column in columns if column.source]
        names = tuple(each.name for each in inputs)
        members = [replace(each, encoder=Encoder(each.encoder.transform, names)) for each in members]
        return cls(inputs, members, weights, response)

    @property
    def models(self) -> int:
        return self.members[0].predictor.models

    @property
    def work(self) -> int:
        return sum(each.predictor.work for each in self.members)

    def only(self, model: int) -> Self:
        return replace(self, members=[each.only(model) for each in self.members])

    def predict(self, columns: np.ndarray) -> np.ndarray:
        x = decoded(self.inputs, columns)
        predictions = np.array([each.predict(x) for each in self.members])
        return self.response.as_fitted(np.tensordot(self.weights, predictions, axes=1))


class BlendFamily(Family):
    """An average of models whose searches are finished. Its grid is one point, with no settings.

    A fit takes its weights from the members' held-out errors on its own training rows. So the rows that score a
    blend never chose its weights.
    """

    name, title, noun = "blend", "blend", "a blend"
    axes = ()
    keeps_gaps = takes_a_link = True
    has_outlook = False  # each member has its own
    is_invertible = False  # since trees may be among its members

    def __init__(self, settings: Settings, problem: Problem, members: Sequence[Member] = ()) -> None:
        super().__init__(settings, problem)
        self._response = own = problem.training.response
        self._members = [each for each in members if own.is_identity or each.learner.response.scale == own.scale]

    def on_other_rows(self, problem: Problem, make_learner: Callable[[Settings], Learner]) -> Self:
        members = [replace(each, learner=make_learner(each.learner.settings), pipelines={}) for each in self._members]
        return type(self)(self.settings, problem, members)

    def propose(self, tried: Grid) -> list[Setting]:
        return [] if tried.trials else [Setting({})]

    def fit(self, training: Examples, settings: Sequence[Setting]) -> Fits:
        members, weights = self.weighted(training)
        pipelines = [each.fitted_to(training.part) for each in members]
        return Fits(WeightedAverage.of(training.columns, pipelines, weights, self._response))

    def finish(self, training: Examples, setting: Setting, tried: Grid) -> Final:
        heavy, weights = self.weighted(training)
        finals = self.problem.map_fits(Member.finish, heavy, "Fitting", self.work(setting))
        members = []
        for member, weight, final in zip(heavy, weights, finals, strict=True):
            transform, fit = final.stored.transform, final.stored.fit
            assert isinstance(fit, MemberFit)
            members.append(StoredMember(step=member.step, weight=weight, transform=transform, fit=fit))
        stored = StoredBlend(members=members, logged=isinstance(self._response, LogResponse), link=self._response.link)
        pipelines = [each.pipeline for each in finals]
        return Final(stored, WeightedAverage.of(training.columns, pipelines, weights, self._response))

    @staticmethod
    def load(stored: StoredBlend, columns: Sequence[Column]) -> Predictor:
        weights = [each.weight for each in stored.members]
        if not np.isclose(sum(weights), 1) or min(weights) <= 0:
            raise ValueError("the weights of its members are impossible")
        members = []
        for each in stored.members:
            encoder = Encoder(each.transform, tuple(column.source.name for column in columns if column.source))
            if not {own.name for own in each.transform.inputs} <= set(encoder.features):
                raise ValueError("a member has a feature that the blend lacks")
            family = next(family for family in MEMBER_FAMILIES if family.name == each.fit.family)
            members.append(Pipeline.load(encoder, family.load(each.fit, encoder.columns)))
        return WeightedAverage.of(columns, members, weights, response_for(stored.link, is_logged=stored.logged))

    def work(self, setting: Setting) -> float:
        members, _ = self.weighted(self.problem.training)
        return sum(each.learner.family.work(each.setting) for each in members)

    @property
    def most_refits(self) -> int:
        return 0

    def refit(self, training: Examples, settings: Sequence[Setting], targets: np.ndarray) -> list[Predictor]:
        """The weights stay as the real targets taught them."""
        members, weights = self.weighted(training)
        drawn = self._response.inverse(targets)
        pipelines = [each.refitted(training.rows, drawn) for each in members]
        return [WeightedAverage.of(training.columns, pipelines, weights, self._response)]

    def weighted(self, training: Examples) -> tuple[list[Member], list[float]]:
        """Gives the members that count in a fit to these rows, the heaviest first, and their weights."""
        part, rows = training.training_set.part, self._members[0].rows
        own = part.units[rows.unit]
        errors = np.array([each.errors[:, own] for each in self._members])
        weight = rows.weights(part.pool.weight_unit)[own]
        if self._response.link:
            weights = weights_by_cost(errors, weight, POWER_UNDER_A_LINK / self.problem.gain_scale)
        elif self.settings.follows_time:
            weights = weights_by_cost(errors, weight, POWER_OVER_TIME)
        else:
            weights = stacking_weights(errors, weight)
        kept = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]
        return [self._members[n] for n in kept], weights[kept].tolist()
