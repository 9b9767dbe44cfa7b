import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

from clustering_core import progress
from clustering_core.reading import Reading, Source
from cutline.document import Document, NewRows
from cutline.server import capacity, jobs
from cutline.server.workspace import Upload, Workspace

PATIENCE = 30  # seconds
LARGE = Upload(Source("large.csv", bytes(jobs.LIGHT_BYTES + 1)), Reading())


@pytest.fixture
def pool(monkeypatch):
    monkeypatch.setattr(capacity, "HEAVY_JOBS", 1)
    with ThreadPoolExecutor(2) as made:
        yield made


def move_on(task, done):
    raise InterruptedError


def job(upload, show=None):
    # A page may listen for itself, as the dialog of suggestions does. That skips no queue.
    with jobs.running(Workspace(attempt=upload), show), progress.listening(None):
        progress.report("Working", 0)


def test_a_second_heavy_job_waits_and_says_so_while_light_ones_pass(pool):
    waiting = threading.Event()
    with jobs.running(Workspace(attempt=LARGE)):
        progress.report("Working", 0)
        second = pool.submit(job, LARGE, lambda task, _: task == jobs.WAITING and waiting.set())
        assert waiting.wait(PATIENCE)
        pool.submit(job, None).result(PATIENCE)
        assert not second.done()
    second.result(PATIENCE)


def test_a_small_files_long_job_queues_too_and_can_leave_the_queue(pool, monkeypatch):
    monkeypatch.setattr(jobs, "LIGHT_SECONDS", -1)
    with jobs.running(Workspace()):
        progress.report("Working", 0)
        with pytest.raises(InterruptedError):
            pool.submit(job, None, move_on).result(PATIENCE)
    pool.submit(job, None, move_on).result(PATIENCE)


def test_a_job_that_waits_for_another_lends_it_the_slot(pool):
    with jobs.running(Workspace(attempt=LARGE)):
        progress.report("Working", 0)
        progress.report(progress.Waiting("Waiting for another large tree to finish"), 0)
        pool.submit(job, LARGE).result(PATIENCE)


def test_an_allocation_that_is_refused_stops_the_job_with_a_message():
    with pytest.raises(jobs.Stopped, match="ran out of memory"), jobs.running(Workspace()):
        np.empty(2**60, np.uint8)


def test_one_visitors_second_job_gives_its_slot_to_anothers_first(pool, monkeypatch):
    monkeypatch.setattr(capacity, "HEAVY_JOBS", 2)
    greedy, began, done = Workspace(attempt=LARGE), threading.Event(), threading.Event()

    def long_job():
        with jobs.running(greedy):
            while not done.wait(0.01):
                progress.report("Working", 0)
                began.set()

    with jobs.running(greedy):
        progress.report("Working", 0)
        pool.submit(long_job)
        try:
            assert began.wait(PATIENCE)
            pool.submit(job, LARGE).result(PATIENCE)
        finally:
            done.set()


def test_a_job_inside_a_job_does_not_wait_for_it(pool):
    workspace = Workspace(attempt=LARGE)
    with jobs.running(workspace):
        progress.report("Working", 0)
        with jobs.running(workspace, move_on), progress.listening(None):
            progress.report("Working", 0)
        progress.report("Working", 0)
        with pytest.raises(InterruptedError):  # the slot is taken again
            pool.submit(job, LARGE, move_on).result(PATIENCE)


def test_a_large_file_of_new_rows_queues(pool):
    def place():
        workspace = Workspace(document=Document(new_rows=NewRows(file="f")), uploads={"f": LARGE})
        with jobs.running(workspace, move_on), progress.listening(None):
            progress.report("Working", 0)

    with jobs.running(Workspace(attempt=LARGE)):
        progress.report("Working", 0)
        with pytest.raises(InterruptedError):
            pool.submit(place).result(PATIENCE)


def test_a_dialog_whose_job_is_stopped_leaves_a_message_for_the_page(monkeypatch):
    def script():
        import streamlit as st

        from clustering_core import progress
        from cutline.server import jobs, tab

        if refusal := tab.workspace().refusal:
            st.text(refusal.code)
        else:
            with jobs.in_fragment(lambda *_: None):
                progress.report("Working", 0)

    monkeypatch.setattr(jobs, "LIGHT_SECONDS", -1)
    monkeypatch.setattr(capacity, "JOB_SECONDS", -1)
    assert AppTest.from_function(script).run(timeout=PATIENCE).text[0].value == "out_of_time"
