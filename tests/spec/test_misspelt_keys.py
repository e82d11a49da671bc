"""Every key of the schema, wherever it may stand, is offered when it is misspelt."""

import pytest

from biasreport import InputError
from biasreport.spec.loader import load_spec
from biasreport.spec.schema import Spec

SCHEMA = Spec.model_json_schema()


def places(node, place=()):
    """The path to every key, from the JSON Schema that editors get. A 0 stands for an entry of a list."""
    if "$ref" in node:
        yield from places(SCHEMA["$defs"][node["$ref"].rpartition("/")[2]], place)
    for form in [*node.get("anyOf", ()), *node.get("oneOf", ())]:
        yield from places(form, place)
    if "items" in node:
        yield from places(node["items"], (*place, 0))
    for key, within in node.get("properties", {}).items():
        yield (*place, key)
        yield from places(within, (*place, key))


PLACES = list(dict.fromkeys(places(SCHEMA)))


def spec_with(place, value):
    for step in reversed(place):
        value = [value] if step == 0 else {step: value}
    return value


def test_nested_keys_are_found():
    assert {("calibration", "alpha"), ("split", "test", "equals"), ("experiments", 0, "lambda", "count")} <= set(PLACES)


@pytest.mark.parametrize("place", PLACES, ids=lambda place: ".".join(map(str, place)))
def test_the_message_names_the_typo_and_the_key(place):
    *section, key = place
    for typo in (key + key[-1], key.upper()):
        with pytest.raises(InputError) as error:
            load_spec(spec_with([*section, typo], 1))
        (message,) = (line for line in str(error.value).splitlines() if typo in line)
        assert key in message.replace(typo, "")
