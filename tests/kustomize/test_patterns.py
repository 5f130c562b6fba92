"""Regular expressions in a patch's target select what the real kustomize selects."""

import json

import pytest

from oracle import build_files, compare

NAMES = ["web", "Web-1", "web-12", "a.b", "${app}", "a&b", "a[b", "é", "a<b", "a-b", "aaa"]
VALID = [
    *(r"web-\d{2}", r"(?i)WEB(-[[:digit:]]+)?", r"\w+", r"\pL", r"\p{^Latin}.*", r"\${app}"),
    *(r"${app}", r"\Qa.b\E", r"a[[&&]b", r"a[+--]b", r"a\<b", r"\141{3}", r"[^\W\d]+", r"a[].]b"),
    *(r"(?P<n>a)(?P<n>a)a", r".*\b1", r"a{,3}|a{2,}?", r"a[\w-.]b", r"\w{1,1000}"),
    *(r"[$][{]app[}]", r"\$\{app\}", r"a[.]b", r"a\.b"),
]
INVALID = [r"a**", r"a{1001}", r"(a)\1", r"(?=a)a", r"(?x)a", r"[b-a]", r"[a", r"\u0061", "a("]


def files_of(patterns):
    objects = [{"apiVersion": "v1", "kind": "Thing", "metadata": {"name": n}} for n in NAMES]
    patches = [
        {"target": {"name": each}, "patch": f"- {{op: add, path: /p{number}, value: 1}}"}
        for number, each in enumerate(patterns)
    ]
    return {
        "kustomization.yaml": json.dumps({"resources": ["a.yaml"], "patches": patches}),
        "a.yaml": "\n---\n".join(map(json.dumps, objects)),
    }


def test_each_pattern_selects_the_same_objects(tmp_path):
    assert compare(files_of(VALID), tmp_path).failure is None


@pytest.mark.parametrize("pattern", INVALID)
def test_what_go_refuses_fails_the_build(pattern, tmp_path):
    assert compare(files_of([pattern]), tmp_path).failure.code == "invalid-selector"


def test_a_pattern_that_expands_without_bound_is_refused():
    assert build_files(files_of(["((a{999}){999}){999}"])).failure.code == "invalid-selector"
