import json
import re

import click
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prunelint import limits
from prunelint.errors import InputError
from prunelint.report import json as json_format
from prunelint.report import markdown, saved, text
from records import (
    BASE,
    EMPTY,
    FAILING,
    FINDING,
    MARKUP,
    OBJECT,
    filled_with,
    untrusted_text,
    with_findings,
)


def load(folder, content):
    path = folder / "report.json"
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return saved.load(path)


def as_data(report=FAILING):
    return json.loads(json_format.render(report))


@pytest.mark.parametrize("report", [EMPTY, FAILING, filled_with("".join(MARKUP))])
def test_reads_back_what_check_wrote(tmp_path, report):
    assert load(tmp_path, as_data(report)) == report


def test_fields_may_be_added_and_detail_left_out(tmp_path):
    data = as_data() | {"new": 1}
    data["findings"][0]["new"] = [1]
    del data["findings"][0]["detail"]
    assert load(tmp_path, data) == with_findings({"detail": None})


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "it is empty"),
        (b"password=hunter2", "it is not JSON"),
        (b"\xff\xff\xff", "it is not JSON"),
        pytest.param(b"[" * 200_000, "it is not JSON", id="deep"),
        ([], "`kind`"),
        (as_data() | {"kind": "audit"}, "`kind`"),
        (as_data() | {"schema": 2}, "`schema` is not 1"),
        (as_data() | {"head": "../hunter2"}, "`.head` is not the id of a commit"),
        (as_data() | {"findings": {}}, "`.findings` is not a list"),
        (as_data() | {"findings": [{}]}, "`.findings[0].rule` is missing"),
        (as_data(with_findings({"line": True})), "`.findings[0].line` is not a line number"),
        (as_data(with_findings({"line": -1})), "`.findings[0].line` is not a line number"),
        (as_data(with_findings({"severity": "hunter2"})), "is not one of error, warning, note"),
    ],
)
def test_a_bad_report_is_named_with_its_fault_and_never_quoted(tmp_path, content, cause):
    with pytest.raises(InputError) as raised:
        load(tmp_path, content)
    assert "report.json" in raised.value.cause
    assert cause in raised.value.cause
    assert "hunter2" not in str(raised.value)


def test_a_missing_or_oversized_file_is_refused(tmp_path):
    path = tmp_path / "report.json"
    with pytest.raises(InputError, match="No such file"):
        saved.load(path)
    with path.open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    with pytest.raises(InputError, match="over 64 MiB"):
        saved.load(path)


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=3,
)


@given(field=st.sampled_from(FINDING._fields), value=json_values)
def test_whatever_loads_can_be_shown(tmp_path, field, value):
    data = as_data()
    data["findings"][0][field] = value
    try:
        report = load(tmp_path, data)
    except InputError as error:
        assert f".findings[0].{field}" in error.cause
    else:
        assert markdown.render(saved.merge([report])).startswith("### prunelint")


@given(untrusted_text)
def test_the_terminal_gets_no_control_character_from_a_report(words):
    shown = click.unstyle(text.render(filled_with(words)))
    assert all(line.isprintable() for line in shown.split("\n"))


@pytest.mark.parametrize("length", [1, 2, 1500])
@pytest.mark.parametrize("is_cycle", [False, True])
def test_objects_that_take_each_other_are_all_counted(length, is_cycle):
    above = [(n + 1) % length if is_cycle else n + 1 for n in range(length)]
    objects = [OBJECT._replace(id=f"Role/{n}", via=f"Role/{m}") for n, m in enumerate(above)]
    shown = click.unstyle(text.render(EMPTY._replace(objects=tuple(objects))))
    folded = sum(map(int, re.findall(r"… (\d+) more", shown)))
    assert len(re.findall(r"Role \d+$", shown, re.M)) + folded == length


def test_merging_joins_clusters_and_repeats_nothing():
    other = with_findings({"cluster": "clusters/test"})._replace(fail_on="warning")
    merged = saved.merge([FAILING, other, FAILING])
    assert [finding.cluster for finding in merged.findings] == ["clusters/prod", "clusters/test"]
    assert (merged.notices, merged.objects) == (FAILING.notices, FAILING.objects)
    assert merged.fail_on == "warning"


def test_reports_of_different_ranges_do_not_merge():
    with pytest.raises(InputError, match="different ranges"):
        saved.merge([FAILING, FAILING._replace(head=BASE)])
