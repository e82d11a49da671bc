"""Where a chart's frame, ticks and legend go. Coordinates run right and down from the top left corner."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

from biasreport.report.chart import Chart, Mark
from biasreport.report.drawing.lettering import LINE_HEIGHT, width, wrapped
from biasreport.report.drawing.scale import Scale
from biasreport.report.drawing.ticks import Tick, choices

WIDTH = 380
FRAME_HEIGHT = 184
TALLEST_FRAME = 800  # room for 24 names of two lines
NARROWEST_FRAME = 100
ROW_HEIGHT = 22  # of each name down the side
ROOMY_ROW = 36  # where names are few
NAME_ROOM = 150  # for names down the side, before they wrap
KEY_WIDTH = 19  # of a legend's sample, with the space after it
PAD = 5
LABEL_GAP = 11  # between neighbouring labels
ROOMY_LINE = 26  # between numbers down the side


class Key(NamedTuple):
    """One entry of the legend, at its left end and middle height."""

    mark: Mark
    text: str
    x: float
    y: float


class Layout:
    """The measures of one chart, found from the outside in: legend, labels, frame."""

    def __init__(self, chart: Chart) -> None:
        self.x_scale = Scale(chart.x, _across(chart))
        self.y_scale = Scale(chart.y, _up(chart), zero_has_place=False)
        self.legend = list(_legend(chart))
        self.top = (self.legend[-1].y + LINE_HEIGHT / 2 if self.legend else PAD) + PAD

        names = [wrapped(name, NAME_ROOM) for name in chart.y.names]
        self._row_height = max(ROW_HEIGHT, LINE_HEIGHT * max(map(len, names), default=1) + PAD)
        roomy = min(ROOMY_ROW * len(names), FRAME_HEIGHT) if names else FRAME_HEIGHT
        self.bottom = self.top + min(max(self._row_height * len(names), roomy), TALLEST_FRAME)
        self.y_ticks = _first_that_fits(self.y_scale, self._fit_down)
        self.y_labels = [wrapped(tick.label, NAME_ROOM) for tick in self.y_ticks]
        self.y_title = wrapped(chart.y.label, self.bottom - self.top + 2 * PAD)

        widest = max((width(line) for label in self.y_labels for line in label), default=0)
        self._room: tuple[float, float] = (LINE_HEIGHT * len(self.y_title) + widest + 2 * PAD + 1, WIDTH - 2 * PAD)
        self.x_ticks = _first_that_fits(self.x_scale, self._fit_across)
        self.left, self.right = self._sides(self.x_ticks)
        self.x_title = wrapped(chart.x.label, self.right - self.left)
        self.height = round(self.bottom + LINE_HEIGHT * (1 + len(self.x_title)) + 3 * PAD)

    def x_at(self, value: float) -> float:
        """The coordinate of a value on the horizontal axis."""
        return self.left + self.x_scale.share(value) * (self.right - self.left)

    def y_at(self, value: float) -> float:
        """The coordinate of a value on the vertical axis."""
        return self.bottom - self.y_scale.share(value) * (self.bottom - self.top)

    def _sides(self, ticks: list[Tick]) -> tuple[float, float]:
        """The frame's left and right, drawn in where the first or last label would stick out of the chart."""
        left, right = self._room
        if ticks:
            first, last = (width(x_label(tick)) / 2 + 1 for tick in (ticks[0], ticks[-1]))
            left = max(left, first - self.x_scale.share(ticks[0].value) * NARROWEST_FRAME)
            right = min(right, WIDTH - last + (1 - self.x_scale.share(ticks[-1].value)) * NARROWEST_FRAME)
        return round(left), round(right)

    def _fit_across(self, ticks: list[Tick]) -> bool:
        left, right = self._sides(ticks)
        labels = ((self.x_scale.share(tick.value), width(x_label(tick))) for tick in ticks)
        for (share, size), (next_share, next_size) in pairwise(labels):
            if (next_share - share) * (right - left) < (size + next_size) / 2 + LABEL_GAP:
                return False
        return True

    def _fit_down(self, ticks: list[Tick]) -> bool:
        least = self._row_height - PAD + 1 if self.y_scale.axis.names else ROOMY_LINE
        return all(self.y_at(lower.value) - self.y_at(upper.value) >= least for lower, upper in pairwise(ticks))


def x_label(tick: Tick) -> str:
    """A label beneath the frame. Only a very long name is shortened."""
    return "".join(wrapped(tick.label, WIDTH / 2, most_lines=1))


def _first_that_fits(scale: Scale, fits: Callable[[list[Tick]], bool]) -> list[Tick]:
    """One tick alone gives no scale, so where it comes to that, the two ends of a finer choice are taken."""
    finer: list[Tick] = []
    for ticks in choices(scale):
        if fits(ticks):
            ends = finer[:1] + finer[-1:]
            return ends if len(ticks) < 2 and ends and fits(ends) else ticks
        finer = ticks
    return finer[-1:]


def _legend(chart: Chart) -> Iterator[Key]:
    x: float = PAD
    y = PAD + LINE_HEIGHT / 2
    for mark in chart.marks:
        for text in wrapped(mark.label, WIDTH - KEY_WIDTH - 2 * PAD, most_lines=1):
            if x + KEY_WIDTH + width(text) > WIDTH:
                x = PAD
                y += LINE_HEIGHT + 2
            yield Key(mark, text, x, y)
            x += KEY_WIDTH + width(text) + LABEL_GAP


def _decisive(chart: Chart) -> list[Mark]:
    """The marks that the axes must make room for."""
    return [mark for mark in chart.marks if mark.kind not in ("faint", "shade")]


def _across(chart: Chart) -> Iterator[float | None]:
    for mark in _decisive(chart):
        yield from mark.x
        if mark.kind in ("beams", "spans"):
            yield from mark.low
        if mark.kind == "bars":
            places = [x for x in mark.x if x is not None]
            yield from (x + side * spacing(places) / 2 for x in places for side in (-1, 1))


def _up(chart: Chart) -> Iterator[float | None]:
    for mark in _decisive(chart):
        yield from mark.y
        if mark.kind in ("band", "bars"):
            yield from mark.low


def spacing(places: list[float], default: float = 1) -> float:
    """The smallest distance between two different places."""
    return min((after - before for before, after in pairwise(sorted(set(places)))), default=default)
