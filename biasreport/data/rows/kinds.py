"""Decides what kind each column is read as, and so which candidates are features."""

from collections.abc import Mapping
from dataclasses import dataclass

from biasreport.data.columns.cells import MOST_LEVELS
from biasreport.data.columns.tally import MOST_AUTOMATIC_LEVELS, TEXT_KINDS, Kind, Tally
from biasreport.data.rows.derived import ColumnFormula, with_inputs
from biasreport.data.rows.event import holds_words, likely_event
from biasreport.data.rows.roles import Roles
from biasreport.data.rows.seasons import CalendarPart, calendar_of

FEWEST_ROWS_A_LEVEL = 4  # on average, for text of many levels to be worth a model's time
_WHY_SKIPPED = {"empty": "empty", "date": "a date", "text": "text with many levels", "remarks": "mostly empty text"}


@dataclass(frozen=True)
class ColumnKinds:
    """All that was decided from what the columns hold."""

    kinds: dict[str, Kind]  # of the columns with a role
    default_features: list[str]
    features: list[str]  # those, then the others that experiments name
    skipped: dict[str, str]  # the columns that would have been features, and why each is not
    derived: dict[str, ColumnFormula]
    where: ColumnFormula | None
    event: str | None  # if the target is read as levels: the one that counts as 1
    time: str | None  # the feature that some experiment follows as the time
    calendar: dict[str, CalendarPart]  # its derived columns, which are the last features

    @property
    def formulas(self) -> list[ColumnFormula]:
        """Gives every formula that is computed."""
        return [*self.derived.values(), self.where] if self.where else list(self.derived.values())

    @property
    def clock(self) -> str | None:
        """Gives the first column of dates."""
        return next((name for name, kind in self.kinds.items() if kind == "date"), None)


def decide_kinds(roles: Roles, tallies: Mapping[str, Tally]) -> ColumnKinds:
    """Decides the kinds that follow from the roles, and from tallies of the file's columns."""
    found = {name: tally.kind for name, tally in tallies.items()}
    time = roles.split["time"] if roles.follows_time else None
    if time and "date" in time.lower() and tallies.get(time, Tally()).numbers_may_be_dates:
        found[time] = "date"

    kinds = {name: _kind_for_role(roles, name, found.get(name, "number")) for name in roles.played}
    if roles.takes_many_levels:
        kinds |= dict.fromkeys(many_levels(roles, tallies), "category")
    event = roles.event
    if event is None and holds_words(tallies.get(roles.target, Tally())):
        event = likely_event(tallies[roles.target])
    if event is not None:
        kinds[roles.target] = "category"

    reasons = {name: _why_skipped(roles, kinds[name], tallies.get(name, Tally())) for name in roles.candidates}
    default_features = [name for name in roles.candidates if not reasons[name]]
    features = dict.fromkeys([*default_features, *roles.of_experiments])
    skipped = {name: why for name, why in (reasons | roles.passed_over).items() if why and name not in features}
    kinds |= {name: "category" for name in features if kinds[name] in TEXT_KINDS}

    calendar = calendar_of(time) if time and kinds[time] == "date" else {}
    kinds |= {name: part.kind for name, part in calendar.items()}
    needed = with_inputs([*kinds, *roles.filtering], roles.derived)
    return ColumnKinds(
        kinds=kinds,
        default_features=default_features,
        features=[*features, *calendar],
        skipped=skipped,
        derived={name: formula.for_kinds(found) for name, formula in roles.derived.items() if name in needed},
        where=roles.where.for_kinds(found) if roles.where else None,
        event=event,
        time=time,
        calendar=calendar,
    )


def _why_skipped(roles: Roles, kind: Kind, tally: Tally) -> str | None:
    if roles.features_are_named:
        return None
    if tally.is_id:
        return "an ID"
    is_category = kind == "category" or _has_many_levels(tally)
    if roles.is_private and is_category and tally.distinct_levels > MOST_AUTOMATIC_LEVELS:
        return f"a category of over {MOST_AUTOMATIC_LEVELS} levels, under `points: false`"
    return _WHY_SKIPPED.get(kind)


def many_levels(roles: Roles, tallies: Mapping[str, Tally]) -> list[str]:
    """Gives the text columns, not named by the dataset, that are features only for models that bear many levels."""
    if roles.features_are_named or roles.is_private:
        return []
    unnamed = (name for name in roles.candidates if name in tallies and name not in roles.categorical)
    return [name for name in unnamed if _has_many_levels(tallies[name])]


def _has_many_levels(tally: Tally) -> bool:
    if tally.kind != "text":
        return False
    levels = tally.distinct_levels
    return MOST_AUTOMATIC_LEVELS < levels <= MOST_LEVELS and tally.filled >= FEWEST_ROWS_A_LEVEL * levels


def _kind_for_role(roles: Roles, name: str, found: Kind) -> Kind:
    if name == roles.split.get("time"):
        return "number" if found == "number" else "date"
    if name in (roles.target, roles.weights, *roles.log):
        return "number"
    if name in roles.categorical or name in roles.only_split:
        return "category"
    return found
