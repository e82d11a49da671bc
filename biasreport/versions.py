"""What a REPORT, OLD or NEW argument names: a saved report, or a spec to run on the spot."""

import os
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from biasreport.errors import InputError
from biasreport.results import Results
from biasreport.storage import parse_results, read_file, saved_report


@dataclass(frozen=True)
class Version:
    label: str
    results: Results
    html: bytes | None = None  # as it was saved, if it was
    notes: Sequence[str] = ()


def open_version(argument: str, progress: Callable[[str, int, int], None]) -> Version:
    path, (revision, colon, inside) = Path(argument), argument.partition(":")
    if not os.path.exists(path):  # noqa: PTH110  (Path.exists raises on a name that is too long)
        if colon and revision and not path.drive:
            return open_revision(revision, Path(inside), progress)
        raise InputError(f"There is no {argument}. Name a spec, a report folder, a results.json or a report.html.")
    if not (saved := saved_report(path)):
        from biasreport.runner import run_spec
        from biasreport.spec.loader import load_spec
        from biasreport.workers import open_workers

        loaded = load_spec(path)
        with open_workers(progress=progress) as workers:
            return Version(argument, run_spec(loaded, workers))
    content = saved.read_bytes()
    results = parse_results(content, str(saved))
    if saved.suffix.lower() != ".json":
        return Version(argument, results, content)
    html = read_file(saved.with_name("report.html"))
    try:
        return Version(argument, results, html if html and parse_results(html, "") == results else None)
    except InputError:  # a damaged page beside whole results is drawn again
        return Version(argument, results)


def open_pair(old: str, new: str | None, progress: Callable[[str, int, int], None]) -> tuple[Version, Version]:
    """Without `new`, the other side is the same file in HEAD or, for REV:path, in the working tree."""
    if new is not None:
        return open_version(old, progress), open_version(new, progress)
    if os.path.isfile(old):  # noqa: PTH113
        return open_revision("HEAD", Path(old), progress), open_version(old, progress)
    if ":" not in old:
        raise InputError(f"{old} is not a spec. Name one to compare with HEAD, or name two versions.")
    return open_version(old, progress), open_version(old.partition(":")[2], progress)


def open_revision(name: str, path: Path, progress: Callable[[str, int, int], None]) -> Version:
    from biasreport.revisions import Revision
    from biasreport.runner import run_spec
    from biasreport.spec.loader import parse_spec
    from biasreport.workers import open_workers

    label = f"{name}:{path.as_posix()}"
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        revision = Revision(name, path, Path(scratch))
        if path.suffix.lower() in (".json", ".html"):
            return Version(label, parse_results(revision.content(), label))
        loaded = parse_spec(revision.content(), revision.path, label)
        try:
            with open_workers(progress=progress) as workers:
                results = run_spec(loaded, workers, revision.locate)
        except InputError as error:
            raise InputError(str(error).replace(scratch + os.sep, f"{name}:")) from None
    return Version(label, results, notes=list(dict.fromkeys(revision.notes)))
