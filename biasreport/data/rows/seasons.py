"""The seasons of a column of dates. Each is a derived column, which is named by its formula."""

from dataclasses import dataclass

import numpy as np

from biasreport.data.columns.tally import Kind
from biasreport.formulas.tokens import written_name
from biasreport.spec.time import Season

DAYS_IN: dict[Season, float] = {"year": 365.25, "week": 7, "day": 1}
SHORTEST_MONTH = 28


@dataclass(frozen=True)
class CalendarPart:
    """A function of a date that tells its place in a season, and the dates that can show it. Times are in days."""

    season: Season
    function: str
    label: str
    kind: Kind
    steps: tuple[float, float]  # the typical step between dates is at least the first, and under the second
    shortest_span: float

    def column(self, time: str) -> str:
        """Gives the name of its column."""
        return f"{self.function}({written_name(time)})"

    def is_shown_by(self, times: np.ndarray) -> bool:
        """Tells whether these distinct dates are close enough, and go on for long enough."""
        if np.ptp(times) < self.shortest_span:
            return False
        return bool(self.steps[0] <= np.median(np.diff(np.sort(times))) < self.steps[1])


CALENDAR = (
    CalendarPart("year", "month", "month", "category", (SHORTEST_MONTH, 200), shortest_span=400),
    # Before the usual test share, the rows must span over a year, or the time of year stands in for the trend.
    CalendarPart("year", "dayofyear", "time of year", "number", (0, SHORTEST_MONTH), shortest_span=500),
    CalendarPart("week", "weekday", "day of the week", "category", (0, 4), shortest_span=20),
    CalendarPart("day", "hour", "hour of the day", "category", (0, 0.75), shortest_span=2.5),
)


def calendar_of(time: str) -> dict[str, CalendarPart]:
    """Gives every part of the calendar of this column of dates, by the name of its derived column."""
    return {part.column(time): part for part in CALENDAR}
