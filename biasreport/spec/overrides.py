"""`--set KEY=VALUE`: edits to a spec before it is checked."""

from typing import Any

from biasreport.errors import InputError, Key
from biasreport.spec.yaml12 import Document, YamlError
from biasreport.text import listed

_SHORTHANDS = {"optimizer": "method", "normalization": "method", "learning_curve": "order"}


def apply_override(spec: dict[str, Any], override: str) -> Key:
    """Edits `spec` in place, and returns the key that was set."""
    dotted, equals, text = override.partition("=")
    if not equals or not dotted.strip():
        raise InputError(f"--set {override}: write KEY=VALUE, such as experiments.auto.degree=3")
    key = _key(spec, dotted.strip())
    try:
        value = text if text in (",", "|") else Document(text, at=key).value
    except YamlError as error:
        raise InputError(f"--set {override}: {error}.") from None
    parent: Any = spec
    for step in key[:-1]:
        parent[step] = _opened(spec, parent, step, dotted)
        parent = parent[step]
    if isinstance(parent, list) != isinstance(key[-1], int):
        raise InputError(f"--set {dotted}: that is a list. Set the whole list, such as KEY=[1, 2]")
    if value is None and isinstance(parent, dict):
        parent.pop(key[-1], None)
    else:
        parent[key[-1]] = value
    return key


def _opened(spec: dict[str, Any], parent: Any, step: str | int, dotted: str) -> Any:
    """A copy of the container at `step`, in its long form."""
    if isinstance(parent, list):
        if not isinstance(step, int):
            raise InputError(f"--set {dotted}: that is a list. Set the whole list, such as KEY=[1, 2]")
        child = parent[step]
    else:
        defaults = spec.get("defaults") if "name" in parent else None
        child = parent.get(step, defaults.get(step) if isinstance(defaults, dict) else None)
    if isinstance(child, str) and step in _SHORTHANDS:
        return {_SHORTHANDS[str(step)]: child}
    return list(child) if isinstance(child, list | tuple) else dict(child) if isinstance(child, dict) else {}


def _key(spec: dict[str, Any], dotted: str) -> Key:
    section, _, rest = dotted.partition(".")
    checks, index = spec.get("checks"), rest.partition(".")[0]
    if section == "checks" and isinstance(checks, list) and index in map(str, range(len(checks))):
        return (section, int(index), *rest.split(".")[1:])
    if dotted.startswith("dataset.labels."):
        return tuple(dotted.split(".", 2))
    if section != "experiments" or not rest:
        return tuple(dotted.split("."))
    experiments = spec.setdefault("experiments", [{"name": "auto"}])
    entries = experiments if isinstance(experiments, list | tuple) else []
    names = {str(each.get("name")): index for index, each in enumerate(entries) if isinstance(each, dict)}
    # A name may itself hold dots, so the longest one that fits wins.
    for name in sorted(names, key=len, reverse=True):
        if rest.startswith(name + "."):
            return (section, names[name], *rest[len(name) + 1 :].split("."))
    raise InputError(f"--set {dotted}: write experiments.NAME.KEY, where NAME is one of: {listed(names)}")
