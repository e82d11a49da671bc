"""Stored data: reading results back, and writing files so that a crash never leaves half of one."""

import hashlib
import json
import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from biasreport.errors import InputError
from biasreport.results import FORMAT, Results

M = TypeVar("M", bound=BaseModel)

_EMBEDDED = re.compile(rb'<script type="application/json" data-results>(.*?)</script>', re.DOTALL)
_STAGED = ".biasreport-part"


def parse_stored(model: type[M], content: bytes, label: str, newest: int, remedy: str) -> M:
    """Refuses what a later release wrote before looking at its fields."""
    try:
        fields = json.loads(content)
        version = fields.get("format") if isinstance(fields, dict) else None
        if type(version) is not int:
            raise ValueError("it has no format number")
        if version > newest:
            raise InputError(f"{label} has format {version}, newer than this release's {newest}. Upgrade biasreport.")
        return model.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc']))}: {first['msg']}".lstrip(": ")
    except (ValueError, RecursionError) as error:
        cause = str(error)
    raise InputError(f"{label} is damaged, or not from biasreport ({cause}). {remedy}")


def parse_results(content: bytes, label: str) -> Results:
    """From the bytes of a `results.json` or a `report.html`."""
    embedded = _EMBEDDED.search(content) if content.lstrip().startswith(b"<") else None
    return parse_stored(Results, embedded[1] if embedded else content, label, FORMAT, "Run its spec again.")


def saved_report(path: Path) -> Path | None:
    """The file that holds a saved report's results, or None if the path is a spec."""
    if not path.is_dir():
        return path if path.suffix.lower() in (".json", ".html", ".htm") else None
    for name in ("results.json", "report.html"):
        if (path / name).is_file():
            return path / name
    raise InputError(
        f"{path} has no results.json or report.html. Name a folder that `biasreport run` wrote, or a spec."
    )


def read_file(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def replace_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """Writes every file beside its place, and only then moves them in, in order."""
    staged = {folder / name: (folder / name).with_name(f".{Path(name).name}{_STAGED}") for name in files}
    try:
        for part, content in zip(staged.values(), files.values(), strict=True):
            part.parent.mkdir(parents=True, exist_ok=True)
            part.write_bytes(content)
        for path, part in staged.items():
            part.replace(path)
    except OSError as error:
        raise InputError(
            f"{folder}: cannot write here: {error.strerror}. Make room, or choose another folder."
        ) from None
    finally:
        for place in {path.parent for path in staged}:
            with suppress(OSError):
                for part in place.glob(f".*{_STAGED}"):  # a killed run's too
                    part.unlink()


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """One writer at a time. The lock is kept elsewhere, so that it is never published."""
    from filelock import FileLock

    owner = os.getuid() if hasattr(os, "getuid") else ""
    name = hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:2]
    with FileLock(Path(tempfile.gettempdir(), f"biasreport-{owner}-{name}.lock")):
        yield
