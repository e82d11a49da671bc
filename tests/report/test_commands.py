"""Each shell passes on the words of a suggested command as they were meant."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from workbench import write

from biasreport.report.commands import command_blocks, command_line, set_options
from biasreport.report.page import Code
from biasreport.spec.loader import load_spec

FOR_EVERY_SHELL = [
    "a.yaml",
    "my specs/b.yaml",
    r"specs\c.yaml",
    "k=[1, 2]",
    "k=a,b",
    "it's",
    "a&b|c<d>e^f",
    "@x;#(y)~*",
]
FOR_EACH_SHELL = ["$HOME", "%PATH%", 'say "a b"', "`id`", "wow!", "a b\\", "“it’s”"]


def lines(words):
    return [block.text for block in command_blocks(words) if isinstance(block, Code)]


@pytest.mark.parametrize("words", [FOR_EVERY_SHELL, FOR_EVERY_SHELL + FOR_EACH_SHELL], ids=["one line", "three lines"])
@pytest.mark.parametrize(
    "shell, option, place", [("sh", "-c", 0), ("bash", "-c", 0), ("pwsh", "-c", 1), ("cmd", "", 2)]
)
def test_a_real_shell_gives_the_words_back(monkeypatch, words, shell, option, place):
    if not shutil.which(shell):
        pytest.skip(f"There is no {shell} on PATH.")
    folder, python = os.path.split(sys.executable)
    monkeypatch.setenv("PATH", folder, prepend=os.pathsep)
    monkeypatch.setenv("POWERSHELL_TELEMETRY_OPTOUT", "1")
    write("echo.py", "import json, sys; print(json.dumps(sys.argv[1:]))")
    shown = lines([python, "echo.py", *words])
    assert len(shown) == (1 if words is FOR_EVERY_SHELL else 3)
    line = shown[place % len(shown)]
    printed = subprocess.check_output([shell, option, line] if option else line, shell=not option)
    assert json.loads(printed) == words


def test_cmd_gets_no_single_quotes_and_a_caret_before_what_it_would_act_on():
    assert command_line(["biasreport", "run", "my spec.yaml"]) == 'biasreport run "my spec.yaml"'
    assert lines(["run", "%PATH% & a", 'b"c'])[-1] == r'run ^"^%PATH^% ^& a^" b\^"c'


def test_a_list_of_names_needs_one_line_and_keeps_its_meaning():
    names = ["floor area", "it's", "null", "a, b"]
    options = set_options([f"dataset.log={json.dumps(names)}"])
    assert len(lines(options)) == 1
    assert list(load_spec({"dataset": {"path": "-", "target": "y"}}, options[1:]).spec.dataset.log) == names
