"""One experiment, from its finished search to its results."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from biasreport.data.dataset import Dataset
from biasreport.data.passes import PlacedRows
from biasreport.diagnosis.calibration.bench import calibrate
from biasreport.diagnosis.calibration.findings import missed_replicates, with_calibration_findings
from biasreport.diagnosis.curves.decomposition import Redrawn, decompose, estimated_tradeoffs
from biasreport.diagnosis.curves.effects import effect_curves
from biasreport.diagnosis.curves.fit import fit_curve, grid_curves
from biasreport.diagnosis.curves.learning import learning_curve
from biasreport.diagnosis.curves.points import rounded
from biasreport.diagnosis.curves.truth import is_like_fresh_rows, true_decomposition
from biasreport.diagnosis.findings import in_order
from biasreport.diagnosis.findings.fit import grid_edge, residual_pattern, uneven_noise
from biasreport.diagnosis.findings.outliers import Outliers, find_outliers, outlier, worst_rows
from biasreport.diagnosis.importance import importance
from biasreport.diagnosis.intervals.noise import NoiseShape
from biasreport.diagnosis.intervals.spread import classical_spread, learn_spread
from biasreport.diagnosis.verdict import (
    Diagnosis,
    Doubt,
    Floor,
    diagnose,
    with_drift,
    with_end_standards,
    with_lack_of_fit,
)
from biasreport.models.catalog import FAMILIES
from biasreport.models.family import Final
from biasreport.models.intervals import Intervals
from biasreport.models.learner import Fitted
from biasreport.models.pipeline import Pipeline
from biasreport.results import (
    Calibration,
    Curve,
    CurvePoint,
    Experiment,
    Finding,
    GridPoint,
    Importance,
    Model,
    Selected,
    Spread,
)
from biasreport.selection.advice import next_step
from biasreport.selection.ladder import Ladder
from biasreport.spec.experiment import Settings
from biasreport.spec.schema import Spec
from biasreport.validation.paired_test import block_error, blocks_of
from biasreport.validation.scoring import losses_of, rmse_interval
from biasreport.validation.search import Search
from biasreport.validation.study import Study

SLIDER_CURVES = 110  # in a whole report


@dataclass(frozen=True)
class Reference:
    """What every experiment of a spec is held against."""

    ladder: Ladder | None  # None without validation rows
    last_value_cost: float | None
    has_leak: bool


@dataclass(frozen=True)
class Outcome:
    """`result` still lacks what takes a pass over the rows, which all experiments share."""

    result: Experiment
    search: Search
    final: Fitted


@dataclass(frozen=True)
class _Finished:
    """An experiment's search, and its final model in each of its three forms."""

    asked: Settings
    found: Search
    described: Final
    final: Pipeline
    stored: Model


@dataclass(frozen=True)
class Analyst:
    """Turns the searches of a spec's experiments into their results."""

    spec: Spec
    dataset: Dataset
    study: Study
    reference: Reference
    shown: PlacedRows | None  # the rows that figures may draw

    def analyse(self, name: str, asked: Settings, found: Search, advised_by: Ladder | None) -> Outcome:
        """`asked` are the experiment's own settings, which for `auto` are not those of its search.

        Its next step is a step of `advised_by`.
        """
        study, ladder = self.study, self.reference.ladder
        forms, ranked = study.workers.both(
            partial(found.learner.finish, found.selected.setting, found.grid),
            lambda: importance(study, found) if ladder else [],
            work=found.learner.family.work(found.selected.setting),
        )
        described, fitted, model = forms
        final = fitted.pipeline
        finished = _Finished(asked, found, described, final, model)
        redrawn = decompose(study, found, final, Floor.of(found, ladder).noise) if ladder else None
        spread, shape = self._spread(finished, redrawn)
        intervals = Intervals(final, spread)

        outliers = find_outliers(found, final, model, shape)
        calibration = calibrate(self.spec, self.dataset, found, described, intervals, outliers)
        if calibration and calibration.better_weights:  # they are only the noisy end of the range
            outliers = None
        findings = self._findings(finished, shape, outliers, calibration)

        curve = learning_curve(study, found, asked.learning_curve.order)
        diagnosis = self._diagnosis(finished, curve, outliers, findings)
        advice = None
        would_perfect_a_leak = self.reference.has_leak and len(study.features.ranges) > 1
        if ladder and not would_perfect_a_leak:
            advice = next_step(self.spec, name, asked, found, advised_by or ladder, study.features)

        only = study.features.only_number
        result = Experiment(
            name=name,
            verdict=diagnosis.verdict,
            more_data=diagnosis.more_data,
            evidence=diagnosis.evidence,
            next_step=advice,
            selected=_selected(found, described),
            calibration=calibration,
            findings=in_order([*described.findings, *findings]),
            axes=list(found.grid.axes),
            grid=_grid_points(found),
            learning_curve=curve,
            decomposition=redrawn.parts if redrawn else [],
            importance=ranked,
            worst_rows=worst_rows(self.dataset, found) if ladder and self.shown is not None else [],
            sampled_rows=_sampled_rows(found),
            folds_for_loo=study.splits.method == "loo" and found.used_split_folds,
            model=model.model_copy(update={"spread": spread}),
            curves=self._curves(finished, intervals, redrawn, ranked),
            grid_curves=grid_curves(study, found, only, self._slider_curves) if only else None,
            residuals=[] if self.shown is None else rounded(self.shown.y - final.predict(self.shown.x)[0]),
            trace=described.trace,
            path=described.path,
        )
        return Outcome(self._with_truth(result, finished), found, fitted)

    def _spread(self, finished: _Finished, redrawn: Redrawn | None) -> tuple[Spread | None, NoiseShape | None]:
        found, final, model = finished.found, finished.final, finished.stored
        is_fixed = finished.asked.model != "auto" and len(found.grid.trials) == 1
        spread, shape = learn_spread(
            self.study,
            found,
            final,
            model,
            is_classical=finished.described.is_least_squares and is_fixed,
            variance_share=redrawn.variance / (found.cost or 1) if redrawn else 0,
        )
        if self.spec.is_calibration:  # a lab files the classical figures, and evens out the noise with weights
            spread = classical_spread(self.study, final, model) or spread
        return spread, shape

    def _findings(
        self, finished: _Finished, shape: NoiseShape | None, outliers: Outliers | None, calibration: Calibration | None
    ) -> list[Finding]:
        """Those that any family can have."""
        asked, found, final = finished.asked, finished.found, finished.final
        messages = {
            "outlier": [outlier(self.dataset, self.study, found, outliers)] if outliers else [],
            "grid_edge": grid_edge(found) if asked.model != "auto" and asked.select != "significance" else [],
            "residual_pattern": residual_pattern(found, final),
            "uneven_noise": uneven_noise(
                shape,
                is_weighted=bool(self.dataset.roles.weights),
                can_take_logarithm=self.study.target.lowest > 0 and not found.learner.log_target,
            ),
        }
        findings = [Finding(code=code, message=message) for code, own in messages.items() for message in own]
        if calibration:
            return with_calibration_findings(findings, calibration, finished.stored.transform.inputs[0].name)
        if self.dataset.replicates:
            findings += missed_replicates(found, final, finished.described)
        return findings

    def _diagnosis(
        self, finished: _Finished, curve: list[CurvePoint], outliers: Outliers | None, findings: list[Finding]
    ) -> Diagnosis:
        found, ladder = finished.found, self.reference.ladder
        if not ladder:
            return Diagnosis()
        lacks_fit = any(each.code == "lack_of_fit" for each in findings)
        doubt: Doubt = None
        if self.reference.has_leak:
            doubt = "target_leak"
        elif outliers and outliers.are_decisive:
            doubt = "outlier"
        elif lacks_fit:
            doubt = "lack_of_fit"
        diagnosis = diagnose(found, ladder, curve, doubt, self.reference.last_value_cost)
        diagnosis = with_drift(diagnosis, found, finished.final)
        if lacks_fit:
            return with_lack_of_fit(diagnosis, found, ladder)
        return with_end_standards(diagnosis, found, ladder) if self.dataset.replicates else diagnosis

    def _curves(
        self, finished: _Finished, intervals: Intervals, redrawn: Redrawn | None, ranked: list[Importance]
    ) -> list[Curve]:
        """The fit itself if there is one number to draw it along, and else the effects of the features."""
        refits = redrawn.refits if redrawn else None
        if only := self.study.features.only_number:
            return [fit_curve(self.study, only, intervals, refits, is_formula=finished.asked.model == "formula")]
        return effect_curves(self.study, finished.final, refits, ranked)

    def _with_truth(self, result: Experiment, finished: _Finished) -> Experiment:
        """Adds what only simulated data can show."""
        study, ladder, found = self.study, self.reference.ladder, finished.found
        simulation = self.spec.dataset.simulate
        if not simulation or not is_like_fresh_rows(self.spec.dataset, study):
            return result
        split, fits = true_decomposition(study, found, simulation)
        estimates = estimated_tradeoffs(study, found, finished.final, Floor.of(found, ladder).noise) if ladder else {}
        truths = {"true_decomposition": split, "true_fits": fits, "estimated_tradeoffs": estimates}
        return result.model_copy(update=truths)

    @property
    def _slider_curves(self) -> int:
        """An equal share for each experiment that tries several settings."""
        return SLIDER_CURVES // max(sum(map(_searches, self.spec.experiments)), 1)


def _searches(settings: Settings) -> bool:
    if settings.model == "auto":
        return True
    return any(not isinstance(settings.value_of(axis.key), int | float) for axis in FAMILIES[settings.model].axes)


def _selected(found: Search, described: Final) -> Selected:
    trial, splits = found.selected, found.splits
    mean_absolute, interval = None, None
    if splits.method != "none":
        rows = splits.validated.sample
        weight, block = splits.weights(rows), blocks_of(splits, rows)
        mean_absolute = float(np.average(np.abs(found.errors).mean(axis=0), weights=weight))
        error = block_error(losses_of(found.errors), weight, block)
        independent = int(block.max()) + 1
        if independent == len(rows):  # the rows that the sample leaves out narrow it further
            error *= np.sqrt(len(rows) / splits.validated.count)
        interval = rmse_interval(trial.validation, error, independent)
    return Selected(
        model=found.learner.settings.model,
        setting=found.grid.named(trial.setting),
        train_cost=trial.train,
        validation_cost=trial.validation,
        validation_se=trial.error,
        validation_mae=mean_absolute,
        validation_rmse_interval=interval,
        theta=described.theta,
        coefficients=described.coefficients,
        start=described.start,
    )


def _grid_points(found: Search) -> list[GridPoint]:
    return [
        GridPoint(
            setting=found.grid.named(trial.setting),
            train_cost=trial.train,
            validation_cost=trial.validation,
            validation_se=trial.error,
            iterations=trial.iterations,
            converged=trial.converged,
        )
        for trial in sorted(found.grid.trials, key=lambda each: each.setting)
    ]


def _sampled_rows(found: Search) -> int | None:
    """How many rows it had in memory, if it needs them there and that was not all."""
    if found.learner.family.streams and not found.learner.log_target:
        return None
    gathered = len(found.splits.pool.gathered())
    return gathered if gathered < found.splits.rows else None
