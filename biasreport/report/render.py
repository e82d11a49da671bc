"""Pages through the templates. Users' text is escaped here, once for each format."""

import re
from collections.abc import Mapping
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from biasreport.report.chart import COLOURS, Chart
from biasreport.report.page import Page
from biasreport.results import Results
from biasreport.text import one_line, printable

GENERATOR = b"Written by biasreport"  # near the top of every page, so that a run can tell its own files

Drawings = Mapping[Chart, str]

# Our own sentences put spec keys in backticks. Nothing else that has backticks becomes code.
_KEY = re.compile(
    r"`((?:dataset|split)\.\w+|features|degree|pitfalls|learning_rate|max_iterations|tolerance"
    r"|center: true|optimizer: exact|biasreport predict)`"
)
_MARKDOWN = re.compile(r"[\\`*\[\]<>|$~&#@]|(?<![^\W_])_|_(?![^\W_])|(?<=\w):(?=//|\w+:)|(?<=www)\.|^[-+](?![\d.])")


def _html_prose(text: str) -> Markup:
    return Markup(_KEY.sub(r"<code>\1</code>", str(escape(text))))


def _escaped(text: str) -> str:
    escaped = _MARKDOWN.sub(lambda found: "\\" + found[0], text)
    return re.sub(r"^(\d+)([.)] )", r"\1\\\2", escaped)  # not a numbered list


def _markdown(text: str) -> str:
    return _escaped(one_line(text))


def _markdown_prose(text: str) -> str:
    parts = _KEY.split(one_line(text))
    return "".join(f"`{part}`" if n % 2 else _escaped(part) for n, part in enumerate(parts))


def _fence(code: str) -> str:
    return "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])


@cache
def _environment(html: bool) -> Environment:
    environment = Environment(
        loader=PackageLoader("biasreport.templates", ""),
        autoescape=html,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= (
        {"prose": _html_prose} if html else {"md": _markdown, "prose": _markdown_prose, "fence": _fence}
    )
    return environment


def warm_up() -> None:
    """Does ahead of time what the first page would wait for."""
    import biasreport.report.drawing
    import biasreport.report.folder  # noqa: F401

    _environment(html=True).get_template("page.html.j2")
    _environment(html=False).get_template("page.md.j2")
    Results.model_rebuild()


def draw(page: Page) -> Drawings:
    if not (charts := page.charts):
        return {}
    from biasreport.report.drawing import draw_all

    return dict(zip(charts, draw_all(charts), strict=True))


def as_html(page: Page, drawings: Drawings | None = None, results: Results | None = None) -> str:
    """One file that needs no other. With `results`, it also holds them for `diff`, `publish` and `predict`."""
    data = results.model_dump_json() if results else ""
    embedded = re.sub(
        r"[<>&\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufffe\uffff]", lambda found: f"\\u{ord(found[0]):04x}", data
    )
    template = _environment(html=True).get_template("page.html.j2")
    drawn = draw(page) if drawings is None else drawings
    return printable(
        template.render(page=page, drawings=drawn, embedded=embedded, colours=COLOURS, generator=GENERATOR.decode())
    )


def as_markdown(page: Page, images: Drawings | None = None) -> str:
    """`images` are the charts' file names. Without them, figures are left out."""
    template = _environment(html=False).get_template("page.md.j2")
    return printable(template.render(page=page, images=images or {}, generator=GENERATOR.decode())).rstrip() + "\n"
