"""Adds reports to a site: decides which files to write, and in which order."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from biasreport.errors import InputError
from biasreport.history.publish.addition import Addition, Submission, extend_history, start_history
from biasreport.history.publish.exposure import exposure
from biasreport.history.publish.manifest import MANIFEST, SITE_FORMAT, History, Manifest, SiteVersion
from biasreport.history.publish.pages import history_page, index_page, version_page
from biasreport.history.versions.version import Version
from biasreport.report.render import GENERATOR, as_history_html
from biasreport.results import AnyResults
from biasreport.stored.migration import migrate_site
from biasreport.stored.reading import EMBEDDED_RESULTS, parse_results, parse_stored

_RESTORE = "Restore it from a copy, or publish to another place."
_MARK_WITHIN = 400  # bytes from the top of a page
_FRAME = b"<iframe title="  # in which an earlier release showed a report, so that it could not be printed


@dataclass(frozen=True)
class Update:
    """The files to write. A page comes after those it links to, so the site works wherever the writing stops."""

    files: dict[str, bytes]
    messages: list[str]


def submissions_of(versions: Sequence[Version], name: str | None, message: str | None) -> list[Submission]:
    """Pairs each report with its history's name. `name` sets that for a single report, whatever spec it came from."""
    submissions = [Submission(version, name or version.report.name, bool(name), message) for version in versions]
    if len({submission.name for submission in submissions}) < len(submissions):
        raise InputError(
            "Two of these reports have the same name. Publish them one at a time, each with its own --name."
        )
    return submissions


@dataclass(frozen=True)
class Site:
    """A site as it is now, in a folder or on a branch."""

    read: Callable[[str], bytes | None]  # a path within the site, to its content
    place: str  # what messages call it

    def plan_update(self, submissions: Sequence[Submission]) -> Update:
        """What adding these reports changes. Nothing that `publish` did not write is replaced."""
        histories = {history.name: history for history in self.manifest().reports}
        known_folders = {history.folder for history in histories.values()}
        version_files: dict[str, bytes] = {}
        messages = []
        for submission in submissions:
            addition = self._add(submission, histories.get(submission.name), known_folders)
            histories[submission.name] = addition.history
            version_files |= addition.files
            messages.append(_message(submission, addition))
        manifest = Manifest(reports=list(histories.values()))
        files = version_files | {MANIFEST: manifest.model_dump_json(indent=1).encode() + b"\n"}
        submitted = {submission.name for submission in submissions}
        for history in manifest.reports:
            files |= self._navigation(history, version_files, was_submitted=history.name in submitted)
        files["index.html"] = as_history_html(index_page(manifest)).encode()
        return Update(self._changed(files, known_folders), messages)

    def manifest(self) -> Manifest:
        """Its list of reports, which is empty for a new site."""
        content = self.read(MANIFEST)
        if content is not None:
            label = f"{MANIFEST} in {self.place}"
            return parse_stored(
                content, label, SITE_FORMAT, _RESTORE, lambda old: Manifest.model_validate(migrate_site(old))
            )
        if _has_our_mark(self.read("index.html") or b""):
            raise InputError(
                f"{self.place} has a biasreport page as index.html, but no {MANIFEST} with its history. {_RESTORE}"
            )
        return Manifest(reports=[])

    def results_of(self, history: History, version: SiteVersion) -> AnyResults:
        """The results that a published report holds."""
        path = history.report_of(version)
        content = self.read(path)
        if content is None:
            raise InputError(f"{path} is missing from {self.place}. {_RESTORE}")
        return parse_results(content, f"{path} in {self.place}", _RESTORE)

    def _add(self, submission: Submission, history: History | None, known_folders: Collection[str]) -> Addition:
        if history is not None:
            previous = Version(history.latest_report, self.results_of(history, history.latest))
            return extend_history(history, previous, submission)
        addition = start_history(submission)
        if addition.history.folder in known_folders:
            raise InputError(
                f"The site already has a folder {addition.history.folder}. Give this report another --name."
            )
        return addition

    def _navigation(self, history: History, version_files: dict[str, bytes], was_submitted: bool) -> dict[str, bytes]:
        """The pages around a report's versions. The history page comes last, so it shows which are up to date.

        It lacks a version that is new, that an interrupted publish listed, or that was stored without a page.
        """
        present = self.read(f"{history.folder}/index.html") or b""
        if _FRAME in (self.read(f"{history.folder}/latest/index.html") or b""):
            present = b""
        pages = [f"{version.folder}/index.html" for version in history.versions]
        unlisted = [position for position, page in enumerate(pages) if page.encode() not in present]
        if not unlisted and not was_submitted:
            return {}
        newest = len(pages) - 1
        oldest_outdated = max(min(unlisted, default=newest) - 1, 0)  # the one before gains a link to its successor
        files, latest = {}, {}
        for position in range(newest, oldest_outdated - 1, -1):
            path = history.report_of(history.versions[position])
            if report := version_files.get(path) or self.read(path):  # one that is lost does not stop the others
                files[pages[position]] = version_page(history, position, report)
                if position == newest:
                    latest = {"latest.html": report, "latest/index.html": files[pages[newest]]}
        files |= latest | {"index.html": as_history_html(history_page(history)).encode()}
        return {f"{history.folder}/{name}": content for name, content in files.items()}

    def _changed(self, files: dict[str, bytes], known_folders: Collection[str]) -> dict[str, bytes]:
        changed = {}
        for path, content in files.items():
            present = self.read(path)
            if present == content:
                continue
            if present is not None and not _is_ours(path, present, known_folders):
                raise InputError(
                    f"{path} in {self.place} was not written by `biasreport publish`, and would be lost. "
                    "Move it, or publish elsewhere."
                )
            changed[path] = content
        return changed


def _message(submission: Submission, addition: Addition) -> str:
    history = addition.history
    results = submission.version.report
    outcome = f"added version {len(history.versions)}" if addition.files else "unchanged"
    if not results.passed:
        outcome += " (its checks failed)"
    exposed = exposure(results, has_earlier=len(history.versions) > 1)
    return f"{history.name}: {outcome}, at {history.folder}/latest/index.html. {exposed}"


def _is_ours(path: str, content: bytes, known_folders: Collection[str]) -> bool:
    """A report that someone copied into place is theirs, though it has our mark."""
    steps = path.split("/")
    if steps[-1] == "index.html" and EMBEDDED_RESULTS.search(content):
        return False
    if len(steps) == 2 and steps[0] not in known_folders:
        return False
    return path == MANIFEST or _has_our_mark(content)


def _has_our_mark(page: bytes) -> bool:
    return GENERATOR in page[:_MARK_WITHIN]
