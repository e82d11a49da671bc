"""What a lab files about a calibration."""

from collections.abc import Sequence

from pydantic import field_validator

from biasreport.results.record import Number, Record, Series

LACK_OF_FIT_LEVEL = 0.01  # of significance

SampleLine = dict[str, bool | int | float | str | None]  # what `invert` prints, by column


class LackOfFit(Record):
    """The F test of the curve's misses against the scatter of replicates."""

    f: float
    p: float
    degrees_of_freedom: tuple[float, int]  # of the misses, and of the scatter


class Standard(Record):
    """One known value, and what the curve makes of its readings."""

    value: float
    readings: int
    mean_reading: float
    back_calculated: Number  # None if the curve reaches that reading twice, or nowhere
    recovery: Number  # back-calculated over known; None for a blank
    weight: Number = None  # of one of its readings, if they have weights


class BlankOffset(Record):
    """How far a blank reads from a curve that is held to the origin, towards the readings of the standards."""

    size: float = 0
    variance: float = 0


class Calibration(Record):
    """The limits are in the feature's units, for one reading, and None where they are undefined."""

    alpha: float
    decision_limit: Number
    detection_limit: Number
    quantification_limit: Number
    noise_floor: Number = None  # if the weights leave a blank's noise open: the standard whose noise it was given
    blank_offset: BlankOffset = BlankOffset()
    r_squared: Number = None  # weighted, and on the scale that was fitted
    lack_of_fit: LackOfFit | None
    standard_count: int
    standards: list[Standard]  # none under `points: false`, or if there are very many
    covariance: Sequence[Series] | None  # of `selected.coefficients`
    turns: list[float] = []  # where the curve changes direction within its range
    log_axis_from: Number = None  # the lowest standard above 0, if the standards span decades
    better_weights: str | None = None  # a formula for `dataset.weights`, if the noise asks for it
    has_negative_standards: bool = False  # then 0 is no blank, and no value is "below a limit"
    target_is_known: bool = False  # the standards are values of the target, so `predict` gives the unknowns
    samples: list[SampleLine] = []
    sample_notes: list[str] = []  # what `invert` says of them on standard error

    @field_validator("samples")
    @classmethod
    def _are_one_table(cls, lines: list[SampleLine]) -> list[SampleLine]:
        for line in lines:
            has_columns = list(line) == list(lines[0]) and {"estimate", "lower", "upper", "range"} <= line.keys()
            if not has_columns or next(iter(line)) == "estimate":
                raise ValueError("its samples lack some of their columns")
        return lines
