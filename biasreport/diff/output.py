"""A diff in each of its formats."""

from pathlib import Path

from biasreport.diff.compare import Diff
from biasreport.diff.content import diff_page
from biasreport.errors import InputError
from biasreport.report.render import as_html, as_markdown
from biasreport.report.terminal import as_text
from biasreport.storage import replace_files
from biasreport.versions import Version


def render_diff(diff: Diff, old: Version, new: Version, form: str) -> str:
    if form == "json":
        return diff.model_dump_json(indent=2)
    labels = [Path(each.label).name if Path(each.label).is_absolute() else each.label for each in (old, new)]
    page = diff_page(diff, old.results, new.results, " → ".join(labels))
    return as_html(page) if form == "html" else as_markdown(page) if form == "md" else as_text(page)


def save_diff(text: str, path: Path, compared: list[str]) -> None:
    inputs = {Path(each, name).resolve() for each in compared for name in ("", "results.json", "report.html")}
    if path.resolve() in inputs:
        raise InputError(f"{path} is one of the versions compared, and would be lost. Choose another name with -o.")
    content = (text.rstrip("\n") + "\n").encode()
    if path.is_symlink() or (path.exists() and not path.is_file()):  # such as /dev/stdout
        path.write_bytes(content)
    else:
        replace_files(path.parent, {path.name: content})
