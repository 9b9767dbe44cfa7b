"""Edits to a preparation: from the page, from a script's options, or carried to another table."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, Literal

import numpy as np
import pandas as pd

from clustering_core.preparing.column_names import found_columns, named_columns, require
from clustering_core.preparing.orders import order_of
from clustering_core.preparing.preparation import SINGLE_ROLES, Column, Preparation, Treatment
from clustering_core.preparing.proposal import propose
from clustering_core.preparing.values import TREATMENTS_OF, places_in, values_of
from clustering_core.preparing.varying import with_most_varying
from clustering_core.preparing.weights import with_weights
from clustering_core.problems import Problem
from clustering_core.reading import Table
from clustering_core.wording import quote

GroupBy = Literal["where", "what", "both"]

MOST_ORDERED = 100
OPTIONS = (*(name for name in Preparation.model_fields if name != "columns"), "weights")
OPTIONS += ("balance", "unit")  # of the location


def treatments_for(table: Table, name: str) -> tuple[Treatment, ...]:
    return TREATMENTS_OF[table.kinds[name]]


def answers_of(table: Table, column: Column) -> tuple[str, ...]:
    """Every answer that the column holds or that its order lists."""
    return tuple(dict.fromkeys(column.order + _levels(table, column)))


def with_treatment(
    table: Table, preparation: Preparation, name: str, treat_as: Treatment
) -> Preparation:
    """Treat a column another way. Answers with no evident order are left for the analyst."""
    column = preparation.by_name[name]
    order = column.order or (_evident_order(table, column) if treat_as == "ordered" else ())
    return preparation.with_columns([name], treat_as=treat_as, order=order)


def copy_treatment(
    table: Table, preparation: Preparation, model: str, names: Iterable[str]
) -> Preparation:
    """Give these columns the weight of `model`, and all its treatment where their cells allow."""
    source, chosen = preparation.by_name[model], set(require(names, preparation.by_name))
    answers = answers_of(table, source) if source.treat_as == "ordered" else ()

    def treated(column: Column) -> Column:
        column = column.changed(weight=source.weight)
        if source.treat_as not in treatments_for(table, column.name):
            return column
        alike = source.changed(name=column.name, role=column.role, former_role=column.former_role)
        if table.kinds[model] != table.kinds[column.name]:
            alike = alike.changed(missing_codes=column.missing_codes)
        if source.treat_as != "ordered":
            return alike.changed(order=column.order)
        if not np.isnan(places_in(answers, _levels(table, alike))).any():
            return alike
        # Another scale keeps an order of its own, or its answers would count as empty.
        with suppress(Problem):
            if order := column.order or _evident_order(table, alike):
                return alike.changed(order=order)
        return column

    return preparation.changed(
        columns=[treated(c) if c.name in chosen else c for c in preparation.columns]
    )


def _levels(table: Table, column: Column) -> tuple[str, ...]:
    return values_of(table, column.changed(treat_as="categories")).levels


def _evident_order(table: Table, column: Column) -> tuple[str, ...]:
    levels = _levels(table, column)
    if len(levels) > MOST_ORDERED:
        raise Problem(
            "too_many_answers",
            f"{quote(column.name)} has {len(levels):,} different values. "
            f"Up to {MOST_ORDERED} can be put in order.",
        )
    return levels if table.kinds[column.name] == "number" else order_of(levels)


def grouped_by(table: Table, preparation: Preparation) -> GroupBy | None:
    """None unless there is both a location and something else to cluster on."""
    if not preparation.location or not _beside_location(table, preparation):
        return None
    return "where" if preparation.distance_unit else "both" if preparation.coordinates else "what"


def with_grouping(table: Table, preparation: Preparation, by: GroupBy) -> Preparation:
    """Columns that make way for the location remember that they were clustered on."""
    if preparation.location is None:
        return preparation
    pair, others = preparation.location.columns, _beside_location(table, preparation)
    placed = preparation.with_role(pair, "describe" if by == "what" else "cluster")
    placed = placed.with_columns(pair, treat_as="number")
    if by == "where":
        return placed.with_columns(others, role="describe", former_role="cluster")
    return placed.with_role(others, "cluster")


def _beside_location(table: Table, preparation: Preparation) -> list[str]:
    """The other columns that are clustered on, or else that were, or else that would be."""
    pair = preparation.location.columns if preparation.location else ()
    idle = {c.name: c for c in preparation.columns if c.role == "describe"}
    former = [name for name, column in idle.items() if column.former_role == "cluster"]
    proposed = [name for name in propose(table).clustered if name in idle]
    lists = (
        [n for n in names if n not in pair] for names in (preparation.clustered, former, proposed)
    )
    return next(filter(None, lists), [])


def carry_over(preparation: Preparation, old_table: Table, new_table: Table) -> Preparation:
    """Keep what the analyst changed, where it still applies, and propose the rest afresh.

    Columns to cluster on that were picked by hand stay the selection: no other joins them.
    """
    if most := preparation.most_varying:
        whole = carry_over(preparation.with_all_varying(), old_table, new_table)
        return with_most_varying(new_table, whole.changed(most_varying=most))
    before, fresh = propose(old_table), propose(new_table)
    chosen, proposed = preparation.by_name, before.by_name
    old_names = {n: old for n, old in _same_columns(old_table, new_table).items() if old in chosen}
    if not old_names:
        return fresh
    new_names = {old: name for name, old in old_names.items()}
    picked = set(preparation.clustered)
    by_hand = picked != set(before.clustered) and 2 * len(picked & set(new_names)) >= len(picked)
    edits: dict[str, dict[str, Any]] = {}
    for name, old in old_names.items():
        edit = _differences(chosen[old], proposed[old])
        retyped = old_table.kinds[old] != new_table.kinds[name]
        if by_hand and old in picked and not retyped:
            edit["role"] = "cluster"
        if edit.keys() & {"treat_as", "order"}:  # these go together
            edit |= {"treat_as": chosen[old].treat_as, "order": chosen[old].order}
            if not _suits(new_table, chosen[old].changed(name=name)):
                del edit["treat_as"], edit["order"]
        if retyped:
            edit = {k: v for k, v in edit.items() if k not in ("missing_codes", "days_before")}
        edits[name] = edit
    taken = {edit.get("role") for edit in edits.values()}.intersection(SINGLE_ROLES)
    columns = []
    for column in fresh.columns:
        intrudes = by_hand and column.role == "cluster" and old_names.get(column.name) not in picked
        role = "describe" if intrudes or column.role in taken else column.role
        columns.append(column.changed(**{"role": role} | edits.get(column.name, {})))
    by_shape = [[new_names[n] for n in block if n in new_names] for block in preparation.by_shape]
    settings = _differences(preparation, before)
    if location := settings.get("location"):
        numbers = {
            old: name for old, name in new_names.items() if new_table.kinds[name] == "number"
        }
        settings["location"] = location.renamed(numbers) or fresh.location
    return fresh.changed(**settings | {"columns": columns, "by_shape": filter(None, by_shape)})


def _differences(chosen: Column | Preparation, proposed: Column | Preparation) -> dict[str, Any]:
    return {field: value for field, value in chosen if value != getattr(proposed, field)}


def _suits(table: Table, column: Column) -> bool:
    if column.treat_as not in treatments_for(table, column.name):
        return False
    if column.treat_as != "ordered":
        return True
    values = values_of(table, column)
    return 2 * len(values.unlisted) <= len(values.levels)


def _same_columns(old: Table, new: Table) -> dict[str, str]:
    """Each new column's old name: the same, respelled, or over the same cells in its place."""
    found = found_columns(list(new.kinds), old.kinds)
    if old.frame.shape == new.frame.shape:  # another encoding, or a corrected heading
        left = old.kinds.keys() - found.values()
        for was, name in zip(old.kinds, new.kinds, strict=True):
            if was in left and name not in found and _same_cells(old.frame[was], new.frame[name]):
                found[name] = was
    return found


def _same_cells(old: "pd.Series[Any]", new: "pd.Series[Any]") -> bool:
    if old.dtype == new.dtype == "str":  # garbled text still repeats in the same rows
        return np.array_equal(pd.factorize(old)[0], pd.factorize(new)[0])
    hashes = [pd.util.hash_pandas_object(cells, index=False).to_numpy() for cells in (old, new)]
    return bool(np.mean(hashes[0] == hashes[1]) >= 0.8)


def split_options(settings: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those of the preparation, and the rest."""
    own = {name: value for name, value in settings.items() if name in OPTIONS}
    return own, {name: value for name, value in settings.items() if name not in own}


def with_options(preparation: Preparation, options: Mapping[str, Any]) -> Preparation:
    """None changes nothing. `by_shape` is the columns of one block, or true for all, or false."""
    given = {name: value for name, value in options.items() if value is not None}
    if "weights" in given:
        preparation = with_weights(preparation, given.pop("weights"))
    if measured := {name: given.pop(name) for name in ("balance", "unit") if name in given}:
        if preparation.location is None:
            message = f"There is no location for {quote(next(iter(measured)))} to apply to."
            raise Problem("bad_setting", f"{message} Name its two columns as the location.")
        preparation = preparation.changed(location=preparation.location.changed(**measured))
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
