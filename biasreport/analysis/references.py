"""What can be reached on these splits, whatever the spec tried: the yardstick for every verdict."""

from dataclasses import dataclass, replace

import numpy as np

from biasreport.analysis.search import Budget, Search, first_degrees, search
from biasreport.analysis.study import Study
from biasreport.core.terms import MAX_TERMS
from biasreport.core.trees import boosted_cost
from biasreport.spec.experiment import Settings

BUDGET = Budget(terms=400, work=6e9, always_terms=40)
TREE_CELLS = 100_000  # rows × inputs × folds
SKEWED = 1.0
RARE_ROWS = 10
TREE_INPUTS = 60
SCOUTED_FOLDS = 25
SCOUTED_FROM = 300_000  # rows


@dataclass(frozen=True)
class References:
    polynomial: Search  # the best on the spec's own features
    logged: Search | None  # the best with logarithms of the features in `logs`
    logs: list[str]
    min_level_rows: int  # that both were run with
    mean: float  # the validation cost of always predicting the training mean
    trees: float = np.inf  # their validation cost, if they were run

    @property
    def best(self) -> Search:
        return min(filter(None, [self.polynomial, self.logged]), key=lambda found: found.costs.min())


def _reference_settings(study: Study) -> list[Settings]:
    """Centred and z-scored, so that no unit or offset matters. Without products, far higher degrees are affordable."""
    additive = study.basis(3, False).terms
    if additive.count(1) > BUDGET.terms:  # even a line is costly
        degrees = [1, 3] if additive.count() < min(1.2 * additive.count(1), MAX_TERMS) else [1]
        lambdas = [float(f"{study.rows * share:.0e}") for share in (1e-5, 1e-3, 0.1, 10)]
        return [Settings.model_validate({"center": True, "interactions": False, "degree": degrees, "lambda": lambdas})]
    return [
        Settings(center=True, interactions=each) for each in ([True, False] if len(additive.levels) > 1 else [True])
    ]


def shared_summaries(study: Study) -> list[tuple[int, bool]]:
    """The degrees and interactions that references first ask of the study's own summaries, rather than a variant's."""
    if study.plan.method == "none" or _is_scouted(study) or _has_stray_levels(study):
        return []
    return [(first_degrees(study, each, BUDGET)[-1], each.interactions) for each in _reference_settings(study)]


def find_references(study: Study) -> References:
    skewed, fewest = skewed_features(study), RARE_ROWS if _has_stray_levels(study) else 1
    plain = _best_polynomial(study.variant(min_level_rows=fewest) if fewest > 1 else study)
    logged = _best_polynomial(study.variant(skewed, fewest)) if skewed else None
    found = References(plain, logged, [study.features[n].name for n in skewed], fewest, _mean_cost(study))
    lowest = found.best.costs.min()
    if lowest <= 1e-4 * found.mean or (study.has_one_feature and not study.misses_shape(lowest)):
        return found  # steps cannot beat a precise fit, or one that leaves only noise
    return replace(found, trees=_tree_cost(study, found.best))


def _has_stray_levels(study: Study) -> bool:
    """A level of a few rows gets products of its own, which no fold can check and a new row can send anywhere."""
    rare = sum(level.rows for feature in study.features for level in feature.levels if level.rows < RARE_ROWS)
    return 0 < rare < 0.01 * study.dataset.rows_in(study.plan.final)


def skewed_features(study: Study) -> list[int]:
    """The positive features with a long tail that a logarithm takes away."""

    def skewness(values: np.ndarray) -> float:
        deviations = values / np.abs(values).max() - np.mean(values / np.abs(values).max())
        return float(np.mean(deviations**3) / np.mean(deviations**2) ** 1.5)

    plain = (n for n, each in enumerate(study.features) if each.kind == "number" and not each.log and not each.constant)
    positive = {n: study.training.x[n] for n in plain if study.dataset.span(n, ~study.plan.test)[0] > 0}
    return [n for n, x in positive.items() if skewness(x) > max(SKEWED, 1.5 * abs(skewness(np.log(x))))]


def _best_polynomial(study: Study) -> Search:
    """With many rows or folds, a part of them picks the family and the degree, and only those are run on all."""
    on_sample = _is_scouted(study)
    scout = study.scout(on_sample, SCOUTED_FOLDS) if on_sample or len(study.plan.folds) > SCOUTED_FOLDS else study
    searches = (search(scout, settings, BUDGET, rough=True) for settings in _reference_settings(study))
    best = min(searches, key=lambda found: found.costs.min())
    if scout is study:
        return best
    needed = best.simplest_within(0.002 * best.costs.min())[0]
    degrees = tuple(row.degree for row in best.rows[: needed + 2])
    return search(study, best.settings.model_copy(update={"degree": degrees}), rough=True)


def _is_scouted(study: Study) -> bool:
    sampled = np.bincount(study.sample.unit, minlength=len(study.plan.test))
    return study.rows > SCOUTED_FROM and all(
        min(sampled @ fold.train, sampled @ fold.validation) >= 100 for fold in study.plan.folds
    )


def _mean_cost(study: Study) -> float:
    flat = study.summaries(1, True)
    costs = [flat.of(fold.validation).costs(np.array([[flat.of(fold.train).mean_target]])) for fold in study.plan.folds]
    return float(np.mean(costs))


def _tree_cost(study: Study, polynomial: Search) -> float:
    """Trees run on the sample. To keep its luck out, their cost is relative to a polynomial's on the same rows."""
    rows = study.non_test
    inputs, weight = study.basis(1, True).inputs(rows.x), study.weights(rows)
    folds = study.typical_folds[: max(TREE_CELLS // inputs.size, 1)]
    train, scored = (np.array([getattr(fold, part)[rows.unit] for fold in folds]) for part in ("train", "validation"))
    if not (train.any(1).all() and scored.any(1).all()):
        return np.inf
    if len(inputs) > TREE_INPUTS:  # numeric ones first, then by how well each alone fits one fold's training rows
        train, scored, seen, y = train[:1], scored[:1], inputs[:, train[0]], rows.y[train[0]]
        alike = np.nan_to_num(np.abs(seen @ (y - y.mean())) / seen.std(1), posinf=0)
        inputs = inputs[np.lexsort([alike, np.array(study.basis(1, True).terms.is_numeric)])[-TREE_INPUTS:]]
    row, column = polynomial.simplest_within(0)
    scorer, costs = polynomial.rows[row].scorer_of(column), []
    for held in scored:
        errors = scorer.errors(rows.x[:, held], rows.y[held], weight[held], rows.unit[held])[0, 0]
        costs.append(np.average(errors**2, weights=weight[held]) / 2)
    to_beat = float(np.mean(costs))
    trees = boosted_cost(inputs, rows.y - rows.y.mean(), weight, train, scored, to_beat)
    return float(np.nan_to_num(polynomial.costs[row, column] * trees / np.float64(to_beat), nan=np.inf, posinf=np.inf))
