"""Totals are left out, and rows that only resemble them are kept."""

import pytest
from read_back import read_text

from biasreport.data.readers import records

GROUPS = {"North": [(1.5, 20), (2.5, 31), (4.0, 17)], "South": [(3.0, 12), (5.5, 40)], "East": [(7.0, 9), (1.0, 14)]}
ROWS = [(name, x, y) for name, group in GROUPS.items() for x, y in group]


def text(rows):
    return "item,x,y\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)


def kept(rows):
    return list(zip(*read_text(text(rows), ["y"]).columns.values(), strict=True))


@pytest.mark.parametrize(
    "label", ["Subtotal", "Sub-total {}", "Total", "{} Total", "TOTAL for {}:", "Summe", "{} Average"]
)
@pytest.mark.parametrize("is_above", [False, True])
def test_labelled_subtotals_are_left_out(label, is_above):
    rows = []
    for name, group in GROUPS.items():
        divisor = len(group) if "Average" in label else 1
        total = [(label.format(name), *(round(sum(column) / divisor, 2) for column in zip(*group, strict=True)))]
        members = [(name, *row) for row in group]
        rows += total + members if is_above else members + total
    assert kept([*rows, ("Grand Total", 24.5, 143)]) == ROWS
    assert "totals on lines" in read_text(text(rows), ["y"]).skipped


@pytest.mark.parametrize("label", ["total", "Total Recall", "average", "Sum of All Fears"])
def test_a_level_with_such_a_name_is_kept(label):
    rows = [(label if n % 3 == 1 else name, x, y) for n, (name, x, y) in enumerate(ROWS * 3)]
    assert kept(rows) == rows


@pytest.mark.parametrize(
    "values", [[1, 1, 2, 4, 8, 16], [0, 10, 20, 30, 40, 100], [*range(1, 10), 45], [2**n for n in range(14)]]
)
def test_a_last_row_that_happens_to_be_a_sum_is_kept(values):
    rows = [("a", value, 2 * value) for value in values]
    assert kept(rows) == rows


@pytest.mark.parametrize("total, is_total", [((55, 82.5), True), (("", 82.5), True), ((55, 80), False)])
def test_an_unlabelled_total_sums_ten_rows_in_every_column(total, is_total):
    rows = [("a", n, 1.5 * n) for n in range(1, 11)]
    assert len(kept([*rows, ("", *total)])) == (10 if is_total else 11)


def test_the_statistics_of_each_group_are_left_out():
    first, second = [("Max", 1, 2), ("a", 3, 4)], [("b", 5, 6), ("b", 7, 10)]
    assert kept([*first, ("Mean", 2, 3), ("SD", 1.4, 1.4), *second, ("Mean", 6, 8), ("SD", 1.4, 2.8)]) == first + second


def test_subtotals_far_down_a_long_file(monkeypatch):
    monkeypatch.setattr(records, "BATCH_BYTES", 1000)
    group = [("a", n, 2 * n) for n in range(400)]
    total = [("a Total", 79800, 159600)]
    assert kept(group + total + group + total + group) == group * 3
