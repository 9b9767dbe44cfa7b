"""From an analyst's action to the repainted chart, in headless Chromium with software WebGL."""

import statistics
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.inputs import file_of
from benchmarks.timing import apart, print_table, seconds
from tests.browser.driver import Server, Visitor, centre, launch

FILES = [
    ("mixed", 1_000, ".xlsx"),
    ("wide", 5_000, ".csv"),
    ("tied", 20_000, ".csv"),
    ("skewed", 1_000_000, ".csv"),
]
DOWNLOADS = ("CSV", "Excel", "report", "slides")
STARTS = 3
MOST_SECONDS = 180  # after which Streamlit gives up on a download
CHART = ".cl-scatter[data-clusters], .js-plotly-plot .point"
KS = [4, 5, 6, 7, 8, 9, 8, 7, 6, 5, 4, 3]

# From the input event until the plot shows k clusters and that frame is done.
WATCH = """k => {
    window.repainted = new Promise((done) => {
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


@contextmanager
def fresh_server() -> Iterator[Server]:
    """With a link store of its own, and with bytecode kept between starts, as once installed."""
    with (
        TemporaryDirectory() as folder,
        Server(env={"CUTLINE_DATA_DIR": folder, "PYTHONDONTWRITEBYTECODE": ""}) as server,
    ):
        yield server


def cold_start(browser: object, path: str) -> list[float]:
    """Seconds from the command to the page, and to its chart. The browser has nothing cached."""
    start = time.perf_counter()
    with fresh_server() as server, Visitor(browser, server.url) as visitor:
        page = visitor.page
        page.goto(server.url + path, wait_until="commit")
        appears(visitor, ".cl-heading")
        shown = time.perf_counter() - start
        if "sample" not in path:
            page.get_by_role("button", name="Penguins").click()
        appears(visitor, CHART)
        return [shown, time.perf_counter() - start]


def appears(visitor: Visitor, selector: str) -> None:
    """A locator would look only every half second."""
    visitor.page.wait_for_function("s => document.querySelector(s)", arg=selector, polling=20)


def cold_starts(browser: object) -> Iterator[list[object]]:
    routes = {"The Data page, and at once a click on the penguins": "/"}
    routes["A link to the Cluster page with the penguins"] = "/cluster?sample=penguins"
    for route, path in routes.items():
        times = zip(*(cold_start(browser, path) for _ in range(STARTS)), strict=True)
        yield [route, *(seconds(statistics.median(each)) for each in times)]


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
    place_of = {}
    for k in [*sorted(set(KS)), KS[-1]]:
        visitor.type_number("Clusters (k)", k)
        place_of[k] = centre(visitor.cut_line)
    return dragged(visitor, place_of[KS[-1]], [place_of[k] for k in KS])


def responsiveness(browser: object) -> Iterator[list[object]]:
    peer_app = Path(__file__).with_name("plotly_chart_app.py")
    peer = [sys.executable, "-m", "streamlit", "run", peer_app, "--server.port={port}"]
    with (
        Server([*peer, "--server.headless=true"]) as server,
        Visitor(browser, server.url) as visitor,
    ):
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
    return times | {"The server's peak memory": f"{peak:,.0f} MB"}


def main(only: str) -> None:
    with launch() as browser:
        if only in "cold starts":
            print_table(["From the command", "To the page", "To the chart"], cold_starts(browser))
            print()
        if only in "10,000 plotted points":
            print_table(["With 10,000 plotted points", "Time"], responsiveness(browser))
            print()
        files = {f"{file[0]}, {file[1]:,} rows, {file[2]}": file for file in FILES}
        if done := {name: journey(browser, *file) for name, file in files.items() if only in name}:
            first, *_ = columns = done.values()
            print_table(["Step", *done], ([step, *(c[step] for c in columns)] for step in first))
