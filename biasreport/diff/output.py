"""A diff in each of its formats."""

from pathlib import Path

from biasreport.diff.compare import Diff
from biasreport.diff.content import diff_page
from biasreport.errors import InputError
from biasreport.report.render import as_html, as_markdown
from biasreport.report.terminal import as_text
from biasreport.stored.files import locked, replace_files
from biasreport.stored.version import Version


def render_diff(diff: Diff, old: Version, new: Version, form: str) -> str:
    if form == "json":
        return diff.model_dump_json(indent=2)
    page = diff_page(diff, old.results, new.results, " → ".join(_titles(old.label, new.label)))
    return as_html(page) if form == "html" else as_markdown(page) if form == "md" else as_text(page)


def _titles(*labels: str) -> list[str]:
    """An absolute path names the user and the machine, so only the end that tells the two apart is kept."""
    paths = [Path(label) for label in labels]
    kept = next((n for n in range(1, len(paths[0].parts)) if paths[0].parts[-n] != paths[1].parts[-n:][0]), 1)
    return [
        Path(*path.parts[-kept:]).as_posix() if path.is_absolute() else label
        for path, label in zip(paths, labels, strict=True)
    ]


def save_diff(text: str, path: Path, compared: list[str]) -> None:
    named = [*compared, *(each.partition(":")[2] for each in compared)]
    inputs = {Path(each, name).resolve() for each in named if each for name in ("", "results.json", "report.html")}
    if path.resolve() in inputs:
        raise InputError(f"{path} is one of the versions compared, and would be lost. Choose another name with -o.")
    content = (text.rstrip("\n") + "\n").encode()
    if path.is_symlink() or (path.exists() and not path.is_file()):  # such as /dev/stdout
        path.write_bytes(content)
    else:
        with locked(path.parent):
            replace_files(path.parent, {path.name: content})
