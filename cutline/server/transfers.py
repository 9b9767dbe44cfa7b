"""The routes by which files come and go, in memory only.

A page that shows an upload box or a download button issues a ticket. Its secret goes down that
tab's socket alone, and comes back in a header, so it is in no log and no other site can send it.
"""

import asyncio
import io
import logging
import secrets
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar
from urllib.parse import quote, unquote
from weakref import WeakValueDictionary

import streamlit as st
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response

from clustering_core.problems import Problem
from clustering_core.reading import Source
from cutline.server import capacity, jobs, recovery, sessions, sign_in, tab, workspaces
from cutline.server.workspace import Workspace

TICKET, FILE_NAME = "X-Cutline-Ticket", "X-Cutline-Name"
LONGEST_NAME = 255
STALL_SECONDS = 60  # without a byte of an upload, or without a request for a download
ANSWER_SECONDS = 15  # proxies drop a request that is silent for long, so the browser asks again
MOST_DOWNLOADS = 256  # being built or waiting their turn, each in a thread

STALE = "This page has lost touch with the server. Refresh it and try again."
FAULT = "Something went wrong in Cutline. The server’s log has the place of the fault."

_TICKETS = "cl-tickets"
_builders = ThreadPoolExecutor(MOST_DOWNLOADS)
_issued: WeakValueDictionary[str, "Ticket"] = WeakValueDictionary()  # its session holds each one
_arriving: dict[object, int] = {}  # the size of each upload under way


@dataclass(eq=False)
class Ticket:
    workspace: Workspace
    owner: str
    until: float  # when the visitor's sign-in ends
    secret: str = field(default_factory=partial(secrets.token_urlsafe, 32), repr=False)
    shown: bool = False  # since the last run that finished

    @property
    def is_valid(self) -> bool:
        return (
            self.secret in _issued
            and self.owner == self.workspace.owner  # which changes when the data is forgotten
            and time.time() < self.until
            and sessions.is_connected(self.workspace.session_id)
        )


@dataclass(eq=False)
class UploadTicket(Ticket):
    max_mb: int = 0
    file: Source | None = None  # until the page takes it


@dataclass(eq=False)
class DownloadTicket(Ticket):
    offer: tuple[str, Callable[[], bytes]] = ("", bytes)  # a file's name, and what builds it
    job: "JobTicket | None" = None


@dataclass(eq=False)
class JobTicket(Ticket):
    """For the file of one click, whatever the page offers by the time that it is built."""

    file_name: str = ""
    built: Future[bytes] | None = None
    asked: float = field(default_factory=time.monotonic)


class KeepTicket(Ticket):
    """For the tab's work, which its browser keeps."""


class Unwanted(Exception):
    """The visitor who asked for a download has left, or has had their data forgotten."""


T = TypeVar("T", bound=Ticket)


def issue(kind: type[T], key: str) -> T:
    """The ticket of the widget with this key: the same one for as long as the widget is shown."""
    workspace, mine = tab.workspace(), st.session_state.setdefault(_TICKETS, {})
    ticket = mine.get(key)
    if not isinstance(ticket, kind) or not ticket.is_valid:
        ticket = mine[key] = kind(workspace, workspace.owner, sign_in.ends())
        _issued[ticket.secret] = ticket
    ticket.shown = True
    return ticket


def withdraw_unshown() -> None:
    """As a run finishes. A download's ticket holds the result that it would be built from."""
    mine = st.session_state.get(_TICKETS, {})
    for key, ticket in list(mine.items()):
        # While a file is being built, the visitor may look at other pages.
        busy = isinstance(ticket, DownloadTicket) and ticket.job and _is_wanted(ticket.job)
        shown, ticket.shown = ticket.shown, False
        if not (shown or busy):
            mine.pop(key, None)
            _issued.pop(ticket.secret, None)


def sweep() -> None:
    """Streamlit holds on to the session that closed last, and so to its tickets."""
    for ticket in _all():
        if not ticket.is_valid:
            _issued.pop(ticket.secret, None)
            if isinstance(ticket, UploadTicket):
                ticket.file = None
            elif isinstance(ticket, DownloadTicket):
                ticket.offer, ticket.job = DownloadTicket.offer, None


def _all() -> list[Ticket]:
    """Other threads may be adding to them meanwhile."""
    return [ticket for reference in _issued.valuerefs() if (ticket := reference())]


def find(secret: str) -> Ticket | None:
    ticket = _issued.get(secret)
    return ticket if ticket and ticket.is_valid else None


async def respond(request: Request) -> Response:
    """POST does what the ticket is for. By GET, a proxy finds the replica that issued it."""
    ticket = find(request.headers.get(TICKET, ""))
    if ticket is None:
        return PlainTextResponse(STALE, 404)
    if request.method != "POST":
        return Response(status_code=204)
    workspaces.touch(ticket.workspace)
    if isinstance(ticket, KeepTicket):
        name = request.headers.get(FILE_NAME, "")
        return await asyncio.to_thread(recovery.answer, ticket.workspace, name)
    if isinstance(ticket, UploadTicket):
        return await _receive(ticket, request)
    if isinstance(ticket, DownloadTicket):
        ticket = _start(ticket)
    assert isinstance(ticket, JobTicket)
    return await _send(ticket)


async def _receive(ticket: UploadTicket, request: Request) -> Response:
    declared = request.headers.get("Content-Length", "")
    if not declared.isdecimal() or "Transfer-Encoding" in request.headers:
        return PlainTextResponse("The upload didn't say how large it is.", 411)
    if int(declared) > ticket.max_mb * capacity.MB:
        return PlainTextResponse(too_large(ticket.max_mb), 413)
    others, this = _bytes_arriving(), object()
    _arriving[this] = int(declared)
    try:
        workspaces.make_room(ticket.workspace, {id(this): int(declared)}, others)
        data = await _body(ticket, request)
    except Problem as problem:
        return PlainTextResponse(problem.message, 507)
    except (ClientDisconnect, TimeoutError, Unwanted):
        return PlainTextResponse("The upload was cut off. Try again.", 408)
    finally:
        del _arriving[this]
    name = unquote(request.headers.get(FILE_NAME, ""))[-LONGEST_NAME:]
    ticket.file = Source(name or "Upload", data)
    return Response(status_code=204)


def too_large(max_mb: int) -> str:
    return f"This file is larger than the limit of {max_mb:,} MB."


def _bytes_arriving() -> int:
    untaken = [each.file for each in _all() if isinstance(each, UploadTicket)]
    return sum(_arriving.values()) + sum(len(file.data) for file in untaken if file)


async def _body(ticket: UploadTicket, request: Request) -> bytes:
    pieces = io.BytesIO()  # which hands over its bytes without a copy
    async with asyncio.timeout(STALL_SECONDS) as patience:
        async for piece in request.stream():
            if not ticket.is_valid:
                raise Unwanted
            pieces.write(piece)
            patience.reschedule(asyncio.get_running_loop().time() + STALL_SECONDS)
    return pieces.getvalue()


def _start(button: DownloadTicket) -> JobTicket:
    if button.job:  # one at a time for each button
        _issued.pop(button.job.secret, None)
    file_name, build = button.offer
    job = button.job = JobTicket(button.workspace, button.owner, button.until, file_name=file_name)
    _issued[job.secret] = job
    job.built = _builders.submit(_build, job, build)
    return job


def _is_wanted(job: JobTicket) -> bool:
    return job.is_valid and time.monotonic() - job.asked < STALL_SECONDS


def _build(job: JobTicket, build: Callable[[], bytes]) -> bytes:
    def check_wanted(*_: object) -> None:
        if not _is_wanted(job):
            raise Unwanted

    check_wanted()
    with jobs.running(job.workspace, check_wanted):
        built = jobs.in_worker(build)
    check_wanted()
    return built


async def _send(job: JobTicket) -> Response:
    """202 gives the ticket with which to ask again."""
    assert job.built
    job.asked = time.monotonic()
    finished, loop = asyncio.Event(), asyncio.get_running_loop()
    job.built.add_done_callback(lambda _: loop.call_soon_threadsafe(finished.set))
    with suppress(TimeoutError):
        await asyncio.wait_for(finished.wait(), ANSWER_SECONDS)
    if not finished.is_set():
        return PlainTextResponse(job.secret, 202)
    built, job.built = job.built, None
    _issued.pop(job.secret, None)
    if built is None:  # another request took it
        return PlainTextResponse(STALE, 404)
    try:
        data = built.result()
    except (jobs.Stopped, Problem) as error:
        return PlainTextResponse(jobs.problem_of(error).message, 422)
    except Unwanted:
        return PlainTextResponse(STALE, 404)
    except Exception:
        logging.getLogger(__name__).exception("A download could not be built")
        return PlainTextResponse(FAULT, 500)
    name = quote(job.file_name, safe="", errors="replace")
    headers = {"Content-Disposition": f"attachment; filename*=utf-8''{name}"}
    return Response(data, headers=headers, media_type="application/octet-stream")
