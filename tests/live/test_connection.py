"""Logins, proxies, authorities and failing servers, which a healthy API server cannot show."""

import base64
import json
import time

import pytest

from loopback import DRIPS, api_server, dripping, old_authority, proxy_to
from prunelint.cluster import proxies, transport
from prunelint.cluster.connections import connections
from prunelint.cluster.reader import Unreadable
from prunelint.errors import InputError
from prunelint.model.objects import KUSTOMIZATION

KUSTOMIZATIONS = "/apis/kustomize.toolkit.fluxcd.io/v1/kustomizations"
WIDGET, WIDGETS = ("Widget", "add.example"), "/apis/add.example/v1/widgets"


@pytest.fixture
def api():
    with api_server() as server:
        yield server


@pytest.fixture
def waits(monkeypatch):
    seconds = []
    monkeypatch.setattr(time, "sleep", seconds.append)
    return seconds


@pytest.fixture
def read(tmp_path):
    """Lists a kind through a kubeconfig with this cluster and user."""

    def read(cluster, user=None, kind=KUSTOMIZATION, **environment):
        content = {
            "current-context": "test",
            "clusters": [{"name": "a", "cluster": cluster}],
            "users": [{"name": "b", "user": user or {"token": "good"}}],
            "contexts": [{"name": "test", "context": {"cluster": "a", "user": "b"}}],
        }
        (tmp_path / "kubeconfig").write_text(json.dumps(content))
        with connections({"KUBECONFIG": str(tmp_path / "kubeconfig"), **environment}) as connect:
            return list(connect(None).list(kind))

    return read


@pytest.mark.parametrize("status", [429, 503])
def test_a_busy_server_is_given_the_time_that_it_asks_for(api, read, waits, status):
    api.faults[KUSTOMIZATIONS] = [(status, {"Retry-After": 7})] * 5
    assert read({"server": api.origin}) == []
    assert waits == [7] * 5


@pytest.mark.parametrize("headers", [{"Retry-After": 3600}, {"Retry-After": "soon"}, {}])
def test_a_server_that_stays_busy_is_an_error(api, read, waits, headers):
    api.faults[WIDGETS] = [(429, headers)] * 50
    with pytest.raises(InputError, match="too busy"):
        read({"server": api.origin}, kind=WIDGET)
    assert sum(waits) <= 60


def test_a_failure_to_list_kustomizations_is_an_error(api, read):
    api.faults[KUSTOMIZATIONS] = [(500, {})]
    with pytest.raises(InputError, match="gives no Kustomization: its API fails with status 500"):
        read({"server": api.origin})


@pytest.mark.parametrize("status", [401, 503])
def test_a_failing_aggregated_api_costs_only_its_kind(api, read, status):
    api.faults[WIDGETS] = [(status, {})]
    with pytest.raises(Unreadable, match=f"its API fails with status {status}"):
        read({"server": api.origin}, kind=WIDGET)


@pytest.mark.parametrize("part", DRIPS)
def test_a_server_that_drips_is_not_waited_on(read, monkeypatch, part):
    monkeypatch.setattr(transport, "_CONNECT_SECONDS", 0.1)
    monkeypatch.setattr(transport, "_FIRST_ANSWER_SECONDS", 0.1)
    with dripping(DRIPS[part]) as server, pytest.raises(InputError, match="did not answer in time"):
        read({"server": server.origin})


def test_a_list_without_end_is_given_up(api, read, monkeypatch):
    monkeypatch.setattr(time, "monotonic", lambda: 30 * len(api.requests))
    api.next_page = "more"
    with pytest.raises(InputError, match="takes over 300 s to list Kustomization"):
        read({"server": api.origin})


def test_an_oidc_token_is_used_but_never_renewed(api, read):
    claims = base64.urlsafe_b64encode(json.dumps({"exp": int(time.time()) + 60}).encode())
    token = f"e30.{claims.decode().rstrip('=')}.e30"
    with api_server() as issuer:
        settings = {"id-token": token, "refresh-token": "once", "idp-issuer-url": issuer.origin}
        settings |= {"client-id": "a", "client-secret": "b"}
        user = {"auth-provider": {"name": "oidc", "config": settings}}
        with pytest.raises(InputError, match="`kubectl version --context test`, which renews"):
            read({"server": api.origin}, user)
        api.tokens.add(token)
        assert read({"server": api.origin}, user) == []
    assert issuer.requests == []


@pytest.fixture
def secure(tmp_path):
    with api_server(old_authority(tmp_path)) as server:
        server.address = server.origin.replace("http:", "https:")
        yield server


def test_an_authority_without_the_newer_extensions_is_trusted_for_its_names(secure, read):
    cluster = {"server": secure.address, "certificate-authority": "ca.pem"}
    assert read(cluster | {"tls-server-name": "api.invalid"}) == []
    assert read({"server": secure.address, "insecure-skip-tls-verify": True}) == []
    for wrong in (cluster, {"server": secure.address, "tls-server-name": "api.invalid"}):
        with pytest.raises(InputError, match="TLS failed"):
            read(wrong)


@pytest.mark.parametrize("where", ["proxy-url", "HTTPS_PROXY"])
@pytest.mark.parametrize(
    ("scheme", "asked"), [("http", "Basic bWU6cEBzcw=="), ("socks5", "me p@ss api.invalid")]
)
def test_a_proxy_gets_its_login_and_resolves_the_name(secure, read, where, scheme, asked):
    cluster = {"server": "https://api.invalid", "certificate-authority": "ca.pem"}
    with proxy_to(secure) as proxy:
        setting = {where: proxy.origin.replace("http://", f"{scheme}://me:p%40ss@")}
        assert read(cluster | setting, **setting) == []
    assert asked in proxy.seen[0]
    assert "good" not in proxy.seen[0]


def test_a_bad_proxy_is_an_error_that_hides_its_password(api, read):
    with pytest.raises(InputError, match="proxy is not valid") as raised:
        read({"server": api.origin, "proxy-url": "ftp://me:hunter2@127.0.0.1"})
    assert "hunter2" not in str(raised.value)


def test_loopback_is_not_proxied(api, read):
    with proxy_to(api) as proxy:
        assert read({"server": api.origin}, HTTP_PROXY=proxy.origin, HTTPS_PROXY=proxy.origin) == []
    assert proxy.seen == []


@pytest.mark.parametrize(
    ("host", "no_proxy", "is_proxied"),
    [
        ("localhost:6443", "", False),
        ("[::1]:6443", "", False),
        ("192.0.2.7", "a.invalid, 192.0.2.0/24", False),
        ("192.0.2.7", "192.0.2.70", True),
        ("a.b.invalid", "B.invalid", False),
        ("ab.invalid", "b.invalid,", True),
        ("b.invalid", ".b.invalid", True),
        ("a.b.invalid", "*.b.invalid:443", False),
        ("b.invalid:6443", "b.invalid:443", True),
        ("b.invalid", "*", False),
    ],
)
def test_no_proxy_is_read_as_go_reads_it(host, no_proxy, is_proxied):
    environment = {"https_proxy": "proxy.invalid", "NO_PROXY": no_proxy}
    assert bool(proxies.from_environment(f"https://{host}", environment)) == is_proxied
