"""When and why a version was made: the git commits that changed it, or what the publisher says."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from biasreport.errors import InputError
from biasreport.history.diff.records import AnyDiff
from biasreport.history.git import Git, repository_of
from biasreport.history.publish.manifest import Occasion, SiteVersion
from biasreport.history.versions.version import Version
from biasreport.spec.loader import load_spec
from biasreport.text import counted, one_line

MOST_REASONS = 3
MERGE_WORDS = ("Merge ", "Merged ")  # how the subjects start that git and its hosts write by themselves


def occasion_of(
    version: Version, message: str | None, earlier: Sequence[SiteVersion] = (), diff: AnyDiff | None = None
) -> Occasion:
    """Dates a version by the commits that account for its diff, or else as now. A message replaces their reason."""
    now = Occasion(date=datetime.now().astimezone().replace(microsecond=0))
    occasion = _from_git(version, earlier, diff) or now
    return occasion.model_copy(update={"reason": one_line(message)}) if message else occasion


@dataclass(frozen=True)
class _Commit:
    """What a log says of one commit."""

    id: str
    date: datetime
    parents: list[str]
    message: list[str]  # its lines that are not empty


@dataclass(frozen=True)
class _Files:
    """Some files of a repository, as pathspecs, which also match files that have been deleted."""

    git: Git
    pathspecs: list[str]

    def commits(self, *revisions: str) -> list[_Commit]:
        """Gives those that changed the files, the newest first."""
        commits = []
        for entry in self._run("log", "-z", "--no-show-signature", "--format=%H %cI %P%n%B", *revisions).split("\0"):
            if entry:
                header, *message = filter(str.strip, entry.split("\n"))
                commit, date, *parents = header.split()
                commits.append(_Commit(commit, datetime.fromisoformat(date), parents, message))
        return commits

    def are_edited(self) -> bool:
        """Tells whether any has edits that no commit holds."""
        return bool(self._run("status", "--porcelain", "--untracked-files=no"))

    def reason_of(self, commit: _Commit) -> str:
        """Gives its subject. A merge's says nothing, so it takes the request's title, or the first merged commit's."""
        subject, *body = commit.message or [""]
        if len(commit.parents) < 2 or not subject.startswith(MERGE_WORDS):
            return subject
        if titles := [line for line in body if not line.startswith("#")]:
            return titles[0]
        merged = self.commits("--no-merges", f"{commit.parents[0]}..{commit.id}")
        if not merged:
            return subject
        *later, first = merged
        return self.reason_of(first) + (f", and {counted(len(later), 'more commit')}" if later else "")

    def _run(self, *arguments: str) -> str:
        git = self.git.with_variables(GIT_OPTIONAL_LOCKS="0")
        return git.text("--no-literal-pathspecs", *arguments, "--", *self.pathspecs)


def _from_git(version: Version, earlier: Sequence[SiteVersion], diff: AnyDiff | None) -> Occasion | None:
    git = _repository(version)
    if git is None or not (tip := version.commit or git.commit_of("HEAD")):
        return None
    files = _changed_inputs(version, git, tip, diff)
    if files is None or (not version.commit and files.are_edited()):
        return None
    # Along first parents, a change counts when it was merged.
    named = [each.occasion.commit for each in earlier if each.occasion.commit]
    since = git.commit_of(named[-1]) if named else None
    is_later = since and not git.text("rev-list", "-1", f"{tip}..{since}")
    commits = files.commits("--first-parent", *([f"{since}..{tip}"] if is_later else ["-1", tip]))
    if not commits:
        return None
    reasons = [one_line(files.reason_of(commit)) for commit in commits[::-1]]
    unlisted = [f"and {len(reasons) - MOST_REASONS:,} more"] if len(reasons) > MOST_REASONS else []
    reason = "; ".join(filter(None, [*reasons[:MOST_REASONS], *unlisted]))
    return Occasion(date=commits[0].date, reason=reason or None, commit=commits[0].id)


def _repository(version: Version) -> Git | None:
    if version.path is None:
        return None
    try:
        return repository_of(version.path)
    except InputError:  # a folder is published just as well without git
        return None


def _changed_inputs(version: Version, git: Git, tip: str, diff: AnyDiff | None) -> _Files | None:
    """The spec if that changed, and the data if that did. None if no commit can account for the change."""
    entries = git.entries(tip)
    submodules = {path for path, entry in entries.items() if entry.kind == "submodule"}
    spec, *data = (_as_git_knows(file, git.folder, submodules) for file in _inputs(version, git.folder))
    paths: list[str | None] = []
    if diff is None or diff.spec_changes:
        if spec not in entries:
            return None
        paths.append(spec)
    if diff is None or diff.data_changed:
        paths += data or [spec]
    pathspecs = [f":({magic}){path}" for path in paths if path for magic in ("literal", "glob")]
    return _Files(git, pathspecs) if pathspecs else None


def _inputs(version: Version, root: Path) -> list[Path]:
    """The spec, then each path or glob of its data. A saved report stands for a spec that is not here."""
    assert version.path
    loaded = version.live.loaded if version.live else None
    if loaded is None and version.report.source:
        with suppress(InputError):
            loaded = load_spec(root / version.report.source)
    if loaded is None or loaded.path is None:
        return [version.path]
    return [loaded.path, *(loaded.folder / pattern for pattern in loaded.data_patterns)]


def _as_git_knows(file: Path, root: Path, submodules: set[str]) -> str | None:
    """Its path from the root, or that of the submodule that holds it. None if it is outside the repository."""
    place = Path(os.path.realpath(file))
    if not place.is_relative_to(root):
        return None
    inside = place.relative_to(root)
    return next((each.as_posix() for each in inside.parents if each.as_posix() in submodules), inside.as_posix())
