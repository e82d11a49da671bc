"""Dates, times and durations come out as days, however they are written."""

import random
from datetime import date, datetime, timedelta

import pytest
from pytest import approx
from read_back import read_cells, refusal


def days(moments):
    return [(moment - type(moment)(1970, 1, 1)) / timedelta(days=1) for moment in moments]


@pytest.mark.parametrize(
    "form",
    [
        *["%Y-%m-%d %H:%M", "%Y/%m/%d %H:%M:%S", "%d.%m.%Y %H:%M", "%d/%m/%y %H:%M", "%m/%d/%Y %I:%M %p"],
        *["%d-%b-%y %H:%M", "%d %B %Y, %H:%M", "%a, %b %d, %Y %H:%M", "%d%b%Y %H:%M", "%Y-%b-%d %H:%M"],
    ],
)
def test_moments_are_read_back(form):
    dice = random.Random(0)
    moments = [datetime(1960, 1, 1) + timedelta(minutes=dice.randrange(30_000_000)) for _ in range(40)]
    assert read_cells([moment.strftime(form) for moment in moments]) == approx(days(moments), abs=1e-7)


@pytest.mark.parametrize(
    "years",
    [
        *[range(1932, 2026), range(1947, 1977), range(1925, 2001), range(1930, 2030), range(1930, 1940)],
        *[range(2024, 2039), range(1990, 2051), range(2020, 2045, 5), [1955, 2010], [2029]],
    ],
    ids=str,
)
def test_years_of_two_digits(years):
    dates = [date(year, 3, 25) for year in years]
    assert read_cells([f"{each:%m/%d/%y}" for each in dates]) == days(dates)


@pytest.mark.parametrize("form", ["%b-%y", "%B %y", "%b %Y", "%Y-%m"])
def test_a_month_and_its_year(form):
    months = [date(2018 + n // 12, n % 12 + 1, 1) for n in range(40)]
    assert read_cells([month.strftime(form) for month in months]) == days(months)


@pytest.mark.parametrize("form", ["{year} Q{quarter}", "{year}Q{quarter}", "{year}-q{quarter}", "Q{quarter} {year}"])
@pytest.mark.parametrize("count", [12, 300])
def test_a_quarter_is_its_first_day(form, count):
    firsts = [date(1940 + n // 4, 3 * (n % 4) + 1, 1) for n in range(count)]
    assert read_cells([form.format(year=each.year, quarter=each.month // 3 + 1) for each in firsts]) == days(firsts)


def test_a_day_without_a_year_is_not_taken_for_a_year():
    cells = ["Jan-20", "Jan-21", "Jan-22"]
    assert "dataset.dates" in refusal(read_cells, cells)
    assert read_cells(cells, dates="month_first") == days(date(year, 1, 1) for year in (2020, 2021, 2022))


def test_a_leading_year_is_not_taken_for_a_day():
    assert "start with the year" in refusal(read_cells, [f"24-01-{day:02}" for day in range(1, 20)])


@pytest.mark.parametrize(
    "cells, seconds",
    [
        (["59:30", "1:00:55"], [3570, 3655]),
        (["5:10", "1:00:55"], [310, 3655]),
        (["1:02.5", "1:03"], [62.5, 63]),
        (["08:30", "12:15"], [30600, 44100]),
        (["08:30", "08:30:15"], [30600, 30615]),
        (["25:00:00", "120:30:00", "-0:30:00"], [90000, 433800, -1800]),
        (["1 day, 2:00:00", "0 days 00:00:30", "3:00:00"], [93600, 30, 10800]),
        (["12:30 AM", "1:15 pm"], [1800, 47700]),
    ],
)
def test_times_and_durations(cells, seconds):
    assert read_cells(cells) == approx([each / 86400 for each in seconds])


def test_a_stopwatch_that_passes_the_hour_late():
    assert read_cells(["10:00"] * 900 + ["1:00:00"])[0] == approx(600 / 86400)


@pytest.mark.parametrize("odd", ["2024-02-30", "13/13/2024", "10:75"])
def test_an_impossible_date_is_refused(odd):
    assert "is not a date" in refusal(read_cells, ["2024-01-01", "2024-01-02", odd])
