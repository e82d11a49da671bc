"""A spec's values written as YAML, the way people type them."""

import json
import re
from collections.abc import Mapping
from typing import Any

_NEEDS_NO_QUOTES = re.compile(r"[^\W\d][\w./-]*")
_OTHER_MEANINGS = ("true", "false", "null")
_NEEDLESS_IN_A_NUMBER = re.compile(r"\.0$|(?<=e-)0|(?<=e)\+")


def inline(value: Any) -> str:
    """A value on one line."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{inline(key)}: {inline(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(inline, value)) + "]"
    if isinstance(value, float):
        return _NEEDLESS_IN_A_NUMBER.sub("", repr(value))
    if isinstance(value, str) and _NEEDS_NO_QUOTES.fullmatch(value) and value.lower() not in _OTHER_MEANINGS:
        return value
    return json.dumps(value, ensure_ascii=False)


def entry(keys: Mapping[str, Any]) -> str:
    """One item of a list, such as an experiment, with a line for each key."""
    return "  - " + "\n    ".join(f"{key}: {inline(value)}" for key, value in keys.items())


def document(spec: Mapping[str, Any]) -> str:
    """Whole sections of a spec."""
    lines = []
    for section, value in spec.items():
        if isinstance(value, dict) and value:
            lines += [f"{section}:", *(f"  {key}: {inline(item)}" for key, item in value.items())]
        elif isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
            lines += [f"{section}:", *map(entry, value)]
        else:
            lines.append(f"{section}: {inline(value)}")
    return "\n".join(lines)
