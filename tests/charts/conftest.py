import os

import pytest

from chart_servers import Server, own_network
from programs import program
from prunelint.charts.renderer import Capabilities, Renderer


@pytest.fixture(scope="module", autouse=True)
def network():
    with own_network():
        yield


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """A home of its own, so that no test sees the user's logins, proxy or cache."""
    for name in list(os.environ):
        if name.startswith(("HELM_", "XDG_", "DOCKER_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("KUBECONFIG", os.devnull)
    return tmp_path / "home"


@pytest.fixture
def cache(tmp_path):
    (tmp_path / "cache").mkdir()
    return tmp_path / "cache"


@pytest.fixture
def render(cache):
    """Renders in a run of its own, which may contact the given origins."""

    def run(inputs, *origins, cluster=None, **options):
        with Renderer(cache, program=program("helm"), **options) as renderer:
            return renderer.render(inputs, cluster or Capabilities(), origins)

    return run


@pytest.fixture
def server():
    with Server() as started:
        yield started


@pytest.fixture
def other_server():
    with Server() as started:
        yield started
