"""What matters to a model, and where it misses."""

import math

from biasreport.report.charts import costs, effects, fits
from biasreport.report.page import Beside, Block, Paragraph, TableBlock, beside, figures
from biasreport.report.words import is_weighted
from biasreport.results import Experiment, Results, WorstRow, rmse
from biasreport.text import number

MOST_RANKED_FEATURES = 6  # features
ERROR_DIGITS = 3
ACTUAL_DIGITS = 6  # enough to find the row by
HOW_TO_READ_EFFECTS = (
    "Each effect adds up small steps along a feature, taken from rows that lie near each step, and is centred on the "
    "mean target. Read its rises and falls: its height is not the prediction for any row."
)
LIMITS_OF_IMPORTANCE = (
    "These are estimates of what the model uses, not of what causes what. A feature that others can stand in for "
    "ranks low, even if its effect is large. A flexible model that is fitted anew without one may lose much less."
)


def what_matters(results: Results, experiment: Experiment) -> list[Block]:
    """With several features, their importance and effects. With a lasso, the path of its coefficients."""
    path = costs.coefficient_path(experiment)
    if fits.only_feature(results.dataset) or experiment.selected.degree == 0:
        return figures(path)
    ranking = [
        Beside(_ranking(results, experiment), chart) for chart in effects.importance(results.dataset, experiment)
    ]
    curves = effects.effects(results, experiment)
    legend = [Paragraph(HOW_TO_READ_EFFECTS, "aside")] if curves and results.methods.effects == "accumulated" else []
    return [*ranking, *legend, *figures([*curves, *path])]


def _ranking(results: Results, experiment: Experiment) -> list[Block]:
    dataset = results.dataset
    first = experiment.importance[0]
    if (first.cost_increase or 0) <= dataset.negligible_cost:
        return [
            Paragraph("No single feature matters: the validation error would be no higher without any one of them.")
        ]
    own = number(rmse(experiment.selected.validation_cost), 3)
    rows = [
        [effects.features_named(dataset, each), number(effects.error_without(experiment, each), 3)]
        for each in experiment.importance[:MOST_RANKED_FEATURES]
    ]
    name, without = rows[0]
    return [
        Paragraph(
            f"The model relies most on {name}. Denied that, its validation RMSE of {own} would be about {without}."
        ),
        TableBlock(["Without", "Validation RMSE"], rows),
        Paragraph(LIMITS_OF_IMPORTANCE, "aside"),
    ]


def misses(results: Results, experiment: Experiment) -> list[Block]:
    """The residuals, beside the rows that were predicted worst."""
    charts = fits.residuals(results.dataset, experiment)
    if not experiment.worst_rows:
        return figures(charts)
    table = TableBlock(["Row", "Error", "Actual", "Predicted"], [_worst_row(row) for row in experiment.worst_rows])
    measure = ", for their weights," if is_weighted(results) else ""
    return beside([Paragraph(f"These rows were predicted worst{measure} while they were held out."), table], charts)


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
