"""The diagnosis: an experiment's costs, judged against the lowest that any model reached on the same splits."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from biasreport.analysis.references import References
from biasreport.analysis.search import Search
from biasreport.analysis.study import Study
from biasreport.results import Evidence, MoreData, Suggestion, Verdict

GOOD = 1.4  # times the floor
DOUBTFUL = (1.25, 1.6)  # with few rows, a ratio in this range could be luck
FEW_ROWS = 100
TOO_FEW_ROWS = 10
HELPFUL_GAP = 0.4  # of the validation cost
WORTH_LOGS = 0.95  # of the cost without them
WORTH_SUGGESTING = 0.9  # of the validation cost


@dataclass(frozen=True)
class Diagnosis:
    verdict: Verdict = "unclear"
    more_data: MoreData = "unclear"
    evidence: Evidence | None = None


def diagnose(study: Study, found: Search, references: References) -> Diagnosis:
    row, column = found.selected
    train, validation = float(found.rows[row].train[column]), float(found.costs[row, column])
    polynomial = float(min(references.best.costs.min(), found.costs.min(), references.mean))
    floor = min(polynomial, references.trees)
    train, cost, level = (max(each, study.negligible) for each in (train, validation, floor))
    gap_share = max(1 - train / cost, 0)
    verdict = judge(train, cost, level, study.rows)
    more_data: MoreData = "helps" if gap_share >= HELPFUL_GAP and verdict != "high_bias" else "little"
    if study.rows < TOO_FEW_ROWS:
        more_data = "unclear"
    evidence = Evidence(
        floor=floor,
        floor_model="trees" if floor < polynomial else "polynomial",
        mean_cost=references.mean,
        ratio=cost / level,
        gap_share=gap_share,
        suggestion=_suggestion(study, found, references, cost - study.negligible),
    )
    return Diagnosis(verdict, more_data, evidence)


def judge(train: float, validation: float, floor: float, rows: int) -> Verdict:
    ratio = validation / floor
    if rows < TOO_FEW_ROWS or (rows < FEW_ROWS and DOUBTFUL[0] <= ratio <= DOUBTFUL[1]):
        return "unclear"
    if ratio < GOOD:
        return "good_fit"
    # With endless rows, the two costs would meet about here. What is above is variance, and what is below is bias.
    limit = np.sqrt(train) * np.sqrt(validation)
    return "high_bias" if limit - floor > validation - limit else "high_variance"


def _suggestion(study: Study, found: Search, references: References, cost: float) -> Suggestion | None:
    """The lowest reference degree that is about as good as the best, as an edit that reproduces it."""
    reference, dataset = references.polynomial, dict[str, Any]()
    if references.min_level_rows > 1:
        dataset["min_level_rows"] = references.min_level_rows
    if references.logged and references.logged.costs.min() < WORTH_LOGS * reference.costs.min():
        reference, dataset["log"] = references.logged, [*study.dataset.roles.log, *references.logs]
    lowest = reference.costs.min()
    row = reference.simplest_within(
        np.clip(reference.error(reference.simplest_within(0)), 0.02 * lowest, 0.1 * lowest)
    )[0]
    costs = reference.costs[row]
    column = (
        0 if not reference.lambdas[0] and costs[0] <= 1.01 * costs.min() else int(costs.argmin())
    )  # λ = 0 brings standard errors
    if not reference.costs[row, column] < WORTH_SUGGESTING * cost:
        return None
    own, theirs = found.settings.as_written(), reference.settings.as_written()
    edit = {"degree": reference.rows[row].degree, "lambda": float(reference.lambdas[column])}
    same_either_way = {"select", "learning_curve", *edit}
    if edit["degree"] == 1:
        same_either_way |= {"center", "interactions"}
    if not edit["lambda"] and not reference.rows[row].undetermined:
        same_either_way |= {"center", "normalization"}
    edit |= {key: value for key, value in theirs.items() if own[key] != value and key not in same_either_way}
    return Suggestion(edit=edit, dataset=dataset, validation_cost=reference.costs[row, column])
