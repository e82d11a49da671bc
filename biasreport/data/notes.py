"""How a dataset's files and columns were read, for the report."""

from collections.abc import Iterator

from biasreport.data.columns.formats import notes_on_codes
from biasreport.data.dataset import Dataset
from biasreport.data.readers.table import ReadingNote
from biasreport.data.rows.derived import with_inputs
from biasreport.text import counted

MOST_NOTES = 20  # a glob of many files, or a wide table, would fill the page
_CLOCKS = {"hours": "hours and minutes", "minutes": "minutes and seconds"}


def reading_notes(dataset: Dataset) -> list[ReadingNote]:
    """Gives what was found, skipped or converted, each fact once."""
    files = len({table.label for table in dataset.tables if table.part == "train"})
    notes = [ReadingNote("format", counted(files, "file"))] if files > 1 else []
    for table in dataset.tables:
        notes += table.notes
    derived = dataset.roles.derived
    for name in with_inputs([dataset.roles.target, *dataset.features], derived):
        if name not in derived:
            notes += _column_notes(dataset, name)
    formats, kinds = dataset.survey.formats[0], dataset.survey.kinds
    notes += notes_on_codes({name: form for name, form in formats.items() if kinds.get(name) == "number"})
    distinct = list(dict.fromkeys(notes))
    # What changes the numbers outranks what only describes a file.
    kept = set(sorted(distinct, key=lambda note: note.kind in ("format", "levels"))[:MOST_NOTES])
    return [note for note in distinct if note in kept or note.kind == "decimal_commas"]


def _column_notes(dataset: Dataset, name: str) -> Iterator[ReadingNote]:
    survey = dataset.survey
    kind = survey.kinds[name]
    tally = survey.counts.tallies[name]
    form = survey.formats[0][name]  # but for the decimal mark, what is noted here is the same in every file
    if kind == "category":
        if len(tally.spellings()) < len(tally.levels):
            yield ReadingNote("levels", f"levels of {name} that differ only in letter case or a closing period merged")
        if form.na_is_level and "NA" in tally.levels:
            yield ReadingNote("levels", f"NA read as a level of {name}")
    elif form.holds_times:
        reading = f", with 12:30 as {_CLOCKS[form.dates.clock]}" if "two_parts" in tally.date_clues.clocks else ""
        yield ReadingNote("unit", f"{name} in days{reading}")
    elif kind == "date":
        last = form.dates.last_year
        years = f", with years of two digits from {last - 99} to {last}" if tally.date_clues.short_years else ""
        yield ReadingNote("unit", f"{name} as days since 1970{years}")
    else:
        if any(formats[name].decimal == "," for formats in survey.formats):
            yield ReadingNote("decimal_commas", "decimal commas")
        if form.unit:
            yield ReadingNote("unit", f"{name} in {form.unit}")
