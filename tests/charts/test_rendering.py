"""The objects that real Helm renders from a chart in Git."""

import json

from programs import program
from prunelint.charts.renderer import Capabilities, Renderer
from prunelint.model.release_objects import POLICY, Role, annotation
from releases import archive_of, chart_files, from_repository, inputs_of, manifest, names

CRD = manifest(
    "queues.shop.test",
    "CustomResourceDefinition",
    rest="spec: {group: shop.test, scope: Cluster, names: {kind: Queue}}",
    api_version="apiextensions.k8s.io/v1",
)
STATEFUL_SET = """spec:
  replicas: 2
  ordinals: {start: 1}
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}
  volumeClaimTemplates: [{metadata: {name: data}}]"""
HOOK = "helm.sh/hook: 'pre-install, pre-upgrade', helm.sh/hook-delete-policy: hook-succeeded"
NAMED_BY_VALUES = manifest('{{ .Values.a | default "no-a" }}-{{ .Values.b | default "no-b" }}')


def test_objects_come_with_their_roles_claims_and_namespaces(render):
    template = (
        manifest("{{ .Release.Name }}", "StatefulSet", rest=STATEFUL_SET, api_version="apps/v1")
        + manifest("kept", "Secret", "helm.sh/resource-policy: keep", "stringData: {a: hunter2}")
        + manifest("migrate", "Pod", HOOK)
        + manifest("orders", "Queue", api_version="shop.test/v1")
        + "---\nkind: List\napiVersion: v1\n"
        + "items: [{apiVersion: v1, kind: Service, metadata: {name: far, namespace: far}}]"
    )
    # A file that was itself made by Helm.
    crds = {"crds/all.yaml": CRD.replace("---\n", "---\n# Source: shop/templates/crd.yaml\n")}
    found = render(inputs_of({"targetNamespace": "db"}, files=chart_files(template, crds)))
    objects = {each.key.id.qualified_name: each for each in found.objects}
    assert {name: each.role for name, each in objects.items()} == {
        "queues.shop.test": Role.CRD_FOLDER,
        "db/migrate": Role.HOOK,
        **dict.fromkeys(["db/db-shop", "db/kept", "orders", "far/far"], Role.TEMPLATE),
    }
    stateful_set, hook = objects["db/db-shop"], objects["db/migrate"]
    assert [key.id.name for key in stateful_set.claims] == ["data-db-shop-1", "data-db-shop-2"]
    assert hook.declared.at("metadata", "name").path == "release.yaml"
    assert (found.version, found.doubts) == ("1.0.0", ())
    assert "hunter2" not in repr(found)


def test_a_subchart_called_crds_has_both_templates_and_a_crds_folder(render):
    subchart = archive_of(chart_files(None, {"crds/a.yaml": f"\ufeff{CRD}"}, name="crds"))
    files = chart_files("", {"charts/crds-1.0.0.tgz": subchart})
    roles = {each.key.id.name: each.role for each in render(inputs_of(files=files)).objects}
    assert roles == {"queues.shop.test": Role.CRD_FOLDER, "crds-1.0.0": Role.TEMPLATE}
    assert names(render(inputs_of({"install": {"crds": "Skip"}}, files=files))) == ["crds-1.0.0"]


def test_values_and_versions_reach_the_chart(render):
    has = '{{ .Capabilities.APIVersions.Has "a.test/v1%s" }}'
    name = "v{{ .Capabilities.KubeVersion.Minor }}-" + has % "" + has % "/A"
    files = chart_files(manifest(name + "-{{ .Values.a | b64enc }}"))
    inputs = inputs_of({"values": {"a": "\U0001f600\x85"}}, files=files)
    cluster = Capabilities("1.29", frozenset({"a.test/v1/A", "--debug"}))
    assert names(render(inputs, cluster=cluster)) == ["v29-truetrue-8J+YgMKF"]


def test_values_files_replace_the_defaults(render, cache):
    files = chart_files(NAMED_BY_VALUES, {"values.yaml": "a: default", "prod.yaml": "b: prod"})
    local = inputs_of(files=files, template={"valuesFiles": ["./chart/prod.yaml"]})
    assert names(render(local)) == ["no-a-prod"]
    (cache / "shop-1.0.0.tgz").write_bytes(archive_of(files))
    both = {"valuesFiles": ["values.yaml", "prod.yaml"]}
    assert names(render(from_repository("https://a.test", template=both))) == ["default-prod"]


def test_dependencies_come_from_the_source_and_the_cache(render, cache):
    wanted = [
        {"name": "near", "version": "1.0.0", "repository": "file://../near"},
        {"name": "far", "version": "2.x", "repository": "https://a.test"},
    ]
    lock = json.dumps({"dependencies": [wanted[0], {**wanted[1], "version": "2.0.0"}]})
    files = chart_files("", {"Chart.lock": lock}, about=f"dependencies: {json.dumps(wanted)}")
    for version in ("2.0.0", "2.1.0"):
        archive = archive_of(chart_files(name="far", version=version))
        (cache / f"far-{version}.tgz").write_bytes(archive)
    inputs = inputs_of(files=files | chart_files(name="near", folder="near"))
    assert names(render(inputs)) == ["far-2.0.0", "near-1.0.0"]


def patching(*patches):
    return {"postRenderers": [{"kustomize": {"patches": [each]}} for each in patches]}


def test_post_renderers_apply_in_order_and_then_common_metadata(render):
    rename = "- {op: replace, path: /metadata/name, value: b}"
    spec = patching(
        {"target": {"name": "a|hook"}, "patch": rename},
        {"patch": manifest("b", annotations="helm.sh/resource-policy: patched, own: x")},
        {"patch": manifest("gone", rest="$patch: delete")},
    )
    spec["commonMetadata"] = {"annotations": {"helm.sh/resource-policy": "keep"}}
    files = chart_files(manifest("a") + manifest("gone") + manifest("hook", "Pod", HOOK))
    hook, renamed = render(inputs_of(spec, files=files)).objects
    assert (hook.key.id.name, annotation(hook.declared, POLICY)) == ("hook", "")
    assert (renamed.key.id.name, annotation(renamed.declared, POLICY)) == ("b", "keep")
    assert renamed.declared.written_markers("own")
    newer = Capabilities(post_renders_hooks=True)
    assert names(render(inputs_of(spec, files=files), cluster=newer)) == ["b", "b"]


def test_a_patch_that_does_not_apply_is_a_reason(render):
    found = render(inputs_of(patching({"patch": manifest("absent")})))
    assert (found.code, found.message.split(" does")[0]) == ("render-failed", "post-renderer 1")


def test_a_lookup_is_a_doubt(render):
    template = '{{ if not (lookup "v1" "Secret" "a" "b") }}\n' + manifest("made") + "{{ end }}"
    found = render(inputs_of(files=chart_files(template)))
    assert names(found) == ["made"]
    assert "lookup" in found.doubts[0]


def test_random_names_show_in_a_second_rendering(cache):
    files = chart_files(manifest("fixed") + manifest("job-{{ randAlpha 12 | lower }}"))
    inputs = inputs_of(files=files)
    with Renderer(cache, program=program("helm")) as renderer:
        first = renderer.render(inputs, Capabilities(), ())
        assert renderer.render(inputs, Capabilities(), ()).keys == first.keys
        (random,) = first.keys - renderer.render(inputs, Capabilities(), (), attempt=2).keys
    assert random.id.name.startswith("job-")


def test_each_release_costs_one_process_and_gets_its_own_files(cache, tmp_path):
    counting = tmp_path / "helm"
    counting.write_text(f'#!/bin/sh\necho $1 >>{tmp_path}/calls\nexec {program("helm")} "$@"\n')
    counting.chmod(0o755)
    releases = [inputs_of(files=chart_files(manifest(name))) for name in "abc"]
    assert len(set(releases)) == 1
    with Renderer(cache, program=str(counting)) as renderer:
        found = renderer.render_all(releases, Capabilities(), ())
    assert list(map(names, found)) == [["a"], ["b"], ["c"]]
    assert (tmp_path / "calls").read_text().split() == ["template"] * 3
    assert not list(cache.iterdir())
