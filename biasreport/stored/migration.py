"""Brings results that an earlier release stored up to today's format, one format at a time.

They predict as they did. Whatever else was different then becomes ordinary data, so no other folder knows a format.
"""

from biasreport.results import FORMAT, rmse
from biasreport.stored import format_1
from biasreport.stored.format_1 import Fields


def migrate(results: Fields) -> Fields:
    """Gives results in today's format. A missing or mistyped field raises LookupError, TypeError or AttributeError."""
    while (number := results["format"]) != FORMAT:
        if number not in _TO_THE_NEXT_FORMAT:
            raise ValueError(f"there is no format {number}")
        first_format = results.get("migrated_from") or number
        results = _TO_THE_NEXT_FORMAT[number](results) | {"format": number + 1, "migrated_from": first_format}
    return results


def _from_format_2(results: Fields) -> Fields:
    """Results of format 1 come through here too, also those that the release of format 2 saved again."""
    if results.get("migrated_from") == 1:
        results = format_1.with_its_methods(results)
    return results | {"experiments": [_experiment(each, results["dataset"]["rows"]) for each in results["experiments"]]}


def _experiment(experiment: Fields, rows: Fields) -> Fields:
    model = experiment["model"]
    transform = model["transform"] | {"grows_exponentially": True}
    return experiment | {"model": model | {"transform": transform}, "error": _error(experiment["selected"], rows)}


def _error(selected: Fields, rows: Fields) -> Fields | None:
    """The typical error was that of the test rows alone, if there were any."""
    for part in ("test", "validation"):
        if (cost := selected.get(f"{part}_cost")) is not None:
            lower, upper = selected.get(f"{part}_rmse_interval") or (None, None)
            figures = {"rmse": rmse(cost), "lower": lower, "upper": upper, "mae": selected.get(f"{part}_mae")}
            return figures | {"validation_rows": 0, "test_rows": 0, f"{part}_rows": rows[part]}
    return None


def migrate_site(manifest: Fields) -> Fields:
    """Gives a site's manifest in today's format."""
    upgrade = {1: format_1.site_version, 2: _site_version_of_format_2}.get(manifest["format"])
    if upgrade is None:
        return manifest
    return {
        "reports": [each | {"versions": [upgrade(one) for one in each["versions"]]} for each in manifest["reports"]]
    }


def _site_version_of_format_2(version: Fields) -> Fields:
    """It assessed the spec even where only the title or the data had changed, and left it to its pages to hide that."""
    step = version["step"]
    if step is None or step["spec_changes"] is None:
        return version
    if all(change.startswith(("title", "description")) for change in step["spec_changes"]):
        step = step | {"assessment": None}
    if step["data_changes"]:
        step = step | {"data_assessment": step["data_assessment"] or "not_comparable"}
    return version | {"step": step}


_TO_THE_NEXT_FORMAT = {1: format_1.as_format_2, 2: _from_format_2}
