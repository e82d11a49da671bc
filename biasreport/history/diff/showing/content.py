"""A diff as a page."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from biasreport.history.diff.compare import shared_parts
from biasreport.history.diff.records import AnyDiff, Diff, ExperimentDiff, FindingChanges, PartedDiff, SpecChange
from biasreport.history.diff.showing.figures import old_against_new, searches
from biasreport.history.diff.showing.sentences import ALARMS, ASSESSMENTS, about, errors, outcome
from biasreport.history.diff.showing.shift_figures import shifted_columns
from biasreport.history.diff.side import Side
from biasreport.report import words
from biasreport.report.page import Block, Cell, Figures, Notice, Page, PageSection, Paragraph, Rows, TableBlock
from biasreport.report.sections.answer import disagreement, failed_checks
from biasreport.report.spec_text import inline
from biasreport.results import AnyResults, Results, parts_of, rmse
from biasreport.text import listed, number

ABSENT = "–"
LONGEST_WHOLE_LIST = 160  # characters; of a longer list, only the entries that differ are shown
MOST_PARTS_IN_FULL = 12
IDENTICAL = "The two versions are identical: the same spec, data and results."


def diff_page(diff: AnyDiff, old: AnyResults, new: AnyResults, title: str, links: Sequence[Cell] = ()) -> Page:
    """The gate's word if it was asked, the answer, what changed, and then each experiment or part that changed."""
    if isinstance(diff, PartedDiff):
        opening, *others = _sections_of_parts(diff, old, new)
    else:
        opening, *others = _sections(diff, parts_of(old)[""], parts_of(new)[""])
    blocks = [*opening.blocks, *(Notice("Note", note) for note in diff.notes)]
    if diff.identical:
        blocks.insert(0, Paragraph(IDENTICAL, "lead"))
    if diff.gate:
        blocks.append(Paragraph(title, "aside"))
        title = f"Gate {'passed' if diff.gate.passed else 'failed'}: {diff.gate.reason}"
    return Page(title, [replace(opening, blocks=blocks), *(each for each in others if each.blocks)], links=links)


def _sections(diff: Diff, old: Results, new: Results) -> list[PageSection]:
    changes = [*_spec_table(diff.spec_changes), *_data_and_findings(diff)]
    sections = [
        PageSection(f"Typical error {errors(diff.best)}", _answer(diff, new), badge=outcome([diff.best], diff.alarms)),
        PageSection("What changed" if changes else "", [*changes, _charts(diff, old, new)]),
    ]
    changed = (each for each in diff.experiments if each.status != "unchanged")
    return sections + [_experiment_section(diff, each, old, new) for each in changed]


def _sections_of_parts(diff: PartedDiff, old: AnyResults, new: AnyResults) -> list[PageSection]:
    """The parts side by side, those in trouble first."""
    badges = {name: outcome([part.best], part.alarms) for name, part in diff.parts.items()}
    names = sorted(badges, key=lambda name: badges[name].tone != "bad")
    rows: Rows = [[name, badges[name], errors(diff.parts[name].best)] for name in names]
    blocks: list[Block] = [Notice(f"Not fitted: {name}", reason, "bad") for name, reason in diff.failures.items()]
    blocks += [TableBlock(["Part", "Change", "Typical error"], rows, words=(0, 1, 2))] if rows else []
    others = {"Parts added": diff.parts_added, "Parts removed": diff.parts_removed}
    blocks += [Notice(label, f"{listed(parts)}.") for label, parts in others.items() if parts]
    alarms = [alarm for part in diff.parts.values() for alarm in part.alarms]
    badge = outcome([part.best for part in diff.parts.values()], alarms) if rows else ASSESSMENTS["not_comparable"]
    sections = [
        PageSection("Typical error by part", blocks, badge=ASSESSMENTS["worse"] if diff.failures else badge),
        PageSection("What changed", _spec_table(diff.spec_changes)),
    ]
    old_names = shared_parts(old, new)
    for name in [name for name in names if not diff.parts[name].identical][:MOST_PARTS_IN_FULL]:
        part, before, after = diff.parts[name], parts_of(old)[old_names[name]], parts_of(new)[name]
        own = [*_answer(part, after), *_data_and_findings(part), _charts(part, before, after)]
        sections.append(PageSection(name, own, badge=badges[name]))
    return sections


def _answer(diff: Diff, new: Results) -> list[Block]:
    blocks: list[Block] = [Notice(ALARMS[alarm.code].text, alarm.message, "bad") for alarm in diff.alarms]
    models, names = diff.best.model, diff.best_experiment
    if models.old != models.new:
        families = f"{words.step_name(models.old)} to {words.step_name(models.new)}"
        blocks.append(Paragraph(f"The model's family changed from {families}.", "lead"))
    if names.old != names.new:
        blocks.append(Paragraph(f"The best experiment was {names.old}, and is now {names.new}."))
    blocks += [*_causes(diff, diff.best), *disagreement(new.best), *failed_checks(new)]
    unchanged = [experiment.name for experiment in diff.experiments if experiment.status == "unchanged"]
    if unchanged and not diff.identical:
        blocks.append(Paragraph(f"Unchanged: {listed(unchanged)}.", "aside"))
    return blocks


def _causes(diff: Diff, experiment: ExperimentDiff) -> list[Block]:
    """What the data did and what the spec did, where each did anything."""
    causes = {"The data" if diff.data_changed else "This release": experiment.data_effect, "The spec": experiment}
    blocks: list[Block] = []
    for cause, effect in causes.items():
        if effect is None or effect.change == 0 or diff.identical or (diff.alarms and effect.change is None):
            continue
        badge = ASSESSMENTS[effect.assessment]
        blocks.append(Notice(f"{cause}, {badge.text.lower()}", about(effect), badge.tone))
    return blocks


def _charts(diff: Diff, old: Results, new: Results) -> Figures:
    is_shifted = any(alarm.code == "target_shifted" for alarm in diff.alarms)
    columns = dict.fromkeys([new.dataset.target, *diff.shifted_columns] if is_shifted else diff.shifted_columns)
    models = old_against_new(Side.best_of(old), Side.best_of(new))
    return Figures([*shifted_columns(old.dataset, new.dataset, list(columns)), *models])


def _spec_table(changes: list[SpecChange]) -> list[Block]:
    rows = [[change.key, *_both_values(change)] for change in changes]
    return [TableBlock(["Spec key", "Old", "New"], rows, words=(0, 1, 2))] if rows else []


def _data_and_findings(diff: Diff) -> list[Block]:
    in_data = [Notice("Data changed", "; ".join(diff.data_changes) + ".")] if diff.data_changes else []
    return [*in_data, *_findings(diff.findings)]


def _both_values(change: SpecChange) -> list[str]:
    """The old and the new value as text. A long list is shortened, but nothing that differs is left out."""
    old, new = change.old, change.new
    whole = [ABSENT if value is None else inline(value) for value in (old, new)]
    if not isinstance(old, list) or not isinstance(new, list) or max(map(len, whole)) <= LONGEST_WHOLE_LIST:
        return whole
    shortened = [_entries_beyond(old, new), _entries_beyond(new, old)]
    return whole if shortened[0] == shortened[1] else shortened


def _entries_beyond(entries: list[Any], others: list[Any]) -> str:
    shared = set(map(inline, others))
    own = [entry for entry in entries if inline(entry) not in shared]
    in_both = len(entries) - len(own)
    if not in_both:
        return inline(own)
    return f"{inline(own)} and {in_both:,} that both have" if own else f"only the {in_both:,} that both have"


def _findings(findings: FindingChanges) -> list[Block]:
    blocks: list[Block] = [
        Notice(f"New finding. {words.finding_heading(finding.code)}", finding.message) for finding in findings.added
    ]
    if gone := dict.fromkeys(words.finding_heading(finding.code) for finding in findings.removed):
        blocks.append(Notice("No longer found", f"{'. '.join(gone)}.", "good"))
    return blocks


def _experiment_section(diff: Diff, experiment: ExperimentDiff, old: Results, new: Results) -> PageSection:
    name = experiment.name
    before, after = Side.named(old, name), Side.named(new, name)
    blocks: list[Block] = [_table(experiment, before, after), *_findings(experiment.findings)]
    if before is None or after is None:
        return PageSection(name, blocks, badge=Cell(experiment.status.capitalize(), tone="warn"))
    charts = searches(before, after)
    was_told_above = name == diff.best_experiment.old == diff.best_experiment.new
    if not was_told_above:
        blocks = [*_causes(diff, experiment), *blocks]
        charts = [old_against_new(before, after)[0], *charts]
    return PageSection(name, [*blocks, Figures(charts)], badge=outcome([experiment], diff.alarms))


def _table(experiment: ExperimentDiff, old: Side | None, new: Side | None) -> TableBlock:
    sides = (old, new)
    rows = [
        ["Model", *(words.short_model(side.experiment) if side else ABSENT for side in sides)],
        ["Typical error", number(experiment.error.old), number(experiment.error.new)],
    ]
    costs = {"Training": experiment.train_cost, "Validation": experiment.validation_cost, "Test": experiment.test_cost}
    for part, pair in costs.items():
        if pair.old is not None or pair.new is not None:
            rows.append([f"{part} RMSE", number(rmse(pair.old)), number(rmse(pair.new))])
    rows.append(["Verdict", *(words.VERDICTS[side.experiment.verdict].text if side else ABSENT for side in sides)])
    return TableBlock(["Selected", "Old", "New"], rows, words=(0, 1, 2))
