"""A page as HTML or Markdown, through the templates."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from jinja2 import Template

from biasreport.report.chart import Chart
from biasreport.report.drawing.svg import draw_chart
from biasreport.report.page import Cell, Page
from biasreport.report.templating.environment import HTML_PAGE, MARKDOWN_PAGE, environment_for
from biasreport.report.templating.escaping import in_script
from biasreport.report.templating.own import OwnTemplates
from biasreport.results import AnyResults
from biasreport.stored.embedding import packed
from biasreport.text import printable

# Every page opens with this, whichever template made it, so that a run can tell its own files.
GENERATOR = b"Written by biasreport"
SIGNATURE = f"<!-- {GENERATOR.decode()} -->\n"

Drawings = Mapping[Chart, str]


def draw(page: Page) -> Drawings:
    """The SVG of each chart on the page."""
    return {chart: draw_chart(chart) for chart in page.charts}


def as_html(
    page: Page,
    drawings: Drawings | None = None,
    results: AnyResults | None = None,
    templates: OwnTemplates | None = None,
) -> str:
    """One file that needs no other. With `results`, it also holds them for `diff`, `publish` and `predict`."""
    html = _rendered(HTML_PAGE, {"page": page, "drawings": draw(page) if drawings is None else drawings}, templates)
    if results is None:
        return html
    embedded = in_script(packed(results.model_dump_json()))
    script = f'<script type="application/json" data-results>{embedded}</script>\n'
    end = html.rfind("</body>") if "</body>" in html else len(html)
    return html[:end] + script + html[end:]


def as_history_html(page: Page) -> str:
    """A diff or a page of a site, whose tables fit a phone."""
    return _rendered("history.html.j2", {"page": page, "drawings": draw(page)}, templates=None)


def as_bar(links: Sequence[Cell], caption: str) -> str:
    """HTML to put at the top of a published report."""
    return printable(_built_in("frame.html.j2").render(links=links, caption=caption))


def as_markdown(page: Page, images: Mapping[Chart, str] | None = None, templates: OwnTemplates | None = None) -> str:
    """`images` are the charts' file names. Without them, figures are left out."""
    return _rendered(MARKDOWN_PAGE, {"page": page, "images": images or {}}, templates).rstrip() + "\n"


def _rendered(name: str, context: Mapping[str, Any], templates: OwnTemplates | None) -> str:
    if templates and templates.replaces(name):
        return SIGNATURE + printable(templates.render(name, context))
    return SIGNATURE + printable(_built_in(name).render(context))


@cache
def _built_in(name: str) -> Template:
    """One of our own pages, compiled once."""
    return environment_for(name).get_template(name)
