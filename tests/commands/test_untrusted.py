"""The author of a change may write anything in it."""

import base64
import re
import subprocess

import pytest

from clones import tripwire
from fleet import DROP_SERVICE, ENV, PRUNE_OFF, fates
from prunelint.report.formats import FORMATS

OWNER = "clusters/prod/web.yaml"
SECRET = "never-print-me"
ENCODED = base64.b64encode(SECRET.encode()).decode()
HEADER = "apiVersion: v1\nkind: Secret\nmetadata: {name: token, namespace: web}\n"


def in_every_format(fleet):
    runs = [fleet.call("HEAD", "--format", name) for name in FORMATS]
    return "".join(done.stdout + done.stderr for done in runs)


@pytest.mark.parametrize(
    "change",
    [
        {OWNER: {"spec": {"path": "../outside"}}},
        {"apps/web/kustomization.yaml": {"resources": ["../../../outside/private.yaml"]}},
        {"apps/web/kustomization.yaml": {"resources": ["link/private.yaml"]}},
    ],
    ids=["path", "resources", "symlink"],
)
def test_no_path_leaves_the_repository(make_fleet, tmp_path, change):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside" / "private.yaml").write_text(HEADER.replace("token", SECRET))
    fleet = make_fleet()
    (fleet.path / "apps/web/link").symlink_to(tmp_path / "outside")
    fleet.edit(change)
    report = fleet.verdict("--base", "HEAD")
    assert [each["cause"] for each in report["findings"]] == ["build-failed"]
    assert SECRET not in str(report)


def test_nothing_from_the_repository_is_run(make_fleet, tmp_path):
    program, trace = tripwire(tmp_path)
    function = {"config.kubernetes.io/function": f"exec: {{path: {program}}}"}
    plugin = {"apiVersion": "x/v1", "kind": "X", "metadata": {"name": "x", "annotations": function}}
    fleet = make_fleet()
    fleet.commit(
        {
            "apps/web/tag.yaml": f"{HEADER}type: !!python/object/apply:os.system ['{program}']\n",
            "apps/db/kustomization.yaml": {"generators": ["plugin.yaml"]},
            "apps/db/plugin.yaml": [plugin],
            **{f"{name}.py": f"open({str(trace)!r}, 'w')" for name in ("yaml", "git", "click")},
            "git": program.read_text(),
            **DROP_SERVICE,
        }
    )
    (fleet.path / "git").chmod(0o755)
    assert fates(fleet.check("HEAD")) == {"Service/web/web": "deleted"}
    assert not trace.exists()


@pytest.mark.parametrize(
    "arguments", [("--", "--output={}"), ("--", "HEAD..--output={}"), ("--base=--output={}",)]
)
def test_no_revision_is_taken_for_an_option_of_git(make_fleet, tmp_path, arguments):
    done = make_fleet().call(*(each.format(tmp_path / "written") for each in arguments))
    assert (done.returncode, "Unknown revision" in done.stderr) == (2, True)
    assert not (tmp_path / "written").exists()


FROM_SECRET = {"substituteFrom": [{"kind": "Secret", "name": "token"}]}
LEAKS = {
    "on the line of a finding": (
        {
            "apps/web/token.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: token, "
            "namespace: web, labels: {kustomize.toolkit.fluxcd.io/prune: disabled}}, "
            f"stringData: {{key: {SECRET}}}}}"
        },
        {"apps/web/token.yaml": None},
    ),
    "in a parse error": ({}, {"apps/web/token.yaml": f'{HEADER}stringData:\n  key: "{SECRET}\\q"'}),
    "as an alias": ({}, {"apps/web/token.yaml": f"{HEADER}stringData:\n  key: *{SECRET}\n"}),
    "in a repeated key": (
        {},
        {"apps/web/token.yaml": f"{HEADER}data:\n  key: {ENCODED}\n  key: {ENCODED}\n"},
    ),
    "in a file that is no manifest": ({}, {"apps/web/token.yaml": f"- {SECRET}\n"}),
    "in a generator": (
        {},
        {"apps/db/kustomization.yaml": {"secretGenerator": [{"name": "a", "literals": [SECRET]}]}},
    ),
    "in an env file": (
        {},
        {
            "apps/db/kustomization.yaml": {"secretGenerator": [{"name": "a", "envs": ["a.env"]}]},
            "apps/db/a.env": f"KEY={SECRET}\nKEY={SECRET}\n",
        },
    ),
    "in a patch that fails": (
        {},
        {
            "apps/db/kustomization.yaml": "resources: [volume.yaml]\npatches:\n"
            "- target: {name: data}\n"
            f"  patch: |\n    - op: test\n      path: /kind\n      value: {SECRET}\n"
        },
    ),
    "substituted into a name": (
        {
            "clusters/prod/token.yaml": HEADER.replace("web", "flux-system")
            + f"stringData: {{KEY: {SECRET}}}\n",
            OWNER: {"spec": {"prune": False, "postBuild": FROM_SECRET}},
            "apps/web/service.yaml": {"metadata": {"name": "web-${KEY}"}},
        },
        DROP_SERVICE,
    ),
    "in a URL": (
        {"apps/db/kustomization.yaml": {"resources": [f"https://me:{SECRET}@git.example.com/a"]}},
        {"apps/db/kustomization.yaml": {"resources": ["volume.yaml"]}},
    ),
}


@pytest.mark.parametrize("where", LEAKS)
def test_no_secret_is_printed(make_fleet, where):
    before, change = LEAKS[where]
    fleet = make_fleet(before)
    fleet.commit(change)
    shown = in_every_format(fleet)
    assert re.search(r"(error|warning)\[", shown)
    assert SECRET not in shown
    assert ENCODED not in shown


def test_a_name_in_a_command_is_one_word_to_the_shell(make_fleet):
    name = "a b';touch${IFS}made;'$(touch made)`touch made`*"
    fleet = make_fleet({**PRUNE_OFF, "apps/web/service.yaml": {"metadata": {"name": name}}})
    fleet.commit(DROP_SERVICE)
    command = re.search(r"(?m)^ *kubectl delete.*", fleet.call("HEAD").stdout)[0]
    script = f"kubectl() {{ printf '%s\\n' \"$@\"; }}\n{command}"
    done = subprocess.run(["sh", "-c", script], cwd=fleet.path, env=ENV, capture_output=True)
    assert done.stdout.decode().splitlines() == ["delete", "-n", "web", f"service/{name}"]
    assert not (fleet.path / "made").exists()


def test_no_control_character_is_printed(make_fleet):
    odd = "a\x1b]0;title\x07\r\x9b\u202e"
    path = f"clusters/prod/{odd}.yaml"
    fleet = make_fleet(
        {
            path: {"$from": OWNER, "metadata": {"name": odd}, "spec": {"prune": False}},
            OWNER: None,
            "apps/web/service.yaml": {"metadata": {"name": odd}},
        }
    )
    message = f"Remove\n\nPrunelint-Allow: {odd} x\nPrunelint-Allow: prune-blocked {odd}"
    fleet.commit({path: None, "apps/db/kustomization.yaml": {"resources": [odd]}}, message)
    shown = in_every_format(fleet) + fleet.run("check", odd).stderr
    assert "title" in shown
    assert re.findall("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", shown) == []
