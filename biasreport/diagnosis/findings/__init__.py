"""Findings: each is a function named for its code, which yields what was seen and what to do."""

from collections.abc import Iterable

from biasreport.results import Finding

# The most serious first.
CODES = (
    "pitfall",
    "target_leak",
    "grouped_rows",
    "ordered_rows",
    "outlier",
    "diverged",
    "not_converged",
    "separation",
    "rank_deficient",
    "mixed_runs",
    "not_monotonic",
    "limit_out_of_range",
    "lack_of_fit",
    "residual_pattern",
    "at_bound",
    "grid_edge",
    "offset_feature",
    "extrapolation",
    "duplicate_rows",
    "rows_dropped",
    "levels_pooled",
    "uneven_noise",
    "gaps_filled",
    "columns_skipped",
    "constant_feature",
    "rare_level",
)


def in_order(findings: Iterable[Finding]) -> list[Finding]:
    """Sorts findings, the most serious first. A code that is not listed comes last."""
    return sorted(findings, key=lambda each: CODES.index(each.code) if each.code in CODES else len(CODES))
