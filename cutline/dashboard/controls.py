"""Widgets that show a value the state owns, so that no setting has two owners."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache, partial
from typing import Any, TypeVar

import streamlit as st

from clustering_core.algorithms import ALGORITHMS, Algorithm
from clustering_core.problems import Problem
from clustering_core.shortening import titles
from cutline.dashboard import state

T = TypeVar("T")


def bound(
    widget: Callable[..., Any],
    label: str,
    *,
    key: str,
    value: T,
    on_change: Callable[[Any], object],
    **options: Any,
) -> T:
    """Draw `widget` showing `value`, and give a new value to `on_change` before the next run.

    A `Problem` from `on_change` is shown at the top of the page, and the widget goes back.
    """
    state.show_in_widget(key, value)
    widget(label, key=key, on_change=guarded(lambda: on_change(state.widget_value(key))), **options)
    return value


def guarded(action: Callable[[], object]) -> Callable[[], None]:
    """A callback whose `Problem` is shown as a message."""

    def callback() -> None:
        try:
            action()
        except Problem as problem:
            state.refuse(problem)

    return callback


def preference(
    widget: Callable[..., Any], label: str, *, key: str, default: T, **options: Any
) -> T:
    """A widget for how things are shown. Its value survives a page switch."""
    value = state.preference(key, default)
    if "options" in options and not isinstance(value, list) and value not in options["options"]:
        value = default
    return bound(
        widget, label, key=key, value=value, on_change=partial(state.prefer, key), **options
    )


def views(key: str, options: Sequence[str], **looks: Any) -> str:
    """Tabs, of which only the chosen one is worked out."""
    return preference(
        st.segmented_control,
        "Show",
        key=key,
        default=options[0],
        options=options,
        required=True,
        label_visibility="collapsed",
        **looks,
    )


def search(label: str, key: str, placeholder: str, **looks: Any) -> str:
    return preference(
        st.text_input,
        label,
        key=key,
        default="",
        type="search",
        live=True,
        placeholder=placeholder,
        **looks,
    )


def known_label(**looks: Any) -> None:
    work = state.work()
    bound(
        partial(st.selectbox, index=None),
        "Known label",
        key="known-label",
        value=work.preparation.known_label,
        on_change=lambda name: state.change(
            state.work().preparation.with_only([name] if name else [], "known_label")
        ),
        options=list(work.table.kinds),
        format_func=titles(list(work.table.kinds)).get,
        placeholder="None",
        help="An existing grouping to compare the clusters with. It is never clustered on.",
        **looks,
    )


def method(algorithm: Algorithm, offered: Sequence[str], *, key: str, **looks: Any) -> None:
    """Choosing a method brings it back as the analyst last left it."""
    bound(
        st.selectbox,
        "Method",
        key=key,
        value=algorithm.name,
        on_change=lambda name: state.change(state.algorithm(name)),
        options=offered,
        format_func=lambda name: ALGORITHMS[name].title,
        **looks,
    )


def settings(
    algorithm: Algorithm,
    on_change: Callable[[Algorithm], object],
    *,
    advanced: bool = False,
    without: Collection[str] = (),
) -> None:
    """A control for each of an algorithm's main or advanced settings."""
    for name, schema in _schemas(type(algorithm)).items():
        if name not in without and schema.get("advanced", False) == advanced:
            setting(algorithm, name, on_change)


def setting(
    algorithm: Algorithm,
    name: str,
    on_change: Callable[[Algorithm], object],
    shown: float | None = None,
    **options: Any,
) -> None:
    """The control that a setting's type calls for. `shown` stands in for a value left open."""
    schema = _schemas(type(algorithm))[name]
    value = getattr(algorithm, name)
    widget: Callable[..., Any]
    if "enum" in schema:
        choices = algorithm.choices(name)
        widget = st.selectbox
        options |= {"options": list(choices), "format_func": choices.get}
    elif schema["type"] == "boolean":
        widget = st.toggle
    else:
        # No bounds here: the core checks them, and says what to do about a wrong value.
        whole = schema["type"] == "integer"
        value = shown if value is None else value
        value = value if value is None else int(value) if whole else float(value)
        widget = partial(st.number_input, value=None, placeholder="automatic")
        options |= {"step": 1} if whole else {"step": step_for(value), "format": "%.4g"}
    default = type(algorithm).model_fields[name].default
    bound(
        widget,
        schema["title"],
        key=f"{algorithm.name}-{name}",
        value=value,
        on_change=lambda new: on_change(
            algorithm.with_setting(name, default if new is None else new)
        ),
        help=schema.get("description"),
        **options,
    )


def step_for(value: float | None) -> float:
    """A round step of a hundredth to a tenth of the value."""
    return 10.0 ** (int(f"{value or 1:e}".partition("e")[2]) - 1)


@cache
def _schemas(kind: type[Algorithm]) -> Mapping[str, Mapping[str, Any]]:
    fields = kind.model_json_schema()["properties"]
    return {
        name: schema | schema.get("anyOf", [{}])[0]
        for name, schema in fields.items()
        if name != "name"
    }
