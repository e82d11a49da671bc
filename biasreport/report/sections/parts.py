"""The parts side by side: what each one reached, what went wrong where, and their coefficients."""

from collections import defaultdict

from biasreport.report import words
from biasreport.report.charts.parts import errors_by_part, fits_by_part
from biasreport.report.page import Block, Cell, Notice, PageSection, Paragraph, Rows, TableBlock, figures
from biasreport.report.sections import calibration
from biasreport.report.sections.answer import failed_checks
from biasreport.report.sections.findings import BANNERS, ROUTINE
from biasreport.report.terms import TermNames
from biasreport.results import Coefficient, PartedResults, Results
from biasreport.text import counted, from_to, listed, number

MOST_FAILURES_SAID = 10
MOST_TERMS_SIDE_BY_SIDE = 8
MOST_TARGETS_DRAWN = 6


def anchor_of(position: int) -> str:
    """Where on the page the part at this position is."""
    return f"part-{position + 1}"


def heading(results: PartedResults, name: str) -> str:
    """A part's name, with the columns that its levels are of."""
    key, label = results.part_keys[name], results.parts[name].dataset.label
    said = [f"{label(column)} {level}" for column, level in zip(results.by, key.levels, strict=True)]
    return ", ".join([*said, label(key.target)] if len(results.targets) > 1 or not said else said)


def overview_section(results: PartedResults) -> PageSection:
    """The first screen. Only parts of one target share a figure, since only they share its units."""
    charts = []
    for target in results.targets[:MOST_TARGETS_DRAWN]:
        alike = {name: part for name, part in results.parts.items() if results.part_keys[name].target == target}
        charts += [*fits_by_part(alike), *errors_by_part(alike)] if len(alike) > 1 else []
    return PageSection("", [*overview(results), *figures(charts)], "answer")


def overview(results: PartedResults) -> list[Block]:
    """A row for each part, between what must be read first and what should be checked."""
    checks = [each for name, part in results.parts.items() for each in failed_checks(part, f"Check failed in {name}")]
    return [*_failures(results), *checks, Paragraph(headline(results), "lead"), _table(results), *_findings(results)]


def headline(results: PartedResults) -> str:
    """How many parts there are, and their verdicts."""
    each = [*results.by, "target"] if len(results.targets) > 1 or not results.by else results.by
    verdicts = [part.best.verdict for part in results.parts.values()]
    counts = [f"{cell.text}: {verdicts.count(code)}." for code, cell in words.VERDICTS.items() if code in verdicts]
    return " ".join([f"{counted(len(results.part_keys), 'part')}, one for each {' and '.join(each)}.", *counts])


def _failures(results: PartedResults) -> list[Block]:
    parts_with_reason = defaultdict(list)
    for name, reason in results.failures.items():
        parts_with_reason[reason].append(name)
    failures = list(parts_with_reason.items())
    if others := [name for _, names in failures[MOST_FAILURES_SAID:] for name in names]:
        failures[MOST_FAILURES_SAID:] = [("results.json has their reasons, under `failures`.", others)]
    return [Notice(f"Not fitted: {listed(names)}", words.capitalised(reason), "bad") for reason, names in failures]


def _table(results: PartedResults) -> TableBlock:
    columns = [_columns(part) for part in results.parts.values()]
    rows: Rows = [
        [Cell(name, f"#{anchor_of(n)}"), words.VERDICTS[part.best.verdict], *own.values()]
        for n, ((name, part), own) in enumerate(zip(results.parts.items(), columns, strict=True))
    ]
    header = ["Part", "Verdict", *columns[0]]
    return TableBlock(header, rows, words=(0, 1, header.index("Model")))


def _columns(part: Results) -> dict[str, str]:
    best = part.best
    model = words.short_model(best) if len(part.experiments) == 1 else f"{best.name}: {words.short_model(best)}"
    if best.calibration:
        return {"Model": model} | calibration.key_figures(best, best.calibration)
    error = words.typical_error(part.dataset, best)
    interval = from_to(*error.interval, error.digits) if error.interval else number(None)
    rows = f"{part.dataset.rows.used:,}"
    return {"Typical error": number(error.rmse, error.digits), "95% interval": interval, "Rows": rows, "Model": model}


def _findings(results: PartedResults) -> list[Block]:
    parts_with_code = defaultdict(list)
    for name, part in results.parts.items():
        for code in dict.fromkeys(each.code for each in [*part.findings, *part.best.findings]):
            parts_with_code[code].append(name)
    notices: list[Block] = []
    for code, names in sorted(parts_with_code.items(), key=lambda each: (each[0] not in BANNERS, each[0] in ROUTINE)):
        where = "every part" if len(names) == len(results.parts) else listed(names)
        notices.append(Notice(words.finding_heading(code), f"In {where}.", "" if code in ROUTINE else "warn"))
    if results.rows_without_part:
        lacking = " or ".join([*results.by, *(["`dataset.where`"] if "where" in results.spec["dataset"] else [])])
        text = f"Left out {counted(results.rows_without_part, 'row')} without a value for {lacking}."
        notices.append(Notice("Some rows have no part", text))
    if results.samples_without_part:
        text = f"Left out {counted(results.samples_without_part, 'row')} of the samples, whose part has no curve."
        notices.append(Notice("Some samples have no part", text))
    return notices


def coefficients_section(results: PartedResults) -> PageSection:
    """A table for each set of terms that some parts share, if those are few."""
    tables: dict[tuple[str, ...], Rows] = defaultdict(list)
    for name, part in results.parts.items():
        names = TermNames(part.dataset, part.best)
        own = [*names.in_order(part.best.selected.coefficients), *part.best.selected.quantities]
        if 0 < len(own) <= MOST_TERMS_SIDE_BY_SIDE:
            tables[tuple(names.label(each.term) for each in own)].append([name, *map(_with_error, own)])
    blocks: list[Block] = [TableBlock(["Part", *terms], rows, is_copied=True) for terms, rows in tables.items()]
    if blocks:
        note = "Each with its standard error, where it has one. A part's own section has all the digits."
        advice = " To give every part the same terms, name a `degree` or a `curve`." if len(blocks) > 1 else ""
        blocks.append(Paragraph(note + advice, "aside"))
    return PageSection("How do their coefficients compare?", blocks, "coefficients")


def _with_error(coefficient: Coefficient) -> str:
    if coefficient.standard_error is None:
        return number(coefficient.value)
    return f"{number(coefficient.value)} ± {number(coefficient.standard_error, 2)}"
