"""A report's files, and how they replace the last run's.

Every file shows by its content that a run wrote it, so no list of them has to be kept, and no one else's is touched.
"""

import re
from collections.abc import Callable, Collection
from pathlib import Path

from biasreport.errors import InputError
from biasreport.report import EVERY_FORMAT, FORMATS, PICTURE_FORMATS
from biasreport.report.chart import Chart
from biasreport.report.costs_table import costs_table
from biasreport.report.figure_names import figure_paths, standing_alone
from biasreport.report.page import Page
from biasreport.report.parts import page_of
from biasreport.report.render import GENERATOR, as_html, as_markdown, draw
from biasreport.report.templating.own import OwnTemplates
from biasreport.results import AnyResults
from biasreport.stored.files import locked, remove_leftovers, replace_files
from biasreport.text import digest, listed, loosely

RESULTS = "results.json"
FIGURES = "figures"

ShowProgress = Callable[[str, int, int], None]  # what is being done, steps done, steps in all

_LIST_OF_NUMBERS = re.compile(r"\[\n[-+\d.eE,nul\s]*\]")  # no JSON string holds a line break
_OPENING_BYTES = 1000
_OPENINGS = {
    "costs.csv": rb"\Aexperiment,[\w,]+,train_cost,validation_cost,validation_se,",
    "report.md": GENERATOR,
    "report.html": GENERATOR,
    RESULTS: rb'\A{\s*"format": \d+,\s*"name": ".*",\s*"source":',
}


def report_files(
    results: AnyResults,
    formats: Collection[str] = FORMATS,
    templates: OwnTemplates | None = None,
    progress: ShowProgress = lambda *_: None,
) -> dict[str, bytes]:
    """The content of each file of a report, by its path within the report's folder."""
    if unknown := set(formats) - set(EVERY_FORMAT):
        raise InputError(f"There is no format {listed(sorted(unknown))}. List some of: {listed(EVERY_FORMAT)}.")
    texts: dict[str, str] = {}
    pictures: dict[str, bytes] = {}
    if set(formats) - {"json"} or templates:
        page = page_of(results, "report.html" if "html" in formats else RESULTS)
        paths = {chart: f"{FIGURES}/{path}" for chart, path in figure_paths(page.charts).items()}
        if "html" in formats or "md" in formats or templates:
            texts = _page_files(results, page, paths, formats, templates)
        if asked := [form for form in PICTURE_FORMATS if form in formats]:
            alone = {path: standing_alone(chart, results) for chart, path in paths.items()}
            pictures = _pictures(alone, asked, progress)
    texts |= {"costs.csv": costs_table(results), RESULTS: _results_json(results)}
    return pictures | {name: text.encode() for name, text in texts.items()}


def _page_files(
    results: AnyResults, page: Page, paths: dict[Chart, str], formats: Collection[str], templates: OwnTemplates | None
) -> dict[str, str]:
    """A user's templates also make a page that is not asked for, since a broken one is an error in any format."""
    files = {}
    drawings = draw(page)
    if "md" in formats or templates:
        markdown = as_markdown(page, {chart: f"{path}.svg" for chart, path in paths.items()}, templates)
        if "md" in formats:
            files = {f"{path}.svg": f"<!-- {_signature(path)} -->\n{drawings[chart]}" for chart, path in paths.items()}
            files["report.md"] = markdown
    if "html" in formats or templates:
        html = as_html(page, drawings, results, templates)
        if "html" in formats:
            files["report.html"] = html
    return files


def _pictures(charts: dict[str, Chart], formats: list[str], progress: ShowProgress) -> dict[str, bytes]:
    from biasreport.report.pictures.figure import picture_files

    pictures = {}
    for done, (path, chart) in enumerate(charts.items(), 1):
        for form, content in picture_files(chart, formats, _signature(path)).items():
            pictures[f"{path}.{form}"] = content
        progress("Drawing figures", done, len(charts))
    return pictures


def _signature(path: str) -> str:
    """It holds the figure's path without its ending, so that a copy under another name is the user's own."""
    return f"{GENERATOR.decode()}, figure {digest(loosely(path))}"


def _results_json(results: AnyResults) -> str:
    """Indented, but with each list of plain numbers on one line: stored trees would otherwise triple in size."""
    indented = results.model_dump_json(indent=1)
    return _LIST_OF_NUMBERS.sub(lambda found: "".join(found[0].split()), indented) + "\n"


def write_report(files: dict[str, bytes], folder: Path, inputs: Collection[Path] = ()) -> Path:
    """Replaces the last run's files, but never one of `inputs`. Returns the file to read."""
    with locked(folder):
        _refuse_foreign_files(folder, files)
        outdated = [name for name in _OPENINGS if _is_ours(folder, name)]
        _refuse_replacing(inputs, [folder / name for name in outdated])
        # Figures come before the page that links them. results.json is swapped in one step, while no other file of
        # either run is there, so a run that is killed never leaves files of both.
        named = {name: content for name, content in files.items() if name in _OPENINGS}
        figures = {name: content for name, content in files.items() if name not in _OPENINGS}
        in_order = figures | {RESULTS: files[RESULTS]} | named
        replace_files(folder, in_order, outdated=[name for name in outdated if name != RESULTS])
        _remove_stale_figures(folder, kept=figures)
    return folder / next(name for name in ("report.html", "report.md", RESULTS) if name in files)


def _refuse_foreign_files(folder: Path, names: Collection[str]) -> None:
    for name in names:
        path = folder / name
        if path.exists() and path.stat().st_size and not _is_ours(folder, name):
            raise InputError(f"{path} is in the way, and biasreport did not write it. Move it, or choose another -o.")


def _refuse_replacing(inputs: Collection[Path], outdated: Collection[Path]) -> None:
    for path in outdated:
        if any(file.exists() and file.samefile(path) for file in inputs):
            raise InputError(f"{path} is read by this run, and would be lost. Choose another -o.")


def _is_ours(folder: Path, name: str) -> bool:
    path = folder / name
    if not path.is_file():
        return False
    if name in _OPENINGS:
        with path.open("rb") as file:
            return bool(re.search(_OPENINGS[name], file.read(_OPENING_BYTES)))
    content = path.read_bytes()
    is_of_an_earlier_release = path.stem.endswith(f"-{digest(content)}")
    return _signature(name.removesuffix(path.suffix)).encode() in content or is_of_an_earlier_release


def _remove_stale_figures(folder: Path, kept: Collection[str]) -> None:
    """The folders that this empties go too. Files are told apart by their inodes, since names may differ in case."""
    current = {(folder / name).stat().st_ino for name in kept}
    for place in sorted((folder / FIGURES).glob("**/"), reverse=True):
        remove_leftovers(place)
        figures = [path for form in ("svg", *PICTURE_FORMATS) for path in place.glob(f"*.{form}")]
        others = [path for path in figures if path.is_file() and path.stat().st_ino not in current]
        for path in others:
            if _is_ours(folder, path.relative_to(folder).as_posix()):
                path.unlink()
                _remove_empty_folders(place, up_to=folder)


def _remove_empty_folders(place: Path, up_to: Path) -> None:
    while place != up_to and not place.is_symlink() and not any(place.iterdir()):
        place.rmdir()
        place = place.parent
