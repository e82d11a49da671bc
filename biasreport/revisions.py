"""A spec and its data as a git revision has them. The working tree, the index and the stash are never touched."""

import os
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from biasreport.data.readers import find_files
from biasreport.errors import InputError
from biasreport.git import commit_of, git, repository_root

_LINK = "120000"


class Revision:
    def __init__(self, name: str, path: Path, scratch: Path) -> None:
        """`path` is as the user would type it here, or else from the repository's root, as git itself takes it."""
        here = path.absolute().parent
        while not here.is_dir():
            here = here.parent
        self.name, self._scratch = name, scratch
        self._root = repository_root(here, "To compare two specs or saved reports, name both.")
        if not (commit := commit_of(self._root, name)):
            raise InputError(
                f"git has no revision {name!r} here. Check its name; a shallow clone may need `git fetch`."
            )
        self._commit, self.notes = commit, list[str]()
        entries = (entry.split(b"\t", 1) for entry in git(self._root, "ls-tree", "-rz", commit).split(b"\0") if entry)
        self._modes = {os.fsdecode(file): about.split()[0].decode() for about, file in entries if b" blob " in about}
        tracked = [each for each in (self._within(path), self._within(self._root / path)) if each in self._modes]
        if not tracked:
            raise InputError(f"{path} is not in {name}. Commit it first, or name both versions to compare.")
        self.path = self._root / tracked[0]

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
        parts = PurePosixPath(inside).parts
        names = (
            [inside]
            if inside in self._modes
            else sorted(n for n in self._modes if _matches(tuple(n.split("/")), parts))
        )
        if not names:
            files = find_files(self.path.parent, os.path.relpath(pattern, self.path.parent))
            self.notes.append(f"{pattern.name} is not tracked in {self.name}, so it was read from the working tree.")
            return files
        files = [file for name in names for file in self._export(name, links)]
        if inside not in self._modes and (untracked := self._untracked(inside, names)):
            self.notes.append(
                f"{len(untracked)} untracked files that match {pattern.name} are not part of {self.name}."
            )
        return files

    def _untracked(self, pattern: str, tracked: list[str]) -> list[Path]:
        return [path for path in self._root.glob(pattern) if path.is_file() and self._within(path) not in tracked]

    def _export(self, name: str, links: int) -> list[Path]:
        if self._modes[name] == _LINK:
            if links > 20:
                raise InputError(f"{self.name}:{name} is a link that leads in a circle. Correct it.")
            target = os.fsdecode(git(self._root, "cat-file", "blob", f"{self._commit}:{name}"))
            return self._files((self._root / name).parent / target, links + 1)
        copy = self._scratch / name
        if not copy.resolve().is_relative_to(self._scratch.resolve()):
            raise InputError(f"{self.name} has a file outside its own tree: {name}. Use another revision.")
        copy.parent.mkdir(parents=True, exist_ok=True)
        with copy.open("wb") as file:  # through git's filters, as a checkout would be: large files may be in LFS
            git(self._root, "cat-file", "--filters", f"{self._commit}:{name}", into=file)
        return [copy]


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
