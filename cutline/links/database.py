"""The links' tables, in SQLite or PostgreSQL."""

import asyncio
import logging
import os
import ssl
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar
from uuid import uuid4

import sqlalchemy as sql
from sqlalchemy.exc import DBAPIError
from sqlalchemy.ext.asyncio import create_async_engine
from sqlalchemy.schema import CreateTable

from clustering_core.problems import Problem

VERSION = 1
PATIENCE = 15  # seconds to wait for a connection or for another writer
TLS_OPTIONS = ("sslmode", "sslrootcert", "sslcrl", "sslcert", "sslkey", "sslpassword")

T = TypeVar("T")

_OWN_AUTHORITY = Path("~/.postgresql/root.crt")
_CREATING = threading.Lock()
_TABLES = sql.MetaData()
LINKS = sql.Table(
    "cutline_links",
    _TABLES,
    sql.Column("token_hash", sql.String(64), primary_key=True),
    sql.Column("creator_hash", sql.String(64), nullable=False),
    sql.Column("created", sql.Double, nullable=False),  # seconds since 1970
    sql.Column("expires", sql.Double, nullable=False),
    sql.Column("size", sql.BigInteger, nullable=False),
    sql.Column("title", sql.LargeBinary, nullable=False),  # sealed with the creator's secret
    sql.Column("content", sql.LargeBinary, nullable=False),  # sealed with the token
)
SCHEMA = sql.Table(
    "cutline_schema",
    _TABLES,
    sql.Column("version", sql.Integer, primary_key=True, autoincrement=False),
)


class Database:
    """A SQLite file, or the PostgreSQL database at a URL. Nothing is opened until it is used."""

    def __init__(self, place: Path | str) -> None:
        self._place = place

    @property
    def is_unborn(self) -> bool:
        """Someone who never creates a link gets no file."""
        with _plain_errors():
            return isinstance(self._place, Path) and not self._place.exists()

    def transact(self, work: Callable[[sql.Connection], T]) -> T:
        """All that `work` does is kept, or none of it."""
        if isinstance(self._place, Path):
            with _plain_errors(), _sqlite(self._place).connect() as connection:
                return _transaction(connection, work)
        # In a thread of its own, as the caller's may have an event loop already.
        with _plain_errors(), ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, _in_postgresql(self._place, work)).result()


def _sqlite(file: Path) -> sql.Engine:
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with _CREATING:  # closing the file would drop another thread's SQLite lock on it
        if not file.exists():
            file.touch(mode=0o600)
    url = sql.URL.create("sqlite", database=str(file))
    engine = sql.create_engine(url, poolclass=sql.NullPool, connect_args={"timeout": PATIENCE})
    sql.event.listen(engine, "connect", lambda c, _: c.execute("PRAGMA secure_delete = ON"))
    return engine


async def _in_postgresql(address: str, work: Callable[[sql.Connection], T]) -> T:
    url = sql.make_url(address)
    if url.get_backend_name() not in ("postgres", "postgresql"):
        raise ValueError
    # asyncpg would send the options that it doesn't know to the server, which refuses them.
    tls = {name: value for name, value in url.query.items() if name in TLS_OPTIONS}
    options = {
        "dsn": url.set(drivername="postgresql", query=tls).render_as_string(hide_password=False),
        "ssl": ssl.create_default_context() if _trusts_system(tls) else None,
        "timeout": PATIENCE,
        "command_timeout": PATIENCE,
        # A pooler such as PgBouncer shares one connection's prepared statements between clients.
        "statement_cache_size": 0,
        "prepared_statement_name_func": lambda: f"cutline_{uuid4().hex}",
    }
    # No pool: links are rare, and a connection made afresh has survived every restart.
    engine = create_async_engine(
        "postgresql+asyncpg://", poolclass=sql.NullPool, connect_args=options
    )
    async with engine.connect() as connection:
        return await connection.run_sync(_transaction, work)


def _trusts_system(tls: Mapping[str, object]) -> bool:
    """libpq's `sslrootcert=system`, which asyncpg would take for the name of a file."""
    mode = tls.get("sslmode") or os.environ.get("PGSSLMODE")
    authority = tls.get("sslrootcert") or os.environ.get("PGSSLROOTCERT")
    if authority != "system":
        # Hosted databases give out such addresses, with no authority named.
        return mode == "verify-full" and not authority and not _OWN_AUTHORITY.expanduser().exists()
    if mode not in (None, "verify-full"):  # anyone can get a public certificate for some name
        raise ValueError
    return True


def _transaction(connection: sql.Connection, work: Callable[[sql.Connection], T]) -> T:
    if not sql.inspect(connection).has_table(SCHEMA.name) or not _version(connection):
        with suppress(DBAPIError):  # another server is doing the same
            _create_tables(connection)
        connection.rollback()
    if _version(connection) > VERSION:
        message = "A newer Cutline keeps its links here. Ask to have this server upgraded."
        raise Problem("newer_store", message)
    result = work(connection)
    connection.commit()
    return result


def take_turn(connection: sql.Connection) -> None:
    """Other writers wait until this transaction ends, in either database."""
    connection.execute(SCHEMA.update().values(version=SCHEMA.c.version))


def _version(connection: sql.Connection) -> int:
    return connection.scalar(sql.select(sql.func.max(SCHEMA.c.version))) or 0


def _create_tables(connection: sql.Connection) -> None:
    for table in (LINKS, SCHEMA):
        connection.execute(CreateTable(table, if_not_exists=True))
    connection.execute(SCHEMA.insert().values(version=VERSION))
    connection.commit()


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except Problem:
        raise
    except Exception as error:  # a driver's errors while it connects have no common kind
        # Only the kind: an error's text may quote the database's password.
        logging.getLogger(__name__).warning("The link store failed: %s", type(error).__name__)
        raise Problem(
            "store_unreachable",
            "The store for links can't be reached, or its disk is full. Try again later, or tell "
            "whoever runs this server. Everything but links still works.",
        ) from None
