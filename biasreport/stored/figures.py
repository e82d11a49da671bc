"""Whether the numbers that stored results hold for their figures and tables can be drawn."""

from collections.abc import Iterator, Sized
from itertools import zip_longest

from biasreport.results import Curve, DataDescription, Experiment
from biasreport.results.classification import Classification
from biasreport.results.figures import REFIT_STRIDE


def broken_figures(dataset: DataDescription, experiment: Experiment) -> Iterator[str]:
    """The name of each field whose lists do not fit each other, or the dataset."""
    for name, is_whole in [*_of_the_rows(dataset, experiment), *_of_the_grid(experiment), *_of_the_fit(experiment)]:
        if not is_whole:
            yield name
    if not all(_is_whole(curve, dataset) for curve in experiment.curves):
        yield "curves"


def _equally_long(*lists: Sized) -> bool:
    """Whether the lists have one length, which is not 0."""
    return all(len(each) == len(lists[0]) > 0 for each in lists)


def _of_the_rows(dataset: DataDescription, experiment: Experiment) -> Iterator[tuple[str, bool]]:
    varying = [feature for feature in dataset.details if not feature.constant]
    is_one_number = len(varying) == 1 and not varying[0].levels
    yield "curves", bool(experiment.curves) or not is_one_number
    if points := dataset.points:
        yield "points", _equally_long(points.y, points.part, points.x if is_one_number else points.y)
        yield "residuals", len(experiment.residuals) in (0, len(points.y))
    for line in experiment.timelines:
        ahead = [line.ahead.times, line.ahead.predicted, line.ahead.lower, line.ahead.upper] if line.ahead else []
        has_time = dataset.time in dataset.features
        yield "timelines", has_time and _equally_long(line.times, line.actual, line.held_out) and _equally_long(*ahead)
    if shown := experiment.classification:
        yield "classification", _can_be_drawn(shown, dataset)
    if by_level := experiment.level_fits:
        yield "level_fits", {by_level.feature, by_level.by} <= {None, *(feature.name for feature in dataset.details)}
        for curve in by_level.curves:
            yield "level_fits", _equally_long(curve.x, curve.y) and len(curve.rows_x) == len(curve.rows_y)
    if histogram := dataset.histogram:
        yield "histogram", _equally_long(histogram.shares, histogram.edges[1:])
    if truth := dataset.truth:
        yield "truth", _equally_long(truth.x, truth.y)
        if fits := experiment.true_fits:
            yield "true_fits", bool(fits.some) and _equally_long(truth.x, fits.average, *fits.some)


def _can_be_drawn(shown: Classification, dataset: DataDescription) -> bool:
    bins, cuts, line = shown.reliability, shown.thresholds, shown.boundary
    lists: list[list[Sized]] = []
    lists += [[bins.rows, bins.effective_rows or bins.rows, bins.predicted, bins.observed]] if bins else []
    lists += [[cuts.probabilities, cuts.events_called, cuts.others_called]] if cuts else []
    lists += [[line.x, line.y]] if line else []
    lists += [[dataset.points.y, *dataset.points.plane]] if dataset.points else []
    has_a_plane = sum(not each.constant for each in dataset.details) == 2
    return dataset.event_share is not None and (has_a_plane or not line) and all(_equally_long(*each) for each in lists)


def _of_the_grid(experiment: Experiment) -> Iterator[tuple[str, bool]]:
    keys = {axis.key for axis in experiment.axes}
    choices = [*experiment.grid, *experiment.decomposition, *experiment.true_decomposition]
    choices += [each for line in experiment.estimated_tradeoffs.values() for each in line]
    yield "axes", all(keys <= each.setting.keys() for each in choices)
    yield "grid", experiment.selected.setting in [point.setting for point in experiment.grid]
    if curves := experiment.grid_curves:
        lines = zip_longest(curves.own_x or [curves.x] * len(curves.y), curves.y, fillvalue=())
        are_whole = all(_equally_long(x, y) for x, y in lines)
        are_in_grid = all(0 <= point < len(experiment.grid) for point in curves.points)
        yield "grid_curves", are_in_grid and len(curves.points) == len(curves.y) and are_whole
    if path := experiment.path:
        has_terms = path.axis in keys and bool(path.terms)
        yield "path", has_terms and _equally_long(path.x, path.nonzero, *path.terms.values())


def _of_the_fit(experiment: Experiment) -> Iterator[tuple[str, bool]]:
    yield "importance", all(each.features for each in experiment.importance)
    if trace := experiment.trace:
        yield "trace", _equally_long(trace.iterations, trace.objectives)
    if experiment.calibration and (covariance := experiment.calibration.covariance):
        yield "covariance", _equally_long(experiment.selected.coefficients, covariance, *covariance)


def _is_whole(curve: Curve, dataset: DataDescription) -> bool:
    feature = next((each for each in dataset.details if each.name == curve.feature), None)
    if feature is None or (feature.levels and not all(0 <= level < len(feature.levels) for level in curve.x)):
        return False
    interval = [curve.lower, curve.upper] if curve.lower else []
    lines = [curve.y, *interval, *(each.y for each in curve.subgroups)]
    return _equally_long(curve.x, *lines) and _equally_long(curve.x[::REFIT_STRIDE], *curve.refits)
