"""Users' text, made safe for each format."""

import json
import re
from typing import Any

from markupsafe import Markup, escape

from biasreport.spec.keys import KEY_NAMES
from biasreport.text import one_line

# Our own sentences put commands and spec keys in backticks. Other backticks are a user's, and stay as they are.
_DOTTED_KEY = rf"(?:{'|'.join(sorted(KEY_NAMES))})(?:\.\w+)*"
_OUR_CODE = re.compile(rf"`({_DOTTED_KEY}(?:: [^`]+)?|biasreport \w+)`")

_MARKDOWN_SIGNS = re.compile(
    r"""[\\`*\[\]<>|$~&\#@]
    | (?<![^\W_])_ | _(?![^\W_])      # an underscore, except within a word
    | (?<=\w):(?=//|\w+:)             # what would become a link or an emoji
    | (?<=www)\.
    | ^[-+](?![\d.])                  # a bullet
    """,
    re.VERBOSE,
)
_LIST_NUMBER = re.compile(r"^(\d+)([.)] )")
_UNSAFE_IN_SCRIPT = re.compile(r"[<>&\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufffe\uffff]")


def html_prose(text: str) -> Markup:
    """A sentence as HTML, with its spec keys set as code."""
    return Markup(_OUR_CODE.sub(r"<code>\1</code>", str(escape(text))))


def in_script(json_text: str) -> str:
    """JSON that means the same, and cannot end the `<script>` that holds it."""
    return _UNSAFE_IN_SCRIPT.sub(lambda found: f"\\u{ord(found[0]):04x}", json_text)


def script_data(value: Any) -> Markup:
    """A value as JSON for a `<script>`."""
    return Markup(in_script(json.dumps(value, ensure_ascii=False, separators=(",", ":"))))


def markdown(text: str) -> str:
    """Text on one line of Markdown, where none of it is markup."""
    return _without_markup(one_line(text))


def markdown_prose(text: str) -> str:
    """A sentence as Markdown, with its spec keys set as code."""
    parts = _OUR_CODE.split(one_line(text))  # text and code by turns
    return "".join(f"`{part}`" if index % 2 else _without_markup(part) for index, part in enumerate(parts))


def fence(code: str) -> str:
    """Enough backticks to hold this code."""
    longest = max(map(len, re.findall("`+", code)), default=0)
    return "`" * max(longest + 1, 3)


def _without_markup(text: str) -> str:
    escaped = _MARKDOWN_SIGNS.sub(lambda found: "\\" + found[0], text)
    return _LIST_NUMBER.sub(r"\1\\\2", escaped)
