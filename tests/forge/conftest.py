import pytest

from forge_server import TOKEN, GitHub, GitLab, serving
from prunelint.forge.destination import locate
from prunelint.forge.publish import publish


@pytest.fixture(params=[GitHub, GitLab])
def forge(request):
    with serving(request.param) as server:
        yield server


@pytest.fixture
def github():
    with serving(GitHub) as server:
        yield server


@pytest.fixture
def waits(monkeypatch):
    """The seconds of each sleep, none of which is taken."""
    seconds = []
    monkeypatch.setattr("time.sleep", seconds.append)
    return seconds


@pytest.fixture
def post(waits):
    def post(server, report, key="default", token=TOKEN, number=7):
        destination = locate({}, key, server.name, server.api_url, "shop/fleet", number)
        return publish(report, destination, token)

    return post
