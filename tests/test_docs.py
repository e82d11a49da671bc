"""The manual's specs, commands and Python run as printed, and it names everything there is."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from workbench import SPECS

from biasreport import run
from biasreport.cli import biasreport, run_command
from biasreport.diagnosis.findings import CODES
from biasreport.spec.schema import Spec

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path.read_text(encoding="utf-8") for path in (ROOT / "docs").glob("*.md")}
PAGES_OF_NAMED_MODELS = ("ci.md", "paper.md", "parts.md")
EXAMPLE = re.compile(r"```(console|python|yaml(?=\n# \S+\.yaml))\n(.*?)```", re.DOTALL)


@pytest.mark.parametrize("page", sorted(name for name, text in PAGES.items() if EXAMPLE.search(text)))
def test_examples_run(page, tmp_path, monkeypatch, request):
    if page in PAGES_OF_NAMED_MODELS:
        request.getfixturevalue("short_ladder")
    shutil.copytree(ROOT / "specs", tmp_path / "clone" / "specs")
    monkeypatch.chdir(tmp_path / "clone")
    for command in ("init", "add .", "commit -m Specs"):
        subprocess.run(["git", *command.split()], check=True, capture_output=True)
    for language, code in EXAMPLE.findall(PAGES[page]):
        if language == "python":
            exec(code)
        elif language == "yaml":
            Path(name := code.split()[1]).write_text(code, encoding="utf-8")
            assert run_command(["run", name, "--format", "json"]) == 0, name
        else:
            for line in code.splitlines():
                assert run_command(shlex.split(line.removeprefix("$ biasreport "))) == 0, line


def is_run_in_the_manual(spec):
    return any(f"\n$ biasreport run specs/{spec.name}\n" in text for text in PAGES.values())


@pytest.mark.parametrize("name", sorted(path.stem for path in SPECS.glob("*.yaml") if not is_run_in_the_manual(path)))
def test_every_other_example_passes_its_checks(example, name):
    assert example(name).passed


def test_every_key_option_and_finding_is_documented():
    schema = Spec.model_json_schema()
    keys = {key for part in (schema, *schema["$defs"].values()) for key in part["properties"]}
    assert keys - set(re.findall(r"\w+", PAGES["spec.md"])) == set()
    options = [option.opts for command in biasreport.commands.values() for option in command.params]
    manual = PAGES["commands.md"] + PAGES["ci.md"]
    assert [names for names in options if names[0][0] == "-" and not any(name in manual for name in names)] == []
    assert set(CODES) - set(re.findall(r"\w+", PAGES["report.md"])) == set()


@pytest.mark.parametrize("page", ["README.md", *(f"docs/{name}" for name in sorted(PAGES))])
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#:]+)#?([^):]*)\)", (ROOT / page).read_text(encoding="utf-8")):
        path = (ROOT / page).parent / target
        assert path.exists(), target
        headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_workflow_fetches_all_data_and_needs_no_repository_variable():
    workflow = re.search(r"```yaml\n(name: model.*?)```", PAGES["ci.md"], re.DOTALL)[1]
    assert "vars." not in workflow  # a pull request from a fork gets none
    for job in yaml.safe_load(workflow)["jobs"].values():
        assert job["steps"][0]["with"] == {"fetch-depth": 0, "lfs": True, "submodules": "recursive"}


def test_every_dask_process_in_the_manual_stays_on_loopback():
    commands = re.findall(r"^dask .*", PAGES["speed.md"], re.MULTILINE)
    assert commands and all(
        "--host 127.0.0.1" in line and "--dashboard-address 127.0.0.1:" in line for line in commands
    )


def test_the_tutorial_s_baseline_is_a_quadratic():
    spec = {"dataset": {"path": str(SPECS / "data" / "rents.csv"), "target": "rent"}}
    assert run(spec).best.selected.degree == 2
