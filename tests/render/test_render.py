"""What the flux program cannot show: the controller's own checks, unknowns, places and reuse."""

import pytest

from flux_oracle import kustomization, manifest, render_in, tree_with
from prunelint.files import SUBMODULE, SYMLINK
from prunelint.flux.builds.render import Options, render
from prunelint.flux.postbuild.expand import Variables
from prunelint.flux.sources.artifact import assembled, sparse
from prunelint.flux.sources.copies import Copy

A = manifest("a")
MARKER = "kustomize.toolkit.fluxcd.io/prune"
ENCRYPTED = manifest("token", "Secret", data={"a": "ENC[x]"}, sops={"mac": "ENC[y]"})
PARTIAL = Variables({"KNOWN": "k"}, complete=False)


def rendered(data, variables=None, options=(), **spec):
    tree = tree_with({"app/a.yaml": data})
    return render_in(tree, kustomization(**spec), variables, **dict.fromkeys(options, True))


def spec_after(spec, variables):
    built = rendered(manifest("a", spec=spec), variables, ["strict_substitution"])
    assert built.failure is None
    return built.resources[0].data["spec"]


def written_at(place):
    return place.path, *place.keys


def test_a_root_that_git_does_not_declare_has_no_spec():
    built = render(tree_with({"a.yaml": A, "b.yaml": ENCRYPTED}), "", None, None, Options())
    assert [each.name for each in built.resources] == ["a", "token"]


def test_a_missing_path_is_blamed_on_the_spec():
    failure = rendered(A, path="./gone").failure
    assert failure.message == "gone does not exist"
    assert written_at(failure.place) == ("ks.yaml", "spec", "path")


def test_a_source_that_lacks_a_directory_of_its_own_fails_every_path():
    tree = sparse(tree_with({"app/a.yaml": A}), ("app", "gone"))
    assert "no artifact" in render_in(tree, kustomization()).failure.message


def test_a_scan_leaves_out_symlinks_and_reports_submodules():
    tree = tree_with({"app/a.yaml": A}).changed({"app/b.yaml": SYMLINK, "app/vendor": SUBMODULE})
    built = render_in(tree, kustomization())
    assert [each.name for each in built.resources] == ["a"]
    assert [(gap.code, gap.subject, gap.affects_others) for gap in built.gaps] == [
        ("unreadable", "app/vendor", False)
    ]
    within = render_in(tree, kustomization(path="app/vendor/deploy"))
    assert (within.failure, within.gaps[0].code) == (None, "unreadable")


def test_a_directory_shared_with_a_foreign_source_is_built_in_part():
    copies = [Copy(None, "base/**", "app/"), Copy(tree_with({"a.yaml": A}), "a.yaml", "app/")]
    built = render_in(assembled(copies), kustomization())
    assert [each.name for each in built.resources] == ["a"]
    assert [gap.affects_others for gap in built.gaps] == [True]


@pytest.mark.parametrize(
    ("files", "option", "other"),
    [
        ({"app/README.md": ""}, "empty_directory_fails", "empty_file_fails"),
        ({"app/kustomization.yaml": "resources: []"}, "empty_file_fails", "empty_directory_fails"),
    ],
)
def test_some_releases_refuse_to_build_nothing(files, option, other):
    tree = tree_with(files)
    assert render_in(tree, kustomization(), **{option: True}).failure.code == "empty-build"
    assert render_in(tree, kustomization(), **{other: True}).failure is None
    assert render_in(tree, kustomization(targetNamespace="x"), **{option: True}).failure is None


@pytest.mark.parametrize(
    ("url", "fails"),
    [("https://example.com/a/b//c?ref=v1", True), ("https://example.com/a/b.yaml", False)],
)
def test_no_remote_bases_refuses_a_clone_but_not_a_file(url, fails):
    tree = tree_with({"app/kustomization.yaml": {"resources": [url]}})
    assert render_in(tree, kustomization()).failure is None
    assert bool(render_in(tree, kustomization(), no_remote_bases=True).failure) == fails


def test_an_early_release_builds_what_a_later_one_refuses():
    tree = tree_with({"app/a.yaml": A, "app/sub/kustomization.yaml": "resources:"})
    code = render_in(tree, kustomization()).failure.code
    (built,) = render_in(tree, kustomization(), tolerated=frozenset({code})).resources
    assert built.data == A


def test_an_object_needs_an_api_version():
    assert rendered({"kind": "X", "metadata": {"name": "a"}}).failure.code == "not-an-object"


def test_the_old_patch_fields_count_only_in_the_beta_apis():
    rename = [{"op": "replace", "path": "/metadata/name", "value": "b"}]
    spec = {
        "patchesStrategicMerge": [{**A, "data": {"k": "v"}}],
        "patchesJson6902": [{"target": {"kind": "ConfigMap", "name": "a"}, "patch": rename}],
    }
    (patched,) = rendered(A, api_version="v1beta2", **spec).resources
    assert patched.data == manifest("b", data={"k": "v"})
    place = patched.place_of("data", "k")
    assert written_at(place) == ("ks.yaml", "spec", "patchesStrategicMerge", 0, "data", "k")
    assert rendered(A, **spec).resources[0].data == A


def test_an_encrypted_secret_needs_decryption():
    assert rendered(ENCRYPTED).failure.code == "undecrypted-secret"
    assert rendered(ENCRYPTED, decryption={"provider": "sops"}).resources[0].name == "token"


def test_an_encrypted_name_is_a_gap():
    built = rendered(manifest("ENC[x]", sops={"mac": "ENC[y]"}), decryption={"provider": "sops"})
    assert (built.resources, built.gaps[0].code) == ((), "encrypted-input")


def test_what_the_spec_sets_is_found_in_the_spec():
    patch = {"target": {"kind": "ConfigMap"}, "patch": "- {op: add, path: /spec, value: x}"}
    common = {"annotations": {MARKER: "disabled"}}
    (built,) = rendered(A, patches=[patch], commonMetadata=common).resources
    marker = built.place_of("metadata", "annotations", MARKER)
    assert written_at(marker) == ("ks.yaml", "spec", "commonMetadata", "annotations", MARKER)
    assert written_at(built.place_of("spec"))[:5] == ("ks.yaml", "spec", "patches", 0, "patch")
    assert written_at(built.place_of("metadata", "name")) == ("app/a.yaml", "metadata", "name")


def test_an_unknown_variable_stays_and_takes_its_default_outside_an_identity():
    data = manifest("${KNOWN}-${X:=d}-${Y^^}", metadata={"namespace": "${X:=d}"})
    assert rendered(data, PARTIAL).resources[0].label == "ConfigMap ${X}/k-${X}-${Y}"
    spec = {"a": "${X:=false}", "b": "${X}", "c": "${KNOWN/k/${X}}"}
    assert spec_after(spec, PARTIAL) == {"a": False, "b": "${X}", "c": "${KNOWN}"}


def test_an_unknown_variable_causes_no_failure():
    assert spec_after(["${LIST}"], Variables({"LIST": "[${X}]"}, complete=False)) == ["[${X}]"]
    tree = tree_with({"app/a.yaml": manifest("${X:0:1}"), "app/b.yaml": manifest("${X:1}")})
    assert render_in(tree, kustomization(), PARTIAL).failure is None


def test_a_malformed_expression_fails_only_if_there_is_surely_a_variable():
    assert rendered(manifest("${a.b}"), PARTIAL).failure.code == "substitution"
    assert rendered(manifest("${a.b}"), Variables({}, complete=False)).failure is None


def test_what_the_parent_could_not_fill_in_stays_unknown():
    variables = Variables({"FROM_PARENT": "${X}"}, complete=True)
    patch = {"target": {"kind": "ConfigMap"}, "patch": "- {op: add, path: /spec, value: '${Y}'}"}
    data = manifest("${FROM_PARENT}-${FROM_PARENT:0:3}")
    (built,) = rendered(data, variables, ["strict_substitution"], patches=[patch]).resources
    assert (built.name, built.data["spec"]) == ("${X}-${FROM_PARENT}", "${Y}")


def test_a_secret_variable_is_never_used():
    variables = Variables({"S": "hunter2"}, complete=True, secret=frozenset({"S"}))
    assert spec_after(["${S}", "${S:=d}", "${#S}", "${X:=${S}}"], variables) == ["${S}"] * 4


def test_a_failure_has_a_place_and_quotes_no_value():
    failure = rendered(manifest("a", spec=["${V}"]), Variables({"V": "[hunter2"}, True)).failure
    assert written_at(failure.place) == ("app/a.yaml", "spec", 0)
    secret = manifest("a", "Secret", stringData={"password": "x${hunter2}"})
    other = rendered(secret, Variables({"V": ""}, True), ["strict_substitution"]).failure
    assert "hunter2" not in failure.message + other.message
    assert other.place.keys == ("kind",)


def test_defaults_are_filled_in_without_variables_if_the_spec_says_always():
    built = rendered(manifest("${X:=a}"), postBuild={"substituteStrategy": "Always"})
    assert built.resources[0].name == "a"


def test_an_expression_that_runs_on_is_a_gap():
    built = rendered(manifest("a", spec=["${X/y}", "${a.b}"]), PARTIAL)
    assert (built.failure, built.gaps[0].code) == (None, "unsupported")


def test_growth_is_bounded_across_a_build():
    built = rendered(manifest("a", spec=["${V}"] * 100), Variables({"V": "v" * 2**20}, True))
    assert [(gap.code, gap.affects_others) for gap in built.gaps] == [("limit", True)]


def test_clusters_share_what_their_variables_do_not_change():
    data = manifest("${V}", spec={"big": {"a": "$"}, "v": "${V}"})
    tree = tree_with({"app/a.yaml": data, "app/b.yaml": manifest("b")})
    one, two = (
        render_in(tree, kustomization(), Variables({"V": value}, True)).resources for value in "xz"
    )
    assert (one[0].name, two[0].name) == ("x", "z")
    assert one[0].data["spec"]["big"] is two[0].data["spec"]["big"]
    assert one[1] is two[1]


def test_builds_that_differ_only_in_the_patches_of_their_spec_do_not_see_each_other():
    def adding(key):
        return [{"patch": f"- {{op: add, path: /spec/{key}, value: x}}", "target": {"name": "a"}}]

    listing = {"resources": ["a.yaml"], "patches": adding("own"), "namePrefix": "new-"}
    tree = tree_with({"app/a.yaml": manifest("a", spec={}), "app/kustomization.yaml": listing})
    for key in ("first", "second"):
        (built,) = render_in(tree, kustomization(patches=adding(key))).resources
        assert (built.name, list(built.data["spec"])) == ("new-a", ["own", key])
