"""Keeps links' content until it expires or is revoked. It can't read what it keeps."""

import os
import secrets
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

import platformdirs
import sqlalchemy as sql
from cryptography.exceptions import InvalidTag

from clustering_core.problems import Problem
from clustering_core.wording import quote
from cutline.links.database import LINKS, Database, take_turn
from cutline.links.sealing import fingerprint, seal, unseal
from cutline.links.shared import GONE

DAY = 86_400
SWEEP_SECONDS = 60


@dataclass(frozen=True)
class Link:
    """A link as its creator sees it."""

    token_hash: str
    title: str
    created: datetime
    expires: datetime


@dataclass(frozen=True)
class Store:
    """`creator` is a secret that stands for one person or browser."""

    database: Database
    days: float = 30
    quota_mb: float = 1024

    @classmethod
    def configured(cls) -> Self:
        return cls(
            _configured_database(),
            _positive("CUTLINE_LINK_DAYS", cls.days),
            _positive("CUTLINE_LINK_QUOTA_MB", cls.quota_mb),
        )

    def add(self, content: bytes, title: str, creator: str) -> str:
        """The new link's token. It is stored whole or not at all."""
        token = secrets.token_urlsafe(32)
        content, sealed_title = seal(token, content), seal(creator, title.encode())
        size, quota = len(content) + len(sealed_title), self.quota_mb * 2**20

        def insert(connection: sql.Connection) -> None:
            take_turn(connection)
            used = connection.scalar(sql.select(sql.func.sum(LINKS.c.size))) or 0
            if used + size > quota:
                raise Problem(
                    "store_full",
                    f"The store for links has no room for this one: it needs {size / 2**20:,.2f} "
                    f"MB, and {max(quota - int(used), 0) / 2**20:,.2f} MB are free. Share fewer "
                    "columns or only the settings, revoke a link, or have CUTLINE_LINK_QUOTA_MB "
                    "raised on the server.",
                )
            now = time.time()
            connection.execute(
                LINKS.insert().values(
                    token_hash=fingerprint(token),
                    creator_hash=fingerprint(creator),
                    created=now,
                    expires=now + self.days * DAY,
                    size=size,
                    title=sealed_title,
                    content=content,
                )
            )

        self.sweep()
        self.database.transact(insert)
        return token

    def content(self, token: str) -> bytes:
        wanted = sql.select(LINKS.c.content).where(LINKS.c.token_hash == fingerprint(token))
        for (sealed,) in self._alive(wanted):
            with suppress(InvalidTag):
                return unseal(token, sealed)
        raise Problem("no_link", GONE)

    def made_by(self, creator: str) -> list[Link]:
        """Newest first."""
        wanted = sql.select(LINKS.c.token_hash, LINKS.c.title, LINKS.c.created, LINKS.c.expires)
        wanted = wanted.where(LINKS.c.creator_hash == fingerprint(creator))
        return [
            Link(key, unseal(creator, title).decode(), _moment(created), _moment(expires))
            for key, title, created, expires in self._alive(wanted.order_by(LINKS.c.created.desc()))
        ]

    def revoke(self, token_hash: str, creator: str) -> None:
        self._delete(LINKS.c.token_hash == token_hash, LINKS.c.creator_hash == fingerprint(creator))

    def sweep(self) -> None:
        self._delete(LINKS.c.expires <= time.time())

    def _alive(self, wanted: "sql.Select[*tuple[Any, ...]]") -> "list[sql.Row[*tuple[Any, ...]]]":
        if self.database.is_unborn:
            return []
        alive = wanted.where(LINKS.c.expires > time.time())
        return self.database.transact(lambda connection: list(connection.execute(alive)))

    def _delete(self, *conditions: sql.ColumnElement[bool]) -> None:
        if not self.database.is_unborn:
            delete = LINKS.delete().where(*conditions)
            self.database.transact(lambda connection: connection.execute(delete))


def sweep_for_ever() -> None:
    """For a thread of its own, so that links expire on a server that nobody visits."""
    while True:
        with suppress(Problem):  # it was logged, and the next round tries again
            Store(_configured_database()).sweep()
        time.sleep(SWEEP_SECONDS)


def _configured_database() -> Database:
    folder = os.environ.get("CUTLINE_DATA_DIR") or platformdirs.user_data_dir("cutline", False)
    return Database(os.environ.get("CUTLINE_DATABASE_URL") or Path(folder, "links.sqlite"))


def _positive(variable: str, default: float) -> float:
    text = os.environ.get(variable, "").strip() or str(default)
    with suppress(ValueError):
        if 0 < float(text) <= 10**6:
            return float(text)
    message = f"{variable} is {quote(text)}: set a number above 0, and at most a million."
    raise Problem("bad_limit", message)


def _moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
