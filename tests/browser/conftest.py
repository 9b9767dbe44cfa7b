import pytest

from tests.browser.driver import Server, Visitor, find_browser, launch


@pytest.fixture(scope="session")
def browser(absent):
    if not find_browser():
        absent("Put Chromium or Chrome on PATH, or set CUTLINE_BROWSER to it.")
    with launch() as launched:
        yield launched


@pytest.fixture(scope="session")
def server(browser):
    with Server() as started:
        yield started


@pytest.fixture
def visitor(browser, server):
    """Every test also checks that the console stays clean and no other host is contacted."""
    with Visitor(browser, server.url) as made:
        yield made
    assert made.errors == []
    assert made.outside_requests == []
