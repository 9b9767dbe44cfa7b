"""What a worker process does: one step at a time, with the server's cache as its own."""

import ctypes
import gc
import importlib
import logging
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from clustering_core import libraries, progress
from clustering_core.cache import Cache, keeping
from cutline.server import logs
from cutline.server.channel import Channel, Closed

REPORT_EVERY = 0.1  # seconds
LONG_SECONDS = 0.4
NICENESS = 5  # a third of a page's share of a core
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3


class Message(NamedTuple):
    """The server answers each but the last of a step, which has an `outcome`."""

    results: list[tuple[str, object]]  # of inner steps, for the cache
    report: tuple[str, float] | None = None
    wanted: str | None = None  # a key in the cache
    outcome: tuple[Any, BaseException | None] | None = None  # the result, or the error


class Answer(NamedTuple):
    found: tuple[object, ...] = ()
    gives_way: bool = False
    stop: bool = False


class _Stop(BaseException):
    """No step may catch it."""


def serve(link: socket.socket) -> None:
    """Until the server is gone."""
    _set_up()
    channel = Channel(link)
    threading.Thread(target=_end_with_server, args=(link,), daemon=True).start()
    try:
        channel.send()
        while True:
            # On Linux a thread has its own priority, which it can lower but not raise again.
            with ThreadPoolExecutor(1) as thread:
                thread.submit(_Step(channel).run).result()
    except Closed:
        pass
    except Exception:  # left to Python, its message would be printed
        logging.getLogger(__name__).exception("A worker failed")


def _end_with_server(link: socket.socket) -> None:
    """A step that reports nothing would not notice that the server has been killed."""
    with suppress(OSError):
        while link.recv(1, socket.MSG_PEEK):
            time.sleep(1)
    os._exit(0)


def _set_up() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the server
    logs.keep_data_out()
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a dump would put tables on the disk
    with suppress(OSError):  # if memory runs out after all, Linux kills a worker, not the server
        Path("/proc/self/oom_score_adj").write_text("1000")
    with suppress(AttributeError, OSError, TypeError):  # only glibc has it
        # Else each temporary array is mapped and paged in afresh: a tenth of a fit's time.
        for option in (_TRIM_THRESHOLD, _MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(option, 32 * 2**20)
    importlib.import_module("clustering_core.api")
    libraries.load()
    gc.freeze()  # before it has any data


def release_memory() -> None:
    """Allocators keep freed memory, which would count against the cap."""
    gc.collect()
    pa.default_memory_pool().release_unused()
    if sys.platform == "linux":
        with suppress(AttributeError):  # only glibc has it
            ctypes.CDLL(None).malloc_trim(0)


class _Step(Cache):
    """A step under way, and the cache that its inner steps see."""

    def __init__(self, channel: Channel) -> None:
        super().__init__()
        self.channel = channel
        self.unsent: list[tuple[str, object]] = []
        self.report: tuple[str, float] | None = None
        self.asked, self.gives_way = 0.0, False

    def run(self) -> None:
        compute: Callable[[], object]
        compute, answer = self.channel.receive()
        began = time.monotonic()
        try:
            self._heed(answer)
            with keeping(self), progress.listening(self._note), progress.pacing(self._check_in):
                outcome = compute(), None
            if time.monotonic() - began > LONG_SECONDS:
                release_memory()  # before the server takes room for the result
            self.channel.send(Message(self.unsent, self.report, outcome=outcome))
        except Closed:
            raise
        except (Exception, _Stop) as error:
            logs.keep_trace(error)
            self.channel.send(Message([], outcome=(None, error)))

    def find(self, key: str) -> tuple[object, ...]:
        if not (found := super().find(key)) and (found := self._ask(key).found):
            super().put(key, *found)
        return found

    def put(self, key: str, result: object) -> None:
        super().put(key, result)
        self.unsent.append((key, result))

    def _note(self, task: str, done: float) -> None:
        earlier, self.report = self.report, (task, done)
        if not earlier:  # the next may be long in coming
            self._ask()

    def _check_in(self, *_: object) -> None:
        if time.monotonic() - self.asked > REPORT_EVERY:
            self._ask()

    def _ask(self, wanted: str | None = None) -> Answer:
        results, self.unsent = self.unsent, []
        self.channel.send(Message(results, self.report, wanted))
        answer: Answer = self.channel.receive()[0]
        self._heed(answer)
        return answer

    def _heed(self, answer: Answer) -> None:
        self.asked = time.monotonic()
        if answer.stop:
            raise _Stop
        if answer.gives_way and not self.gives_way and sys.platform == "linux":
            self.gives_way = True
            os.nice(NICENESS)
