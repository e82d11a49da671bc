"""A page as plain data, which the HTML, Markdown and terminal forms all show. Every string in it is plain text."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal

from biasreport.report.chart import Chart, Mark

Tone = Literal["", "good", "bad", "warn"]
Rows = list[list["str | Cell"]]


@dataclass(frozen=True)
class Cell:
    """A few words that are a link, or a badge in the colour of their tone."""

    text: str
    link: str = ""
    tone: Tone = ""


@dataclass(frozen=True)
class Paragraph:
    """Running text. A lead is large, and an aside small."""

    kind: ClassVar[str] = "paragraph"
    text: str
    style: Literal["", "lead", "aside"] = ""


@dataclass(frozen=True)
class Fact:
    """A value that stands out, with what it is above it and a detail below."""

    label: str
    value: str
    detail: str = ""
    tone: Tone = ""


@dataclass(frozen=True)
class Facts:
    """A row of facts."""

    kind: ClassVar[str] = "facts"
    facts: Sequence[Fact]


@dataclass(frozen=True)
class Notice:
    """A message under a heading of a few words."""

    kind: ClassVar[str] = "notice"
    label: str
    text: str
    tone: Tone = "warn"


@dataclass(frozen=True)
class TableBlock:
    """Rows under a header. A narrow screen shows the first columns and scrolls to the rest."""

    kind: ClassVar[str] = "table"
    header: Sequence[str]
    rows: Sequence[Sequence[str | Cell]]
    words: Sequence[int] = (0,)  # the columns that hold words; the rest hold numbers
    marked: int | None = None  # the row that stands out
    is_copied: bool = False  # it gets a button that copies it for a document or a spreadsheet

    @cached_property
    def cells(self) -> list[list[Cell]]:
        """The rows, with plain text as cells too."""
        return [[cell if isinstance(cell, Cell) else Cell(cell) for cell in row] for row in self.rows]


@dataclass(frozen=True)
class Figures:
    """Charts, side by side where there is room."""

    kind: ClassVar[str] = "figures"
    charts: Sequence[Chart]


@dataclass(frozen=True)
class Code:
    """Text to copy as it is."""

    kind: ClassVar[str] = "code"
    text: str
    language: str = ""


@dataclass(frozen=True)
class GroupBlock:
    """Blocks under a small heading, which may fold away."""

    kind: ClassVar[str] = "group"
    title: str
    blocks: Sequence["Block"]
    folded: bool = False
    anchor: str = ""
    badge: Cell | None = None
    is_printed: bool = False  # even while it is folded


@dataclass(frozen=True)
class Tabs:
    """The same thing in several forms, of which the reader picks one by its title."""

    kind: ClassVar[str] = "tabs"
    groups: Sequence[GroupBlock]  # at most four


@dataclass(frozen=True)
class Beside:
    """Blocks with a chart at their side, or beneath them on a narrow screen."""

    kind: ClassVar[str] = "beside"
    blocks: Sequence["Block"]
    chart: Chart


@dataclass(frozen=True)
class Slider:
    """A control that steps through some values."""

    label: str
    values: Sequence[str]
    start: int


@dataclass(frozen=True)
class Scene:
    """What is shown at one position of the sliders."""

    marks: Sequence[Sequence[Mark]]  # for each chart, what replaces its marks that move
    values: Sequence[str]  # for each fact


@dataclass(frozen=True)
class Sliders:
    """Charts and facts that sliders change. Where no script runs, they stay as they start."""

    kind: ClassVar[str] = "sliders"
    sliders: Sequence[Slider]
    facts: Sequence[Fact]
    charts: Sequence[Chart]
    scenes: Mapping[tuple[int, ...], Scene]  # by each slider's position


Block = Paragraph | Facts | Notice | TableBlock | Figures | Code | GroupBlock | Tabs | Beside | Sliders


def figures(charts: Sequence[Chart]) -> list[Block]:
    """The charts as a block, if there are any."""
    return [Figures(charts)] if charts else []


def beside(blocks: Sequence[Block], charts: Sequence[Chart]) -> list[Block]:
    """The blocks with the first chart at their side, if there is one."""
    return [Beside(blocks, charts[0])] if charts else list(blocks)


@dataclass(frozen=True)
class PageSection:
    """Blocks under a heading. One with a `short` title is listed in the page's menu."""

    title: str
    blocks: Sequence[Block]
    anchor: str = ""
    badge: Cell | None = None
    short: str = ""


@dataclass(frozen=True)
class Page:
    """A whole report, diff or page of a site."""

    title: str
    sections: Sequence[PageSection]
    description: str = ""
    links: Sequence[Cell] = ()  # to other pages

    @property
    def charts(self) -> list[Chart]:
        """Every chart on the page, in order."""
        return [chart for section in self.sections for chart in _charts_in(section.blocks)]


def _charts_in(blocks: Sequence[Block]) -> Iterator[Chart]:
    for block in blocks:
        match block:
            case Figures() | Sliders():
                yield from block.charts
            case GroupBlock():
                yield from _charts_in(block.blocks)
            case Tabs():
                yield from _charts_in(block.groups)
            case Beside():
                yield from _charts_in(block.blocks)
                yield block.chart
