"""No work lost, and none leaked."""

import copy
import sys
import time

import pytest
from playwright.sync_api import expect

from cutline.paths import HOME
from tests.browser.driver import PATIENCE, Server, Visitor

CSV = "Download CSV"
TOKEN = "JSON.parse(sessionStorage['cutline /'])[0]"
# Lets a test cut the connection. Not naming the old session gets a new one, as after a long outage.
SOCKETS = """window.WebSocket = class extends WebSocket {
    constructor(url, protocols) { super(url, protocols.slice(0, 2)); window.socket = this; }
}"""


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "private.csv"
    path.write_bytes((HOME / "data" / "twelve-points.csv").read_bytes())
    return path


@pytest.fixture
def visitor(visitor):
    """These tests load many pages and draw no chart, so they go without Plotly."""
    visitor.context.route(
        "**/assets/figure.js", lambda route: route.fulfill(content_type="text/javascript")
    )
    return visitor


def heading(visitor):
    return visitor.page.locator(".cl-heading")


def name(visitor):
    return visitor.page.get_by_role("textbox", name="Name of cluster 1")


def press(visitor, label):
    visitor.page.get_by_role("button", name=label).click()


def test_a_refresh_the_back_button_and_a_lost_connection_bring_back_the_work(visitor):
    page = visitor.page
    page.add_init_script(SOCKETS)
    visitor.open("/new_rows?sample=penguins")
    page.goto(visitor.url + "/explain?sample=twelve-points")
    name(visitor).fill("Regulars")
    name(visitor).press("Enter")
    visitor.settle()

    page.reload()
    expect(name(visitor)).to_have_value("Regulars")

    token = page.evaluate(TOKEN)
    page.evaluate("socket.close()")
    page.wait_for_function(f"old => {TOKEN} !== old", arg=token)
    visitor.settle()
    expect(name(visitor)).to_have_value("Regulars")

    page.go_back()  # to the address that opened the penguins
    expect(heading(visitor)).to_contain_text("New rowstwelve-points.csv")
    press(visitor, "Undo")
    visitor.settle()
    expect(heading(visitor)).to_contain_text("twelve-points.csv")
    press(visitor, "Undo")
    expect(heading(visitor)).to_contain_text("penguins.xlsx")


def test_a_duplicated_tab_gets_a_copy_and_a_copied_address_nothing(visitor):
    visitor.open("/explain?sample=twelve-points")
    name(visitor).fill("Mine")
    name(visitor).press("Enter")
    visitor.settle()
    with visitor.context.expect_page() as opened:
        visitor.page.evaluate("void window.open('/explain')")  # which copies sessionStorage
    twin = copy.copy(visitor)
    twin.page = opened.value
    expect(name(twin)).to_have_value("Mine")
    press(twin, "Undo")
    expect(name(twin)).not_to_have_value("Mine")
    visitor.page.get_by_role("radio", name="Rules").click()
    expect(visitor.page.get_by_role("region", name="Rules")).to_contain_text("Mine")

    stranger = visitor.context.new_page()
    stranger.goto(twin.page.url)
    expect(stranger.locator(".cl-heading")).to_have_text("Explain")

    press(twin, "Forget my data")
    press(twin, "Forget it now")
    expect(visitor.page.get_by_text("have been removed from the server")).to_be_visible()
    expect(heading(visitor)).to_have_text("Explain")


def test_forgetting_leaves_nothing_in_the_server_and_a_fault_nothing_in_its_log(
    browser, file, tmp_path
):
    census = tmp_path / "census"

    def held():
        census.unlink(missing_ok=True)
        deadline = time.monotonic() + PATIENCE
        while not census.exists() and time.monotonic() < deadline:
            time.sleep(0.05)
        return set(census.read_text().split())

    fault = tmp_path / "fault.csv"
    fault.write_text("a,b\n" + "".join(f"{7654321.5 - n * n},{n % 5}.5\n" for n in range(12)))
    script = HOME / "tests" / "browser" / "watched_server.py"
    command = [sys.executable, script, census, "--no-browser", "--port={port}"]
    with Server(command) as server, Visitor(browser, server.url) as visitor:
        visitor.open()
        visitor.upload(fault)
        visitor.go_to("Cluster")
        expect(visitor.page.get_by_role("alert")).to_contain_text("Something went wrong in Cutline")
        assert "in faulty" in server.log()
        assert "ValueError" in server.log()
        assert "UserWarning" in server.log()
        assert "7654321" not in server.log()

        visitor.go_to("Data")
        press(visitor, "Open another file")
        visitor.upload(file)
        visitor.go_to("Share")
        visitor.download(CSV, tmp_path)
        assert held() >= {"Source", "Table", "Clustering", "DownloadTicket"}
        press(visitor, "Forget my data")
        press(visitor, "Forget it now")
        expect(visitor.page.get_by_text("have been removed from the server")).to_be_visible()
        visitor.settle()
        assert held() == set()
