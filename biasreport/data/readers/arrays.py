"""MAT, Octave and npz files: named arrays, laid side by side as columns."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from biasreport.data.columns.arrow import number_cells
from biasreport.data.readers.array_files import load_variables
from biasreport.data.readers.memory import open_in_memory
from biasreport.data.readers.table import Part, ReadingNote, Table
from biasreport.errors import InputError
from biasreport.text import listed

Arrays = dict[str, np.ndarray]

_SUFFIXES: dict[Part, str] = {"validation": "val", "test": "test"}
_ARROW_TICKS = ("s", "ms", "us", "ns")


def _cells(values: np.ndarray) -> pa.Array:
    if values.dtype.kind in "USM":
        return pa.array(values.astype(str))
    if values.dtype.kind == "m":
        return pa.array(values if np.datetime_data(values.dtype)[0] in _ARROW_TICKS else values.astype("m8[s]"))
    return number_cells(values)


def open_arrays(path: Path, head: bytes, wanted: Sequence[str]) -> list[Table]:
    """Opens the table of the variables that have as many rows as the `wanted` ones, then those of Xval and Xtest."""
    kind, variables = load_variables(path, head)
    arrays = _usable(path, variables, wanted)
    x = _find("X", arrays)
    y = _find("y", arrays)
    held_out = _held_out(path, arrays) if x and y else {}
    own = {name: values for name, values in arrays.items() if not any(name in pair for pair in held_out.values())}

    named = [found for name in wanted if (found := _find(name, own))]
    guide = next(iter(named), y) or max(own, key=lambda name: own[name].size)  # sets the number of rows
    is_vector = own[guide].size in own[guide].shape
    rows = own[guide].size if is_vector else len(np.atleast_1d(own[guide]))
    needed = [*named, x] if guide == y else named
    fitting = {name: values for name, values in own.items() if rows in values.shape or name in needed}

    notes = [ReadingNote("format", kind)]
    unusable = [name for name in variables if name not in arrays]
    of_other_length = [name for name, values in own.items() if name not in fitting and values.size > 1]
    if left_out := unusable + of_other_length:
        notes.append(ReadingNote("skipped", f"{listed(left_out)} left out, for lack of one plain value in each row"))
    tables = [replace(_table(str(path), fitting, rows, x), notes=notes)]
    if x and y and guide == y:
        for part, (x_part, y_part) in held_out.items():
            pair = {x: arrays[x_part], y: arrays[y_part]}
            tables.append(replace(_table(f"{path} ({x_part}, {y_part})", pair, pair[y].size, x), part=part))
    return tables


def _usable(path: Path, variables: dict[str, Any], wanted: Sequence[str]) -> Arrays:
    """Gives the vectors and matrices of numbers, text or times. Any that is `wanted` must be one."""
    arrays = {
        name: values
        for name, values in variables.items()
        if isinstance(values, np.ndarray) and values.dtype.kind in "biufUSMm" and values.ndim <= 2 and values.size
    }
    expected = [*wanted, "X", "Xval", "yval", "Xtest", "ytest"] if list(wanted) == ["y"] else wanted
    for name in expected:
        if name in variables and name not in arrays:
            raise InputError(
                f"{path}: {name} is empty, or not a full vector or matrix of real numbers. Save it as one."
            )
    if not arrays:
        raise InputError(f"{path}: there is no numeric vector or matrix in it. Save plain arrays, such as X and y.")
    return arrays


def _find(name: str, names: Collection[str]) -> str | None:
    """Finds the variable of this name, or else of this name in another case."""
    return name if name in names else next((own for own in names if own.lower() == name.lower()), None)


def _held_out(path: Path, arrays: Arrays) -> dict[Part, tuple[str, str]]:
    """Gives the names of the features and the target in each part that the file brings."""
    pairs = {}
    for part, suffix in _SUFFIXES.items():
        x = _find(f"X{suffix}", arrays)
        y = _find(f"y{suffix}", arrays)
        if x and y:
            pairs[part] = x, y
        elif x or y:
            raise InputError(f"{path}: {x or y} lacks its partner. Save both X{suffix} and y{suffix}.")
    return pairs


def _table(label: str, arrays: Arrays, rows: int, x: str | None) -> Table:
    columns: Arrays = {}
    variables = {}
    for name, values in arrays.items():
        matrix = np.atleast_2d(values)
        if rows not in matrix.shape:
            sizes = listed(f"{each} is {'×'.join(map(str, array.shape))}" for each, array in arrays.items())
            raise InputError(f"{label}: the variables differ in length ({sizes}). Save one value per row in each.")
        vectors = matrix.T if len(matrix) == rows else matrix
        variables[name] = [name] if len(vectors) == 1 else [f"{name}{i + 1}" for i in range(len(vectors))]
        if clash := columns.keys() & set(variables[name]):
            raise InputError(f"{label}: {listed(clash)} is both a variable and a matrix's column. Rename one.")
        columns |= zip(variables[name], vectors, strict=True)
    table = open_in_memory({name: _cells(values) for name, values in columns.items()}, label)
    return replace(table, notes=[], features=variables.get(x or ""), variables=variables)
