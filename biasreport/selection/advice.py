"""The next step: an edit that turns an experiment into a step of the ladder that is clearly better."""

import json
import re
from collections.abc import Mapping
from typing import Any

from biasreport.results import NextStep
from biasreport.selection.ladder import Ladder
from biasreport.selection.rule import SURE, beats
from biasreport.spec.experiment import Settings, keys_of
from biasreport.spec.schema import Spec
from biasreport.validation.features import FeatureSet
from biasreport.validation.search import Search

WORTH_AN_EDIT = 0.05  # of the validation cost
PLAIN_WORD = re.compile(r"(?!(true|false|null)$)[a-z_][\w]*", re.ASCII | re.IGNORECASE)  # needs no quotes in YAML


def next_step(
    spec: Spec, name: str, own: Settings, found: Search, ladder: Ladder, features: FeatureSet
) -> NextStep | None:
    """`own` are the settings of the experiment of this name, and `found` is its search."""
    for step in dict.fromkeys([ladder.chosen, ladder.lowest]):
        better = ladder.searches[step]
        if beats(better, found, SURE, WORTH_AN_EDIT):
            family = better.learner.family
            wanted = _despite_defaults(family.pinned_to(better.selected.setting), features, spec)
            edit = _edit(own, wanted, spec.defaults, family.idle_keys(better.selected))
            written = {key: value for key, value in edit.items() if value is not None or _is_set(own, key)}
            arguments = set_arguments({f"experiments.{name}.{key}": value for key, value in written.items()})
            return NextStep(set=arguments, validation_cost=better.cost, model=step, edit=edit)
    return None


def _despite_defaults(wanted: Settings, features: FeatureSet, spec: Spec) -> Settings:
    """Spells out the keys that `defaults` would fill otherwise, and the features if the edit would change them."""
    brings_many_levels = features.many_levels and not spec.takes_many_levels and wanted.takes_many_levels
    if brings_many_levels or spec.defaults.features:
        wanted = wanted.changed(features=tuple(features.listed_by(wanted)))
    if spec.defaults.min_level_rows and not wanted.min_level_rows:
        wanted = wanted.changed(min_level_rows=features.min_level_rows)
    if spec.defaults.link and not wanted.link:
        wanted = wanted.changed(link="identity")
    return wanted


def _edit(own: Settings, wanted: Settings, defaults: Settings, idle: set[str]) -> dict[str, Any]:
    """The keys to set, and with None those to remove."""
    own_keys, wanted_keys = keys_of(own.model), keys_of(wanted.model)
    edit: dict[str, Any] = {"model": wanted.model} if wanted.model != own.model else {}
    is_usual_logarithm = wanted.changed(log_target=None).target_logs == wanted.target_logs
    for key in wanted_keys:
        now = (own if key in own_keys else defaults).value_of(key)
        value = wanted.value_of(key)
        is_default = key == "log_target" and now is None and is_usual_logarithm
        if key != "model" and key not in idle and value != now and not is_default:
            edit[key] = value
    return edit | dict.fromkeys(key for key in own_keys if key not in wanted_keys)


def _is_set(settings: Settings, key: str) -> bool:
    return key in settings.model_dump(by_alias=True, exclude_unset=True)


def set_arguments(edit: Mapping[str, Any]) -> list[str]:
    """Writes an edit, whose keys give their whole place in the spec, as arguments for `--set`."""
    return [f"{key}={_as_yaml(value)}" for key, value in edit.items()]


def _as_yaml(value: Any) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return value if isinstance(value, str) and PLAIN_WORD.fullmatch(value) else json.dumps(value, ensure_ascii=False)
