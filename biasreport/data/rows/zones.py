"""Time zones. Moments are ordered and subtracted in UTC, but their hour and weekday are those on the local clock."""

import pyarrow as pa

ZONED = r"(:\d\d(?:[.,]\d+)?) ?(?:Z|[-+]\d\d(?::?\d\d)?)\s*$"  # the end of a time, then its zone


def on_local_clock(cells: pa.Array) -> pa.Array:
    """Gives the same dates without their zone. Cells that cannot have one are returned as they are."""
    import pyarrow.compute as pc

    if pa.types.is_timestamp(cells.type) and cells.type.tz:
        return pc.local_timestamp(cells)
    is_text = pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)
    if is_text and pc.match_substring_regex(cells, ZONED).true_count:
        return pc.replace_substring_regex(cells, ZONED, r"\1")
    return cells
