import pytest

from tenant_pair import Pair


@pytest.fixture(scope="session")
def first_pair(tmp_path_factory):
    return Pair.create(tmp_path_factory.mktemp("pair"))


@pytest.fixture
def pair(first_pair, tmp_path):
    return first_pair.copy(tmp_path)
