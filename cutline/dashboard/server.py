"""What the server process does once, before any visitor arrives."""

import asyncio
import gc
import importlib
import importlib.resources
import logging
import os
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.formparsers import MultiPartParser
from starlette.middleware import Middleware
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit import net_util

from cutline.dashboard.sharing import creator
from cutline.dashboard.visitors import logs, sessions

# The browser refuses to contact any other host, whatever ends up on a page.
CONTENT_POLICY = "default-src 'self' blob: data: 'unsafe-inline' 'unsafe-eval'"
SWEEP_SECONDS = 5


def set_up() -> dict[str, Any]:
    """Prepare the process, and give the keyword arguments of `st.App`."""
    # Visitors' fits run side by side; with a thread pool each, they starve one another.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    # Streamlit would ask an outside service for this machine's address, and has no setting for it.
    net_util.get_external_ip = net_util.get_internal_ip = lambda: None  # type: ignore[assignment]
    MultiPartParser.spool_max_size = sys.maxsize  # or an upload past 1 MB would go through the disk
    # Each time a light job wants the interpreter back from a heavy one, it waits this long.
    sys.setswitchinterval(0.0005)

    plotly = importlib.resources.files("plotly") / "package_data"
    scripts = Path(__file__).parent / "components"
    return {
        "routes": [
            Mount(f"{_prefix()}/assets/plotly", StaticFiles(directory=str(plotly))),
            Mount(f"{_prefix()}/assets", StaticFiles(directory=scripts)),
        ],
        "middleware": [Middleware(_with_headers), Middleware(creator.middleware)],
        "lifespan": _lifespan,
        "on_script_error": lambda error: _late("shell").apologise(error),
    }


def _prefix() -> str:
    return f"/{st.get_option('server.baseUrlPath').strip('/')}".rstrip("/")


def _with_headers(app: ASGIApp) -> ASGIApp:
    async def handle(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["Content-Security-Policy"] = CONTENT_POLICY
                headers.setdefault("Cache-Control", "no-cache")  # no stale script after an upgrade
            await send(message)

        await app(scope, receive, send_with_headers)

    return handle


@asynccontextmanager
async def _lifespan(_: st.App) -> AsyncIterator[None]:
    logs.keep_data_out()
    _late("shell")
    sessions.attach(_late("visitors.jobs").download)
    links = importlib.import_module("cutline.links")
    threading.Thread(target=links.sweep_for_ever, daemon=True).start()
    gc.freeze()  # Streamlit collects garbage after every run; spare it the libraries' objects
    # These load while the first browser is still fetching Streamlit's own scripts.
    libraries = importlib.import_module("clustering_core.libraries")
    threading.Thread(target=libraries.load, daemon=True).start()
    if not st.get_option("server.headless"):
        host = st.get_option("server.address")
        host = "localhost" if host in (None, "0.0.0.0", "::") or ":" in host else host
        url = f"http://{host}:{st.get_option('server.port')}{_prefix()}/"
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
    sweeping = asyncio.create_task(_sweep())
    yield
    sweeping.cancel()


async def _sweep() -> None:
    while True:
        await asyncio.sleep(SWEEP_SECONDS)
        try:
            await asyncio.to_thread(_late("visitors.jobs").tidy_up)
            sessions.close_disconnected()
        except Exception:  # one bad round must not end the forgetting
            logging.getLogger(__name__).exception("Idle work could not be cleared")


def _late(name: str) -> Any:
    """These modules load NumPy, which must come after the thread limits."""
    return importlib.import_module(f"cutline.dashboard.{name}")
