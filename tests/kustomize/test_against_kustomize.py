from pathlib import Path

import pytest
import yaml

from oracle import compare
from overlays import overlay_tree

HERE = Path(__file__).parent
CASES = yaml.load((HERE / "cases.yaml").read_bytes(), yaml.CSafeLoader)


@pytest.mark.parametrize("name", CASES)
def test_written_case_builds_as_kustomize_builds_it(name, tmp_path):
    fields = {"resources": ["app.yaml"], **CASES[name]}
    code = fields.pop("fails", None)
    files = {"app.yaml": (HERE / "app.yaml").read_text(), "kustomization.yaml": fields}
    files.update(fields.pop("files", {}))
    for path, content in files.items():
        if not isinstance(content, str | bytes):
            files[path] = yaml.safe_dump(content)

    built = compare(files, tmp_path)

    assert (built.failure and built.failure.code) == code
    assert built.gaps == ()


@pytest.mark.parametrize("seed", range(60))
def test_generated_overlays_build_as_kustomize_builds_them(seed, tmp_path):
    assert compare(overlay_tree(seed), tmp_path, "top").gaps == ()
