"""Mistakes of widely copied tutorials, made on purpose. Nothing else in the package knows them."""

from dataclasses import replace

import numpy as np

from biasreport.analysis.study import Study
from biasreport.analysis.trainer import Fits, Trainer
from biasreport.core.objective import Objective
from biasreport.core.optimizers import Controls, Descent, gradient_descent
from biasreport.core.scaling import Scaling
from biasreport.core.summary import Summary
from biasreport.errors import InputError
from biasreport.spec.experiment import Settings

MISTAKES = {
    "scale_each_split": "training, validation and test rows are each scaled by their own statistics",
    "scale_bias_column": "the column of ones is scaled to zero, so the model has no intercept",
    "penalty_not_in_gradient": "λ enters the stopping rule but not the updates",
}


class MistakenTrainer(Trainer):
    def fit(self, summary: Summary, scaling: Scaling, lambdas: np.ndarray) -> Fits:
        if "scale_bias_column" in self.settings.pitfalls:
            scaling = replace(scaling, intercept=False)
        return super().fit(summary, scaling, lambdas)

    def betas_for(self, fits: Fits, units: np.ndarray) -> np.ndarray:
        if "scale_each_split" not in self.settings.pitfalls or not self.study.dataset.rows_in(units):
            return fits.betas
        own = self.scaling(units, self.study.of_all_rows(self.summaries.basis, units).of(units, plain=True))
        return replace(own.at(fits.scaling.basis.degree), intercept=fits.scaling.intercept).betas(fits.thetas)

    def descend(self, objective: Objective, controls: Controls) -> Descent:
        if "penalty_not_in_gradient" not in self.settings.pitfalls:
            return super().descend(objective, controls)
        return gradient_descent(replace(objective, penalty=0), controls, watched=objective)


def refuse_misplaced(study: Study, settings: Settings) -> None:
    if settings.pitfalls and study.plan.method != "holdout":
        raise InputError(
            "pitfalls need one validation set. Set `split.validation` to a share, a file or a column", ("pitfalls",)
        )


def trainer_for(study: Study, settings: Settings, degree: int) -> Trainer:
    return (MistakenTrainer if settings.pitfalls else Trainer)(study, settings, degree)
