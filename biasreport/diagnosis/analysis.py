"""One checked spec to its results: the selection, the final models, their scores, and then what is said of each."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from biasreport.diagnosis.calibration.ladder import CalibrationLadders
from biasreport.diagnosis.checks import run_check
from biasreport.diagnosis.curves.learning import learning_curve
from biasreport.diagnosis.curves.points import shown_rows
from biasreport.diagnosis.description.data import describe_data, resolved_spec
from biasreport.diagnosis.experiment import Analyst, FittedExperiment
from biasreport.diagnosis.findings import in_order
from biasreport.diagnosis.findings.data import data_findings
from biasreport.diagnosis.scores import scores_on_test_rows
from biasreport.models.grid import TIED_SHARE
from biasreport.results import Losses, Record, Results
from biasreport.selection.baselines import last_value
from biasreport.selection.checked_spec import CheckedSpec, ChosenSearch, within_experiment
from biasreport.selection.choice import Ladders
from biasreport.validation.block_losses import block_losses

R = TypeVar("R", bound=Record)


@dataclass(frozen=True)
class Provenance:
    """Where a spec came from, as its results record that."""

    name: str
    source: str | None
    needs_python: bool


def analyse(checked: CheckedSpec, origin: Provenance) -> Results:
    """Fits and judges every experiment."""
    spec, dataset, study = checked.spec, checked.dataset, checked.study
    ladders = _ladders_for(checked)
    selections = checked.select(ladders)
    ladder = ladders.of() if study.splits.validates else None
    yardsticks = [last_value(study.splits)] if ladder and study.splits.is_timed else []
    findings = data_findings(dataset, study, spec.is_calibration)
    shown = shown_rows(dataset) if spec.report.points else None
    analyst = Analyst(checked, ladder, yardsticks, findings, shown)

    best = _best(selections, study.target.negligible)
    grouped, about_groups = analyst.look_for_groups(best)
    experiments = []
    for n, outcome in enumerate(_outcomes(checked, selections)):
        with within_experiment(n):
            experiments.append(_as_stored(analyst.diagnose(outcome, grouped if outcome.selection is best else None)))

    named = {each.name: each for each in experiments}
    steps = ladder.records(dataset.roles.target) if ladder else []
    return Results(
        name=origin.name,
        source=origin.source,
        needs_python=origin.needs_python,
        title=spec.title or origin.name,
        description=spec.description,
        best_experiment=best.name,
        checks=[run_check(check, named[check.experiment or best.name]) for check in spec.checks],
        findings=in_order([*findings, *about_groups]),
        spec=resolved_spec(spec, dataset, study, checked.settings),
        dataset=_as_stored(describe_data(dataset, study, spec, shown)),
        ladder=[_as_stored(step) for step in [*steps, *yardsticks]],
        unavailable=ladder.unavailable if ladder else {},
        experiments=experiments,
    )


def _ladders_for(checked: CheckedSpec) -> Ladders:
    if checked.spec.is_calibration:
        return CalibrationLadders(checked.study, checked.settings[0].features)
    return Ladders(checked.study, is_a_choice=any(each.climbs_the_ladder for each in checked.settings))


def _outcomes(checked: CheckedSpec, selections: list[ChosenSearch]) -> list[FittedExperiment]:
    """Fits each final model beside its learning curve. All experiments then share the passes that score them."""
    study, curves, finals = checked.study, [], []
    for n, selection in enumerate(selections):
        found, setting = selection.found, selection.found.selected.setting
        with within_experiment(n):
            curve, final = study.workers.both(
                partial(learning_curve, study, found, selection.asked.learning_curve.order),
                partial(found.learner.finish, setting, found.grid),
                work=found.learner.family.work(setting),
            )
        curves.append(curve)
        finals.append(final)
    tests = scores_on_test_rows(checked.dataset, study.splits, finals)
    losses: Sequence[Losses | None] = [None] * len(selections)
    if study.splits.validates:
        validators = [each.found.validator for each in selections]
        losses = block_losses(checked.dataset, study.splits, validators, study.features.privacy)
    return [FittedExperiment(*each) for each in zip(selections, finals, curves, tests, losses, strict=True)]


def _best(selections: list[ChosenSearch], negligible: float) -> ChosenSearch:
    """The first of those with the lowest validation cost. Without validation rows, that is the first of all."""
    as_good = min(each.found.cost for each in selections) * (1 + TIED_SHARE) + negligible
    return next(each for each in selections if each.found.cost <= as_good)


def _as_stored(record: R) -> R:
    """A round trip turns NaN into None, so that these results are exactly the ones that a saved file gives."""
    return type(record).model_validate_json(record.model_dump_json())
