"""What a REPORT, OLD or NEW argument names: a saved report, or a spec to run on the spot."""

import os
import tempfile
from pathlib import Path

from biasreport.errors import InputError
from biasreport.results import Results
from biasreport.stored.files import read_file
from biasreport.stored.reading import SAVED, parse_results, saved_report
from biasreport.stored.version import Version
from biasreport.workers import Progress, open_workers


def open_version(argument: str, progress: Progress) -> Version:
    path, (revision, colon, inside) = Path(argument), argument.partition(":")
    if not os.path.exists(path):  # noqa: PTH110  (Path.exists raises on a name that is too long)
        if colon and revision and not path.drive:
            return open_revision(revision, inside, progress)
        raise InputError(
            f"There is no {argument}. Name a spec, a report folder, a results.json, a report.html or REV:spec.yaml."
        )
    if not (saved := saved_report(path)):
        from biasreport.runner import run_spec
        from biasreport.spec.loader import load_spec

        loaded = load_spec(path)
        with open_workers(progress=progress) as workers:
            return Version(argument, run_spec(loaded, workers))
    content = saved.read_bytes()
    results = parse_results(content, str(saved))
    html = _page_beside(saved, results) if saved.suffix.lower() == ".json" else content
    return Version(argument, results, html, saved=True)


def _page_beside(path: Path, results: Results) -> bytes | None:
    """None if it is missing, damaged or from another run: then it is drawn again."""
    html = read_file(path.with_name("report.html"))
    try:
        return html if html and parse_results(html, "") == results else None
    except InputError:
        return None


def open_pair(old: str, new: str | None, progress: Progress) -> tuple[Version, Version]:
    """Without `new`, the other side is the same file in HEAD or, for REV:path, in the working tree."""
    if new is not None:
        return open_version(old, progress), open_version(new, progress)
    if os.path.exists(old):  # noqa: PTH110
        return open_revision("HEAD", os.path.join(os.curdir, old), progress), open_version(old, progress)  # noqa: PTH118
    before = open_version(old, progress)
    assert before.path is not None
    return before, open_version(os.path.relpath(before.path), progress)


def open_revision(name: str, path: str, progress: Progress) -> Version:
    from biasreport.cli.revisions import Revision
    from biasreport.runner import run_spec
    from biasreport.spec.loader import parse_spec

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        revision = Revision(name, path, Path(scratch))
        label = revision.label
        if revision.path.suffix.lower() in SAVED:
            content = revision.content()
            html = None if revision.path.suffix.lower() == ".json" else content
            return Version(label, parse_results(content, label), html, saved=True, path=revision.path)
        loaded = parse_spec(revision.content(), revision.path, label)
        try:
            with open_workers(progress=progress) as workers:
                results = run_spec(loaded, workers, revision.locate)
        except InputError as error:
            raise InputError(str(error).replace(scratch + os.sep, f"{name}:")) from None
    return Version(label, results, notes=list(dict.fromkeys(revision.notes)), path=revision.path)
