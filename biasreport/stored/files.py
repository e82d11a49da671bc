"""Files that are whole or absent, whenever the process stops."""

import hashlib
import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from biasreport.errors import InputError

_STAGED = ".biasreport-part"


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
