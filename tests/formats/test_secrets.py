"""A secret that is written in the wrong place is in no report."""

import json
import random

import pytest
import yaml

from prunelint.manifests.excerpts import excerpt
from prunelint.manifests.place import Place
from prunelint.report.formats import FORMATS, render
from prunelint.report.saved import load
from prunelint.urls import without_credentials

MARKER = "swordfish"
# A bare word is left out: where a directory or a name belongs, it is one.
VALUES = [
    f"PASSWORD={MARKER}",
    f"password: {MARKER}",
    f"kind: Secret\nstringData: {{key: {MARKER}}}\n",
    f'{{"token": "{MARKER}"}}',
    f"/etc/a {MARKER}",
    f"ghp_{MARKER}0123456789abcdefghij",
    f"postgres://me:{MARKER}@db/shop",
]
URLS = [
    f"https://me:{MARKER}@git.example.com/a",
    f"https://{MARKER}@git.example.com/a",
    f"https://me:p@{MARKER}@git.example.com/a",
    f"https://me:p/{MARKER}@git.example.com/a",
    f"https://me:12/{MARKER}@git.example.com/a",
    f"https://me:p?{MARKER}@git.example.com/a",
    f"https://me:p {MARKER}@git.example.com/a",
    f"https://me:{MARKER}",
    f"https://git.example.com/a?private_token={MARKER}",
    f"https://git.example.com/a?ref=v1&sig={MARKER}",
    f"https://me:p@git.example.com/a?mail=a@b&sig={MARKER}",
    f"https://git.example.com/a#{MARKER}",
    f"git::https://me:{MARKER}@git.example.com/a",
    f"github.com/a/b?token={MARKER}",
    f"me:{MARKER}@git.example.com:a/b",
]
CONFIG_MAP = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}}


def wrong_files(text):
    """Kustomization files, each with the text in one place."""
    for field in ("resources", "components", "patchesStrategicMerge", "configurations", "crds"):
        yield {field: [text]}
    yield {"transformers": [text]}
    yield {"patches": [{"path": text}]}
    yield {"patches": [{"patch": yaml.safe_dump({**CONFIG_MAP, "metadata": {"name": text}})}]}
    yield {"replicas": [{"name": text, "count": 1}]}
    yield {"vars": [{"name": text}]}
    yield {"replacements": [{"path": text}]}
    yield {"replacements": [{"source": {"name": "a", "fieldPath": text}, "targets": []}]}
    yield {"openapi": {"path": text}}
    yield {"commonLabels": {text: []}}
    yield {text: "a"}


def wrong_generators():
    for text in (MARKER, f"key={MARKER}", f"a=b={MARKER}", f"/{MARKER}"):
        yield {"secretGenerator": [{"name": "s", "envs": [text]}]}
        yield {"secretGenerator": [{"name": "s", "files": [text]}]}
    yield {"secretGenerator": [{"name": "s", "literals": [MARKER]}]}
    yield {"secretGenerator": [{"name": "s", "envs": ["lines.env"]}]}


def flux_kustomization(name, **spec):
    return {"$from": "clusters/prod/web.yaml", "metadata": {"name": name}, "spec": spec}


def test_a_misplaced_secret_is_in_no_format(make_fleet, tmp_path):
    choose = random.Random(1)
    files = [each for text in choose.sample(VALUES, 2) for each in wrong_files(text)]
    files += [choose.choice(list(wrong_files(text))) for text in VALUES + URLS]
    files += [*wrong_generators(), *({"resources": [url]} for url in URLS)]
    specs = [{"path": text} for text in VALUES] + [{"components": [text]} for text in VALUES]
    specs += [{"sourceRef": {"name": f"source{n}"}} for n in range(len(URLS))]
    before, after = {}, {}
    for n in range(len(files) + len(specs)):
        before[f"clusters/prod/app{n}.yaml"] = flux_kustomization(f"app{n}", path=f"apps/{n}")
        before[f"apps/{n}/a.yaml"] = [
            {**CONFIG_MAP, "metadata": {"name": "a", "namespace": f"n{n}"}}
        ]
    for n, fields in enumerate(files):
        after[f"apps/{n}/a.yaml"] = None
        after[f"apps/{n}/kustomization.yaml"] = {"resources": ["base"]}
        after[f"apps/{n}/base/kustomization.yaml"] = [{"resources": ["a.yaml"], **fields}]
        after[f"apps/{n}/base/a.yaml"] = [
            {**CONFIG_MAP, "metadata": {"name": "a", "namespace": "b"}}
        ]
        after[f"apps/{n}/base/lines.env"] = f"KEY=a\n{MARKER}\n{MARKER}\n"
    for n, spec in enumerate(specs, start=len(files)):
        after[f"clusters/prod/app{n}.yaml"] = {"spec": spec}
    after["clusters/prod/sources.yaml"] = [
        {
            "apiVersion": "source.toolkit.fluxcd.io/v1",
            "kind": "GitRepository",
            "metadata": {"name": f"source{n}", "namespace": "flux-system"},
            "spec": {"url": url},
        }
        for n, url in enumerate(URLS)
        if url.startswith("https:")
    ]
    fleet = make_fleet(before)
    fleet.commit(after)

    (tmp_path / "report.json").write_text(fleet.call("base..HEAD", "--format", "json").stdout)
    report = load(tmp_path / "report.json")
    assert len(report.findings) >= len(files)
    outputs = [render(report, name) for name in FORMATS]
    outputs.append(json.dumps(fleet.report("tree"), indent=1))
    assert [line for text in outputs for line in text.split("\n") if MARKER in line] == []


@pytest.mark.parametrize("url", URLS)
def test_a_url_loses_all_that_may_be_a_credential(url):
    assert MARKER not in without_credentials(url)


@pytest.mark.parametrize(
    "url",
    [
        "https://git.example.com:8443/shop/fleet.git",
        "https://[::1]:6443",
        "http://gitea/shop/fleet",
        "git@git.example.com:shop/fleet",
        "github.com/shop/fleet//base",
        "https://cdn.example.com/package@1.2/crds.yaml",
        "oci://${REGISTRY}:${PORT}/shop/fleet",
    ],
)
def test_a_url_without_credentials_is_kept(url):
    assert without_credentials(url) == url


@pytest.mark.parametrize(
    ("line", "keys", "shown"),
    [
        (f"  prune: false # {MARKER}", ("spec", "prune"), "  prune: false"),
        (f"    password: {MARKER}${{UNSET}}", ("spec", "values", "password"), None),
        (f"  - {MARKER}", ("secretGenerator", 0, "envs", 0), None),
        ("  - app.env", ("secretGenerator", 0, "envs", 0), "  - app.env"),
        (f"  name: {MARKER}", ("stringData", "name"), None),
        (f"- {URLS[0]}", ("resources", 0), "- https://git.example.com/a"),
        ("resources: [a.yaml, ../b]", ("resources", 1), "resources: [a.yaml, ../b]"),
    ],
)
def test_an_excerpt_has_only_what_is_known_to_be_safe(line, keys, shown):
    assert excerpt(line, Place("a.yaml", "", keys=keys)) == shown
