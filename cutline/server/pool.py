"""The worker processes: whose step goes next, and which is stopped when memory runs short.

Heavy steps have `HEAVY_JOBS` workers at most, and there is one more, so that light ones pass.
"""

import logging
import selectors
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

import psutil
from loky.backend.process import LokyProcess
from loky.backend.utils import kill_process_tree

from cutline.server import capacity, worker
from cutline.server.channel import Closed, ServerEnd
from cutline.server.worker import Answer, Message

POLL = 0.05  # seconds between two looks at a step's time and memory
GRACE = 1.0  # processor seconds for a step to stop by itself; a new process costs about two
SPARE_SECONDS = 120  # idle, after which a worker drops its tables, and all but two are ended
RETRY_SECONDS = 5
MUCH_MEMORY = 50 * capacity.MB  # above a fresh worker's


@dataclass(eq=False)
class Turn:
    """One step's claim to a worker."""

    owner: str
    is_heavy: bool
    alone: bool = False  # no other heavy step may run beside it
    is_extra: bool = False  # its owner had one already
    worker: "Worker | None" = None
    granted: threading.Event = field(default_factory=threading.Event)


class Worker:
    def __init__(self) -> None:
        near, far = socket.socketpair()
        with far:
            # Unlike the standard library's, it doesn't import `__main__`, which here is a page.
            self.process = LokyProcess(target=worker.serve, args=(far,), daemon=True)
            self.process.start()
        self.channel, self.usage = ServerEnd(near), psutil.Process(self.process.pid)
        self.selector = selectors.DefaultSelector()
        self.selector.register(near, selectors.EVENT_READ)
        self.channel.receive()  # once it has loaded its libraries
        self.owner, self.used, self.fresh_bytes = "", time.monotonic(), _bytes_of(self.usage)

    def has_message(self) -> bool:
        return bool(self.selector.select(POLL))

    def processor_seconds(self) -> float:
        with suppress(psutil.Error):
            return sum(self.usage.cpu_times()[:2])
        return 0.0

    @property
    def growth(self) -> int:
        return _bytes_of(self.usage) - self.fresh_bytes

    def tidy(self) -> None:
        """While idle. Any message tells it what to drop."""
        self.channel.send(worker.release_memory, Answer())
        self.wait_for_end()

    def wait_for_end(self) -> None:
        """Tells the step to stop. Raises if it goes on."""
        limit, deadline = self.processor_seconds() + GRACE, time.monotonic() + 10 * GRACE
        while self.processor_seconds() < limit and time.monotonic() < deadline:
            if self.has_message():
                message: Message = self.channel.receive()[0]
                if message.outcome:
                    return
                self.channel.send(Answer(stop=True))
        raise TimeoutError

    def end(self) -> None:
        if self.process.is_alive():  # or its number may be another's by now
            kill_process_tree(self.process)
        self.selector.close()
        self.channel.close()


def _bytes_of(process: psutil.Process) -> int:
    """Without the libraries' code, which the processes share."""
    with suppress(psutil.Error):
        memory = process.memory_info()
        return int(memory.rss - getattr(memory, "shared", 0))
    return 0


class Pool:
    def __init__(self) -> None:
        self.is_warm = False  # a worker has started
        self.workers: list[Worker] = []
        self._idle: list[Worker] = []
        self._turns: list[Turn] = []  # waiting or running, in order of arrival
        self._starting = self._closed = False
        self._lock = threading.RLock()
        self._server = psutil.Process()

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for each in list(self.workers):
            each.end()

    # Taking turns

    def take(self, turn: Turn, waiting: Callable[[], object]) -> Worker:
        """`waiting` is called now and then, and may raise. `give_back` must follow either way."""
        with self._lock:
            turn.is_extra = any(each.owner == turn.owner for each in self._turns)
            self._turns.append(turn)
            self._assign()
        while not turn.granted.wait(0.2):
            waiting()
        assert turn.worker
        if turn.worker.owner != turn.owner and turn.worker.growth > 4 * MUCH_MEMORY:
            turn.worker.channel.drop_all()
        turn.worker.owner = turn.owner
        return turn.worker

    def make_heavy(self, turn: Turn) -> bool:
        """For a step that has run long. False if it must stop and queue with the heavy ones."""
        with self._lock:
            turn.is_heavy = self._has_heavy_slot(turn)
            return turn.is_heavy

    def give_back(self, turn: Turn, settle: Callable[[Worker], object] | None = None) -> None:
        """A worker that is still busy must `settle`, or it is ended. Nobody waits for that."""
        if settle:
            turn.owner = ""
            threading.Thread(target=self._settle, args=(turn, settle), daemon=True).start()
            return
        with self._lock:
            self._turns.remove(turn)
            if (used := turn.worker) in self.workers:
                used.channel.in_use.clear()
                self._idle.append(used)
            self._assign()

    def _settle(self, turn: Turn, settle: Callable[[Worker], object]) -> None:
        assert turn.worker
        try:
            settle(turn.worker)
        except Exception:
            self.discard(turn.worker)
        self.give_back(turn)

    def discard(self, ended: Worker) -> None:
        ended.end()
        with self._lock:
            self.workers.remove(ended)
            self._idle = [each for each in self._idle if each is not ended]

    def _assign(self) -> None:
        """Light steps first. One visitor's second step comes after anyone's first."""
        for dead in [each for each in self._idle if not each.process.is_alive()]:
            self.discard(dead)
        waiting = [turn for turn in self._turns if not turn.worker]
        blocked = False
        for turn in sorted(waiting, key=lambda each: (each.is_heavy, each.is_extra)):
            blocked = blocked or (turn.is_heavy and not self._has_heavy_slot(turn))
            if blocked or not self._idle:
                break
            # The one that has this visitor's table, or else the last used, so that spares stay so.
            turn.worker = max(self._idle, key=lambda each: (each.owner == turn.owner, each.used))
            turn.worker.used = time.monotonic()
            self._idle.remove(turn.worker)
            turn.granted.set()
        if not self._idle:
            self.grow()

    def _has_heavy_slot(self, turn: Turn) -> bool:
        heavy = self._heavy_beside(turn)
        alone = any(each.alone for each in (turn, *heavy))
        return len(heavy) < (1 if alone else capacity.HEAVY_JOBS)

    def _heavy_beside(self, turn: Turn) -> list[Turn]:
        return [each for each in self._turns if each.worker and each.is_heavy and each is not turn]

    # Starting and ending workers

    def grow(self) -> None:
        with self._lock:
            if not (self._starting or self._closed) and len(self.workers) <= capacity.HEAVY_JOBS:
                self._starting = True
                threading.Thread(target=self._start, daemon=True).start()

    def _start(self) -> None:
        started = None
        try:
            started = Worker()
        except Closed:  # it has printed why
            time.sleep(RETRY_SECONDS)
        except Exception:
            logging.getLogger(__name__).exception("A worker could not start")
            time.sleep(RETRY_SECONDS)
        with self._lock:
            self._starting = False
            if started and self._closed:
                started.end()
            elif started:
                self.workers.append(started)
                self._idle.append(started)
                self.is_warm = True
            self._assign()

    def tidy_up(self, urgently: bool = False) -> None:
        """Idle workers drop what the server has dropped, and give memory back."""
        with self._lock:
            for each in list(self._idle):
                is_spare = time.monotonic() - each.used > SPARE_SECONDS
                if is_spare or (urgently and each.growth > MUCH_MEMORY):
                    each.channel.drop_all()
                if is_spare and len(self._idle) > 2:
                    self.discard(each)
                elif each.channel.has_news:
                    self._idle.remove(each)
                    self._turns.append(turn := Turn("", is_heavy=False, worker=each))
                    self.give_back(turn, Worker.tidy)
            self._assign()

    # Memory

    def bytes_in_use(self) -> int:
        return sum(map(_bytes_of, [self._server, *(each.usage for each in list(self.workers))]))

    def is_too_large(self, turn: Turn, arriving: int = 0) -> bool:
        """Whether memory is past the cap, and this step takes the most of those under way."""
        cap = capacity.MEMORY_MB * capacity.MB - arriving
        assert turn.worker
        if turn.worker.growth + arriving < MUCH_MEMORY or self.bytes_in_use() <= cap:
            return False
        self.tidy_up(urgently=True)
        worker.release_memory()
        with self._lock:
            if self.bytes_in_use() <= cap:
                return False
            return turn.worker.growth + arriving >= self._most_beside(turn)

    def has_company(self, turn: Turn) -> bool:
        return self._most_beside(turn) > MUCH_MEMORY

    def _most_beside(self, turn: Turn) -> int:
        others = [each.worker for each in list(self._turns) if each is not turn]
        return max((each.growth for each in others if each), default=0)
