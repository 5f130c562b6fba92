"""Past a limit the report says so, and is never a mass deletion or a silent pass."""

import pytest

from fleet import fates, rules
from prunelint import limits

FILE = "apps/web/service.yaml"
SERVICE = "apiVersion: v1\nkind: Service\nmetadata: {name: web, namespace: web}\n"


def assert_not_analysed(fleet, *words):
    report = fleet.verdict("HEAD")
    assert rules(report) == [("not-analysed", "warning")]
    assert set(fates(report).values()) <= {"unknown"}
    assert [word for word in words if word not in report["findings"][0]["detail"]] == []


def test_a_file_that_is_too_large(make_fleet):
    fleet = make_fleet()
    fleet.commit({FILE: SERVICE + "#" * limits.FILE_BYTES})
    assert_not_analysed(fleet, FILE, "64 MiB")


def test_yaml_that_nests_too_deeply(make_fleet):
    fleet = make_fleet()
    fleet.commit({FILE: f"{SERVICE}spec: {'[' * 100_000}{']' * 100_000}\n"})
    assert_not_analysed(fleet, FILE, str(limits.YAML_DEPTH))


def test_aliases_that_expand_too_far(make_fleet):
    levels = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 10}]\n" for n in range(30))
    fleet = make_fleet()
    fleet.commit({FILE: f"{SERVICE}a0: &a0 x\n{levels}"})
    assert_not_analysed(fleet, FILE, f"{limits.YAML_NODES:,}")
    fleet.commit({FILE: f"a0: &a0 x\n{levels}"})
    assert_not_analysed(fleet, FILE)
    fleet.commit({"apps/web/deployment.yaml": {"spec": {"replicas": 2}}})
    assert fleet.verdict("HEAD")["findings"] == []


def test_kustomization_files_that_nest_too_deeply(make_fleet):
    chain = {
        f"bases/{n}/kustomization.yaml": f"resources: [../{n + 1}]\n"
        for n in range(limits.KUSTOMIZATION_DEPTH + 1)
    }
    fleet = make_fleet()
    fleet.commit({**chain, "apps/web/kustomization.yaml": "resources: [../../bases/0]\n"})
    assert_not_analysed(fleet, "kustomization.yaml", str(limits.KUSTOMIZATION_DEPTH))


def nested_owners(depth):
    return {
        f"levels/{n - 1}/next.yaml" if n else "clusters/prod/next.yaml": {
            "$from": "clusters/prod/web.yaml",
            "metadata": {"name": f"level{n}"},
            "spec": {"path": f"./levels/{n}"},
        }
        for n in range(depth)
    } | {f"levels/{depth - 1}/.gitkeep": ""}


def test_owners_at_the_depth_limit_are_followed_and_no_deeper(make_fleet):
    fleet = make_fleet(nested_owners(limits.OWNER_DEPTH))
    fleet.commit({"clusters/prod/next.yaml": None})
    assert list(fates(fleet.verdict("HEAD")).values()) == ["deleted"] * limits.OWNER_DEPTH
    fleet.commit(nested_owners(limits.OWNER_DEPTH + 1))
    done = fleet.call("HEAD")
    assert done.returncode == 2
    assert "levels/63/next.yaml is nested deeper than the limit of 64" in done.stderr


@pytest.mark.parametrize("directory", ["apps/web", "clusters/prod"])
def test_one_build_with_too_many_objects(make_fleet, monkeypatch, directory):
    monkeypatch.setattr(limits, "OBJECTS_PER_CLUSTER", 20)
    fleet = make_fleet()
    fleet.commit({f"{directory}/many.yaml": many(21)})
    assert_not_analysed(fleet, "many.yaml", "20 objects")


def test_a_cluster_with_too_many_objects(make_fleet, monkeypatch):
    monkeypatch.setattr(limits, "OBJECTS_PER_CLUSTER", 20)
    fleet = make_fleet()
    fleet.commit({"apps/web/many.yaml": many(15)})
    done = fleet.call("HEAD")
    assert done.returncode == 2
    assert "web.yaml takes its cluster over the limit of 20 objects" in done.stderr


def many(number):
    metadata = ({"name": f"map{n}", "namespace": "web"} for n in range(number))
    return [{"apiVersion": "v1", "kind": "ConfigMap", "metadata": each} for each in metadata]
