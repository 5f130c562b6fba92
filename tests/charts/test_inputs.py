"""What a HelmRelease gives to Helm, and when that changes."""

import base64
import hashlib

import pytest

from prunelint.flux.helm.inputs import origins_named
from prunelint.flux.helm.values import STAND_IN
from releases import (
    SOURCES,
    chart_files,
    declared,
    from_oci_repository,
    from_repository,
    inputs_of,
)

ENCRYPTED = "ENC[AES256_GCM,data:%s,type:str]"
DIGEST = "sha256:" + "a" * 64


def taking(*holders, values=None, removed=(), **entry):
    kind = holders[0].id.kind if holders else "Secret"
    spec = {"valuesFrom": [{"kind": kind, "name": "values", **entry}], "values": values}
    return inputs_of(spec, holders, removed=removed)


def config_map(content, name="values"):
    return declared("ConfigMap", name, data={"values.yaml": content})


def secret(content):
    return declared("Secret", "values", data={"values.yaml": content})


def test_later_values_win_and_only_mappings_merge():
    encoded = base64.b64encode(b"a: {second: 2, both: 2}\nlist: [2]\nswitch: off").decode()
    holders = [config_map("a: {first: 1, both: 1}\nlist: [1, 1]"), secret(encoded)]
    sources = [{"kind": each.id.kind, "name": "values"} for each in holders]
    inputs = inputs_of({"valuesFrom": sources, "values": {"a": {"first": None}}}, holders)
    merged = {"a": {"first": None, "both": 2, "second": 2}, "list": [2], "switch": False}
    assert (inputs.values.data, inputs.obstacle, inputs.doubts) == (merged, None, ())
    assert "second" not in repr(inputs)


@pytest.mark.parametrize(
    ("path", "written", "expected"),
    [
        ("a.b", "False", {"a": {"b": False}}),
        ("a", "'true'", {"a": "true"}),
        ("a", "12", {"a": 12}),
        ("a", "012", {"a": "012"}),
        ("a", "{x,1}", {"a": ["x", 1]}),
        ("a", r"x\,y", {"a": "x,y"}),
        (r"a\.b[1].c", "x", {"a.b": [None, {"c": "x"}]}),
    ],
)
def test_a_target_path_is_read_as_set_is(path, written, expected):
    assert taking(config_map(written), targetPath=path).values.data == expected


def test_a_comma_at_a_target_path_needs_literal():
    assert taking(config_map("x,y"), targetPath="a").obstacle.code == "invalid"
    assert taking(config_map("x,y"), targetPath="a", literal=True).values.data == {"a": "x,y"}


def test_a_clash_with_inline_values_is_a_doubt():
    assert taking(config_map("1"), targetPath="a.b", values={"a": {"b": 2}}).doubts
    assert not taking(config_map("1"), targetPath="a.b", values={"a": {"c": 2}}).doubts


@pytest.mark.parametrize(
    ("inputs", "code", "has_doubts"),
    [
        (taking(), "hidden-values", False),
        (taking(optional=True), None, True),
        (taking(removed=["values"]), "blocked", False),
        (taking(removed=["values"], optional=True), None, False),
        (taking(config_map(""), valuesKey="other"), "blocked", False),
        (taking(config_map(""), valuesKey="other", optional=True), None, False),
        (taking(config_map("[hunter2")), "blocked", False),
        (taking(secret(ENCRYPTED % "hunter2"), optional=True), "hidden-values", False),
        (taking(secret("${VALUES}")), "hidden-values", False),
        (inputs_of({"values": "${VALUES}"}), "hidden-values", False),
        (inputs_of({"values": {"enabled": "${SWITCH}"}}), None, True),
        (inputs_of({"values": {"host": "a.${DOMAIN}", "env": {"TZ": "${TZ}"}}}), None, False),
        (inputs_of({"releaseName": "${APP}"}), "hidden-values", False),
        (from_repository("https://charts.test", "${VERSION}"), "unknown-chart", False),
        (from_repository("https://charts.test", "1.x"), None, True),
        (inputs_of(template={"chart": "elsewhere"}), "blocked", False),
        (inputs_of(template={"valuesFiles": ["none.yaml"]}), "blocked", False),
        (inputs_of({"chartRef": {"kind": "OCIRepository", "name": "x"}}), "unknown-chart", False),
    ],
)
def test_what_git_does_not_show_is_an_obstacle_or_a_doubt(inputs, code, has_doubts):
    assert (inputs.obstacle and inputs.obstacle.code, bool(inputs.doubts)) == (code, has_doubts)
    assert "hunter2" not in repr(inputs)


def test_a_single_hidden_value_gets_a_stand_in():
    inputs = taking(secret(ENCRYPTED % "x"), targetPath="password")
    assert (inputs.values.data, inputs.obstacle) == ({"password": STAND_IN}, None)
    assert inputs.doubts


def test_a_long_release_name_is_shortened():
    assert inputs_of({"targetNamespace": "db"}).name == "db-shop"
    assert inputs_of({"releaseName": "a" * 53}).name == "a" * 53
    hashed = hashlib.sha256(b"a" * 54).hexdigest()[:12]
    assert inputs_of({"releaseName": "a" * 54}).name == f"{'a' * 40}-{hashed}"


EDITED = chart_files("# edited")
REVISION = {"reconcileStrategy": "Revision"}
OCI = "oci://registry.test/charts/shop"


def foreign(ref):
    source = declared("GitRepository", "other", SOURCES, spec={"ref": {"tag": ref}})
    reference = {"sourceRef": {"kind": "GitRepository", "name": "other"}}
    return inputs_of(objects=[source], template=reference)


@pytest.mark.parametrize(
    ("before", "after", "upgrades"),
    [
        (inputs_of(), inputs_of({"interval": "1h", "values": {}}), False),
        (inputs_of(), inputs_of(files=EDITED), False),
        (inputs_of(), inputs_of(files=chart_files(version="1.0.1")), True),
        (inputs_of(template=REVISION), inputs_of(files=EDITED, template=REVISION), True),
        (inputs_of({"values": {"a": 1, "b": 2}}), taking(config_map("b: 2\na: 1")), False),
        (inputs_of({"values": {"a": 1}}), inputs_of({"values": {"a": True}}), True),
        (inputs_of(), inputs_of({"commonMetadata": {"labels": {"a": "b"}}}), True),
        (inputs_of(), inputs_of({"postRenderers": [{"kustomize": {}}]}), True),
        (taking(), taking(), False),
        (taking(), taking(values={"a": 1}), True),
        (taking(secret(ENCRYPTED % "x")), taking(secret(ENCRYPTED % "y")), True),
        (from_repository("https://a.test"), from_repository("https://b.test"), False),
        (from_repository("https://a.test", "*"), from_repository("https://b.test", "*"), True),
        (from_repository("https://a.test"), from_repository("https://a.test", "1.0.1"), True),
        (from_oci_repository(OCI, tag="1.0.0"), from_oci_repository(OCI, tag="1.0.1"), True),
        (
            from_oci_repository(OCI, tag="1.0.0", digest=DIGEST),
            from_oci_repository(OCI, tag="1.0.1", digest=DIGEST),
            False,
        ),
        (foreign("v1"), foreign("v1"), False),
        (foreign("v1"), foreign("v2"), True),
    ],
)
def test_inputs_differ_when_an_upgrade_follows(before, after, upgrades):
    assert (before != after) == upgrades
    assert len({before, after}) == 1 + upgrades


def test_preserved_values_outlive_their_keys():
    keeps = {"upgrade": {"preserveValues": True}}
    before = inputs_of({**keeps, "values": {"a": 1, "b": 1}})
    assert inputs_of({**keeps, "values": {"b": 1}}, previous=before) == before
    assert inputs_of({"values": {"b": 1}}, previous=before) != before


def test_a_digest_beats_a_range_which_beats_a_tag():
    def asked(**ref):
        chart = from_oci_repository(OCI, **ref).chart
        return chart.digest or chart.version or chart.tag

    assert asked(tag="1.0.0", semver="2.x", digest=DIGEST) == DIGEST
    assert asked(tag="1.0.0", semver="2.x") == "2.x"
    assert asked() == "latest"


def test_a_helm_chart_object_names_the_chart_and_its_host():
    reference = {"kind": "HelmRepository", "name": "charts"}
    spec = {"chart": "redis", "version": "2.0.0", "sourceRef": reference}
    objects = [
        declared("HelmChart", "redis", SOURCES, spec=spec),
        declared("HelmRepository", "charts", SOURCES, spec={"url": "oci://Charts.test:443/a"}),
    ]
    inputs = inputs_of({"chartRef": {"kind": "HelmChart", "name": "redis"}}, objects)
    assert inputs.chart.label == "redis 2.0.0"
    assert origins_named(objects, []) == origins_named([], [inputs]) == {"https://charts.test"}
