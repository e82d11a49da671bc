"""A target of two values, of which one is the event whose probability is predicted."""

from collections import Counter

from biasreport.data.columns.spelling import level_code
from biasreport.data.columns.tally import TEXT_KINDS, Tally
from biasreport.errors import InputError
from biasreport.spec.schema import Spec
from biasreport.text import counted, listed

USUAL_EVENTS = ("1", "true", "yes", "y")
EVENT_OF_NUMBERS = "1"


def holds_words(tally: Tally) -> bool:
    """Tells whether a target's values are levels, and no amounts."""
    return tally.words > 0 and tally.kind in TEXT_KINDS


def takes_ones_as_events(spec: Spec) -> bool:
    """Tells whether a target of zeros and ones is one of yes and no. They stay amounts where no link would apply."""
    wants_a_link = any(each.link != "identity" and not each.gives_its_own_mean for each in spec.experiments)
    return wants_a_link and not spec.is_calibration


def likely_event(tally: Tally) -> str:
    """Gives the value that says yes, or else the rarer one."""
    names = tally.spellings()
    rows: Counter[str] = Counter()
    for label, count in tally.levels.items():
        rows[names.get(level_code(label), label)] += count
    return min(rows, key=lambda name: (name.casefold() not in USUAL_EVENTS, rows[name], name), default="")


def named_event(target: str, tally: Tally, event: str) -> str:
    """Gives the event as the file spells it. Refuses a target that does not have it and just one other value."""
    names = tally.spellings()
    values = listed(sorted(names.values()), 6)
    if len(names) != 2:
        found = counted(tally.distinct_levels, "value")
        problem = f"{target} has {found} ({values}), and two are allowed in a target that is no number"
        remedy = 'Correct them, choose a numeric column, or derive a yes/no one, as in {is_high: grade == "high"}'
        raise InputError(f"{problem}. {remedy}", ("dataset", "target"))
    if event not in names.values() and level_code(event) not in names:
        raise InputError(f"{target} has no value {event!r}. Its values are: {values}", ("dataset", "event"))
    return names.get(level_code(event), event)
