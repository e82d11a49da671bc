"""Stored data: reading results back, and writing files so that a crash never leaves half of one."""

import codecs
import hashlib
import json
import math
import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from biasreport.consistency import contradictions
from biasreport.errors import InputError
from biasreport.results import FORMAT, Results

M = TypeVar("M", bound=BaseModel)

SAVED = (".json", ".html", ".htm")  # any other file is a spec

_EMBEDDED = re.compile(rb'<script type="application/json" data-results>(.*?)</script>', re.DOTALL)
_STAGED = ".biasreport-part"


def parse_stored(model: type[M], content: bytes, label: str, newest: int, remedy: str) -> M:
    """Refuses what a later release wrote before looking at its fields."""
    try:
        fields = json.loads(content, parse_float=_finite, parse_constant=_finite)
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
    raise _damaged(label, cause, remedy)


def _finite(text: str) -> float:
    if not math.isfinite(value := float(text)):
        raise ValueError(f"{text} is not a finite number")
    return value


def _damaged(label: str, cause: str, remedy: str) -> InputError:
    return InputError(f"{label} is damaged, or not from biasreport ({cause}). {remedy}")


def parse_results(content: bytes, label: str, remedy: str = "Run its spec again.") -> Results:
    """From the bytes of a `results.json` or a `report.html`."""
    if content.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"<"):
        if not (embedded := _EMBEDDED.search(content)):
            raise _damaged(label, "the page holds no results", remedy)
        content = embedded[1]
    results = parse_stored(Results, content, label, FORMAT, remedy)
    if cause := next(contradictions(results), None):
        raise _damaged(label, cause, remedy)
    return results


def saved_report(path: Path) -> Path | None:
    """The file that holds a saved report's results, or None if the path is a spec."""
    if not path.is_dir():
        return path if path.suffix.lower() in SAVED else None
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
        for (path, part), content in zip(staged.items(), files.values(), strict=True):
            if path.is_dir():
                raise InputError(f"{path} is a folder, where a file must go. Move it, or write elsewhere.")
            part.parent.mkdir(parents=True, exist_ok=True)
            part.write_bytes(content)
        try:
            _move(staged)
        except KeyboardInterrupt:  # too late to keep the old files, so finish the new ones
            _move({path: part for path, part in staged.items() if part.exists()})
            raise
    except OSError as error:
        raise InputError(
            f"{folder}: cannot write here: {error.strerror}. "
            "Check the folder, its permissions and the free space, or write elsewhere."
        ) from None
    finally:
        for place in {path.parent for path in staged}:
            remove_staged(place)


def remove_staged(folder: Path) -> None:
    """A killed run's too, so the caller must hold the lock."""
    with suppress(OSError):
        for part in folder.glob(f".*{_STAGED}"):
            part.unlink()


def _move(staged: Mapping[Path, Path]) -> None:
    for path, part in staged.items():
        part.replace(path)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """One writer at a time. The lock is kept elsewhere, so that it is never published."""
    from filelock import FileLock

    owner = os.getuid() if hasattr(os, "getuid") else ""
    name = hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:2]
    with FileLock(Path(tempfile.gettempdir(), f"biasreport-{owner}-{name}.lock")):
        yield
