import re

import click
import pytest
from hypothesis import given

from fleet import PRUNE_OFF
from prunelint.report import text
from records import EMPTY, OBJECT, filled_with, untrusted_text, with_findings


@pytest.mark.parametrize("command", ["check HEAD", "why service/web", "audit"])
def test_columns_wraps_prose_but_no_command(make_fleet, command):
    fleet = make_fleet(PRUNE_OFF)
    fleet.commit({"clusters/prod/web.yaml": None})
    piped, narrow = (fleet.run(*command.split(), env={"COLUMNS": n}).stdout for n in ("", "60"))
    assert max(map(len, piped.splitlines())) > 100
    assert narrow.split() == piped.split()
    commands = re.findall(r"(?m)^ +kubectl .*", piped)
    assert commands
    assert set(commands) <= set(narrow.splitlines())
    prose = [line for line in narrow.splitlines() if not re.search(r"kubectl|\.yaml:\d|^ +`", line)]
    assert max(map(len, prose)) <= 60


def test_code_in_a_sentence_stays_on_one_line():
    code = "`git commit --allow-empty --message 'Prunelint-Allow: prune-disabled REASON'`"
    assert f"\n  {code}.\n" in text.render(with_findings({"fix": (f"Then run {code}.",)}), 40)


def test_a_narrow_terminal_gets_the_table_as_a_list():
    objects = [OBJECT._replace(id=f"PersistentVolumeClaim/web/v{n}") for n in range(12)]
    lines = click.unstyle(text.render(EMPTY._replace(objects=tuple(objects)), 60)).splitlines()
    assert lines[3:5] == ["  Clusters  clusters/prod", "  Objects   12 orphaned"]
    assert lines[5].startswith("  Data      Stays: PersistentVolumeClaim web/v0")
    assert max(map(len, lines)) <= 60


@given(untrusted_text)
def test_wrapping_starts_no_line_with_a_workflow_command(words):
    report = filled_with(f"{'word ' * 7}{'x' * 40} ::error::{words}")
    for line in click.unstyle(text.render(report, 40)).split("\n"):
        assert line.isprintable()
        assert not re.search(r"^\s*::|##\[", line)


def test_a_variable_with_a_default_is_shown_as_probably(make_fleet):
    from_the_cluster = {"substituteFrom": [{"kind": "ConfigMap", "name": "vars"}]}
    fleet = make_fleet(
        {
            "clusters/prod/web.yaml": {"spec": {"postBuild": from_the_cluster}},
            "apps/web/service.yaml": {"metadata": {"name": "${NAME:=shop}"}},
        }
    )
    fleet.commit({"apps/web/service.yaml": None})
    assert "  Service web/${NAME} (probably shop)" in fleet.call("HEAD").stdout
    (item,) = fleet.verdict("HEAD")["objects"]
    assert (item["id"], item["probable_id"]) == ("Service/web/${NAME}", "Service/web/shop")
