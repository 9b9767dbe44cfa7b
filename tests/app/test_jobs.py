import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from clustering_core import progress
from clustering_core.reading import Reading, Source
from cutline.dashboard.visitors import capacity, jobs
from cutline.dashboard.visitors.workspace import Upload, Workspace

PATIENCE = 30  # seconds
LARGE = Upload(Source("large.csv", bytes(jobs.LIGHT_BYTES + 1)), Reading())


@pytest.fixture
def pool(monkeypatch):
    monkeypatch.setattr(capacity, "HEAVY_JOBS", 1)
    with ThreadPoolExecutor(2) as made:
        yield made


def job(upload, show=None):
    # A page may listen for itself, as the dialog of suggestions does. That skips no queue.
    with jobs.running(Workspace(upload=upload), show), progress.listening(None):
        progress.report("Working", 0)


def test_a_second_heavy_job_waits_and_says_so_while_light_ones_pass(pool):
    waiting = threading.Event()
    with jobs.running(Workspace(upload=LARGE)):
        progress.report("Working", 0)
        second = pool.submit(job, LARGE, lambda task, _: task == jobs.WAITING and waiting.set())
        assert waiting.wait(PATIENCE)
        pool.submit(job, None).result(PATIENCE)
        assert not second.done()
    second.result(PATIENCE)


def test_a_small_files_long_job_queues_too_and_can_leave_the_queue(pool, monkeypatch):
    def move_on(task, done):
        raise InterruptedError

    monkeypatch.setattr(jobs, "LIGHT_SECONDS", -1)
    with jobs.running(Workspace()):
        progress.report("Working", 0)
        with pytest.raises(InterruptedError):
            pool.submit(job, None, move_on).result(PATIENCE)
    pool.submit(job, None, move_on).result(PATIENCE)


def test_a_job_that_waits_for_another_lends_it_the_slot(pool):
    with jobs.running(Workspace(upload=LARGE)):
        progress.report("Working", 0)
        progress.report("Waiting for another large tree to finish", 0)
        pool.submit(job, LARGE).result(PATIENCE)


def test_an_allocation_that_is_refused_stops_the_job_with_a_message():
    with pytest.raises(jobs.Stopped, match="ran out of memory"), jobs.running(Workspace()):
        np.empty(2**60, np.uint8)
