"""Commands to copy. A page cannot know its reader's shell, so they run in POSIX shells, PowerShell and cmd.exe."""

import json
import os
import re
import shlex
import subprocess
from collections.abc import Sequence

from biasreport.report.page import Block, Code, Paragraph

POSIX_SHELLS, POWERSHELL, CMD = "sh, bash or zsh", "PowerShell", "cmd.exe"

_BARE_WORD = re.compile(r"[\w./-][\w./=:+-]*")
# What one of the shells acts on even between double quotes. PowerShell takes curly quotes for straight ones.
_ACTIVE_IN_DOUBLE_QUOTES = re.compile(r'["“”„$`%!\n]|\\\\|\\\Z')
_SINGLE_QUOTES_OF_POWERSHELL = re.compile("['‘’‚‛]")
_ACTIVE_IN_CMD = re.compile(r'[()%!^"<>&|]')
_JSON_TEXT = re.compile(r'"([^"]*)"')


def command_blocks(words: Sequence[str]) -> list[Block]:
    """One line for every shell or, where no quoting serves them all, a line for each."""
    if line := _for_every_shell(words):
        return [Code(line, "sh")]
    blocks: list[Block] = []
    for shell, line in _for_each_shell(words).items():
        blocks += [Paragraph(f"In {shell}:", "aside"), Code(line, "sh")]
    return blocks


def command_line(words: Sequence[str]) -> str:
    """One line for a message. If it cannot serve every shell, it serves this system's usual one."""
    return _for_every_shell(words) or _for_each_shell(words)[POWERSHELL if os.name == "nt" else POSIX_SHELLS]


def set_options(settings: Sequence[str]) -> list[str]:
    """The words that give these `KEY=VALUE` settings to a command."""
    return [word for setting in settings for word in ("--set", _with_single_quotes(setting))]


def _with_single_quotes(setting: str) -> str:
    """A JSON list of names, as the same list in YAML without the double quotes that the shells disagree on."""
    key, _, value = setting.partition("=")
    try:
        is_plain_json = isinstance(json.loads(value), list | dict) and "\\" not in value
    except ValueError:
        return setting
    requoted = _JSON_TEXT.sub(lambda text: "'" + text[1].replace("'", "''") + "'", value)
    return f"{key}={requoted}" if is_plain_json else setting


def _for_every_shell(words: Sequence[str]) -> str | None:
    if any(_ACTIVE_IN_DOUBLE_QUOTES.search(word) for word in words):
        return None
    return " ".join(word if _BARE_WORD.fullmatch(word) else f'"{word}"' for word in words)


def _for_each_shell(words: Sequence[str]) -> dict[str, str]:
    return {
        POSIX_SHELLS: shlex.join(words),
        POWERSHELL: " ".join(map(_for_powershell, words)),
        CMD: _ACTIVE_IN_CMD.sub(r"^\g<0>", subprocess.list2cmdline(words)),
    }


def _for_powershell(word: str) -> str:
    if _BARE_WORD.fullmatch(word):
        return word
    return "'" + _SINGLE_QUOTES_OF_POWERSHELL.sub(r"\g<0>\g<0>", word) + "'"
