"""A preparation's settings as scripts and the command line give them, among an algorithm's."""

from collections.abc import Mapping
from typing import Any

from clustering_core.preparing.names import named_columns
from clustering_core.preparing.preparation import Preparation
from clustering_core.problems import Problem
from clustering_core.wording import quote

OPTIONS = tuple(name for name in Preparation.model_fields if name != "columns")


def split_options(settings: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those of the preparation, and the rest."""
    own = {name: value for name, value in settings.items() if name in OPTIONS}
    return own, {name: value for name, value in settings.items() if name not in own}


def with_options(preparation: Preparation, options: Mapping[str, Any]) -> Preparation:
    """None changes nothing. `by_shape` is the columns of one block, or true for all, or false."""
    given = {name: value for name, value in options.items() if value is not None}
    if "by_shape" in given:
        given["by_shape"] = _blocks(preparation, given["by_shape"])
    return preparation.changed(**given)


def _blocks(preparation: Preparation, asked: Any) -> list[list[str]]:
    switch = str(asked).casefold()
    if switch == "false":
        return []
    usable = preparation.shapeable
    block = usable if switch == "true" else named_columns(asked, list(preparation.by_name))
    if others := [name for name in block if name not in usable]:
        raise Problem(
            "bad_setting",
            f"{quote(others[0])} can't be grouped by shape: it holds categories, or is not among "
            "the columns to cluster on. Change one of the two lists.",
        )
    if len(block) < 2:
        raise Problem("bad_setting", "A shape takes at least two columns. Name more of them.")
    return [block]
