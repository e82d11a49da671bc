"""The page of a report with parts: all of them side by side, and then each as it would stand alone."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

from biasreport.report.chart import Chart
from biasreport.report.content import report_page, summary_page
from biasreport.report.page import (
    Beside,
    Block,
    Cell,
    Figures,
    GroupBlock,
    Page,
    PageSection,
    Paragraph,
    Sliders,
    TableBlock,
    Tabs,
)
from biasreport.report.sections import calibration, parts
from biasreport.results import AnyResults, PartedResults, Results
from biasreport.results.parts import MOST_PARTS_DRAWN

PRINTED = ("findings", "standards", "coefficients")  # the anchors of a part's folded sections that are printed
IN_BRIEF = f"Only the first {MOST_PARTS_DRAWN} parts have figures. To see another's, run it alone."


def page_of(results: AnyResults, own_file: str = "report.html") -> Page:
    """The whole report. `own_file` is what its commands call it."""
    if not isinstance(results, PartedResults):
        return report_page(results, own_file)
    sections = [parts.overview_section(results), parts.coefficients_section(results)]
    for n, (name, part) in enumerate(results.parts.items()):
        anchor = parts.anchor_of(n)
        blocks = _in_full(report_page(part, own_file), name, anchor) if n < MOST_PARTS_DRAWN else _in_brief(part)
        sections.append(PageSection(parts.heading(results, name), blocks, anchor))
    return Page(results.title, [section for section in sections if section.blocks], results.description or "")


def summary_of(results: AnyResults, command: Sequence[str] = ()) -> Page:
    """What the terminal shows. `command` is the one that made the results."""
    if not isinstance(results, PartedResults):
        return summary_page(results, command)
    return Page(results.title, [PageSection("", parts.overview(results))])


def _in_full(page: Page, part: str, anchor: str) -> list[Block]:
    """Its first screen, and its other sections folded."""
    opening, *others = page.sections
    folded = [
        GroupBlock(each.title, each.blocks, True, each.anchor, each.badge, is_printed=each.anchor in PRINTED)
        for each in others
    ]
    return _within([GroupBlock("", opening.blocks, anchor=opening.anchor), *folded], part, anchor)


def _in_brief(part: Results) -> list[Block]:
    (summary,) = summary_page(part).sections
    return [*summary.blocks, *calibration.tables_to_file(part), Paragraph(IN_BRIEF, "aside")]


def _within(content: Any, part: str, anchor: str) -> Any:
    """The same blocks with their figures, their anchors and the links to those, under a part's own."""
    if isinstance(content, list):
        return [_within(each, part, anchor) for each in content]
    if isinstance(content, Chart):
        return replace(content, part=part)
    if isinstance(content, Cell):
        return replace(content, link=content.link.replace("#", f"#{anchor}-"))
    if not isinstance(content, GroupBlock | Tabs | Beside | TableBlock | Figures | Sliders):
        return content
    changed = {field.name: _within(getattr(content, field.name), part, anchor) for field in fields(content)}
    if changed.get("anchor"):
        changed["anchor"] = f"{anchor}-{changed['anchor']}"
    return replace(content, **changed)
