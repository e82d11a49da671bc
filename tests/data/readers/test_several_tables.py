"""`dataset.lines` picks one table from an instrument's export."""

import gzip
import re

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from read_back import read_file, refusal
from workbench import write

from biasreport.data.readers import records

SIGNAL = [["[Signal]"], ["Well", "Cycle", "Height"], *[[n % 8, n, n / 4] for n in range(40)], []]
RESULTS = [["[Results]"], ["Task", "x", "y"], *[["standard", n, n % 7 + 0.5] for n in range(400)], []]
WIDER = [["[Melt]"], list("abcde"), *[[n, 1, 2, 3, n / 2] for n in range(500)], []]
EXPECTED = {"Task": ["standard"] * 400, "x": list(range(400)), "y": [n % 7 + 0.5 for n in range(400)]}


def saved(rows, form):
    if form == "xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save("export.xlsx")
        return "export.xlsx"
    text = "".join(form[0].join(map(str, row)) + "\r\n" for row in rows).encode()
    return write("export.txt", gzip.compress(text) if form.endswith("gz") else text)


@pytest.mark.parametrize("form", ["\t", ",", ";gz", "xlsx"])
@pytest.mark.parametrize("above, below", [(SIGNAL, WIDER), (WIDER, SIGNAL), (SIGNAL, [])], ids=range(3))
def test_the_message_gives_the_lines_that_read_the_table(monkeypatch, form, above, below):
    monkeypatch.setattr(records, "BATCH_BYTES", 1000)
    path = saved(above + RESULTS + below, form)
    message = refusal(read_file, path, ["x", "y"])
    lines = {key: int(number) for key, number in re.findall(r"(from|to): (\d+)", message)}
    found = read_file(path, ["x", "y"], lines=lines)
    assert "dataset.lines" in message and found.columns == EXPECTED and found.lines[0] == len(above) + 3


@pytest.mark.parametrize("below", [SIGNAL, WIDER], ids=["as wide", "wider"])
def test_a_table_above_another_needs_only_its_end(opened, below):
    path = saved(RESULTS + below, ",")
    assert "dataset.lines" in refusal(opened, path=path)
    assert opened(path=path, lines={"to": 402}).survey.counts.used == 400


@pytest.mark.parametrize(
    "keys, said",
    [
        ({"lines": {"from": 9, "to": 3}}, "comes before"),
        ({"lines": {"from": 9}, "skip_rows": 2}, "Remove `skip_rows`"),
        ({"lines": {"from": 900}}, "no rows within `dataset.lines`"),
        ({"lines": {"to": 2}, "path": "data.parquet"}, "has no lines"),
    ],
)
def test_mistakes(opened, keys, said):
    pq.write_table(pa.table(EXPECTED), "data.parquet")
    assert said in refusal(opened, **keys)
