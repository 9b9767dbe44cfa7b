import subprocess
import sys
import sysconfig
import venv
from pathlib import Path
from urllib.request import Request, urlopen

import psutil
import pytest
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from cutline.paths import HOME
from cutline.samples import SAMPLES
from tests.browser.driver import PATIENCE, Server, Visitor

STREAMLIT = [sys.executable, "-m", "streamlit", "run", HOME / "app.py", "--server.port={port}"]

# Stops, and reports, any attempt by the server to look up or reach another machine.
WATCHER = """
import sys

def watch(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        host = arguments[1][0] if event == "socket.connect" else arguments[0]
        if host not in ("127.0.0.1", "localhost", "::1", None):
            print("reached for", host, flush=True)
            raise OSError

sys.addaudithook(watch)
print("watching", flush=True)
"""


def test_streamlit_run_serves_a_cold_deep_link_and_keeps_to_this_machine(browser, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(WATCHER)
    command = [*STREAMLIT, "--server.headless=true"]
    with Server(command, {"PYTHONPATH": str(tmp_path)}, tmp_path) as server:
        with pytest.raises(InvalidStatus):
            connect(
                f"ws://127.0.0.1:{server.port}/_stcore/stream",
                origin="http://other.invalid",
                open_timeout=PATIENCE,
            )
        with Visitor(browser, server.url) as visitor:
            visitor.open("/dendrogram?sample=twelve-points")
            expect(visitor.cut_line).to_be_visible()
            expect(visitor.page.get_by_test_id("stTopNavLink").first).to_have_text("Data")
        sockets = psutil.Process(server.process.pid).net_connections()
        assert {s.laddr.ip for s in sockets if s.status == "LISTEN"} == {"127.0.0.1"}
        assert "watching" in server.log()
        assert "reached for" not in server.log()
    assert visitor.errors == visitor.outside_requests == []


def test_a_start_on_all_interfaces_asks_nobody_for_its_address(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(WATCHER.replace('"::1",', '"0.0.0.0",'))
    command = [sys.executable, "-m", "cutline", "--host=0.0.0.0", "--port={port}", "--no-browser"]
    with Server(command, {"PYTHONPATH": str(tmp_path)}) as server:
        urlopen(f"{server.url}/_stcore/health", timeout=PATIENCE).close()
        assert "watching" in server.log()
        assert "reached for" not in server.log()


def test_charts_load_under_a_path_prefix(browser):
    command = [*STREAMLIT, "--server.headless=true", "--server.baseUrlPath=team/cutline"]
    with Server(command) as server, Visitor(browser, server.url) as visitor:
        visitor.open("/team/cutline/cluster?sample=penguins")
        visitor.expect_clusters(3)
    assert visitor.errors == []


def test_the_page_may_not_load_from_another_origin(browser, server):
    with Visitor(browser, server.url) as visitor:
        visitor.open()
        blocked = visitor.page.evaluate(
            """port => new Promise((done) => {
                addEventListener("securitypolicyviolation", (event) => done(event.blockedURI));
                const image = Object.assign(new Image(), { onload: () => done(null) });
                image.src = `http://localhost:${port}/favicon.png`;
            })""",
            server.port,
        )
    assert blocked == f"http://localhost:{server.port}/favicon.png"


@pytest.mark.parametrize(("host", "encoding"), [("localhost", None), ("cutline.example", "gzip")])
def test_scripts_are_compressed_only_for_other_computers(server, host, encoding):
    headers = {"Host": host, "Accept-Encoding": "gzip"}
    with urlopen(Request(f"{server.url}/assets/bridge.js", headers=headers)) as response:
        assert response.headers["Content-Encoding"] == encoding


def test_an_installed_wheel_serves_its_pages_theme_and_samples(browser, tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=HOME, check=True, capture_output=True)
    venv.create(tmp_path / "env")
    paths = sysconfig.get_paths("venv", {"base": tmp_path / "env", "platbase": tmp_path / "env"})
    python, cutline = (Path(paths["scripts"], name) for name in ("python", "cutline"))
    install = [
        sys.executable,
        "-m",
        "pip",
        "--python",
        python,
        "install",
        "--no-deps",
        "--no-index",
    ]
    subprocess.run([*install, *tmp_path.glob("*.whl")], check=True, capture_output=True)
    # Lends the libraries, but not the checkout: a folder named here has its own .pth files unread.
    Path(paths["purelib"], "libraries.pth").write_text(sysconfig.get_path("purelib"))

    home = Path(paths["purelib"], "cutline", "home")
    assert all((home / "data" / sample.file).exists() for sample in SAMPLES.values())
    run = [cutline, "run", home / "data" / "penguins.xlsx"]
    rows = subprocess.run(run, cwd=tmp_path, check=True, capture_output=True).stdout
    assert len(rows.splitlines()) == 345

    with (
        Server([cutline, "--no-browser", "--port={port}"], cwd=tmp_path) as server,
        Visitor(browser, server.url) as visitor,
    ):
        visitor.open("/cluster?sample=penguins")
        visitor.expect_clusters(3)
        expect(visitor.page.locator(".cl-dial")).to_have_css("accent-color", "rgb(11, 110, 138)")
    assert visitor.errors == []
