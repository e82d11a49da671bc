"""Which column plays which role: the spec's names, matched to a table."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from biasreport.data.readers.table import Table
from biasreport.data.rows.derived import ColumnFormula, in_order, with_inputs
from biasreport.data.rows.names import find_column, with_columns
from biasreport.data.rows.seasons import calendar_of
from biasreport.errors import InputError, Key
from biasreport.spec.dataset import DatasetSpec
from biasreport.spec.schema import Spec
from biasreport.spec.split import FromColumn, Split
from biasreport.text import listed


@dataclass(frozen=True)
class Roles:
    """The columns that a run reads, by what they are for. Names are spelled as the table spells them."""

    target: str
    event: str | None  # as the spec gives it
    candidates: list[str]  # the dataset's features if it names them, else every column that may be one
    features_are_named: bool  # whether `dataset.features` lists the candidates
    of_experiments: list[str]  # the features that experiments name
    passed_over: dict[str, str]  # columns that are no candidates though the spec did not say so, and why
    categorical: list[str]
    log: list[str]
    weights: str | None  # a formula is a derived column, named by its text
    split: dict[str, str]  # the split's keys, and the columns they name
    marks: dict[str, str]  # "validation" or "test", and the level that marks its rows
    labels: dict[str, str]
    derived: dict[str, ColumnFormula]  # each after those that it is computed from
    where: ColumnFormula | None
    uses_defaults: bool  # whether some experiment names no features of its own
    takes_many_levels: bool  # whether some model uses text of many levels without being told to
    is_private: bool  # then no such column is used unless it is named, since a model names its levels
    follows_time: bool  # then the time is among `of_experiments`, and `derived` holds the parts of its calendar
    date: str | None = None  # a column of dates that has no other role, read to see whether rows follow each other

    @cached_property
    def played(self) -> list[str]:
        """Gives the columns that have a role."""
        names = [self.target, *self.candidates, *self.of_experiments, self.weights, *self.split.values(), self.date]
        return [name for name in dict.fromkeys(names) if name]

    @cached_property
    def read(self) -> list[str]:
        """Gives the columns to read from the file: those with a role, and those that formulas need."""
        return [name for name in with_inputs([*self.played, *self.filtering], self.derived) if name not in self.derived]

    @property
    def filtering(self) -> list[str]:
        """Gives the columns that `where` names."""
        return list(self.where.formula.names) if self.where else []

    @property
    def fold_column(self) -> str | None:
        """Gives the column each of whose values is a validation fold."""
        return None if "validation" in self.marks else self.split.get("validation")

    @cached_property
    def only_split(self) -> set[str]:
        """Gives the columns that the split names, and that are no features."""
        return set(self.split.values()).difference(self.candidates, self.of_experiments)

    def as_levels(self, typed: frozenset[str]) -> frozenset[str]:
        """Gives the columns whose numbers are levels. `typed` are those whose type in the table says so."""
        amounts = {self.target, self.weights, self.split.get("time"), *self.log}
        return typed.union(self.categorical, self.only_split).difference(amounts)

    def refuse_as_feature(self, name: str, key: Key) -> None:
        """Raises an error if the column has a role that a feature cannot have too."""
        if other_role := _other_role(name, self.target, self.weights, self.split):
            raise InputError(f"{name} is {other_role}, so it cannot be a feature. Remove it", key)


def assign_roles(spec: Spec, table: Table) -> Roles:
    """Finds every column that the spec names, and refuses roles that do not go together."""
    dataset = spec.dataset
    named = with_columns(table, dataset.derive)
    derived = _derived_columns(dataset, table, named)
    target = find_column(named, dataset.target, ("dataset", "target"))
    weights = None
    if dataset.weights:
        weights, formula = _weights(dataset.weights, named)
        derived |= {weights: formula} if formula else {}
    split = {key: find_column(named, name, ("split", key)) for key, name in spec.split.columns.items()}
    if target == weights or any(name in (target, weights) for key, name in split.items() if key != "time"):
        raise InputError("the target, the weights and the split each need a column of their own", ("dataset", "target"))

    excluded = _find_all(named, "exclude", dataset.exclude)
    if dataset.features:
        candidates = _find_all(named, "features", dataset.features)
        passed_over = {}
    else:
        taken = {target, weights, *split.values(), *excluded}
        free = [name for name in [*(table.features or table.columns), *dataset.derive] if name not in taken]
        if not free and "group" in split:
            free = [split["group"]]
        passed_over = _passed_over(free, table, target, derived)
        candidates = [name for name in free if name not in passed_over]
    known = _find_known(named, spec.named_features)
    of_experiments = [name for name in known if not _other_role(name, target, weights, split)]
    if spec.takes_only_named_features and of_experiments and not dataset.features:
        candidates, passed_over = of_experiments, {}
    if spec.follows_time:
        time = split["time"]
        if time == target:
            raise InputError("the time cannot be the target, and be used to predict it too", ("split", "time"))
        of_experiments = list(dict.fromkeys([*of_experiments, time]))
        derived |= {name: ColumnFormula.of(name, named, ("split", "time")) for name in calendar_of(time)}
    categorical, log = _categorical_and_log(dataset, named, target, weights)
    features = {*candidates, *of_experiments}
    roles = Roles(
        target=target,
        event=dataset.event,
        candidates=candidates,
        features_are_named=bool(dataset.features),
        of_experiments=of_experiments,
        passed_over=passed_over,
        categorical=[name for name in categorical if name in features],
        log=[name for name in log if name in features],
        weights=weights,
        split=split,
        marks=_marks(spec.split),
        labels={find_column(named, name, ("dataset", "labels", name)): text for name, text in dataset.labels.items()},
        derived=derived,
        where=ColumnFormula.of(dataset.where, named, ("dataset", "where")) if dataset.where else None,
        uses_defaults=not all(each.named_features for each in spec.experiments),
        takes_many_levels=spec.takes_many_levels,
        is_private=not spec.report.points,
        follows_time=spec.follows_time,
    )
    for name in candidates:
        roles.refuse_as_feature(name, ("dataset", "features"))
    return roles


def _derived_columns(dataset: DatasetSpec, table: Table, named: Table) -> dict[str, ColumnFormula]:
    """Parses the formulas of `derive`. `named` is the table with those columns added."""
    derived = {}
    for name, text in dataset.derive.items():
        key = ("dataset", "derive", name)
        if name in table.columns:
            raise InputError(f"{table.label} already has a column {name}. Give the new one another name", key)
        derived[name] = ColumnFormula.of(text, named, key)
    return in_order(derived)


def _weights(text: str, table: Table) -> tuple[str, ColumnFormula | None]:
    """Gives the name of the weights' column, and its formula unless the text names a column."""
    key = ("dataset", "weights")
    if table.matching(text) or text.isdecimal():
        return find_column(table, text, key), None
    try:
        return text, ColumnFormula.of(text, table, key)
    except InputError as error:
        if error.key:
            raise
        columns = listed(table.columns)
        raise InputError(f"{text!r:.80} is neither a column ({columns}) nor a formula: {error}", key) from None


def _other_role(name: str, target: str, weights: str | None, split: dict[str, str]) -> str | None:
    if name == target:
        return "the target"
    if name in (split.get("time"), split.get("group")):  # a trend is fitted so, and new specimens are predicted so
        return None
    if name == weights:
        return "`weights`"
    return next((f"`split.{key}`" for key, column in split.items() if column == name), None)


def _passed_over(free: list[str], table: Table, target: str, derived: dict[str, ColumnFormula]) -> dict[str, str]:
    """Row numbers are no default features. Nor are columns that give the target away, unless there is no other."""
    unusable = dict.fromkeys(table.unnamed, "unnamed") | table.unreadable
    sources = [name for name in with_inputs([target], derived) if name not in derived]
    target_forms = {target, *sources} if len(sources) == 1 else {target}
    leaks = {}
    for name in free:
        if name in target_forms:
            leaks[name] = "the target is derived from it"
        elif name in derived and not target_forms.isdisjoint(with_inputs([name], derived)):
            leaks[name] = "derived from the target"
    reasons = unusable | leaks
    if all(name in reasons for name in free):
        reasons = unusable
    return {name: reasons[name] for name in free if name in reasons}


def _categorical_and_log(
    dataset: DatasetSpec, table: Table, target: str, weights: str | None
) -> tuple[list[str], list[str]]:
    categorical = _find_all(table, "categorical", dataset.categorical)
    log = _find_all(table, "log", dataset.log)
    for key, names in {"categorical": categorical, "log": log}.items():
        for name in names:
            if role := _other_role(name, target, weights, split={}):
                raise InputError(f"{name} is {role}, and this key is for features. Remove it", ("dataset", key))
    if both := sorted(set(categorical) & set(log)):
        raise InputError(f"{listed(both)} is categorical, so it has no logarithm. Remove it", ("dataset", "log"))
    return categorical, log


def _marks(split: Split) -> dict[str, str]:
    parts = {"validation": split.validation, "test": split.test}
    return {key: part.equals for key, part in parts.items() if isinstance(part, FromColumn) and part.equals}


def _find_all(table: Table, key: str, names: Iterable[str]) -> list[str]:
    """Finds the columns that a key of `dataset` lists. The name of a matrix stands for all its columns."""
    matrices = {variable.lower(): columns for variable, columns in table.variables.items() if len(columns) > 1}
    found = []
    for name in names:
        found += matrices.get(name.lower()) or [find_column(table, name, ("dataset", key))]
    return list(dict.fromkeys(found))


def _find_known(table: Table, names: Iterable[str]) -> list[str]:
    """An unknown name is refused later, by `Dataset.column_named`, whose caller knows which experiment has it."""
    found = []
    for name in names:
        with suppress(InputError):
            found.append(find_column(table, name, ("experiments",)))
    return list(dict.fromkeys(found))
