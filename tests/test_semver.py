import pytest

from prunelint.semver import parse_range, parse_version


@pytest.mark.parametrize(
    ("text", "inside", "outside"),
    [
        ("1.2.3", "1.2.3 v1.2.3+build", "1.2.4 1.2.3-rc.1"),
        ("*", "0.0.0 9.1.0", "1.0.0-rc.1"),
        ("1.x", "1.0.0 1.9.9", "0.9.0 2.0.0"),
        ("v1.2", "1.2.0 1.2.9", "1.3.0"),
        (">= 1.2, <2", "1.2.0 1.9.0", "1.1.9 2.0.0 1.5.0-rc.1"),
        (">=1.0.0-0 <2", "1.0.0-rc.1 1.5.0-a", "2.0.0"),
        (">1.2", "1.3.0", "1.2.9"),
        ("<=1.2", "1.2.9", "1.3.0"),
        ("!=1.x", "2.0.0", "1.4.0"),
        ("~1.2.3", "1.2.9", "1.2.2 1.3.0"),
        ("~1", "1.9.0", "2.0.0"),
        ("^1.2.3", "1.9.0", "1.2.2 2.0.0"),
        ("^0.2.3", "0.2.9", "0.3.0"),
        ("^0.0.3", "0.0.3", "0.0.4"),
        ("^0", "0.9.0", "1.0.0"),
        ("1.2 - 1.4 || 3.x", "1.2.0 1.4.9 3.1.0", "1.5.0 2.0.0"),
    ],
)
def test_what_a_range_allows(text, inside, outside):
    names = f"{inside} {outside}".split()
    assert [name for name in names if parse_range(text).allows(parse_version(name))] == (
        inside.split()
    )


@pytest.mark.parametrize("text", ["", "latest", ">=1,", "1 ||", "1.2.3.4", "${VERSION}"])
def test_what_is_no_range(text):
    assert parse_range(text) is None


def test_the_highest_version_is_chosen_by_precedence():
    names = ["1.10.0-rc.10", "1.10.0-rc.9", "v1.9.0", "2.0", "nightly"]
    assert parse_range(">=1.0.0").highest(names) == "v1.9.0"
    assert parse_range(">=1.0.0-0").highest(names) == "1.10.0-rc.10"
    assert parse_range("3.x").highest(names) is None
