"""Columns that are named as if they numbered the rows, or the readings of one specimen."""

import re

_THING = (
    "customer|client|user|member|account|order|invoice|transaction|ticket|product|item|record|row|case|serial"
    "|patient|subject|participant|respondent|student|employee|person|sample|specimen|obs|observation"
)
_ID = re.compile(
    rf"""(.*[\W_])?(id|uu?id|guid|pk|no|nr|\#)\.? | id[\W_].* | lfd\.?nr\.?
    | index|idx|key|row|rownames|obs|serial | ({_THING})[\W_]?(id|no|nr|num|number|key|code|index)""",
    re.IGNORECASE | re.VERBOSE,
)
_CAMEL_CASE_ID = re.compile(r".*[a-z0-9](Id|ID|No|Nr)")
_COUNTER = re.compile(
    r"(rep(licate|eat|etition)?|run|inj(ection)?|trial)[\W_]*(id|no|nr|num|number)?\.?", re.IGNORECASE
)


def is_named_like_id(name: str) -> bool:
    """Tells whether the name is such as customer_id, OrderNo or index. Only the column's values can confirm it."""
    return bool(_ID.fullmatch(name) or _CAMEL_CASE_ID.fullmatch(name))


def is_named_like_counter(name: str) -> bool:
    """Tells whether the name is such as Rep or Run #, which count the readings of one specimen."""
    return bool(_COUNTER.fullmatch(name))
