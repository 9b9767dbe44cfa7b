"""What the server process does once, before any visitor arrives."""

import asyncio
import gc
import importlib
import importlib.resources
import logging
import os
import sys
import threading
import time
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import streamlit as st
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send
from streamlit import config

from cutline.server import headers, logs, sessions

SWEEP_SECONDS = 5
HEALTH = "/_stcore/health"

_pages_loaded = asyncio.Event()


def set_up() -> dict[str, Any]:
    """Prepare the process, and give the keyword arguments of `st.App`."""
    # Visitors' fits run side by side; with a thread pool each, they starve one another.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    sessions.skip_chores()
    sessions.keep_access_tokens()
    # Each time a thread wants the interpreter back from another, it waits this long.
    sys.setswitchinterval(0.0005)

    plotly = importlib.resources.files("plotly") / "package_data"
    scripts = Path(__file__).parents[1] / "dashboard" / "components"
    return {
        "routes": [
            Route(f"{_prefix()}/transfer", _transfer, methods=["GET", "POST"]),
            Mount(f"{_prefix()}/assets/plotly", StaticFiles(directory=str(plotly))),
            Mount(f"{_prefix()}/assets", StaticFiles(directory=scripts)),
        ],
        "middleware": [Middleware(headers.middleware), Middleware(_gate)],
        "lifespan": _lifespan,
        "on_script_error": lambda error: _late("dashboard.shell").apologise(error),
    }


def _prefix() -> str:
    return f"/{st.get_option('server.baseUrlPath').strip('/')}".rstrip("/")


async def _transfer(request: Request) -> Response:
    await _pages_loaded.wait()
    response: Response = await _late("server.transfers").respond(request)
    return response


def _gate(app: ASGIApp) -> ASGIApp:
    async def handle(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":  # no page runs while its modules are half imported
            await _pages_loaded.wait()
        elif scope.get("method") == "PUT":  # Streamlit's upload route takes a file from anyone
            return await Response(status_code=405)(scope, receive, send)
        elif scope.get("path") == HEALTH:  # a probe need not know the path prefix
            scope["path"] = _prefix() + HEALTH
        return await app(scope, receive, send)

    return handle


@asynccontextmanager
async def _lifespan(_: st.App) -> AsyncIterator[None]:
    logs.keep_data_out()
    config.set_option("logger.enableRich", False)  # which prints past the logging module
    _late("server.capacity")  # a wrong setting stops the server here
    if not st.get_option("server.headless"):
        threading.Thread(target=webbrowser.open, args=[_own_address()], daemon=True).start()
    sessions.attach()
    upkeep = asyncio.create_task(_load_then_sweep())
    yield
    upkeep.cancel()


def _own_address() -> str:
    host = st.get_option("server.address")
    host = "localhost" if host in (None, "0.0.0.0") or ":" in host else host
    return f"http://{host}:{st.get_option('server.port')}{_prefix()}/"


def _load(loop: asyncio.AbstractEventLoop) -> None:
    """Overlaps with the first browser's own start."""
    gc.disable()  # imports make many objects and next to no garbage
    try:
        _late("dashboard.shell")
        _late("server.jobs").start()
        importlib.import_module("clustering_core.libraries").load()
        gc.freeze()  # before any visitor has data, which must never be frozen
        loop.call_soon_threadsafe(_pages_loaded.set)
    except Exception:
        logging.getLogger(__name__).critical("Cutline could not load", exc_info=True)
        os._exit(1)  # a server that answers, but can run no page, would pass for healthy
    gc.enable()


async def _load_then_sweep() -> None:
    await asyncio.to_thread(_load, asyncio.get_running_loop())
    threading.Thread(target=_expire_links, daemon=True).start()
    while True:
        await asyncio.sleep(SWEEP_SECONDS)
        try:
            sessions.close_disconnected()
            _late("server.transfers").sweep()
            await asyncio.to_thread(_late("server.jobs").tidy_up)
        except Exception:  # one bad round must not end the forgetting
            logging.getLogger(__name__).exception("Idle work could not be cleared")


def _expire_links() -> None:
    time.sleep(SWEEP_SECONDS)  # the first chart need not wait for SQLAlchemy to load
    _late("links.store").sweep_for_ever()


def _late(name: str) -> Any:
    """These modules load NumPy, or read settings that the secrets file may hold."""
    return importlib.import_module(f"cutline.{name}")
