import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def absent():
    """Skips a test that lacks something. CI must have everything, so there it fails."""
    return pytest.fail if os.environ.get("CI") == "true" else pytest.skip


@pytest.fixture(scope="session")
def outside_data(absent):
    """The folder that holds `files/`, `reference/` and `labelled/`, which are not ours to ship."""
    folder = os.environ.get("CUTLINE_TEST_DATA")
    if not folder or not (Path(folder) / "reference").is_dir():
        absent("Set CUTLINE_TEST_DATA to the folder of outside test data.")
    return Path(folder).resolve()
