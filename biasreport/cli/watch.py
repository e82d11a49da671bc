"""`run --watch`. It polls, which also sees an editor's save-by-rename, a new part of a glob and a network drive."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from biasreport.cli.job import Job, input_files
from biasreport.cli.terminal import say
from biasreport.errors import InputError
from biasreport.history.diff.compare import compare
from biasreport.history.diff.showing.content import diff_page
from biasreport.history.versions.version import Version
from biasreport.report.terminal import as_text
from biasreport.spec.loader import load_spec

PAUSE_SECONDS = 0.2

Stamps = dict[Path, tuple[int, int] | None]  # each file's time and size, or None while it is not there


class _Watcher:
    """Runs one job whenever its files have changed, and are no longer being written."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._at_last_look = _stamps(job)
        self._at_last_run: Stamps | None = None

    def look(self) -> None:
        """Looks at the files once, and runs the job if it is due."""
        now = _stamps(self._job)
        has_settled = now == self._at_last_look
        self._at_last_look = now
        if has_settled and now != self._at_last_run:
            self._at_last_run = now
            self._run()

    def _run(self) -> None:
        before = self._job.results
        self._job.run()
        after = self._job.results
        if before and after and after is not before:
            diff = compare(Version("last run", before), Version("this run", after))
            say("\n" + as_text(diff_page(diff, before, after, "Since the last run")))
        say(f"\nWatching {self._job.spec} and its data. Ctrl-C stops.", err=True)


def watch_jobs(jobs: Sequence[Job]) -> NoReturn:
    """Runs each job now, and again at every change, until Ctrl-C."""
    watchers = [_Watcher(job) for job in jobs]
    while True:
        for watcher in watchers:
            watcher.look()
        time.sleep(PAUSE_SECONDS)


def _stamps(job: Job) -> Stamps:
    return {file: _stamp(file) for file in _watched_files(job)}


def _watched_files(job: Job) -> list[Path]:
    try:
        loaded = load_spec(job.spec, job.overrides)
    except InputError:  # the run says what is wrong, and only an edit of the spec can mend it
        return [job.spec]
    templates = loaded.spec.report.templates
    template_files = sorted((loaded.folder / templates).glob("*")) if templates else []
    return [*input_files(loaded), *template_files]


def _stamp(file: Path) -> tuple[int, int] | None:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
