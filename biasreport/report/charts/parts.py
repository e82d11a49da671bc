"""Figures that set the parts of one target side by side."""

from collections.abc import Mapping

from biasreport.report.chart import Axis, Chart, Mark
from biasreport.report.charts.axes import defined, error_axis, feature_axis, padded
from biasreport.report.charts.fits import (
    FIT_MARGIN,
    MOST_NAMED_LINES,
    fitted_curve,
    in_training_range,
    named_line,
    only_feature,
)
from biasreport.report.words import typical_error
from biasreport.results import Results

MOST_LINES = 100
MOST_ERRORS = 24


def fits_by_part(parts: Mapping[str, Results]) -> list[Chart]:
    """With one feature, each part's curve over its own range."""
    features = [only_feature(part.dataset) for part in parts.values()]
    if len({feature and feature.name for feature in features}) > 1 or features[0] is None:
        return []
    lines = []
    for n, ((name, part), feature) in enumerate(zip(list(parts.items())[:MOST_LINES], features, strict=False)):
        if feature and (curve := fitted_curve(part.dataset, part.best)):
            inside = in_training_range(feature, curve)
            across, up = [curve.x[place] for place in inside], [curve.y[place] for place in inside]
            if len(parts) <= MOST_NAMED_LINES:
                lines.append(named_line(n, name, across, up))
            else:
                lines.append(Mark("faint", across, up, "train"))
    first = next(iter(parts.values()))
    target = first.dataset.label(first.dataset.target)
    y = Axis(target, limits=padded((value for line in lines for value in line.y), FIT_MARGIN))
    caption = "Each part's curve, over the range of its own rows." + _left_out(len(parts), MOST_LINES)
    x = feature_axis(first.dataset, features[0], first.best)
    return [Chart(f"The fits of {target}", caption, x, y, lines, f"fits-{first.dataset.target}")]


def errors_by_part(parts: Mapping[str, Results]) -> list[Chart]:
    """Each part's typical error, with its interval."""
    names = list(parts)[:MOST_ERRORS][::-1]
    errors = [typical_error(parts[name].dataset, parts[name].best) for name in names]
    lows, highs = zip(*(each.interval or (None, None) for each in errors), strict=True)
    middles, places = [each.rmse for each in errors], range(len(names))
    marks = [Mark("dots", middles, places, "train")]
    if defined(highs):
        marks.insert(0, Mark("spans", highs, places, "train", "95% interval", low=lows))
    dataset = parts[names[0]].dataset
    caption = "Each part's typical error on new rows." + _left_out(len(parts), MOST_ERRORS)
    x = error_axis([*middles, *highs], "RMSE")
    title = f"The errors of {dataset.label(dataset.target)}"
    return [Chart(title, caption, x, Axis("", names=names), marks, f"errors-{dataset.target}")]


def _left_out(parts: int, most: int) -> str:
    return f" Only the first {most} of {parts:,} parts are drawn." if parts > most else ""
