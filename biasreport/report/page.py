"""A page as plain data, which the HTML, Markdown and text templates all render. Every string in it is plain text."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from biasreport.report.chart import Chart

Tone = Literal["", "good", "bad", "warn"]
Rows = list[list["str | Cell"]]


@dataclass(frozen=True)
class Cell:
    text: str
    link: str = ""
    tone: Tone = ""


@dataclass(frozen=True)
class Paragraph:
    text: str
    style: Literal["", "lead", "aside"] = ""
    kind: str = "paragraph"


@dataclass(frozen=True)
class Fact:
    label: str
    value: str
    detail: str = ""
    tone: Tone = ""


@dataclass(frozen=True)
class Facts:
    facts: Sequence[Fact]
    kind: str = "facts"


@dataclass(frozen=True)
class Notice:
    label: str
    text: str
    tone: Tone = "warn"
    kind: str = "notice"


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str | Cell]]
    words: Sequence[int] = (0,)  # the columns that hold words; the rest hold numbers
    marked: int | None = None
    kind: str = "table"

    @property
    def cells(self) -> list[list[Cell]]:
        return [[cell if isinstance(cell, Cell) else Cell(cell) for cell in row] for row in self.rows]


@dataclass(frozen=True)
class Figures:
    charts: Sequence[Chart]
    kind: str = "figures"


@dataclass(frozen=True)
class Code:
    text: str
    language: str = ""
    kind: str = "code"


@dataclass(frozen=True)
class Group:
    """Blocks under a small heading, which may fold away."""

    title: str
    blocks: Sequence["Block"]
    folded: bool = False
    kind: str = "group"


Block = Paragraph | Facts | Notice | Table | Figures | Code | Group


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
    anchor: str = ""
    badge: Cell | None = None


@dataclass(frozen=True)
class Page:
    title: str
    sections: Sequence[Section]
    description: str = ""
    links: Sequence[Cell] = field(default_factory=list)

    @property
    def charts(self) -> list[Chart]:
        blocks = (block for section in self.sections for block in section.blocks)
        return [chart for block in blocks if isinstance(block, Figures) for chart in block.charts]
