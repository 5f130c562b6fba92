"""What the settings mean once they are read."""

import pytest

from prunelint.config.settings import Allowance, ClusterSettings, Settings
from prunelint.config.trailers import from_environment, from_message
from prunelint.config.versions import parse_version
from prunelint.files import Memory, Snapshot


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("1.30", (1, 30)),
        ("v1.33.9", (1, 33, 9)),
        ("v1.33.9+k3s1", (1, 33, 9)),
        ("2.0.0-rc.1", (2, 0, 0)),
        *((text, None) for text in ("", "2", "2.x", "latest", "1.2.3.4", "1." + "9" * 5000)),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_version_is_two_or_three_numbers(text, numbers):
    assert parse_version(text) == numbers


def test_an_exact_entry_wins_over_a_pattern_which_wins_over_the_defaults():
    settings = Settings(
        defaults=ClusterSettings(kubernetes_version="1.33", variables={"A": "a"}, prune=True),
        clusters=(
            ClusterSettings("clusters/prod", context="prod", variables={"B": "exact"}),
            ClusterSettings(
                "clusters/*", "2.8.8", context="any", variables={"B": "b"}, prune=False
            ),
            ClusterSettings("", context="whole"),
        ),
    )
    assert settings.for_cluster("clusters/prod") == ClusterSettings(
        "clusters/prod", "2.8.8", "1.33", "prod", {}, {"A": "a", "B": "exact"}, False
    )
    assert settings.for_cluster("clusters/test").context == "any"
    assert settings.for_cluster("clusters/test/east").context is None
    assert settings.for_cluster(".").context == "whole"


@pytest.mark.parametrize(
    ("pattern", "roots"),
    [
        ("clusters/*", ["clusters/[eu]", "clusters/prod"]),
        ("*/p???", ["clusters/prod"]),
        ("clusters/[eu]", ["clusters/[eu]"]),
        ("clusters/.old", ["clusters/.old"]),
        ("clusters/gone", []),
        ("", [""]),
    ],
)
def test_a_path_declares_the_directories_that_it_matches(pattern, roots):
    paths = ["prod/flux-system/a.yaml", "[eu]/a.yaml", ".old/a.yaml", "README.md"]
    tree = Snapshot(None, Memory()).changed({f"clusters/{path}": "blob" for path in paths})
    assert Settings(clusters=(ClusterSettings(pattern),)).declared_roots(tree) == roots


@pytest.mark.parametrize(
    ("pattern", "covered"),
    [
        (None, True),
        ("Deployment.apps/web/web", True),
        ("Deployment/web/*", True),
        ("Deployment*", True),
        ("*/web", True),
        ("Deployment.example.com/web/web", False),
        ("Deployment/web/we", False),
        ("*/db/*", False),
    ],
)
def test_an_allowance_covers_the_objects_that_it_matches(pattern, covered):
    allowance = Allowance("retargeted", "Meant", object=pattern)
    assert allowance.covers("clusters/prod", "Deployment.apps/web/web") is covered
    assert allowance.covers("clusters/prod", None) is (pattern is None)


@pytest.mark.parametrize(
    ("pattern", "covered"),
    [("clusters/prod", ["clusters/prod"]), (".", ["."]), ("*", [".", "clusters/prod"])],
)
def test_an_allowance_covers_the_clusters_that_it_matches(pattern, covered):
    allowance = Allowance("retargeted", "Meant", cluster=pattern)
    assert [name for name in (".", "clusters/prod") if allowance.covers(name, None)] == covered


def test_no_pattern_stalls_a_match():
    assert not Allowance("retargeted", "Meant", "*a" * 1000 + "b").covers(".", "a" * 5000)


@pytest.mark.parametrize(
    "message",
    [
        "Drop it\n\nPrunelint-Allow: prune-disabled Handed over\n",
        "Prunelint-Allow: prune-disabled Handed over",
        "Squashed\r\n\r\n    Prunelint-Allow:  prune-disabled  Handed over \r\n\r\nMore text",
        "Squashed (#7)\n\n* Prunelint-Allow: prune-disabled Handed over\n* Another commit",
        "Drop it\n\n- prunelint-allow: prune-disabled: Handed over",
    ],
)
def test_a_line_anywhere_in_a_message_allows_a_rule_once(message):
    assert from_message(f"{message}\n{message}") == [Allowance("prune-disabled", "Handed over")]


def test_a_line_with_no_reason_does_not_take_the_next_line():
    assert from_message("Prunelint-Allow: retargeted\nThanks") == [Allowance("retargeted", "")]


@pytest.mark.parametrize(
    "message",
    [
        "Say that Prunelint-Allow: retargeted needs a reason",
        "# Prunelint-Allow: retargeted Left in the template",
        "Prunelint-Allow:\nretargeted Meant",
    ],
)
def test_a_mention_allows_nothing(message):
    assert from_message(message) == []


def test_objects_are_named_in_brackets():
    entry = "retargeted[ClusterRole/system:a,Service/web/[ab]*]"
    in_message = from_message(f"Prunelint-Allow: {entry} See [7]")
    *in_variable, plain = from_environment({"PRUNELINT_ALLOW": f"{entry},flux-defect"})
    for found in (in_message, in_variable):
        assert [each.object for each in found] == ["ClusterRole/system:a", "Service/web/[ab]*"]
    assert (in_message[0].reason, plain.rule, plain.object) == ("See [7]", "flux-defect", None)


def test_holds_data_adds_up_patterns_of_kinds_and_ids():
    settings = Settings(
        defaults=ClusterSettings(holds_data=("*Store", "*.db.example.com")),
        clusters=(ClusterSettings("prod", holds_data=("Secret/web/*",)),),
    )
    ids = ["KeyStore.a.io/x", "Table.db.example.com/a/b", "Secret/web/a", "Service/web/myStore"]
    assert list(filter(settings.for_cluster("prod").says_holds_data, ids)) == ids[:3]
    assert list(filter(settings.for_cluster("test").says_holds_data, ids)) == ids[:2]


def test_the_variable_lists_rules():
    allowances = from_environment({"PRUNELINT_ALLOW": "retargeted, flux-defect outdated-api,"})
    assert [item.rule for item in allowances] == ["retargeted", "flux-defect", "outdated-api"]
    assert all(item.reason for item in allowances)
    assert from_environment({}) == []
