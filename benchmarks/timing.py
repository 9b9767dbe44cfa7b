"""Runs one job in a process of its own, for its time and its peak memory."""

import multiprocessing
import statistics
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

MOST_REPEATS = 7
ENOUGH_SECONDS = 1.5


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float
    result: Any

    def __str__(self) -> str:
        return f"{seconds(self.seconds)}, {self.megabytes:,.0f} MB"


def seconds(value: float) -> str:
    return f"{value * 1000:.0f} ms" if value < 1 else f"{value:.1f} s"


def measure(make_input: Callable[[], Any], job: Callable[[Any], Any]) -> Timing:
    """The median of up to seven runs, or of as many as begin within 1.5 seconds.

    Memory is the peak of the whole process, with libraries and input, or of its largest child.
    """
    import resource  # not on Windows, where the tests import this module all the same

    receiver, sender = multiprocessing.Pipe(duplex=False)

    def work() -> None:
        given, times = make_input(), []
        while len(times) < MOST_REPEATS and sum(times) < ENOUGH_SECONDS:
            result, start = None, time.perf_counter()
            result = job(given)
            times.append(time.perf_counter() - start)
        whose = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
        peak = max(resource.getrusage(who).ru_maxrss for who in whose)
        sender.send(Timing(statistics.median(times), peak / 1024, result))

    process = multiprocessing.get_context("fork").Process(target=work)
    process.start()
    sender.close()
    timing: Timing = receiver.recv()
    process.join()
    return timing


def apart(make: Callable[[], Any]) -> Any:
    """Keeps large inputs and thread pools out of the process that every job is forked from."""
    return measure(make, lambda made: made).result


def print_table(header: list[str], rows: Iterable[list[object]]) -> None:
    print(f"| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
