"""What the results record of the data. Every number is in its column's own units."""

from collections.abc import Sequence
from typing import Literal

from biasreport.results.record import Record, Series
from biasreport.results.sketch import Sketch

NEGLIGIBLE = 1e-20  # of the target's variance: costs below this are equal


class Level(Record):
    """One value of a category, and how many training rows have it."""

    name: str
    rows: int


class Feature(Record):
    """A feature as the final model's training rows showed it."""

    name: str
    kind: Literal["number", "category", "date"]
    log: bool = False  # whether `dataset.log` lists it. A model's own transform may take other logarithms
    constant: bool = False  # then only a formula that names it uses it
    low: float = 0
    high: float = 0
    levels: list[Level] = []  # the most frequent one, and then the others in the order of their text
    case_sensitive: bool = False  # whether letter case tells its levels apart
    unnamed_rows: int = 0  # of levels too small to name under `points: false`
    gaps: int = 0  # among all used rows
    season: Literal["year", "week", "day"] | None = None  # if it is a part of the time's calendar, named by its formula


class RowCounts(Record):
    """What became of the rows."""

    read: int
    dropped: int  # for a gap, or a weight of 0
    filtered: int = 0  # by `where` or `exclude_lines`
    used: int
    test: int
    train: int  # of the final model
    validation: int


class Points(Record):
    """A thinned sample of rows to draw. `x` is there only if one numeric feature is used."""

    part: list[Literal["train", "validation", "test"]]
    x: Series
    y: list[float]
    plane: Sequence[Series] = []  # the two numeric features of a yes/no target, if it has no others


class Histogram(Record):
    """The share of training rows whose target lies between each two edges."""

    edges: list[float]
    shares: list[float]
    of_a_sample: bool = False


class Note(Record):
    """One thing to know about how the files were read."""

    kind: str  # "skipped" if something was left out, "decimal_commas", or another of the readers' kinds
    text: str


class ColumnFormat(Record):
    """What was found out about how a column is written, which a few new rows could not show."""

    unit: str = ""  # dropped from its cells
    missing_codes: list[float] = []
    clock: Literal["hours", "minutes"] | None = None  # in a column of times, what the 12 of 12:30 counts
    case_sensitive: bool = False
    na_is_level: bool = False
    last_year: int | None = None  # years of two digits lie in the century that ends with this one


class Truth(Record):
    """The curve that simulated rows were drawn around, and the standard deviation of their noise."""

    x: list[float]
    y: Series
    noise: float


class DataDescription(Record):
    """The table that a run used, and how it was split."""

    target: str
    event: str | None = None  # of a yes/no target, the value whose probability is predicted
    event_share: float | None = None  # of the rows, by their weights
    features: list[str]
    rows: RowCounts
    labels: dict[str, str]
    reading: list[Note]
    formula_inputs: dict[str, str] = {}  # the columns that derived ones are computed from, and the kind of each
    formats: dict[str, ColumnFormat] = {}  # of the columns that have anything to record
    method: Literal["folds", "holdout", "loo", "none"]
    folds: int
    repeats: int
    replicates: str | None = None  # the column whose rows of one value were kept together
    keeps_related_together: bool = False  # rows with equal features stayed on one side of every split
    time: str | None = None  # the feature that some experiment follows as the time
    series: list[str] = []  # the features that, with the time, tell rows apart
    target_variance: float
    gain_scale: float = 1  # below 1 for a rare event: what any share of a cost that counts as a gain is multiplied by
    details: list[Feature]
    columns: list[str]
    fingerprints: dict[str, str]
    points: Points | None
    histogram: Histogram | None
    truth: Truth | None = None
    text_features: list[str] = []  # categorical because of what they hold, not because the spec lists them
    sketch: Sketch | None = None
    left_to_the_data: list[str] | None = None  # the keys that the spec left out, and that were filled in from the data

    @property
    def negligible_cost(self) -> float:
        """Costs that differ by less than this are equal."""
        return NEGLIGIBLE * self.target_variance

    @property
    def has_decimal_commas(self) -> bool:
        """Whether the numbers were written with decimal commas."""
        return any(note.kind == "decimal_commas" for note in self.reading)

    def feature(self, name: str) -> Feature:
        """What the training rows showed of the feature of this name."""
        return self.details[self.features.index(name)]

    def label(self, column: str) -> str:
        """What the report calls a column."""
        return self.labels.get(column, column)
