"""The first pass over the rows: what each column holds, which rows are used, and what is wrong with them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np

from biasreport.data.columns.cells import Format
from biasreport.data.columns.formats import Seen, glance
from biasreport.data.columns.settling import Formats, settle
from biasreport.data.columns.tally import Kind, Tally, add_tallies
from biasreport.data.readers.table import Table
from biasreport.data.rows.cache import Cache, Load, choose_cache, in_memory
from biasreport.data.rows.chunk_reader import ChunkReader
from biasreport.data.rows.counts import Counts, count_selection
from biasreport.data.rows.derived import with_inputs
from biasreport.data.rows.event import EVENT_OF_NUMBERS, named_event, takes_ones_as_events
from biasreport.data.rows.exclusions import excluded_rows
from biasreport.data.rows.faults import refuse_ambiguity
from biasreport.data.rows.kinds import ColumnKinds, decide_kinds
from biasreport.data.rows.names import find_column
from biasreport.data.rows.roles import Roles
from biasreport.data.rows.rows import FREE, Rows
from biasreport.errors import InputError, ReadingError
from biasreport.spec.schema import Spec
from biasreport.workers import Workers

MOST_SHARE_DROPPED = 0.05  # `gaps: auto` fills gaps rather than lose more of the rows than this
_GLANCED_TABLES = 3  # the formats of further files are guessed from these


class ChunkSize(NamedTuple):
    """How many rows of a chunk are used, and how many of those the split has to place."""

    used: int
    free: int
    events: int  # free rows whose target is 1

    @classmethod
    def of(cls, counts: Counts) -> Self:
        """Takes the size from a chunk's counts."""
        return cls(counts.used, int(counts.marks[FREE]), counts.kept.events)


@dataclass(frozen=True)
class SurveyedChunk:
    """A chunk whose rows have been counted, and perhaps cached."""

    reader: ChunkReader
    read: int
    size: ChunkSize  # of its used rows
    complete_size: ChunkSize  # the same without the rows that have gaps
    cached: list[Load] | None
    drops_gaps: bool = False
    features: list[int] | None = None  # the rows of x that are kept, if not all

    def rows(self) -> Iterator[Rows]:
        """Gives its used rows, a batch at a time. No batch is empty."""
        batches = self.reader.usable_rows() if self.cached is None else (load() for load in self.cached)
        for rows in batches:
            if self.drops_gaps:
                rows = rows.take(rows.is_complete)
            if len(rows):
                yield rows if self.features is None else replace(rows, x=rows.x[self.features])

    def without_gaps(self) -> "SurveyedChunk":
        """Gives the chunk once the rows with gaps in features are dropped."""
        return replace(self, size=self.complete_size, drops_gaps=self.complete_size != self.size)


@dataclass(frozen=True)
class Survey:
    """What the first pass found."""

    columns: ColumnKinds
    formats: Formats
    counts: Counts
    chunks: list[SurveyedChunk]
    in_memory: bool
    event: str | None  # of a yes/no target, as the file spells it. The rows' targets are then 1 for that, and else 0

    @property
    def telling_share(self) -> float:
        """The share of the rows that have the rarer outcome or, for any other target, that are not 0."""
        kept = self.counts.kept
        share = kept.events / max(kept.marks[FREE], 1) + kept.amounts / max(self.counts.used, 1)
        return float(min(share, 1 - share) if self.event else share)

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        """Gives the kind of each column that was read: as its role has it, or else as a formula reads it."""
        of_formulas = {name: kind for formula in self.columns.formulas for name, kind in formula.kinds.items()}
        return of_formulas | self.columns.kinds

    def rows(self) -> Iterator[Rows]:
        """Goes through the used rows, a batch at a time."""
        return (rows for chunk in self.chunks for rows in chunk.rows())

    def free_rows(self) -> Iterator[Rows]:
        """Goes through the used rows that the data leaves for the split to place, a batch at a time."""
        return (rows.take(rows.mark == FREE) for rows in self.rows())


def survey(tables: Sequence[Table], roles: Roles, spec: Spec, workers: Workers) -> Survey:
    """Reads all the rows, and refuses the first one that cannot be used."""
    reading = spec.dataset
    scanner = _Scanner(tables, roles, spec, workers)
    glanced = [
        glance(table, scanner.positions[n], reading) if n < _GLANCED_TABLES else {} for n, table in enumerate(tables)
    ]
    decide = partial(decide_kinds, roles)
    settled = settle(tables, reading, roles.read, glanced, decide, scanner.read)
    columns = settled.decision
    counts, chunks = settled.outcome
    refuse_ambiguity(tables, reading, settled.seen, _amounts(roles, columns))
    _refuse_nines_in_target(tables[0].label, roles, columns, settled.formats[0])
    if _drops_gaps(spec.gaps, len(columns.features), counts):
        counts = counts.without_gaps()
        chunks = [chunk.without_gaps() for chunk in chunks]
    if fault := counts.fault or counts.kept.undefined:
        raise InputError(str(fault), fault.key)
    event = _event(spec, roles, columns, counts)
    found = Survey(columns, settled.formats, counts, chunks, scanner.cache is in_memory, event)
    return _with_shown_seasons(found) if columns.calendar and counts.marks[FREE] else found


def _event(spec: Spec, roles: Roles, columns: ColumnKinds, counts: Counts) -> str | None:
    """Gives the value that counts as 1, if the target is one of yes and no."""
    if columns.event is not None and counts.used:
        return named_event(roles.target, counts.tallies[roles.target], columns.event)
    is_yes_no = not counts.kept.amounts and 0 < counts.kept.events < counts.marks[FREE]
    return EVENT_OF_NUMBERS if is_yes_no and takes_ones_as_events(spec) else None


def _with_shown_seasons(found: Survey) -> Survey:
    """Every part of the calendar was read, since only all the dates tell which of them they can show."""
    columns, times = found.columns, np.unique(found.counts.kept.times.total().key)
    shown = {name: part for name, part in columns.calendar.items() if part.is_shown_by(times)}
    kept = [n for n, name in enumerate(columns.features) if name in shown or name not in columns.calendar]
    columns = replace(columns, features=[columns.features[n] for n in kept], calendar=shown)
    return replace(found, columns=columns, chunks=[replace(chunk, features=kept) for chunk in found.chunks])


def _refuse_nines_in_target(label: str, roles: Roles, columns: ColumnKinds, formats: dict[str, Format]) -> None:
    """Such a target may be real, and leaving out the largest targets would hide most of the error."""
    for name in with_inputs([roles.target], columns.derived):
        codes = formats[name].missing_codes if name in formats else ()
        if any(code > 0 for code in codes):
            marks = ", ".join(f"{code:.15g}" for code in codes)
            raise ReadingError(
                f"{label}, column {name}: {max(codes):.15g} may be a real value or a code for a missing one. "
                f"Set `dataset.missing` to [] to keep every number, or to [{marks}] to leave those rows out."
            )


def _drops_gaps(gaps: str, features: int, counts: Counts) -> bool:
    if gaps != "auto":
        return gaps == "drop"
    lost = counts.used - counts.without_gaps().used
    return features == 1 or lost <= MOST_SHARE_DROPPED * counts.used


def _amounts(roles: Roles, columns: ColumnKinds) -> dict[str, Kind]:
    """Gives the file's columns whose decimal mark or order of dates matters."""
    used = [roles.target, roles.weights, roles.split.get("time"), *columns.features]
    kinds = {name: columns.kinds[name] for name in used if name}
    for formula in columns.formulas:
        kinds |= {name: kind for name, kind in formula.kinds.items() if kind != "category"}
    return {name: kind for name, kind in kinds.items() if name not in columns.derived}


class _Scanner:
    """Reads every chunk of the tables, as often as it takes to settle the columns."""

    def __init__(self, tables: Sequence[Table], roles: Roles, spec: Spec, workers: Workers) -> None:
        self.positions = [_positions(table, roles) for table in tables]
        self.cache = choose_cache(tables, len(roles.played), on_cluster=workers.cluster is not None)
        self._excluded = excluded_rows(tables, spec.dataset.exclude_lines)
        self._tables = tables
        self._roles = roles
        self._workers = workers

    def read(self, columns: ColumnKinds, formats: Formats) -> tuple[tuple[Counts, list[SurveyedChunk]], Seen]:
        """Makes one pass over all tables, with these kinds and formats."""
        readers = [
            ChunkReader(
                table.label, n, chunk, table.part, self.positions[n], formats[n], columns, self._roles, excluded
            )
            for n, table in enumerate(self._tables)
            for chunk, excluded in zip(table.chunks, self._excluded[n], strict=True)
        ]
        answers = self._workers.near_data(partial(_count_chunk, self.cache), readers, "Reading")
        total = Counts()
        surveyed = []
        seen: list[dict[str, Tally]] = [{} for _ in self._tables]
        for reader, (counts, cached) in zip(readers, answers, strict=True):
            total.add(counts)
            complete_size = ChunkSize.of(counts.without_gaps())
            surveyed.append(SurveyedChunk(reader, counts.read, ChunkSize.of(counts), complete_size, cached))
            add_tallies(seen[reader.table], counts.tallies)
        return (total, surveyed), seen


def _positions(table: Table, roles: Roles) -> dict[str, int]:
    """Tells where this table has the columns to read. It may lack those that it has no use for."""
    optional = set() if not roles.date or table.matching(roles.date) else {roles.date}
    if table.part != "train":
        optional |= {roles.split[key] for key in ("validation", "test") if key in roles.split}
    optional -= set(with_inputs(roles.filtering, roles.derived))
    optional -= {name for formula in roles.derived.values() for name in formula.formula.names}
    table.refuse_unreadable(roles.read)
    position = table.positions
    names = (name for name in roles.read if name not in optional)
    return {name: position[name if name in position else find_column(table, name)] for name in names}


def _count_chunk(cache: Cache, reader: ChunkReader) -> tuple[Counts, list[Load] | None]:
    total = Counts()
    cached = []
    for selection in reader.selections():
        counts, rows = count_selection(reader, selection)
        total.add(counts)
        if rows:
            cached.append(cache(rows))
    return total, None if None in cached else [load for load in cached if load]
