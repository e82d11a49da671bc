"""One checked spec to its results: the selection, the final models, their scores, and then what is said of each."""

from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from biasreport.diagnosis.checks import run_check
from biasreport.diagnosis.curves.points import shown_rows
from biasreport.diagnosis.description.data import describe_data, resolved_spec
from biasreport.diagnosis.description.listing import list_rows
from biasreport.diagnosis.experiment import Analyst, FittedExperiment
from biasreport.diagnosis.findings import in_order
from biasreport.diagnosis.findings.data import data_findings
from biasreport.diagnosis.findings.groups import RAISED, cost_ratio_of_subjects
from biasreport.diagnosis.findings.order import ordered_rows
from biasreport.diagnosis.inference.nested import Candidate, nested_tests
from biasreport.diagnosis.refitting import Refitting
from biasreport.diagnosis.reruns import ladders_for
from biasreport.diagnosis.scores import scores_on_test_rows, validate
from biasreport.diagnosis.stored_model import AllRows, StoredModel
from biasreport.models.grid import TIED_SHARE
from biasreport.release import VERSION
from biasreport.results import Record, Results
from biasreport.selection.baselines import yardsticks
from biasreport.selection.checked_spec import CheckedSpec, ChosenSearch, within_experiment
from biasreport.selection.choice import Ladders
from biasreport.selection.rule import lowest

R = TypeVar("R", bound=Record)


@dataclass(frozen=True)
class Provenance:
    """Where a spec came from, as its results record that."""

    name: str
    suffix: str
    source: str | None
    needs_python: bool
    for_diff: bool = False  # its results will only be compared, and never written
    is_drawn: bool = True  # or else it is a part that gets no figures on the page


def analyse(checked: CheckedSpec, origin: Provenance) -> Results:
    """Fits and judges every experiment."""
    ladders = ladders_for(checked)
    selections = checked.select(ladders)
    if _related_rows_flatter(checked, ladders, selections):
        return analyse(checked.with_related_rows_together(), origin)
    spec, dataset, study, all_rows = checked.spec, checked.dataset, checked.study, AllRows.of(checked)
    ladder = ladders.of() if study.splits.validates else None
    baselines = yardsticks(dataset, study)
    findings = data_findings(dataset, all_rows.study)
    shown = shown_rows(dataset) if spec.report.points else None
    analyst = Analyst(checked, all_rows.study, ladder, baselines, findings, shown)

    best = _best(selections, study.target.negligible)
    grouped, about_groups = analyst.look_for_groups(best)
    later, about_order = ordered_rows(dataset, study, best.found)
    experiments, candidates = [], []
    outcomes = _outcomes(checked, all_rows, selections, origin)
    for n, outcome in enumerate(outcomes):
        with within_experiment(n):
            experiment, inference = analyst.diagnose(outcome)
        if outcome.selection is best:
            experiment = experiment.model_copy(update={"grouped": grouped, "later": later})
        experiments.append(_as_stored(experiment))
        candidates.append(Candidate(experiment.name, outcome.stored, inference))

    named = {each.name: each for each in experiments}
    steps = ladder.records(dataset.roles.target, study.features) if ladder else []
    return Results(
        name=origin.name,
        suffix=origin.suffix,
        version=VERSION,
        source=origin.source,
        needs_python=origin.needs_python,
        title=spec.title or origin.name,
        description=spec.description,
        best_experiment=best.name,
        checks=[run_check(check, named[check.experiment or best.name], dataset) for check in spec.checks],
        findings=in_order([*findings, *about_groups, *about_order]),
        spec=resolved_spec(spec, dataset, all_rows.study, checked.settings),
        dataset=_as_stored(describe_data(dataset, all_rows.study, spec, shown)),
        ladder=[_as_stored(step) for step in [*steps, *baselines]],
        unavailable=ladder.unavailable if ladder else {},
        experiments=experiments,
        asks_for_points=spec.report.points and "points" in spec.report.model_fields_set,
        listing=list_rows(dataset, study, outcomes, for_diff=origin.for_diff),
        nested=nested_tests(candidates),
    )


def _related_rows_flatter(checked: CheckedSpec, ladders: Ladders, selections: list[ChosenSearch]) -> bool:
    """Whether the model with the lowest cost owes that to rows with equal features on both sides of a split."""
    dataset, study = checked.dataset, checked.study
    if dataset.related is None or dataset.plan.keeps_related_together or not study.splits.validates:
        return False
    if all(each.levels for each in study.features.details):  # every new row will be of the same cells
        return False
    best = lowest([*ladders.of().searches.values(), *(each.found for each in selections)])
    rows = study.splits.pool.sample
    return cost_ratio_of_subjects(study, best, rows, dataset.related.sets(rows)) > RAISED


def _outcomes(
    checked: CheckedSpec, all_rows: AllRows, selections: list[ChosenSearch], origin: Provenance
) -> list[FittedExperiment]:
    """Fits each final model. All experiments then share the passes that score them."""
    study, refittings, finals, stored = checked.study, [], [], []
    for n, selection in enumerate(selections):
        found = selection.found
        with within_experiment(n):
            again = study.meanwhile(found.learner, found.selected.setting, partial(all_rows.fitted_again, study, found))
            refittings.append(Refitting.start(study, selection, is_drawn=origin.is_drawn))
            finals.append(found.fit_final())
            stored.append(all_rows.bounded(again() or StoredModel(study, found.learner, finals[-1]), selection.asked))
    tests = scores_on_test_rows(checked.dataset, study.splits, finals)
    validations = validate(checked.dataset, study, [each.found for each in selections])
    fields = zip(selections, finals, stored, refittings, validations, tests, strict=True)
    return [FittedExperiment(*each) for each in fields]


def _best(selections: list[ChosenSearch], negligible: float) -> ChosenSearch:
    """The first of those with the lowest validation cost. Without validation rows, that is the first of all."""
    as_good = min(each.found.cost for each in selections) * (1 + TIED_SHARE) + negligible
    return next(each for each in selections if each.found.cost <= as_good)


def _as_stored(record: R) -> R:
    """A round trip turns NaN into None, so that these results are exactly the ones that a saved file gives."""
    return type(record).model_validate_json(record.model_dump_json())
