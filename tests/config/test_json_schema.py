"""Holds prunelint.schema.json, which editors read, to the reader of the configuration."""

import json
import re

import jsonschema
import pytest
import yaml

import prunelint_rules
from fleet import PROJECT
from prunelint.config import schema as reader
from prunelint.config.document import read_document
from prunelint.errors import InputError
from prunelint.names import SOURCE_KINDS

SCHEMA = json.loads((PROJECT / "prunelint.schema.json").read_bytes())
DEFINITIONS = SCHEMA["definitions"]
VALUES = [
    *(None, True, False, 1.33, "", "text", "never", "warning", "note", "true", "retargeted"),
    *("v2.8.8", "2.8.x", "2.x", "1.33.9+k3s1", "2027-03-01", [], ["*Bucket"], [[]], [""], {}),
    *({"retargeted": level} for level in ("error", "warning", "note", "off", False, "never")),
    *({f"{kind}/a/b": "."} for kind in (*SOURCE_KINDS, "Secret")),
    *({"SITE": "eu"}, {"SITE": None}, {"SITE": []}, {"1A": "a"}, {"Bucket/a": "."}),
    *([{"path": "a"}], [{}], [{"rule": "retargeted"}], [{"rule": "retargeted", "reason": "A"}]),
]
PLACES = {
    "top": (reader.TOP_KEYS, SCHEMA, lambda entry: entry),
    "cluster": (
        reader.CLUSTER_KEYS,
        DEFINITIONS["cluster"],
        lambda entry: {"clusters": [{"path": "a", **entry}]},
    ),
    "allowance": (
        reader.ALLOWANCE_KEYS,
        DEFINITIONS["allowance"],
        lambda entry: {"allow": [{"rule": "retargeted", "reason": "Meant", **entry}]},
    ),
}


def is_read(content):
    try:
        document = read_document(".prunelint", json.dumps(content).encode())
        reader.read_settings(document, prunelint_rules.names())
    except InputError:
        return False
    return True


def test_the_schema_is_valid_and_names_every_rule():
    jsonschema.Draft7Validator.check_schema(SCHEMA)
    assert DEFINITIONS["rule"]["enum"] == sorted(prunelint_rules.names())


@pytest.mark.parametrize("place", PLACES)
def test_the_schema_and_the_reader_take_the_same_keys_and_values(place):
    keys, definition, around = PLACES[place]
    assert set(definition["properties"]) == set(keys)
    validator = jsonschema.Draft7Validator(SCHEMA)
    contents = [around({key: value}) for key in (*keys, "unknown") for value in VALUES]
    assert [each for each in contents if validator.is_valid(each) != is_read(each)] == []


def test_the_documented_example_is_valid():
    page = (PROJECT / "docs" / "configuration.md").read_text(encoding="utf-8")
    example = yaml.safe_load(re.search(r"```yaml\n(.*?)```", page, re.DOTALL)[1])
    example = json.loads(json.dumps(example, default=str))
    jsonschema.validate(example, SCHEMA)
    assert is_read(example)
