"""A spec to its results: the data, every search, the ladder, and then each experiment's diagnosis."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

from biasreport.data.dataset import Dataset, open_dataset
from biasreport.data.readers import find_files
from biasreport.data.sources import Locate
from biasreport.diagnosis.calibration.bench import refuse_unless_curve
from biasreport.diagnosis.calibration.ladder import CalibrationLadders
from biasreport.diagnosis.checks import refuse_unanswerable, run_check
from biasreport.diagnosis.curves.points import shown_rows
from biasreport.diagnosis.description.data import describe_data, resolved_spec
from biasreport.diagnosis.experiment import Analyst, Outcome, Reference
from biasreport.diagnosis.findings import in_order
from biasreport.diagnosis.findings.data import data_findings
from biasreport.diagnosis.findings.groups import grouped_cost, grouped_rows
from biasreport.diagnosis.test_scores import with_test_scores
from biasreport.errors import InputError
from biasreport.models.grid import ROUNDING
from biasreport.models.learner import Learner
from biasreport.results import Experiment, Finding, Record, Results
from biasreport.selection.choice import Ladders, learners_for, search_own
from biasreport.selection.ladder import Ladder, last_value
from biasreport.spec.experiment import Settings
from biasreport.spec.loader import LoadedSpec
from biasreport.validation.block_losses import block_losses
from biasreport.validation.features import with_column_names
from biasreport.validation.search import Search
from biasreport.validation.study import Study
from biasreport.workers import Workers

R = TypeVar("R", bound=Record)


@dataclass(frozen=True)
class Checked:
    """A spec that has been checked against its data. Each list has an entry for each experiment."""

    dataset: Dataset
    study: Study
    settings: list[Settings]
    learners: list[list[Learner]]


def check_spec(loaded: LoadedSpec, workers: Workers, locate: Locate | None = None) -> Checked:
    """Reads the data, and refuses what cannot be run, without fitting."""
    spec = loaded.spec
    with loaded.locating_errors():
        dataset = open_dataset(spec, locate or partial(find_files, loaded.folder), workers, loaded.table)
        refuse_unanswerable(spec.checks, dataset.plan.split)
        settings, learners = [], []
        for n, experiment in enumerate(spec.experiments):
            with _within_experiment(n):
                settings.append(with_column_names(dataset, experiment))
        study = Study.of(dataset, spec, workers)
        for n, each in enumerate(settings):
            with _within_experiment(n):
                refuse_unless_curve(study, each, is_calibration=spec.is_calibration)
                learners.append(learners_for(study, each))
    return Checked(dataset, study, settings, learners)


def run_spec(loaded: LoadedSpec, workers: Workers, locate: Locate | None = None) -> Results:
    """Everything that the spec asks for. Nothing is written."""
    checked = check_spec(loaded, workers, locate)
    spec, dataset, study = loaded.spec, checked.dataset, checked.study
    ladders = Ladders(study, thorough=any(each.model == "auto" for each in checked.settings))
    if spec.is_calibration:
        ladders = CalibrationLadders(study, checked.settings[0].features)
    with loaded.locating_errors():
        searches = _search_all(checked, ladders)
        ladder = None if study.splits.method == "none" else ladders.of()
        advisers = [ladders.adviser_of(each) if ladder else None for each in checked.settings]
    findings = data_findings(dataset, study, spec.is_calibration)
    last = last_value(study.splits) if ladder and study.splits.is_timed else None
    steps = ladder.steps(dataset.roles.target) if ladder else []
    if last:
        steps = [*steps, last]
    has_leak = any(each.code == "target_leak" for each in findings)
    reference = Reference(ladder, last.validation_cost if last else None, has_leak)
    shown = shown_rows(dataset) if spec.report.points else None
    analyst = Analyst(spec, dataset, study, reference, shown)
    outcomes = []
    for n, experiment in enumerate(spec.experiments):
        with loaded.locating_errors(), _within_experiment(n):
            outcomes.append(analyst.analyse(experiment.name, checked.settings[n], searches[n], advisers[n]))

    experiments = _scored(dataset, study, outcomes)
    best = _best(experiments, study.target.negligible)
    if adviser := advisers[best]:
        experiments[best], about_groups = _with_groups(checked, experiments[best], searches[best], adviser)
        findings += about_groups
    experiments = [_as_stored(each) for each in experiments]
    named = {each.name: each for each in experiments}
    return Results(
        name=loaded.name,
        source=_place_in_repository(loaded.path),
        needs_python=loaded.path is None or loaded.table is not None,
        title=spec.title or loaded.name,
        description=spec.description,
        best_experiment=experiments[best].name,
        checks=[run_check(check, named[check.experiment or experiments[best].name]) for check in spec.checks],
        findings=in_order(findings),
        spec=resolved_spec(spec, dataset, study, checked.settings),
        dataset=_as_stored(describe_data(dataset, study, spec, shown)),
        ladder=[_as_stored(step) for step in steps],
        unavailable=ladder.unavailable if ladder else {},
        experiments=experiments,
    )


@contextmanager
def _within_experiment(index: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(str(error), error.key and ("experiments", index, *error.key)) from None


def _search_all(checked: Checked, ladders: Ladders) -> list[Search]:
    """The experiments' own searches come before any ladder, which can then reuse their summaries."""
    found: dict[int, Search] = {}
    for n, learners in enumerate(checked.learners):
        if learners:
            with _within_experiment(n):
                found[n] = search_own(checked.study, learners)
    for n, settings in enumerate(checked.settings):
        if n not in found:
            with _within_experiment(n):
                found[n] = ladders.choice_for(settings)
    return [found[n] for n in sorted(found)]


def _scored(dataset: Dataset, study: Study, outcomes: list[Outcome]) -> list[Experiment]:
    """Adds the test scores, and the losses that `diff` pairs."""
    updates: list[dict[str, object]] = [{"selected": each} for each in with_test_scores(dataset, outcomes)]
    if study.splits.method != "none":
        validators = [each.search.validator for each in outcomes]
        losses = block_losses(dataset, study.splits, validators, study.features.private)
        updates = [update | {"losses": own} for update, own in zip(updates, losses, strict=True)]
    return [each.result.model_copy(update=update) for each, update in zip(outcomes, updates, strict=True)]


def _with_groups(checked: Checked, best: Experiment, found: Search, ladder: Ladder) -> tuple[Experiment, list[Finding]]:
    """Looks for subjects that flatter the best experiment, or else the model that its next step leads to."""
    if grouped := grouped_cost(checked.dataset, checked.study, found):
        message = grouped_rows(grouped, found, "the model")
        return best.model_copy(update={"grouped": grouped}), [Finding(code="grouped_rows", message=message)]
    advised = ladder.searches[best.next_step.model] if best.next_step else None
    if advised and (grouped := grouped_cost(checked.dataset, checked.study, advised)):
        return best, [Finding(code="grouped_rows", message=grouped_rows(grouped, advised, "the next step's model"))]
    return best, []


def _as_stored(record: R) -> R:
    """A round trip turns NaN into None, so that these results are exactly the ones that a saved file gives."""
    return type(record).model_validate_json(record.model_dump_json())


def _best(experiments: list[Experiment], negligible: float) -> int:
    """By validation cost, and of equals the first. Without validation rows nothing can choose, so it is the first."""
    costs = [each.selected.validation_cost or 0 for each in experiments]
    as_good = min(costs) * (1 + ROUNDING) + negligible
    return next((n for n, cost in enumerate(costs) if cost <= as_good), 0)


def _place_in_repository(path: Path | None) -> str | None:
    """What tells two specs of one name apart, without naming the machine."""
    if path is None:
        return None
    path = path.resolve()
    root = next((folder for folder in path.parents if (folder / ".git").exists()), None)
    return path.relative_to(root).as_posix() if root else None
