"""Loaded before every test run, so that no test or server of a test finds the user's links."""

import os
import tempfile


def pytest_configure(config):
    folder = tempfile.TemporaryDirectory(prefix="cutline-links-")
    config.add_cleanup(folder.cleanup)
    os.environ["CUTLINE_DATA_DIR"] = folder.name
    for name in ("CUTLINE_DATABASE_URL", "CUTLINE_LINK_DAYS", "CUTLINE_ALLOW", "CUTLINE_MAX_MB"):
        os.environ.pop(name, None)
