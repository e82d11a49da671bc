"""All the findings about the data."""

from collections.abc import Callable, Iterator

from biasreport.data.dataset import Dataset
from biasreport.diagnosis.findings import table
from biasreport.diagnosis.findings.advice import Remark
from biasreport.diagnosis.findings.leaks import target_leak
from biasreport.diagnosis.findings.ranges import extrapolation
from biasreport.results import Finding
from biasreport.validation.study import Study

FINDINGS: list[Callable[[Dataset, Study], Iterator[Remark]]] = [
    target_leak,
    extrapolation,
    table.duplicate_rows,
    table.rows_dropped,
    table.levels_pooled,
    table.gaps_filled,
    table.columns_skipped,
    table.constant_feature,
    table.rare_level,
]


def data_findings(dataset: Dataset, study: Study) -> list[Finding]:
    """Runs each finder on the stored model's rows. A calibration's reading is meant to give its target away."""
    finders = [find for find in FINDINGS if not (dataset.spec.is_calibration and find is target_leak)]
    return [remark.as_finding(find.__name__) for find in finders for remark in find(dataset, study)]
