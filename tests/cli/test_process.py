"""The command as a process of its own, where a test that calls it in this one would see nothing."""

import os
import subprocess
import sys

import numpy as np
import pytest
from scipy.io import savemat
from workbench import COMMAND, wave, write_spec

import biasreport


@pytest.mark.parametrize("name", ["data.npz", "data.mat"])
def test_an_array_file_with_text_is_read(name):
    columns = wave() | {"kind": np.array(["a", "b"] * 30)}
    np.savez("data.npz", **columns)
    savemat("data.mat", columns)
    spec = write_spec(path=name, dataset={"features": ["x", "kind"]})
    done = subprocess.run([*COMMAND, "validate", spec], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "y from x, kind" in done.stdout


def test_a_bug_has_its_own_exit_code_and_a_plain_message(monkeypatch):
    monkeypatch.delenv("BIASREPORT_TRACEBACK", raising=False)
    broken = "import biasreport.spec.loader as l, biasreport.__main__ as m; l.parse_spec = lambda *_: 1 / 0; m.main()"
    done = subprocess.run([sys.executable, "-c", broken, "run", write_spec()], capture_output=True, text=True)
    assert done.returncode == 3
    assert done.stderr.startswith("Error: this is a bug in biasreport (ZeroDivisionError")
    assert done.stderr.count("\n") == 1


def test_a_bug_shows_its_traceback_on_request(cli, monkeypatch):
    monkeypatch.setenv("BIASREPORT_TRACEBACK", "1")
    monkeypatch.setattr("biasreport.spec.loader.parse_spec", lambda *_: 1 / 0)
    assert "in load_spec" in cli("validate", write_spec(), code=3).err


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems refuse such a name.")
def test_a_spec_whose_file_name_is_not_utf_8_runs(cli):
    spec = write_spec(os.fsdecode("zoë.yaml".encode("latin-1")))
    cli("run", spec)
    assert biasreport.load(f"output/{spec.stem}").name == "zo\ufffd"
