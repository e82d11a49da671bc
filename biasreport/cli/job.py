"""What `biasreport run` does for each spec: runs it, writes its report, and prints a summary."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from biasreport.cli.terminal import BAD_INPUT, FAILED, complain, progress_bar, say
from biasreport.data.readers import find_files
from biasreport.errors import InputError
from biasreport.report import FORMATS
from biasreport.report.commands import set_options
from biasreport.report.folder import report_files, write_report
from biasreport.report.parts import summary_of
from biasreport.report.templating.own import open_templates
from biasreport.report.terminal import as_text
from biasreport.results import AnyResults, failures_of
from biasreport.runner import run_spec
from biasreport.spec.loader import LoadedSpec, load_spec
from biasreport.workers import open_workers


@dataclass
class Job:
    """A spec to run, once or at every change, and the options to run it with."""

    spec: Path
    output: Path
    formats: Sequence[str]
    overrides: Sequence[str]
    scheduler: str | None
    opens_browser: bool
    results: AnyResults | None = None  # of the last run that finished

    def run(self) -> int:
        """Returns the exit code. Bad input is reported, and does not stop other jobs."""
        try:
            results, path = self._write_report()
        except (InputError, OSError) as error:
            return complain(error)
        say(f"{self._summary(results)}\n\nReport: {path}")
        is_first_report = self.results is None
        if self.opens_browser and is_first_report:
            _open_in_browser(path)
        self.results = results
        failures = failures_of(results)
        for failure in failures:
            say(f"Error: {failure}", err=True)
        if failures:
            return BAD_INPUT
        return 0 if results.passed else FAILED

    def _write_report(self) -> tuple[AnyResults, Path]:
        loaded = load_spec(self.spec, self.overrides)
        with loaded.locating_errors():
            templates = open_templates(loaded.folder, loaded.spec.report.templates)
        with progress_bar() as progress, open_workers(self.scheduler, progress, is_command=True) as workers:
            results = run_spec(loaded, workers)
            files = report_files(results, self.formats, templates, progress)
        return results, write_report(files, self.output / loaded.name, input_files(loaded))

    def _summary(self, results: AnyResults) -> str:
        command = ["biasreport", "run", str(self.spec), *set_options(self.overrides)]
        if self.output != Path("output"):
            command += ["-o", str(self.output)]
        if tuple(self.formats) != FORMATS:
            command += ["--format", ",".join(self.formats)]
        return as_text(summary_of(results, command=command))


def input_files(loaded: LoadedSpec) -> list[Path]:
    """The spec's file and its data. A path that matches nothing stands for itself; a run reports it."""
    files = [loaded.path] if loaded.path else []
    for pattern in loaded.data_patterns:
        try:
            files += find_files(loaded.folder, pattern)
        except InputError:
            files.append(loaded.folder / pattern)
    return files


def _open_in_browser(report: Path) -> None:
    import webbrowser

    if not webbrowser.open(report.absolute().as_uri()):
        say("No browser could be started. Open the report yourself.", err=True)
