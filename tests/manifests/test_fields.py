import pytest

from prunelint.manifests.fields import dig, mapping, sequence, text
from prunelint.manifests.scopes import is_cluster_scoped

DATA = {"list": [{"on": True, "count": 2}], "word": "abc", "nothing": None}


def test_values_are_found_through_mappings_and_lists():
    assert dig(DATA, "list", 0, "count") == 2
    assert (text(DATA, "list", 0, "on"), text(DATA, "list", 0, "count")) == ("true", "2")
    assert sequence(DATA, "list") == [mapping(DATA, "list", 0)]


@pytest.mark.parametrize(
    "keys", [("gone", "a"), ("word", 0), ("list", "a"), ("list", 1), ("list", -1), ("nothing", 0)]
)
def test_a_way_that_is_not_there_gives_empty_answers(keys):
    assert [get(DATA, *keys) for get in (dig, text, mapping, sequence)] == [None, "", {}, []]


def test_a_value_of_another_type_counts_as_absent():
    assert (text(DATA, "list"), mapping(DATA, "list"), sequence(DATA, "word")) == ("", {}, [])


def test_scope_goes_by_group_as_well_as_kind():
    assert is_cluster_scoped("", "Node")
    assert not is_cluster_scoped("longhorn.io", "Node")
