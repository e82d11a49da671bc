"""Charts to SVG, on matplotlib's SVG renderer. Going through its Axes would take ten times as long per figure."""

import io
import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import Literal

import matplotlib
import numpy as np
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.colors import to_rgba
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox, IdentityTransform

from biasreport.report.chart import COLOURS, Chart, Mark
from biasreport.report.scales import Scale
from biasreport.text import one_line

Align = Literal["left", "center", "right"]

WIDTH, HEIGHT = 360, 236
FONT = 11
_IDENTITY = IdentityTransform()
_NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])
_SHAPES = {
    "train": Path.unit_circle(),
    "validation": Path([(0, 1.3), (1.3, 0), (0, -1.3), (-1.3, 0), (0, 0)], closed=True),
    "test": Path([(-0.9, -0.9), (-0.9, 0.9), (0.9, 0.9), (0.9, -0.9), (0, 0)], closed=True),
}
_ARROW = Path([(-1, -0.8), (1, -0.8), (0, 1), (0, 0)], closed=True)


def draw_all(charts: Sequence[Chart]) -> list[str]:
    """Each as an `<svg>` element, with ids that no other has. The caller's settings are not used or changed."""
    own = {
        key: value
        for key, value in matplotlib.rcParamsDefault.items()
        if key.startswith(("svg.", "path.", "font.", "text."))
    }
    with matplotlib.rc_context(own | {"svg.fonttype": "none", "font.sans-serif": ["Segoe UI", "Helvetica", "Arial"]}):
        return [_draw(chart, salt) for salt, chart in enumerate(charts)]


def _draw(chart: Chart, salt: int) -> str:
    matplotlib.rcParams["svg.hashsalt"] = f"{salt} {chart.title}"
    out = io.StringIO()
    renderer = RendererSVG(WIDTH, HEIGHT, out, metadata=_NO_METADATA)
    _Canvas(renderer, chart).draw()
    renderer.finalize()
    svg = out.getvalue()
    return re.sub(r"\s*\n\s*", " ", svg[svg.index("<svg") :]).strip()


def _width(text: str) -> float:
    """The browser picks the font, so this is an estimate."""
    return FONT * sum(
        1 if unicodedata.east_asian_width(each) in "WF" else 0.3 if each in " .,il" else 0.62 for each in text
    )


def _fitted(text: str, room: float) -> str:
    text = one_line(text)[:200]
    while len(text) > 2 and _width(text) > room:
        text = text[:-2] + "…"
    return text


@cache
def _font() -> FontProperties:
    return FontProperties(family=["sans-serif"], size=FONT)


@cache
def _anchor(align: Align) -> Text:
    """The renderer takes a text's alignment from an artist, which is slow to make."""
    return Text(horizontalalignment=align, fontproperties=_font(), rotation_mode="anchor")


class _Canvas:
    def __init__(self, renderer: RendererSVG, chart: Chart) -> None:
        self.renderer, self.chart = renderer, chart
        marks = [mark for mark in chart.marks if mark.kind not in ("faint", "shade")]
        heights = [value for mark in marks for value in (*mark.y, *(mark.low if mark.kind != "cells" else ()))]
        self.y = Scale(chart.y, heights, 6, zero_has_place=False)
        self.left = 26 + min(max(map(_width, self.y.labels), default=0), 100) - 14 * (not chart.y.label)
        self.right, self.bottom = WIDTH - 12, 38
        self.keys = self._legend_places()
        self.top = min((y for _, y, _ in self.keys), default=HEIGHT) - 10
        places = [value for mark in marks for value in mark.x]
        half = 0.5 * _spacing(places) * any(mark.kind == "bars" for mark in marks)
        places += [value + side for value in places if value is not None for side in (-half, half)] if half else []
        for room in (7, 5, 3, 2):
            self.x = Scale(chart.x, places, room)
            if sum(_width(label) + 12 for label in self.x.labels) < self.right - self.left:
                break
        self.frame = Bbox([[self.left, self.bottom], [self.right, self.top]])

    def _legend_places(self) -> list[tuple[float, float, Mark]]:
        places, x, y = [], 4.0, HEIGHT - 9.0
        for mark in (mark for mark in self.chart.marks if mark.label):
            if x + 17 + _width(mark.label) > WIDTH:
                x, y = 4, y - 14
            places.append((x, y, mark))
            x += 27 + _width(mark.label)
        return places

    def draw(self) -> None:
        self._path(_box(0, 0, WIDTH, HEIGHT), "paper", fill=1, clip=False)
        self._axes()
        for mark in self.chart.marks:
            self._mark(mark)
        for x, y, mark in self.keys:
            self._key(x, y, mark)

    def _axes(self) -> None:
        xs, ys = self._at(self.x.ticks, self.y.ticks)
        rules = [((self.left, y), (self.right, y)) for y in ys if not self.chart.y.names]
        rules += [((x, self.bottom), (x, self.top)) for x in xs if not self.chart.x.names]
        self._path(_strokes(rules), "grid", width=0.8, clip=False)
        self._path(_strokes([((self.left, self.bottom), (self.right, self.bottom))]), "muted", width=0.8, clip=False)
        for x, label in zip(xs, self.x.labels, strict=True):
            label = _fitted(label, (self.right - self.left) / len(xs) - 2) if self.chart.x.names else label
            self._text(min(x, WIDTH - _width(label) / 2), self.bottom - 14, label, "center")
        for y, label in zip(ys, self.y.labels, strict=True):
            self._text(self.left - 5, y - 3.5, _fitted(label, 100), "right")
        self._text((self.left + self.right) / 2, 6, _fitted(self.chart.x.label, self.right - self.left), "center")
        self._text(12, (self.bottom + self.top) / 2, _fitted(self.chart.y.label, HEIGHT - 30), "center", angle=90)

    def _at(self, x: Sequence[float | None], y: Sequence[float | None]) -> tuple[np.ndarray, np.ndarray]:
        across, up = self.x.share(x) * (self.right - self.left), self.y.share(y) * (self.top - self.bottom)
        return (self.left + across).round(1), (self.bottom + up).round(1)

    def _mark(self, mark: Mark) -> None:
        x, y = self._at(mark.x, mark.y)
        low = self._at([], mark.low)[1]
        if mark.kind == "shade":
            self._path(_box(x[0], self.bottom, x[1], self.top), mark.role, fill=0.11)
        elif mark.kind == "rule":
            self._line(Path([(self.left, y[0]), (self.right, y[0])]), mark)
        elif mark.kind == "band":
            self._path(Path(np.column_stack([np.append(x, x[::-1]), np.append(y, low[::-1])])), mark.role, fill=0.12)
        elif mark.kind == "bars":
            half = min(0.42 * _spacing(x.tolist(), 60), 25)
            bars = [_box(at - half, a, at + half, b) for at, a, b in zip(x, low, y, strict=True) if np.isfinite(a + b)]
            self._path(Path.make_compound_path(*bars), mark.role, fill=0.75)
        elif mark.kind == "cells":
            self._cells(x, y, mark)
        elif mark.kind not in ("dots", "ring"):
            self._line(Path(np.column_stack([x, y])), mark)
        if mark.kind in ("dots", "ring", "joined", "bars"):
            self._points(x, y, mark)

    def _cells(self, x: np.ndarray, y: np.ndarray, mark: Mark) -> None:
        across = (self.right - self.left) / len(self.chart.x.names) / 2 - 0.4
        up = (self.top - self.bottom) / len(self.chart.y.names) / 2 - 0.4
        strength = np.array(mark.low, float).round(1)
        for level in np.unique(strength[np.isfinite(strength)]):
            cells = zip(x[strength == level], y[strength == level], strict=True)
            boxes = [_box(a - across, b - up, a + across, b + up) for a, b in cells]
            self._path(Path.make_compound_path(*boxes), mark.role, fill=0.06 + 0.84 * level)

    def _points(self, x: np.ndarray, y: np.ndarray, mark: Mark) -> None:
        """Those outside the frame become arrows on its edge."""
        above, below = y > self.top + 0.5, y < self.bottom - 0.5
        inside = np.isfinite(x + y) & ~above & ~below & (x >= self.left) & (x <= self.right)
        if mark.kind != "bars":
            self._markers(x[inside], y[inside], mark, crowd=len(x))
        for outside, edge, flip in ((above, self.top, 3.5), (below, self.bottom, -3.5)):
            if outside.any():
                self._stamp(
                    _ARROW, flip, np.clip(x[outside], self.left, self.right), np.full(outside.sum(), edge), mark.role, 1
                )

    def _markers(self, x: np.ndarray, y: np.ndarray, mark: Mark, crowd: int) -> None:
        if mark.kind == "ring":
            self._stamp(Path.unit_circle(), 5.5, x, y, mark.role, fill=0)
        else:
            size, fill = (2.7, 1) if crowd <= 15 else (2.3, 0.9) if crowd <= 70 else (1.7, 0.55)
            self._stamp(_SHAPES.get(mark.role, _SHAPES["train"]), size, x, y, mark.role, fill)

    def _key(self, x: float, y: float, mark: Mark) -> None:
        if mark.kind in ("band", "bars", "shade", "cells"):
            self._path(
                _box(x + 1, y - 4, x + 12, y + 4),
                mark.role,
                0.15 if mark.kind in ("band", "shade") else 0.8,
                clip=False,
            )
        elif mark.kind not in ("dots", "ring"):
            self._line(Path([(x, y), (x + 13, y)]), mark, clip=False)
        if mark.kind in ("dots", "ring", "joined"):
            self._markers(np.array([x + 6.5]), np.array([y]), mark, crowd=1)
        self._text(x + 17, y - 3.7, mark.label, "left")

    def _line(self, path: Path, mark: Mark, clip: bool = True) -> None:
        width, alpha = {"faint": (0.9, 0.45), "rule": (1, 1), "dashed": (1.3, 0.8)}.get(mark.kind, (1.7, 1))
        self._path(path, mark.role, width=width, alpha=alpha, dashed=mark.kind in ("rule", "dashed"), clip=clip)

    def _path(
        self,
        path: Path,
        role: str,
        fill: float = 0,
        width: float = 0,
        alpha: float = 1,
        dashed: bool = False,
        clip: bool = True,
    ) -> None:
        if len(path):
            pen = self.renderer.new_gc()
            pen.set_foreground(to_rgba(COLOURS[role][0], alpha), isRGBA=True)
            pen.set_linewidth(width)
            pen.set_dashes(0, [4, 3] if dashed else None)
            pen.set_clip_rectangle(self.frame if clip else None)
            self.renderer.draw_path(pen, path, _IDENTITY, to_rgba(COLOURS[role][0], round(fill, 2)) if fill else None)

    def _stamp(self, shape: Path, size: float, x: np.ndarray, y: np.ndarray, role: str, fill: float) -> None:
        if len(x):
            pen = self.renderer.new_gc()
            pen.set_foreground(COLOURS[role][0])
            pen.set_linewidth(0 if fill else 1.6)
            face = to_rgba(COLOURS[role][0], fill) if fill else None
            self.renderer.draw_markers(
                pen, shape, Affine2D().scale(size), Path(np.column_stack([x, y])), _IDENTITY, face
            )

    def _text(self, x: float, y: float, text: str, align: Align, angle: float = 0) -> None:
        pen = self.renderer.new_gc()
        pen.set_foreground(COLOURS["muted"][0])
        anchor = _anchor(align)
        anchor.set_position((round(float(x), 1), round(float(y), 1)))
        self.renderer.draw_text(
            pen, round(float(x), 1), round(HEIGHT - float(y), 1), text, _font(), angle, mtext=anchor
        )


def _spacing(values: Sequence[float | None], default: float = 1) -> float:
    gaps = np.diff(np.unique(np.array(values, float)))
    return float(gaps.min()) if len(gaps) else default


def _box(left: float, bottom: float, right: float, top: float) -> Path:
    corners = [(left, bottom), (right, bottom), (right, top), (left, top), (left, bottom)]
    return Path(np.round(corners, 1), closed=True)


def _strokes(ends: Sequence[Sequence[tuple[float, float]]]) -> Path:
    return Path(np.array(ends).reshape(-1, 2), [Path.MOVETO, Path.LINETO] * len(ends))
