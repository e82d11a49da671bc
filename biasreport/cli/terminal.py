"""What commands give the terminal beside their results: exit codes, errors, and a progress bar."""

import os
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import click

from biasreport.text import one_line, printable

FAILED = 1
BAD_INPUT = 2
BUG = 3
INTERRUPTED = 130  # 128 + SIGINT, as a shell reports it
CLOSED_PIPE = 141  # 128 + SIGPIPE

SHOW_TRACEBACK = "BIASREPORT_TRACEBACK"  # an environment variable

QUIET_SECONDS = 1
REDRAW_SECONDS = 0.1


def say(text: str, *, err: bool = False) -> None:
    """Prints a line, without any character that would steer the terminal."""
    click.echo(printable(text), err=err)


def complain(error: Exception) -> int:
    """Prints an error that the user can act on, and returns the exit code for bad input."""
    message = str(error)
    if isinstance(error, OSError):
        place = error.filename or "output"
        message = f"{place}: {error.strerror or error}. Check the path, its permissions and the free space."
    elif isinstance(error, MemoryError):
        message = "Out of memory. Lower `degree`, or name fewer `features`."
    say(f"Error: {message}", err=True)
    return BAD_INPUT


def report_bug(error: Exception) -> int:
    """Prints an error that nothing foresaw, and returns an exit code that no check or bad input gives."""
    if os.environ.get(SHOW_TRACEBACK):
        say("".join(traceback.format_exception(error)), err=True)
    cause = one_line(f"{type(error).__name__}: {error}")
    advice = f"Please report it, with what the command prints when the environment has {SHOW_TRACEBACK}=1."
    say(f"Error: this is a bug in biasreport ({cause}). {advice}", err=True)
    return BUG


class _Status(NamedTuple):
    """What is being done, and how many of its steps are over."""

    doing: str
    done: int
    total: int | None


class _ProgressBar(threading.Thread):
    """Draws in a thread of its own, so that it appears even in the middle of a long step."""

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.status = _Status("Working", 0, None)
        self.finished = threading.Event()

    def update(self, doing: str, done: int, total: int) -> None:
        """Takes a report of progress, from any thread."""
        self.status = _Status(one_line(doing), done, total)

    def run(self) -> None:
        """Redraws the bar until the work is finished."""
        if self.finished.wait(QUIET_SECONDS):
            return
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TextColumn

        columns = (TextColumn("{task.description}", markup=False), BarColumn())
        console = Console(stderr=True)
        with Progress(*columns, console=console, transient=True, redirect_stdout=False, redirect_stderr=False) as bar:
            task = bar.add_task(self.status.doing, total=self.status.total)
            while not self.finished.wait(REDRAW_SECONDS):
                status = self.status
                bar.update(task, description=status.doing, completed=status.done, total=status.total)


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """Gives the function to report progress to. The bar appears after a second, and only on a terminal."""
    bar = _ProgressBar()
    if not sys.stderr.isatty():
        yield bar.update
        return
    bar.start()
    try:
        yield bar.update
    finally:
        bar.finished.set()
        bar.join()
