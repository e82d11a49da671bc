"""What is done to features before a family sees them, as it is stored."""

from typing import Literal

from biasreport.results.record import Record


class Input(Record):
    """How one feature enters a model, as its training rows taught. Numbers here are after any logarithm."""

    name: str
    log: bool = False
    low: float = 0  # the training range
    high: float = 0
    bounds: tuple[float, float] | None = None  # beyond them, the model goes on flat or straight
    levels: tuple[str, ...] = ()  # an unknown level counts as the first, unless `pools_others`
    case_sensitive: bool = False
    pools_others: bool = False  # levels that are not listed share one level of their own
    fill: float | None = None  # what stands in for a gap: a number, or the index of a level
    marks_gaps: bool = False  # gaps also get an indicator, or a level of their own


class StoredOutlook(Record):
    """What is added to a fit after its last training time. Levels and slopes are on the scale that is fitted."""

    time: str
    last_time: float
    series: tuple[str, ...]  # the inputs that tell series apart
    keys: tuple[tuple[float, ...], ...]  # for each series, its values of those as they are encoded
    levels: tuple[float, ...]  # for each series, and then for any other
    slopes: tuple[float, ...]


class Transform(Record):
    """What is done to features before a family sees them, and to its predictions afterwards."""

    inputs: tuple[Input, ...]
    fills_gaps: bool = False  # otherwise a row with a gap gets no prediction
    smearing: float | None = None  # if the target's logarithm was fitted: what turns exp(prediction) into a mean
    link: Literal["log", "logit"] | None = None
    is_share: bool = False  # under the logit link, the target is no mere yes or no
    ceiling: float | None = None  # of a prediction under the log link
    stops_at_zero: bool = False  # a count was fitted without a link, and a prediction below 0 counts as 0
    gives_probability: bool = False  # a yes/no target was fitted by a formula, and a prediction stays within 0 and 1
    outlook: StoredOutlook | None = None
    grows_exponentially: bool = False  # beyond its bounds, a curve goes on straight in that logarithm, as in format 2
