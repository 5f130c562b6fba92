"""Which cluster is read, with which rights, and with which requests."""

import base64
import re
import socket
import subprocess
import sys

import pytest
import yaml
from kubernetes.config import incluster_config

from fleet import DROP_SERVICE, ENV, PROJECT, fates, rules
from flux_applied import KUSTOMIZE, config_map, git_repository, kustomization, manifest
from kube_server import wait_until
from prunelint.cluster import client, discovery, plugin, transport
from prunelint.cluster.connections import connections
from prunelint.manifests.identity import ObjectId

ROOT = kustomization("flux-system/flux-system", "./clusters/prod")
WEB = kustomization("flux-system/web", "./apps/web")
SUSPEND = {"spec": {"suspend": True}}
DROP_WEB = {"clusters/prod/web.yaml": None}
CAUGHT = [("deleted-while-suspended", "error")]
RBAC = "rbac.authorization.k8s.io/v1"
SECRET = manifest("v1", "Secret", "web/login", stringData={"password": "hunter2"})
STAGING = {
    "clusters/staging": {"$from": "clusters/prod"},
    "clusters/staging/flux-system/gotk-sync.yaml": {"$replace": {"/prod": "/staging"}},
}


@pytest.fixture
def caught(site):
    """A change that only the cluster shows to be wrong."""
    site.start()
    site.server.patch(WEB, SUSPEND)
    site.commit(DROP_WEB)
    return site


def grant(site, user, role):
    binding = manifest(
        RBAC,
        "ClusterRoleBinding",
        user,
        roleRef={"apiGroup": RBAC[:-3], "kind": "ClusterRole", "name": role["metadata"]["name"]},
        subjects=[{"apiGroup": RBAC[:-3], "kind": "User", "name": user}],
    )
    site.server.apply(role, binding)
    path = f"/apis/{KUSTOMIZE}/v1/kustomizations"
    wait_until(lambda: site.server.call("GET", path, user=user).status == 200)
    site.use(user=user)


def documented_role():
    page = (PROJECT / "docs" / "live.md").read_text()
    return yaml.safe_load(re.search(r"## The least role\s+```yaml\n(.*?)```", page, re.S)[1])


def test_the_documented_role_is_enough_for_check(site):
    sources = [{"kind": "ConfigMap", "name": "site", "optional": True}]
    site.start(
        {
            "apps/web/release.yaml": {"$from": "samples/release.yaml"},
            "clusters/prod/web.yaml": {"spec": {"postBuild": {"substituteFrom": sources}}},
        }
    )
    site.server.patch(WEB, SUSPEND)
    site.commit({**DROP_WEB, "clusters/prod/db.yaml": None})
    with_every_right = site.check()
    grant(site, "reader", documented_role())
    assert site.check() == with_every_right
    assert rules(with_every_right) == [*CAUGHT, ("destructive-prune", "warning")]


def test_the_documented_role_with_list_is_enough_for_audit(site):
    site.start({"apps/web/old.yaml": [config_map("web/old")]})
    site.commit({"apps/web/old.yaml": None})
    site.reconcile()
    role = documented_role()
    for rule in role["rules"]:
        rule["verbs"].append("list")
    grant(site, "reader", role)
    wait_until(lambda: site.server.call("GET", "/api/v1/configmaps", user="reader").status == 200)
    report = site.report("audit")
    assert report["leftovers"][0]["findings"][0]["objects"] == ["ConfigMap/web/old"]
    assert "could not be listed" in report["notices"][0]


def test_a_kind_that_may_not_be_read_is_not_analysed(site):
    site.start({"apps/web/login.yaml": [SECRET]})
    site.commit({"apps/web/login.yaml": None})
    grant(site, "reader", documented_role())
    report = site.check()
    (finding,) = report["findings"]
    assert (finding["rule"], finding["cause"]) == ("not-analysed", "not-readable")
    assert finding["message"] == "The cluster was not read for secrets: access is refused"
    assert finding["objects"] == ["Secret/web/login"]
    assert fates(report) == {"Secret/web/login": "deleted"}
    assert "not read for secrets" in site.run("why", "secret/other", "-n", "web").stderr


def test_a_failing_aggregated_api_is_not_blamed_on_permissions(site):
    widget = {"apps/web/widget.yaml": [manifest("add.example/v1", "Widget", "web/widget")]}
    site.start()
    site.fleet.git("tag", "--force", "base", site.commit(widget))
    site.commit({"apps/web/widget.yaml": None})
    spec = {"group": "add.example", "version": "v1", "service": {"namespace": "web", "name": "no"}}
    spec |= {"groupPriorityMinimum": 1, "versionPriority": 1}
    site.server.apply(
        manifest("apiregistration.k8s.io/v1", "APIService", "v1.add.example", spec=spec)
    )

    def is_silent():
        with connections({"KUBECONFIG": site.kubeconfig}) as connect:
            return "add.example" in connect(None).catalogue.silent_groups

    wait_until(is_silent)
    for said in (str(site.check()["findings"]), str(site.report("audit")["notices"])):
        assert "kubectl get apiservices" in said
        assert "identity" not in said
    site.server.clear()
    wait_until(lambda: not is_silent())


def test_without_its_kustomizations_nothing_of_a_cluster_is_trusted(caught):
    caught.use(user="limited")
    report = caught.check()
    assert rules(report) == [("not-analysed", "warning")]
    assert f"kustomizations.{KUSTOMIZE}" in report["findings"][0]["message"]
    assert "not suspended in the cluster" in report["notices"][0]
    assert "Git alone was read" in str(caught.report("audit")["notices"])


def test_a_secret_comes_as_metadata_and_without_kubectls_copy(site, monkeypatch):
    annotations = {
        "kubectl.kubernetes.io/last-applied-configuration": "hunter2",
        f"{KUSTOMIZE}/prune": "disabled",
    }
    site.start({"apps/web/login.yaml": [SECRET]})
    site.server.patch(SECRET, {"metadata": {"annotations": annotations}})
    answers, get = [], transport.Transport.get
    monkeypatch.setattr(
        transport.Transport, "get", lambda *args: answers.append(get(*args)) or answers[-1]
    )
    with connections({"KUBECONFIG": site.kubeconfig}) as connect:
        reader = connect(None)
        seen = [reader.get(ObjectId("Secret", "", "web", "login"), whole=True)]
        seen += reader.list(("Secret", ""), whole=True)
    assert [each.annotations for each in seen] == [{f"{KUSTOMIZE}/prune": "disabled"}] * 2
    assert "hunter2" not in str(seen)
    assert base64.b64encode(b"hunter2").decode() not in str(answers)


def test_requests_grow_with_what_is_affected_and_lists_are_paged(caught, monkeypatch):
    requests = caught.requests_of(caught.check)
    assert len(requests) == 9
    caught.server.apply(
        *(config_map(f"web/other-{number}") for number in range(20)),
        *(kustomization(f"flux-system/other-{number}") for number in range(4)),
    )
    assert sorted(caught.requests_of(caught.check)) == sorted(requests)

    monkeypatch.setattr(client, "PAGE_SIZE", 2)
    assert sum("continue=" in each for each in caught.requests_of(caught.check)) == 3
    assert rules(caught.check()) == CAUGHT  # `web` is on the last page


def test_a_server_without_aggregated_discovery_is_read_alike(site, monkeypatch):
    def catalogue():
        with connections({"KUBECONFIG": site.kubeconfig}) as connect:
            return connect(None).catalogue

    aggregated = catalogue()
    monkeypatch.setattr(discovery, "_AGGREGATED", "application/json")
    assert len(site.requests_of(catalogue)) > 20
    assert catalogue() == aggregated


def test_another_clusters_context_is_refused(caught):
    caught.server.patch(ROOT, {"spec": {"path": "./clusters/staging"}})
    complaint = caught.complaint()
    assert "is not clusters/prod: its Kustomization flux-system/flux-system syncs" in complaint
    assert "--context" in complaint
    caught.server.clear()
    assert "it has no Flux Kustomization" in caught.complaint()


def test_the_same_path_of_another_repository_is_refused_unless_it_is_a_mirror(caught):
    source = git_repository("flux-system/flux-system", "https://me:pw@example.com/other/fleet")
    caught.server.patch(source, {"spec": source["spec"]})
    assert rules(caught.check()) == CAUGHT  # it applied a commit of this repository
    caught.server.patch(ROOT, {"status": {"lastAppliedRevision": f"main@sha1:{'1' * 40}"}})
    assert "from https://example.com/other/fleet" in caught.complaint()
    report = caught.check("--source", "GitRepository/flux-system/flux-system=.")
    assert "This clone lacks that commit" in report["notices"][0]


def test_a_root_that_git_does_not_declare_is_found_by_its_path(site):
    site.create({"clusters/prod/flux-system": None})
    site.server.apply(manifest("v1", "Namespace", "flux-system"))
    site.reconcile(root=kustomization("flux-system/fleet", "./clusters/prod", prune=False))
    site.commit(DROP_WEB)
    assert "It is assumed" in site.check(live=False)["notices"][0]
    report = site.check()
    assert "flux-system/fleet does not prune" in report["findings"][0]["message"]
    assert report["notices"] == []


def test_a_notice_says_when_the_applied_revision_is_not_the_base(caught):
    def notices(revision, *args):
        caught.server.patch(ROOT, {"status": {"lastAppliedRevision": revision}})
        return " ".join(caught.report("check", *args or ["base..HEAD"])["notices"])

    base, head = caught.fleet.git("rev-parse", "base", "HEAD").split()
    for spelling in ("refs/heads/main@sha1:{}", "sha1:{}", "fix/a/{}", "{}"):
        assert notices(spelling.format(base)) == ""
    assert f"applied {head[:7]}, not the base ({base[:7]}). It is ahead" in notices(f"main/{head}")
    assert "It is behind" in notices(base, caught.commit({}))
    assert "has not applied any revision" in notices(None)


def test_an_artifact_is_placed_by_the_commit_that_it_was_made_from(caught):
    digest = f"latest@sha256:{'a' * 64}"
    caught.server.patch(ROOT, {"spec": {"sourceRef": {"kind": "OCIRepository"}}})
    caught.server.patch(ROOT, {"status": {"lastAppliedRevision": digest}})
    assert "names no commit" in caught.check()["notices"][0]
    origin = f"main@sha1:{caught.fleet.git('rev-parse', 'base')}"
    caught.server.patch(ROOT, {"status": {"lastAppliedOriginRevision": origin}})
    assert caught.check()["notices"] == []


def test_each_of_several_clusters_is_read_only_through_its_own_context(site):
    site.start(STAGING)
    site.server.patch(WEB, SUSPEND)
    site.commit({**DROP_WEB, "clusters/staging/web.yaml": None})
    report = site.check()
    assert [each["cluster"] for each in report["findings"]] == ["clusters/prod"]
    assert "No context leads to clusters/staging" in report["notices"][0]

    assert "Add `--cluster PATH`" in site.complaint("--context", "test")
    assert "is not clusters/staging" in site.complaint("--cluster", "clusters/staging")
    report = site.check("--context", "test", "--cluster", "clusters/prod")
    assert report["findings"][0]["fix"][0].endswith("-n flux-system --context test")

    site.commit({".prunelint": "clusters: [{path: clusters/staging, context: test}]\n"})
    assert "is not clusters/staging" in site.complaint()


def test_contexts_are_chosen_among_several_files_as_kubectl_does(caught):
    good = caught.kubeconfig
    caught.use(name="stale", credentials={"token": "expired"})
    stale = caught.kubeconfig
    caught.kubeconfig = f"{good}:{caught.folder}/missing:{stale}"
    assert rules(caught.check()) == CAUGHT
    caught.kubeconfig = f"{stale}:{good}"
    assert "(context stale) refused these credentials" in caught.complaint()
    assert rules(caught.check("--context", "test")) == CAUGHT
    assert "It has stale and test" in caught.complaint("--context", "nope")
    caught.commit({".prunelint": "context: test\n"})
    assert rules(caught.check()) == CAUGHT
    assert "refused" in caught.complaint("--context", "stale")


def test_a_pod_uses_its_service_account(caught, monkeypatch):
    (caught.folder / "token").write_text(caught.server.tokens["viewer"])
    (caught.folder / "kubeconfig").write_text("")
    monkeypatch.setattr(incluster_config, "SERVICE_TOKEN_FILENAME", caught.folder / "token")
    certificate = str(caught.server.folder / "cert.pem")
    monkeypatch.setattr(incluster_config, "SERVICE_CERT_FILENAME", certificate)
    pod = {"KUBERNETES_SERVICE_HOST": "127.0.0.1"}
    pod["KUBERNETES_SERVICE_PORT"] = str(caught.server.port)
    assert rules(caught.check(env=pod)) == CAUGHT
    (caught.folder / "kubeconfig").unlink()
    assert "there is no context in" in caught.complaint(env=pod)


def test_the_command_leaves_no_key_behind_and_the_kubeconfig_as_it_was(caught):
    def inline(name):
        return base64.b64encode((caught.server.folder / name).read_bytes()).decode()

    caught.use(
        credentials={
            "client-certificate-data": inline("cert.pem"),
            "client-key-data": inline("key.pem"),
        }
    )
    before, scratch = (caught.folder / "other").read_bytes(), caught.folder / "tmp"
    scratch.mkdir()
    env = {"KUBECONFIG": caught.kubeconfig, "TMPDIR": str(scratch), "no_proxy": "127.0.0.1"}
    assert rules(caught.fleet.check("base..HEAD", "--live", env=env)) == CAUGHT
    assert list(scratch.iterdir()) == []
    assert (caught.folder / "other").read_bytes() == before


def test_a_plugins_certificate_logs_in(caught, monkeypatch):
    files = {"clientCertificateData": "cert.pem", "clientKeyData": "key.pem"}
    status = {field: (caught.server.folder / name).read_text() for field, name in files.items()}
    monkeypatch.setattr(plugin, "run", lambda *_: status)
    caught.use(credentials={"exec": {"command": str(caught.folder / "never-run")}})
    assert rules(caught.check()) == CAUGHT


def test_a_cluster_that_cannot_be_reached_is_an_error(site, monkeypatch):
    site.create()
    site.commit(DROP_SERVICE)
    monkeypatch.setattr(transport, "_FIRST_ANSWER_SECONDS", 0.2)
    monkeypatch.setattr(transport, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        site.use(server=f"https://127.0.0.1:{ours.getsockname()[1]}")
        assert "cannot be reached: Connection refused" in site.complaint()
        ours.listen()
        assert "cannot be reached: it did not answer in time" in site.complaint()
    site.use(credentials={"username": "nobody"})
    assert "refused these credentials" in site.complaint()


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("users: [{token: hunter2\n", "it is not valid YAML"),
        ("- hunter2\n", "there is no context"),
        ("contexts: [{name: a}]\n", "There is no current context"),
        ("{current-context: a, contexts: [{name: a, context: {x: hunter2}}]}", "cannot be used"),
        (
            "{current-context: a, contexts: [{name: a, context: {cluster: a}}], "
            "clusters: [{name: a, cluster: {}}]}",
            "its cluster has no server",
        ),
    ],
)
def test_a_broken_kubeconfig_is_named_but_not_quoted(site, content, said):
    site.create()
    site.commit(DROP_SERVICE)
    (site.folder / "kubeconfig").write_text(content)
    complaint = site.complaint()
    assert said in complaint
    assert site.kubeconfig in complaint
    assert "hunter2" not in complaint


def test_without_the_extra_it_says_how_to_install_it(site, monkeypatch):
    site.create()
    monkeypatch.setitem(sys.modules, "kubernetes", None)
    assert "pip install 'prunelint[live]'" in site.complaint()


def test_nothing_of_live_is_imported_without_the_flag(make_fleet):
    fleet = make_fleet()
    fleet.commit(DROP_SERVICE)
    script = """if True:
        import sys
        from prunelint.cli.main import prunelint
        for args in (["check", "base..HEAD"], ["why", "deploy/web"], ["audit"]):
            assert prunelint.main(args, standalone_mode=False) == 0
        live = ("kubernetes", "prunelint.cluster", "prunelint.analysis.live")
        sys.exit(", ".join(name for name in sys.modules if name.startswith(live)) or 0)
    """
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=fleet.path, env=ENV, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
