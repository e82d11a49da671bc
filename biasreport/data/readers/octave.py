"""Octave's text format: `# name:` and `# type:` lines, each followed by its numbers or strings."""

import re

import numpy as np

_NUMERIC_TYPE = re.compile(r"(global )?(float |u?int\d+ )?(scalar|matrix)|bool( matrix)?")
_STRINGS = ("string", "sq_string")
_CELL_ELEMENT = "<cell-element>"
_LONGEST_RANGE = 1e7
_RANGE_SLACK = 1e-9  # so that 0:0.1:1 reaches 1


def read_octave(text: str) -> dict[str, np.ndarray | None]:
    """Reads the text's variables, with None for those that are no plain arrays. Malformed text raises ValueError."""
    variables: dict[str, np.ndarray | None] = {}
    cells: dict[str, list[np.ndarray | None]] = {}  # the elements of each cell array
    outer = ""
    fields_to_come = 0
    # The fields of a struct and the elements of a cell array follow it, written just like variables.
    for block in re.split(r"^# name: *", text, flags=re.MULTILINE)[1:]:
        name = block.partition("\n")[0].strip()
        about = dict(re.findall(r"^# (\w+): *(.*?)\s*$", block, flags=re.MULTILINE))
        kind = about.get("type", "")
        if name == _CELL_ELEMENT:
            if outer in cells:
                cells[outer].append(_value(block, about))
        elif fields_to_come:
            fields_to_come -= 1
        else:
            outer = name
            variables[name] = _value(block, about)
            if kind == "cell" and "1" in (about.get("rows"), about.get("columns")):
                cells[name] = []
        if kind.endswith("struct"):
            fields_to_come += int(about.get("length", 0))
    for name, elements in cells.items():
        single = [each for each in elements if each is not None and each.size <= 1]
        if len(single) == len(elements):
            variables[name] = np.array([str(each.item()) if each.size else "" for each in single])
    return variables


def _value(block: str, about: dict[str, str]) -> np.ndarray | None:
    kind = about.get("type", "")
    if kind in _STRINGS:
        return np.array(re.findall(r"^# length: *\d+\n(.*)", block, flags=re.MULTILINE), str)
    lines = [line for line in block.splitlines()[1:] if not line.startswith("#")]
    words = " ".join(lines).replace("NA", "nan").split()
    if kind in ("range", "double_range"):
        start, limit, step = map(float, words[:3])
        return _range(start, limit, step)
    return _matrix(np.array(words, dtype=float), about) if _NUMERIC_TYPE.fullmatch(kind) else None


def _range(start: float, limit: float, step: float) -> np.ndarray:
    if not 0 < abs(step) < np.inf or not 0 <= (limit - start) / step < _LONGEST_RANGE:
        raise ValueError("a range is empty or endless")
    return start + step * np.arange(int((limit - start) / step + _RANGE_SLACK) + 1)


def _matrix(values: np.ndarray, about: dict[str, str]) -> np.ndarray:
    if "ndims" in about:  # the sizes come first, then the values column by column
        sizes, values = np.split(values, [int(about["ndims"])])
        return values.reshape([int(size) for size in sizes], order="F")
    return values.reshape(int(about.get("rows", 1)), int(about.get("columns", 1)))
