"""The two ways to install and start Cutline, and what its server tells a browser."""

import io
import os
import re
import subprocess
import sys
import sysconfig
import venv
import zipfile
from importlib.metadata import distributions
from pathlib import Path
from urllib.request import Request, urlopen

import psutil
import pytest
from packaging.utils import canonicalize_name
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from cutline.paths import HOME
from cutline.samples import SAMPLES
from tests.browser.driver import PATIENCE, Server, Visitor
from tests.browser.light_client import LightClient

# Stops, and reports, any attempt by the server to look up or reach another machine.
WATCHER = """
import sys

def watch(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        host = arguments[1][0] if event == "socket.connect" else arguments[0]
        if host not in ("127.0.0.1", "localhost", "::1", "0.0.0.0", None):
            print("reached for", host, file=sys.stderr)
            raise OSError

sys.addaudithook(watch)
print("watching", file=sys.stderr)
"""


@pytest.fixture
def scripts(tmp_path, monkeypatch):
    """Of an environment with only the libraries in requirements.txt, linked from this one."""
    if os.name != "posix":
        pytest.skip("Needs symbolic links.")
    venv.create(tmp_path / "env")
    paths = sysconfig.get_paths("venv", {"base": tmp_path / "env", "platbase": tmp_path / "env"})
    pinned = re.findall(r"(?m)^([\w-]+)==", (HOME / "requirements.txt").read_text())
    for library in distributions(path=[sysconfig.get_path("purelib")]):
        if canonicalize_name(library.name) in pinned:
            for top in set(re.findall(r"(?m)^\w[^/,]*", library.read_text("RECORD"))):
                if not (link := Path(paths["purelib"], top)).exists():
                    link.symlink_to(library.locate_file(top))
    (tmp_path / "watcher").mkdir()
    (tmp_path / "watcher" / "sitecustomize.py").write_text(WATCHER)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "watcher"))
    return Path(paths["scripts"])


def assert_kept_to_itself(server):
    """Streamlit would look up the machine's address on meeting an unknown origin."""
    with pytest.raises(InvalidStatus):
        connect(
            f"ws://127.0.0.1:{server.port}/_stcore/stream",
            origin="http://other.invalid",
            open_timeout=PATIENCE,
        )
    assert "watching" in server.log()
    assert "reached for" not in server.log()


def test_streamlit_run_needs_only_the_requirements(scripts, tmp_path):
    """As on Community Cloud, where the project itself is never installed."""
    python = scripts / "python"
    absent = subprocess.run([python, "-c", "import cutline"], cwd=tmp_path, capture_output=True)
    assert b"No module named 'cutline'" in absent.stderr
    run = [python, "-P", "-m", "streamlit", "run", HOME / "app.py", "--server.headless=true"]
    with (
        Server([*run, "--server.port={port}"], cwd=tmp_path) as server,
        LightClient(server.url, "share", "sample=twelve-points") as client,  # a cold deep link
    ):
        for label, part in {"Excel": "xl/workbook.xml", "slides": "ppt/presentation.xml"}.items():
            file = io.BytesIO(client.download(f"Download {label}").content)
            assert part in zipfile.ZipFile(file).namelist()
        assert "</html>" in client.download("Download report").text
        assert "import clustering_core" in client.download("Download script").text

        sockets = psutil.Process(server.process.pid).net_connections()
        assert {s.laddr.ip for s in sockets if s.status == "LISTEN"} == {"127.0.0.1"}
        assert_kept_to_itself(server)


def test_an_installed_wheel_serves_its_pages_scripts_theme_and_samples(scripts, tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=HOME, check=True, capture_output=True)
    (wheel,) = tmp_path.glob("*.whl")
    packed = set(zipfile.ZipFile(wheel).namelist())
    assert {f"cutline/home/data/{sample.file}" for sample in SAMPLES.values()} <= packed
    components = (HOME / "cutline" / "dashboard" / "components").iterdir()
    assert {each.relative_to(HOME).as_posix() for each in components} <= packed
    install = [sys.executable, "-m", "uv", "pip", "install", "--no-deps", "--offline", "--no-cache"]
    subprocess.run([*install, "-p", scripts / "python", wheel], check=True, capture_output=True)

    command = [scripts / "cutline", "--host=0.0.0.0", "--port={port}", "--no-browser"]
    with (
        Server(command, cwd=tmp_path) as server,
        LightClient(server.url, "cluster", "sample=penguins") as client,
    ):
        assert not client.failed, server.log()
        assert "penguins.xlsx" in client.words
        assert client.session.custom_theme.light.primary_color == "#0b6e8a"
        script = client.http.get(f"{server.url}/assets/bridge.js", timeout=PATIENCE)
        assert "export function" in script.text
        assert_kept_to_itself(server)


def test_the_page_may_not_load_from_another_origin(browser, server):
    with Visitor(browser, server.url) as visitor:
        visitor.page.goto(server.url, wait_until="commit")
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
