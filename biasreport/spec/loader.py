"""A spec file or dict to a checked `Spec` that remembers where each key came from."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from biasreport.errors import InputError, Key
from biasreport.spec.dataset import IN_MEMORY, DatasetSpec
from biasreport.spec.overrides import apply_override
from biasreport.spec.problems import family_problems, name_problems, schema_problems
from biasreport.spec.schema import Spec
from biasreport.spec.split import FromFile
from biasreport.spec.yaml12 import YamlDocument
from biasreport.spec.yaml_syntax import MAX_NESTING, TOO_MUCH, YamlError
from biasreport.text import find_encoding

MAX_BYTES = 200_000
MOST_PROBLEMS_SHOWN = 30
MOST_PROBLEMS_COUNTED = 1000

_WHAT_A_SPEC_IS = "A spec is YAML with a `dataset` key; `biasreport init DATA` writes one."


@dataclass(frozen=True)
class Origin:
    """A spec's keys as they were given, and where each was written."""

    label: str
    given: dict[str, Any]
    lines: dict[Key, int] = field(default_factory=dict)
    overridden: list[Key] = field(default_factory=list)

    def describe(self, key: Key, problem: str, line: int | None = None) -> str:
        """The problem as a sentence that starts with the file, line and key to edit."""
        key = self._written_at(key)
        dotted = ".".join(step for step in key if isinstance(step, str))
        sentence = problem if problem.endswith((".", "?")) else f"{problem}."
        return ": ".join(part for part in (self._place(key, line), dotted, sentence) if part)

    def _place(self, key: Key, line: int | None) -> str:
        if any(_one_holds_the_other(key, other) for other in self.overridden):
            return f"{self.label} (--set)"
        line = line or self._nearest_line(key)
        return f"{self.label}, line {line}" if line else self.label

    def _nearest_line(self, key: Key) -> int | None:
        """The line of the key or, if it was not written, of the closest section around it."""
        for length in range(len(key), -1, -1):
            if key[:length] in self.lines:
                return self.lines[key[:length]]
        return None

    def _written_at(self, key: Key) -> Key:
        """A setting that an experiment inherits was written under `defaults`."""
        match key:
            case ("experiments", position, setting, *within):
                defaults = self.given.get("defaults")
                experiments = self.given.get("experiments")
                own = experiments[position] if experiments else {}
                if isinstance(defaults, dict) and setting in defaults and setting not in own:
                    return ("defaults", setting, *within)
        return key


def _one_holds_the_other(key: Key, other: Key) -> bool:
    return key[: len(other)] == other[: len(key)]


@dataclass(frozen=True)
class LoadedSpec:
    """A checked spec, with the file that it came from, if any."""

    spec: Spec
    path: Path | None
    origin: Origin
    table: object | None = None  # rows in memory, which take the place of `dataset.path`

    @property
    def name(self) -> str:
        """What its report is called."""
        return self.path.stem if self.path else "report"

    @property
    def folder(self) -> Path:
        """The folder that its paths start from."""
        return self.path.parent if self.path else Path()

    @property
    def data_patterns(self) -> list[str]:
        """Each path or glob of data that it names."""
        held_out = (self.spec.split.validation, self.spec.split.test)
        patterns = [self.spec.dataset.path, *(each.path for each in held_out if isinstance(each, FromFile))]
        if self.spec.calibration and self.spec.calibration.samples:
            patterns.append(self.spec.calibration.samples.path)
        return [pattern for pattern in patterns if pattern]

    @contextmanager
    def locating_errors(self) -> Iterator[None]:
        """Points errors that only the data reveals at the line of the spec to edit."""
        try:
            yield
        except InputError as error:
            if not error.key:
                raise
            raise InputError(self.origin.describe(error.key, str(error))) from None


def load_spec(
    source: str | PathLike[str] | Mapping[str, Any], overrides: Sequence[str] = (), table: object | None = None
) -> LoadedSpec:
    """Checks a spec that is given as a file or as a dict. With a `table`, it needs no `dataset.path`."""
    if table is not None:
        return replace(load_spec(source, [*overrides, f"dataset.path={IN_MEMORY}"]), table=table)
    if isinstance(source, Mapping):
        return _checked(Origin("spec", _in_yaml_types(source)), None, overrides)
    path = Path(source)
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot read the spec: {error.strerror}. Check the path.") from None
    return parse_spec(content, path, str(path), overrides)


def parse_spec(content: bytes, path: Path, label: str, overrides: Sequence[str] = ()) -> LoadedSpec:
    """Checks the content of a spec file, which messages call `label`."""
    if len(content) > MAX_BYTES:
        raise InputError(f"{label}: over the limit of {MAX_BYTES:,} bytes for a spec. {_WHAT_A_SPEC_IS}")
    encoding = find_encoding(content)
    if encoding is None:
        raise InputError(f"{label}: this is not text. {_WHAT_A_SPEC_IS}")
    # Text copied from a web page is often indented with no-break spaces.
    text = content.decode(encoding, "replace").replace("\N{NO-BREAK SPACE}", " ")
    try:
        document = YamlDocument(text)
    except YamlError as error:
        raise InputError(f"{label}, line {error.line}: {error}.") from None
    if not isinstance(document.value, dict):
        what = "empty" if document.value is None else "not a spec"
        raise InputError(f"{label}: this is {what}. {_WHAT_A_SPEC_IS}")
    origin = Origin(label, document.value, document.lines)
    repeated = [origin.describe(key, "this key is given twice. Remove one", line) for key, line in document.repeated]
    return _checked(origin, path, overrides, repeated)


def load_reading(known: dict[str, Any], overrides: Sequence[str]) -> DatasetSpec:
    """How to read a file that no spec names: the `dataset` keys in `known`, then those that `--set` gives."""
    given = {"dataset": known | {"path": "-", "target": "-"}}
    return _checked(Origin("options", given), None, overrides).spec.dataset


def _checked(
    origin: Origin, path: Path | None, overrides: Sequence[str], earlier_messages: Sequence[str] = ()
) -> LoadedSpec:
    """Applies the overrides, and raises one error that lists every problem."""
    for override in overrides:
        origin.overridden.append(apply_override(origin.given, override))
    problems: list[tuple[Key, str]] = []
    try:
        spec = Spec.model_validate(origin.given)
    except ValidationError as error:
        problems += schema_problems(error)
    problems += name_problems(origin.given)
    problems += family_problems(origin.given)
    described = [origin.describe(key, problem) for key, problem in problems[:MOST_PROBLEMS_COUNTED]]
    messages = list(dict.fromkeys([*earlier_messages, *described]))
    if len(messages) > MOST_PROBLEMS_SHOWN:
        messages[MOST_PROBLEMS_SHOWN:] = [f"… and {len(messages) - MOST_PROBLEMS_SHOWN} more."]
    if messages:
        raise InputError("\n".join(messages))
    return LoadedSpec(spec, path, origin)


def _in_yaml_types(value: Any, depth: int = 0) -> Any:
    """A copy of a dict spec in YAML's types, so that NumPy numbers and ranges work in a notebook."""
    if depth > MAX_NESTING:
        raise InputError(f"spec: {TOO_MUCH}.")
    if isinstance(value, Mapping):
        return {str(key): _in_yaml_types(item, depth + 1) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple | range):
        return [_in_yaml_types(item, depth + 1) for item in value]
    return value.tolist() if hasattr(value, "tolist") else value
