import os
from typing import NamedTuple

import pytest
from workbench import table, wave, write_spec

import biasreport
from biasreport.cli import run_command


class Printed(NamedTuple):
    out: str
    err: str


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    """Each test starts beside a data.csv, and git sees none of the machine's settings."""
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path))
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.com")
    table(**wave())


@pytest.fixture
def cli(capsys):
    """Runs a command in this process. Bad input must give one line on standard error, and no results."""

    def run(*arguments, code=0):
        capsys.readouterr()
        returned = run_command([str(each) for each in arguments])
        printed = Printed(*capsys.readouterr())
        assert returned == code, printed
        if code == 2:
            assert printed.err.startswith("Error: ") and printed.err.count("\n") == 1 and not printed.out, printed
        return printed

    return run


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    """The report folders of three versions of spec.yaml, by degree. Tests must not change them."""
    folder = tmp_path_factory.mktemp("saved")
    table(folder / "data.csv", **wave())
    for degree in (1, 3, 4):
        biasreport.run(write_spec(folder / "spec.yaml", degree=degree)).save(folder / str(degree))
    return {degree: folder / str(degree) for degree in (1, 3, 4)}
