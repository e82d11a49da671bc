"""The model that is stored. Once a drawn test share has scored a model, there is no reason to withhold its rows."""

import contextlib
from dataclasses import dataclass, replace
from typing import Self

from biasreport.data.dataset import Dataset
from biasreport.diagnosis.verdict import GOOD
from biasreport.errors import InputError
from biasreport.models.learner import FinalModel, Learner
from biasreport.models.loss import loss
from biasreport.models.response import FlooredResponse, ProbabilityResponse
from biasreport.selection.checked_spec import CheckedSpec
from biasreport.selection.rule import SURE, is_lower
from biasreport.spec.experiment import Settings
from biasreport.validation.blocks import block_cost
from biasreport.validation.search import Search
from biasreport.validation.study import Study


@dataclass(frozen=True)
class StoredModel:
    """A final model, with the study and the learner that made it."""

    study: Study
    learner: Learner
    final: FinalModel


@dataclass(frozen=True)
class AllRows:
    """The rows that stored models may learn from."""

    dataset: Dataset
    study: Study

    @classmethod
    def of(cls, checked: CheckedSpec) -> Self:
        """Adds the test rows that the run drew to the training rows. Those that the user gave stay out."""
        dataset, study = checked.dataset, checked.study
        if not dataset.plan.draws_test_rows:
            return cls(dataset, study)
        dataset = dataset.training_on_test_rows()
        return cls(dataset, Study.of(dataset, checked.spec, study.workers))

    def bounded(self, stored: StoredModel, asked: Settings) -> StoredModel:
        """Bounds a stored model's predictions.

        The ladder's model predicts no negative count or amount, and a formula no probability beyond 0 or 1.
        """
        if self.study.target.is_yes_no and asked.gives_its_own_mean:
            return replace(stored, final=stored.final.bounded_by(ProbabilityResponse()))
        if asked.climbs_the_ladder and asked.link is None and (self.study.target.is_count or self._undershoots(stored)):
            return replace(stored, final=stored.final.bounded_by(FlooredResponse()))
        return stored

    def fitted_again(self, study: Study, found: Search) -> StoredModel | None:
        """Fits the selected setting to any further rows, unless that fails or they spoil it."""
        if self.study is not study:
            with contextlib.suppress(InputError):
                all_rows = self._with_logarithms_of(study, found)
                learner = all_rows.adopted(found.learner)
                final = learner.finish(found.selected.setting, found.grid)
                return None if self._is_spoilt(final, found) else StoredModel(all_rows, learner, final)
        return None

    def _is_spoilt(self, final: FinalModel, found: Search) -> bool:
        """Whether it does far worse on the other rows, which it has seen, than the scored model did without them.

        More rows of the same kind cannot do that, but one mistyped value can. Later rows may well be of another kind.
        """
        split, splits = self.dataset.plan.split, found.splits
        if split.time or not split.shuffle or not splits.validates:
            return False
        rows = splits.validated.sample
        scored, again = found.block_cost, block_cost(splits, rows, rows.y - final.pipeline.predict(rows.x))
        return again.cost > GOOD * scored.cost + found.grid.negligible and is_lower(scored, again, SURE)

    def _undershoots(self, stored: StoredModel) -> bool:
        """Whether it predicts less than 0 for some of its own rows, although no target is."""
        is_an_amount = self.study.is_never_negative and not self.dataset.spec.is_calibration
        if not is_an_amount or not stored.final.pipeline.response.is_identity:
            return False
        predicted = stored.final.pipeline.predict(self.study.splits.final.sample.x)
        return bool(loss(predicted.clip(max=0)).max() > self.study.target.negligible)

    def _with_logarithms_of(self, scored: Study, found: Search) -> Study:
        """Under a logarithm, a test row's value of 0 or less counts as the lowest that the model was trained on."""
        features, target = self.study.features, self.study.target
        searches = [found, *(member for member, _ in found.members)]
        logs = {name for each in searches for name in each.learner.settings.log if features.ranges[name].low <= 0}
        raised = {name: replace(features.ranges[name], low=scored.features.ranges[name].low) for name in logs}
        features = replace(features, ranges=features.ranges | raised)
        return replace(self.study, features=features, target=replace(target, stand_in=scored.target.lowest))
