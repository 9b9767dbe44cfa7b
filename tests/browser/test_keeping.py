"""No work lost, and none leaked."""

import copy
import sys
import time

import pytest
from playwright.sync_api import expect

from cutline.paths import HOME
from tests.browser.driver import PATIENCE, Server, Visitor

CSV = "Download CSV"
# Lets a test cut the connection. Not naming the old session gets a new one, as after a long outage.
SOCKETS = """window.WebSocket = class extends WebSocket {
    constructor(url, protocols) { super(url, protocols.slice(0, 2)); window.socket = this; }
}"""


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "private.csv"
    path.write_bytes((HOME / "data" / "twelve-points.csv").read_bytes())
    return path


def heading(visitor):
    return visitor.page.locator(".cl-heading")


def press(visitor, label):
    visitor.page.get_by_role("button", name=label).click()


def test_a_refresh_the_back_button_and_a_lost_connection_bring_back_the_work(browser, server, file):
    with Visitor(browser, server.url) as visitor:
        page = visitor.page
        page.add_init_script(SOCKETS)
        visitor.open("/?sample=penguins")
        press(visitor, "Open another file")
        visitor.upload(file)
        visitor.go_to("Cluster")
        visitor.type_number("Clusters (k)", 5)
        press(visitor, "Pin")
        visitor.go_to("Explain")
        page.get_by_role("textbox", name="Name of cluster 1").fill("Regulars")
        page.keyboard.press("Enter")
        visitor.go_to("Cluster")

        def expect_the_work():
            expect(heading(visitor)).to_contain_text("private.csv")
            visitor.expect_clusters(5)
            expect(page.locator(".cl-legend")).to_contain_text("Regulars")
            expect(page.get_by_role("button", name="Pinned")).to_be_visible()

        expect_the_work()
        page.reload()
        expect_the_work()
        page.goto("about:blank")
        page.go_back()
        expect_the_work()
        assert visitor.errors == []

        tokens = page.evaluate("sessionStorage['cutline /']")
        page.evaluate("socket.close()")
        page.wait_for_function("old => sessionStorage['cutline /'] !== old", arg=tokens)
        visitor.settle()
        expect_the_work()
        press(visitor, "Undo")
        expect(visitor.number("Clusters (k)")).not_to_have_value("5")


def test_a_duplicated_tab_gets_a_copy_and_a_copied_address_nothing(visitor, file):
    visitor.open("/cluster?sample=twelve-points")
    visitor.type_number("Clusters (k)", 5)
    with visitor.context.expect_page() as opened:
        visitor.page.evaluate("void window.open('/cluster')")  # which copies sessionStorage
    twin = copy.copy(visitor)
    twin.page = opened.value
    twin.expect_clusters(5)
    twin.type_number("Clusters (k)", 2)
    twin.go_to("Data")
    press(twin, "Open another file")
    twin.upload(file)
    visitor.page.reload()
    visitor.expect_clusters(5)
    expect(heading(visitor)).to_contain_text("twelve-points.csv")

    stranger = visitor.context.new_page()
    stranger.goto(twin.page.url)
    expect(stranger.locator(".cl-heading")).to_have_text("Data")

    press(twin, "Forget my data")
    press(twin, "Forget it now")
    expect(visitor.page.get_by_text("have been removed from the server")).to_be_visible()
    expect(heading(visitor)).to_have_text("Cluster")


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

        visitor.open()
        press(visitor, "Open another file")
        visitor.upload(file)
        for page in ("Dendrogram", "Share"):
            visitor.go_to(page)
        visitor.download(CSV, tmp_path)
        assert held() >= {"Source", "Table", "Clustering", "DownloadTicket"}
        press(visitor, "Forget my data")
        press(visitor, "Forget it now")
        expect(visitor.page.get_by_text("have been removed from the server")).to_be_visible()
        visitor.settle()
        assert held() == set()
