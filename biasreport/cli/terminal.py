"""What commands print beside their results: errors, and a progress bar."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from biasreport.text import one_line, printable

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
    """Appears after a second, even in the middle of a long step, and only on a terminal."""
    state: dict[str, Any] = {"description": "Working", "total": None}
    finished = threading.Event()

    def show() -> None:
        if finished.wait(QUIET_SECONDS):
            return
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TextColumn

        columns = TextColumn("{task.description}", markup=False), BarColumn()
        console = Console(stderr=True)
        with Progress(*columns, console=console, transient=True, redirect_stdout=False, redirect_stderr=False) as bar:
            task = bar.add_task(**state)
            while not finished.wait(0.1):
                bar.update(task, **state)

    def update(doing: str, done: int, total: int) -> None:
        nonlocal state
        state = {"description": one_line(doing), "completed": done, "total": total}

    if not sys.stderr.isatty():
        yield update
        return
    thread = threading.Thread(target=show, daemon=True)
    thread.start()
    try:
        yield update
    finally:
        finished.set()
        thread.join()
