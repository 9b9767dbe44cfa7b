"""Every page run and download is a job, whose costly steps run in worker processes.

The visitor's thread waits for each step, shows its progress and holds it to the caps.
"""

import operator
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, cast

import streamlit as st

from clustering_core import progress
from clustering_core.cache import delegating, keeping, owning
from clustering_core.problems import Problem
from cutline.server import capacity, tab, workspaces
from cutline.server.channel import Closed, Dropped
from cutline.server.pool import POLL, Pool, Turn, Worker
from cutline.server.worker import Answer, Message, release_memory
from cutline.server.workspace import Workspace

LIGHT_SECONDS = 2.0  # of processor time
LIGHT_BYTES = 10 * capacity.MB  # of file and table
CENSUS_SECONDS = 0.5
WAITING = "Waiting for other analysts’ large jobs to finish"
# These packages take one pass over the rows: for a small file, less than the trip to a worker.
QUICK = tuple(f"clustering_core.{name}" for name in ("explaining", "comparing", "figures"))
SLOW = ("clustering_core.figures.projections", "clustering_core.figures.heat_map")

T = TypeVar("T")

pool: Pool | None = None  # AppTest has none, and runs every step in place
_current: ContextVar["_Job"] = ContextVar("job")
_unhurried = ContextVar("unhurried", default=False)


class Stopped(Exception):
    """Not a `Problem`, or a step would take it for a fault of its settings and cache that."""


def start() -> None:
    """No process starts before the first sweep, or the first large file."""
    global pool
    pool = Pool()


@contextmanager
def running(workspace: Workspace, show: progress.Listener | None = None) -> Iterator[None]:
    """Raises `Stopped`. `show` is told of progress and of waiting, and may raise to stop it."""
    job = _Job(workspace, workspace.owner, show)
    token = _current.set(job)
    try:
        with (
            keeping(workspaces.CACHE),
            owning(workspace.owner),
            delegating(job.step),
            progress.listening(show),
        ):
            yield
    except MemoryError:
        raise _out_of_memory() from None
    finally:
        job.is_over = True
        _current.reset(token)


@contextmanager
def in_dialog(show: progress.Listener) -> Iterator[None]:
    """A job of its own: if it is stopped, the dialog closes and no setting is taken back."""
    workspace = tab.workspace()
    try:
        with running(workspace, show):
            yield
    except (Stopped, Problem) as error:
        workspace.refusal = problem_of(error)
        st.rerun()


@contextmanager
def unhurried() -> Iterator[None]:
    """For what follows the charts: anyone's fit goes first."""
    token = _unhurried.set(True)
    try:
        yield
    finally:
        _unhurried.reset(token)


def ahead(steps: Sequence[Callable[[], T]]) -> Sequence[Callable[[], T]]:
    """Starts these side by side if cores are free. Call each for its result.

    Those not called by the end of the job are stopped.
    """
    if not pool or (cores := pool.free_cores) < 2:
        return steps
    threads = ThreadPoolExecutor(cores)
    started = [_Ahead(_current.get(), step, threads).result for step in steps]
    threads.shutdown(wait=False)
    return started


def in_worker(compute: Callable[[], T]) -> T:
    """For costly work in a job that is no cached step."""
    return cast(T, _current.get().in_worker(compute))


def problem_of(stopped: Stopped | Problem) -> Problem:
    return Problem(*stopped.args)


def tidy_up() -> None:
    workspaces.sweep()
    release_memory()
    if pool:
        pool.tidy_up()


class _Again(Exception):
    """The step goes back to the queue. The inner steps that it finished are in the cache."""


@dataclass
class _Job:
    workspace: Workspace
    owner: str
    show: progress.Listener | None
    worked: float = 0.0  # seconds in workers
    is_over: bool = False

    @property
    def is_large(self) -> bool:
        return self.workspace.bytes_in_use() > LIGHT_BYTES

    def step(self, compute: Callable[[], Any]) -> Any:
        module = compute.__module__
        is_quick = module.startswith(QUICK) and not module.startswith(SLOW)
        if not module.startswith("clustering_core.") or (is_quick and not self.is_large):
            return compute()
        return self.in_worker(compute)

    def in_worker(self, compute: Callable[[], Any]) -> Any:
        if not pool or not (pool.is_warm or self.is_large):
            with delegating(operator.call):  # all of it, even if a worker starts meanwhile
                return compute()
        turn = Turn(self.owner, self.is_large, _unhurried.get())
        while True:
            step = _Step(self, pool, turn)
            try:
                return step.run(compute)
            except _Again:
                turn = Turn(self.owner, True, turn.is_unhurried, turn.alone)


class _Ahead(Generic[T]):
    def __init__(self, job: _Job, step: Callable[[], T], threads: ThreadPoolExecutor) -> None:
        self.job, self.report = job, ("Working", 0.0)
        self.future = threads.submit(self._run, step)

    def result(self) -> T:
        while wait([self.future], POLL).not_done:
            progress.report(*self.report)  # raises if the visitor has moved on
        return self.future.result()

    def _run(self, step: Callable[[], T]) -> T:
        self._note(*self.report)
        with running(self.job.workspace, self._note):
            return step()

    def _note(self, task: str, done: float) -> None:
        if self.job.is_over or self.job.owner != self.job.workspace.owner:  # or was forgotten
            raise CancelledError
        self.report = task, done


class _Step:
    """The server's side of one step in a worker."""

    def __init__(self, job: _Job, pool: Pool, turn: Turn) -> None:
        self.job, self.pool, self.turn = job, pool, turn
        self.report = "Working", 0.0
        self.checked = time.monotonic()
        self.next_census = self.checked + CENSUS_SECONDS

    def run(self, compute: Callable[[], Any]) -> Any:
        settle = None
        try:
            worker = self.pool.take(self.turn, self._wait)
            self.checked, self.processor_at_start = time.monotonic(), worker.processor_seconds()
            worker.channel.send(compute, Answer(gives_way=self.turn.gives_way))
            settle = Worker.wait_for_end
            result, error = self._follow(worker)
            settle = None
        except (Closed, Dropped, MemoryError) as ending:
            settle, retry = None, self._may_retry(ending)
            self.pool.discard(worker)
            if retry:
                raise _Again from None
            raise _out_of_memory() if isinstance(ending, MemoryError) else _ended() from None
        finally:
            self.pool.give_back(self.turn, settle)
        try:
            if error:
                raise error
            return result
        finally:
            del error  # or its traceback would keep this frame, and the table, in a cycle

    def _may_retry(self, ending: Exception) -> bool:
        """Once, with no other heavy step beside it, if the cause may lie with another."""
        if self.turn.alone:
            return False
        if isinstance(ending, MemoryError):
            self.turn.alone = self.pool.has_company(self.turn)
        else:
            self.turn.alone = isinstance(ending, Dropped)
        return self.turn.alone

    def _follow(self, worker: Worker) -> tuple[Any, BaseException | None]:
        while True:
            if worker.has_message():
                message: Message = worker.channel.receive(self._weigh)[0]
                for key, result in message.results:
                    workspaces.CACHE.put(key, result)
                if message.outcome:
                    self.job.worked += time.monotonic() - self.checked
                    return message.outcome
                self.report = message.report or self.report
                found = workspaces.CACHE.find(message.wanted) if message.wanted else ()
                worker.channel.send(Answer(found, self.turn.gives_way))
            if time.monotonic() - self.checked >= POLL:
                self._check(worker)

    def _wait(self) -> None:
        self.job.workspace.seen = time.monotonic()
        if self.pool.cannot_start:
            raise _ended()
        if self.job.show:
            is_queued = self.turn.is_heavy and not self.pool.has_slot(self.turn)
            self.job.show(WAITING if is_queued else "Working", 0)

    def _check(self, worker: Worker) -> None:
        self.job.workspace.seen = now = time.monotonic()
        self.job.worked, self.checked = self.job.worked + now - self.checked, now
        if self.job.worked > capacity.JOB_SECONDS:
            raise _out_of_time()
        if now > self.next_census:  # which reads every process on the machine
            self.next_census = now + CENSUS_SECONDS
            worker.find_children()
        self._weigh()
        is_long = worker.processor_seconds() - self.processor_at_start > LIGHT_SECONDS
        if is_long and not self.turn.is_heavy and not self.pool.make_heavy(self.turn):
            raise _Again
        progress.report(*self.report)  # raises if the visitor has moved on

    def _weigh(self, arriving: int | None = None) -> None:
        is_small = arriving is not None and arriving < capacity.MB
        if not is_small and self.pool.is_too_large(self.turn, arriving or 0):
            raise MemoryError


def _out_of_time() -> Stopped:
    message = (
        f"This was stopped after {capacity.JOB_SECONDS:,} seconds, the longest that the server "
        "gives one job. Choose a quicker method or fewer columns, or use a smaller file."
    )
    return Stopped("out_of_time", message)


def _out_of_memory() -> Stopped:
    message = (
        "This was stopped because the server ran out of memory. Choose fewer columns, use a "
        "smaller file, or try again when the server is less busy."
    )
    return Stopped("out_of_memory", message)


def _ended() -> Stopped:
    message = (
        "This was stopped because the process working on it ended, perhaps for lack of memory. "
        "Try again, or choose fewer columns or a smaller file."
    )
    return Stopped("worker_ended", message)
