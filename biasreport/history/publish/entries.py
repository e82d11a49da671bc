"""What the manifest records of a version, and of its step from the one before."""

from biasreport.history.diff.changes.spec import may_change_a_cost
from biasreport.history.diff.effects.alarms import is_same_target
from biasreport.history.diff.records import AnyDiff, PartedDiff, parts_of_diff
from biasreport.history.diff.showing.sentences import gravest, in_brief
from biasreport.history.publish.manifest import Occasion, SiteVersion, Step
from biasreport.report import words
from biasreport.report.sections import parts
from biasreport.results import AnyResults, Results, parts_of
from biasreport.text import counted, listed


def targets_of(results: AnyResults) -> str:
    """The target's name, or those of several."""
    return results.dataset.target if isinstance(results, Results) else ", ".join(results.targets)


def site_version(results: AnyResults, folder: str, occasion: Occasion, step: Step | None = None) -> SiteVersion:
    """The manifest's entry for a version. A report with parts has a good fit only if they all have."""
    verdicts = [part.best.verdict for part in parts_of(results).values()]
    if isinstance(results, Results):
        best = results.best
        headline, model = words.headline(results), f"{best.name}: {words.short_model(best)}"
        error = words.typical_error(results.dataset, best).rmse
        validation_cost, test_cost = best.selected.validation_cost, best.selected.test_cost
    else:
        headline, model = parts.headline(results), counted(len(results.parts), "part")
        error = validation_cost = test_cost = None
    return SiteVersion(
        folder=folder,
        title=results.title,
        headline=headline,
        model=model,
        verdict=min(verdicts, key=lambda verdict: verdict == "good_fit"),
        passed=results.passed,
        error=error,
        validation_cost=validation_cost,
        test_cost=test_cost,
        occasion=occasion,
        step=step,
    )


def step_of(diff: AnyDiff, old: AnyResults, new: AnyResults) -> Step:
    """The manifest's summary of a diff. Of parts, the gravest change counts."""
    diffs = parts_of_diff(diff).values()
    alarms = [alarm for each in diffs for alarm in each.alarms]
    shift = next((alarm.message for alarm in alarms if alarm.code == "target_shifted"), None)
    return Step(
        assessment=gravest(each.best for each in diffs) if may_change_a_cost(diff.spec_changes) else None,
        data_assessment=gravest(each.best.data_effect for each in diffs if each.data_changed),
        alarm=alarms[0].code if alarms else None,
        target_change=_other_target(old, new) or shift,
        spec_changes=[in_brief(change) for change in diff.spec_changes],
        data_changes=_changes_of_parts(diff) if isinstance(diff, PartedDiff) else diff.data_changes,
    )


def _other_target(old: AnyResults, new: AnyResults) -> str | None:
    before, after = targets_of(old), targets_of(new)
    is_renamed = isinstance(old, Results) and isinstance(new, Results) and is_same_target(old, new)
    return None if before == after or is_renamed else f"The target was {before}, and is now {after}."


def _changes_of_parts(diff: PartedDiff) -> list[str]:
    named = {
        "parts added": diff.parts_added,
        "parts removed": diff.parts_removed,
        "parts not fitted": list(diff.failures),
        "data changed in": [name for name, part in diff.parts.items() if part.data_changed],
    }
    return [f"{label}: {listed(names)}" for label, names in named.items() if names]
