"""Edits to a preparation that need a look at the table."""

from clustering_core.preparing.preparation import Column, Preparation, Treatment
from clustering_core.preparing.proposing.answers import order_of
from clustering_core.preparing.values import TREATMENTS_OF, values_of
from clustering_core.problems import Problem
from clustering_core.reading import Table
from clustering_core.wording import quote

MOST_ORDERED = 100


def treatments_for(table: Table, name: str) -> tuple[Treatment, ...]:
    return TREATMENTS_OF[table.kinds[name]]


def answers_of(table: Table, column: Column) -> tuple[str, ...]:
    """Every answer that the column holds or that its order lists."""
    found = values_of(table, column.changed(treat_as="categories")).levels
    return tuple(dict.fromkeys(column.order + found))


def with_treatment(
    table: Table, preparation: Preparation, name: str, treat_as: Treatment
) -> Preparation:
    """Treat a column another way. Ordered answers start in the likeliest order."""
    column = preparation.by_name[name]
    order = column.order
    if treat_as == "ordered" and not order:
        answers = answers_of(table, column)
        if len(answers) > MOST_ORDERED:
            raise Problem(
                "too_many_answers",
                f"{quote(name)} has {len(answers):,} different values. "
                f"Up to {MOST_ORDERED} can be put in order.",
            )
        order = order_of(answers) or answers
    return preparation.with_columns([name], treat_as=treat_as, order=order)
