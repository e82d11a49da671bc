"""What the schema says about the spec's keys, so that no list of them has to be kept by hand."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, get_args, get_origin

from biasreport.errors import Key
from biasreport.spec.schema import Spec
from biasreport.spec.values import Section


def _types_within(annotation: Any) -> Iterator[Any]:
    """For `tuple[str, ...] | None`, those are the union, tuple, str and None."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    yield origin or annotation
    if origin is not Literal:
        for argument in arguments[:1] if origin is Annotated else arguments:
            yield from _types_within(argument)


def _types_by_key(section: type[Section]) -> dict[str, list[Any]]:
    return {field.alias or name: list(_types_within(field.annotation)) for name, field in section.model_fields.items()}


def _sections_among(types: list[Any]) -> list[type[Section]]:
    return [each for each in types if isinstance(each, type) and issubclass(each, Section)]


def _every_key(section: type[Section]) -> Iterator[tuple[str, list[Any]]]:
    for name, types in _types_by_key(section).items():
        yield name, types
        for within in _sections_among(types):
            yield from _every_key(within)


def keys_under(place: Key) -> list[str]:
    """The keys that may be written in a section, in any of its forms."""
    sections: list[type[Section]] = [Spec]
    for step in place:
        types = [each for section in sections for each in _types_by_key(section).get(str(step), [])]
        sections = _sections_among(types) or sections  # a position in a list, or a user's own name, leads nowhere new
    return list(dict.fromkeys(name for section in sections for name in _types_by_key(section)))


_KEYS = list(_every_key(Spec))
KEY_NAMES = {name for name, _ in _KEYS}
TEXT_KEYS = {name for name, types in _KEYS if str in types and int not in types and float not in types}
LIST_KEYS = {name for name, types in _KEYS if tuple in types}
USER_MAPPINGS = {name for name, types in _KEYS if dict in types}  # the keys under these are the user's own names
