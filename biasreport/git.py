"""Runs git."""

import os
import subprocess
from pathlib import Path
from typing import IO

from biasreport.errors import InputError
from biasreport.text import one_line


class GitError(InputError):
    """git's own words. Callers that know the remedy add it."""


def git(folder: Path, *arguments: str, given: bytes = b"", into: IO[bytes] | None = None, **variables: str) -> bytes:
    """What git prints, unless that goes `into` a file. `variables` are added to its environment."""
    environment = os.environ | variables
    if "GIT_WORK_TREE" not in environment:  # a hook may get GIT_DIR alone, which would make `folder` the root
        environment.pop("GIT_DIR", None)
    try:
        done = subprocess.run(
            ["git", "--literal-pathspecs", *arguments],
            cwd=folder,
            input=given,
            stdout=into or subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=environment,
            check=False,
        )
    except FileNotFoundError:
        raise InputError("This needs git, which is not on PATH. Install it.") from None
    if done.returncode:
        lines = [line for line in done.stderr.decode(errors="replace").splitlines() if not line.startswith("hint:")]
        raise GitError(f"git {arguments[0]}: {one_line(' '.join(lines)).rstrip('.')}.")
    return done.stdout or b""


def git_text(folder: Path, *arguments: str, given: bytes = b"", **variables: str) -> str:
    return os.fsdecode(git(folder, *arguments, given=given, into=None, **variables)).rstrip("\r\n")


def commit_of(folder: Path, revision: str) -> str | None:
    try:
        return git_text(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
    except GitError:
        return None


def repository_root(folder: Path, remedy: str) -> Path:
    try:
        return Path(git_text(folder, "rev-parse", "--show-toplevel")).resolve()
    except GitError as error:  # git's words, since it also refuses a repository that another user owns
        raise InputError(f"{folder} is not in a usable git repository. {remedy} ({error})") from None
