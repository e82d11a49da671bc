"""What matters to a model, and where it misses."""

import math

from biasreport.report.charts import costs, effects, fits
from biasreport.report.measure import measure_of
from biasreport.report.page import Beside, Block, Paragraph, TableBlock, figures
from biasreport.report.words import is_weighted
from biasreport.results import Experiment, Importance, Results, WorstRow
from biasreport.text import number

MOST_RANKED_FEATURES = 6
BEYOND_NOISE = 2  # standard errors
ERROR_DIGITS = 3
ACTUAL_DIGITS = 6  # enough to find the row by
HOW_TO_READ_EFFECTS = (
    "Each effect adds up small steps along a feature, taken from rows that lie near each step, and is centred on the "
    "mean target. Read its rises and falls: its height is not the prediction for any row."
)
LIMITS_OF_IMPORTANCE = (
    "This is what the model needs, not what causes what. A feature that others can stand in for ranks low, even if its "
    "effect is large. Features that share a range of ranks cannot be told apart on these rows."
)


def what_matters(results: Results, experiment: Experiment) -> list[Block]:
    """With several features, their importance and effects. With a lasso, the path of its coefficients."""
    path = costs.coefficient_path(results.dataset, experiment)
    if fits.only_feature(results.dataset) or experiment.selected.degree == 0:
        return figures(path)
    ranking = [Beside(_ranking(results, experiment), chart) for chart in effects.importance(results, experiment)]
    curves = effects.effects(results, experiment)
    legend = [Paragraph(HOW_TO_READ_EFFECTS, "aside")] if curves and results.methods.effects == "accumulated" else []
    return [*ranking, *legend, *figures([*curves, *path])]


def _ranking(results: Results, experiment: Experiment) -> list[Block]:
    dataset, measured = results.dataset, effects.ranked_features(experiment)[:MOST_RANKED_FEATURES]
    needed = [each for each in measured if each.confirmed is not False and _size(each) > dataset.negligible_cost]
    if not needed:
        which = "these" if len(measured) < len(experiment.importance) else "them"
        cause = f"without any one of {which}, the error is the same within noise. Others may stand in for each"
        return [Paragraph(f"No single feature is shown to be needed: {cause}.")]
    names = [effects.features_named(dataset, each) for each in needed]
    measure = measure_of(results)
    errors = [measure.text(effects.cost_without(experiment, each)) for each in needed]
    own = f"validation {measure.name} of {measure.text(experiment.selected.validation_cost)}"
    leaders = [effects.features_named(dataset, each) for each in measured if not _is_above(needed[0], each)]
    lead = f"The model relies most on {names[0]}. Denied that, its {own} would be about {errors[0]}."
    if len(leaders) > 1:
        lead = f"These rows cannot settle which the model relies on most: {'; '.join(leaders)}."
    if idle := [effects.features_named(dataset, each) for each in measured if each not in needed]:
        lead += f" The loss without any one of these is within noise: {'; '.join(idle)}."
    rows = [[_ranks(each, measured), name, error] for each, name, error in zip(needed, names, errors, strict=True)]
    table = TableBlock(["Rank", "Without", f"Validation {measure.name}"], rows, words=(0, 1))
    return [Paragraph(lead), table, Paragraph(LIMITS_OF_IMPORTANCE, "aside")]


def _size(importance: Importance) -> float:
    return importance.cost_increase or 0


def _is_above(first: Importance, second: Importance) -> bool:
    return _size(first) - _size(second) > BEYOND_NOISE * math.hypot(first.se or 0, second.se or 0)


def _ranks(importance: Importance, among: list[Importance]) -> str:
    """The ranks that it may have, such as "1" or "2 to 4"."""
    highest = 1 + sum(_is_above(each, importance) for each in among)
    lowest = len(among) - sum(_is_above(importance, each) for each in among)
    return str(highest) if highest == lowest else f"{highest} to {lowest}"


def misses(results: Results, experiment: Experiment) -> list[Block]:
    """The residuals, and the rows that were predicted worst."""
    charts = [*fits.residuals(results.dataset, experiment), *fits.normal_quantiles(results, experiment)]
    if not experiment.worst_rows or experiment.classification:
        return figures(charts)
    table = TableBlock(["Row", "Error", "Actual", "Predicted"], [_worst_row(row) for row in experiment.worst_rows])
    measure = ", for their weights," if is_weighted(results) else ""
    worst = Paragraph(f"These rows were predicted worst{measure} while they were held out.")
    return [*figures(charts), worst, table]


def _worst_row(row: WorstRow) -> list[str]:
    """With the digits that show the error."""
    if row.predicted is None:
        return [row.place, number(None), number(row.actual, ACTUAL_DIGITS), number(None)]
    error = row.actual - row.predicted

    def digits(value: float) -> int:
        larger_by = math.log10(abs(value) / abs(error)) if 0 < abs(error) < abs(value) else 0
        return ERROR_DIGITS + math.ceil(larger_by)

    actual = number(row.actual, max(digits(row.actual), ACTUAL_DIGITS))
    return [row.place, number(error, ERROR_DIGITS), actual, number(row.predicted, digits(row.predicted))]
