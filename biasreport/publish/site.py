"""Adds reports to a site: decides which files to write, and in which order."""

import hashlib
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from biasreport.diff.compare import compare
from biasreport.diff.content import diff_page
from biasreport.errors import InputError
from biasreport.publish.content import exposure, history_page, index_page
from biasreport.publish.manifest import FORMAT, MANIFEST, Entry, History, Manifest
from biasreport.report import words
from biasreport.report.content import report_page
from biasreport.report.page import Cell
from biasreport.report.render import GENERATOR, as_html
from biasreport.results import Results
from biasreport.stored.consistency import suspecting
from biasreport.stored.reading import parse_results, parse_stored
from biasreport.stored.version import Version, using
from biasreport.text import slug

Read = Callable[[str], bytes | None]  # a path within the site, to its content

_RESTORE = "Restore it from a copy, or publish to another place."


@dataclass(frozen=True)
class Update:
    """A page becomes reachable only after those it links to, so the site works wherever the writing stops."""

    files: dict[str, bytes]
    messages: list[str]


def plan_update(read: Read, place: str, reports: Sequence[Version], name: str | None = None) -> Update:
    """`name` says which history a single report belongs to, whatever spec it came from."""
    histories = {history.name: history for history in _manifest(read, place).reports}
    named = {name or report.results.name: report for report in reports}
    if len(named) < len(reports):
        raise InputError(
            "Two of these reports have the same name. Publish them one at a time, each with its own --name."
        )
    listed, messages = {history.folder for history in histories.values()}, []
    added: dict[str, bytes] = {}
    for key, report in named.items():
        before = histories.get(key)
        if before and not name:
            _refuse_another_spec(before, report)
        with using(report):
            histories[key] = history = _with_version(read, place, key, before, report, added)
        if not before and history.folder in listed:
            raise InputError(f"The site already has a folder {history.folder}. Give this report another --name.")
        outcome = f"added version {len(history.versions)}" if _latest(history) in added else "unchanged"
        exposed = exposure(report.results, has_earlier=len(history.versions) > 1)
        outcome += "" if report.results.passed else " (its checks failed)"
        messages.append(f"{key}: {outcome}, at {history.folder}/latest.html. {exposed}")
    manifest = Manifest(reports=list(histories.values()))
    files = added | {MANIFEST: manifest.model_dump_json(indent=1).encode() + b"\n"}
    for history in manifest.reports:
        if history.name in named or _was_interrupted(read, history):
            files[f"{history.folder}/latest.html"] = added.get(_latest(history)) or _stored(read, place, history)[0]
            files[f"{history.folder}/index.html"] = as_html(history_page(history)).encode()
    files["index.html"] = as_html(index_page(manifest)).encode()
    changed = {}
    for path, content in files.items():
        if (present := read(path)) != content:
            if present is not None and not _is_ours(path, present, listed):
                raise InputError(
                    f"{path} in {place} was not written by `biasreport publish`, and would be lost. "
                    "Move it, or publish elsewhere."
                )
            changed[path] = content
    return Update(changed, messages)


def _latest(history: History) -> str:
    return f"{history.folder}/{history.versions[-1].folder}/report.html"


def _was_interrupted(read: Read, history: History) -> bool:
    """Whether an earlier publish listed a version, and stopped before its history page, which comes last."""
    page = read(f"{history.folder}/index.html") or b""
    return history.versions[-1].folder.encode() not in page and read(_latest(history)) is not None


def _is_ours(path: str, content: bytes, listed: set[str]) -> bool:
    """A report that someone copied into place is theirs, though it has our mark."""
    match path.split("/"):
        case ["index.html"] | [_, "index.html"] if b'<script type="application/json"' in content:
            return False
        case [folder, _] if folder not in listed:
            return False
    return path == MANIFEST or GENERATOR in content[:400]


def _manifest(read: Read, place: str) -> Manifest:
    if (content := read(MANIFEST)) is not None:
        return parse_stored(Manifest, content, f"{MANIFEST} in {place}", FORMAT, _RESTORE)
    if GENERATOR in (read("index.html") or b"")[:400]:
        raise InputError(f"{place} has a biasreport page as index.html, but no {MANIFEST} with its history. {_RESTORE}")
    return Manifest(reports=[])


def _stored(read: Read, place: str, history: History) -> tuple[bytes, Results]:
    """The latest version."""
    path = _latest(history)
    if (content := read(path)) is None:
        raise InputError(f"{path} is missing from {place}. {_RESTORE}")
    return content, parse_results(content, f"{path} in {place}", _RESTORE)


def _refuse_another_spec(history: History, report: Version) -> None:
    """Its place in git identifies a spec. Outside git, another target, title or data file suggests another spec."""
    results = report.results
    signs = {
        "target": (history.target, results.dataset.target),
        "data file": (history.data, results.spec["dataset"]["path"]),
        "title": (history.versions[-1].title, results.title),
    }
    # Two repositories may each have a spec in the same place, but then both its target and its data differ.
    if history.source and results.source and any(old == new for old, new in (signs["target"], signs["data file"])):
        signs = {"spec": (history.source, results.source)}
    for what, (old, new) in signs.items():
        if old != new:
            raise InputError(
                f"{report.label}: the site has a report named {history.name} with another {what} ({old}, not {new}). "
                f"Give this one its own --name, or add it to that history with --name {shlex.quote(history.name)}"
            )


def _digest(content: str) -> str:
    return hashlib.sha256(content.encode(errors="replace")).hexdigest()


def _with_version(
    read: Read, place: str, name: str, before: History | None, report: Version, added: dict[str, bytes]
) -> History:
    """Puts the new version's files in `added`. Their folder is named for their content, so none can be overwritten."""
    results, versions = report.results, before.versions if before else []
    folder, number = before.folder if before else _folder(name), len(versions) + 1
    own, assessment = f"v{number}-{_digest(results.model_dump_json(exclude={'source', 'name'}))[:8]}", None
    source = results.source or (before.source if before else None)
    if before:
        old = _stored(read, place, before)[1]
        with suspecting(*[report.label] * report.saved, f"{_latest(before)} in {place}"):
            diff = compare(old, results)
            # Not by bytes: another machine rounds differently, and a later release adds fields.
            if diff.identical and old.title == results.title:
                return before.model_copy(update={"source": source})
            links = [
                Cell("History", "../index.html"),
                Cell(f"Version {number - 1}", f"../{versions[-1].folder}/report.html"),
                Cell(f"Version {number}", "report.html"),
            ]
            page = diff_page(diff, old, results, f"{results.title}: version {number - 1} → {number}", links)
            added[f"{folder}/{own}/diff.html"], assessment = as_html(page).encode(), diff.best.assessment
    added[f"{folder}/{own}/report.html"] = report.html or as_html(report_page(results), results=results).encode()
    return History(
        name=name,
        folder=folder,
        source=source,
        target=results.dataset.target,
        data=results.spec["dataset"]["path"],
        versions=[*versions, Entry(folder=own, assessment=assessment, **_summary(results))],
    )


def _folder(name: str) -> str:
    """Names that a slug would merge, such as Fit and fit, stay apart."""
    return name if slug(name) == name else f"{slug(name) or 'report'}-{_digest(name)[:6]}"


def _summary(results: Results) -> dict:
    best = results.best
    return {
        "title": results.title,
        "headline": words.headline(results),
        "model": f"{best.name}: {words.choice(best.selected)}",
        "verdict": best.verdict,
        "passed": results.passed,
        "validation_cost": best.selected.validation_cost,
        "test_cost": best.selected.test_cost,
    }
