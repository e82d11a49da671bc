"""Puts the values of a calibration's samples into its results."""

import math
from collections.abc import Sequence
from pathlib import Path

from biasreport.data.columns.cells import is_number_type, texts
from biasreport.data.parts import cut_into_parts
from biasreport.data.readers.table import Table
from biasreport.data.rows.exclusions import without_folders
from biasreport.errors import InputError, in_part
from biasreport.models.intervals import LEVEL
from biasreport.predict.files import open_files
from biasreport.predict.inversion import REPEATED_FINDINGS, Inversion
from biasreport.predict.task import apart_from
from biasreport.predict.trained import reading_of
from biasreport.results import AnyResults, Experiment, PartedResults, Results, parts_of
from biasreport.results.calibration import SampleLine
from biasreport.spec.calibration import SamplesSpec
from biasreport.spec.dataset import DatasetSpec

KEY = ("calibration", "samples")
MOST_LINES = 10_000


def with_samples(results: AnyResults, samples: SamplesSpec, paths: Sequence[Path]) -> AnyResults:
    """Each experiment gets what `invert` prints for the files. A part takes only its own rows."""
    own_keys = samples.model_fields_set - {"path", "by", "dilution"}
    reading = reading_of(results).model_copy(update={key: getattr(samples, key) for key in own_keys})
    wanted = [part.dataset.target for part in parts_of(results).values()]
    try:
        tables = open_files(results, paths, reading, wanted[:1])
        if not isinstance(results, PartedResults):
            return _with_samples_of(results, tables, samples, reading)
        known = {results.part_keys[name].levels for name in results.parts}
        cut = cut_into_parts(tables, results.by, reading, known)
        parts = dict(results.parts)
        for name, part in results.parts.items():
            if own := cut.get(results.part_keys[name].levels):
                with in_part(name):
                    parts[name] = _with_samples_of(part, own.tables, samples, reading)
        lacking = cut[None].rows if None in cut else 0
        return results.model_copy(update={"parts": parts, "samples_without_part": lacking})
    except InputError as error:
        raise InputError(str(error).replace("`dataset.", "`calibration.samples."), KEY) from None


def _with_samples_of(results: Results, tables: list[Table], samples: SamplesSpec, reading: DatasetSpec) -> Results:
    def with_lines(experiment: Experiment) -> Experiment:
        assert experiment.calibration
        if experiment.calibration.target_is_known:
            raise InputError("the standards are values of the target. For samples, make their known value the feature")
        lines, notes = _inverted(results, experiment.name, tables, samples, reading)
        calibration = experiment.calibration.model_copy(update={"samples": lines, "sample_notes": notes})
        return experiment.model_copy(update={"calibration": calibration})

    return results.model_copy(update={"experiments": [with_lines(each) for each in results.experiments]})


def _inverted(
    results: Results, experiment: str, tables: list[Table], samples: SamplesSpec, reading: DatasetSpec
) -> tuple[list[SampleLine], list[str]]:
    """What `invert` prints for one experiment: its lines and its notes. A flat curve has only a note."""
    try:
        task = Inversion(results, experiment, LEVEL, samples.by, samples.dilution)
    except InputError as error:
        return [], [str(error)]
    task.check(tables, reading)
    names = [*apart_from(task.added_columns, task.copied_columns), *task.added_columns]
    lines: list[SampleLine] = []
    for answers in task.answers():
        if len(lines) + len(answers.added[0]) > MOST_LINES:
            raise InputError(f"the samples are over the limit of {MOST_LINES:,} lines. Give them to `invert` instead")
        copied = [each if is_number_type(each) else texts(each) for each in answers.copied]
        for row in zip(*(column.to_pylist() for column in [*copied, *answers.added]), strict=True):
            cells = (None if isinstance(cell, float) and not math.isfinite(cell) else cell for cell in row)
            lines.append(dict(zip(names, cells, strict=True)))
    return lines, [without_folders(note, tables) for note in task.notes() if not note.startswith(REPEATED_FINDINGS)]
