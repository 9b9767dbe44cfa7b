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
SPARE_SECONDS = 120  # for which a large table is kept, and so are idle workers beyond two
RETRY_SECONDS = 5
TIGHT = 0.75  # of the memory cap
MUCH_MEMORY = 50 * capacity.MB  # a step that takes less is never stopped for it


@dataclass(eq=False)
class Turn:
    """One step's claim to a worker."""

    owner: str
    is_heavy: bool = False
    is_unhurried: bool = False
    alone: bool = False  # no other heavy step may run beside it
    is_extra: bool = False  # its owner had one already
    worker: "Worker | None" = None
    bytes_at_start: int | None = None
    granted: threading.Event = field(default_factory=threading.Event)

    @property
    def gives_way(self) -> bool:
        return self.is_heavy or self.is_unhurried

    @property
    def growth(self) -> int:
        """Bytes that the step has taken so far."""
        return self.worker.size - self.bytes_at_start if self.worker and self.bytes_at_start else 0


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
        self.children: list[psutil.Process] = []  # which read workbooks
        self.owner, self.used, self.fresh_size = "", time.monotonic(), self.size
        self.is_tidy, self.keep_until = True, 0.0

    def has_message(self) -> bool:
        return bool(self.selector.select(POLL))

    def processor_seconds(self) -> float:
        with suppress(psutil.Error):
            return sum(self.usage.cpu_times()[:2])
        return 0.0

    def find_children(self) -> None:
        with suppress(psutil.Error):
            self.children = self.usage.children()

    @property
    def size(self) -> int:
        return sum(map(_bytes_of, [self.usage, *self.children]))

    @property
    def holds_much(self) -> bool:
        return self.size - self.fresh_size > 2 * MUCH_MEMORY

    def tidy(self) -> None:
        """While idle. Any message tells it what to drop."""
        self.channel.send(worker.release_memory, Answer())
        self.wait_for_end()
        self.is_tidy = True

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
    """Without the libraries' code, which is counted with the server."""
    with suppress(psutil.Error):
        memory = process.memory_info()
        return int(memory.rss - getattr(memory, "shared", 0))
    return 0


class Pool:
    def __init__(self) -> None:
        self.is_warm = False  # a worker has started
        self.cannot_start = False  # there is no worker, and the last try at one failed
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
        if turn.worker.owner != turn.owner and turn.is_heavy and turn.worker.holds_much:
            turn.worker.channel.drop_all()  # or each would come to hold everyone's tables
        if turn.is_heavy:
            turn.worker.keep_until = time.monotonic() + SPARE_SECONDS
        turn.bytes_at_start = turn.worker.size
        turn.worker.owner, turn.worker.is_tidy = turn.owner, False
        return turn.worker

    def make_heavy(self, turn: Turn) -> bool:
        """For a step that has run long. False if it must stop and queue with the heavy ones."""
        with self._lock:
            turn.is_heavy = True
            turn.is_heavy = self.has_slot(turn)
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
        """Light, then heavy, then unhurried. A visitor's second step follows anyone's first."""
        for dead in [each for each in self._idle if not each.process.is_alive()]:
            self.discard(dead)
        waiting = [turn for turn in self._turns if not turn.worker]
        blocked = False  # a heavy step that waits keeps its place before later ones
        for turn in sorted(waiting, key=lambda t: (t.is_unhurried, t.is_heavy, t.is_extra)):
            if not self._idle or (turn.is_heavy and blocked):
                continue
            if not self.has_slot(turn):
                blocked = blocked or turn.is_heavy
                continue
            # The one that has this visitor's table, or else the last used, so that spares stay so.
            turn.worker = max(self._idle, key=lambda each: (each.owner == turn.owner, each.used))
            turn.worker.used = time.monotonic()
            self._idle.remove(turn.worker)
            turn.granted.set()
        if not self._idle:
            self.grow()

    def has_slot(self, turn: Turn) -> bool:
        beside = [t for t in list(self._turns) if t.worker and t.gives_way and t is not turn]
        heavy = [each for each in beside if each.is_heavy]
        if turn.is_heavy:
            alone = any(each.alone for each in (turn, *heavy))
            return len(heavy) < (1 if alone else capacity.HEAVY_JOBS)
        # Small files' verdicts leave a worker free for fits, but don't wait for large files.
        return not turn.is_unhurried or len(beside) < capacity.HEAVY_JOBS or beside == heavy

    @property
    def free_cores(self) -> int:
        busy = sum(bool(turn.owner) for turn in list(self._turns))
        return min(len(self.workers), capacity.HEAVY_JOBS) - busy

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
            self._starting, self.cannot_start = False, not (started or self.workers)
            if started and self._closed:
                started.end()
            elif started:
                self.workers.append(started)
                self._idle.append(started)
                self.is_warm = True
            self._assign()

    def tidy_up(self) -> None:
        """Idle workers drop what the server has dropped, and give memory back."""
        with self._lock:
            is_tight = self.bytes_in_use() > TIGHT * capacity.MEMORY_MB * capacity.MB
            for each in list(self._idle):
                now = time.monotonic()
                if is_tight or now > each.keep_until:  # a small table is soon sent again
                    each.channel.drop_all()
                if now - each.used > SPARE_SECONDS and len(self._idle) > 2:
                    self.discard(each)
                elif each.channel.has_news or not each.is_tidy:
                    self._idle.remove(each)
                    self._turns.append(turn := Turn("", worker=each))
                    self.give_back(turn, Worker.tidy)
            self._assign()

    # Memory

    def bytes_in_use(self) -> int:
        return self._server.memory_info().rss + sum(each.size for each in list(self.workers))

    def is_too_large(self, turn: Turn, arriving: int = 0) -> bool:
        """Whether memory is past the cap, and this step takes the most of those under way."""
        cap, growth = capacity.MEMORY_MB * capacity.MB - arriving, turn.growth + arriving
        if growth < MUCH_MEMORY or self.bytes_in_use() <= cap or growth < self._most_beside(turn):
            return False
        with self._lock:
            for each in [each for each in self._idle if each.holds_much]:
                self.discard(each)
        worker.release_memory()
        return self.bytes_in_use() > cap

    def has_company(self, turn: Turn) -> bool:
        """Whether another step under way has a large table, or takes much memory."""
        others = [each for each in list(self._turns) if each is not turn]
        return any(each.worker and each.worker.holds_much for each in others)

    def _most_beside(self, turn: Turn) -> int:
        """One that is being stopped no longer looks at the cap."""
        others = (each for each in list(self._turns) if each.owner and each is not turn)
        return max((each.growth for each in others), default=0)
