"""Many visitors on one server, on loopback. A response lasts until the whole page has been sent."""

import itertools
import re
import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import psutil

from benchmarks.inputs import file_of
from benchmarks.timing import apart, print_table, seconds
from tests.browser.driver import Server
from tests.browser.light_client import LightClient

VISITORS = 20
CYCLES = 200
KS = [4, 5, 4, 5]
THINKING = 0.05  # seconds between a light visitor's changes
MOST_SECONDS = 180  # for any one loop

Rows = Iterator[list[object]]


def own_file(number: int) -> tuple[str, bytes]:
    """5,000 rows, with the visitor's mark in the file's name and in every column's."""
    header, rows = file_of("groups", 5_000, ".csv").read_bytes().split(b"\n", 1)
    return f"mark{number}_.csv", header.replace(b"x", b"mark%d_" % number) + b"\n" + rows


def p95(times: list[float]) -> float:
    return statistics.quantiles(times, n=20, method="inclusive")[-1]


def spread(times: list[float]) -> str:
    return f"median {seconds(statistics.median(times))}, 95th percentile {seconds(p95(times))}"


def crowd(server: Server) -> Rows:
    def visit(number: int) -> tuple[list[float], int, int]:
        times, errors, strangers = [], 0, 0
        with LightClient(server.url) as client:
            client.upload(*own_file(number))
            client.go_to("cluster")
            for k in KS:
                times.append(client.set_number("kmeans-k", k))
                marks = set(map(int, re.findall(rb"mark(\d+)_", client.everything)))
                errors += client.failed or number not in marks
                strangers += len(marks - {number})
        return times, errors, strangers

    start = time.perf_counter()
    with ThreadPoolExecutor(VISITORS) as pool:
        times, errors, strangers = zip(*pool.map(visit, range(VISITORS)), strict=True)
    yield [f"{VISITORS} visitors changing k without a pause", spread([*itertools.chain(*times)])]
    yield ["All of them, from upload to their last change", seconds(time.perf_counter() - start)]
    yield ["Pages with an error", sum(errors)]
    yield ["Pages with another visitor's data", sum(strangers)]


def million(server: Server) -> Rows:
    data = apart(lambda: file_of("skewed", 1_000_000, ".csv")).read_bytes()
    seeds = itertools.count(1)

    def heavy_job() -> float:
        with LightClient(server.url) as heavy:
            taken = heavy.upload("million.csv", data)
            for page in ("cluster", "dendrogram", "explain", "share"):
                taken += heavy.go_to(page)
                assert not heavy.failed
            heavy.download("Download CSV").raise_for_status()
        return taken

    def tune(client: LightClient, known: list[float], new: list[float]) -> None:
        for k in [5, 4] * 5:
            time.sleep(THINKING)
            known.append(client.set_number("kmeans-k", k))
        new.append(fitter.set_number("kmeans-seed", next(seeds)))
        assert not client.failed
        assert not fitter.failed

    with LightClient(server.url) as light, LightClient(server.url) as fitter:
        for number, client in enumerate((light, fitter)):
            client.upload(*own_file(number))
            client.go_to("cluster")
        tune(light, [], [])
        idle: tuple[list[float], list[float]] = [], []
        busy: tuple[list[float], list[float]] = [], []
        for _ in range(6):
            tune(light, *idle)
        with ThreadPoolExecutor(1) as pool:
            job, deadline = pool.submit(heavy_job), time.monotonic() + MOST_SECONDS
            while not job.done() and time.monotonic() < deadline:
                tune(light, *busy)
            taken = job.result()
    for what, alone, beside in zip(("a k tried before", "a new fit"), idle, busy, strict=True):
        yield [f"Light visitor, {what}: idle server", spread(alone)]
        ratio = f"{p95(beside) / p95(alone):.1f} times; slowest of {len(beside)}"
        yield ["Beside a million-row job", f"{spread(beside)} ({ratio} {seconds(max(beside))})"]
    yield ["The million rows meanwhile, from upload through four pages", seconds(taken)]


def cycles(server: Server) -> Rows:
    memory, deadline = [], time.monotonic() + MOST_SECONDS
    for number in range(1, CYCLES + 1):
        with LightClient(server.url) as client:
            client.upload(*own_file(number))
            assert not client.failed
        if number % 25 == 0:
            memory.append(f"{psutil.Process(server.process.pid).memory_info().rss / 2**20:,.0f}")
        if time.monotonic() > deadline:
            break
    yield [f"MB after each 25 of {number} upload-and-leave cycles", ", ".join(memory)]


def main(only: str) -> None:
    file_of("groups", 5_000, ".csv")

    def rows() -> Rows:
        for job in (crowd, million, cycles):
            if only in job.__name__:
                with Server() as server:
                    yield from job(server)

    print_table(["On 5,000-row files", "Measured"], rows())
