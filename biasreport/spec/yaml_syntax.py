"""YAML text to a tree of nodes. PyYAML does the parsing; this sets limits, and words its errors for users."""

import re
from typing import Any

import yaml

MAX_VALUES = 50_000
MAX_NESTING = 20
TOO_MUCH = f"this is over the limit of {MAX_VALUES:,} values and symbols, or of {MAX_NESTING} levels. Simplify it"
WRITE_A_PATH = "Write a Windows path with /, or in single quotes"

# JSON writes an emoji as two escapes, which neither of PyYAML's parsers joins.
_SURROGATE_PAIR = re.compile(r"(?<!\\)((?:\\\\)*)\\u([dD][89abAB][0-9a-fA-F]{2})\\u([dD][c-fC-F][0-9a-fA-F]{2})")


class YamlError(Exception):
    """A fault in YAML text, and its line."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__(problem)
        self.line = line


def line_of(node: yaml.Node) -> int:
    """The line where a node starts, counted from 1."""
    return node.start_mark.line + 1


def parse_nodes(text: str) -> yaml.Node | None:
    """The root node of the text, or None if it holds nothing."""
    text = _SURROGATE_PAIR.sub(_as_one_escape, text)
    # Each parser refuses some valid YAML: the Python one `[a, b?]` and tabs, and libyaml `{a:, b: 1}`.
    parsers = [_PythonParser, yaml.CBaseLoader] if yaml.__with_libyaml__ else [_PythonParser]
    errors = []
    for parser in parsers:
        try:
            return _Composer(parser(text)).get_single_node()
        except yaml.reader.ReaderError as error:
            line = text.count("\n", 0, error.position) + 1
            raise YamlError(line, "there is a control character here. Retype the line") from None
        except yaml.MarkedYAMLError as error:
            errors.append(error)
    raise _explained(max(errors, key=_place), text)  # the parser that got further met the real fault


def _as_one_escape(pair: re.Match[str]) -> str:
    backslashes, high, low = pair.groups()
    character = bytes.fromhex(high + low).decode("utf-16-be")
    return f"{backslashes}\\U{ord(character):08x}"


class _PythonParser(yaml.BaseLoader):
    """Stops at the limits while scanning, which takes seconds on text that is far over them."""

    def fetch_more_tokens(self) -> None:
        """PyYAML calls this for each token."""
        if self.tokens_taken > MAX_VALUES or self.flow_level + len(self.indents) > MAX_NESTING:
            raise YamlError(self.line + 1, TOO_MUCH)
        try:
            super().fetch_more_tokens()
        except (ValueError, OverflowError):  # PyYAML does not check the size of the number in "\U…" or "%YAML …"
            raise YamlError(self.line + 1, "this is not valid YAML. Put text that has \\ in single quotes") from None


class _Composer(yaml.composer.Composer, yaml.resolver.BaseResolver):
    """Builds nodes from either parser's events. As YAML allows, an anchor's name may be used again."""

    def __init__(self, parser: Any) -> None:
        yaml.composer.Composer.__init__(self)
        yaml.resolver.BaseResolver.__init__(self)
        self.check_event = parser.check_event
        self.peek_event = parser.peek_event
        self.get_event = parser.get_event
        self._depth = 0

    def compose_node(self, parent: yaml.Node | None, index: Any) -> Any:
        """PyYAML calls this for each node."""
        event = self.peek_event()
        if self._depth > MAX_NESTING:
            raise YamlError(event.start_mark.line + 1, TOO_MUCH)
        if not isinstance(event, yaml.AliasEvent):
            self.anchors.pop(event.anchor, None)
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        return node


def _place(error: yaml.MarkedYAMLError) -> tuple[int, int]:
    mark = error.problem_mark
    return (mark.line, mark.column) if mark else (0, 0)


def _explained(error: yaml.MarkedYAMLError, text: str) -> YamlError:
    line, column = _place(error)
    opened = error.context_mark
    since = f" ({error.context}, line {opened.line + 1})" if opened and opened.line != line else ""
    lines = text.splitlines()
    remedy = _remedy(lines[line] if line < len(lines) else "", column, _opens_with(lines, opened))
    return YamlError(line + 1, f"this is not valid YAML: {error.problem}{since}. {remedy}")


def _opens_with(lines: list[str], mark: Any) -> str:
    """The first character of what the parser was reading when it stopped."""
    if mark is None or mark.line >= len(lines):
        return ""
    return lines[mark.line][mark.column : mark.column + 1]


def _remedy(line: str, column: int, opening: str) -> str:
    if opening == '"':
        return f"Inside double quotes, \\ starts an escape, and the quotes must close. {WRITE_A_PATH}"
    if re.match(r" *\t", line):
        return "Indent with spaces, not tabs"
    if line.lstrip().startswith("```"):
        return "Remove the ``` code fence"
    if line[column : column + 1] == "`":
        return "Put a formula that starts with a backtick in single quotes"
    return "Check the indentation, and put text that has `: `, `#` or a leading symbol in quotes"
