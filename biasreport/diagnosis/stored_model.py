"""The model that is stored. Once a drawn test share has scored a model, there is no reason to withhold its rows."""

import contextlib
from dataclasses import dataclass, replace
from typing import Self

from biasreport.data.dataset import Dataset
from biasreport.errors import InputError
from biasreport.models.learner import FinalModel, Learner
from biasreport.models.response import FlooredResponse, ProbabilityResponse
from biasreport.selection.checked_spec import CheckedSpec
from biasreport.spec.experiment import Settings
from biasreport.validation.features import with_column_names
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
        """Fits the selected setting to these rows, and bounds its predictions.

        The ladder's model never predicts a negative count, and a formula no probability beyond 0 or 1.
        """
        if self.study.target.is_yes_no and asked.gives_its_own_mean:
            return replace(stored, final=stored.final.bounded_by(ProbabilityResponse()))
        if self.study.target.is_count and asked.climbs_the_ladder and asked.link is None:
            return replace(stored, final=stored.final.bounded_by(FlooredResponse()))
        return stored

    def fitted_again(self, study: Study, found: Search) -> StoredModel | None:
        """Fits the selected setting to any further rows, unless one of them rules it out, as 0 does a logarithm."""
        if self.study is not study:
            with contextlib.suppress(InputError):
                for each in [found, *(member for member, _ in found.members)]:
                    with_column_names(self.dataset, each.learner.settings)
                learner = self.study.adopted(found.learner)
                return StoredModel(self.study, learner, learner.finish(found.selected.setting, found.grid))
        return None
