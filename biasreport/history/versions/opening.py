"""Turns an argument into a version: reads a saved report, or runs a spec on the spot."""

import os
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from biasreport.errors import InputError
from biasreport.history.versions.version import LiveSpec, Version
from biasreport.results import AnyResults
from biasreport.stored.files import read_file
from biasreport.stored.reading import REPORT_SUFFIXES, parse_results, saved_report
from biasreport.workers import Progress, open_workers

if TYPE_CHECKING:
    from biasreport.history.versions.revision import Revision
    from biasreport.spec.loader import LoadedSpec

# A path, `REV:path`, a spec as a dict, or results.
Source = str | os.PathLike[str] | Mapping[str, Any] | AnyResults


class VersionOpener(ExitStack):
    """Opens versions. Their data stays at hand until the `with` block ends."""

    def __init__(self, progress: Progress = lambda *_: None, *, for_diff: bool = False) -> None:
        """`for_diff` promises that no results of a spec will be written, so they may list private rows too."""
        super().__init__()
        self._for_diff = for_diff
        self._progress = progress

    def open(self, source: Source) -> Version:
        """The version that one argument names."""
        if isinstance(source, AnyResults):
            return Version(source.name, source)
        if isinstance(source, Mapping):
            return self._from_spec("spec", source)
        argument = os.fspath(source)
        path = Path(argument)
        if _exists(argument):
            saved = saved_report(path)
            if saved is None or _is_json_spec(saved, content := saved.read_bytes()):
                return self._from_spec(argument, path)
            return _from_saved_file(argument, saved, content)
        revision, colon, inside = argument.partition(":")
        if colon and revision and not path.drive:
            return self._from_revision(revision, inside)
        raise InputError(
            f"There is no {argument}. Name a spec, a report folder, a results.json, a report.html or REV:spec.yaml."
        )

    def open_pair(self, old: Source, new: Source | None) -> tuple[Version, Version]:
        """Without `new`, the other side is the same file in HEAD or, for REV:path, in the working tree."""
        if new is not None:
            return self.open(old), self.open(new)
        if isinstance(old, AnyResults | Mapping):
            raise InputError("Only a file has a version in HEAD. Give both versions.")
        if _exists(old):
            from_here = os.path.join(os.curdir, old)  # noqa: PTH118  (Path would drop the ./)
            return self._from_revision("HEAD", from_here), self.open(old)
        before = self.open(old)
        assert before.path is not None
        return before, self.open(os.path.relpath(before.path))

    def _from_spec(self, label: str, source: Path | Mapping[str, Any]) -> Version:
        from biasreport.spec.loader import load_spec

        loaded = load_spec(source)
        live = LiveSpec(loaded, self._run, loaded.folder.joinpath)
        return Version(label, live.run(loaded), live, path=loaded.path)

    def _from_revision(self, name: str, path: str) -> Version:
        from biasreport.history.versions.revision import Revision
        from biasreport.spec.loader import parse_spec

        scratch = self.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        revision = Revision(name, path, Path(scratch))
        content = revision.content()
        if revision.path.suffix.lower() in REPORT_SUFFIXES and not _is_json_spec(revision.path, content):
            results = parse_results(content, revision.label)
            html = None if _is_json(revision.path) else content
            return Version(revision.label, results, html=html, path=revision.path, commit=revision.commit)
        loaded = parse_spec(content, revision.path, revision.label)
        live = LiveSpec(loaded, lambda spec: self._run_in(revision, spec), revision.locate_folder)
        results = live.run(loaded)
        notes = list(dict.fromkeys(revision.notes))
        return Version(revision.label, results, live, path=revision.path, commit=revision.commit, notes=notes)

    def _run(self, loaded: "LoadedSpec", revision: "Revision | None" = None) -> AnyResults:
        from biasreport.runner import run_spec

        with open_workers(progress=self._progress) as workers:
            return run_spec(loaded, workers, revision.locate if revision else None, for_diff=self._for_diff)

    def _run_in(self, revision: "Revision", loaded: "LoadedSpec") -> AnyResults:
        try:
            return self._run(loaded, revision)
        except InputError as error:
            raise InputError(revision.snapshot.with_own_names(str(error))) from None


def open_version(source: Source, progress: Progress = lambda *_: None) -> Version:
    """One version, for a caller that needs only its results."""
    with VersionOpener(progress) as opener:
        return opener.open(source)


def _exists(path: str | os.PathLike[str]) -> bool:
    return os.path.exists(path)  # noqa: PTH110  (Path.exists raises on a name that is too long)


def _is_json(path: Path) -> bool:
    return path.suffix.lower() == ".json"


def _is_json_spec(path: Path, content: bytes) -> bool:
    """A spec may be written as JSON. Unlike results, it has no best experiment and no format number."""
    is_like_results = b'"best_experiment"' in content or b'"format"' in content
    return _is_json(path) and b'"dataset"' in content and not is_like_results


def _from_saved_file(label: str, path: Path, content: bytes) -> Version:
    results = parse_results(content, str(path))
    html = _page_beside(path, results) if _is_json(path) else content
    return Version(label, results, html=html, path=path)


def _page_beside(path: Path, results: AnyResults) -> bytes | None:
    """The report.html beside these results. None if it is missing, damaged or from another run."""
    html = read_file(path.with_name("report.html"))
    try:
        return html if html and parse_results(html, "") == results else None
    except InputError:
        return None
