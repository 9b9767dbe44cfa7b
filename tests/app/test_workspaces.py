import gc
import weakref

import numpy as np
import pytest

from clustering_core.cache import keeping
from cutline.server import capacity, sessions, workspaces


@pytest.fixture(autouse=True)
def _empty_server(monkeypatch):
    monkeypatch.setattr(workspaces, "_held", {})


def numbers(seed, rows=60):
    values = np.random.default_rng(seed).normal(size=(rows, 2))
    return ("a,b\n" + "\n".join(f"{a:.6f},{b:.6f}" for a, b in values)).encode()


def workspace(opened):
    return opened.app.session_state["cutline"]


def test_forgetting_frees_ones_own_data_and_results_and_nobody_elses(dashboard):
    def watched(opened):
        with keeping(workspaces.CACHE):
            work = opened.go_to("cluster").work
            held = (work.source, work.table, work.table.frame, work.run().clustering)
        return [weakref.ref(each) for each in held]

    me, other = (dashboard().upload("f.csv", numbers(seed)) for seed in (1, 2))
    mine, theirs = watched(me), watched(other)
    assert workspaces.FORGOTTEN in me.click("Forget it now").words
    gc.collect()
    assert [each() for each in mine] == [None] * 4
    assert all(each() is not None for each in theirs)


def test_idle_work_is_removed_and_the_page_says_so(dashboard):
    idle, active = (dashboard().upload("f.csv", numbers(seed)) for seed in (1, 2))
    table = weakref.ref(idle.work.table)
    workspace(idle).seen -= capacity.IDLE_MINUTES * 60 + 1
    workspace(active).seen -= capacity.IDLE_MINUTES * 60 - 60
    workspaces.sweep()
    assert "after 60 minutes without use" in idle.run().words
    gc.collect()
    assert table() is None
    assert "f.csv" in active.run().words


def test_a_full_server_refuses_a_newcomer_until_someone_has_left(dashboard, monkeypatch):
    monkeypatch.setattr(capacity, "UPLOADS_MB", 1)
    first = dashboard().upload("first.csv", numbers(1, 20_000))
    second = dashboard().upload("second.csv", numbers(2, 20_000))
    assert "as many files as it has room for" in second.words
    assert second.work is None
    assert first.upload("mine.csv", numbers(3, 20_000)).work.source.name == "mine.csv"
    assert "more than the 1 MB" in first.upload("huge.csv", numbers(4, 40_000)).words

    workspace(first).session_id = "closed"
    monkeypatch.setattr(sessions, "is_connected", lambda session: session != "closed")
    workspace(first).seen -= workspaces.UPLOAD_GRACE + 1
    assert second.upload("again.csv", numbers(2, 20_000)).work.source.name == "again.csv"
    assert workspaces.CROWDED in first.run().words


def test_only_the_latest_closed_tabs_are_kept(dashboard, monkeypatch):
    tabs = [dashboard().upload("f.csv", numbers(seed)) for seed in range(3)]
    monkeypatch.setattr(capacity, "CLOSED_TABS", 2)
    workspaces.sweep()
    assert all(tab.work for tab in tabs)
    monkeypatch.setattr(sessions, "is_connected", lambda _: False)
    workspaces.sweep()
    assert [bool(tab.work) for tab in tabs] == [False, True, True]


def test_work_is_handed_back_only_for_its_token_and_to_the_same_person(dashboard):
    mine = workspace(dashboard().upload("f.csv", numbers(1)))
    mine.user = "a@example.org"
    assert workspaces.reclaim(["gone", mine.token], "a@example.org").work == mine.work
    assert workspaces.reclaim([mine.token], "b@example.org").work is None
    assert workspaces.reclaim(["gone"], "a@example.org").loss == workspaces.UNKNOWN
