"""What a survey's answers mean: which way a scale runs, and which answers are none."""

from collections.abc import Mapping, Sequence

import numpy as np

from clustering_core.points import MOST_ANSWERS
from clustering_core.preparing.blocks import Orders
from clustering_core.preparing.column_types import ColumnStats
from clustering_core.preparing.orders import ascending, is_no_answer, order_of
from clustering_core.preparing.preparation import Column
from clustering_core.preparing.questions import Question, scale_ends
from clustering_core.reading import Table

_OFF_SCALE = frozenset({8, 9, 77, 88, *range(95, 100), *range(995, 1000)})


def labelled_orders(
    table: Table, stats: Mapping[str, ColumnStats], found: Orders
) -> dict[str, tuple[str, ...]]:
    """The orders found in the cells, with the codebook's word wherever it has one."""
    orders = dict(found)
    known: dict[object, tuple[str, ...]] = {}  # the items of a battery share their labels
    for name, entry in table.codebook.entries.items():
        if name in stats and stats[name].kind == "text" and entry.labels:
            strays = frozenset(stats[name].levels).difference(entry.labels.values())
            if (key := (entry.level, *entry.labels.items(), strays)) not in known:
                known[key] = _order(entry.labels, entry.level, strays)
            if known[key]:
                orders[name] = known[key]
    return orders


def _order(labels: Mapping[str, str], level: str, unlabelled: frozenset[str]) -> tuple[str, ...]:
    try:
        points = {float(code): label for code, label in labels.items() if _on_a_scale(label)}
    except ValueError:  # the codes are text
        return ()
    codes = sorted(points)
    # Such as 9 "Never used it" after 1 to 5, or -1 "Not shown" before.
    while len(codes) > 2 and codes[-1] in _OFF_SCALE and _stands_apart(codes[::-1]):
        codes.pop()
    while len(codes) > 2 and codes[0] < 0 and _stands_apart(codes):
        codes.pop(0)
    if len(codes) < 2:
        return ()
    between = range(int(codes[0]), int(codes[-1])) if codes[-1] - codes[0] < MOST_ANSWERS else ()
    bare = {float(code): str(code) for code in between if str(code) not in labels}
    ends_only = len(codes) <= 3 and not unlabelled.isdisjoint(bare.values())
    scale = {code: points[code] for code in codes}
    scale |= {code: own for code, own in bare.items() if ends_only or own in unlabelled}
    answers = tuple(dict.fromkeys(scale[code] for code in sorted(scale)))
    if len(answers) < 3:
        return ()
    worded = order_of(answers)
    if worded and not any(map(str.isdecimal, answers)):  # "Neither" may have the last code
        return worded
    numbered = sum(map(str.isdecimal, answers)) >= len(answers) - 3 and len(answers) > 3
    return answers if worded or numbered or level in ("ordinal", "scale") else ()


def _on_a_scale(label: str) -> bool:
    return not is_no_answer(label) and not label.casefold().startswith(("other", "none of th"))


def _stands_apart(codes: Sequence[float]) -> bool:
    """The first, from the others."""
    first, second = np.abs(np.diff(codes[:3]))
    return bool(first > 1 and first != second)


def as_answered(
    table: Table,
    columns: Mapping[str, Column],
    stats: Mapping[str, ColumnStats],
    questions: Sequence[Question],
) -> dict[str, Column]:
    """With high for more agreement, and with "Don't know" and slips as empty cells."""
    meant = dict(columns)
    for name, column in columns.items():
        if column.treat_as == "ordered":
            meant[name] = column.changed(order=ascending(column.order))
        elif stats[name].kind == "number":
            labels = table.codebook.entry(name).labels.items()
            codes = {float(code) for code, label in labels if is_no_answer(label)}
            meant[name] = _with_codes(column, codes) if codes else column
        elif stats[name].kind == "text" and stats[name].distinct <= 100:
            answers = {*stats[name].levels, *table.codebook.answers(name)}
            meant[name] = column.changed(missing_answers=sorted(filter(is_no_answer, answers)))
    for question in questions:
        numbers = [name for name in question.names if stats[name].kind == "number"]
        if question.kind == "ratings" and (ends := scale_ends(table, numbers)):
            for name in numbers:
                off = {v for v in stats[name].different.tolist() if not ends[0] <= v <= ends[1]}
                meant[name] = _with_codes(meant[name], off).changed(treat_as="number", log=False)
    return meant


def _with_codes(column: Column, codes: set[float]) -> Column:
    return column.changed(missing_codes=sorted(codes.union(column.missing_codes)))
