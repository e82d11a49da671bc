"""The data and the spec, as the results record them."""

from collections.abc import Sequence
from pathlib import PurePosixPath, PureWindowsPath
from typing import Any, cast

import numpy as np

from biasreport.data.columns.formats import Trained
from biasreport.data.dataset import Dataset
from biasreport.data.notes import reading_notes
from biasreport.data.passes import PlacedRows
from biasreport.data.rows.rows import FREE
from biasreport.diagnosis.curves.points import histogram_of, points_of
from biasreport.diagnosis.curves.truth import truth_of
from biasreport.diagnosis.description.sketch import sketch_table
from biasreport.results import ColumnFormat, DataDescription, Note, RowCounts
from biasreport.results.spec import ResolvedSpec
from biasreport.spec.experiment import Settings
from biasreport.spec.schema import Spec
from biasreport.validation.study import Study


def describe_data(dataset: Dataset, study: Study, spec: Spec, shown: PlacedRows | None) -> DataDescription:
    """Describes the table, its columns and its split. `shown` are the rows that figures may draw."""
    plan, counts, kinds = dataset.plan, dataset.survey.counts, dataset.survey.kinds
    return DataDescription(
        target=dataset.roles.target,
        event=dataset.survey.event,
        event_share=_event_share(dataset, study) if dataset.survey.event else None,
        features=dataset.features,
        rows=RowCounts(
            read=counts.read,
            dropped=counts.dropped,
            filtered=counts.filtered,
            used=counts.used,
            test=dataset.rows_in(plan.test),
            train=dataset.rows_in(plan.final),
            validation=dataset.rows_in(plan.validated),
        ),
        labels={name: part.label for name, part in dataset.survey.columns.calendar.items()} | dataset.roles.labels,
        reading=[Note(kind=note.kind, text=note.text) for note in reading_notes(dataset)],
        formats=_column_formats(dataset),
        method=plan.method,
        folds=len(plan.folds) // plan.repeats if plan.method == "folds" else 0,
        repeats=plan.repeats,
        replicates=dataset.replicates,
        keeps_related_together=plan.keeps_related_together,
        time=study.features.time,
        series=list(study.features.series),
        target_variance=study.target.variance,
        gain_scale=study.target.gain_scale,
        details=study.features.details,
        columns=dataset.tables[0].columns,
        formula_inputs=_formula_inputs(dataset),
        fingerprints={f"{name} as {kinds[name]}": str(each) for name, each in sorted(counts.prints.items())},
        points=None if shown is None else points_of(dataset, study, shown),
        histogram=None if shown is None else histogram_of(study),
        truth=truth_of(spec.dataset.simulate) if spec.dataset.simulate else None,
        text_features=[name for name in _categories(study) if name not in dataset.roles.categorical],
        sketch=sketch_table(dataset, study.features.privacy),
        left_to_the_data=_left_to_the_data(spec),
    )


def _categories(study: Study) -> list[str]:
    return [each.name for each in study.features.details if each.kind == "category" and not each.season]


def _column_formats(dataset: Dataset) -> dict[str, ColumnFormat]:
    tallies = dataset.survey.counts.tallies
    learned = {
        name: Trained.of(form, tallies[name]) for name, form in dataset.survey.formats[0].items() if name in tallies
    }
    return {
        name: ColumnFormat.model_validate(each, from_attributes=True)
        for name, each in learned.items()
        if each != Trained()
    }


def _left_to_the_data(spec: Spec) -> list[str]:
    given = {
        "dataset.features": spec.dataset.features,
        "dataset.categorical": spec.dataset.categorical,
        "split.validation": spec.split.validation,
        "split.test": spec.split.test,
    }
    return [key for key, value in given.items() if not value]


def _formula_inputs(dataset: Dataset) -> dict[str, str]:
    """The kind of each column that a derived one reads. If any formula reads it as a category, it is that."""
    uses = [use for formula in dataset.survey.columns.derived.values() for use in formula.kinds.items()]
    return dict(sorted(uses, key=lambda use: use[1] == "category"))


def resolved_spec(spec: Spec, dataset: Dataset, study: Study, experiments: Sequence[Settings]) -> ResolvedSpec:
    """The spec with every default filled in, and columns named as the file spells them."""
    roles, features = dataset.roles, study.features.details
    written = spec.model_dump(mode="json", by_alias=True, exclude={"defaults", "experiments"}, exclude_none=True)
    written["dataset"] |= {
        "path": _without_machine(spec.dataset.path),
        "target": roles.target,
        "features": dataset.default_features,
        "categorical": _categories(study),
        "log": [feature.name for feature in features if feature.log],
        "labels": roles.labels,
    }
    if not dataset.default_features:
        del written["dataset"]["features"]
    if roles.weights:
        written["dataset"]["weights"] = roles.weights
    if spec.calibration and spec.calibration.samples:
        written["calibration"]["samples"]["path"] = _without_machine(spec.calibration.samples.path)
    if spec.report.templates:
        written["report"]["templates"] = _without_machine(spec.report.templates)
    named = zip(spec.experiments, experiments, strict=True)
    written["experiments"] = [{"name": each.name} | settings.as_written() for each, settings in named]
    return cast(ResolvedSpec, written | {"split": _resolved_split(dataset)})


def _resolved_split(dataset: Dataset) -> dict[str, Any]:
    split = dataset.plan.split.model_dump(mode="json", exclude_none=True)
    for key, column in dataset.roles.split.items():
        split[key] = split[key] | {"column": column} if isinstance(split[key], dict) else column
    for part in (split["validation"], split.get("test")):
        if isinstance(part, dict) and "path" in part:
            part["path"] = _without_machine(part["path"])
    return split


def _without_machine(path: str) -> str:
    """An absolute path names the user and the machine, so only its last part is kept."""
    windows = PureWindowsPath(path)
    return windows.name if windows.anchor or path.startswith("~") else str(PurePosixPath(path))


def _event_share(dataset: Dataset, study: Study) -> float:
    if not dataset.roles.weights:
        return dataset.survey.counts.kept.events / dataset.survey.counts.marks[FREE]
    rows = study.splits.pool.stratified()
    return float(np.average(rows.y, weights=study.splits.weights(rows)))
