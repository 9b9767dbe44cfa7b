"""Many visitors on one server, on loopback. A response lasts until the whole page has been sent.

With CUTLINE_AGAINST set to the folder of another release, the crowd visits that one too.
"""

import itertools
import os
import re
import runpy
import statistics
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any

import psutil
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from benchmarks.browser import peer_server
from benchmarks.inputs import file_of
from benchmarks.timing import apart, print_table, seconds
from tests.browser.driver import Server
from tests.browser.light_client import LightClient

VISITORS = 20
ANALYSTS = 10
ACTION_EVERY = 10  # seconds: an assumption, of an analyst hard at work
CAP_MB = 1_600
WARM_SECONDS = 8
CYCLES = 200
KS = [4, 5, 4, 5]
THINKING = 0.05  # seconds between a light visitor's changes
MOST_SECONDS = 180  # for any one loop

Rows = Iterator[list[object]]


def own_file(number: int) -> tuple[str, bytes]:
    """5,000 rows, with the visitor's mark in the file's name and in every column's."""
    header, rows = file_of("groups", 5_000, ".csv").read_bytes().split(b"\n", 1)
    return f"mark{number}_.csv", header.replace(b"x", b"mark%d_" % number) + b"\n" + rows


def p95(times: Sequence[float]) -> float:
    return statistics.quantiles(times, n=20, method="inclusive")[-1]


def spread(times: Sequence[float]) -> str:
    return f"median {seconds(statistics.median(times))}, 95th percentile {seconds(p95(times))}"


def processes(server: Server) -> list[psutil.Process]:
    first = psutil.Process(server.process.pid)
    return [first, *first.children(recursive=True)]


def megabytes(server: Server) -> float:
    """Of the server and its workers. What they share counts once, where the system can tell."""
    sizes = []
    for process in processes(server):
        with suppress(psutil.NoSuchProcess):
            memory = process.memory_full_info()
            sizes.append(getattr(memory, "pss", memory.rss))
    return sum(sizes) / 2**20


def processor_seconds(server: Server) -> tuple[float, float]:
    """The server's own, and its workers'."""
    first, *workers = (sum(process.cpu_times()[:2]) for process in processes(server))
    return first, sum(workers)


def settle(server: Server) -> None:
    """Until it has loaded its libraries and started a worker, as a server in use has."""
    time.sleep(WARM_SECONDS)
    before = -1.0
    while (used := sum(processor_seconds(server))) - before > 0.1:
        before = used
        time.sleep(1)


def change_k(client: LightClient, k: int) -> tuple[float, float]:
    """Seconds to the last of the charts, which show the sizes too, and to the whole page."""
    arrivals, receive = [], client.socket.recv

    def noting(timeout: float) -> bytes:
        arrivals.append((time.perf_counter(), message := receive(timeout)))
        return message

    start, client.socket.recv = time.perf_counter(), noting
    whole = client.set_number("kmeans-k", k)
    client.socket.recv = receive
    elements = ((at, ForwardMsg.FromString(message).delta.new_element) for at, message in arrivals)
    charts = [
        at
        for at, each in elements
        if each.HasField("plotly_chart") or each.bidi_component.id.endswith(("scatter", "tuning"))
    ]
    assert len(charts) >= 2
    return max(charts) - start, whole


@contextmanager
def at_cutline(client_type: type[LightClient], url: str, number: int) -> Iterator[LightClient]:
    with client_type(url) as client:
        client.upload(*own_file(number))
        client.go_to("cluster")
        yield client


def at_bare_page(url: str, number: int) -> LightClient:
    return LightClient(url, query=f"mark=mark{number}_")


def crowd_at(name: str, server: Server, arrive: Callable[[str, int], Any]) -> Rows:
    """Each uploads a file of their own. Then all change k at once, and as each page is whole."""
    everyone = threading.Barrier(VISITORS)

    def visit(number: int) -> tuple[list[tuple[float, float]], int, int]:
        times, errors, strangers = [], 0, 0
        with arrive(server.url, number) as client:
            everyone.wait(MOST_SECONDS)
            for k in KS:
                times.append(change_k(client, k))
                marks = set(map(int, re.findall(rb"mark(\d+)_", client.everything)))
                errors += client.failed or number not in marks
                strangers += len(marks - {number})
        return times, errors, strangers

    start, used = time.perf_counter(), sum(processor_seconds(server))
    with ThreadPoolExecutor(VISITORS) as pool:
        times, errors, strangers = zip(*pool.map(visit, range(VISITORS)), strict=True)
    charts, whole = zip(*itertools.chain(*times), strict=True)
    yield [f"{name}: {VISITORS} visitors changing k, to sizes and charts", spread(charts)]
    yield ["To the whole page", spread(whole)]
    yield ["All of them, from upload to their last change", seconds(time.perf_counter() - start)]
    yield ["Processor time for all that", seconds(sum(processor_seconds(server)) - used)]
    yield ["Pages with an error", sum(errors)]
    if sum(errors):
        print(server.log(), file=sys.stderr)
    yield ["Pages with another visitor's data", sum(strangers)]


def crowd(server: Server) -> Rows:
    yield from crowd_at("Cutline", server, partial(at_cutline, LightClient))
    if other := os.environ.get("CUTLINE_AGAINST"):
        its_client = runpy.run_path(f"{other}/tests/browser/light_client.py")["LightClient"]
        with Server(env={"PYTHONPATH": other}, cwd=other) as released:
            settle(released)
            yield from crowd_at("The other release", released, partial(at_cutline, its_client))
    with peer_server("kmeans_app.py") as bare:
        with at_bare_page(bare.url, VISITORS):  # which loads its libraries
            pass
        yield from crowd_at("A bare Streamlit and scikit-learn page", bare, at_bare_page)


def analysts(server: Server) -> Rows:
    """What one analyst's session costs. They all stay connected."""
    with ExitStack() as connected:

        def session(number: int) -> int:
            client = connected.enter_context(at_cutline(LightClient, server.url, number))
            steps = [client.set_number("kmeans-k", k) for k in (3, 4, 5, 4)]
            steps.append(client.set_number("kmeans-seed", 1))
            steps += map(client.go_to, ("features", "dendrogram", "explain", "share"))
            client.download("Download CSV").raise_for_status()
            assert not client.failed
            return len(steps) + 3  # the upload, the first result and the download

        with ThreadPoolExecutor(3) as pool:  # so that the workers start, and load their libraries
            list(pool.map(session, range(100, 103)))
        settle(server)
        idle, before = megabytes(server), processor_seconds(server)
        actions = sum(map(session, range(1, ANALYSTS + 1)))
        after = processor_seconds(server)
        settle(server)
        each = (megabytes(server) - idle) / ANALYSTS
    pages, workers = ((late - early) / actions for early, late in zip(before, after, strict=True))
    half_busy = ACTION_EVERY / 2
    yield ["Processor time for an action", f"server {seconds(pages)}, workers {seconds(workers)}"]
    yield [
        f"Analysts who act every {ACTION_EVERY} s, at half load",
        f"{half_busy / (pages + workers):.0f} a core; at most {half_busy / pages:.0f} a server",
    ]
    yield ["Memory of the server and its workers, with three analysts", f"{idle:,.0f} MB"]
    yield ["Each further analyst", f"{each:.1f} MB, so {1024 / each:,.0f} a gigabyte"]


def capped(server: Server) -> Rows:
    """Two visitors upload a large table of categories at once, beside one with a small file."""
    data = apart(lambda: file_of("categories", 300_000, ".csv")).read_bytes()

    def visit(name: str) -> str:
        with LightClient(server.url) as client:
            taken = client.upload(name, data)
            taken += 0 if client.failed else client.go_to("cluster")
            return "a message" if client.failed else f"a result in {seconds(taken)}"

    with at_cutline(LightClient, server.url, 0) as light, ThreadPoolExecutor(2) as pool:
        visits, peak = [pool.submit(visit, name) for name in ("one.csv", "two.csv")], 0.0
        while wait(visits, timeout=0.05).not_done:
            peak = max(peak, megabytes(server))
        light.set_number("kmeans-seed", 1)
        assert not light.failed
    yield ["Two visitors with 300,000 rows of categories", "; ".join(v.result() for v in visits)]
    yield [f"Peak of all processes, under a cap of {CAP_MB:,} MB", f"{peak:,.0f} MB"]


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
            memory.append(f"{megabytes(server):,.0f}")
        if time.monotonic() > deadline:
            break
    yield [f"MB after each 25 of {number} upload-and-leave cycles", ", ".join(memory)]


def main(only: str) -> None:
    file_of("groups", 5_000, ".csv")

    def rows() -> Rows:
        for job in (crowd, analysts, capped, million, cycles):
            if only in job.__name__:
                cap = {"CUTLINE_MEMORY_MB": str(CAP_MB)} if job is capped else {}
                with Server(env=cap) as server:
                    settle(server)
                    yield from job(server)

    print_table(["On 5,000-row files", "Measured"], rows())
