"""A figure as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Values = Sequence[float | None]

# Each role's colour on a light and on a dark page. The hues are Okabe and Ito's, which colour-blind readers can tell
# apart.
COLOURS = {
    "train": ("#0072b2", "#56b4e9"),
    "validation": ("#d55e00", "#f0a030"),
    "test": ("#009e73", "#2fd0a0"),
    "model": ("#23272f", "#e8eaee"),
    "variance": ("#b5549a", "#dd8fc0"),
    "muted": ("#626b78", "#9aa3b0"),
    "grid": ("#e4e7ec", "#2e343d"),
    "paper": ("#ffffff", "#171a1f"),
}


@dataclass(frozen=True)
class Axis:
    label: str
    log: bool = False  # 0 still has a place, left of the rest
    whole: bool = False
    dates: bool = False
    names: Sequence[str] = ()  # for the values 0, 1, 2, …
    limits: tuple[float, float] | None = None  # what lies beyond is clipped, and marked


@dataclass(frozen=True)
class Mark:
    """`band` and `bars` run from `low` to `y`; `rule` is level at y[0]; `shade` covers x[0] to x[1]."""

    kind: Literal["line", "joined", "dashed", "faint", "dots", "ring", "band", "bars", "rule", "shade", "cells"]
    x: Values
    y: Values
    role: str
    label: str = ""
    low: Values = ()  # for `cells`, each one's strength from 0 to 1


@dataclass(frozen=True, eq=False)
class Chart:
    title: str
    caption: str
    x: Axis
    y: Axis
    marks: Sequence[Mark]
