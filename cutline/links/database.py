"""The links' tables, in SQLite or PostgreSQL."""

import logging
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sql
from sqlalchemy.exc import DBAPIError, SQLAlchemyError
from sqlalchemy.schema import CreateTable

from clustering_core.problems import Problem

VERSION = 1
PATIENCE = 15  # seconds to wait for a connection or for another writer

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
        with _plain_errors(OSError):
            return isinstance(self._place, Path) and not self._place.exists()

    @contextmanager
    def transaction(self) -> Iterator[sql.Connection]:
        with _plain_errors(Exception):  # without a user or password, pg8000 raises what it likes
            connection = self._engine().connect()
        with _plain_errors(SQLAlchemyError, OSError), connection:
            if not sql.inspect(connection).has_table(SCHEMA.name) or not _version(connection):
                with suppress(DBAPIError):  # another server is doing the same
                    _create_tables(connection)
                connection.rollback()
            if _version(connection) > VERSION:
                message = "A newer Cutline keeps its links here. Ask to have this server upgraded."
                raise Problem("newer_store", message)
            yield connection
            connection.commit()

    def _engine(self) -> sql.Engine:
        options: dict[str, Any] = {"timeout": PATIENCE}
        if isinstance(self._place, Path):
            self._place.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with _CREATING:  # closing the file would drop another thread's SQLite lock on it
                if not self._place.exists():
                    self._place.touch(mode=0o600)
            url = sql.URL.create("sqlite", database=str(self._place))
        else:
            url = sql.make_url(self._place)
            if url.get_backend_name() not in ("postgres", "postgresql"):
                raise ValueError
            options["ssl_context"] = _encryption(url)
            url = url.set(drivername="postgresql+pg8000", query={})
        # No pool: links are rare, and a connection made afresh has survived every restart.
        engine = sql.create_engine(url, poolclass=sql.NullPool, connect_args=options)
        if isinstance(self._place, Path):
            sql.event.listen(engine, "connect", lambda c, _: c.execute("PRAGMA secure_delete = ON"))
        return engine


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


def _encryption(url: sql.URL) -> ssl.SSLContext | bool | None:
    """Hosted databases give out URLs with libpq's `sslmode`, which pg8000 doesn't read."""
    mode, authority = url.query.get("sslmode", "prefer"), url.query.get("sslrootcert", "system")
    if mode in ("disable", "allow", "prefer", "require"):
        return {"disable": False, "require": True}.get(mode)
    return ssl.create_default_context(cafile=None if authority == "system" else str(authority))


@contextmanager
def _plain_errors(*kinds: type[Exception]) -> Iterator[None]:
    try:
        yield
    except kinds as error:
        # Only the kind: an error's text may quote the database's password.
        logging.getLogger(__name__).warning("The link store failed: %s", type(error).__name__)
        raise Problem(
            "store_unreachable",
            "The store for links can't be reached, or its disk is full. Try again later, or tell "
            "whoever runs this server. Everything but links still works.",
        ) from None
