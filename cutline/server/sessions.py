"""All that reaches into Streamlit's runtime, for which it has no public way.

Most of it lets go of the copies that Streamlit keeps: uploads, callbacks and downloads.
"""

import asyncio
import mimetypes
import secrets
import threading
from collections.abc import Callable
from typing import Any

from streamlit import config, delta_generator, net_util
from streamlit.components.v2 import manifest_scanner
from streamlit.runtime import Runtime
from streamlit.runtime.scriptrunner import ScriptRunContext, add_script_run_ctx, get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

Build = Callable[[], Any]

_server: tuple[Runtime, asyncio.AbstractEventLoop] | None = None  # AppTest has none


def skip_chores() -> None:
    """Before the runtime starts."""
    # It would ask an outside service for this machine's address.
    net_util.get_external_ip = net_util.get_internal_ip = lambda: None  # type: ignore[assignment]
    # It would read every installed package, and then every loaded module: 0.1 s each.
    manifest_scanner.scan_component_manifests = list  # type: ignore[assignment]
    delta_generator._use_warning_has_been_displayed = True
    config.set_option("runner.postScriptGC", False)  # the sweep collects, and no run waits for it


def attach(loop: asyncio.AbstractEventLoop, around_build: Callable[[Build], Build]) -> None:
    """From now on, what builds a download on a click is first given to `around_build`."""
    global _server
    _server = Runtime.instance(), loop
    media = _server[0].media_file_mgr
    add_deferred = media.add_deferred

    def add(build: Build, mimetype: str | None, place: str, file_name: str, **more: Any) -> str:
        context, wrapped = _context(), around_build(build)
        mimetype = mimetype or mimetypes.guess_type(file_name)[0] or "application/octet-stream"
        # A file's address is a hash of its type, its name and, past 1 MB, a sample of its bytes.
        # Left so, a download that differs elsewhere would get an earlier one, maybe a stranger's.
        mimetype += f"; id={secrets.token_hex(16)}"

        def build_and_hold() -> bytes:
            built = wrapped()
            data: bytes = built.encode() if isinstance(built, str) else built
            # A file that belongs to no session is deleted as soon as anyone's runs end, which on
            # a busy server is before the browser has fetched it.
            hold = threading.Thread(
                target=media.add, args=(data, mimetype, f"{place}.built", file_name, True)
            )
            add_script_run_ctx(hold, context).start()
            hold.join()
            return data

        return add_deferred(build_and_hold, mimetype, place, file_name, **more)

    media.add_deferred = add  # type: ignore[method-assign, assignment]


def current_id() -> str:
    return _context().session_id


def is_connected(session_id: str) -> bool:
    return _server is None or _server[0].is_active_session(session_id)


def redraw_or_close(session_id: str) -> None:
    def act(runtime: Runtime) -> None:
        if session := runtime.get_app_session(session_id):
            session.request_rerun(session._client_state)
        else:
            runtime.close_session(session_id)

    running = get_script_run_ctx(suppress_warning=True)
    if _server and not (running and running.session_id == session_id):
        _server[1].call_soon_threadsafe(act, _server[0])


def close_disconnected() -> None:
    """On the event loop. A tab that comes back gets its workspace in a new session."""
    runtime = Runtime.instance()
    for each in runtime._session_mgr.list_sessions():
        if not runtime.is_active_session(each.session.id):
            runtime.close_session(each.session.id)
    runtime.media_file_mgr.remove_orphaned_files()


def drop_leftovers() -> None:
    """Of widgets that are no longer shown, Streamlit keeps the files and the callbacks."""
    context = _context()
    state = context.session_state._state
    callbacks = state._new_widget_state.widget_metadata
    for widget in callbacks.keys() - state._keys():
        del callbacks[widget]
    shown = {
        value.file_id for value in state.filtered_state.values() if isinstance(value, UploadedFile)
    }
    files: Any = context.uploaded_file_mgr
    for file_id in files.file_storage.get(context.session_id, {}).keys() - shown:
        files.remove_file(context.session_id, file_id)


def drop_everything() -> None:
    """The session's state too."""
    _context().session_state._state.clear()
    drop_leftovers()
    Runtime.instance().media_file_mgr.remove_orphaned_files()  # a download goes at the second call


def _context() -> ScriptRunContext:
    context = get_script_run_ctx()
    assert context
    return context
