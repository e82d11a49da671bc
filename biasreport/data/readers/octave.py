"""Octave's text format: `# name:` and `# type:` lines, each followed by its numbers."""

import re

import numpy as np

_NUMERIC = re.compile(r"(global )?(float |u?int\d+ )?(scalar|matrix)|bool( matrix)?")


def read_octave(text: str) -> dict[str, np.ndarray]:
    """The real scalars, matrices and ranges in the text. Raises ValueError if one is malformed."""
    variables, fields = {}, 0
    for block in re.split(r"^# name: *", text, flags=re.MULTILINE)[1:]:
        name, *lines = block.splitlines() or [""]
        about = dict(re.findall(r"^# (\w+): *(.*?)\s*$", block, flags=re.MULTILINE))
        words = " ".join(line for line in lines if not line.startswith("#")).replace("NA", "nan").split()
        kind = about.get("type", "")
        # The fields of a struct and the elements of a cell array follow it, written just like variables.
        is_element = name.strip() == "<cell-element>"
        is_inner = is_element or fields > 0
        fields += int(about.get("length", 0)) * kind.endswith("struct") - (is_inner and not is_element)
        if is_inner:
            continue
        if kind in ("range", "double_range"):
            start, limit, step = map(float, words[:3])
            if not 0 < abs(step) < np.inf or not 0 <= (limit - start) / step < 1e7:
                raise ValueError(f"the range {name} is empty or endless")
            variables[name.strip()] = start + step * np.arange(int((limit - start) / step + 1e-9) + 1)
        elif _NUMERIC.fullmatch(kind):
            variables[name.strip()] = _matrix(np.array(words, dtype=float), about)
    return variables


def _matrix(values: np.ndarray, about: dict[str, str]) -> np.ndarray:
    if "ndims" in about:  # the sizes come first, then the values column by column
        sizes, values = np.split(values, [int(about["ndims"])])
        return values.reshape([int(size) for size in sizes], order="F")
    return values.reshape(int(about.get("rows", 1)), int(about.get("columns", 1)))
