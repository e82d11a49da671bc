"""A site on a git branch, committed through an index of its own, so that no working tree is touched."""

import tempfile
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from biasreport.errors import InputError
from biasreport.git import GitError, commit_of, git, git_text, repository_root
from biasreport.publish.site import plan_update
from biasreport.stored.version import Version


def publish_to_branch(
    branch: str, remote: str | None, push: bool, reports: Sequence[Version], name: str | None
) -> list[str]:
    root, ref = repository_root(Path.cwd(), "Run this inside one, or publish with --to DIR."), f"refs/heads/{branch}"
    _check_branch(root, branch, ref)
    remotes = git_text(root, "remote").splitlines()
    if (remote or push) and (remote or "origin") not in remotes:
        raise InputError(
            f"There is no remote {remote or 'origin'}. Add it with `git remote add`, or name one with --remote."
        )
    remote = remote or ("origin" if "origin" in remotes else None)
    local, theirs = commit_of(root, ref), _remote_tip(root, remote, ref) if remote else None
    base = _newer(root, branch, local, theirs)
    entries = git_text(root, "ls-tree", "-rtz", base).split("\0") if base else []
    kinds = {path: about.split()[1] for about, path in (entry.split("\t", 1) for entry in entries if entry)}

    def read(path: str) -> bytes | None:
        folders = (kinds.get(str(folder), "tree") for folder in PurePosixPath(path).parents)
        if kinds.get(path, "blob") != "blob" or set(folders) != {"tree"}:
            raise InputError(f"Something else is in the way of {path} in the branch {branch}. Move it, or use --name.")
        return git(root, "cat-file", "blob", f"{base}:{path}") if path in kinds else None

    update = plan_update(read, f"the branch {branch}", reports, name)
    files = update.files | ({} if ".nojekyll" in kinds else {".nojekyll": b""})
    tip = _commit(root, base, files, name or ", ".join(report.results.name for report in reports)) if files else base
    assert tip is not None
    # The push comes first: if it is refused, the local branch has not left the remote's history.
    if push and remote and tip != theirs:
        try:
            git(root, "push", "--quiet", remote, f"{tip}:{ref}")
        except GitError as error:
            raise InputError(
                f"The push to {remote} was refused, and nothing changed. If someone else has just published, "
                f"try again; otherwise check your access to {branch}. ({error})"
            ) from None
    git(root, "update-ref", ref, tip, local or "")
    return [*update.messages, f"Branch: {branch}, {f'pushed to {remote}' if push else 'not pushed (add --push)'}"]


def _check_branch(root: Path, branch: str, ref: str) -> None:
    try:
        git(root, "check-ref-format", "--branch", branch)
        git(root, "check-ref-format", ref)  # the first takes @{-1} for the branch before
    except GitError:
        raise InputError(f"{branch!r} cannot be a branch's name. Try gh-pages.") from None
    if f"branch {ref}" in git_text(root, "worktree", "list", "--porcelain").splitlines():
        raise InputError(f"The branch {branch} is checked out. Publish to another, such as gh-pages, or use --to DIR.")


def _remote_tip(root: Path, remote: str, ref: str) -> str | None:
    try:
        lines = git_text(root, "ls-remote", remote, ref).splitlines()
        if tip := next((line.split("\t")[0] for line in lines if line.endswith(f"\t{ref}")), None):
            git(root, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", remote, ref)
    except GitError as error:
        raise InputError(
            f"The site builds on {remote}'s branch, which cannot be read. Check your access, or use --to DIR. ({error})"
        ) from None
    return tip


def _newer(root: Path, branch: str, local: str | None, theirs: str | None) -> str | None:
    """The tip that holds the other. Building on either of two that diverged would lose the other's versions."""
    if not local or not theirs or local == theirs:
        return local or theirs
    ahead, behind = map(int, git_text(root, "rev-list", "--left-right", "--count", f"{local}...{theirs}").split())
    if ahead and behind:
        raise InputError(
            f"The branch {branch} and the remote's each have commits that the other lacks. Set yours aside with "
            f"`git branch -m {branch} {branch}-local`, and publish again."
        )
    return local if ahead else theirs


def _commit(root: Path, base: str | None, files: dict[str, bytes], names: str) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        index = str(Path(scratch, "index"))
        git(root, "read-tree", base or "--empty", GIT_INDEX_FILE=index)
        for path, content in files.items():
            blob = git_text(root, "hash-object", "-w", "--no-filters", "--stdin", given=content)
            git(root, "update-index", "--add", "--cacheinfo", f"100644,{blob},{path}", GIT_INDEX_FILE=index)
        tree = git_text(root, "write-tree", GIT_INDEX_FILE=index)
    return git_text(root, "commit-tree", tree, *(["-p", base] if base else []), given=f"Publish {names}\n".encode())
