"""Figures of the rows, of a fitted curve, and of how far it misses them."""

from dataclasses import replace
from itertools import pairwise
from statistics import NormalDist, median

import numpy as np

from biasreport.models.response import response_of
from biasreport.report.chart import SERIES, Axis, Chart, Mark, Values
from biasreport.report.charts.axes import defined, feature_axis, heights, note_on_arrows, padded, range_within
from biasreport.report.terms import in_level_order
from biasreport.report.words import is_weighted
from biasreport.results import Curve, DataDescription, Experiment, Feature, Results
from biasreport.results.figures import REFIT_STRIDE, LevelFits
from biasreport.text import number

ROW_KINDS = {"train": "training", "validation": "validation", "test": "test"}  # what a legend calls each role
MOST_NAMED_LINES = 2 * len(SERIES)  # solid, and then dashed
FIT_MARGIN = 0.15  # of the target's range, above and below
PREDICTION_MARGIN = 0.1  # likewise, for predictions
FEWEST_QUANTILES = 8
MOST_RESIDUALS = 0.9
RESIDUAL_REACH = 4  # times the size that most residuals stay under
REFITTED_TO = {
    "redrawn_noise": "the same inputs, with the noise drawn again",
    "resampled_rows": "resampled training rows",
}
PATTERNS = {
    "residual_pattern": " They show a pattern that the model misses.",
    "uneven_noise": " Their size is uneven.",
}


def only_feature(dataset: DataDescription) -> Feature | None:
    """The feature, if there is just one and it is a number or a date."""
    used = [feature for feature in dataset.details if not feature.constant]
    return used[0] if len(used) == 1 and used[0].kind != "category" else None


def fitted_curve(dataset: DataDescription, experiment: Experiment) -> Curve | None:
    """The whole model as one curve, which it is if there is only one feature."""
    return experiment.curves[0] if only_feature(dataset) and experiment.curves else None


def row_dots(dataset: DataDescription, x: Values | None = None, y: Values | None = None) -> list[Mark]:
    """A dot for each row that may be shown, by default at its feature and its target."""
    points = dataset.points
    if points is None:
        return []
    x = points.x if x is None else x
    y = points.y if y is None else y
    marks = []
    for role, label in ROW_KINDS.items():
        if rows := [row for row, part in enumerate(points.part) if part == role]:
            marks.append(Mark("dots", [x[row] for row in rows], [y[row] for row in rows], role, label))
    return marks


def named_line(position: int, name: str, x: Values, y: Values) -> Mark:
    """One of several curves that a legend tells apart, in the colour and the stroke of its position among them."""
    role = list(SERIES)[position % len(SERIES)]
    return Mark("line" if position < len(SERIES) else "dashed", x, y, role, name)


def fit_frame(dataset: DataDescription, feature: Feature, curve: Curve, experiment: Experiment) -> tuple[Axis, Axis]:
    """Axes that hold the curve's whole length and the rows' heights. A swing beyond those is cut off."""
    if dataset.points:
        shown: Values = dataset.points.y
    else:
        lines = (line for line in (curve.y, curve.lower, curve.upper) if line)
        shown = [line[place] for line in lines for place in in_training_range(feature, curve)]
    x = feature_axis(dataset, feature, experiment)
    y = Axis(dataset.label(dataset.target), limits=padded(shown, FIT_MARGIN))
    if x.log and curve.x[0] == 0:  # the axis finds a blank's place from the marks themselves
        return x, y
    first = curve.x[0] if curve.x[0] > 0 or not x.log else feature.low  # earlier releases ran on below 0
    return replace(x, limits=(first, curve.x[-1])), y


def in_training_range(feature: Feature, curve: Curve) -> list[int]:
    """The places on a curve that lie within it."""
    return [place for place, x in enumerate(curve.x) if feature.low <= x <= feature.high]


def outside_training(feature: Feature, x: list[float]) -> list[Mark]:
    """Grey over the ends of a curve that lie beyond the training rows."""
    stretches = ([x[0], feature.low], [feature.high, x[-1]])
    return [Mark("shade", ends, [], "muted") for ends in stretches if ends[0] < ends[1]]


def truth_line(dataset: DataDescription) -> list[Mark]:
    """The curve that simulated rows were drawn around, where the figure's axis is their x."""
    if dataset.truth is None or dataset.features != ["x"]:
        return []
    return [Mark("dashed", dataset.truth.x, dataset.truth.y, "truth", "truth")]


def _thinned(dataset: DataDescription) -> str:
    shown = len(dataset.points.y) if dataset.points else 0
    return f" A random {shown:,} of the {dataset.rows.used:,} rows are drawn." if 0 < shown < dataset.rows.used else ""


def fit(dataset: DataDescription, experiment: Experiment) -> list[Chart]:
    """With one feature, the curve and its interval over the rows. With a feature of levels too, a curve for each."""
    if experiment.level_fits:
        return [_fit_by_level(dataset, experiment, experiment.level_fits)]
    feature = only_feature(dataset)
    curve = fitted_curve(dataset, experiment)
    if feature is None or curve is None:
        return []
    shades = outside_training(feature, curve.x)
    band = [Mark("band", curve.x, curve.upper, "train", "95% interval", low=curve.lower)] if curve.lower else []
    line = Mark("line", curve.x, curve.y, "model", "fit")
    x, y = fit_frame(dataset, feature, curve, experiment)

    caption = "The fitted curve"
    spread = experiment.model.spread
    observations = "new observations of mean weight" if spread and spread.mean_weight else "new observations"
    if band and response_of(experiment.model.transform).is_probability:
        caption += ", which is the probability of a 1, with its 95% interval."
    else:
        caption += f", and the band in which 95% of {observations} should fall." if band else "."
    if shades:
        caption += " Grey is outside the training range."
    if dataset.points:
        caption += _thinned(dataset) + note_on_arrows(x, dataset.points.x)
    marks = [*shades, *band, *row_dots(dataset), *truth_line(dataset), line]
    return [Chart("The fit", caption, x, y, marks, "fit", experiment.name)]


def _fit_by_level(dataset: DataDescription, experiment: Experiment, fits: LevelFits) -> Chart:
    curves = dict(zip(SERIES, in_level_order(fits.curves, lambda curve: curve.label), strict=False))
    dots = [Mark("dots", curve.rows_x, curve.rows_y, role) for role, curve in curves.items() if curve.rows_y]
    if fits.by is None:
        lines = [Mark("line", curve.x, curve.y, "model") for curve in fits.curves]
        caption = "The fitted curve" + (", over the rows." if dots else ".")
    else:
        by, levels = dataset.label(fits.by), len(dataset.feature(fits.by).levels)
        lines = [Mark("line", curve.x, curve.y, role, f"{by}: {curve.label}") for role, curve in curves.items()]
        caption = f"The fitted curve for each level of {by}" + (", over its rows." if dots else ".")
        if levels > len(curves):
            caption += f" Of its {levels:,} levels, the {len(curves)} most frequent are drawn."
    x = feature_axis(dataset, dataset.feature(fits.feature), experiment)
    y = Axis(dataset.label(dataset.target), limits=padded(heights(dots or lines), FIT_MARGIN))
    return Chart("The fit", caption + _thinned(dataset), x, y, dots + lines, "fit", experiment.name)


def refits(results: Results, experiment: Experiment) -> list[Chart]:
    """With one feature, how far the curve moves when it is fitted again."""
    dataset = results.dataset
    feature = only_feature(dataset)
    curve = fitted_curve(dataset, experiment)
    if feature is None or curve is None or not curve.refits:
        return []
    fan = [Mark("faint", curve.x[::REFIT_STRIDE], y, "variance") for y in curve.refits]
    fan[0] = replace(fan[0], label="refits")
    marks = [*outside_training(feature, curve.x), *fan, Mark("line", curve.x, curve.y, "model", "fit")]
    caption = (
        f"{len(fan)} fits to {REFITTED_TO[results.methods.refits]}. The wider they fan out, the higher the variance."
    )
    x, y = fit_frame(dataset, feature, curve, experiment)
    return [Chart("How much the fit could move", caption, x, y, marks, "refits", experiment.name)]


def predictions_at(actual: list[float], experiment: Experiment) -> Values:
    """The predictions for the shown rows, which have these targets."""
    return [None if error is None else y - error for y, error in zip(actual, experiment.residuals, strict=True)]


def against_actual(dataset: DataDescription, experiment: Experiment) -> list[Chart]:
    """Each shown row's prediction against its target."""
    if dataset.points is None or not defined(experiment.residuals):
        return []
    actual = dataset.points.y
    predicted = predictions_at(actual, experiment)
    ends = [min(actual), max(actual)]
    marks = [*row_dots(dataset, actual, predicted), Mark("dashed", ends, ends, "model", "perfect")]
    x = Axis(f"Actual {dataset.label(dataset.target)}")
    y = Axis("Predicted", limits=padded(actual, PREDICTION_MARGIN))
    caption = _median_miss(row_dots(dataset, actual, experiment.residuals)[-1])
    caption += _thinned(dataset) + note_on_arrows(y, predicted)
    return [Chart("Predicted against actual", caption, x, y, marks, "predicted-against-actual", experiment.name)]


def _median_miss(errors: Mark) -> str:
    """Of one kind of rows, since training rows would flatter the others."""
    miss = number(median(map(abs, defined(errors.y) or [0])), 3)
    return f"Half of the {errors.label} rows drawn are predicted to within {miss}."


def residuals(dataset: DataDescription, experiment: Experiment) -> list[Chart]:
    """Each shown row's error, against the one feature or else against its prediction."""
    sizes = sorted(map(abs, defined(experiment.residuals)))
    if dataset.points is None or not sizes or experiment.classification:
        return []
    if feature := only_feature(dataset):
        across = dataset.points.x
        x = feature_axis(dataset, feature, experiment)
    else:
        across = predictions_at(dataset.points.y, experiment)
        low, high = padded(dataset.points.y, PREDICTION_MARGIN)
        x = Axis("Predicted", limits=range_within(across, low, high))
    reach = min(sizes[-1], RESIDUAL_REACH * sizes[int(MOST_RESIDUALS * len(sizes))]) or 1
    y = Axis("Actual − predicted", limits=(-reach, reach))
    marks = [Mark("rule", [], [0], "muted"), *row_dots(dataset, across, experiment.residuals)]

    caption = "The final model's errors on the rows drawn."
    remarks = [PATTERNS[finding.code] for finding in experiment.findings if finding.code in PATTERNS]
    caption += "".join(dict.fromkeys(remarks)) or " A bend would be shape that it misses."
    caption += note_on_arrows(y, experiment.residuals) or note_on_arrows(x, across)
    return [Chart("Residuals", caption, x, y, marks, "residuals", experiment.name)]


def normal_quantiles(results: Results, experiment: Experiment) -> list[Chart]:
    """The Q–Q plot of the residuals, on the scale that was fitted. Those of weighted rows are not of one size."""
    dataset, response = results.dataset, response_of(experiment.model.transform)
    if dataset.points is None or not experiment.residuals or is_weighted(results) or response.link:
        return []
    actual, predicted = np.array(dataset.points.y), np.array(predictions_at(dataset.points.y, experiment), float)
    with np.errstate(all="ignore"):  # a test row may have no logarithm
        errors = response.forward(actual) - response.as_fitted(predicted)
    errors = np.sort(errors[np.isfinite(errors)])
    if len(errors) < FEWEST_QUANTILES or errors.var() / 2 <= dataset.negligible_cost * response.is_identity:
        return []
    expected = [NormalDist().inv_cdf((rank + 0.5) / len(errors)) for rank in range(len(errors))]
    ends = [expected[0], expected[-1]]
    standardised = ((errors - errors.mean()) / errors.std(ddof=1)).tolist()
    marks = [Mark("dots", expected, standardised, "train"), Mark("dashed", ends, ends, "model", "normal noise")]
    caption = (
        f"The residuals{f' of the {response.scale}' if response.scale else ''} in order, against where normal noise "
        "would put them. Ends that bend away from the line are heavy tails, and an arc is skew."
    )
    x, y = Axis("Normal quantile"), Axis("Standardised residual")
    return [Chart("Q–Q plot", caption + _thinned(dataset), x, y, marks, "qq", experiment.name)]


def histogram(dataset: DataDescription) -> list[Chart]:
    """How the target's values are spread."""
    if dataset.histogram is None:
        return []
    middles = [(low + high) / 2 for low, high in pairwise(dataset.histogram.edges)]
    percents = [100 * share for share in dataset.histogram.shares]
    bars = Mark("bars", middles, percents, "train", low=[0] * len(middles))
    opening = "In a sample of the rows, its" if dataset.histogram.of_a_sample else "Its"
    deviation = number(dataset.target_variance**0.5, 3)
    caption = f"{opening} standard deviation is {deviation}: the error that a model must beat."
    x, y = Axis(dataset.label(dataset.target)), Axis("% of training rows")
    return [Chart("The target", caption, x, y, [bars], "target")]
