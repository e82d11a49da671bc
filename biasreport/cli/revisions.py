"""A spec and its data as a git revision has them. The working tree, the index and the stash are never touched."""

import os
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from biasreport.data.readers import find_files
from biasreport.errors import InputError
from biasreport.git import commit_of, git, repository_root
from biasreport.text import listed

_LINK = "120000"


class Revision:
    def __init__(self, name: str, typed: str, scratch: Path) -> None:
        """`typed` is a path from here or else, unless it starts with ./, from the root, as git takes it."""
        path, self.name, self._scratch = Path(typed), name, scratch
        self._root = repository_root(_existing(path.absolute().parent), "To compare two specs or reports, name both.")
        if not (commit := commit_of(self._root, name)):
            raise InputError(
                f"git has no revision {name!r} here. Check its name; a shallow clone may need `git fetch`."
            )
        self._commit, self.notes = commit, list[str]()
        entries = (entry.split(b"\t", 1) for entry in git(self._root, "ls-tree", "-rz", commit).split(b"\0") if entry)
        self._modes = {os.fsdecode(file): about.split()[0].decode() for about, file in entries if b" blob " in about}
        places = [path] if typed.startswith(("./", ".\\")) else [path, self._root / path]
        meant = [self._within(place / file) for place in places for file in ("", "results.json", "report.html")]
        if not (tracked := next((each for each in meant if each in self._modes), None)):
            raise InputError(
                f"{path} is not in {name}. Commit it first. If it had another name there, "
                f"name both versions: {name}:OLD_PATH {path}"
            )
        self.path, self.label = self._root / tracked, f"{name}:{tracked}"

    def _within(self, path: Path) -> str:
        """The path from the repository's root, or "" if it is outside."""
        plain = Path(os.path.normpath(path.absolute()))
        places = (place for place in (plain, plain.parent.resolve() / plain.name) if place.is_relative_to(self._root))
        return next((place.relative_to(self._root).as_posix() for place in places), "")

    def content(self) -> bytes:
        return self._files(self.path)[0].read_bytes()

    def locate(self, pattern: str) -> list[Path]:
        return self._files(self.path.parent / os.path.expanduser(pattern))  # noqa: PTH111

    def _files(self, pattern: Path, links: int = 0) -> list[Path]:
        inside = self._within(pattern)
        if link := next((each for each in PurePosixPath(inside).parents if self._modes.get(str(each)) == _LINK), None):
            return self._files(self._target(str(link), links) / PurePosixPath(inside).relative_to(link), links + 1)
        if inside in self._modes:
            return self._export(inside, links)
        names = sorted(name for name in self._modes if _matches(tuple(name.split("/")), PurePosixPath(inside).parts))
        if not names:
            self.notes.append(f"{pattern.name} is not tracked in {self.name}, so it was read from the working tree.")
            return self._in_working_tree(pattern)
        with suppress(InputError):
            if newer := {self._within(path) for path in self._in_working_tree(pattern)} - set(names):
                self.notes.append(f"{self.name} was run without {listed(sorted(newer))}, which it does not track.")
        return [file for name in names for file in self._export(name, links)]

    def _in_working_tree(self, pattern: Path) -> list[Path]:
        folder = _existing(self.path.parent)
        return find_files(folder, os.path.relpath(pattern, folder))

    def _target(self, link: str, links: int) -> Path:
        if links > 20:
            raise InputError(f"{self.name}:{link} is a link that leads in a circle. Correct it.")
        return (self._root / link).parent / os.fsdecode(git(self._root, "cat-file", "blob", f"{self._commit}:{link}"))

    def _export(self, name: str, links: int) -> list[Path]:
        if self._modes[name] == _LINK:
            return self._files(self._target(name, links), links + 1)
        copy = self._scratch / name
        if not copy.resolve().is_relative_to(self._scratch.resolve()):
            raise InputError(f"{self.name} has a file outside its own tree: {name}. Use another revision.")
        copy.parent.mkdir(parents=True, exist_ok=True)
        with copy.open("wb") as file:  # through git's filters, as a checkout would be: large files may be in LFS
            git(self._root, "cat-file", "--filters", f"{self._commit}:{name}", into=file)
        return [copy]


def _existing(folder: Path) -> Path:
    """The folder or, if it has been deleted since, the nearest one above."""
    return next(each for each in (folder, *folder.parents) if os.path.isdir(each))  # noqa: PTH112


def _matches(path: tuple[str, ...], pattern: tuple[str, ...]) -> bool:
    """As `glob` matches: * stays within a folder and skips hidden names, and ** crosses folders."""
    if not path or not pattern:
        return not path and not pattern
    hidden = path[0].startswith(".") and not pattern[0].startswith(".")
    if pattern[0] == "**":
        return _matches(path, pattern[1:]) or (
            not hidden and (len(path) == len(pattern) == 1 or _matches(path[1:], pattern))
        )
    return (path[0] == pattern[0] or (not hidden and fnmatchcase(path[0], pattern[0]))) and _matches(
        path[1:], pattern[1:]
    )
