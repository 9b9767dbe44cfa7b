"""The upload and download route, without a server."""

import operator
import threading
import time
import weakref
from email.message import Message
from functools import partial
from types import SimpleNamespace
from urllib.parse import quote

import httpx
import pytest
import streamlit as st
from anyio.from_thread import start_blocking_portal
from starlette.applications import Starlette
from starlette.routing import Route

from clustering_core import progress
from clustering_core.problems import Problem
from cutline.server import capacity, jobs, sessions, tab, transfers, workspaces
from cutline.server.transfers import DownloadTicket, UploadTicket
from cutline.server.workspace import Workspace

PATIENCE = 30  # seconds
ODD_NAME = "naïve \"1\"; x=y\r\nSet-Cookie: a=b %41 ''表.csv"


@pytest.fixture
def workspace(monkeypatch):
    made = Workspace()
    monkeypatch.setattr(tab, "workspace", lambda: made)
    monkeypatch.setattr(workspaces, "_held", {})
    monkeypatch.setattr(st, "session_state", {})
    return made


@pytest.fixture
def route(workspace):
    """`taken` has every piece of a body that the route asked for."""
    app, taken = Starlette(routes=[Route("/", transfers.respond, methods=["POST"])]), []

    async def watched(scope, receive, send):
        async def noted():
            message = await receive()
            taken.extend(filter(None, [message.get("body")]))
            return message

        await app(scope, noted, send)

    def post(secret, content=b"", name=""):
        headers = {transfers.TICKET: secret, transfers.FILE_NAME: quote(name)}
        return portal.call(partial(client.post, "/", content=content, headers=headers))

    client = httpx.AsyncClient(transport=httpx.ASGITransport(watched), base_url="http://localhost")
    with start_blocking_portal() as portal:
        yield SimpleNamespace(post=post, taken=taken)


def box(key="box"):
    ticket = transfers.issue(UploadTicket, key)
    ticket.max_mb = 1
    return ticket


def button(build, name="rows.csv"):
    ticket = transfers.issue(DownloadTicket, "button")
    ticket.offer = name, build
    return ticket


def finish_two_runs():
    transfers.withdraw_unshown()
    transfers.withdraw_unshown()


@pytest.fixture(params=["forgotten", "closed", "signed out", "no longer shown"])
def end(request, workspace, monkeypatch):
    """Each way in which a ticket stops being good."""
    return {
        "forgotten": lambda: workspace.wipe(""),
        "closed": lambda: monkeypatch.setattr(sessions, "is_connected", lambda _: False),
        "signed out": lambda: monkeypatch.setattr(time, "time", lambda: 2e10),
        "no longer shown": finish_two_runs,
    }[request.param]


@pytest.fixture(autouse=True)
def signed_in(monkeypatch):
    monkeypatch.setattr(transfers.sign_in, "ends", lambda: 1e10)


def test_a_file_of_the_largest_size_arrives_under_its_name(route):
    ticket, data = box(), bytes(range(256)) * 4096
    assert route.post(ticket.secret, data, ODD_NAME).status_code == 204
    assert (ticket.file.name, ticket.file.data) == (ODD_NAME, data)
    assert b"".join(route.taken) == data


def test_a_refusal_takes_no_byte(route, monkeypatch):
    async def of_unknown_length():
        yield b"rows"

    ticket, other = box(), box("other")
    assert route.post("", b"rows").status_code == route.post("x" * 43, b"rows").status_code == 404
    assert route.post(ticket.secret, bytes(2**20 + 1)).status_code == 413
    assert route.post(ticket.secret, of_unknown_length()).status_code == 411
    assert (route.taken, ticket.file) == ([], None)

    monkeypatch.setattr(capacity, "UPLOADS_MB", 1)
    route.post(other.secret, bytes(600_000))  # which its page has yet to take
    route.taken.clear()
    assert "as many files as it has room for" in route.post(ticket.secret, bytes(600_000)).text
    assert route.taken == []


def test_a_ticket_that_has_ended_moves_nothing(route, end):
    tickets = box(), button(lambda: pytest.fail("It was built."))
    assert all(transfers.find(ticket.secret) for ticket in tickets)
    end()
    assert [route.post(ticket.secret, b"rows").status_code for ticket in tickets] == [404, 404]
    assert route.taken == []


@pytest.mark.parametrize("end", ["forgotten", "closed", "signed out"], indirect=True)
def test_the_sweep_frees_what_an_ended_ticket_held(route, end):
    upload = box()
    route.post(upload.secret, b"rows")
    held = [weakref.ref(each) for each in (upload.file, button(lambda: b"rows").offer[1])]
    transfers.sweep()
    assert all(each() for each in held)
    end()
    transfers.sweep()
    assert [each() for each in held] == [None, None]


def test_a_widget_keeps_its_ticket_while_it_is_shown(workspace):
    first = box()
    transfers.withdraw_unshown()
    assert transfers.find(first.secret) is box()


def test_a_downloads_name_stays_text(route):
    response = route.post(button(lambda: b"<script>", ODD_NAME).secret)
    header = Message()
    header["Content-Disposition"] = response.headers["Content-Disposition"]
    assert (header.get_content_disposition(), header.get_filename()) == ("attachment", ODD_NAME)
    assert response.headers["Content-Type"] == "application/octet-stream"
    assert response.content == b"<script>"


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (Problem("too_wide", "Too wide for Excel."), "Too wide for Excel."),
        (MemoryError(), "ran out of memory"),
        (ValueError("a cell's value"), "Something went wrong"),
    ],
)
def test_a_download_that_fails_gives_words_and_no_file(route, error, words):
    def build():
        raise error

    response = route.post(button(build).secret)
    assert words in response.text
    assert "cell" not in response.text
    assert response.is_error
    assert "Content-Disposition" not in response.headers


def test_a_download_that_is_stopped_says_why(route):
    assert "ran out of memory" in route.post(button(lambda: bytes(2**60)).secret).text


@pytest.fixture
def slow(route, monkeypatch):
    """A download whose first request has been answered before the file is built."""
    go_on, steps = threading.Event(), []
    monkeypatch.setattr(jobs, "in_worker", operator.call)  # an event can't be sent to a worker

    def build():
        go_on.wait(PATIENCE)
        steps.append(progress.report("Writing", 0))
        return b"as clicked"

    ticket = button(build)
    with monkeypatch.context() as patch:
        patch.setattr(transfers, "ANSWER_SECONDS", 0.05)
        first = route.post(ticket.secret)
    assert first.status_code == 202
    yield SimpleNamespace(secret=first.text, built=ticket.job.built, go_on=go_on, steps=steps)
    go_on.set()


def test_a_slow_download_is_of_what_was_clicked_and_is_given_once(route, slow):
    button(lambda: b"a later result")
    finish_two_runs()  # the visitor is on another page
    slow.go_on.set()
    assert route.post(slow.secret).content == b"as clicked"
    assert route.post(slow.secret).status_code == 404


@pytest.mark.parametrize("end", ["forgotten", "closed", "signed out"], indirect=True)
def test_a_download_that_nobody_waits_for_is_dropped(slow, end):
    end()
    slow.go_on.set()
    assert isinstance(slow.built.exception(PATIENCE), transfers.Unwanted)
    assert slow.steps == []
