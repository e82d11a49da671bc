"""Adds reports to a site: decides which files to write, and in which order."""

import hashlib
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
from biasreport.storage import parse_results, parse_stored
from biasreport.text import slug
from biasreport.versions import Version

Read = Callable[[str], bytes | None]  # a path within the site, to its content

_RESTORE = "Restore it from a copy, or publish to another place."


@dataclass(frozen=True)
class Update:
    """Each file comes after those it links to, so the site works wherever the writing stops."""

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
    added: dict[str, bytes] = {}
    pages: dict[str, bytes] = {}
    messages = []
    for key, report in named.items():
        before = histories.get(key)
        if before and not name:
            _refuse_another_spec(before, report)
        histories[key] = history = _with_version(read, place, key, before, report, added)
        latest = f"{history.folder}/{history.versions[-1].folder}/report.html"
        pages[f"{history.folder}/latest.html"] = added.get(latest) or _stored(read, place, latest)
        pages[f"{history.folder}/index.html"] = as_html(history_page(history)).encode()
        outcome = f"added version {len(history.versions)}" if latest in added else "unchanged"
        messages.append(f"{key}: {outcome}, at {history.folder}/latest.html. {exposure(report.results)}")
    manifest = Manifest(reports=list(histories.values()))
    pages["index.html"] = as_html(index_page(manifest)).encode()
    files = added | {MANIFEST: manifest.model_dump_json(indent=1).encode() + b"\n"} | pages
    present = {path: read(path) for path in files}
    for path, content in present.items():
        if content is not None and path != MANIFEST and content != files[path] and GENERATOR not in content[:400]:
            raise InputError(
                f"{path} in {place} was not written by biasreport, and would be lost. Move it, or publish elsewhere."
            )
    return Update({path: content for path, content in files.items() if present[path] != content}, messages)


def _manifest(read: Read, place: str) -> Manifest:
    if (content := read(MANIFEST)) is not None:
        return parse_stored(Manifest, content, f"{MANIFEST} in {place}", FORMAT, _RESTORE)
    if GENERATOR in (read("index.html") or b"")[:400]:
        raise InputError(f"{place} has a biasreport page as index.html, but no {MANIFEST} with its history. {_RESTORE}")
    return Manifest(reports=[])


def _stored(read: Read, place: str, path: str) -> bytes:
    if (content := read(path)) is None:
        raise InputError(f"{path} is missing from {place}. {_RESTORE}")
    return content


def _refuse_another_spec(history: History, report: Version) -> None:
    """Its place in git identifies a spec. Outside git, another target, title or data file suggests another spec."""
    results = report.results
    if history.source and results.source:
        differences = {"spec": (history.source, results.source)}
    else:
        differences = {
            "target": (history.target, results.dataset.target),
            "data file": (history.data, results.spec["dataset"]["path"]),
            "title": (history.versions[-1].title, results.title),
        }
    for what, (old, new) in differences.items():
        if old != new:
            raise InputError(
                f"{report.label}: the site has a report named {history.name} with another {what} ({old}, not {new}). "
                f"Give this one its own --name, or add it to that history with --name {history.name}"
            )


def _digest(content: str) -> str:
    return hashlib.sha256(content.encode(errors="replace")).hexdigest()


def _with_version(
    read: Read, place: str, name: str, before: History | None, report: Version, added: dict[str, bytes]
) -> History:
    """Puts the new version's files in `added`. Their folder is named for their content, so none can be overwritten."""
    results, versions = report.results, before.versions if before else []
    digest = _digest(results.model_dump_json(exclude={"source", "name"}))
    folder = (
        before.folder if before else name if slug(name) == name else f"{slug(name) or 'report'}-{_digest(name)[:6]}"
    )
    if not versions or versions[-1].digest != digest:
        number = len(versions) + 1
        own, assessment = f"v{number}-{digest[:8]}", None
        added[f"{folder}/{own}/report.html"] = report.html or as_html(report_page(results), results=results).encode()
        if versions:
            path = f"{folder}/{versions[-1].folder}/report.html"
            old = parse_results(_stored(read, place, path), f"{path} in {place}")
            diff = compare(old, results)
            links = [
                Cell("History", "../index.html"),
                Cell(f"Version {number - 1}", f"../{versions[-1].folder}/report.html"),
            ]
            title = f"{results.title}: version {number - 1} → {number}"
            page = diff_page(diff, old, results, title, [*links, Cell(f"Version {number}", "report.html")])
            added[f"{folder}/{own}/diff.html"], assessment = as_html(page).encode(), diff.best.assessment
        versions = [*versions, Entry(folder=own, digest=digest, assessment=assessment, **_summary(results))]
    source, data = results.source or (before.source if before else None), results.spec["dataset"]["path"]
    return History(name=name, folder=folder, source=source, target=results.dataset.target, data=data, versions=versions)


def _summary(results: Results) -> dict:
    best = results.best
    return {
        "title": results.title,
        "headline": words.headline(results),
        "model": f"{best.name}: {words.choice(best.selected)}",
        "verdict": best.verdict,
        "validation_cost": best.selected.validation_cost,
        "test_cost": best.selected.test_cost,
    }
