"""A chart, its name and its values come from an author who is not trusted."""

import json

import pytest

from prunelint.charts import bounds
from prunelint.charts.renderer import Capabilities, Renderer
from prunelint.errors import InputError
from prunelint.files import SYMLINK
from releases import (
    archive_of,
    chart_files,
    from_oci_repository,
    from_repository,
    inputs_of,
    manifest,
    names,
)
from trees import tree_of

NAMED_BY_A_FILE = manifest('a{{ .Files.Get "link" }}')


def of_template(template):
    return inputs_of({"values": {"password": "hunter2"}}, files=chart_files(template))


def test_without_helm_the_error_says_how_to_get_it():
    with pytest.raises(InputError, match=r"Install Helm 3\.16"):
        Renderer(program="no-such-helm")


def test_an_old_helm_is_an_error_and_not_a_failed_chart(tmp_path):
    old = tmp_path / "helm"
    old.write_text('#!/bin/sh\n[ "$1" = version ] && echo v3.15.4+gfa9efb0\n')
    old.chmod(0o755)
    with Renderer(program=str(old)) as renderer, pytest.raises(InputError, match=r"v3\.15"):
        renderer.render(inputs_of(), Capabilities(), ())


def test_a_schema_fetches_nothing(render, server):
    schema = {"values.schema.json": json.dumps({"$ref": f"{server.url}/schema.json"})}
    assert names(render(inputs_of(files=chart_files(None, schema)))) == ["shop-1.0.0"]
    assert not server.asked


def test_a_dependency_is_not_fetched_from_a_new_host(render, server):
    wanted = f"dependencies: [{{name: far, version: 1.0.0, repository: '{server.url}'}}]"
    assert render(inputs_of(files=chart_files(about=wanted))).code == "host-refused"
    assert not server.asked


@pytest.mark.parametrize(
    "inputs",
    [
        inputs_of({"releaseName": "--post-renderer=./program"}),
        inputs_of({"releaseName": "shop", "targetNamespace": "--debug"}),
        from_repository("https://a.test", name="--untar"),
        from_repository("https://a.test", name="../shop"),
        from_repository("https://a.test", "1.0.0/../../shop"),
        from_repository("https://a.test", "--devel"),
        from_repository("https://a.test\\@b.test"),
        from_repository("https://user:hunter2@a.test"),
        from_repository("s3://a.test"),
        from_oci_repository("oci://a.test/shop", tag="../x"),
        from_oci_repository("oci://a.test/shop", digest="../x"),
    ],
)
def test_a_name_can_be_neither_an_option_nor_a_path(render, inputs):
    found = render(inputs)
    assert found.code == "invalid"
    assert "hunter2" not in found.message


def test_links_are_left_out(render, cache, tmp_path):
    (tmp_path / "private").write_text("hunter2")
    files = chart_files(NAMED_BY_A_FILE)
    (cache / "shop-1.0.0.tgz").write_bytes(archive_of(files, {"chart/link": tmp_path / "private"}))
    assert names(render(from_repository("https://a.test"))) == ["a"]
    assert names(render(inputs_of(tree=tree_of(files).changed({"chart/link": SYMLINK})))) == ["a"]


@pytest.mark.parametrize("start", ["", "../../../../../../.."])
def test_an_archive_writes_nothing_outside_its_folder(render, cache, tmp_path, start):
    archive = archive_of(chart_files(None, {f"{start}{tmp_path}/escaped": "x"}))
    (cache / "shop-1.0.0.tgz").write_bytes(archive)
    assert render(from_repository("https://a.test")).code == "invalid"
    assert not (tmp_path / "escaped").exists()


def test_a_damaged_archive_is_a_reason(render, cache):
    (cache / "shop-1.0.0.tgz").write_bytes(archive_of(chart_files())[:60])
    assert "damaged" in render(from_repository("https://a.test")).message


def test_the_archive_of_a_subchart_is_bounded_too(render, monkeypatch):
    monkeypatch.setattr(bounds, "UNPACKED_BYTES", 2**20)
    large = archive_of(chart_files(None, {"zeros": bytes(2**21)}))
    assert render(inputs_of(files=chart_files(None, {"charts/a.tgz": large}))).code == "limit"


ENDLESS = "{{ range until 99999 }}{{ range until 99999 }}{{ end }}{{ end }}"


@pytest.mark.parametrize(
    ("bound", "value", "template", "said"),
    [
        ("RENDER_SECONDS", 0.3, ENDLESS, "time limit"),
        ("MEMORY_BYTES", 2**27, '{{ repeat 400000000 "x" | len }}', "memory"),
        ("OUTPUT_BYTES", 2**16, manifest("a", rest='b: {{ repeat 200000 "x" }}'), "renders to"),
    ],
    ids=["time", "memory", "output"],
)
def test_helm_is_bounded(render, monkeypatch, bound, value, template, said):
    monkeypatch.setattr(bounds, bound, value)
    found = render(of_template(template))
    assert found.code == "limit"
    assert said in found.message


def test_claims_are_bounded(render):
    spec = "spec: {replicas: 2000000000, volumeClaimTemplates: [{metadata: {name: a}}]}"
    template = manifest("a", "StatefulSet", rest=spec, api_version="apps/v1")
    assert render(of_template(template)).code == "limit"


def test_a_template_resolves_no_host(render):
    assert names(render(of_template(manifest('a{{ getHostByName "localhost" }}')))) == ["a"]


def test_rendering_ignores_the_users_helm_settings(render, monkeypatch):
    monkeypatch.setenv("HELM_DEBUG", "true")  # with which Helm prints what does not parse
    monkeypatch.setenv("HELM_DRIVER", "no-such-driver")
    assert names(render(inputs_of())) == ["shop-1.0.0"]


@pytest.mark.parametrize("template", ["{{ fail .Values.password }}", "a: *{{ .Values.password }}"])
def test_helms_error_is_never_passed_on(render, capfd, template):
    found = render(of_template(template))
    assert found.code == "render-failed"
    assert "hunter2" not in repr(found) + "".join(capfd.readouterr())
