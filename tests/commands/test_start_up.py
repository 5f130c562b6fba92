"""What a check imports. Start-up is most of the time that a hook takes."""

import re

import pytest

from fleet import DROP_SERVICE

# Only an option, another command or a finding has a use for these.
OPTIONAL = r"""
    kubernetes | urllib3 | ruamel | pydantic_core | tarfile | ssl | difflib | concurrent
    | prunelint\.(charts|cluster|edits|forge|network)
    | prunelint\.analysis\.(audit|fix|history|live|remedy\.(?!subject)\w+|setup|tree|why)
    | prunelint\.analysis\.releases\.(charts|rendering)
    | prunelint\.analysis\.tenancy\.(belongings|privacy|team)
    | prunelint\.flux\.resourcesets
"""
ANALYSIS = r"""
    prunelint_rules\.\w+ | prunelint\.(findings|plan) | prunelint\.flux\.(builds|postbuild)
    | prunelint\.kustomize\.(accumulate|file|patches) | prunelint\.model\.(inventory|state)
"""


def imported(fleet, pattern, *args):
    """The modules that a check imports and that match, or are in a package that does."""
    done = fleet.run("check", "HEAD", *args, env={"PYTHONVERBOSE": "1"})
    modules = re.findall(r"^import '([\w.]+)'", done.stderr, re.MULTILINE)
    assert done.returncode == 0
    assert "prunelint.cli.check" in modules
    return [name for name in modules if re.match(rf"(?x)({pattern})(\.|$)", name)]


@pytest.mark.parametrize("format_name", ["text", "json"])
def test_a_change_that_reaches_no_build_imports_no_builder(make_fleet, format_name):
    fleet = make_fleet()
    fleet.commit({"README.md": "About\n"})
    assert imported(fleet, f"{OPTIONAL}|{ANALYSIS}", "--format", format_name) == []


def test_a_check_that_passes_imports_no_feature_that_it_does_not_use(make_fleet):
    fleet = make_fleet()
    fleet.commit(DROP_SERVICE)
    assert imported(fleet, OPTIONAL) == []


def test_a_report_without_builds_lists_clusters_thresholds_and_stale_allowances(make_fleet):
    settings = {
        "clusters": [{"path": "clusters/prod", "fail-on": "never", "kubernetes-version": "1.33"}],
        "allow": [{"rule": "prune-disabled", "reason": "Old", "expires": "2020-01-01"}],
    }
    fleet = make_fleet({".prunelint": [settings]})
    quiet = fleet.call(fleet.commit({"README.md": "About\n"}), "--format", "json").stdout
    built = fleet.call(fleet.commit({"mkdocs.yml": "a: b\n"}), "--format", "json").stdout
    assert re.sub("[0-9a-f]{7,}", "", quiet) == re.sub("[0-9a-f]{7,}", "", built)
    assert all(text in quiet for text in ("2.8.8", "1.33", "never", "expired"))
