"""What a sheet shows its user is what is read."""

import shutil
import struct
import subprocess
import zipfile
from datetime import date, time, timedelta

import openpyxl
import pytest
from odf import opendocument, table, text
from openpyxl.utils.datetime import CALENDAR_MAC_1904, CALENDAR_WINDOWS_1900
from pytest import approx
from read_back import read_file, refusal
from workbench import write

import biasreport

ROWS = [["x", "y"], [1.5, 4], [2.25, 5], [3.125, 7], [4.5, 9]]


def book_of(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def read(book, wanted=("y",)):
    book.save("book.xlsx")
    return read_file("book.xlsx", wanted)


def test_merged_cells_fill_their_range():
    book = book_of([["Bench log"], ["site", "Sensor"], [None, "x", "y"], *[["ab"[n // 2], n, 2 * n] for n in range(4)]])
    for cells in ("A1:C1", "A2:A3", "B2:C2", "A4:A5", "A6:A7", "B6:B7"):
        book.active.merge_cells(cells)
    found = read(book)
    assert found.columns == {"site": list("aabb"), "x": [0, 1, 2, 2], "y": [0, 2, 4, 6]} and found.lines == [4, 5, 6, 7]


def test_merged_and_hidden_rows_of_an_open_document():
    book, sheet = opendocument.OpenDocumentSpreadsheet(), table.Table(name="Data")
    for n, row in enumerate(ROWS):
        sheet.addElement(line := table.TableRow(visibility="collapse" if n == 4 else "visible"))
        for position, value in enumerate(row):
            if (n, position) == (2, 0):
                line.addElement(table.CoveredTableCell())
                continue
            span = 2 if (n, position) == (1, 0) else 1
            line.addElement(cell := table.TableCell(valuetype="string", numberrowsspanned=span))
            cell.addElement(text.P(text=str(value)))
    book.spreadsheet.addElement(sheet)
    book.save("book.ods")
    found = read_file("book.ods")
    assert found.columns["x"] == [1.5, 1.5, 3.125, 4.5] and "1 hidden row" in found.skipped


def test_hidden_rows_are_read_and_mentioned():
    book = book_of(ROWS)
    book.active.row_dimensions[3].hidden = book.active.row_dimensions[4].hidden = True
    found = read(book)
    assert found.columns["y"] == [4, 5, 7, 9] and "2 hidden rows" in found.skipped


@pytest.mark.parametrize("number_format", ["[h]:mm:ss", "h:mm"])
@pytest.mark.parametrize(
    "epoch, days",
    [
        (CALENDAR_WINDOWS_1900, [0.25, 0.999, 1, 1.25, 30.5, 61.5, 400.25]),
        (CALENDAR_WINDOWS_1900, [1, 1.25, 30.5]),
        (CALENDAR_MAC_1904, [-1.25, -0.25, 0.25, 0.999, 1, 1.25, 30.5, 60.5, 400.25]),
        (CALENDAR_MAC_1904, [1, 1.25, 30.5]),
    ],
)
def test_times_past_a_day(number_format, epoch, days):
    book = book_of([["x", "y"], *[[each, -1] for each in days]])
    book.epoch = epoch
    for (cell,) in book.active.iter_rows(min_row=2, max_col=1):
        cell.number_format = number_format
    assert read(book).columns["x"] == approx(days)


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice writes the file")
def test_negative_times_in_xls(tmp_path):
    days = [-1.25, -0.25, 0.25, 1.25]
    book = book_of([["x", "y"], *[[each, -1] for each in days]])
    book.epoch = CALENDAR_MAC_1904
    for (cell,) in book.active.iter_rows(min_row=2, max_col=1):
        cell.number_format = "h:mm"
    book.save("book.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run(
        ["soffice", profile, "--headless", "--convert-to", "xls", "book.xlsx"], check=True, capture_output=True
    )
    assert read_file("book.xls").columns == {"x": days, "y": [-1] * 4}


def save_xlsb(counts_from_1904, days):
    """Saves book.xlsb with the fewest records that a reader needs: a column of times, beside one of numbers."""

    def record(kind, content=b""):
        return bytes([kind] if kind < 128 else [kind % 128 + 128, kind // 128]) + bytes([len(content)]) + content

    def text(words):
        return struct.pack("<I", len(words)) + words.encode("utf-16-le")

    def row(n, day):
        cells = record(5, struct.pack("<IId", 0, 1, day)) + record(5, struct.pack("<IId", 1, 0, n))
        return record(0, struct.pack("<I", n) + bytes(13)) + cells

    h_mm = 20
    formats = b"".join(record(47, struct.pack("<HH", 0, each) + bytes(12)) for each in (0, h_mm))
    sheets = record(143) + record(156, bytes(8) + text("r1") + text("Data")) + record(144)
    size = record(148, struct.pack("<4I", 0, len(days) - 1, 0, 1))
    rows = b"".join(row(n, day) for n, day in enumerate(days))
    link = '<Relationship Id="r1" Target="worksheets/s.bin"/>'
    members = {
        "xl/workbook.bin": record(131) + record(153, bytes([counts_from_1904]) + bytes(11)) + sheets + record(132),
        "xl/_rels/workbook.bin.rels": f"<Relationships>{link}</Relationships>",
        "xl/styles.bin": record(617, struct.pack("<I", 2)) + formats,
        "xl/worksheets/s.bin": record(129) + size + record(145) + rows + record(146) + record(130),
    }
    with zipfile.ZipFile("book.xlsb", "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def test_times_in_xlsb_are_refused_where_they_may_be_negative():
    save_xlsb(False, [0.125, 0.25, 0.5, 0.75])
    assert next(iter(read_file("book.xlsb", ()).columns.values())) == [0.125, 0.25, 0.5, 0.75]
    save_xlsb(True, [0.125, -0.25, 0.5, 0.75])
    with pytest.raises(biasreport.InputError, match="Save it as xlsx"):
        read_file("book.xlsb", ())


@pytest.mark.parametrize("epoch, year", [(CALENDAR_WINDOWS_1900, 1904), (CALENDAR_MAC_1904, 2024)])
def test_dates_stay_dates_in_either_system(epoch, year):
    dates = [date(year, 1, day) for day in (5, 6, 7)]
    book = book_of([["x", "y"], *[[each, 1] for each in dates]])
    book.epoch = epoch
    assert read(book).columns["x"] == [(each - date(1970, 1, 1)).days for each in dates]


def test_typed_cells():
    rows = [
        [date(1900, 1, 1), time(6), timedelta(hours=-6), 'a "b"\tc', 1e-7],
        [date(1970, 1, 3), time(12), None, "d", 1e22],
    ]
    columns = read(book_of([list("abcdy"), *rows])).columns
    assert list(columns.values()) == [[-25567, 2], [0.25, 0.5], [-0.25, None], ['a "b" c', "d"], [1e-7, 1e22]]


def with_results(result):
    """Saves book.xlsx again with this result in each formula."""
    with zipfile.ZipFile("book.xlsx") as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile("book.xlsx", "w") as archive:
        for name, content in members.items():
            for empty in (b"<v />", b"<v/>", b"<v></v>"):
                content = content.replace(empty, b"<v>%d</v>" % result)
            archive.writestr(name, content)
    return "book.xlsx"


def test_formulas_without_results_are_named():
    book = book_of([["x", "y"], *[[n, f"=A{n}*2"] for n in range(2, 8)]])
    assert "row 2, column y: this formula was saved without being calculated" in refusal(read, book)
    assert "without being calculated" in refusal(read_file, with_results(0))
    book.save("book.xlsx")
    assert read_file(with_results(4)).columns["y"] == [4] * 6


def fit(path, **keys):
    experiments = [{"name": "line", "degree": 1, "lambda": 0}]
    return biasreport.run({"dataset": {"path": path, "target": "y", **keys}, "experiments": experiments})


def test_formulas_in_an_unused_column_do_no_harm():
    book_of([["x", "y", "z"], *[[n, 2 * n, "=1+1"] for n in range(8)]]).save("book.xlsx")
    assert fit("book.xlsx", features=["x"]).dataset.rows.used == 8
    assert "column z: this formula" in refusal(fit, "book.xlsx")


def test_a_workbook_does_not_follow_the_decimal_mark_of_another_file():
    book_of([["x", "y"], [1.125, 2.125], [2.375, 3.375], [3.625, 4.625]]).save("part1.xlsx")
    write("part2.csv", "x;y\n1,5;2,5\n4,25;5,25\n7,5;8,5\n")
    write("~$part1.xlsx", b"\x03Ann")
    assert fit("*part*").dataset.details[0].high == 7.5
