"""A mark as SVG paths, each with its outline and its paint."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from biasreport.report.chart import Mark, Values
from biasreport.report.drawing.layout import KEY_WIDTH, Key, Layout, spacing

Point = tuple[float, float]
Paint = Mapping[str, str | float]

BAR_SHARE = 0.8  # of the distance between bars
WIDEST_BAR = 48
BEAM_HEIGHT = 13
RING_RADIUS = 6
SHADES = 10  # of cells
HALF_CELL = 0.48  # which leaves a hairline between them
FEW_DOTS = 15
SOME_DOTS = 70


def _stroke(width: float, opacity: float = 1, **more: str) -> Paint:
    extra = {f"stroke-{name}": value for name, value in more.items()}
    return {"stroke": "currentColor", "stroke-width": width, "stroke-opacity": opacity, **extra}


def _fill(opacity: float) -> Paint:
    return {"fill": "currentColor", "fill-opacity": round(opacity, 2)}


PAINTS = {
    "line": _stroke(1.9),
    "joined": _stroke(1.6),
    "dashed": _stroke(1.5, dasharray="5 3"),
    "faint": _stroke(0.9, 0.4),
    "rule": _stroke(1, dasharray="4 3"),
    "upright": _stroke(1, dasharray="4 3"),
    "spans": _stroke(2.4, 0.55),
    "ring": _stroke(1.7),
    "band": _fill(0.14),
    "shade": _fill(0.1),
    "bars": _fill(0.8),
    "beams": _fill(0.8),
    "cells": _fill(0.8),
}

# A dot is a stroke of next to no length: its cap is the circle or the square, and a slanted square is a diamond.
DOTS = {"validation": ("l.01.01", "square"), "test": ("h.01", "square")}
ROUND_DOT = ("h.01", "round")


class Shape(NamedTuple):
    """One `<path>`. A clipped one ends at the frame."""

    outline: str
    paint: Paint
    clipped: bool = True


def shapes(mark: Mark, layout: Layout) -> list[Shape]:
    """Every mark of one kind has the same number of shapes, even empty ones, so that sliders can swap them."""
    if mark.kind == "cells":
        return _cells(mark, layout)
    if mark.kind == "dots":
        return _points(mark, layout)
    if mark.kind == "ring":
        rings = "".join(_ring(_within(point, layout)) for point in _placed(mark.x, mark.y, layout))
        return [Shape(rings, PAINTS["ring"], clipped=False)]
    body = Shape(_outline(mark, layout), PAINTS[mark.kind])
    if mark.kind == "joined":
        return [body, *_points(mark, layout)]
    if mark.kind in ("bars", "beams"):
        return [body, _arrows(_placed(mark.x, mark.y, layout), layout)]
    return [body]


def key_shapes(key: Key) -> list[Shape]:
    """A small sample of a mark, for the legend."""
    kind = key.mark.kind
    end = key.x + KEY_WIDTH - 5
    middle = ((key.x + end) / 2, key.y)
    if kind == "dots":
        return [_dots([middle], key.mark.role, crowd=1)]
    if kind == "ring":
        return [Shape(_ring(middle), PAINTS[kind])]
    if "fill" in PAINTS[kind]:
        return [Shape(_box(key.x, key.y - 4, end, key.y + 4), PAINTS[kind])]
    line = Shape(polyline([(key.x, key.y), (end, key.y)]), PAINTS[kind])
    return [line, _dots([middle], key.mark.role, crowd=1)] if kind == "joined" else [line]


def _outline(mark: Mark, layout: Layout) -> str:
    x_at, y_at = layout.x_at, layout.y_at
    match mark.kind:
        case "rule":
            return "".join(polyline([(layout.left, y_at(y)), (layout.right, y_at(y))]) for (y,) in _known(mark.y))
        case "upright":
            return "".join(polyline([(x_at(x), layout.top), (x_at(x), layout.bottom)]) for (x,) in _known(mark.x))
        case "shade":
            ends = _known(mark.x[:1], mark.x[1:])
            return "".join(_box(x_at(start), layout.top, x_at(end), layout.bottom) for start, end in ends)
        case "band":
            return "".join(_band(run, layout) for run in _runs(mark.x, mark.low, mark.y))
        case "bars":
            bars = [(x_at(x), y_at(low), y_at(high)) for x, low, high in _known(mark.x, mark.low, mark.y)]
            half = min(BAR_SHARE * spacing([x for x, _, _ in bars], WIDEST_BAR), WIDEST_BAR) / 2
            return "".join(_box(x - half, low, x + half, high) for x, low, high in bars)
        case "beams":
            half = BEAM_HEIGHT / 2
            beams = _known(mark.low, mark.x, mark.y)
            return "".join(_box(x_at(low), y_at(y) - half, x_at(high), y_at(y) + half) for low, high, y in beams)
        case "spans":
            spans = _known(mark.low, mark.x, mark.y)
            return "".join(polyline([(x_at(low), y_at(y)), (x_at(high), y_at(y))]) for low, high, y in spans)
    return "".join(polyline((x_at(x), y_at(y)) for x, y in run) for run in _runs(mark.x, mark.y))


def _runs(*columns: Values) -> list[list[tuple[float, ...]]]:
    """The stretches of rows between gaps."""
    stretches = groupby(zip(*columns, strict=True), key=lambda row: None not in row)
    return [list(rows) for is_known, rows in stretches if is_known]


def _known(*columns: Values) -> list[tuple[float, ...]]:
    """The rows without gaps."""
    return [row for row in zip(*columns, strict=True) if None not in row]


def _placed(x: Values, y: Values, layout: Layout) -> list[Point]:
    return [(layout.x_at(across), layout.y_at(up)) for across, up in _known(x, y)]


def _within(point: Point, layout: Layout) -> Point:
    """The nearest point of the frame."""
    x, y = point
    return min(max(x, layout.left), layout.right), min(max(y, layout.top), layout.bottom)


def _band(run: Sequence[tuple[float, ...]], layout: Layout) -> str:
    upper = [(layout.x_at(x), layout.y_at(high)) for x, _, high in run]
    lower = [(layout.x_at(x), layout.y_at(low)) for x, low, _ in reversed(run)]
    return polyline(upper + lower) + "z"


def _points(mark: Mark, layout: Layout) -> list[Shape]:
    points = _placed(mark.x, mark.y, layout)
    inside = [(x, y) for x, y in points if layout.left <= x <= layout.right and layout.top <= y <= layout.bottom]
    return [_dots(inside, mark.role, crowd=len(points)), _arrows(points, layout)]


def dot_style(crowd: int) -> tuple[float, float]:
    """The size and the opacity of each of so many dots."""
    if crowd <= FEW_DOTS:
        return 5.8, 1.0
    return (4.6, 0.9) if crowd <= SOME_DOTS else (3.0, 0.6)


def cell_opacity(strength: float) -> float:
    """Even the weakest cell shows."""
    return 0.06 + 0.84 * strength


def _dots(points: Iterable[Point], role: str, crowd: int) -> Shape:
    stroke, cap = DOTS.get(role, ROUND_DOT)
    size, opacity = dot_style(crowd)
    if cap == "square":
        size = round(size * 0.9, 1)  # the area of the circle
    outline = "".join(f"M{_pair(point)}{stroke}" for point in points)
    return Shape(outline, _stroke(size, opacity, linecap=cap), clipped=False)


def _arrows(points: Iterable[Point], layout: Layout) -> Shape:
    """On the frame's edge, one for each point beyond it."""
    arrows = []
    for x, y in points:
        if y < layout.top:
            triangle = "l4 7h-8z"
        elif y > layout.bottom:
            triangle = "l4-7h-8z"
        elif x < layout.left:
            triangle = "l7 4v-8z"
        elif x > layout.right:
            triangle = "l-7 4v-8z"
        else:
            continue
        arrows.append(f"M{_pair(_within((x, y), layout))}{triangle}")
    return Shape("".join(arrows), _fill(1), clipped=False)


def _cells(mark: Mark, layout: Layout) -> list[Shape]:
    half = HALF_CELL
    boxes = [""] * (SHADES + 1)
    for x, y, strength in _known(mark.x, mark.y, mark.strength):
        corners = layout.x_at(x - half), layout.y_at(y - half), layout.x_at(x + half), layout.y_at(y + half)
        boxes[round(strength * SHADES)] += _box(*corners)
    return [Shape(outline, _fill(cell_opacity(shade / SHADES))) for shade, outline in enumerate(boxes)]


def _ring(centre: Point) -> str:
    radius = RING_RADIUS
    half_circle = f"a{radius} {radius} 0 1 0"
    return f"M{_pair(centre)}m-{radius} 0{half_circle} {2 * radius} 0{half_circle} -{2 * radius} 0"


def _box(x1: float, y1: float, x2: float, y2: float) -> str:
    return polyline([(x1, y1), (x2, y1), (x2, y2), (x1, y2)]) + "z"


def polyline(points: Iterable[Point]) -> str:
    """The outline of straight strokes through the points, as steps from the first, which take fewer digits."""
    tenths = [(round(10 * x), round(10 * y)) for x, y in points]
    x, y = tenths[0]
    start = f"M{x / 10:g} {y / 10:g}"
    steps = " ".join([f"{(x2 - x1) / 10:g} {(y2 - y1) / 10:g}" for (x1, y1), (x2, y2) in pairwise(tenths)])
    return f"{start}l{steps.replace(' -', '-')}" if steps else start


def _pair(point: Point) -> str:
    x, y = point
    return f"{round(10 * x) / 10:g} {round(10 * y) / 10:g}"
