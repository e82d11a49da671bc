"""The commands. Each imports what it needs only when it runs, so that `--help` is instant."""

import sys
from collections.abc import Sequence
from contextlib import suppress

import click

from biasreport.cli.reports import diff, predict, publish
from biasreport.cli.specs import init, run, schema, validate
from biasreport.cli.terminal import BAD_INPUT, complain
from biasreport.errors import InputError


@click.group(
    commands=[init, run, validate, predict, diff, publish, schema],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="biasreport")
def biasreport() -> None:
    """Which curve fits, is it under- or overfitting, and would more data help?

    Start with `biasreport init DATA --target NAME`, then `biasreport run SPEC`.
    Exit 1 means that a check or a gate failed, and exit 2 that the input was bad.
    """


def run_command(arguments: Sequence[str]) -> int:
    """Returns the exit code."""
    try:
        code = biasreport.main(arguments, "biasreport", standalone_mode=False) or 0
        sys.stdout.flush()
    except click.ClickException as error:
        error.show()
        code = BAD_INPUT
    except (click.Abort, KeyboardInterrupt):
        code = 130
    except (BrokenPipeError, SystemExit):  # as after `| head`
        code = 141
    except (InputError, OSError, MemoryError) as error:
        code = complain(error)
    with suppress(OSError):
        sys.stderr.flush()
    return code
