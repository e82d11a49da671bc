"""Commands that take or make a spec."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from biasreport.cli.globs import expand_globs
from biasreport.cli.terminal import complain, progress_bar, say
from biasreport.errors import InputError, in_part
from biasreport.report import EVERY_FORMAT, FORMATS
from biasreport.text import counted, listed

if TYPE_CHECKING:
    from biasreport.data.dataset import Dataset

MOST_FEATURES_LISTED = 30

specs_argument = click.argument(
    "specs", nargs=-1, required=True, type=click.Path(path_type=Path), callback=expand_globs, metavar="SPEC..."
)
set_option = click.option(
    "--set", "overrides", multiple=True, metavar="KEY=VALUE", help="Change a key, such as experiments.auto.degree=3."
)
reading_option = click.option(
    "--set", "overrides", multiple=True, metavar="KEY=VALUE", help="Say how to read DATA, such as dataset.skip_rows=60."
)


def _formats(context: click.Context, option: click.Parameter, text: str) -> list[str]:
    formats = [name.strip().lower() for name in text.split(",")]
    if not set(formats) <= set(EVERY_FORMAT):
        raise click.BadParameter(f"list some of {','.join(EVERY_FORMAT)}, not {text!r}")
    return formats


@click.command()
@specs_argument
@click.option(
    "-o", "--output", default="output", type=click.Path(path_type=Path), metavar="DIR", help="Default: output."
)
@click.option(
    "--format",
    "formats",
    default=",".join(FORMATS),
    callback=_formats,
    metavar="LIST",
    help="Default: html,md,json. Add png or pdf for figures.",
)
@set_option
@click.option("--open", "show", is_flag=True, help="Open the report in a browser.")
@click.option("--watch", is_flag=True, help="Run again whenever a spec or its data is saved.")
@click.option("--scheduler", metavar="ADDRESS", help="Read and summarise the data on a Dask cluster.")
def run(
    specs: tuple[Path, ...],
    output: Path,
    formats: list[str],
    overrides: tuple[str, ...],
    show: bool,
    watch: bool,
    scheduler: str | None,
) -> int:
    """Run specs, and write each one's report to DIR/<spec's stem>/."""
    distinct = {spec.resolve(): spec for spec in specs}.values()
    if len({spec.stem.casefold() for spec in distinct}) < len(distinct):
        raise InputError(
            "Two of these specs have one name, and would share a folder. Rename one, or run them with different -o."
        )
    from biasreport.cli.job import Job

    jobs = [Job(spec, output, formats, overrides, scheduler, opens_browser=show) for spec in distinct]
    if watch:
        from biasreport.cli.watch import watch_jobs

        watch_jobs(jobs)
    return max(job.run() for job in jobs)


@click.command()
@specs_argument
@set_option
def validate(specs: tuple[Path, ...], overrides: tuple[str, ...]) -> int:
    """Check specs and their data, without fitting."""
    code = 0
    for spec in specs:
        try:
            _validate_one(spec, overrides)
        except InputError as error:
            code = complain(error)
    return code


def _validate_one(spec: Path, overrides: tuple[str, ...]) -> None:
    from biasreport.report.templating.own import open_templates
    from biasreport.runner import open_spec
    from biasreport.spec.loader import load_spec
    from biasreport.workers import open_workers

    loaded = load_spec(spec, overrides)
    lines: list[str] = []
    with loaded.locating_errors(), progress_bar() as progress, open_workers(progress=progress) as workers:
        open_templates(loaded.folder, loaded.spec.report.templates)
        for name, part in open_spec(loaded).parts().items():
            with in_part(name):
                lines += _described(part.check(workers).dataset, f"The part {name}" if name else str(spec))
    say("\n".join(lines))


def _described(dataset: "Dataset", subject: str) -> Iterator[str]:
    from biasreport.data.notes import reading_notes

    notes = ", ".join(note.text for note in reading_notes(dataset))
    features = listed(dataset.features, MOST_FEATURES_LISTED)
    counts = dataset.survey.counts
    yield f"{subject} is valid. Read as: {notes}."
    yield f"  {dataset.roles.target} from {features}; {counts.used:,} of {counted(counts.read, 'row')} used."
    if dataset.skipped:
        yield f"  Skipped: {listed(f'{name} ({why})' for name, why in dataset.skipped.items())}."


@click.command()
@click.argument("data")
@click.option("--target", metavar="NAME", help="The column to predict. Default: y, or else the last numeric column.")
@click.option("-o", "--output", type=click.Path(path_type=Path), metavar="SPEC", help="Default: <data's stem>.yaml.")
@click.option("--calibration", is_flag=True, help="The rows are standards, and the target is what was read.")
@reading_option
def init(data: str, target: str | None, output: Path | None, calibration: bool, overrides: tuple[str, ...]) -> None:
    """Write a commented spec for a data file. Never overwrites."""
    from biasreport.cli.starter import write_starter
    from biasreport.report.commands import command_line
    from biasreport.spec.loader import load_reading
    from biasreport.workers import open_workers

    stem = re.sub(r"[*?\[\]]", "", Path(data.removesuffix(".gz")).stem).strip("-_. ")
    path = output or Path(f"{stem or 'spec'}.yaml")
    with progress_bar() as progress, open_workers(progress=progress) as workers:
        chosen = write_starter(data, target, path, load_reading({}, overrides), workers, is_calibration=calibration)
    purpose = f"takes {chosen} as the reading" if calibration else f"predicts {chosen}"
    say(f"Wrote {path}, which {purpose}{'' if target else ' (choose another with --target)'}.")
    say("Next: " + command_line(["biasreport", "run", str(path), "--open"]))


@click.command()
def schema() -> None:
    """Print the spec's JSON Schema, for editors."""
    import json

    from biasreport.spec.schema import Spec

    say(json.dumps(Spec.model_json_schema(), indent=2, ensure_ascii=False))
