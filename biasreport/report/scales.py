"""An axis's range and ticks, and where values fall on it."""

from datetime import date, timedelta

import numpy as np
from matplotlib.ticker import MaxNLocator

from biasreport.report.chart import Axis, Values
from biasreport.text import number

MARGIN = 0.04


class Scale:
    def __init__(self, axis: Axis, values: Values, room: int, zero_has_place: bool = True) -> None:
        """`room` is how many short labels fit."""
        seen = np.array(axis.limits or values, float)
        seen = seen[np.abs(seen) < 1e305]
        self.axis, self.log, self._zero = axis, axis.log and bool((seen > 0).any()), -np.inf
        if self.log and zero_has_place and not seen.all():
            decades = np.log10(seen[seen > 0])
            self._zero = decades.min() - max(0.14 * np.ptp(decades), 0.3)
        places = self._straight(seen)
        places = places[np.isfinite(places)]
        low, high = (places.min(), places.max()) if len(places) else (0, 1)
        if high - low <= 1e-14 * abs(high):
            low, high = (low - (half := abs(low) / 10 or 1), high + half)
        pad = MARGIN * (high - low)
        self.low, self.high = (-0.5, len(axis.names) - 0.5) if axis.names else (low - pad, high + pad)
        if not low and not self.log and axis.limits:
            self.low = -pad / 2
        self.ticks, self.labels = self._ticks(room)

    def _straight(self, values: np.ndarray) -> np.ndarray:
        with np.errstate(all="ignore"):
            return np.where(values <= 0, self._zero, np.log10(values)) if self.log else values

    def share(self, values: Values) -> np.ndarray:
        """From 0 to 1 along the axis. What lies far outside is drawn nearer, in the same direction."""
        with np.errstate(all="ignore"):
            return np.clip((self._straight(np.array(values, float)) - self.low) / (self.high - self.low), -50, 50)

    def _ticks(self, room: int) -> tuple[list[float], list[str]]:
        if names := self.axis.names:
            step = len(names) // (2 * room + 1) + 1
            return list(range(0, len(names), step)), list(names[::step])
        if self.log and len(ticks := self._decades(room)) > 2:
            return ticks, [number(tick) for tick in ticks]
        low, high = (10**self.low, 10**self.high) if self.log else (self.low, self.high)
        size = 10.0 ** np.floor(np.log10(high - low)) if not self.axis.whole else 1  # the locator fails on tiny ranges
        found = MaxNLocator(room, steps=[1, 2, 5, 10], integer=self.axis.whole).tick_values(low / size, high / size)
        ticks = [float(tick * size) for tick in found if low <= tick * size <= high]
        if self.axis.dates and max(-low, high) < 7e5:
            return ticks, [str(date(1970, 1, 1) + timedelta(tick)) for tick in ticks]
        digits = int(np.clip(np.log10(max(-low, high) / (high - low)) + 3, 4, 16))
        return ticks, [number(tick if abs(tick) > 1e-9 * (high - low) else 0, digits) for tick in ticks]

    def _decades(self, room: int) -> list[float]:
        start = self.low if self._zero == -np.inf else self._zero + 0.1 * (self.high - self.low)
        span = self.high - start
        powers = range(int(np.floor(start)), int(self.high) + 1)
        steps = (1, 2, 5) if 3 * span <= room else (1, 3) if 2 * span <= room else (1,)
        ticks = [
            float(f"{step}e{power}")
            for power in powers
            for step in steps
            if start <= power + np.log10(step) <= self.high
        ]
        return [0.0] * bool(self._zero > -np.inf) + ticks[:: len(ticks) // (room + 1) + 1]
