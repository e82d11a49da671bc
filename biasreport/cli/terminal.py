"""What commands print beside their results: errors, and a progress bar."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from biasreport.text import printable

FAILED, BAD_INPUT = 1, 2
QUIET_SECONDS = 1


def say(text: str, err: bool = False) -> None:
    click.echo(printable(text), err=err)


def complain(error: Exception) -> int:
    message = str(error)
    if isinstance(error, OSError):
        message = (
            f"{error.filename or 'output'}: {error.strerror or error}. Check the path, "
            "its permissions and the free space."
        )
    elif isinstance(error, MemoryError):
        message = "Out of memory. Lower `degree`, or name fewer `features`."
    say(f"Error: {message}", err=True)
    return BAD_INPUT


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """Appears after a second, and only on a terminal."""
    started = time.monotonic()
    bar: Any = None

    def update(doing: str, done: int, total: int) -> None:
        nonlocal bar
        if bar is None and time.monotonic() - started > QUIET_SECONDS and sys.stderr.isatty():
            from rich.console import Console
            from rich.progress import Progress

            bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False, redirect_stderr=False)
            bar.add_task(doing)
            bar.start()
        if bar is not None:
            bar.update(bar.task_ids[0], description=doing, completed=done, total=total)

    try:
        yield update
    finally:
        if bar is not None:
            bar.stop()
