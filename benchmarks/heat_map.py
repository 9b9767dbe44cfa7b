"""The clustered heat map of 2,000 rows by 500 columns, beside seaborn's clustermap."""

import io
import statistics
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import matplotlib
import pandas as pd
import seaborn
from matplotlib import pyplot

import clustering_core as cc
from benchmarks.browser import appears, fresh_server
from benchmarks.inputs import groups
from benchmarks.timing import measure, print_table, seconds
from clustering_core.cache import keeping
from clustering_core.exporting import export_bytes
from tests.browser.driver import Visitor, centre, launch

ROWS, COLUMNS = 2_000, 500
RULES = [("ward", "euclidean"), ("average", "correlation")]
# From each move of the pointer until the frame after the one that paints it.
TIME_FRAMES = """() => {
    window.frameTimes = [];
    addEventListener("pointermove", ({ timeStamp, buttons }) => buttons && requestAnimationFrame(
        () => requestAnimationFrame(() => frameTimes.push(performance.now() - timeStamp))
    ), { capture: true });
}"""


def ours(frame: pd.DataFrame, linkage: str, metric: str) -> int:
    """With the clusters' names given, as clustermap proposes none."""
    with keeping():
        rule = {"linkage": linkage, "metric": metric, "k": 6}
        run = cc.cluster(frame, list(frame), algorithm="agglomerative", **rule)
        return len(export_bytes(run, ".png", names=list("abcdef")))


def theirs(frame: pd.DataFrame, linkage: str, metric: str) -> int:
    """At its default ten inches square, which has about as many pixels."""
    matplotlib.use("agg")
    grid = seaborn.clustermap(frame, method=linkage, metric=metric, z_score=1)
    grid.figure.savefig(stream := io.BytesIO(), format="png", dpi=300)
    pyplot.close(grid.figure)
    return stream.tell()


def pictures() -> Iterator[list[object]]:
    for linkage, metric in RULES:
        own, peer = (
            measure(partial(groups, ROWS, COLUMNS), partial(job, linkage=linkage, metric=metric))
            for job in (ours, theirs)
        )
        yield [f"{linkage}, {metric}", own, peer, f"{peer.seconds / own.seconds:.1f}"]


def frames(visitor: Visitor, start: tuple[float, float], step: tuple[float, float]) -> str:
    page = visitor.page
    page.evaluate("frameTimes = []")
    page.mouse.move(*start)
    page.mouse.down()
    for at in range(1, 21):
        page.mouse.move(start[0] + at * step[0], start[1] + at * step[1])
        page.wait_for_function("n => frameTimes.length >= n", arg=at, polling=20)
    page.mouse.up()
    visitor.settle()
    times = [taken / 1000 for taken in page.evaluate("frameTimes")]
    return f"{seconds(statistics.median(times))} (slowest {seconds(max(times))})"


def on_screen() -> Iterator[list[object]]:
    with (
        TemporaryDirectory() as folder,
        launch() as browser,
        fresh_server() as server,
        Visitor(browser, server.url) as visitor,
    ):
        groups(ROWS, COLUMNS).round(3).to_csv(file := Path(folder, "wide.csv"), index=False)
        visitor.open()
        visitor.upload(file)
        page, start = visitor.page, time.perf_counter()
        page.get_by_test_id("stTopNavLink").filter(has_text="Dendrogram").first.click()
        appears(visitor, ".cl-cut[aria-valuetext]")
        yield ["From the click on Dendrogram to the heat map", seconds(time.perf_counter() - start)]
        visitor.settle()
        page.evaluate(TIME_FRAMES)
        yield ["Drag the rows' cut", frames(visitor, centre(visitor.cut_line), (0, -3))]
        columns = page.get_by_role("slider", name="Cut the columns")
        yield ["Drag the columns' cut", frames(visitor, centre(columns), (4, 0))]
        visitor.click("Zoom in")
        cells = centre(page.get_by_role("img", name="Dendrogram"))
        yield ["Drag the cells, zoomed in", frames(visitor, cells, (6, 4))]


def main(only: str) -> None:
    if only in "table to PNG":
        header = ["From the table to a PNG at 300 dpi", "Cutline", "clustermap", "Times faster"]
        print_table(header, pictures())
        print()
    if only in "on screen":
        print_table([f"On screen, {ROWS:,} by {COLUMNS:,}", "Time"], on_screen())
