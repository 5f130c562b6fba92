"""What a ResourceSet makes from providers, from unknown values, and at prunelint's limits."""

import pytest

from prunelint.flux.resourcesets.build import render
from prunelint.flux.resourcesets.values import UNKNOWN
from prunelint.kustomize.resource import Resource
from prunelint.manifests.lines import locate
from prunelint.manifests.place import Place
from prunelint.manifests.reader import parse
from prunelint.model.inventory import declare
from resource_sets import CONFIG_MAP, declared, manifest, rendered, static

PRUNE = "fluxcd.controlplane.io/prune"
RECONCILE = "fluxcd.controlplane.io/reconcile"
BY_ROLE = [{"selector": {"matchLabels": {"role": "team"}}}]
VALUES = {"team": "red", "site": "${SITE}", "host": "www.${DOMAIN}", "gone": {"a": None}}


def namespace(name="<< inputs.team >>", **metadata):
    return {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, **metadata}}


def teams(*resources, **spec):
    return manifest("ResourceSet", "teams", {"resources": list(resources or [namespace()]), **spec})


def provider(name, **spec):
    return manifest("ResourceSetInputProvider", name, spec)


def action(text):
    spec = {"inputsFrom": [{"name": "p"}], "resourcesTemplate": CONFIG_MAP.format(text)}
    return rendered(manifest("ResourceSet", "teams", spec), [static("p", VALUES)])


def names(result):
    assert not result.failure and not result.gaps
    return [each.name for each in result.objects]


def test_a_selector_finds_providers_in_its_own_namespace_once_each():
    others = [
        static("b", {"team": "blue"}, labels={"role": "team"}),
        static("a", {"team": "red"}, labels={"role": "team"}),
        static("c", {"team": "unlabelled"}),
        static("d", {"team": "elsewhere"}, labels={"role": "team"}, namespace="db"),
    ]
    assert names(rendered(teams(inputsFrom=[{"name": "b"}, *BY_ROLE]), others)) == ["red", "blue"]


def test_providers_that_give_no_input_leave_no_object():
    assert names(rendered(teams(namespace("fixed"), inputsFrom=BY_ROLE))) == []


def test_a_missing_provider_is_a_failure_at_its_reference():
    failure = rendered(teams(inputs=[{"team": "red"}], inputsFrom=[{"name": "gone"}])).failure
    assert failure.code == "missing-provider"
    assert failure.place.keys == ("spec", "inputsFrom", 0)


def test_a_provider_that_git_cannot_see_is_unknown():
    result = render(declared(teams(inputsFrom=[{"name": "p"}])), lambda *_: None)
    assert not result.failure
    assert [gap.subject for gap in result.gaps] == ["spec.inputsFrom[0]"]


@pytest.mark.parametrize(
    "other",
    [
        provider("p", type="GitHubPullRequest"),
        static("p", {"team": "blue"}, annotations={RECONCILE: "disabled"}),
    ],
)
@pytest.mark.parametrize(("strategy", "known"), [("Flatten", ["fixed"]), ("Permute", [])])
def test_inputs_that_only_the_cluster_knows_are_a_gap(other, strategy, known):
    spec = {"inputs": [{}], "inputsFrom": [{"name": "p"}], "inputStrategy": {"name": strategy}}
    result = rendered(teams(namespace("fixed"), **spec), [other])
    assert [each.name for each in result.objects] == known
    assert [gap.subject for gap in result.gaps] == ["spec.inputsFrom[0]"]


def test_a_variable_in_a_selected_label_is_unknown():
    result = rendered(teams(inputsFrom=BY_ROLE), [static("a", {}, labels={"role": "${ROLE}"})])
    assert result.gaps and not result.objects


@pytest.mark.parametrize(
    ("selector", "limit", "expected"),
    [
        ({"matchExpressions": [{"key": "team", "operator": "Exists"}]}, 0, ["a-red", "b-blue"]),
        ({"name": "c"}, 0, ["c-none"]),
        ({"name": "gone"}, 0, []),
        ({"namespace": "*"}, 2, ["z-none", "a-red"]),
    ],
)
def test_artifacts_give_their_names_and_labels(selector, limit, expected):
    spec = {"selectors": [selector], "defaultValues": {"team": "none"}, "filter": {"limit": limit}}
    others = [
        provider("p", type="ExternalArtifact", **spec),
        manifest("ExternalArtifact", "b", {}, labels={"team": "blue"}),
        manifest("ExternalArtifact", "a", {}, labels={"team": "red"}),
        manifest("ExternalArtifact", "c", {}),
        manifest("ExternalArtifact", "z", {}, namespace="db"),
    ]
    template = namespace("<< inputs.name >>-<< inputs.team >>")
    assert names(rendered(teams(template, inputsFrom=[{"name": "p"}]), others)) == expected


def test_too_many_permutations_fail():
    artifacts = [manifest("ExternalArtifact", f"a{n}", {}) for n in range(100)]
    others = [provider("p", type="ExternalArtifact", selectors=[{}]), *artifacts]
    spec = {"inputsFrom": [{"name": "p"}], "inputStrategy": {"name": "Permute"}}
    assert "permutations" in rendered(teams(inputs=[{}] * 101, **spec), others).failure.message


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<< inputs.id | quote >>", f'"{UNKNOWN}"'),
        ('<< printf "%s-%s" inputs.team inputs.site >>', "red-${SITE}"),
        ("<< inputs.site | upper >>", UNKNOWN),
        ('<< inputs.site | default "eu" >>', UNKNOWN),
        ("<< inputs.site.zone >>", UNKNOWN),
        ("<< if inputs.host >>set<< end >>", "set"),
        ('<< regexFind "r." inputs.team >>', UNKNOWN),
        ("<< keys inputs | first >>", UNKNOWN),
        ('<< printf "%d" inputs.team >>', UNKNOWN),
    ],
)
def test_an_unknown_field_leaves_the_object_named(text, expected):
    result = action(text)
    assert names(result) == ["a"]
    assert result.objects[0].data["data"]["out"] == f"({expected})"


@pytest.mark.parametrize(
    "text",
    [
        "<< if inputs.site >><< end >>",
        '<< if eq inputs.host "a" >><< end >>',
        '<< if contains "1" inputs.id >><< end >>',
        '<< if eq "${SITE}" "eu" >><< end >>',
        "<< if ${ENABLED} >><< end >>",
        "<< if and inputs.site true >><< end >>",
        "<< range inputs.site >><< end >>",
        '<< range splitList "," inputs.site >><< end >>',
        "<< set inputs inputs.site 1 >>",
        '<< hasKey inputs.gone.a "b" >>',
        "<< if false >><< semverCompare >><< end >>",
        '<< define "a" >><< end >>',
        "\n<< inputs.site >>\n",
    ],
)
def test_an_unknown_structure_is_a_gap_and_no_failure(text):
    result = action(text)
    assert not result.failure and not result.objects
    assert [(gap.code, gap.subject) for gap in result.gaps] == [
        ("unsupported", "spec.resourcesTemplate")
    ]


@pytest.mark.parametrize(
    "template",
    [
        namespace("team-<< inputs.id >>"),
        namespace("<< inputs.site | lower >>"),
        namespace("a", annotations={RECONCILE: "<< inputs.site >>"}),
        namespace("a", annotations="<< inputs.site >>"),
        namespace("a", labels={PRUNE: "${KEEP}"}),
        namespace("a", namespace="<< 7 >>"),
        manifest("Kustomization", "a", {"prune": '<< eq inputs.site "eu" >>'})
        | {"apiVersion": "kustomize.toolkit.fluxcd.io/v1"},
    ],
)
def test_an_unknown_name_or_switch_is_a_gap_beside_the_other_objects(template):
    result = rendered(
        teams(template, namespace(), inputsFrom=[{"name": "p"}]), [static("p", VALUES)]
    )
    assert [each.name for each in result.objects] == ["red"]
    assert [gap.subject for gap in result.gaps] == ["spec.resources[0]"]


def test_a_variable_stays_in_a_name():
    assert names(rendered(teams(inputs=[{"team": "team-${SITE}"}]))) == ["team-${SITE}"]


def test_inputs_that_are_a_variable_are_unknown():
    result = rendered(teams(inputs="${TEAMS}"))
    assert result.gaps and not result.failure


@pytest.mark.parametrize(
    "text",
    [
        "<< range 999999999 >><< end >>",
        "<< until 999999999 >>",
        '<< repeat 999999999 "a" >>',
        '<< printf "%999999999s" "a" >>',
        '<< $s := "a" >><< range 99 >><< $s = print $s $s >><< end >>',
        "<< $l := 1 >><< range 99 >><< $l = list $l $l >><< end >><< $l >>",
        '<< set inputs "self" inputs >>',
        f"<< {'(' * 5000}1{')' * 5000} >>",
        "<< if 1 >>" * 5000,
    ],
    ids=range(9),
)
def test_endless_work_is_refused(text, monkeypatch):
    monkeypatch.setattr("prunelint.flux.resourcesets.values.STEPS", 100_000)
    result = action(text)
    assert [gap.code for gap in result.gaps] == ["limit"]
    assert not result.objects


@pytest.mark.parametrize(
    "text",
    ["<< fail inputs.team >>", "<< index inputs.gone inputs.team 1 >>", "\n<< inputs.team >>"],
)
def test_a_failure_quotes_no_value(text):
    message = action(text).failure.message
    assert message.startswith("set.yaml: in spec.resourcesTemplate of ResourceSet web/teams, ")
    assert "red" not in message


FILE = b"""\
apiVersion: fluxcd.controlplane.io/v1
kind: ResourceSet
metadata: {name: teams, namespace: web}
spec:
  commonMetadata:
    labels:
      tier: common
  inputs: [{team: red}]
  resources:
    - apiVersion: v1
      kind: Namespace
      metadata:
        name: << inputs.team >>
        labels: {tier: own, team: own}
  resourcesTemplate: |
    ---
    apiVersion: v1
    kind: Secret
    metadata:
      name: first
    ---
    apiVersion: v1
    kind: Secret
    metadata:
      name: for-<< inputs.team >>
"""


def test_objects_and_common_metadata_point_at_their_lines():
    resource = Resource.of(parse(FILE).documents[0], Place("set.yaml", "blob"))
    objects = render(declare(resource, ""), lambda *_: []).objects
    assert [locate(FILE, each.origin).number for each in objects] == [10, 17, 22]
    assert objects[0].data["metadata"]["labels"] == {"tier": "common", "team": "own"}
    places = [objects[0].place_of("metadata", "labels", key) for key in ("tier", "team")]
    assert [locate(FILE, place).number for place in places] == [7, 14]
