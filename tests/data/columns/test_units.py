"""One unit throughout a column is dropped, and two are an error."""

import pytest
from read_back import read_cells, refusal

VALUES = [1.5, 2.25, -3.0, 1200.5, 5.5, 7.25]


@pytest.mark.parametrize(
    "form",
    [
        "{} kg",
        "{}°C",
        "{} m/s²",
        "{}µg/m³",
        "{} NTU",
        "{}kWh",
        "{} €",
        "€{}",
        "USD {}",
        "R$ {}",
        "{}元",
        "${}/kg",
        "{} d",
    ],
)
@pytest.mark.parametrize("decimal", ".,")
def test_one_unit_is_dropped(form, decimal):
    cells = [form.format(str(value).replace(".", decimal)) for value in VALUES]
    assert read_cells([*cells, "NA", "0"]) == [*VALUES, None, 0]


def test_money_as_accountants_write_it():
    assert read_cells(["$1,200.50", "-$3", "($4.25)", "$-5", "$ (6)", "7"]) == [1200.5, -3, -4.25, -5, -6, 7]


def test_a_mark_for_missing_needs_no_unit():
    assert read_cells(["1.5 kg", "2 kg", "3 kg", "4 kg", "5 kg", "9999"], missing=["9999"])[-2:] == [5, None]


def test_few_doses_are_still_numbers():
    assert read_cells(["10 mg", "20 mg"] * 9) == [10, 20] * 9


@pytest.mark.parametrize(
    "cells, odd",
    [
        (["1.5 kg", "2 kg", "5000 g"], "5000 g"),
        (["1 kg", "1 kg", "500 g"] * 9, "500 g"),
        (["$1", "$2", "€3"], "€3"),
        (["1", "2", "3", "4 kg"], "4 kg"),
        (["1.2k", "3.4k", "5.6k", "7k", "8k", "950"], "950"),
        (["5%", "6%", "7"], "7"),
        ([f"{n} kg" for n in range(900)] + ["3 lb"], "3 lb"),
    ],
)
def test_two_units_are_refused(cells, odd):
    assert f"{odd!r} is not in the unit" in refusal(read_cells, cells)


@pytest.mark.parametrize("odd", ["10²", "10₂", "②", "1½", "<0.5", "4.7o"])
def test_what_only_resembles_a_number_is_refused(odd):
    assert f"{odd!r} is not a number" in refusal(read_cells, ["1", "2", "3", odd])


@pytest.mark.parametrize(
    "levels",
    [["1st", "2nd", "3rd"], ["2WD", "4WD"], ["10 mg", "20 mg", "placebo"], ["1A", "1C"], ["6 months", "1 year"]],
)
def test_levels_that_start_with_a_number_stay_levels(levels):
    assert read_cells(levels * 6) == levels * 6


@pytest.mark.parametrize(
    "codes",
    [
        ["01", "02", "10", "7A"],
        ["1", "2", "3", "3b", "None"],
        ["7", "7A", "7B", "8", "9", "10"],
        ["01", "02", "12V"],
        ["01", "02", "A7"],
        [f"{year}{letter}" for year in range(1, 7) for letter in "ABC"],
    ],
)
def test_numbered_codes_are_levels(codes):
    assert read_cells(codes * 6) == codes * 6


@pytest.mark.parametrize("odd", [["1O"], ["7A"], ["500g"] * 6, ["1k"] * 6])
def test_a_slip_or_a_unit_among_few_numbers_is_no_code(odd):
    assert repr(odd[0]) in refusal(read_cells, ["1", "2", "3"] * 6 + odd)
