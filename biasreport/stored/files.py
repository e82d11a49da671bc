"""Files that are whole or absent, whenever the process stops."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from biasreport.errors import InputError

_STAGED_ENDING = ".biasreport-part"  # ends the name of a file that is written, but not yet in its place
_SET_ASIDE_ENDING = ".biasreport-old"  # ends the name of a file that is set aside until its successor is in place
_LOCK = ".biasreport-lock"


def read_file(path: Path) -> bytes | None:
    """The file's content, or None if there is no such file."""
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def replace_files(folder: Path, files: Mapping[str, bytes], outdated: Sequence[str] = ()) -> None:
    """Writes every file beside its place, and only then moves them in, in order. The caller holds the lock.

    The `outdated` files go before any new one appears, so that the two are never seen together.
    """
    paths = [folder / name for name in files]
    try:
        with _explaining_errors(folder):
            for path, content in zip(paths, files.values(), strict=True):
                _stage(path, content)
            _set_aside([folder / name for name in outdated])
            try:
                _move_in(paths)
            except KeyboardInterrupt:  # too late to keep the old files, so finish the new ones
                _move_in(path for path in paths if _beside(path, _STAGED_ENDING).exists())
                raise
    finally:
        for place in {path.parent for path in paths}:
            remove_leftovers(place)


def remove_leftovers(folder: Path) -> None:
    """Removes what a writer kept beside the real files. A killed writer's too, so the caller must hold the lock."""
    for ending in (_STAGED_ENDING, _SET_ASIDE_ENDING):
        for leftover in folder.glob(f".*{ending}"):
            leftover.unlink()


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Lets one writer at a time into a folder, which is made if need be.

    The lock lies in the folder, the only place that all writers share. It is gone afterwards, and so never published.
    """
    from filelock import FileLock

    lock = FileLock(folder / _LOCK)
    with _explaining_errors(folder):
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    try:
        yield
    finally:
        if os.name == "posix":  # a waiter notices that its file is gone; on Windows, releasing removes the file
            (folder / _LOCK).unlink(missing_ok=True)
        lock.release()


def _beside(path: Path, ending: str) -> Path:
    return path.with_name(f".{path.name}{ending}")


def _stage(path: Path, content: bytes) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder, where a file must go. Move it, or write elsewhere.")
    path.parent.mkdir(parents=True, exist_ok=True)
    _beside(path, _STAGED_ENDING).write_bytes(content)


def _set_aside(paths: Sequence[Path]) -> None:
    """Renames all of these files or, if one cannot be moved, none."""
    moved = []
    try:
        for path in paths:
            _rename(path, _beside(path, _SET_ASIDE_ENDING), shown=path)
            moved.append(path)
    except BaseException:
        for path in moved:
            _beside(path, _SET_ASIDE_ENDING).replace(path)
        raise


def _move_in(paths: Iterable[Path]) -> None:
    for path in paths:
        _rename(_beside(path, _STAGED_ENDING), path, shown=path)


def _rename(source: Path, target: Path, shown: Path) -> None:
    try:
        source.replace(target)
    except PermissionError:  # Windows refuses to move or replace a file that Excel has open
        raise InputError(
            f"{shown} cannot be replaced. If it is open in another program, such as Excel, close it and try again."
        ) from None


@contextmanager
def _explaining_errors(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{folder}: cannot write here: {error.strerror}. "
            "Check the folder, its permissions and the free space, or write elsewhere."
        ) from None
