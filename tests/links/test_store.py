import multiprocessing
import os
import signal
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from datetime import timedelta

import pytest
import sqlalchemy as sql

from clustering_core.problems import Problem
from cutline.links.database import LINKS, SCHEMA, Database
from cutline.links.store import Store, sweep_for_ever
from tests.browser.driver import free_port
from tests.links import services

AT_ONCE = 1e-9  # days


@pytest.fixture(scope="module")
def postgresql_server(absent):
    with services.postgresql(absent) as url:
        yield url


@pytest.fixture
def postgresql(postgresql_server):
    assert services.psql(postgresql_server, f"DROP TABLE IF EXISTS {LINKS.name}, {SCHEMA.name}")
    return postgresql_server


@pytest.fixture(params=["sqlite", "postgresql"])
def store(request, tmp_path):
    if request.param == "sqlite":
        return Store(Database(tmp_path / "new" / "links.sqlite"))
    return Store(Database(request.getfixturevalue("postgresql")))


def kept(store):
    return store.database.transact(lambda connection: connection.execute(LINKS.select()).all())


def refusal(action, *arguments):
    with pytest.raises(Problem) as raised:
        action(*arguments)
    return raised.value


def test_neither_token_nor_content_nor_creator_can_be_read_from_the_store(store):
    token = store.add(b"Ada's salary", "payroll.xlsx", "her-browser")
    assert len(token) >= 43
    assert store.content(token) == b"Ada's salary"
    (entry,) = store.made_by("her-browser")
    assert entry.title == "payroll.xlsx"
    assert round((entry.expires - entry.created) / timedelta(minutes=1)) == 30 * 24 * 60
    (row,) = kept(store)
    everything = repr([bytes(cell) if isinstance(cell, memoryview) else cell for cell in row])
    assert not [word for word in (token, "salary", "payroll", "her-browser") if word in everything]
    assert refusal(store.content, entry.token_hash).code == "no_link"


def test_unknown_expired_and_revoked_links_get_one_message(store):
    revoked = store.add(b"rows", "", "me")
    store.revoke(store.made_by("me")[0].token_hash, "me")
    expired = replace(store, days=AT_ONCE).add(b"rows", "", "me")
    tokens = (revoked, expired, "unknown", "'\x00\ud800")
    assert len({refusal(store.content, token).message for token in tokens}) == 1
    assert store.made_by("me") == []
    store.sweep()
    assert kept(store) == []


def test_only_its_creator_sees_or_revokes_a_link(store):
    token = store.add(b"rows", "", "me")
    assert store.made_by("you") == []
    store.revoke(store.made_by("me")[0].token_hash, "you")
    assert store.content(token) == b"rows"


def test_the_quota_holds_when_all_write_at_once_to_a_new_store(store):
    store = replace(store, quota_mb=1)

    def add(_):
        try:
            return store.add(bytes(300_000), "", "me")
        except Problem as problem:
            return problem.code

    with ThreadPoolExecutor(10) as pool:
        outcomes = list(pool.map(add, range(10)))
    tokens = [outcome for outcome in outcomes if outcome != "store_full"]
    assert [store.content(token) for token in tokens] == [bytes(300_000)] * 3
    store.revoke(store.made_by("me")[0].token_hash, "me")
    assert store.content(add(0)) == bytes(300_000)


@pytest.mark.skipif(os.name != "posix", reason="Needs fork.")
def test_a_writer_killed_before_its_commit_leaves_no_half_link(store):
    earlier = store.add(b"rows", "", "me")

    def die_writing():
        @sql.event.listens_for(sql.Engine, "after_cursor_execute")
        def _(connection, cursor, statement, *rest):
            if statement.startswith(f"INSERT INTO {LINKS.name}"):
                os.kill(os.getpid(), signal.SIGKILL)

        store.add(bytes(4_000_000), "", "me")  # more than SQLite keeps in memory

    writer = multiprocessing.get_context("fork").Process(target=die_writing)
    writer.start()
    writer.join()
    assert writer.exitcode == -signal.SIGKILL
    assert len(kept(store)) == 1
    assert store.content(earlier) == store.content(store.add(b"rows", "", "me"))


def test_a_newer_store_is_left_alone(store):
    token = store.add(b"rows", "", "me")
    store.database.transact(
        lambda connection: connection.execute(SCHEMA.update().values(version=2))
    )
    assert refusal(store.content, token).code == refusal(store.sweep).code == "newer_store"


@pytest.mark.parametrize("ending", ["expiry", "revoking"])
def test_deleted_bytes_are_overwritten_in_the_file(tmp_path, ending):
    file = tmp_path / "links.sqlite"
    store = Store(Database(file), days=AT_ONCE if ending == "expiry" else 1)
    store.add(bytes(100_000), "", "me")
    (row,) = kept(store)
    pieces = [row.content[at : at + 16] for at in range(0, 100_000, 1000)]
    assert sum(piece in file.read_bytes() for piece in pieces) > 90
    store.sweep() if ending == "expiry" else store.revoke(row.token_hash, "me")
    assert not any(piece in each.read_bytes() for each in tmp_path.iterdir() for piece in pieces)


def test_a_server_that_nobody_visits_keeps_sweeping(tmp_path, monkeypatch):
    monkeypatch.setenv("CUTLINE_DATA_DIR", str(tmp_path))
    store, counts = replace(Store.configured(), days=AT_ONCE), []

    def pause(_):
        counts.append(len(kept(store)))
        if len(counts) == 3:
            raise KeyboardInterrupt
        store.add(b"rows", "", "me")

    monkeypatch.setattr(time, "sleep", pause)
    with pytest.raises(KeyboardInterrupt):
        sweep_for_ever()
    assert counts == [0, 0, 0]


def test_a_damaged_link_is_like_an_unknown_one(tmp_path):
    store = Store(Database(tmp_path / "links.sqlite"))
    token = store.add(b"rows", "", "me")
    with closing(sqlite3.connect(tmp_path / "links.sqlite")) as connection, connection:
        connection.execute("UPDATE cutline_links SET content = substr(content, 2)")
    assert refusal(store.content, token).code == "no_link"


def test_no_file_is_made_until_a_link_is(tmp_path, monkeypatch):
    monkeypatch.setenv("CUTLINE_DATA_DIR", str(tmp_path / "links"))
    store = Store.configured()
    store.sweep()
    assert store.made_by("me") == list(tmp_path.iterdir()) == []
    store.add(b"rows", "", "me")
    mode = (tmp_path / "links" / "links.sqlite").stat().st_mode
    if os.name == "posix":
        assert mode & 0o077 == 0


def test_a_store_that_cannot_be_used_says_so_and_logs_no_password(tmp_path, postgresql, caplog):
    (tmp_path / "file").write_text("This is no database, and no folder.")
    for place in (
        tmp_path / "file",
        tmp_path / "file" / "links.sqlite",
        f"postgres://cutline:open-sesame@127.0.0.1:{free_port()}/postgres",
        postgresql.replace("sesame", "sesame-seed"),
        f"{postgresql}?sslmode=require",  # this server has no TLS
        f"{postgresql}?sslmode=verify-full",
        "open-sesame",
        postgresql.replace("cutline:open-sesame@", ""),
        postgresql.replace(":open-sesame", ""),
        postgresql.replace("postgresql:", "mysql:"),
    ):
        assert refusal(Store(Database(place)).add, b"rows", "", "me").code == "store_unreachable"
    assert "sesame" not in caplog.text
    hosted = postgresql.replace("postgresql:", "postgres:") + "?sslmode=disable&channel_binding=x"
    assert Database(hosted).transact(lambda connection: connection.scalar(sql.select(1))) == 1


def test_a_password_may_hold_the_marks_of_an_address(postgresql):
    create = sql.text("CREATE ROLE odd SUPERUSER LOGIN PASSWORD 'a#b?c/d e@f'")
    Database(postgresql).transact(lambda connection: connection.execute(create))
    odd = Database(postgresql.replace("cutline:open-sesame", "odd:a#b?c/d e%40f"))
    assert odd.transact(lambda connection: connection.scalar(sql.func.current_user())) == "odd"


@pytest.mark.parametrize("text", ["0", "-1", "soon", "nan", "inf"])
def test_a_wrong_setting_is_named(monkeypatch, text):
    monkeypatch.setenv("CUTLINE_LINK_DAYS", text)
    assert "CUTLINE_LINK_DAYS" in refusal(Store.configured).message
