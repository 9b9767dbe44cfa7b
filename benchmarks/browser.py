"""From an analyst's action to the repainted chart, in headless Chromium with software WebGL."""

import statistics
import sys
import time
from collections.abc import Callable, Iterator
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
    start = time.perf_counter()
    with Server() as server, Visitor(browser, server.url) as visitor:
        visitor.page.goto(server.url + "/cluster?sample=penguins")
        visitor.expect_clusters(3)
        yield [
            "Command typed to first chart, on the penguins",
            seconds(time.perf_counter() - start),
        ]
        visitor.go_to("Data")
        visitor.page.get_by_role("button", name="Open another file").click()
        visitor.upload(apart(lambda: file_of("groups", 10_000, ".csv")))
        visitor.go_to("Cluster")
        visitor.type_number("Clusters (k)", 3)
        ours = typed_k(visitor)
        yield ["k typed to scatter repainted: `st.plotly_chart`", seconds(theirs)]
        yield ["The same in Cutline", f"{seconds(ours)}, {theirs / ours:.1f} times faster"]
        yield ["Drag along the elbow plot", elbow_drag(visitor)]
        visitor.go_to("Dendrogram")
        yield ["Drag the cut line", cut_drag(visitor)]


def timed(visitor: Visitor, act: Callable[[], object]) -> str:
    start = time.perf_counter()
    act()
    return seconds(time.perf_counter() - start - visitor.QUIET)


def journey(browser: object, shape: str, rows: int, suffix: str) -> list[object]:
    file = apart(lambda: file_of(shape, rows, suffix))
    with Server() as server, Visitor(browser, server.url) as visitor, TemporaryDirectory() as out:
        visitor.open()
        times = [timed(visitor, lambda: visitor.upload(file))]
        for page in ("Features", "Cluster", "Dendrogram", "Explain", "Share"):
            times.append(timed(visitor, lambda page=page: visitor.go_to(page)))
        start = time.perf_counter()
        visitor.download("CSV", Path(out))
        times.append(seconds(time.perf_counter() - start))
        status = Path(f"/proc/{server.process.pid}/status").read_text()
        peak = int(status.partition("VmHWM:")[2].split()[0]) / 1024
    return [f"{shape}, {rows:,} rows, {suffix}", *times, f"{peak:,.0f} MB"]


def main(only: str) -> None:
    with launch() as browser:
        if only in "10,000 plotted points":
            print_table(["With 10,000 plotted points", "Time"], responsiveness(browser))
            print()
        print_table(
            [
                "File",
                "Upload",
                "Features",
                "Cluster",
                "Dendrogram",
                "Explain",
                "Share",
                "CSV",
                "Peak",
            ],
            (journey(browser, *file) for file in FILES if only in f"{file[0]}, {file[1]:,} rows"),
        )
