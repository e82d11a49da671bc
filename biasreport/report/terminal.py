"""A page as text for the terminal, without its figures."""

import shutil
import textwrap
import unicodedata

from biasreport.report.page import Block, Code, Facts, Group, Notice, Page, Paragraph, Table
from biasreport.text import one_line, printable


def as_text(page: Page) -> str:
    parts = [one_line(page.title)]
    for section in page.sections:
        badge = f": {section.badge.text}" if section.badge else ""
        parts += [one_line(section.title + badge), *map(_block, section.blocks)]
    return "\n\n".join(part for part in parts if part)


def _wrapped(text: str, indent: str = "") -> str:
    columns = min(shutil.get_terminal_size((10**4, 24)).columns, 10**4)  # a pipe gets whole lines
    width = columns if columns == 10**4 else min(columns, 120) - 1
    return textwrap.fill(
        one_line(text), width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def _block(block: Block) -> str:
    match block:
        case Paragraph():
            return _wrapped(block.text)
        case Notice():
            return _wrapped(f"{'! ' * (block.tone in ('warn', 'bad'))}{block.label}: {block.text}", "  ")
        case Facts():
            return "\n".join(
                one_line(f"{f.label}: {f.value}" + (f" ({f.detail})" if f.detail else "")) for f in block.facts
            )
        case Code():
            return textwrap.indent(printable(block.text), "    ")
        case Table():
            return _table(block)
        case Group():
            return "\n".join([one_line(block.title), *map(_block, block.blocks)])
    return ""


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else not unicodedata.combining(each) for each in text)


def _table(table: Table) -> str:
    rows = [list(table.header), *([one_line(cell.text) for cell in row] for row in table.cells)]
    widths = [min(max(map(_width, column)), 50) for column in zip(*rows, strict=True)]

    def padded(text: str, column: int) -> str:
        space = " " * (widths[column] - _width(text))
        return text + space if column in table.words else space + text

    lines = ("  ".join(padded(text, column) for column, text in enumerate(row)).rstrip() for row in rows)
    return "\n".join(("* " if n == table.marked else "  ") + line for n, line in enumerate(lines, -1))
