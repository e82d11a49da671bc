"""Adds one report to its history: checks that it belongs there, and makes the files of its new version."""

from dataclasses import dataclass

from biasreport.errors import InputError
from biasreport.history.diff.compare import compare
from biasreport.history.diff.showing.content import diff_page
from biasreport.history.publish.entries import site_version, step_of, targets_of
from biasreport.history.publish.manifest import History, SiteVersion
from biasreport.history.publish.occasion import occasion_of
from biasreport.history.versions.version import Version
from biasreport.report.commands import command_line
from biasreport.report.page import Cell
from biasreport.report.parts import page_of
from biasreport.report.render import as_history_html, as_html
from biasreport.report.templating.own import OwnTemplates
from biasreport.results import AnyResults
from biasreport.text import digest, slug

_OF_ONE_RUN = {"source", "name", "suffix", "needs_python", "version"}  # fields that are no part of a report's content


@dataclass(frozen=True)
class Submission:
    """A report to publish, the name of the history that it joins, and any reason that the publisher gave."""

    version: Version
    name: str
    is_named: bool  # by the publisher, who thereby says that it belongs to that history
    message: str | None


@dataclass(frozen=True)
class Addition:
    """A history after a submission, and the new version's files. There are none if nothing changed."""

    history: History
    files: dict[str, bytes]


def start_history(submission: Submission) -> Addition:
    """The history of a report that the site does not have yet."""
    version = submission.version
    first = site_version(version.report, _version_folder(version.report, 1), occasion_of(version, submission.message))
    history = _history(submission, _history_folder(submission.name), [first], earlier_source=None)
    return Addition(history, {history.latest_report: _report_html(version)})


def extend_history(history: History, previous: Version, submission: Submission) -> Addition:
    """The history with the submission as its newest version, unless that is the same as `previous`."""
    version, results = submission.version, submission.version.report
    if not submission.is_named:
        _refuse_another_spec(history, version)
    diff = compare(previous, version)
    # Not by bytes: another machine rounds differently, and a later release adds fields.
    if diff.identical and previous.report.title == results.title:
        return Addition(history.model_copy(update={"source": results.source or history.source}), {})
    number = len(history.versions) + 1
    occasion = occasion_of(version, submission.message, history.versions, diff)
    added = site_version(results, _version_folder(results, number), occasion, step_of(diff, previous.report, results))
    links = [
        Cell("All reports", "../../index.html"),
        Cell("History", "../index.html"),
        Cell(f"Version {number - 1}", f"../{history.latest.folder}/index.html"),
        Cell(f"Version {number}", "index.html"),
    ]
    title = f"{results.title}: version {number - 1} → {number}"
    diff_html = as_history_html(diff_page(diff, previous.report, results, title, links))
    extended = _history(submission, history.folder, [*history.versions, added], history.source)
    files = {
        extended.latest_report: _report_html(version),
        f"{history.folder}/{added.folder}/diff.html": diff_html.encode(),
    }
    return Addition(extended, files)


def _history(submission: Submission, folder: str, versions: list[SiteVersion], earlier_source: str | None) -> History:
    results = submission.version.report
    return History(
        name=submission.name,
        folder=folder,
        source=results.source or earlier_source,
        target=targets_of(results),
        data=results.spec["dataset"]["path"],
        versions=versions,
    )


def _version_folder(results: AnyResults, number: int) -> str:
    """A version's folder is named for its content, so that no version can overwrite another."""
    return f"v{number}-{digest(results.model_dump_json(exclude=_OF_ONE_RUN), length=8)}"


def _report_html(version: Version) -> bytes:
    if version.html:
        return version.html
    return as_html(page_of(version.report), results=version.report, templates=_templates(version)).encode()


def _templates(version: Version) -> OwnTemplates | None:
    """The templates that a spec names, so that its page is the one that `run` writes."""
    live = version.live
    if live is None or not (name := live.loaded.spec.report.templates):
        return None
    with live.loaded.locating_errors():
        templates = OwnTemplates(live.find_folder(name))
        templates.rehearse()
    return templates


def _refuse_another_spec(history: History, version: Version) -> None:
    """Its place in git identifies a spec. Outside git, another target, title or data file suggests another spec."""
    results = version.report
    signs = {
        "target": (history.target, targets_of(results)),
        "data file": (history.data, results.spec["dataset"]["path"]),
        "title": (history.latest.title, results.title),
    }
    # Two repositories may each have a spec in the same place, but then both its target and its data differ.
    same_repository = any(old == new for old, new in (signs["target"], signs["data file"]))
    if history.source and results.source and same_repository:
        signs = {"spec": (history.source, results.source)}
    for what, (old, new) in signs.items():
        if old != new:
            raise InputError(
                f"{version.label}: the site has a report named {history.name} with another {what} ({old}, not {new}). "
                f"Give this one its own --name, or add it to that history with {command_line(['--name', history.name])}"
            )


def _history_folder(name: str) -> str:
    """Names that a slug would merge, such as Fit and fit, stay apart."""
    if slug(name) == name:
        return name
    return f"{slug(name) or 'report'}-{digest(name, length=6)}"
