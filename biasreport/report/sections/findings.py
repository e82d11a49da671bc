"""What the user should check: the findings, and the spec's own checks."""

from collections.abc import Sequence
from dataclasses import dataclass

from biasreport.report.page import Block, Cell, GroupBlock, Notice, PageSection, Rows, TableBlock, Tone
from biasreport.report.sections.advice import how_to_try
from biasreport.report.words import finding_heading
from biasreport.results import Experiment, Finding, Results
from biasreport.text import counted, listed

SHOWN_FIRST = 3
MOST_OTHERS_NAMED = 4

# These put the headline's error itself in doubt, so they stand above it.
BANNERS = ("target_leak", "grouped_rows", "ordered_rows", "pitfall")
# These only say what was done, so they come last.
ROUTINE = ("columns_skipped", "constant_feature", "gaps_filled", "rare_level", "rows_dropped")


@dataclass(frozen=True)
class ShownFinding:
    """A finding as the page says it: once, for the first experiment that has it, with the names of the others."""

    finding: Finding
    owner: Experiment | None  # None for a finding about the data
    others: Sequence[str] = ()

    def blocks(self, results: Results, command: Sequence[str] = ()) -> list[Block]:
        """The finding under its heading, and the command that follows its advice."""
        code = self.finding.code
        tone: Tone = "bad" if code in BANNERS else "" if code in ROUTINE else "warn"
        heading = finding_heading(code)
        if self.owner and len(results.experiments) > 1:
            also = f"; also {listed(self.others, MOST_OTHERS_NAMED)}" if self.others else ""
            heading += f" ({self.owner.name}{also})"
        notice = Notice(heading, self.finding.message, tone)
        if not self.finding.set:
            return [notice]
        steps = how_to_try(results, self.finding.set, command)
        return [notice, *steps] if command else [notice, GroupBlock("Try it", steps, folded=True)]


def _all_shown(results: Results) -> list[ShownFinding]:
    """The findings on the data, then the best experiment's, then those that only others have."""
    experiments = sorted(results.experiments, key=lambda each: each is not results.best)
    having: dict[str, list[Experiment]] = {}
    for experiment in experiments:
        for code in {finding.code for finding in experiment.findings}:
            having.setdefault(code, []).append(experiment)
    shown = [ShownFinding(finding, None) for finding in results.findings]
    for experiment in experiments:
        for finding in experiment.findings:
            first, *others = having[finding.code]
            if first is experiment:
                shown.append(ShownFinding(finding, experiment, [each.name for each in others]))
    return shown


def banners(results: Results, command: Sequence[str] = ()) -> list[Block]:
    """The findings that stand above the answer."""
    return _blocks(results, [each for each in _all_shown(results) if each.finding.code in BANNERS], command)


def all_below_banners(results: Results, command: Sequence[str]) -> list[Block]:
    """Every other finding, for the terminal."""
    return _blocks(results, _ranked(results), command)


def experiment_notices(results: Results, experiment: Experiment) -> list[Block]:
    """The findings that are shown for one experiment."""
    return _blocks(results, [each for each in _ranked(results) if each.owner is experiment])


def findings_section(results: Results) -> PageSection:
    """The findings on the data and on the best experiment. The first few are open, and the rest folded."""
    shown = [each for each in _ranked(results) if each.owner is None or each.owner is results.best]
    blocks = _blocks(results, shown[:SHOWN_FIRST])
    if rest := shown[SHOWN_FIRST:]:
        title = counted(len(rest), "more finding")
        blocks.append(GroupBlock(title, _blocks(results, rest), folded=True, is_printed=True))
    return PageSection("What should you check?", blocks, "findings", short=counted(len(shown), "finding"))


def _ranked(results: Results) -> list[ShownFinding]:
    """The findings that are not banners, the routine ones last."""
    others = [each for each in _all_shown(results) if each.finding.code not in BANNERS]
    return sorted(others, key=lambda each: each.finding.code in ROUTINE)


def _blocks(results: Results, shown: list[ShownFinding], command: Sequence[str] = ()) -> list[Block]:
    return [block for each in shown for block in each.blocks(results, command)]


def checks_section(results: Results) -> PageSection:
    """The outcome of each of the spec's `checks`."""
    outcomes = {True: Cell("Passed", tone="good"), False: Cell("Failed", tone="bad")}
    rows: Rows = [[outcomes[check.passed], check.experiment, check.message] for check in results.checks]
    blocks = [TableBlock(["Outcome", "Experiment", "Check"], rows, words=(0, 1, 2))] if rows else []
    return PageSection("Did the checks pass?", blocks, "checks", short="Checks")
