"""What a reader of a published version learns of the data, from its pages and the results that they embed."""

from collections.abc import Iterator

from biasreport.results import AnyResults, DataDescription, Results, parts_of
from biasreport.text import counted, listed

MOST_COLUMNS_NAMED = 100


def holds_rows_unasked(results: AnyResults) -> bool:
    """Whether its page holds rows only because that is the default."""
    return any(part.dataset.points and not part.asks_for_points for part in parts_of(results).values())


def exposure(results: AnyResults, *, has_earlier: bool) -> str:
    """A sentence that names it all, and what to do about the rows."""
    first, *others = parts_of(results).values()
    data = first.dataset
    exposed = ["the spec, the version's reason and every column's name", *_of_rows(first), *_of_columns(data)]
    if others:
        exposed.append(f"and the like for {counted(len(others), 'more part')}")
    if data.points:
        remedy = "To keep rows out, set `report: {points: false}`."
    elif has_earlier:
        remedy = "This version shows no individual row; earlier versions stay as they were."
    else:
        remedy = "No individual row is shown."
    return f"The pages expose {'; '.join(exposed)}. {remedy}"


def _of_rows(results: Results) -> Iterator[str]:
    data = results.dataset
    if data.points is None:
        return
    rows = counted(len(data.points.y), "row")
    features = _named([feature.name for feature in data.details if not feature.constant])
    if data.points.x:
        yield f"the values of {data.target}, {features} in {rows}"
    else:
        # The target less a residual is a prediction, and the model that made it is there too.
        yield f"the values of {data.target} in {rows}, with predictions from which their {features} can be worked out"
    if any(experiment.worst_rows for experiment in results.experiments):
        yield "the line and target of the rows that were predicted worst"
    if any(experiment.calibration and experiment.calibration.standards for experiment in results.experiments):
        yield "each standard's value and mean reading"
    if results.listing:
        yield f"every row's {data.target}, and its error"
    if data.sketch and data.sketch.row_hashes:
        yield f"a hash of each of the {counted(data.rows.used, 'row')}, against which a guess of it can be checked"


def _of_columns(data: DataDescription) -> Iterator[str]:
    numeric = [feature.name for feature in data.details if feature.kind != "category"]
    categorical = [feature.name for feature in data.details if feature.kind == "category"]
    yield f"the range and distribution of {_named([data.target, *numeric])}"
    if categorical:
        yield f"the levels of {_named(categorical)}, with their counts"
    yield "the fitted models"


def _named(columns: list[str]) -> str:
    return listed(columns, MOST_COLUMNS_NAMED)
