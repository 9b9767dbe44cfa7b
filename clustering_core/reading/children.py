"""Asking a parser in child processes: a bad file can abort whatever opens it."""

import marshal
import subprocess
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from clustering_core.progress import report
from clustering_core.reading.source import Source, limits


def ask(parser: str, source: Source, requests: Sequence[tuple[Any, ...]], task: str) -> list[Any]:
    """What `answer` in the file `parser` gives for the file's bytes and each request, side by side.

    A process that dies gives "memory", and one that takes too long "slow".
    """
    limit, size, here = limits(), len(source.data), Path(__file__)
    # A real table needs memory in proportion to its file; a small file gets no more than that.
    memory = min(limit.workbook_memory_mb * 2**20, 2**30 + 100 * size)
    caps = str(here.with_name(parser)), memory, limit.workbook_seconds + 1
    # -P keeps this folder off the child's path, where numbers.py would hide the standard one.
    command = [sys.executable, "-P", str(here.with_name("capped.py"))]
    pipe, started, exchanges = subprocess.PIPE, time.monotonic(), {}
    with ExitStack() as stack:
        for request in requests:
            child = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
            stack.enter_context(child)
            waiter = stack.enter_context(ThreadPoolExecutor(1))
            stack.callback(child.kill)
            message = marshal.dumps((*caps, (source.data, *request)))
            exchanges[child] = waiter.submit(child.communicate, message)
        while wait(exchanges.values(), timeout=0.1).not_done:
            waited = time.monotonic() - started
            if waited > limit.workbook_seconds:
                return ["slow"] * len(requests)
            # The parsers report no progress, so this goes by the time such a file takes.
            report(task, waited / (waited + 0.2 + size / 2e7))
    return [
        "memory" if child.returncode else marshal.loads(exchange.result()[0])
        for child, exchange in exchanges.items()
    ]
