"""Downloads with real Helm, from a chart repository and a real registry on loopback."""

import json
import re
import subprocess

import pytest

from chart_servers import DRIP, LOGIN, PASSWORD, STALL, USER, Server, registry
from programs import program
from prunelint.charts import bounds, hosts
from prunelint.errors import InputError
from releases import archive_of, chart_files, from_oci_repository, from_repository, manifest, names

REGISTRY = "https://registry.test"


@pytest.fixture
def proxy(server, monkeypatch):
    """The user's own proxy. Behind it a host can have a name, so that Helm uses the gate."""
    monkeypatch.setenv("http_proxy", server.url)
    monkeypatch.setenv("https_proxy", server.url)
    return server


def test_a_chart_is_downloaded_once(render, server, cache):
    server.publish("1.0.0", "1.1.0")
    inputs, said = from_repository(server.url), []
    assert render(inputs, server.url, offline=True).code == "not-cached"
    assert not server.asked
    assert names(render(inputs, server.url, progress=said.append)) == ["shop-1.0.0"]
    assert said == ["Downloading shop 1.0.0", "Rendering HelmRelease web/shop"]
    server.asked.clear()
    assert names(render(inputs, server.url)) == ["shop-1.0.0"]
    assert not server.asked
    assert [path.name for path in cache.rglob("*") if path.is_file()] == ["shop-1.0.0.tgz"]


def test_a_range_follows_the_repository_and_falls_back_to_the_cache(render, server):
    inputs = from_repository(server.url, "1.x")
    server.publish("1.0.0", "2.0.0")
    assert names(render(inputs, server.url)) == ["shop-1.0.0"]
    server.publish("1.0.0", "1.10.0", "1.9.0", "2.0.0")
    assert names(render(inputs, server.url)) == ["shop-1.10.0"]
    found = render(inputs, offline=True)
    assert (found.version, found.doubts) == ("1.10.0", ("shop 1.x is not one version",))


def test_an_archive_put_there_by_hand_is_used(render, server, cache):
    (cache / "shop-v1.0.0.tgz").write_bytes(archive_of(chart_files(manifest("by-hand"))))
    assert names(render(from_repository(server.url), server.url)) == ["by-hand"]
    assert not server.asked


def test_two_repositories_do_not_share_a_chart(render, server):
    for name in "ab":
        server.publish("1.0.0", folder=f"/{name}", template=manifest(name))
        assert names(render(from_repository(f"{server.url}/{name}"), server.url)) == [name]


def test_a_missing_version_is_named(render, server):
    server.publish("1.0.0")
    assert "not have shop 3.0.0" in render(from_repository(server.url, "3.0.0"), server.url).message


def test_a_cache_that_cannot_be_written_is_an_error(render, server, cache):
    server.publish("1.0.0")
    (cache / "downloads").write_text("")
    with pytest.raises(InputError, match="--chart-cache"):
        render(from_repository(server.url), server.url)


def test_a_repositorys_login_goes_to_it_alone(render, server, other_server, tmp_path, monkeypatch):
    server.needs_login = True
    server.publish("1.0.0")
    assert "needs a login" in render(from_repository(server.url), server.url).message
    added = {"name": "mine", "url": server.url, "username": USER, "password": PASSWORD}
    (tmp_path / "added.yaml").write_text(json.dumps({"repositories": [added]}))
    monkeypatch.setenv("HELM_REPOSITORY_CONFIG", str(tmp_path / "added.yaml"))
    assert names(render(from_repository(server.url), server.url)) == ["shop-1.0.0"]
    server.publish("2.0.0", at=f"{other_server.url}/")
    other_server.publish("2.0.0")
    found = render(from_repository(server.url, "2.0.0"), server.url, other_server.url)
    assert (names(found), set(other_server.logins)) == (["shop-2.0.0"], {None})


@pytest.mark.parametrize("way", ["source", "index", "/index.yaml", "/shop-1.0.0.tgz"])
def test_a_host_that_the_base_does_not_name_is_not_contacted(render, server, other_server, way):
    other_server.publish("1.0.0")
    server.publish("1.0.0", at=f"{other_server.url}/" if way == "index" else "")
    server.pages[way] = other_server.url + way
    found = render(from_repository(other_server.url if way == "source" else server.url), server.url)
    assert (found.code, other_server.asked) == ("host-refused", [])
    assert other_server.url in found.message


def test_a_named_host_is_reached_through_the_users_proxy(render, proxy):
    proxy.publish("1.0.0", at="old/")
    proxy.pages["/old/shop-1.0.0.tgz"] = "/shop-1.0.0.tgz"
    found = render(from_repository("http://charts.test"), "http://charts.test")
    assert names(found) == ["shop-1.0.0"]
    assert proxy.asked[-1] == "http://charts.test/shop-1.0.0.tgz"


def test_helm_cannot_follow_a_registry_to_another_host(render, proxy):
    proxy.pages["*"] = "http://other.test/v2/"
    inputs = from_oci_repository("oci://registry.test/shop", insecure=True, tag="1.0.0")
    assert render(inputs, "http://registry.test").code == "host-refused"
    assert proxy.asked
    assert not any("other.test" in url for url in proxy.asked)


@pytest.mark.parametrize(
    ("origin", "named", "is_permitted"),
    [
        ("http://a.test", "https://a.test", False),
        ("https://a.test", "http://a.test", True),
        ("https://a.test:8443", "https://a.test", False),
        ("https://github.com", "https://team.github.io", True),
        ("https://other.github.io", "https://team.github.io", False),
        ("https://github.com", "https://a.test", False),
    ],
)
def test_a_host_is_its_scheme_name_and_port(origin, named, is_permitted):
    assert hosts.is_permitted(origin, [named]) == is_permitted


@pytest.mark.parametrize(
    ("scheme", "page"),
    [("http", STALL), ("http", DRIP), ("oci", STALL)],
    ids=["http", "drip", "oci"],
)
def test_a_server_that_stalls_is_given_up(render, server, monkeypatch, scheme, page):
    monkeypatch.setattr(bounds, "SILENT_SECONDS", 0.4)
    monkeypatch.setattr(bounds, "DOWNLOAD_SECONDS", 0.8)
    server.pages["*"] = page
    inputs = from_repository(server.url.replace("http", scheme), insecure=True)
    assert "did not answer in time" in render(inputs, server.url).message


@pytest.mark.parametrize("bound", ["INDEX_BYTES", "ARCHIVE_BYTES", "DOWNLOAD_BYTES"])
def test_a_download_is_bounded_in_size(render, server, cache, monkeypatch, bound):
    monkeypatch.setattr(bounds, bound, 100)
    server.publish("1.0.0")
    assert render(from_repository(server.url), server.url).code == "limit"
    assert not list(cache.iterdir())


@pytest.fixture(scope="module")
def pushed(tmp_path_factory, network):
    """A registry's port, folder, and the digest of shop 1.0.0. It has 1.1.0+build too."""
    folder = tmp_path_factory.mktemp("registry")
    with registry(folder) as port, Server() as proxy:
        proxy.tunnel_port = port
        logins = {"registry.test": {"auth": LOGIN}}
        (folder / "logins.json").write_text(json.dumps({"auths": logins}))
        environment = {
            "HOME": folder,
            "HTTPS_PROXY": proxy.url,
            "SSL_CERT_FILE": folder / "cert.pem",
            "HELM_REGISTRY_CONFIG": folder / "logins.json",
        }
        for version in ("1.1.0+build", "1.0.0"):
            (folder / "shop.tgz").write_bytes(archive_of(chart_files(version=version)))
            push = [program("helm"), "push", folder / "shop.tgz", "oci://registry.test/charts"]
            said = subprocess.run(push, env=environment, capture_output=True, text=True)
            assert said.returncode == 0, said.stderr
        yield port, folder, re.search(r"sha256:\w+", said.stdout + said.stderr)[0]


@pytest.fixture
def digest(pushed, proxy, monkeypatch):
    """Makes the registry registry.test, with the user logged in."""
    proxy.tunnel_port, folder, digest = pushed
    monkeypatch.setenv("SSL_CERT_FILE", str(folder / "cert.pem"))
    monkeypatch.setenv("HELM_REGISTRY_CONFIG", str(folder / "logins.json"))
    return digest


def test_a_registry_serves_a_version_a_tag_a_range_and_a_digest(render, digest, proxy):
    url = "oci://registry.test/charts"
    asked = [
        (from_repository(url, type="oci"), "1.0.0"),
        (from_oci_repository(f"{url}/shop", tag="1.1.0_build"), "1.1.0+build"),
        (from_oci_repository(f"{url}/shop", semver="1"), "1.1.0+build"),
        (from_oci_repository(f"{url}/shop", digest=digest), "1.0.0"),
    ]
    for inputs, version in asked:
        proxy.asked.clear()
        assert render(inputs, REGISTRY).version == version
        assert set(proxy.asked) == {"registry.test:443"}
    assert render(asked[-1][0], offline=True).version == "1.0.0"


def test_a_registry_says_why_it_gives_no_chart(render, digest, monkeypatch):
    inputs = from_repository("oci://registry.test/charts", "3.0.0")
    assert "does not have shop 3.0.0" in render(inputs, REGISTRY).message
    monkeypatch.delenv("HELM_REGISTRY_CONFIG")
    assert "helm registry login" in render(inputs, REGISTRY).message
