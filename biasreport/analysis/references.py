"""What can be reached on these splits, whatever the spec tried: the yardstick for every verdict."""

from dataclasses import dataclass

import numpy as np

from biasreport.analysis.search import Budget, Search, search
from biasreport.analysis.study import Study
from biasreport.core.trees import boosted_cost
from biasreport.spec.experiment import Settings

BUDGET = Budget(terms=300, work=6e9, always_terms=40)
TREE_CELLS = 100_000  # rows × inputs × folds


@dataclass(frozen=True)
class References:
    polynomials: list[Search]
    trees: float  # a validation cost, like the next; infinite if they were not run
    mean: float  # always predicting the training mean

    @property
    def best(self) -> Search:
        return min(self.polynomials, key=lambda found: found.costs.min())


def reference_settings(study: Study) -> list[Settings]:
    """Centred and z-scored, so that no unit or offset matters. Without products, far higher degrees are affordable."""
    several = len(study.basis(1, True).features) > 1
    return [Settings(center=True, interactions=interactions) for interactions in ([True, False] if several else [True])]


def find_references(study: Study) -> References:
    searches = [search(study, settings, BUDGET, with_errors=False) for settings in reference_settings(study)]
    flat, costs = study.summaries(1, True), []
    for fold in study.plan.folds:
        mean = flat.of(fold.train).mean_target
        costs.append(flat.of(fold.validation).costs(np.array([[mean]]))[0])
    found = References(searches, np.inf, float(np.mean(costs)))
    if study.has_one_feature or found.best.costs.min() <= 1e-4 * found.mean:  # steps cannot win on a precise fit
        return found
    return References(searches, _tree_cost(study, found.best), found.mean)


def _tree_cost(study: Study, polynomial: Search) -> float:
    """Trees run on the sample. To keep its luck out, their cost is relative to a polynomial's on the same rows."""
    rows = study.sample.take(~study.plan.test[study.sample.unit])
    inputs, weight = study.basis(1, True).inputs(rows.x), study.weights(rows)
    folds = study.typical_folds[: max(TREE_CELLS // inputs.size, 1)]
    train, scored = (np.array([getattr(fold, part)[rows.unit] for fold in folds]) for part in ("train", "validation"))
    if not (train.any(1).all() and scored.any(1).all()):
        return np.inf
    trees = boosted_cost(inputs, rows.y - rows.y.mean(), weight, train, scored)
    row, column = polynomial.simplest_within(0)
    scorer, costs = polynomial.rows[row].scorer.only(column), []
    for held in scored:
        errors = scorer.errors(rows.x[:, held], rows.y[held], weight[held], rows.unit[held])[0, 0]
        costs.append(np.average(errors**2, weights=weight[held]) / 2)
    return float(np.nan_to_num(trees * polynomial.costs[row, column] / np.mean(costs), nan=np.inf))
