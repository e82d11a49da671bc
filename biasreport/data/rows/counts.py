"""What the survey counts. The counts of batches add up to those of the dataset."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace

import numpy as np

from biasreport.data.columns.tally import Tally, add_tallies
from biasreport.data.rows.batch import Batch
from biasreport.data.rows.chunk_reader import ChunkReader, Fault, Selection
from biasreport.data.rows.groups import GroupCounter
from biasreport.data.rows.hashing import Fingerprint, mixed
from biasreport.data.rows.rows import FREE, TEST, VALIDATION, Rows
from biasreport.spec.split import MAX_FOLDS


@dataclass
class KeptRows:
    """What the split needs to know of the rows that are kept."""

    marks: np.ndarray = field(default_factory=lambda: np.zeros(3, int))  # how many are free, validation and test rows
    events: int = 0  # free rows whose target is 1
    amounts: int = 0  # rows whose target is neither 0 nor 1
    folds: Counter[float] = field(default_factory=Counter)  # free rows, by their value in a fold column
    groups: GroupCounter = field(default_factory=lambda: GroupCounter(by_time=False))  # of `split.group`
    times: GroupCounter = field(default_factory=lambda: GroupCounter(by_time=True))  # of `split.time`
    undefined: Fault | None = None  # the first on which a formula has no value

    def add(self, later: "KeptRows") -> None:
        """Adds the counts of later rows."""
        self.marks = self.marks + later.marks
        self.events += later.events
        self.amounts += later.amounts
        self.folds = self.folds + later.folds
        self.undefined = self.undefined or later.undefined
        self.groups.add(later.groups)
        self.times.add(later.times)

    def copy(self) -> "KeptRows":
        """Gives a copy that `add` can change on its own."""
        return replace(self, groups=replace(self.groups), times=replace(self.times))


@dataclass
class Counts:
    """What became of the rows, and what their columns hold.

    Whether rows with gaps in features are dropped depends on how many there are, so they are counted both ways.
    """

    read: int = 0
    filtered: int = 0  # left out by `where` or `exclude_lines`
    kept: KeptRows = field(default_factory=KeptRows)
    complete: KeptRows | None = None  # those of them that have every feature; None if all do
    gaps: Counter[str] = field(default_factory=Counter)  # the gaps that drop a row, by column
    kept_gaps: Counter[str] = field(default_factory=Counter)  # by feature
    tallies: dict[str, Tally] = field(default_factory=lambda: defaultdict(Tally))
    prints: dict[str, Fingerprint] = field(default_factory=lambda: defaultdict(Fingerprint))
    fault: Fault | None = None  # the first cell that cannot be used

    @property
    def marks(self) -> np.ndarray:
        """Tells how many of the kept rows are free, validation and test rows."""
        return self.kept.marks

    @property
    def used(self) -> int:
        """Tells how many rows are kept."""
        return int(self.marks.sum())

    @property
    def dropped(self) -> int:
        """Tells how many rows were dropped for a gap, or for a weight of 0."""
        return self.read - self.filtered - self.used

    def add(self, later: "Counts") -> None:
        """Adds the counts of later rows."""
        self.read += later.read
        self.filtered += later.filtered
        if self.complete or later.complete:
            self.complete = self.complete or self.kept.copy()
            self.complete.add(later.complete or later.kept)
        self.kept.add(later.kept)
        self.gaps += later.gaps
        self.kept_gaps += later.kept_gaps
        self.fault = self.fault or later.fault
        add_tallies(self.tallies, later.tallies)
        for name, fingerprint in later.prints.items():
            self.prints[name] += fingerprint

    def without_gaps(self) -> "Counts":
        """Gives the counts once the rows with gaps in features are dropped too."""
        gaps = self.gaps + self.kept_gaps
        return replace(self, kept=self.complete or self.kept, complete=None, gaps=gaps, kept_gaps=Counter())


def count_selection(reader: ChunkReader, selection: Selection) -> tuple[Counts, Rows | None]:
    """Gives the counts of one batch, and its usable rows."""
    counts = Counts(selection.read, selection.filtered, gaps=selection.gaps, tallies=selection.tallies)
    counts.fault = selection.fault
    if not len(selection.rows):
        return counts, None
    batch = selection.batch
    kinds = reader.columns.kinds
    counts.fault = counts.fault or reader.bad_cell(selection, reader.uses(batch))
    counts.tallies = batch.tallies | selection.tallies
    counts.prints = _fingerprints(reader, batch)

    usable = reader.usable(batch)
    rows = reader.rows(batch).take(usable)
    if len(rows) < len(batch):
        counts.gaps.update({name: int(batch.gaps(name, kinds[name]).sum()) for name in reader.required})
    counts.kept = _count_kept(reader, rows, reader.undefined_row(selection, usable))

    is_complete = rows.is_complete
    if not is_complete.all():
        has_gap = np.zeros(len(batch), bool)
        for name in reader.columns.features:
            gaps = batch.gaps(name, kinds[name]) & usable
            counts.kept_gaps[name] = int(gaps.sum())
            has_gap |= gaps
        undefined = reader.undefined_row(selection, usable & ~has_gap)
        counts.complete = _count_kept(reader, rows.take(is_complete), undefined)
    return counts, rows


def _fingerprints(reader: ChunkReader, batch: Batch) -> dict[str, Fingerprint]:
    """A derived feature gets none, since a new formula for it is no change of the data."""
    columns = reader.columns
    kinds = {use.name: use.kind for use in batch.inputs_of(columns.formulas)}
    marking = [name for name in reader.roles.split.values() if reader.has(name)]
    features = [name for name in columns.features if name not in columns.derived]
    kinds |= {name: columns.kinds[name] for name in [*reader.required, *marking, *features]}
    return {name: Fingerprint.of(mixed(batch.values(name, kind))) for name, kind in kinds.items()}


def _count_kept(reader: ChunkReader, rows: Rows, undefined: Fault | None) -> KeptRows:
    marks = np.array([np.count_nonzero(rows.mark == mark) for mark in (FREE, VALIDATION, TEST)])
    is_event = rows.y == 1
    events = np.count_nonzero(is_event & (rows.mark == FREE))
    amounts = np.count_nonzero(rows.y) - np.count_nonzero(is_event)
    kept = KeptRows(marks, int(events), int(amounts), undefined=undefined)
    if rows.fold is not None:
        codes, sizes = np.unique(rows.fold[rows.mark == FREE], return_counts=True)
        enough = 2 * MAX_FOLDS  # to tell that there are too many
        kept.folds.update(dict(zip(codes[:enough].tolist(), sizes[:enough].tolist(), strict=True)))
    if "group" in reader.roles.split:
        kept.groups.count(rows)
    if "time" in reader.roles.split:
        kept.times.count(rows)
    return kept
