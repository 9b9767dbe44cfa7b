"""All that reaches into Streamlit's runtime, for which it has no public way."""

import asyncio

from streamlit import auth_util, config, delta_generator, net_util
from streamlit.components.v2 import manifest_scanner
from streamlit.runtime import Runtime
from streamlit.runtime.scriptrunner import ScriptRunContext, get_script_run_ctx
from streamlit.web.server.starlette import starlette_websocket

_server: tuple[Runtime, asyncio.AbstractEventLoop] | None = None  # AppTest has none
_known: set[str] = set()  # the sessions that have a workspace


def skip_chores() -> None:
    """Before the runtime starts."""
    # It would ask an outside service for this machine's address.
    net_util.get_external_ip = net_util.get_internal_ip = lambda: None  # type: ignore[assignment]
    # It would read every installed package, and then every loaded module: 0.1 s each.
    manifest_scanner.scan_component_manifests = list  # type: ignore[assignment]
    delta_generator._use_warning_has_been_displayed = True
    config.set_option("runner.postScriptGC", False)  # the sweep collects, and no run waits for it


def keep_access_tokens() -> None:
    """Sign-in may have to ask the provider about an address.

    Giving `st.App` the secret `expose_tokens` would freeze all of `[auth]`, and a changed
    `cookie_secret` must end every sign-in at once.
    """
    for module in (auth_util, starlette_websocket):
        vars(module)["get_expose_tokens_config"] = lambda: ["access"]


def attach() -> None:
    """On the event loop, once the runtime has started."""
    global _server
    _server = Runtime.instance(), asyncio.get_running_loop()


def current_id() -> str:
    _known.add(session_id := _context().session_id)
    return session_id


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
    for session_id in list(_known):
        if not is_connected(session_id):
            _known.remove(session_id)
            Runtime.instance().close_session(session_id)


def drop_leftovers() -> None:
    """Streamlit keeps the callbacks of widgets that are gone, and with them what they refer to."""
    state = _context().session_state._state
    callbacks = state._new_widget_state.widget_metadata
    for widget in callbacks.keys() - state._keys():
        del callbacks[widget]


def drop_everything() -> None:
    """The session's state too."""
    _context().session_state._state.clear()
    drop_leftovers()


def _context() -> ScriptRunContext:
    context = get_script_run_ctx()
    assert context
    return context
