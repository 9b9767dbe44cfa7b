"""Starts Cutline and uses it through a real browser. Shared by the tests and the benchmark."""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import expect, sync_playwright

PATIENCE = 60  # seconds
expect.set_options(timeout=PATIENCE * 1000)


def find_browser():
    # The headless shell opens a page in two thirds of the time.
    names = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome", "chrome")
    return os.environ.get("CUTLINE_BROWSER") or next(filter(None, map(shutil.which, names)), None)


@contextmanager
def launch():
    with sync_playwright() as playwright:
        flags = ["--enable-unsafe-swiftshader", "--disable-quic"]  # WebGL without a graphics card
        browser = playwright.chromium.launch(executable_path=find_browser(), args=flags)
        yield browser
        browser.close()


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Server:
    """`command` may hold "{port}"."""

    def __init__(self, command=None, env=None, cwd=None):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        command = command or [sys.executable, "-m", "cutline", "--no-browser", "--port={port}"]
        self.command = [str(word).replace("{port}", str(self.port)) for word in command]
        self.env, self.cwd = {**os.environ, **(env or {})}, cwd

    def __enter__(self):
        self.output = tempfile.TemporaryFile()
        self.process = subprocess.Popen(
            self.command, env=self.env, cwd=self.cwd, stdout=self.output, stderr=subprocess.STDOUT
        )
        deadline = time.monotonic() + PATIENCE
        while self.process.poll() is None and time.monotonic() < deadline:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return self
            time.sleep(0.02)
        self.process.kill()
        raise RuntimeError(f"The server didn't start:\n{self.log()}")

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self.output.close()

    def log(self):
        self.output.seek(0)
        return self.output.read().decode()


class Visitor:
    QUIET = 0.3  # seconds without a run, after which a page counts as settled

    def __init__(self, browser, url, **options):
        self.url = url
        self.context = browser.new_context(
            **{"viewport": {"width": 1366, "height": 768}, **options}
        )
        self.context.set_default_timeout(PATIENCE * 1000)
        self.page = self.context.new_page()
        self.errors, self.outside_requests, self.sent = [], [], []
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("console", self._note_error)
        self.page.on("request", self._note_request)
        self.page.on("websocket", lambda link: link.on("framesent", self._note_frame))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.context.close()

    def _note_frame(self, frame):
        self.sent.append(frame)

    def _note_error(self, message):
        # On a deep link, Streamlit first tries the page's own path as the server's address.
        probe = re.search(r"\d/.+/_stcore/(health|host-config)$", message.location["url"])
        if message.type == "error" and not probe:
            self.errors.append(f"{message.text} {message.location['url']}")

    def _note_request(self, request):
        address = urlsplit(request.url)
        if address.scheme.startswith("http") and address.netloc != urlsplit(self.url).netloc:
            self.outside_requests.append(request.url)

    def open(self, path="/"):
        self.page.goto(self.url + path)
        self.page.locator(".cl-heading").wait_for()
        self._arrive()

    def _arrive(self):
        """Streamlit loads a widget's code on first use, and the page shifts when it comes."""
        self.settle()
        expect(self.page.get_by_test_id("stSkeleton")).to_have_count(0)

    def settle(self):
        """Wait until the server has been idle for a moment."""
        self.page.wait_for_function(
            """([since, quiet]) => {
                const app = document.querySelector("[data-test-script-state]");
                if (app?.dataset.testScriptState !== "notRunning") window.busyAt = Date.now();
                return Date.now() - Math.max(since, window.busyAt ?? 0) > quiet;
            }""",
            arg=[time.time() * 1000, self.QUIET * 1000],
            polling=30,
        )

    def go_to(self, title):
        self.page.get_by_test_id("stTopNavLink").filter(has_text=title).first.click()
        self.page.get_by_role("heading", name=title, level=1).wait_for()
        self._arrive()

    def upload(self, path):
        self.page.locator("input[type=file]").first.set_input_files(path)
        expect(self.page.locator(".cl-heading")).to_contain_text(path.name)
        self.settle()

    def click(self, button):
        self.page.get_by_role("button", name=button, exact=True).click()
        self.settle()

    def show(self, view):
        self.page.get_by_role("radio", name=view, exact=True).click()
        self.settle()

    def choose(self, label, option):
        self.page.get_by_role("combobox", name=label).click()
        self.page.get_by_role("option", name=option, exact=True).click()
        self.settle()

    def number(self, label):
        return self.page.get_by_role("spinbutton", name=label)

    def type_number(self, label, value):
        self.number(label).fill(str(value))
        self.number(label).press("Enter")
        self.settle()

    def download(self, button, folder):
        with self.page.expect_download() as started:
            self.page.get_by_role("button", name=button).click()
        path = folder / started.value.suggested_filename
        started.value.save_as(path)
        return path

    @property
    def cut_line(self):
        return self.page.get_by_role("slider", name="Cut height")

    def expect_clusters(self, k):
        """The scatter plot has been painted with k clusters."""
        expect(self.page.locator(".cl-scatter")).to_have_attribute("data-clusters", str(k))

    def legend_sizes(self):
        sizes = self.page.locator(".cl-legend span").all_text_contents()
        return [int(size.replace(",", "")) for size in sizes]

    def table_sizes(self):
        table = self.page.get_by_role("region", name="Sizes and centres")
        sizes = table.locator("td:nth-child(2)").all_text_contents()
        return [int(size.replace(",", "")) for size in sizes]


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
