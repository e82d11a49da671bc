"""What is wrong with a spec, as (key, sentence) pairs in users' words."""

import re
from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from biasreport.errors import Key, did_you_mean
from biasreport.spec.experiment import families_with, model_of
from biasreport.spec.families import KEYS_OF
from biasreport.spec.keys import keys_under
from biasreport.spec.schema import ONLY_EXPERIMENT
from biasreport.text import listed

_MOST_LISTED_KEYS = 30
_PLAIN_SENTENCES = {
    "missing": "this key is required. Add it",
    "model_type": "write `key: value` lines here, indented, each with a space after its colon",
    "tuple_type": "write a list here: [a, b], or lines that start with `- `",
    "string_type": "write one name or text here. Put it in quotes if it has `: `, { } or [ ]",
    "too_short": "the list is empty. Add an entry, or remove the key",
}
_BOUNDS = {
    "greater_than": "above",
    "greater_than_equal": "at least",
    "less_than": "below",
    "less_than_equal": "at most",
}


def schema_problems(error: ValidationError) -> Iterator[tuple[Key, str]]:
    """Each key that the schema refused, with a sentence that says why."""
    for detail in error.errors():
        if detail["type"] == "too_short" and detail["input"]:
            continue  # only because its entries were refused
        # A step such as <folds> tags a branch of a union, and is no key that the user wrote.
        key = tuple(step for step in detail["loc"] if not str(step).startswith("<"))
        fits_no_form = detail["type"] == "form" and isinstance(detail["input"], dict)
        unknown = [name for name in detail["input"] if name not in keys_under(key)] if fits_no_form else []
        for name in unknown:
            yield (*key, name), _unknown_key((*key, name))
        if not unknown:
            yield key, _sentence(detail)


def _sentence(detail: ErrorDetails) -> str:
    kind, given = detail["type"], detail["input"]
    if kind == "extra_forbidden":
        return _unknown_key(detail["loc"])
    if kind == "literal_error":
        return _not_a_choice(detail)
    if kind == "value_error":
        return str(detail["ctx"]["error"])
    if kind == "bool_type":
        return f"write true or false, not {given!r}"
    if kind == "too_long":
        return f"the list is over the limit of {detail['ctx']['max_length']:,} entries. Shorten it"
    if kind in _BOUNDS:
        (bound,) = detail["ctx"].values()
        return f"this should be {_BOUNDS[kind]} {bound:,.10g}, not {given!r:.60}"
    shown = "" if isinstance(given, dict | list | tuple) else f", not {given!r:.60}"
    quoted = " (a number takes no quotes)" if isinstance(given, str) and kind in ("int_type", "float_type") else ""
    return _PLAIN_SENTENCES.get(kind, detail["msg"].replace("Input should", "this should") + shown + quoted)


def _unknown_key(key: Key) -> str:
    *section, last = key
    name = str(last)
    for home in ("dataset", "split", "experiments"):
        if name in keys_under((home,)):
            return f"unknown key. It belongs under `{home}`."
    known = keys_under(tuple(section))
    return "unknown key." + (did_you_mean(name, known) or f" The keys here are: {listed(known, _MOST_LISTED_KEYS)}")


def _not_a_choice(detail: ErrorDetails) -> str:
    given = detail["input"]
    choices = re.findall(r"'([^']*)'", detail["ctx"]["expected"])
    others = ", a share such as 0.2, or a mapping" if "<word>" in detail["loc"] else ""
    hint = did_you_mean(str(given), choices)
    return f"{given!r} is not a choice. Use one of: {', '.join(choices)}{others}.{hint}"


def family_problems(given: dict[str, Any]) -> Iterator[tuple[Key, str]]:
    """An experiment sets only keys of its own family. Works on a spec that may have other faults."""
    defaults, experiments = given.get("defaults", {}), given.get("experiments", [])
    if not isinstance(defaults, dict) or not isinstance(experiments, list | tuple):
        return
    for index, own in enumerate(experiments):
        model = model_of(own, defaults) if isinstance(own, dict) else None
        if not isinstance(model, str) or model not in KEYS_OF:  # the schema refuses that
            continue
        for key in own:
            owners = families_with(key)
            if owners and model not in owners:
                problem = f"this is a key of {' and '.join(owners)}, and the experiment's model is {model}"
                yield ("experiments", index, key), f"{problem}. Remove it, or set `model: {owners[0]}`"


def name_problems(given: dict[str, Any]) -> Iterator[tuple[Key, str]]:
    """Experiment names are unique, and checks refer to them. Works on a spec that may have other faults."""

    def entries(section: str, key: str) -> list[tuple[int, str]]:
        items = given[section] if isinstance(given.get(section), list | tuple) else []
        return [(i, str(item[key])) for i, item in enumerate(items) if isinstance(item, dict) and item.get(key)]

    names: set[str] = set() if "experiments" in given else {ONLY_EXPERIMENT}
    for index, name in entries("experiments", "name"):
        if name in names:
            yield ("experiments", index, "name"), f"the name {name!r} is used twice. Give each experiment its own"
        names.add(name)
    for index, name in entries("checks", "experiment"):
        if name not in names:
            yield ("checks", index, "experiment"), f"there is no experiment {name!r}. Use: {listed(sorted(names))}"
