"""Results as `biasreport.run` returns them: they display in a notebook, predict, and can be saved."""

import html
from collections.abc import Collection
from os import PathLike
from pathlib import Path
from typing import Literal, Self, TypeVar

from biasreport.report import FORMATS
from biasreport.report.content import report_page, summary_page
from biasreport.report.folder import report_files, write_report
from biasreport.report.render import as_html
from biasreport.report.templating.own import OwnTemplates
from biasreport.report.terminal import as_text
from biasreport.results import Results

AnyTable = TypeVar("AnyTable")


class Report(Results):
    """Results that show themselves, in the spec's own templates if it has any."""

    _templates: OwnTemplates | None = None

    @classmethod
    def of(cls, results: Results, templates: OwnTemplates | None = None) -> Self:
        """The same results as a report."""
        report = cls.model_construct(**dict(results))
        # The folder must still be found after a notebook changes its working directory.
        report._templates = templates and OwnTemplates(templates.folder.absolute())
        return report

    def save(self, folder: str | PathLike[str], formats: Collection[str] = FORMATS) -> Path:
        """Writes the files that `biasreport run` would, straight into `folder`, and returns the one to read."""
        return write_report(report_files(self, formats, self._templates), Path(folder))

    def predict(
        self,
        table: AnyTable,
        *,
        experiment: str | None = None,
        level: float = 0.95,
        interval: Literal["observation", "curve"] = "observation",
    ) -> AnyTable:
        """A pandas, polars or Arrow table, or a dict of arrays, with the columns that `biasreport predict` adds."""
        from biasreport.predict.prediction import Prediction
        from biasreport.predict.tables import answer_table

        return answer_table(Prediction(self, experiment, level, interval), table, keeps_rows=True)

    def invert(
        self, table: AnyTable, *, experiment: str | None = None, level: float = 0.95, by: str | None = None
    ) -> AnyTable:
        """What `biasreport invert` prints for these readings, as a table of the same kind."""
        from biasreport.predict.inversion import Inversion
        from biasreport.predict.tables import answer_table

        return answer_table(Inversion(self, experiment, level, by), table, keeps_rows=by is None)

    def __repr__(self) -> str:
        return as_text(summary_page(self))

    __str__ = __repr__

    def _repr_html_(self) -> str:
        return in_frame(as_html(report_page(self), templates=self._templates), title="Report")


def in_frame(page: str, title: str) -> str:
    """A whole page for a notebook's cell. The frame keeps the page's styles and the notebook's apart."""
    return (
        f'<iframe title="{title}" sandbox="allow-scripts" allow="clipboard-write *" srcdoc="{html.escape(page)}" '
        'style="width: 100%; height: 720px; border: 0"></iframe>'
    )
