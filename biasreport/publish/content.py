"""The site's own pages, made from the manifest alone."""

from collections import Counter

from biasreport.diff.content import ASSESSMENTS
from biasreport.publish.manifest import Entry, History, Manifest
from biasreport.report.chart import Axis, Chart, Mark
from biasreport.report.cost_charts import defined, wide_cost_axis
from biasreport.report.page import Block, Cell, Figures, Page, Paragraph, Rows, Section, Table
from biasreport.report.words import VERDICTS
from biasreport.results import Results
from biasreport.text import counted, listed, number


def _status(entry: Entry) -> Cell:
    verdict = VERDICTS[entry.verdict]
    return verdict if entry.passed else Cell(f"{verdict.text}; checks failed", tone="bad")


def index_page(manifest: Manifest) -> Page:
    titles = Counter(history.versions[-1].title for history in manifest.reports)

    def title(history: History) -> str:
        own = history.versions[-1].title
        return own if titles[own] == 1 or own == history.name else f"{own} ({history.name})"

    rows: Rows = [
        [
            Cell(title(history), f"{history.folder}/latest.html"),
            _status(history.versions[-1]),
            Cell(counted(len(history.versions), "version"), f"{history.folder}/index.html"),
            history.versions[-1].headline,
        ]
        for history in sorted(manifest.reports, key=lambda history: history.folder)
    ]
    return Page("Reports", [Section("", [Table(["Report", "Verdict", "History", "Latest answer"], rows, range(4))])])


def history_page(history: History) -> Page:
    versions, rows = history.versions, Rows()
    for n, entry in enumerate(versions, 1):
        change = (
            Cell(ASSESSMENTS[entry.assessment].text, f"{entry.folder}/diff.html") if entry.assessment else Cell("–")
        )
        report = Cell(f"Version {n}", f"{entry.folder}/report.html")
        rows.append(
            [
                report,
                change,
                _status(entry),
                entry.model,
                number(entry.validation_cost),
                number(entry.test_cost),
            ]
        )
    header = ["Report", "Against the one before", "Verdict", "Best model", "Validation cost", "Test cost"]
    blocks: list[Block] = [
        Paragraph(versions[-1].headline, "lead"),
        *_trend(history),
        Table(header, rows[::-1], range(4), 0),
    ]
    links = [Cell("All reports", "../index.html"), Cell("Latest version", "latest.html")]
    return Page(f"History of {versions[-1].title}", [Section("", blocks)], links=links)


def _trend(history: History) -> list[Block]:
    validation, test = (
        [getattr(entry, f"{part}_cost") for entry in history.versions] for part in ("validation", "test")
    )
    if len(costs := defined(validation)) < 2:
        return []
    x = range(1, len(validation) + 1)
    marks = [Mark("joined", x, y, role, role) for role, y in (("validation", validation), ("test", test)) if defined(y)]
    axis, clipped = wide_cost_axis(validation + test, min(costs))
    caption = f"The best validation cost went from {number(costs[0])} to {number(costs[-1])}.{clipped}"
    if any(entry.assessment == "not_comparable" for entry in history.versions):
        caption += " Not all versions were validated on the same rows."
    return [Figures([Chart("Cost by version", caption, Axis("Version", whole=True), axis, marks)])]


def exposure(results: Results, has_earlier: bool) -> str:
    """Which columns' values a reader of the pages gets."""
    dataset, parts = results.dataset, []
    numeric = [feature for feature in dataset.details if not feature.levels]
    if points := dataset.points:
        columns = [dataset.target, *(feature.name for feature in numeric if points.x and not feature.constant)]
        parts.append(f"the values of {listed(columns)} in {counted(len(points.y), 'row')}")
    if numeric:
        parts.append(f"the range of {listed((feature.name for feature in numeric), 100)}")
    if categorical := [feature.name for feature in dataset.details if feature.levels]:
        parts.append(f"the levels of {listed(categorical, 100)}")
    remedy = "To keep rows out, set `report: {points: false}`." if points else "No individual row is shown."
    if has_earlier and not points:
        remedy = "This version shows no individual row; earlier versions stay as they were."
    return f"The pages expose every column's name; {'; '.join(parts)}. {remedy}"
