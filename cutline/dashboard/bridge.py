"""Mounts the scripts in `components/`, and carries data to them and events back."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from cutline.dashboard import events, state
from cutline.server import tab

# The server offers the scripts as modules, so that they can share code and talk to each other.
_LOADER = """
const script = await import(new URL("assets/{script}.js", location.href));
export default script.default;
"""


@dataclass(frozen=True)
class Bulk:
    """Data that outlives a change of settings. It travels apart, so it is sent only once."""

    key: str
    packed: bytes


def pack(data: Mapping[str, Any]) -> bytes:
    """JSON in which NumPy arrays point into a binary tail; `bridge.js` unpacks it."""
    tail = bytearray()

    def refer(value: np.ndarray[Any, Any] | np.generic) -> object:
        if isinstance(value, np.generic):
            return value.item()
        array = (
            value.astype(np.int32)
            if value.dtype.itemsize == 8 and value.dtype.kind in "iu"
            else value
        )
        tail.extend(bytes(-len(tail) % 8))
        reference = {"$array": array.dtype.name, "at": len(tail), "length": array.size}
        tail.extend(array.tobytes())
        return reference

    head = json.dumps(data, default=refer, allow_nan=False).encode()
    return len(head).to_bytes(4, "little") + head + tail


def mount(
    script: str,
    data: Mapping[str, Any],
    *,
    key: str,
    bulk: Bulk | None = None,
    on_event: Callable[[Any], object] | None = None,
) -> None:
    """Show `components/<script>.js` drawing `data`. What it sends goes to `on_event`."""
    if bulk:
        component("bulk")(data=bulk.packed, key=f"cl-bulk-{key}")
    # The browser ignores answers older than its latest event, so a quick second drag isn't undone.
    envelope = {"bulk": bulk and bulk.key, "answers": tab.workspace().last_event}
    component(script)(
        data=pack({**data, **envelope}),
        key=key,
        on_event_change=partial(_receive, key, on_event and events.later(on_event)),
    )


def bulk(key: str, data: Mapping[str, Any]) -> Bulk:
    return Bulk(key, pack({**data, "key": key}))


def _receive(key: str, on_event: Callable[[Any], object] | None) -> None:
    event, workspace = state.widget_value(key).get("event"), tab.workspace()
    # A superseded run's thread can get here after a later one's.
    if event and on_event and event["at"] > workspace.last_event:
        workspace.last_event = event["at"]
        on_event(event["value"])


def component(script: str) -> Callable[..., Any]:
    return st.components.v2.component(
        f"cutline_{script}", js=_LOADER.format(script=script), isolate_styles=False
    )
