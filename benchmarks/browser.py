"""From an analyst's action to the repainted chart, in headless Chromium with software WebGL.

With CUTLINE_AGAINST set to the folder of another release, that one is measured alongside.
"""

import os
import runpy
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks.inputs import file_of
from benchmarks.timing import apart, print_table, seconds
from tests.browser.driver import Server, Visitor, centre, launch

HERE = Path(__file__).parents[1]
VERSIONS = {"Cutline": HERE}
if against := os.environ.get("CUTLINE_AGAINST"):
    VERSIONS["The other release"] = Path(against)

Table = tuple[str, int, str]  # its shape, rows and suffix
FILES: list[Table] = [
    ("mixed", 1_000, ".xlsx"),
    ("wide", 5_000, ".csv"),
    ("tied", 20_000, ".csv"),
    ("skewed", 1_000_000, ".csv"),
]
DOWNLOADS = ("CSV", "Excel", "report", "slides")
STARTS, NEW_FITS = 3, 11
WARM_SECONDS = 10
MOST_SECONDS = 180  # after which Streamlit gives up on a download
CHART = ".cl-scatter[data-clusters], .js-plotly-plot .point"
KS = [4, 5, 6, 7, 8, 9, 8, 7, 6, 5, 4, 3]

# From the input event until the plot shows k clusters and that frame is done.
WATCH = """k => {
    window.repainted = new Promise((done, fail) => {
        setTimeout(() => fail(new Error(`The plot never showed ${k} clusters`)), 20000);
        let start;
        for (const type of ["keydown", "pointermove"]) {
            const note = (event) => { start ??= event.timeStamp; };
            addEventListener(type, note, { once: true, capture: true });
        }
        const look = () => {
            const shown = document.querySelector(".cl-scatter")?.dataset.clusters
                ?? document.querySelector(".js-plotly-plot")?.data?.length;
            if (Number(shown) !== k) return requestAnimationFrame(look);
            requestAnimationFrame(() => done(performance.now() - start));
        };
        look();
    });
}"""


# From the click until each of these is in the dialog, and whether its buttons stayed as they came.
WATCH_SUGGESTIONS = """() => {
    window.suggested = new Promise((done) => {
        const times = {}, places = new Map();
        let start, moved = false;
        addEventListener("click", (event) => { start = event.timeStamp; }, { once: true });
        const all = (selector) => [...document.querySelectorAll(`[role=dialog] ${selector}`)];
        const look = () => {
            const buttons = all("button").filter((b) => b.innerText === "Use this");
            const cards = all(".js-plotly-plot:has(.point)").length > 2;
            const seen = {
                first: buttons.length && all(".cl-sizes").length,
                cards,
                verdicts: cards && all(".cl-verdict").length > 2,
            };
            for (const name in seen) if (seen[name]) times[name] ??= performance.now() - start;
            for (const button of buttons) {
                const { x, y } = button.getBoundingClientRect();
                if (!places.has(button)) places.set(button, [x, y]);
                moved ||= Math.hypot(x - places.get(button)[0], y - places.get(button)[1]) > 2;
            }
            const idle = document.querySelector("[data-test-script-state=notRunning]");
            if (!times.verdicts || !idle) return setTimeout(look, 20);
            done([times.first, times.cards, times.verdicts, moved || places.size > buttons.length]);
        };
        look();
    });
}"""


@contextmanager
def fresh_server(home: Path = HERE) -> Iterator[Server]:
    """With a link store of its own, and with bytecode kept between starts, as once installed."""
    with TemporaryDirectory() as folder:
        env = {"CUTLINE_DATA_DIR": folder, "PYTHONDONTWRITEBYTECODE": "", "PYTHONPATH": str(home)}
        with Server(env=env, cwd=home) as server:
            yield server


def peer_server(app: str) -> Server:
    """It reads Cutline's config.toml, which turns off the file watcher and usage statistics."""
    run = [sys.executable, "-m", "streamlit", "run", Path(__file__).with_name(app)]
    return Server([*run, "--server.port={port}", "--server.headless=true"], cwd=HERE)


def cold_start(browser: object, serve: Callable[[], Any], path: str) -> list[float]:
    """Seconds from the command to the page, and to its chart. The browser has nothing cached."""
    start = time.perf_counter()
    with serve() as server, Visitor(browser, server.url) as visitor:
        page = visitor.page
        page.goto(server.url + path, wait_until="commit")
        appears(visitor, "h1")
        shown = time.perf_counter() - start
        if path == "/":
            page.get_by_role("button", name="Penguins").click()
        if "empty" not in path:
            appears(visitor, CHART)
        return [shown, time.perf_counter() - start]


def appears(visitor: Visitor, selector: str) -> None:
    """A locator would look only every half second."""
    visitor.page.wait_for_function("s => document.querySelector(s)", arg=selector, polling=20)


def cold_starts(browser: object) -> Iterator[list[object]]:
    """The routes take turns, so that a slow spell of the machine falls on all alike."""
    bare = partial(peer_server, "bare_app.py")
    routes = {"A bare Streamlit page: pandas, scikit-learn, `st.plotly_chart`": (bare, "/?bare")}
    routes["An empty Streamlit page"] = bare, "/?empty"
    for name, home in VERSIONS.items():
        ours = partial(fresh_server, home)
        routes[f"{name}: the Data page, and at once a click on the penguins"] = ours, "/"
        routes[f"{name}: a link to the Cluster page"] = ours, "/cluster?sample=penguins"
    rounds = [[cold_start(browser, *route) for route in routes.values()] for _ in range(STARTS)]
    times = np.median(rounds, axis=0)
    for name, (page, chart) in zip(routes, times, strict=True):
        drawn = ["", ""] if "empty" in name else [seconds(chart), f"{chart / times[0, 1]:.2f}"]
        yield [name, seconds(page), *drawn]


@contextmanager
def server_in_use(home: Path) -> Iterator[tuple[Server, Any]]:
    """Once its worker processes have started. With a light client on the Cluster page."""
    client = runpy.run_path(str(home / "tests/browser/light_client.py"))["LightClient"]
    with fresh_server(home) as server, client(server.url) as visitor:
        visitor.upload("groups.csv", apart(lambda: file_of("groups", 5_000, ".csv")).read_bytes())
        visitor.go_to("cluster")
        for second in range(WARM_SECONDS):
            visitor.set_number("kmeans-seed", 1_000 + second)
            time.sleep(1)
        yield server, visitor


def new_fits() -> Iterator[list[object]]:
    """A new seed: ten fits for the elbow plot, their scores and a verdict. Until all is sent."""
    for name, home in VERSIONS.items():
        with server_in_use(home) as (_, visitor):
            fits = [visitor.set_number("kmeans-seed", seed + 1) for seed in range(NEW_FITS)]
            ks = [visitor.set_number("kmeans-k", k) for k in [2, 3, 4, 5, 7, 8, 9] * 2]
            assert not visitor.failed
        yield [name, *(seconds(statistics.median(each)) for each in (fits, ks[:7], ks[7:]))]


def suggestions(browser: object, files: dict[str, Table]) -> Iterator[list[object]]:
    for name, home in VERSIONS.items():
        with server_in_use(home) as (server, _):
            for table, file in files.items():
                yield [table, name, *suggest(browser, server, apart(partial(file_of, *file)))]


def suggest(browser: object, server: Server, file: Path) -> list[str]:
    with Visitor(browser, server.url) as visitor:
        visitor.context.set_default_timeout(MOST_SECONDS * 1000)
        visitor.open()
        visitor.upload(file)
        visitor.go_to("Cluster")
        visitor.page.evaluate(WATCH_SUGGESTIONS)
        visitor.page.get_by_role("button", name="Suggest", exact=True).click()
        *times, moved = visitor.page.evaluate("window.suggested")
    return [*(seconds(each / 1000) for each in times), "yes" if moved else "no"]


def repaint(visitor: Visitor, k: int, act: Callable[[], object]) -> float:
    visitor.page.evaluate(WATCH, k)
    act()
    taken: float = visitor.page.evaluate("window.repainted") / 1000
    visitor.settle()
    return taken


def typed_k(visitor: Visitor) -> float:
    times, box = [], visitor.number("Clusters (k)")
    for k in KS:
        box.fill(str(k))
        times.append(repaint(visitor, k, lambda: box.press("Enter")))
    return statistics.median(times)


def dragged(visitor: Visitor, start: tuple[float, float], places: list[tuple[float, float]]) -> str:
    mouse = visitor.page.mouse
    mouse.move(*start)
    mouse.down()
    times = [
        repaint(visitor, k, lambda place=place: mouse.move(*place))
        for k, place in zip(KS, places, strict=True)
    ]
    mouse.up()
    visitor.settle()
    return f"{seconds(statistics.median(times))} (slowest {seconds(max(times))})"


def elbow_drag(visitor: Visitor) -> str:
    box = visitor.page.locator(".cl-surface").bounding_box()
    places = [(box["x"] + box["width"] * (k - 0.5) / 10, box["y"] + 50) for k in KS]
    return dragged(visitor, places[-1], places)


def cut_drag(visitor: Visitor) -> str:
    """A first drag finds each k, since the pointer moves further than the line where cuts crowd."""
    visitor.type_number("Clusters (k)", KS[-1])
    mouse, (x, start) = visitor.page.mouse, centre(visitor.cut_line)
    mouse.move(x, start)
    mouse.down()
    found: dict[int, list[float]] = {}
    for y in start + np.arange(300):
        mouse.move(x, y)
        k = int(visitor.cut_line.get_attribute("aria-valuetext").split()[0])
        found.setdefault(k, []).append(y)
        if k > max(KS):
            break
    mouse.move(x, start)
    mouse.up()
    visitor.settle()
    return dragged(visitor, (x, start), [(x, statistics.median(found[k])) for k in KS])


def responsiveness(browser: object) -> Iterator[list[object]]:
    with peer_server("plotly_chart_app.py") as server, Visitor(browser, server.url) as visitor:
        visitor.page.goto(server.url)
        visitor.page.locator(".js-plotly-plot canvas").first.wait_for()
        theirs = typed_k(visitor)
    with fresh_server() as server, Visitor(browser, server.url) as visitor:
        visitor.open()
        visitor.upload(apart(lambda: file_of("groups", 10_000, ".csv")))
        visitor.go_to("Cluster")
        visitor.type_number("Clusters (k)", 3)
        ours = typed_k(visitor)
        yield ["k typed to scatter repainted: `st.plotly_chart`", seconds(theirs)]
        yield ["The same in Cutline", f"{seconds(ours)}, {theirs / ours:.1f} times faster"]
        yield ["Drag along the elbow plot", elbow_drag(visitor)]
        visitor.go_to("Dendrogram")
        yield ["Drag the cut line", cut_drag(visitor)]


def timed(visitor: Visitor, act: Callable[[], object], until: str) -> float:
    """Until `until` is on the page, and the server and the browser have nothing left to do."""
    start = time.perf_counter()
    act()
    appears(visitor, until)
    visitor.settle()
    taken = time.perf_counter() - start - visitor.QUIET
    assert not visitor.page.locator("[class*=st-key-cl-problem-]").all_inner_texts()
    return taken


def steps(browser: object, visitor: Visitor, file: Path, more: Path) -> Iterator[tuple[str, float]]:
    """One analyst's way through every page. A step reuses what earlier ones have worked out."""
    page = visitor.page

    def press(label: str) -> None:
        page.get_by_role("button", name=label, exact=True).click()

    def go_to(title: str, until: str = "") -> tuple[str, float]:
        tab = page.get_by_test_id("stTopNavLink").filter(has_text=title).first
        start = time.perf_counter()
        tab.click()
        page.wait_for_function("t => document.querySelector('h1')?.textContent === t", arg=title)
        return title, time.perf_counter() - start + timed(visitor, list, until or "h1")

    def give(box: str, path: Path) -> None:
        page.locator(f"{box} input[type=file]").first.set_input_files(path)

    yield "Data: upload to first result", timed(visitor, partial(give, "", file), CHART)
    yield go_to("Features")
    yield go_to("Cluster", CHART)
    press("Pin")
    yield "Suggest", timed(visitor, partial(press, "Suggest"), "[role=dialog] .cl-verdict")
    page.keyboard.press("Escape")
    yield go_to("Explain")
    yield go_to("Dendrogram", CHART)
    press("Pin")
    visitor.settle()
    yield "Compare, two pins", go_to("Compare", CHART)[1]
    yield go_to("New rows")
    place = partial(give, ".st-key-new-rows-file", more)
    yield "Place a second file", timed(visitor, place, "[aria-label=Shares]")
    yield go_to("Share")
    yield "Create a link", timed(visitor, partial(press, "Create link"), "[data-testid=stCode]")
    with Visitor(browser, visitor.url) as other:
        follow = partial(other.page.goto, page.get_by_test_id("stCode").inner_text())
        yield "Open it in another browser", timed(other, follow, CHART)
    for what in DOWNLOADS:
        start = time.perf_counter()
        with page.expect_download() as download:
            press(f"Download {what}")
        download.value.path()  # waits for the last byte
        yield f"Download {what}", time.perf_counter() - start


def journey(browser: object, shape: str, rows: int, suffix: str) -> dict[str, str]:
    file = apart(lambda: file_of(shape, rows, suffix))
    with (
        fresh_server() as server,
        Visitor(browser, server.url) as visitor,
        TemporaryDirectory() as folder,
    ):
        more = Path(folder, f"more{suffix}")  # under another name, it is read and placed afresh
        more.write_bytes(file.read_bytes())
        visitor.context.set_default_timeout(MOST_SECONDS * 1000)
        visitor.open()
        visitor.page.wait_for_function("Boolean(window.Plotly)")  # the cold starts count this
        times = {step: seconds(taken) for step, taken in steps(browser, visitor, file, more)}
        status = Path(f"/proc/{server.process.pid}/status").read_text()
        peak = int(status.partition("VmHWM:")[2].split()[0]) / 1024
    return times | {"Peak memory of the server, without its workers": f"{peak:,.0f} MB"}


def main(only: str) -> None:
    files = {f"{file[0]}, {file[1]:,} rows, {file[2]}": file for file in FILES}
    asked = {name: file for name, file in files.items() if only in f"Suggest, {name}"}
    with launch() as browser:
        tables = {
            "cold starts": (
                ["From the command", "To the page", "To the chart", "Times the bare page"],
                cold_starts(browser),
            ),
            "new fits": (
                ["The whole page, 5,000 rows", "A new fit", "A new k", "A k tried before"],
                new_fits(),
            ),
            "10,000 plotted points": (
                ["With 10,000 plotted points", "Time"],
                responsiveness(browser),
            ),
        }
        for name, (header, rows) in tables.items():
            if only in name:
                print_table(header, rows)
                print()
        if asked:
            header = ["Suggest", "", "The first", "All three", "Their verdicts", "A button moved"]
            print_table(header, suggestions(browser, asked))
            print()
        walked = {name: file for name, file in files.items() if only in f"every page, {name}"}
        if done := {name: journey(browser, *file) for name, file in walked.items()}:
            first, *_ = columns = done.values()
            print_table(["Step", *done], ([step, *(c[step] for c in columns)] for step in first))
