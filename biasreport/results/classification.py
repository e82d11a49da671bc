"""What the results show of a yes/no target."""

from biasreport.results.record import Record, Series


class Reliability(Record):
    """Held-out rows in bins of like probabilities, and how often the event happened in each."""

    rows: list[int]
    effective_rows: list[float] = []  # Kish's: as many rows of equal weight would give a share as precisely
    predicted: list[float]
    observed: list[float]


class Thresholds(Record):
    """How many held-out rows would be called an event at each of some probabilities, counted by their weights."""

    probabilities: list[float]
    events_called: list[float]
    others_called: list[float]
    events: float  # in all
    others: float


class Boundary(Record):
    """With two numeric features: the lines along which the model gives one probability. A gap parts two lines."""

    probability: float
    x: Series
    y: Series


class Classification(Record):
    """A yes/no target's probabilities, held against what happened. Without held-out rows there is only a boundary."""

    reliability: Reliability | None = None
    thresholds: Thresholds | None = None
    boundary: Boundary | None = None
