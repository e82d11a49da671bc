"""A second process for the pages. It imports matplotlib and compiles the templates while this one fits."""

import os
import signal
import sys
from collections.abc import Callable, Collection
from contextlib import suppress
from multiprocessing import get_context
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from biasreport.results import Results

Paint = Callable[["Results", Collection[str]], dict[str, bytes]]


def paint_here(results: "Results", formats: Collection[str]) -> dict[str, bytes]:
    from biasreport.report.folder import report_files

    return report_files(results, formats)


def start_painter() -> Paint:
    """Forking is safe only on Linux, before any library starts threads, and pays only with a second core."""
    if sys.platform != "linux" or "numpy" in sys.modules or len(os.sched_getaffinity(0)) < 2:
        return paint_here
    context = get_context("fork")
    ours, theirs = context.Pipe()
    context.Process(target=_serve, args=(theirs, ours), daemon=True).start()
    theirs.close()

    def paint(results: "Results", formats: Collection[str]) -> dict[str, bytes]:
        try:
            ours.send((results, formats))
            return ours.recv()
        except (EOFError, OSError):  # whatever stopped it will show here, or not happen again
            return paint_here(results, formats)

    return paint


def _serve(connection: Connection, other_end: Connection) -> None:
    """It writes no file and prints nothing, and ends when the command does."""
    other_end.close()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    with suppress(Exception):
        from biasreport.report.render import warm_up

        warm_up()
        while True:
            connection.send(paint_here(*connection.recv()))
    os._exit(0)
