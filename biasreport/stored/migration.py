"""Brings results that an earlier release stored up to today's format, one format at a time.

They predict as they did. Whatever else was different then becomes ordinary data, so no other folder knows a format.
"""

from biasreport.results import FORMAT
from biasreport.stored import format_1
from biasreport.stored.format_1 import Fields


def migrate(results: Fields) -> Fields:
    """A field that is missing or of the wrong type raises a LookupError, a TypeError or an AttributeError."""
    while (number := results["format"]) != FORMAT:
        if number not in _TO_THE_NEXT_FORMAT:
            raise ValueError(f"there is no format {number}")
        first_format = results.get("migrated_from") or number
        results = _TO_THE_NEXT_FORMAT[number](results) | {"format": number + 1, "migrated_from": first_format}
    return results


def _from_format_2(results: Fields) -> Fields:
    """Results of format 1 come through here too, also those that the release of format 2 saved again."""
    return format_1.with_its_methods(results) if results.get("migrated_from") == 1 else results


_TO_THE_NEXT_FORMAT = {1: format_1.as_format_2, 2: _from_format_2}
