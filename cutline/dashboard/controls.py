"""Widgets that show a value the document owns, so that no setting has two owners."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache, partial
from typing import Any, TypeVar

import streamlit as st

from clustering_core.algorithms import ALGORITHMS, Algorithm
from clustering_core.cache import digest
from clustering_core.settings import Settings
from cutline.dashboard import events, state
from cutline.dashboard.names import of_columns
from cutline.document import View

T = TypeVar("T")


def bound(
    widget: Callable[..., Any],
    label: str,
    *,
    key: str,
    value: T,
    on_change: Callable[[Any], object],
    about: object = None,
    **options: Any,
) -> T:
    """Draw `widget` showing `value`, and give a new value to `on_change` before the next run.

    `about` says which thing it edits, where the key leaves that open. `on_change` must start from
    the document as it is then. Its `Problem` is shown at the top, and the widget goes back.
    Its `options` may map each value to its words.
    """
    if isinstance(titles := options.get("options"), Mapping):
        options |= {"options": list(titles), "format_func": titles.get}
    # The browser names an option by its words, so other words are other options.
    offered = list(map(options.get("format_func", str), options.get("options", ())))
    widget(label, **events.binding(key, (about, offered), value, on_change), **options)
    return value


def button(
    label: str,
    action: Callable[[], object],
    *,
    key: str,
    about: object = None,
    then: str = "",
    any_file: bool = False,
    **looks: Any,
) -> None:
    """`about` is the thing acted on, never its place on the page. `then` is a page to go to."""
    if about is not None:
        key += f"--{digest(about)[:8]}"
    st.button(label, key, on_click=events.later(action, then=then, any_file=any_file), **looks)


def menu(
    label: str, actions: Mapping[str, Callable[[], object]], *, key: str, **looks: Any
) -> None:
    """`actions` are by their words."""
    queue = events.later(lambda chosen: chosen and actions[chosen]())
    st.menu_button(
        label, list(actions), key=key, on_click=lambda: queue(state.widget_value(key)), **looks
    )


def field(
    widget: Callable[..., Any],
    label: str,
    part: type[Settings],
    name: str,
    default: Any = None,
    **options: Any,
) -> Any:
    """A widget for a field of the view or of a part of the document.

    `default` stands in while the field is None or none of the options.
    """
    value = getattr(state.part(part), name)
    if value is None or value not in options.get("options", [value]):
        value = default
    return bound(
        widget,
        label,
        key=name.replace("_", "-"),
        value=value,
        on_change=lambda new: state.edit(part, **{name: new}),
        **options,
    )


def views(name: str, options: Sequence[str], label: str = "Show", **looks: Any) -> str:
    """Tabs, of which only the chosen one is worked out."""
    looks |= {"options": options, "required": True, "label_visibility": "collapsed"}
    return str(field(st.segmented_control, label, View, name, options[0], **looks))


def search(label: str, name: str, placeholder: str, **looks: Any) -> str:
    looks |= {"type": "search", "live": True, "placeholder": placeholder}
    return str(field(st.text_input, label, View, name, **looks))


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
        options=of_columns(list(work.table.kinds)),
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
        options={name: ALGORITHMS[name].title for name in offered},
        **looks,
    )


def settings(
    algorithm: Algorithm,
    on_change: Callable[[Algorithm], object],
    *,
    advanced: bool = False,
    without: Collection[str] = (),
) -> None:
    """A control for each of an algorithm's main or advanced settings that leaves a choice."""
    if state.work().preparation.distance_unit:  # between places there is only one distance
        without = [*without, "metric"]
    for name, schema in _schemas(type(algorithm)).items():
        fixed = "enum" in schema and len(algorithm.choices(name)) == 1
        if name not in without and not fixed and schema.get("advanced", False) == advanced:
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
        widget, options["options"] = st.selectbox, algorithm.choices(name)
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
        algorithm.title_of(name, state.work().preparation.distance_unit),
        key=f"{algorithm.name}-{name}",
        value=value,
        on_change=lambda new: on_change(
            state.algorithm(algorithm.name).with_setting(name, default if new is None else new)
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
