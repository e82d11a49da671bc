"""The `biasreport` command's process."""

import io
import os
import sys

from biasreport.cli import run_command
from biasreport.cli.terminal import CLOSED_PIPE, INTERRUPTED


def main() -> None:
    """Runs the command that the process was started with, and ends the process."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # it would start threads that the workers then forbid it to use
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # Arrow's own pool holds on to freed chunks
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    code = run_command(sys.argv[1:])
    if code in (INTERRUPTED, CLOSED_PIPE):
        os._exit(code)  # an orderly exit would wait for the running fits, or write to the closed pipe again
    sys.exit(code)


if __name__ == "__main__":
    main()
