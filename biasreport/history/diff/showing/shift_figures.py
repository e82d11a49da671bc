"""The figures of the columns that shifted, each as far as both versions' results describe it."""

import numpy as np

from biasreport.history.diff.changes.shifts import level_shares, moments_of
from biasreport.history.diff.showing.figures import NEW, OLD
from biasreport.report.chart import Axis, Chart, Mark
from biasreport.results import DataDescription
from biasreport.results.sketch import Moments

MOST_COLUMNS_DRAWN = 4
MOST_LEVELS_DRAWN = 8


def shifted_columns(old: DataDescription, new: DataDescription, columns: list[str]) -> list[Chart]:
    """Draws the first few of these columns, old against new."""
    charts = []
    for name in columns[:MOST_COLUMNS_DRAWN]:
        label, before, after = new.label(name), moments_of(old, name), moments_of(new, name)
        old_shares, new_shares = _shares(old, name), _shares(new, name)
        if before and after:
            draw = _quantiles if before.quantiles and after.quantiles else _spreads
            charts.append(draw(label, before, after))
        if old_shares is not None and new_shares is not None and old_shares != new_shares:
            charts.append(_levels(label, old_shares, new_shares))
    return charts


def _quantiles(label: str, old: Moments, new: Moments) -> Chart:
    marks = [
        Mark("dashed", np.linspace(0, 100, len(old.quantiles)).tolist(), old.quantiles, OLD, "old"),
        Mark("line", np.linspace(0, 100, len(new.quantiles)).tolist(), new.quantiles, NEW, "new"),
    ]
    caption = "Its values in each version, from the lowest to the highest."
    return Chart(f"{label} shifted", caption, Axis("Percent of the rows"), Axis(label), marks)


def _spreads(label: str, old: Moments, new: Moments) -> Chart:
    marks = []
    for height, (each, role) in enumerate([(old, OLD), (new, NEW)]):
        marks.append(Mark("spans", [each.mean + each.deviation], [height], role, low=[each.mean - each.deviation]))
        marks.append(Mark("dots", [each.mean], [height], role))
    caption = "Its mean in each version, with one standard deviation on each side."
    return Chart(f"{label} shifted", caption, Axis(label), Axis("", names=["old", "new"]), marks)


def _shares(data: DataDescription, name: str) -> dict[str, float] | None:
    """The share of each of a feature's levels, and of its gaps. None if the column is no feature."""
    feature = next((each for each in data.details if each.name == name), None)
    if feature is None:
        return None
    return level_shares(feature) | ({"(gaps)": feature.gaps / data.rows.used} if feature.gaps else {})


def _levels(label: str, old: dict[str, float], new: dict[str, float]) -> Chart:
    names = sorted(new | old, key=lambda name: -abs(new.get(name, 0) - old.get(name, 0)))[:MOST_LEVELS_DRAWN]
    x = range(len(names))
    marks = [
        Mark("ring", x, [100 * old.get(name, 0) for name in names], OLD, "old"),
        Mark("dots", x, [100 * new.get(name, 0) for name in names], NEW, "new"),
    ]
    caption = "The shares that moved most."
    return Chart(f"{label} shifted", caption, Axis(label, names=names), Axis("Percent of the rows"), marks)
