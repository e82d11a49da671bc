"""`--set KEY=VALUE`: edits to a spec before it is checked."""

import re
from typing import Any

from biasreport.errors import InputError, Key
from biasreport.spec.keys import TEXT_KEYS, USER_MAPPINGS
from biasreport.spec.schema import ONLY_EXPERIMENT
from biasreport.spec.yaml12 import NULLS, YamlDocument, holds_free_text
from biasreport.spec.yaml_syntax import YamlError
from biasreport.text import listed

# A word under one of these keys is short for a mapping with this one key.
_SHORTHANDS = {"optimizer": "method", "normalization": "method", "learning_curve": "order"}
_BARE_DELIMITERS = (",", "|")
# A column's name follows, and may hold dots.
_USER_MAPPING = re.compile(rf"(?:^|\.)(?:{'|'.join(USER_MAPPINGS & TEXT_KEYS)})\.")
_QUOTED = re.compile(r"""'(?:[^']|'')*'|"(?:[^"\\]|\\.)*\"""")


def apply_override(spec: dict[str, Any], override: str) -> Key:
    """Edits `spec` in place, and returns the key that was set. The value `null` removes a key."""
    prefixes = (f"experiments.{name}." for name in _experiment_positions(spec))  # a name may hold a =
    prefix = max(filter(override.startswith, prefixes), key=len, default="")
    rest, equals, text = override.removeprefix(prefix).partition("=")
    dotted = (prefix + rest).strip()
    if not equals or not dotted:
        raise InputError(f"--set {override}: write KEY=VALUE, such as experiments.auto.degree=3")
    key = _key(spec, dotted)
    try:
        value = _value(text, key)
    except YamlError as error:
        raise InputError(f"--set {override}: {error}.") from None
    parent: Any = spec
    for step in key[:-1]:
        _refuse_name_in_list(parent, step, dotted)
        child = _child(spec, parent, step)
        if value is None and not isinstance(child, dict | list):
            return key  # there is nothing to remove
        parent[step] = child if isinstance(child, dict | list) else {}
        parent = parent[step]
    _refuse_name_in_list(parent, key[-1], dotted)
    if value is not None:
        parent[key[-1]] = value
    elif isinstance(key[-1], int) or key[-1] in parent:
        del parent[key[-1]]
    return key


def _value(text: str, key: Key) -> Any:
    if text.strip() in NULLS:
        return None
    if text in _BARE_DELIMITERS:
        return text
    if holds_free_text(key) and not _QUOTED.fullmatch(text.strip()):
        return text.strip()
    return YamlDocument(text, at=key).value


def _refuse_name_in_list(parent: Any, step: str | int, dotted: str) -> None:
    if isinstance(parent, list) and not isinstance(step, int):
        raise InputError(f"--set {dotted}: that is a list. Set the whole list, such as KEY=[1, 2]")


def _child(spec: dict[str, Any], parent: Any, step: str | int) -> Any:
    """A copy of the value at `step`, in its long form. An experiment that lacks it inherits it from `defaults`."""
    defaults = spec.get("defaults")
    if isinstance(step, int) or step in parent:
        child = parent[step]
    elif "name" in parent and isinstance(defaults, dict):
        child = defaults.get(step)
    else:
        return None
    if isinstance(child, str) and step in _SHORTHANDS:
        return {_SHORTHANDS[str(step)]: child}
    return child.copy() if isinstance(child, dict | list) else child


def _key(spec: dict[str, Any], dotted: str) -> Key:
    """The place that a dotted key names. Experiments go by name, and checks by position from 0."""
    section, _, rest = dotted.partition(".")
    if section == "experiments" and rest:
        return _experiment_key(spec, rest)
    checks = spec.get("checks")
    position, *within = rest.split(".")
    if section == "checks" and isinstance(checks, list) and position in map(str, range(len(checks))):
        return (section, int(position), *within)
    return _steps(dotted)


def _steps(dotted: str) -> tuple[str, ...]:
    mapping = _USER_MAPPING.search(dotted)
    if mapping is None:
        return tuple(dotted.split("."))
    return (*dotted[: mapping.end() - 1].split("."), dotted[mapping.end() :])


def _experiment_positions(spec: dict[str, Any]) -> dict[str, int]:
    experiments = spec.get("experiments")
    entries = experiments if isinstance(experiments, list) else []
    return {str(entry.get("name")): n for n, entry in enumerate(entries) if isinstance(entry, dict)}


def _experiment_key(spec: dict[str, Any], dotted: str) -> Key:
    spec.setdefault("experiments", [{"name": ONLY_EXPERIMENT}])
    positions = _experiment_positions(spec)
    # A name may itself hold dots, so the longest one that fits wins.
    for name in sorted(positions, key=len, reverse=True):
        if dotted.startswith(f"{name}."):
            return ("experiments", positions[name], *_steps(dotted.removeprefix(f"{name}.")))
    raise InputError(
        f"--set experiments.{dotted}: write experiments.NAME.KEY, where NAME is one of: {listed(positions)}"
    )
