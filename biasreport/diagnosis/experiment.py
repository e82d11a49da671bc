"""One experiment, from its finished search to its results."""

from dataclasses import dataclass

import numpy as np

from biasreport.data.passes import PlacedRows
from biasreport.diagnosis.calibration.bench import review_standards
from biasreport.diagnosis.classification import HeldOutProbabilities
from biasreport.diagnosis.curves.boundary import Plane
from biasreport.diagnosis.curves.decomposition import Redrawn, decompose
from biasreport.diagnosis.curves.effects import effect_curves
from biasreport.diagnosis.curves.fit import as_drawn, fit_curve, grid_curves, slider_predictions
from biasreport.diagnosis.curves.levels import level_fits
from biasreport.diagnosis.curves.points import rounded
from biasreport.diagnosis.curves.timelines import timelines
from biasreport.diagnosis.curves.truth import simulated_truth
from biasreport.diagnosis.findings import in_order
from biasreport.diagnosis.findings.advice import placed_in
from biasreport.diagnosis.findings.groups import grouped_cost, grouped_rows
from biasreport.diagnosis.findings.ranges import impossible_target
from biasreport.diagnosis.inference.coefficients import Inference, infer, tested
from biasreport.diagnosis.inference.criteria import information_criteria
from biasreport.diagnosis.refitting import Refitting
from biasreport.diagnosis.review import Review, review_errors
from biasreport.diagnosis.row_errors import RowErrors
from biasreport.diagnosis.scores import Tested, Validation, typical_error
from biasreport.diagnosis.stored_model import StoredModel
from biasreport.diagnosis.verdict import Case, Diagnosis, Floor, diagnose
from biasreport.models.catalog import family_for
from biasreport.models.intervals import Intervals
from biasreport.models.learner import FinalModel
from biasreport.results import (
    Curve,
    ErrorEstimate,
    Experiment,
    Finding,
    GridCurves,
    GridPoint,
    GroupedCost,
    Importance,
    LadderStep,
    NextStep,
    Selected,
)
from biasreport.results.classification import Classification
from biasreport.selection.advice import next_step
from biasreport.selection.checked_spec import CheckedSpec, ChosenSearch
from biasreport.selection.ladder import Ladder
from biasreport.spec.experiment import Settings
from biasreport.validation.search import Search
from biasreport.validation.study import Study

SLIDER_CURVES = 110  # in a whole report


@dataclass(frozen=True)
class FittedExperiment:
    """An experiment's selection, its final model, and what has been measured of them."""

    selection: ChosenSearch
    final: FinalModel  # which the costs are of
    stored: StoredModel
    refitting: Refitting
    validation: Validation | None
    test: Tested | None


@dataclass(frozen=True)
class Analyst:
    """Turns the outcomes of a spec's experiments into their results."""

    checked: CheckedSpec
    all_rows: Study  # whose features the results describe
    ladder: Ladder | None  # None without validation rows
    yardsticks: list[LadderStep]
    data_findings: list[Finding]
    shown: PlacedRows | None  # the rows that figures may draw

    def diagnose(self, outcome: FittedExperiment) -> tuple[Experiment, Inference]:
        """Says all that there is to say of one experiment."""
        study, dataset = self.checked.study, self.checked.dataset
        found, final = outcome.selection.found, outcome.final
        floor = Floor.of(found, self.ladder) if self.ladder else None
        redrawn = decompose(study, found, final.pipeline, floor.noise) if floor else None
        validation, stored = outcome.validation, outcome.stored
        held_out = RowErrors.of(dataset, found, validation, outcome.test) if validation else None
        review = self._review(outcome, held_out, redrawn)
        test = outcome.test.score if outcome.test else None
        error = typical_error(validation.score if validation else None, test, study.target.negligible)
        doubled = outcome.refitting.more_rows()
        diagnosis = diagnose(self._case(outcome, floor, review, error), doubled) if floor else Diagnosis()
        ranked = outcome.refitting.importance()
        truth = simulated_truth(self.checked, found, final.pipeline, floor)
        probabilities, shown = HeldOutProbabilities.of(dataset, found, final), self.shown
        findings = [*stored.final.description.findings, *review.findings, *impossible_target(dataset, found, stored)]
        inference = infer(dataset, stored.final, has_uneven_noise=any(each.code == "uneven_noise" for each in findings))
        experiment = Experiment(
            name=outcome.selection.name,
            verdict=diagnosis.verdict,
            more_data=diagnosis.more_data,
            error=error,
            more_rows=doubled,
            evidence=diagnosis.evidence,
            next_step=self._next_step(outcome.selection),
            selected=_selected(outcome, inference).model_copy(update=probabilities.scores()),
            classification=self._classification(outcome, probabilities),
            calibration=review.calibration,
            findings=in_order(placed_in(outcome.selection.name, each) for each in findings),
            axes=list(found.grid.axes),
            grid=_grid_points(found),
            learning_curve=outcome.refitting.learning_curve(),
            decomposition=redrawn.parts if redrawn else [],
            true_decomposition=truth.decomposition,
            estimated_tradeoffs=truth.estimates,
            true_fits=truth.fits,
            importance=ranked,
            worst_rows=held_out.worst_rows(dataset, found) if held_out and shown is not None else [],
            sampled_rows=_sampled_rows(found),
            timelines=timelines(self.all_rows, found, final.pipeline, Intervals(stored.final.pipeline, review.spread)),
            folds_for_loo=study.splits.method == "loo" and found.used_split_folds,
            learns_from_test_rows=stored.study is not study,
            test_rows_spoil_it=stored.study is study and self.all_rows is not study,
            model=stored.final.stored.model_copy(update={"spread": review.spread}),
            losses=validation.losses if validation else None,
            curves=self._curves(outcome, review, redrawn, ranked),
            level_fits=level_fits(self.all_rows, stored.final.pipeline, shown),
            grid_curves=self._grid_curves(outcome, floor, review),
            residuals=[] if shown is None else rounded(shown.y - final.pipeline.predict(shown.x)[0]),
            trace=stored.final.description.trace,
            path=stored.final.description.path,
        )
        return experiment, inference

    def look_for_groups(self, best: ChosenSearch) -> tuple[GroupedCost | None, list[Finding]]:
        """Looks for subjects that flatter the best experiment, or else the model that its next step leads to."""
        dataset, study = self.checked.dataset, self.checked.study
        if grouped := grouped_cost(dataset, study, best.found):
            return grouped, [grouped_rows(grouped, best.found, "the model")]
        step = self._next_step(best)
        advised = best.adviser.searches[step.model] if step and best.adviser else None
        if advised and (grouped := grouped_cost(dataset, study, advised)):
            return None, [grouped_rows(grouped, advised, "the next step's model")]
        return None, []

    def _review(self, outcome: FittedExperiment, held_out: RowErrors | None, redrawn: Redrawn | None) -> Review:
        checked, selection = self.checked, outcome.selection
        variance_share = redrawn.variance / (selection.found.cost or 1) if redrawn else 0
        final, stored = outcome.final, outcome.stored.final
        review = review_errors(checked, selection, final, stored, held_out, variance_share)
        if checked.spec.calibration:
            return review_standards(checked, outcome.stored, review, checked.spec.calibration.alpha)
        return review

    def _case(self, outcome: FittedExperiment, floor: Floor, review: Review, error: ErrorEstimate | None) -> Case:
        assert self.ladder
        warnings = {each.code for each in [*self.data_findings, *review.findings]}
        if not (review.outliers and review.outliers.are_decisive):
            warnings.discard("outlier")
        if error and error.test_is == "worse":
            warnings.add("test_rows")
        return Case(
            found=outcome.selection.found,
            final=outcome.final.pipeline,
            floor=floor,
            mean_cost=self.ladder.searches["mean"].cost,
            last_value_cost=min((each.validation_cost or np.inf for each in self.yardsticks), default=None),
            warnings=warnings,
            has_replicates=bool(self.checked.dataset.replicates),
            is_auto=outcome.selection.asked.is_auto,
        )

    def _next_step(self, selection: ChosenSearch) -> NextStep | None:
        features, adviser = self.checked.study.features, selection.adviser
        has_leak = any(each.code == "target_leak" for each in self.data_findings)
        if adviser is None or (has_leak and len(features.ranges) > 1):  # an edit would perfect the leak
            return None
        return next_step(self.checked.spec, selection.name, selection.asked, selection.found, adviser, features)

    def _curves(
        self, outcome: FittedExperiment, review: Review, redrawn: Redrawn | None, ranked: list[Importance]
    ) -> list[Curve]:
        """The fit itself if there is one number to draw it along, and else the effects of the features."""
        study, final = outcome.stored.study, outcome.stored.final.pipeline
        refits = redrawn.refits if redrawn else None
        if only := study.features.only_number:
            drawn, intervals = as_drawn(only, review.calibration), Intervals(final, review.spread)
            may_have_a_pole = outcome.selection.found.learner.family.takes_columns_as_written
            return [fit_curve(study, drawn, intervals, refits, may_have_a_pole=may_have_a_pole)]
        return effect_curves(study, final, refits, ranked)

    def _classification(self, outcome: FittedExperiment, held_out: HeldOutProbabilities) -> Classification | None:
        if not self.all_rows.target.is_yes_no:
            return None
        plane = Plane.of(self.all_rows)
        return Classification(
            reliability=held_out.reliability(self.all_rows.features.privacy),
            thresholds=held_out.thresholds(),
            boundary=plane.boundary(outcome.stored.final.pipeline) if plane else None,
        )

    def _grid_curves(self, outcome: FittedExperiment, floor: Floor | None, review: Review) -> GridCurves | None:
        """What the sliders move: the curve along one feature, or the boundary in the plane of two."""
        found, stored = outcome.selection.found, outcome.stored
        if only := stored.study.features.only_number:
            return grid_curves(found, stored, as_drawn(only, review.calibration), floor, self._slider_curves)
        plane = Plane.of(self.all_rows)
        slid = plane and slider_predictions(found, stored, floor, self._slider_curves, plane.x)
        return plane.for_sliders(*slid) if plane and slid else None

    @property
    def _slider_curves(self) -> int:
        """An equal share for each experiment that tries several settings."""
        return SLIDER_CURVES // max(sum(map(_searches, self.checked.settings)), 1)


def _searches(settings: Settings) -> bool:
    if settings.is_auto:
        return True
    return any(not isinstance(settings.value_of(axis.key), int | float) for axis in family_for(settings).axes)


def _selected(outcome: FittedExperiment, inference: Inference) -> Selected:
    found, description = outcome.selection.found, outcome.stored.final.description
    trial, validation = found.selected, outcome.validation
    test = outcome.test.score if outcome.test else None
    criteria = information_criteria(outcome.stored)
    return Selected(
        model=found.learner.family.name,
        setting=dict(trial.setting),
        train_cost=trial.train,
        validation_cost=trial.validation,
        validation_se=trial.standard_error,
        validation_mae=validation.score.mean_absolute if validation else None,
        validation_rmse_interval=validation.score.rmse_interval if validation else None,
        test_cost=test.cost if test else None,
        test_mae=test.mean_absolute if test else None,
        test_rmse_interval=test.rmse_interval if test else None,
        theta=description.theta,
        coefficients=inference.coefficients,
        quantities=tested(description.quantities, inference.degrees_of_freedom),
        standard_errors=inference.kind,
        aic=criteria.aic,
        bic=criteria.bic,
        start=description.start,
    )


def _grid_points(found: Search) -> list[GridPoint]:
    return [
        GridPoint(
            setting=dict(trial.setting),
            train_cost=trial.train,
            validation_cost=trial.validation,
            validation_se=trial.standard_error,
            iterations=trial.iterations,
            converged=trial.converged,
        )
        for trial in sorted(found.grid.trials, key=lambda each: each.setting)
    ]


def _sampled_rows(found: Search) -> int | None:
    """How many rows it had in memory, if it needs them there and that was not all."""
    if found.learner.streams and found.learner.is_plain:
        return None
    gathered = len(found.splits.pool.gathered())
    return gathered if gathered < found.splits.rows else None
