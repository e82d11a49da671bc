"""Commands that work from results."""

import sys
from pathlib import Path

import click

from biasreport.cli.specs import reading_option
from biasreport.cli.terminal import FAILED, progress_bar, say
from biasreport.errors import InputError


@click.command()
@click.argument("report")
@click.argument("data")
@click.option("--experiment", metavar="NAME", help="Default: the best.")
@reading_option
def predict(report: str, data: str, experiment: str | None, overrides: tuple[str, ...]) -> None:
    """Print DATA as CSV, with predictions and 95% intervals.

    REPORT is a report folder, a results.json, a report.html or a spec.
    """
    from biasreport.cli.versions import open_version
    from biasreport.predict.apply import choose_experiment, notes_on, open_rows, write_predictions
    from biasreport.stored.version import using

    with progress_bar() as progress:
        version = open_version(report, progress)
        chosen, files = choose_experiment(version.results, experiment), open_rows(version.results, data, overrides)
    for note in [*version.notes, *notes_on(version.results, files)]:
        say(note, err=True)
    with using(version):
        write_predictions(version.results, chosen, files, sys.stdout.buffer)


@click.command()
@click.argument("old")
@click.argument("new", required=False)
@click.option(
    "--format", "form", type=click.Choice(["text", "md", "json", "html"]), help="Default: as FILE ends, or text."
)
@click.option(
    "-o", "--output", type=click.Path(path_type=Path, dir_okay=False), metavar="FILE", help="Write here instead."
)
@click.option("--exit-code", is_flag=True, help="Exit 1 unless the two are identical.")
@click.option(
    "--fail-if-worse",
    "percent",
    type=click.FloatRange(min=0),
    metavar="PERCENT",
    help="Exit 1 if the best validation cost rose by more, or cannot be compared.",
)
def diff(
    old: str, new: str | None, form: str | None, output: Path | None, exit_code: bool, percent: float | None
) -> int:
    """Compare two versions: what changed, what it did, and is that real?

    OLD and NEW are each a spec, a report folder, a results.json, a report.html or REV:path/to/spec.yaml.
    One spec alone is compared with its version in HEAD.
    """
    from biasreport.cli.versions import open_pair
    from biasreport.diff.compare import compare, gate_failure
    from biasreport.diff.output import render_diff, save_diff
    from biasreport.stored.version import using

    if percent is not None and not percent < float("inf"):
        raise InputError("--fail-if-worse needs a number, such as 5.")
    with progress_bar() as progress:
        before, after = open_pair(old, new, progress)
    ending = output.suffix.lower().lstrip(".") if output else ""
    with using(before, after):
        found = compare(before.results, after.results, [*before.notes, *after.notes])
        text = render_diff(found, before, after, form or (ending if ending in ("md", "json", "html") else "text"))
        failures = [gate_failure(found, percent)] if percent is not None else []
    if output:
        save_diff(text, output, [old, new or old])
    else:
        click.echo(text)
    failures += ["The two versions differ."] if exit_code and not found.identical else []
    for failure in filter(None, failures):
        say(f"Gate failed: {failure}", err=True)
    return FAILED if any(failures) else 0


@click.command()
@click.argument("reports", nargs=-1, required=True, metavar="REPORT...")
@click.option(
    "--to", "folder", type=click.Path(path_type=Path, file_okay=False), metavar="DIR", help="The site's folder."
)
@click.option("--branch", metavar="NAME", help="The site's git branch, such as gh-pages.")
@click.option("--remote", metavar="NAME", help="Whose branch to build on. Default: origin.")
@click.option("--push", is_flag=True, help="Push the branch. It is never forced.")
@click.option("--name", metavar="NAME", help="The history to add one report to. Default: the spec's stem.")
def publish(
    reports: tuple[str, ...], folder: Path | None, branch: str | None, remote: str | None, push: bool, name: str | None
) -> None:
    """Add reports to a static site that keeps every version."""
    if (folder is None) == (branch is None) or (folder and (remote or push)):
        raise InputError("Give either --to DIR, or --branch NAME with any --remote and --push.")
    if name and len(reports) > 1:
        raise InputError("--name is for one report. Publish them one at a time.")
    from biasreport.cli.versions import open_version
    from biasreport.publish.branch import publish_to_branch
    from biasreport.publish.folder import publish_to_folder

    with progress_bar() as progress:
        versions = [open_version(report, progress) for report in dict.fromkeys(reports)]
    for note in (note for version in versions for note in version.notes):
        say(note, err=True)
    if folder:
        messages = publish_to_folder(folder, versions, name)
    else:
        messages = publish_to_branch(str(branch), remote, push, versions, name)
    say("\n".join(messages))
