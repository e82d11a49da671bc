"""A page as text for the terminal, without its figures."""

import shutil
import textwrap
import unicodedata

from biasreport.report.page import (
    Beside,
    Block,
    Code,
    Fact,
    Facts,
    GroupBlock,
    Notice,
    Page,
    Paragraph,
    TableBlock,
    Tabs,
)
from biasreport.text import one_line, printable

WIDEST_TEXT = 120
WIDEST_COLUMN = 70


def as_text(page: Page) -> str:
    """The page's words and tables, wrapped to the terminal."""
    parts = [one_line(page.title)]
    for section in page.sections:
        badge = f": {section.badge.text}" if section.badge else ""
        parts.append(one_line(section.title + badge))
        parts += map(_block, section.blocks)
    return "\n\n".join(part for part in parts if part)


def _block(block: Block) -> str:
    match block:
        case Paragraph():
            return _wrapped(block.text)
        case Notice():
            alarm = "! " if block.tone in ("warn", "bad") else ""
            return _wrapped(f"{alarm}{block.label}: {block.text}", indent="  ")
        case Facts():
            return "\n".join(map(_fact, block.facts))
        case Code():
            return textwrap.indent(printable(block.text), "    ")
        case TableBlock():
            return _table(block)
        case GroupBlock():
            return "\n".join([one_line(block.title), *map(_block, block.blocks)])
        case Tabs():
            return _block(block.groups[0])
        case Beside():
            return "\n\n".join(map(_block, block.blocks))
    return ""


def _wrapped(text: str, indent: str = "") -> str:
    columns = shutil.get_terminal_size(fallback=(0, 0)).columns
    if not columns:  # a pipe gets whole lines
        return one_line(text)
    width = max(min(columns, WIDEST_TEXT) - 1, 1)
    return textwrap.fill(
        one_line(text), width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def _fact(fact: Fact) -> str:
    detail = f" ({fact.detail})" if fact.detail else ""
    return _wrapped(f"{fact.label}: {fact.value}{detail}", indent="  ")


def _columns_taken(text: str) -> int:
    letters = [letter for letter in text if not unicodedata.combining(letter)]
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in letters)


def _table(table: TableBlock) -> str:
    body = [[one_line(cell.text) for cell in row] for row in table.cells]
    columns = zip(table.header, *body, strict=True)
    widths = [min(max(map(_columns_taken, column)), WIDEST_COLUMN) for column in columns]

    def padded(text: str, column: int) -> str:
        space = " " * (widths[column] - _columns_taken(text))
        return text + space if column in table.words else space + text

    def line(row: list[str], *, is_marked: bool) -> str:
        cells = "  ".join(padded(text, column) for column, text in enumerate(row))
        return ("* " if is_marked else "  ") + cells.rstrip()

    lines = [line(row, is_marked=index == table.marked) for index, row in enumerate(body)]
    return "\n".join([line(list(table.header), is_marked=False), *lines])
