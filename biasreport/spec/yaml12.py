"""YAML text to plain values, with YAML 1.2 scalars and the line of every key."""

import re
from typing import Any

import yaml

from biasreport.errors import Key

MAX_VALUES = 50_000
MAX_DEPTH = 20
TOO_MUCH = f"this is over the limit of {MAX_VALUES:,} values and symbols, or of {MAX_DEPTH} levels. Simplify it"

# Under these keys a value is a name, so `010` and `true` stay as typed.
_NAMES = {"title", "description", "name", "experiment", "path", "target", "equals", "column", "labels"}
_NAMES |= {"features", "categorical", "log", "missing", "weights", "sheet", "group", "time", "delimiter"}
_NULLABLE_NAMES = {"title", "description", "features", "weights", "sheet", "group", "time", "delimiter"}
_SCALARS: list[tuple[str, Any]] = [
    (r"true|True|TRUE|false|False|FALSE", lambda text: text.lower() == "true"),
    (r"[-+]?[0-9]{1,300}", int),
    (r"0o[0-7]{1,99}|0x[0-9a-fA-F]{1,99}", lambda text: int(text, 0)),
    (r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?", float),
    (r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)", lambda text: float(text.replace(".", ""))),
]


class YamlError(Exception):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(problem)
        self.line = line


class Document:
    """Parsed YAML. `at` is where in a spec the text belongs. A key with no value is left out."""

    def __init__(self, text: str, at: Key = ()) -> None:
        self.lines: dict[Key, int] = {}
        self.repeated: list[tuple[Key, int]] = []
        self._values = 0
        node = _compose(text)
        self.value = None if node is None else self._build(node, at)

    def _build(self, node: yaml.Node, key: Key) -> Any:
        self._count(node, len(key))
        self.lines.setdefault(key, node.start_mark.line + 1)
        if isinstance(node, yaml.SequenceNode):
            return [self._build(item, (*key, index)) for index, item in enumerate(node.value)]
        if isinstance(node, yaml.ScalarNode):
            return node.value if node.style else _scalar(node.value, key)
        built = {}
        for name, (line, value) in self._entries(node, key, len(key)).items():
            self.lines[(*key, name)] = line
            built[name] = self._build(value, (*key, name))
        return {name: value for name, value in built.items() if value is not None}

    def _entries(self, node: yaml.Node, key: Key, depth: int) -> dict[str, tuple[int, yaml.Node]]:
        self._count(node, depth)
        if not isinstance(node, yaml.MappingNode):
            raise YamlError(node.start_mark.line + 1, "`<<` merges mappings only")
        own: dict[str, tuple[int, yaml.Node]] = {}
        merged: dict[str, tuple[int, yaml.Node]] = {}
        for name, value in node.value:
            self._count(name, depth)
            line = name.start_mark.line + 1
            if not isinstance(name, yaml.ScalarNode):
                raise YamlError(line, "a key must be plain text. Put text that has { } or [ ] in quotes")
            if name.value == "<<" and not name.style:
                for source in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    merged = self._entries(source, key, depth + 1) | merged
            elif name.value in own:
                self.repeated.append(((*key, name.value), line))
            else:
                own[name.value] = (line, value)
        return merged | own

    def _count(self, node: yaml.Node, depth: int) -> None:
        self._values += 1
        if self._values > MAX_VALUES or depth > MAX_DEPTH:
            raise YamlError(node.start_mark.line + 1, f"with its aliases expanded, {TOO_MUCH}")


class _Loader(yaml.BaseLoader):
    """Stops at the limits while scanning, which takes seconds on text that is far over them."""

    def fetch_more_tokens(self) -> None:
        if self.tokens_taken > MAX_VALUES or self.flow_level + len(self.indents) > MAX_DEPTH:
            raise YamlError(self.line + 1, TOO_MUCH)
        try:
            super().fetch_more_tokens()
        except (ValueError, OverflowError):  # PyYAML does not check the size of the number in "\U…" or "%YAML …"
            raise YamlError(self.line + 1, "this is not valid YAML. Put text that has \\ in single quotes") from None


def _compose(text: str) -> yaml.Node | None:
    try:
        return yaml.compose(text, Loader=_Loader)
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise YamlError(line, "there is a control character here. Retype the line") from None
    except yaml.MarkedYAMLError as error:
        mark, opened = error.problem_mark, error.context_mark
        line = mark.line + 1 if mark else 1
        since = f" ({error.context}, line {opened.line + 1})" if opened and opened.line + 1 != line else ""
        remedy = "Check the indentation, and put text that has `: `, `#` or a leading symbol in quotes"
        if "'\\t'" in str(error.problem):
            remedy = "Indent with spaces, not tabs"
        elif "'`'" in str(error.problem):
            remedy = "Remove the ``` code fence"
        elif "double-quoted" in str(error.context):
            remedy = "Close the quotes, and write a Windows path with / or in single quotes"
        raise YamlError(line, f"this is not valid YAML: {error.problem}{since}. {remedy}") from None


def _scalar(text: str, key: Key) -> Any:
    is_name = not _NAMES.isdisjoint(key[-2:])
    if not text or (text in ("~", "null", "Null", "NULL") and (not is_name or key[-1] in _NULLABLE_NAMES)):
        return None
    if is_name:
        return text
    return next((read(text) for pattern, read in _SCALARS if re.fullmatch(pattern, text)), text)
