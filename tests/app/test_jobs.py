"""Steps in real worker processes. One pool serves all these tests, as a start takes seconds."""

import gc
import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext
from functools import partial

import numpy as np
import psutil
import pytest
from streamlit.testing.v1 import AppTest

import clustering_core as cc
from clustering_core import progress
from clustering_core.cache import remembered
from clustering_core.reading import Reading, Source, read
from clustering_core.scoring import scores_of
from cutline.document import Document, NewRows
from cutline.server import capacity, jobs, logs
from cutline.server.channel import Closed
from cutline.server.pool import Pool, Worker
from cutline.server.worker import Answer
from cutline.server.workspace import Upload, Workspace

PATIENCE = 60  # seconds
LARGE = Upload(Source("large.csv", bytes(jobs.LIGHT_BYTES + 1)), Reading())


def numbers(seed, rows):
    values = np.random.default_rng(seed).normal(size=(rows, 2))
    return ("a,b\n" + "\n".join(f"{a:.6f},{b:.6f}" for a, b in values)).encode()


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture(scope="module")
def standing():
    made = Pool()
    made.grow()
    until(lambda: made.is_warm)
    yield made
    made.close()


@pytest.fixture
def pool(standing, monkeypatch):
    monkeypatch.setattr(capacity, "HEAVY_JOBS", 1)
    monkeypatch.setattr(jobs, "pool", standing)
    monkeypatch.setattr(jobs, "LIGHT_SECONDS", PATIENCE)
    yield standing
    until(lambda: not standing._turns)


def job(compute, workspace=None, show=None):
    with jobs.running(workspace or Workspace(), show):
        return jobs.in_worker(compute)


class Visitor:
    """Whose step goes on, and says which process it is in, until they move on."""

    def __init__(self, workspace=None, megabytes=0):
        def endless():
            _held = np.ones(megabytes * capacity.MB, np.uint8)
            while True:
                progress.report(str(os.getpid()), 0)
                time.sleep(0.01)

        self.shown, self.moved_on = [""], False
        self.ended = ThreadPoolExecutor(1).submit(job, endless, workspace, self.show)

    def show(self, task, done):
        self.shown.append(task)
        if self.moved_on:
            raise InterruptedError

    def process(self):
        until(lambda: self.shown[-1].isdecimal())
        return psutil.Process(int(self.shown[-1]))

    def wait_in_line(self):
        until(lambda: self.shown[-1] == jobs.WAITING)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.moved_on = True
        self.ended.exception(PATIENCE)


def large():
    return Workspace(attempt=LARGE)


def test_every_method_gives_in_a_worker_what_it_gives_in_place(pool):
    source = Source("rows.csv", numbers(3, 60))
    for name in ("kmeans", "agglomerative", "mixture", "hdbscan", "kmedoids", "spectral"):
        expected = cc.cluster(read(source), algorithm=name)
        with jobs.running(Workspace()):
            assert cc.cluster(read(source), algorithm=name).labels.equals(expected.labels)


def test_a_step_gets_a_message_when_no_worker_can_start(monkeypatch):
    def dying():
        raise Closed

    monkeypatch.setattr("cutline.server.pool.Worker", dying)
    monkeypatch.setattr("cutline.server.pool.RETRY_SECONDS", 0.05)
    monkeypatch.setattr(jobs, "pool", Pool())
    with closing(jobs.pool), pytest.raises(jobs.Stopped, match="worker_ended"):
        job(os.getpid, large())


def test_scores_that_no_sweep_has_found_are_worked_out_in_a_worker(pool):
    run = cc.cluster(read(Source("rows.csv", numbers(3, 60))), k=12)
    expected = scores_of(run.features.points, run.clustering)
    with jobs.running(Workspace()):
        assert scores_of(run.features.points, run.clustering) == expected


def test_a_step_begun_on_a_cold_server_ends_there_when_a_worker_starts(pool, monkeypatch):
    inner = partial(os.getpid)
    inner.__module__ = "clustering_core.algorithms"

    def begun_cold():
        pool.is_warm = True
        return remembered(("cold",), inner)

    monkeypatch.setattr(pool, "is_warm", False)
    assert job(begun_cold) == os.getpid()


def test_inner_steps_use_and_fill_the_servers_cache(pool):
    with jobs.running(Workspace()):
        assert remembered(("known",), os.getpid) == os.getpid()
        inner = jobs.in_worker(lambda: [remembered((key,), os.getpid) for key in ("known", "new")])
        assert inner[0] == os.getpid() != inner[1] == remembered(("new",), os.getpid)


def test_a_file_is_sent_once_and_dropped_with_the_servers_own(pool):
    held, workspace = [Source("secret.csv", b"1")], Workspace()

    def sources_held():
        return [each.name for each in gc.get_objects() if isinstance(each, Source)]

    def asked(source):
        return lambda: (source, id(source))

    first, second = (job(asked(held[0]), workspace) for _ in range(2))
    assert first[0] is second[0] is held[0]
    assert first[1] == second[1]
    (holder,) = (each for each in pool.workers if each.owner == workspace.owner)
    assert "secret.csv" in job(sources_held, workspace)
    del first, second, held[0]
    assert holder.channel.has_news
    jobs.tidy_up()
    until(lambda: not pool._turns)
    assert not holder.channel.has_news
    assert "secret.csv" not in job(sources_held, workspace)


def test_a_table_is_sent_whole_while_another_thread_fills_in_a_property(pool):
    class Meanwhile:
        def __reduce__(self):
            assert source.key
            return str, ("rows.csv",)

    source = Source(Meanwhile(), b"1")
    assert job(lambda: source.name) == "rows.csv"


def test_when_memory_is_tight_an_idle_worker_drops_what_the_server_still_holds(pool, monkeypatch):
    workspace, rows = large(), np.ones(120 * capacity.MB, np.uint8)
    assert job(lambda: len(rows), workspace) == len(rows)
    (holder,) = (each for each in pool.workers if each.owner == workspace.owner)
    before = holder.size
    monkeypatch.setattr(capacity, "MEMORY_MB", 1)
    pool.tidy_up()
    until(lambda: holder.size < before - 100 * capacity.MB)


def test_a_second_heavy_job_waits_and_says_so_while_light_ones_pass(pool):
    new_rows = Workspace(document=Document(new_rows=NewRows(file="f")), uploads={"f": LARGE})
    with Visitor(large()) as first:
        process = first.process()
        with Visitor(new_rows) as second:
            second.wait_in_line()
            assert job(os.getpid) not in (os.getpid(), process.pid)
            first.moved_on = True
            second.process()
    assert isinstance(first.ended.exception(), InterruptedError)
    assert process.is_running()  # a step that reports stops without a kill


def test_a_verdict_goes_after_a_later_fit_but_does_not_wait_for_a_large_file(pool):
    def started(unhurried):
        with jobs.running(Workspace()), jobs.unhurried() if unhurried else nullcontext():
            return jobs.in_worker(time.time)

    with ThreadPoolExecutor(2) as beside, Visitor(large()) as heavy:
        heavy.process()
        with Visitor() as light:
            light.process()
            verdict = beside.submit(started, unhurried=True)
            until(lambda: len(pool._turns) == 3)
            fit = beside.submit(started, unhurried=False)
            until(lambda: len(pool._turns) == 4)
        assert fit.result(PATIENCE) < verdict.result(PATIENCE)


def test_a_small_files_long_step_makes_way_for_light_ones(pool, monkeypatch):
    monkeypatch.setattr(jobs, "LIGHT_SECONDS", -1)
    with Visitor(large()) as heavy:
        heavy.process()
        with Visitor() as long:
            long.wait_in_line()
            monkeypatch.setattr(jobs, "LIGHT_SECONDS", PATIENCE)
            assert job(lambda: 1) == 1


def test_one_visitors_second_job_comes_after_anothers_first(pool):
    greedy = large()
    with Visitor(large()) as running:
        running.process()
        with Visitor(greedy) as first:
            first.wait_in_line()
            with Visitor(greedy) as second:
                second.wait_in_line()
                with Visitor(large()) as other:
                    other.wait_in_line()
                    running.moved_on = True
                    first.process()
                    first.moved_on = True
                    other.process()
                    assert second.shown[-1] == jobs.WAITING


def test_a_superseded_step_that_never_reports_is_killed(pool, monkeypatch):
    def deaf():
        progress.report(str(os.getpid()), 0)
        sum(range(10**15))

    def move_on(task, done):
        if task.isdecimal():
            raise InterruptedError(psutil.Process(int(task)))

    monkeypatch.setattr("cutline.server.pool.GRACE", 0.1)
    with pytest.raises(InterruptedError) as caught:
        job(deaf, show=move_on)
    until(lambda: not caught.value.args[0].is_running())


def test_a_worker_ends_with_its_server_in_a_step_that_reports_nothing():
    orphan = Worker()
    try:
        orphan.channel.send(partial(time.sleep, 10 * PATIENCE), Answer())
        orphan.channel.close()
        until(lambda: not orphan.process.is_alive())
    finally:
        orphan.end()


def test_a_worker_killed_mid_job_fails_that_job_alone(pool):
    with Visitor(large()) as unlucky, Visitor() as other:
        unlucky.process(), other.process()
        unlucky.process().kill()
        assert unlucky.ended.exception(PATIENCE).args[0] == "worker_ended"
        assert not other.ended.done()


def test_of_two_heavy_visitors_who_fit_only_one_at_a_time_one_waits(pool, monkeypatch):
    monkeypatch.setattr(capacity, "HEAVY_JOBS", 2)
    with Visitor(large(), 200) as smaller, Visitor(large(), 400) as larger:
        kept, evicted = smaller.process(), larger.process()
        monkeypatch.setattr(capacity, "MEMORY_MB", pool.bytes_in_use() // capacity.MB - 100)
        larger.wait_in_line()
        assert kept.is_running()
        assert not evicted.is_running()
        monkeypatch.setattr(capacity, "MEMORY_MB", 1)  # now it doesn't fit even alone
        smaller.moved_on = True
        assert larger.ended.exception(PATIENCE).args[0] == "out_of_memory"


def test_a_step_past_the_time_cap_is_stopped_and_its_visitor_keeps_their_work(
    pool, dashboard, monkeypatch
):
    visitor = dashboard().upload("rows.csv", numbers(6, 200)).go_to("cluster")
    work = visitor.work
    with monkeypatch.context() as patch:
        patch.setattr(capacity, "JOB_SECONDS", 0)
        patch.setattr(jobs, "POLL", 0)
        assert "stopped after" in visitor.set("kmeans-seed", 99).words
        assert visitor.work == work
        assert "stopped after" in visitor.upload("next.csv", numbers(7, 400)).words
    assert visitor.work == work
    assert visitor.go_to("cluster").set("kmeans-seed", 99).work.algorithm.seed == 99


def test_a_fault_in_a_worker_is_logged_by_place_without_its_message(pool):
    def faulty():
        raise ValueError("".join(["ce", "ll"]))

    with pytest.raises(ValueError, match="cell") as caught:
        job(faulty)
    assert "in faulty" in logs._trace(caught.value)
    assert "cell" not in logs._trace(caught.value)


def test_an_allocation_that_is_refused_stops_the_job_with_a_message(pool):
    with pytest.raises(jobs.Stopped, match="ran out of memory"):
        job(lambda: np.empty(2**60, np.uint8))


@pytest.fixture
def two_cores(pool, monkeypatch):
    monkeypatch.setattr(capacity, "HEAVY_JOBS", 2)
    until(lambda: pool.grow() or len(pool.workers) > 1)


def test_steps_started_ahead_run_side_by_side_and_end_with_their_job(two_cores, pool):
    def endless():
        while True:
            progress.report("Working", sum(range(100_000)))

    def refuse():
        raise cc.Problem("no", "No.")

    steps = [partial(jobs.in_worker, step) for step in (endless, os.getpid, refuse)]
    with jobs.running(Workspace()):
        _, process, refused = jobs.ahead(steps)
        assert process() in [worker.process.pid for worker in pool.workers]
        with pytest.raises(cc.Problem, match="No"):
            refused()
        assert pool._turns
    until(lambda: not pool._turns)


def test_nothing_is_started_ahead_on_a_core_that_another_visitor_needs(two_cores):
    with Visitor() as other, jobs.running(Workspace()):
        other.process()
        assert jobs.ahead([os.getpid]) == [os.getpid]


def test_a_dialog_whose_job_is_stopped_leaves_a_message_for_the_page():
    def script():
        import streamlit as st

        from cutline.server import jobs, tab

        if refusal := tab.workspace().refusal:
            st.text(refusal.code)
        else:
            with jobs.in_dialog(lambda *_: None):
                raise MemoryError

    assert AppTest.from_function(script).run(timeout=PATIENCE).text[0].value == "out_of_memory"
