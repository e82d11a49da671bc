"""What a sheet's XML says beyond its values: hidden rows, merged cells, formulas without a result, and its dates."""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO
from xml.etree import ElementTree

Place = tuple[int, int]  # a row and a column, counted from 0

_BYTES_AT_A_TIME = 2**22
_HIDDEN_ROW = re.compile(rb"""<(?:\w+:)?row\s[^>]*\bhidden=["'](?:1|true)[^>]*(?<!/)>""")  # not an empty one
_MERGED_RANGE = re.compile(rb"""mergeCell\s+ref=["']([A-Z]+\d+):([A-Z]+\d+)""")
_FORMULA = re.compile(
    rb"""<(?:\w+:)?c\s(?P<attributes>[^>]*)> \s* <(?:\w+:)?f\b (?:[^>]*/> | [^>]*>[^<]*</[^>]*>) \s*
    (?P<result_tag><(?:\w+:)?v\b[^>]*> (?P<result>[^<]*))?""",
    re.VERBOSE,
)
_NEGATIVE = re.compile(rb"""\br=["']([A-Z]+\d+)[^>]*>(?:<f\b[^<]*(?:</f>)?)?<v>(-\d[\d.]*(?:[eE][-+]?\d+)?)<""")
_REFERENCE = re.compile(rb"""\br=["']([A-Z]+\d+)""")
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"


@dataclass
class SheetMarks:
    """What the values of a sheet do not show."""

    hidden_rows: int = 0
    merged: list[tuple[Place, Place]] = field(default_factory=list)  # the first and the last cell of each range
    uncalculated: list[Place] = field(default_factory=list)
    date_systems: tuple[int, ...] = (1900, 1904)  # the years from which its dates may count
    negative: dict[Place, float] = field(default_factory=dict)  # only from 1904 can a time of day be negative


def read_marks(path: Path, sheet: str) -> SheetMarks | None:
    """Reads the marks of a sheet in an xlsx or ods file. None for the binary formats."""
    if not zipfile.is_zipfile(path):
        return None
    with zipfile.ZipFile(path) as archive:
        if "xl/workbook.xml" in archive.namelist():
            return _xlsx_marks(archive, sheet)
        return _ods_marks(archive, sheet) if "content.xml" in archive.namelist() else None


def _xlsx_marks(archive: zipfile.ZipFile, sheet: str) -> SheetMarks:
    """Searches the bytes, since parsing the XML of a large sheet would take longer than all the rest."""
    workbook = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    marks = SheetMarks(date_systems=(1904 if _is_set(workbook, "workbookPr", "date1904") else 1900,))
    zeros = []
    has_other_results = False
    with archive.open(_member_of(archive, workbook, sheet)) as file:
        for xml in _whole_rows(file):
            marks.hidden_rows += len(_HIDDEN_ROW.findall(xml))
            marks.merged += [(_place(first), _place(last)) for first, last in _MERGED_RANGE.findall(xml)]
            if 1904 in marks.date_systems:
                marks.negative |= {_place(cell): float(value) for cell, value in _NEGATIVE.findall(xml)}
            for formula in _FORMULA.finditer(xml):
                reference = _REFERENCE.search(formula["attributes"])
                result = (formula["result"] or b"").strip()
                is_empty_text = formula["result_tag"] and b"str" in formula["attributes"]
                if reference and result == b"0":
                    zeros.append(reference[1])
                elif reference and not result and not is_empty_text:
                    marks.uncalculated.append(_place(reference[1]))
                else:
                    has_other_results = True
    # XlsxWriter saves 0 as every result, and asks for a calculation when the workbook is opened.
    if _is_set(workbook, "calcPr", "fullCalcOnLoad") and not has_other_results:
        marks.uncalculated += map(_place, zeros)
    return marks


def _is_set(workbook: ElementTree.Element, element: str, attribute: str) -> bool:
    return any(each.get(attribute) in ("1", "true") for each in workbook.iterfind(f"{{*}}{element}"))


def _member_of(archive: zipfile.ZipFile, workbook: ElementTree.Element, sheet: str) -> str:
    entry = next(each for each in workbook.iterfind("{*}sheets/{*}sheet") if each.get("name") == sheet)
    link = next(value for key, value in entry.items() if key.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
    member = posixpath.normpath(posixpath.join("/xl", target)).lstrip("/")
    return next(name for name in archive.namelist() if name.replace("\\", "/").lower() == member.lower())


def _whole_rows(file: IO[bytes]) -> Iterator[bytes]:
    rest = b""
    while xml := file.read(_BYTES_AT_A_TIME):
        rows, end_tag, rest = (rest + xml).rpartition(b"row>")
        yield rows + end_tag
    yield rest


def _place(reference: bytes) -> Place:
    """Gives (6, 1) for B7."""
    letters = reference.rstrip(b"0123456789")
    column = 0
    for letter in letters:
        column = 26 * column + letter - ord("A") + 1
    return int(reference[len(letters) :]) - 1, column - 1


def _ods_marks(archive: zipfile.ZipFile, sheet: str) -> SheetMarks:
    marks = SheetMarks()
    tables = ElementTree.fromstring(archive.read("content.xml")).iter(f"{_TABLE}table")
    table = next(each for each in tables if each.get(f"{_TABLE}name") == sheet)
    row = 0
    for line in table.iter(f"{_TABLE}table-row"):
        column = 0
        for cell in line:
            last = row + _count(cell, "rows-spanned") - 1, column + _count(cell, "columns-spanned") - 1
            if last != (row, column):
                marks.merged.append(((row, column), last))
            if cell.get(f"{_TABLE}formula") and not cell.get(_VALUE_TYPE) and not len(cell):
                marks.uncalculated.append((row, column))
            column += _count(cell, "columns-repeated")
        if line.get(f"{_TABLE}visibility") in ("collapse", "filter") and any(map(len, line)):
            marks.hidden_rows += _count(line, "rows-repeated")
        row += _count(line, "rows-repeated")
    return marks


def _count(element: ElementTree.Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))
