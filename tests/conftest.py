import gc
import itertools

import pytest
from hypothesis import HealthCheck, settings

from fleet import Fleet

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# Frequent collection slows the checks that run in this process. The command turns it off.
gc.set_threshold(100_000)


@pytest.fixture
def make_fleet(tmp_path):
    """`Fleet.create` in a fresh folder."""
    numbers = itertools.count()
    return lambda *args, **options: Fleet.create(
        tmp_path / f"fleet{next(numbers)}", *args, **options
    )
