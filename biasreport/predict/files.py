"""Applies a model to files, as the commands do."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO

from biasreport.data.readers import find_files, open_table
from biasreport.errors import InputError, ReadingError
from biasreport.predict.new_rows import NewRows, reading_of
from biasreport.predict.output import csv_header, csv_rows
from biasreport.predict.task import Task


def open_files(task: Task, pattern: str, overrides: Sequence[str]) -> list[NewRows]:
    """Checks every file first, so that an error cannot come halfway through the output."""
    reading = reading_of(task.results, overrides)
    try:
        tables = [open_table(path, reading, task.source_columns)[0] for path in find_files(Path(), pattern)]
        if task.results.dataset.has_decimal_commas:  # then 1.234 may well be a thousand here too
            tables = [replace(table, semicolons=True) for table in tables]
        if other := next((table for table in tables if table.columns != tables[0].columns), None):
            raise InputError(f"{other.label} and {tables[0].label} differ in their columns. Give each on its own.")
        return [task.check(table, reading) for table in tables]
    except ReadingError as error:
        raise InputError(f"{error} For {task.command}, give such a key as --set dataset.KEY=VALUE.") from None


def write_answers(task: Task, files: Sequence[NewRows], out: IO[bytes]) -> None:
    """Writes the answers as CSV, a batch at a time."""
    out.write(csv_header(task.copied_columns(files[0].table), task.added_columns))
    for answers in task.answers(files):
        out.write(csv_rows(answers))
    out.flush()
