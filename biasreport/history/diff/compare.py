"""Compares two versions: two ordinary sets of results, or such sets part by part."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from biasreport.history.diff.changes.data import DataChanges, data_changes, may_differ
from biasreport.history.diff.changes.spec import (
    changes_as_written,
    changes_under,
    may_change_a_cost,
    spec_changes,
    upgraded_experiments,
)
from biasreport.history.diff.effects.alarms import alarms, is_same_target
from biasreport.history.diff.effects.judging import MACHINE_DIFFERENCE
from biasreport.history.diff.effects.of_data import DATA_LEVEL, effect_of_data
from biasreport.history.diff.effects.of_spec import effect_of_spec
from biasreport.history.diff.records import (
    Alarm,
    AnyDiff,
    Diff,
    Effect,
    ExperimentDiff,
    FindingChanges,
    OldAndNew,
    PartedDiff,
    SpecChange,
    Status,
    ValidationCosts,
)
from biasreport.history.diff.rerun import Rerun, Rerunner, would_be_the_same_run
from biasreport.history.diff.side import Side
from biasreport.history.versions.version import Version
from biasreport.models.response import response_of
from biasreport.report import words
from biasreport.results import AnyResults, Experiment, Finding, Number, Results, failed_parts, parts_of
from biasreport.text import listed

KEYS_THAT_SPLIT = ("seed", "split", "calibration", "dataset.where", "dataset.exclude_lines", "dataset.weights")
KEYS_THAT_MAKE_PARTS = ("by", "title", "dataset.target", "dataset.where", "dataset.exclude")  # each part has its own


def compare(old: Version, new: Version) -> AnyDiff:
    """The diff of two versions. If the data changed and the new one is a spec, the old spec runs on that data too."""
    rerunner = Rerunner(old, new)
    diff: AnyDiff
    if isinstance(old.report, Results) and isinstance(new.report, Results):
        diff = compare_results(old.report, new.report, partial(rerunner.of_part, ""), DATA_LEVEL)
    else:
        diff = _compare_parts(old.report, new.report, rerunner)
    return diff.model_copy(update={"notes": list(dict.fromkeys([*old.notes, *new.notes, *diff.notes]))})


def compare_results(old: Results, new: Results, run_again: Callable[[], Rerun], level: float) -> Diff:
    """The diff of two sets of results without parts.

    `run_again` runs the old spec on the new data. `level` is the significance at which the data's effect counts.
    """
    notes = _release_notes(old, new)
    rerun = Rerun()
    if old.predates(new) or may_differ(old, new):
        rerun = Rerun(new) if would_be_the_same_run(old, new) else run_again()
    if rerun.failure and is_same_target(old, new) and _hold_out_alike(old, new):
        notes.append(f"The whole change counts as the data's, since {rerun.failure}.")
        rerun = Rerun(new)
    in_data = data_changes(old, rerun.results or new)  # two runs of one spec differ in nothing but the data
    if not in_data.lines and not old.predates(new):
        rerun = Rerun()  # the spec only picks or reads the same data in another way
    in_spec = spec_changes(old, new, data_changed=bool(in_data.lines))
    if not (in_data.lines or may_change_a_cost(in_spec) or _same_samples(old.best, new.best)):
        in_data = DataChanges(["the samples changed"])
    raised = list(alarms(old, rerun.results, new))
    has_same_data = rerun.results is not None or not in_data.lines
    splits_alike = has_same_data and _hold_out_alike(old, new) and not changes_under(in_spec, KEYS_THAT_SPLIT)
    comparer = _Comparer(old, new, rerun, in_spec, in_data.shifted_columns, raised, splits_alike, level)
    names = dict.fromkeys(experiment.name for experiment in [*new.experiments, *old.experiments])
    experiments = [comparer.by_name(name) for name in names]
    are_unchanged = all(each.status == "unchanged" for each in experiments)
    same_results = are_unchanged and old.best_experiment == new.best_experiment
    return Diff(
        identical=not in_data.lines and not in_spec and same_results,
        data_changed=bool(in_data.lines),
        data_changes=in_data.lines,
        row_changes=in_data.rows,
        shifted_columns=list(in_data.shifted_columns),
        series_removed=list(in_data.series_removed),
        spec_changes=in_spec,
        alarms=raised,
        best_experiment=OldAndNew(old=old.best_experiment, new=new.best_experiment),
        best=comparer.best(),
        experiments=experiments,
        findings=_finding_changes(old.findings, new.findings),
        notes=notes,
    )


def _hold_out_alike(old: Results, new: Results) -> bool:
    """Whether an error means the same in both: one on later rows, on new groups, or on rows like the others."""

    def manner(results: Results) -> list[bool]:
        split, data = results.spec["split"], results.dataset
        return ["time" in split, "group" in split, bool(data.replicates), data.keeps_related_together]

    return manner(old) == manner(new)


def shared_parts(old: AnyResults, new: AnyResults) -> dict[str, str]:
    """The old name of each part that both versions fitted, by its new name. A further target changes the names."""

    def names_by_key(results: AnyResults) -> dict[tuple[str, ...], str]:
        if isinstance(results, Results):
            return {(results.dataset.target,): ""}
        return {(*key.levels, key.target): name for name, key in results.part_keys.items() if name in results.parts}

    old_names = names_by_key(old)
    named = {name: old_names.get(key, name) for key, name in names_by_key(new).items()}
    return {name: old_name for name, old_name in named.items() if old_name in parts_of(old)}


def _compare_parts(old: AnyResults, new: AnyResults, rerunner: Rerunner) -> PartedDiff:
    before, after, shared = parts_of(old), parts_of(new), shared_parts(old, new)
    level = DATA_LEVEL / max(len(shared), 1)  # Bonferroni's, or else many parts would fail by chance
    parts = {
        name: compare_results(before[old_name], after[name], partial(rerunner.of_part, old_name), level)
        for name, old_name in shared.items()
    }
    of_parts = next((part.spec_changes for part in parts.values()), [])
    own = changes_under(of_parts, KEYS_THAT_MAKE_PARTS)
    in_spec = changes_as_written(old, new, KEYS_THAT_MAKE_PARTS) + [each for each in of_parts if each not in own]
    failures = {name: reason for name, reason in failed_parts(new).items() if name not in failed_parts(old)}
    added = [name for name in after if name and name not in shared]
    removed = [name for name in before if name and name not in [*shared.values(), *failures]]
    other_parts = bool(added or removed) or failed_parts(old).keys() != failed_parts(new).keys()
    return PartedDiff(
        identical=not in_spec and not other_parts and all(part.identical for part in parts.values()),
        data_changed=any(part.data_changed for part in parts.values()) or (other_parts and not in_spec),
        spec_changes=in_spec,
        parts_added=added,
        parts_removed=removed,
        failures=failures,
        parts=parts,
        notes=[note for part in parts.values() for note in part.notes],
    )


def _release_notes(old: Results, new: Results) -> list[str]:
    if not old.predates(new):
        return []
    notes = ["The old version was stored by an earlier release, whose splits and defaults may differ."]
    if upgraded := upgraded_experiments(old, new):
        then, now = old.methods.default_model, new.methods.default_model
        notes.append(f"An experiment that sets nothing was a {then} then, and is `{now}` now: {listed(upgraded)}.")
    return notes


@dataclass(frozen=True)
class _Comparer:
    """Compares the experiments of two sets of results."""

    old: Results
    new: Results
    rerun: Rerun
    spec_changes: list[SpecChange]
    shifted_columns: Sequence[str]
    alarms: list[Alarm]
    splits_alike: bool
    level: float

    def best(self) -> ExperimentDiff:
        """The best experiment of each version."""
        again = Side.best_of(self.rerun.results) if self.rerun.results else None
        return self._diff(self.new.best_experiment, Side.best_of(self.old), again, Side.best_of(self.new))

    def by_name(self, name: str) -> ExperimentDiff:
        """The experiment of this name in each version that has one."""
        old, again, new = (Side.named(each, name) for each in (self.old, self.rerun.results, self.new))
        return self._diff(name, old, again, new)

    def _diff(self, name: str, old: Side | None, on_new_data: Side | None, new: Side | None) -> ExperimentDiff:
        def of_both(value: Callable[[Side], object]) -> OldAndNew:
            return OldAndNew(old=old and value(old), new=new and value(new))

        def selected(field: str) -> OldAndNew:
            return of_both(lambda side: getattr(side.experiment.selected, field))

        between = on_new_data.experiment.selected.validation_cost if on_new_data else None
        of_data = effect_of_data(old, on_new_data, self.shifted_columns, self.level) if old and on_new_data else None
        return ExperimentDiff(
            **dict(self._never_better_under_alarm(self._effect_of_spec(on_new_data or old, new))),
            name=name,
            status=self._status(old.experiment if old else None, new.experiment if new else None),
            model=selected("model"),
            setting=selected("setting"),
            degree=selected("degree"),
            penalty=selected("penalty"),
            error=of_both(lambda side: words.typical_error(side.data, side.experiment).rmse),
            train_cost=selected("train_cost"),
            validation_cost=ValidationCosts(**dict(selected("validation_cost")), old_on_new_data=between),
            test_cost=selected("test_cost"),
            verdict=of_both(lambda side: side.experiment.verdict),
            findings=_finding_changes(old.experiment.findings if old else [], new.experiment.findings if new else []),
            data_effect=of_data and self._never_better_under_alarm(of_data),
        )

    def _effect_of_spec(self, old: Side | None, new: Side | None) -> Effect:
        if old is None or new is None:
            return Effect(reason="only one version has this experiment")
        if self.rerun.failure:
            return Effect(reason=self.rerun.failure)
        return effect_of_spec(old, new, splits_alike=self.splits_alike)

    def _never_better_under_alarm(self, effect: Effect) -> Effect:
        if self.alarms and effect.assessment == "better":
            return Effect(reason="a lower error on a target that has shifted, or that leaks, is no gain")
        return effect

    def _status(self, old: Experiment | None, new: Experiment | None) -> Status:
        if old is None or new is None:
            return "added" if new else "removed"
        edited = changes_under(self.spec_changes, [f"experiments.{new.name}"])
        same = old.name == new.name and not edited and _same_outcome(old, new, self.new.dataset.negligible_cost)
        return "unchanged" if same else "changed"


def _same_outcome(old: Experiment, new: Experiment, negligible: float) -> bool:
    before, after = old.selected, new.selected
    if (before.model, before.setting.keys(), old.verdict) != (after.model, after.setting.keys(), new.verdict):
        return False
    if response_of(old.model.transform).scale != response_of(new.model.transform).scale:
        return False
    costs = ("train_cost", "validation_cost", "test_cost")
    return (
        all(_is_close(before.setting[key], after.setting[key], 0) for key in before.setting)
        and all(_is_close(getattr(before, cost), getattr(after, cost), negligible) for cost in costs)
        and {finding.code for finding in old.findings} == {finding.code for finding in new.findings}
    )


def _same_samples(old: Experiment, new: Experiment) -> bool:
    """A calibration's samples change no cost, but they are its result."""
    before, after = (
        [cell for line in each.calibration.samples for cell in line.values()] if each.calibration else []
        for each in (old, new)
    )
    return len(before) == len(after) and all(
        _is_close(a, b, 0) if isinstance(a, float) and isinstance(b, float) else a == b
        for a, b in zip(before, after, strict=True)
    )


def _is_close(old: Number, new: Number, negligible: float) -> bool:
    if old is None or new is None:
        return old == new
    return math.isclose(old, new, rel_tol=MACHINE_DIFFERENCE, abs_tol=negligible)


def _finding_changes(old: list[Finding], new: list[Finding]) -> FindingChanges:
    old_codes = {finding.code for finding in old}
    new_codes = {finding.code for finding in new}
    return FindingChanges(
        added=[finding for finding in new if finding.code not in old_codes],
        removed=[finding for finding in old if finding.code not in new_codes],
    )
