"""Which line an object's field, or a failure, is traced to."""

import pytest

from oracle import build_files
from prunelint.manifests.lines import locate

APP = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  paused: false
  items:
    - first
    - second
  template:
    spec:
      containers:
        - name: web
          image: web:1
        - name: proxy
          image: proxy:1
"""
CONTAINERS = ("spec", "template", "spec", "containers")
MERGE = """\
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web}
      spec:
        paused: false # again
        added:
          deep: 1
        template:
          spec:
            containers:
              - name: proxy
                args: [a]
"""
OPERATIONS = """\
patches:
  - target: {name: web}
    patch: |
      - op: replace
        path: /spec/paused
        value: true
      - op: add
        path: /spec/items/0
        value:
          deep: 1
      - {op: remove, path: /spec/template/spec/containers/0}
"""
REPLACEMENT = """\
replacements:
  - source: {name: web}
    targets:
      - select: {name: web}
        fieldPaths:
          - spec.items.0
"""
GENERATOR = """\
configMapGenerator:
  - name: vars
    envs: [vars.env]
  - name: vars
    behavior: merge
    literals:
      - C=3
"""


def built(fields, **files):
    files = {
        "kustomization.yaml": f"resources: [app.yaml]\n{fields}",
        "app.yaml": APP,
        "vars.env": "A=1\nB=2\n",
        **{f"{name}.yaml": content for name, content in files.items()},
    }

    def show(place):
        return place.path, locate(files[place.path].encode(), place).text.strip()

    return build_files(files), show


@pytest.mark.parametrize(
    ("fields", "keys", "path", "line"),
    [
        (MERGE, (), "app.yaml", "apiVersion: apps/v1"),
        (MERGE, ("metadata", "name"), "app.yaml", "name: web"),
        (MERGE, ("spec",), "app.yaml", "spec:"),
        (MERGE, ("spec", "paused"), "kustomization.yaml", "paused: false # again"),
        (MERGE, ("spec", "added"), "kustomization.yaml", "added:"),
        (MERGE, ("spec", "added", "deep"), "kustomization.yaml", "deep: 1"),
        (MERGE, (*CONTAINERS, 0, "args", 0), "kustomization.yaml", "args: [a]"),
        (MERGE, (*CONTAINERS, 0, "image"), "app.yaml", "image: proxy:1"),
        (MERGE, (*CONTAINERS, 1, "image"), "app.yaml", "image: web:1"),
        (OPERATIONS, ("spec", "paused"), "kustomization.yaml", "- op: replace"),
        (OPERATIONS, ("spec", "items", 0, "deep"), "kustomization.yaml", "deep: 1"),
        (OPERATIONS, ("spec", "items", 1), "app.yaml", "- first"),
        (OPERATIONS, (*CONTAINERS, 0, "image"), "app.yaml", "image: proxy:1"),
        (REPLACEMENT, ("spec", "items", 0), "kustomization.yaml", "- spec.items.0"),
        (REPLACEMENT, ("spec", "items", 1), "app.yaml", "- second"),
        ("namespace: a", ("metadata", "namespace"), "kustomization.yaml", "namespace: a"),
        ("namePrefix: a", ("metadata", "name"), "kustomization.yaml", "namePrefix: a"),
        ("commonLabels:\n  a: b", ("metadata", "labels", "a"), "kustomization.yaml", "a: b"),
        (GENERATOR, (), "kustomization.yaml", "- name: vars"),
        (GENERATOR, ("data", "B"), "vars.env", "B=2"),
        (GENERATOR, ("data", "C"), "kustomization.yaml", "- C=3"),
    ],
)
def test_a_field_is_traced_to_what_last_set_it(fields, keys, path, line):
    build, show = built(fields)

    assert show(build.resources[-1].place_of(*keys)) == (path, line)


def test_a_patch_file_is_traced_to_its_own_document():
    patch = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {paused: %s}}"
    build, show = built("patches: [{path: p.yaml}]", p=f"{patch % 1}\n---\n{patch % 2}")

    assert show(build.resources[0].place_of("spec", "paused")) == ("p.yaml", patch % 2)


def test_other_data_keeps_the_places_and_the_generated_name():
    generated = built(GENERATOR)[0].resources[-1]

    renamed = generated.with_data({**generated.data, "metadata": {"name": f"x{generated.name}"}})

    assert (generated.generated_name, renamed.generated_name) == ("vars", "xvars")
    assert renamed.place_of("data", "B") == generated.place_of("data", "B")


@pytest.mark.parametrize(
    ("fields", "path", "line"),
    [
        ("bases:\n- gone.yaml\n", "kustomization.yaml", "- gone.yaml"),
        ("bases: [broken.yaml]", "broken.yaml", "b: c: d"),
        (OPERATIONS.replace("items/0", "gone/0"), "kustomization.yaml", "- op: add"),
        (MERGE.replace("added", "items"), "kustomization.yaml", "items:"),
        ("images:\n- name: a\n  newTag: 1.2\n", "kustomization.yaml", "newTag: 1.2"),
    ],
)
def test_a_failure_is_traced_to_its_cause(fields, path, line):
    build, show = built(fields, broken="a: 1\nb: c: d\n")

    assert show(build.failure.place) == (path, line)
    assert build.failure.message.startswith(path)
