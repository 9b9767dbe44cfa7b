"""Settings for all the columns, each beside what it changes."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import streamlit as st

from clustering_core import preparing
from clustering_core.preparing import EMPTY_CELLS, EXTREMES, SCALINGS, Block, Features, Preparation
from clustering_core.problems import Count, Names, Notice, Remedy
from clustering_core.wording import count
from cutline.dashboard import controls, places, state, tables, text
from cutline.dashboard.features import figures

CURVES = 40
MOST_MAPPED = 150
WIDE = 30


def notices(features: Features) -> None:
    """What preparation did, and for a wide table the offer of PCA."""
    preparation, shown = features.preparation, list(features.notices)
    if len(preparation.clustered) >= WIDE and not preparation.variance_kept:
        template = "Among {columns}, PCA can drop much of the noise."
        columns = Count(len(preparation.clustered), "column")
        offer = Remedy("Reduce with PCA", preparation.changed(variance_kept=0.9))
        shown.append(Notice("wide_table", template, remedies=(offer,), columns=columns))
    text.notices(shown)


def scaling(features: Features | None) -> None:
    if state.work().preparation.distance_unit:
        text.line("Places are measured along the globe, so nothing is scaled.")
        places.unit()
        return
    _setting("scaling", st.segmented_control, SCALINGS, required=True, width="stretch")
    preparation = state.work().preparation
    if len(preparation.clustered) >= WIDE or preparation.most_varying:
        most_varying()
    if features:
        figures.shares(preparing.distance_shares(features).rename(features.table.codebook.title))


def gaps(features: Features | None) -> None:
    work = state.work()
    lost = preparing.rows_lost(work.table, work.preparation)
    empty, extreme = st.columns(2)
    with empty:
        costs = [_loses(lost.too_empty)] * 3 + [
            _loses(lost.with_an_empty_cell),
            _loses(lost.few_answers),
        ]
        _setting("empty_cells", st.radio, EMPTY_CELLS, captions=costs)
    with extreme:
        affected = count(lost.extreme, "row")
        costs = [f"Leaves {affected} far out", f"Changes {affected}", _loses(lost.extreme)]
        _setting("extremes", st.radio, EXTREMES, captions=costs)
    if features and len(features.left_out):
        left_out = features.left_out.head(1000)
        rows = work.table.frame.iloc[left_out.index].reset_index(drop=True)
        rows = rows.set_axis(left_out.rename("Left out because"))
        tables.rows(rows, work.table, "Rows left out", height=180)


def _loses(rows: int) -> str:
    return f"Loses {count(rows, 'row')}" if rows else "Loses no rows"


def correlation(features: Features | None) -> None:
    preparation = state.work().preparation
    shares = sorted({0.95, 0.9, 0.8, preparation.variance_kept or 0.9}, reverse=True)
    choices = {0.0: "Off"} | {share: f"Keep {share:.0%}" for share in shares}
    _setting("variance_kept", st.segmented_control, choices, required=True, width="stretch")
    if not features:
        return
    matrix, rows = preparing.correlations(features)
    if len(matrix) < 2:
        text.line("A correlation map needs two columns that are not categories.", quiet=True)
        return
    title = features.table.codebook.title
    figures.correlation_map(matrix.iloc[:MOST_MAPPED, :MOST_MAPPED].rename(columns=title))
    if len(matrix) > MOST_MAPPED:
        text.line(f"The map shows the first {MOST_MAPPED} columns.", quiet=True)
    if rows < len(features.rows):
        text.line(f"Estimated from a sample of {count(rows, 'row')}.", quiet=True)
    if twins := preparing.near_duplicates(matrix, preparing.blocks_of(features.table)):
        name, (first, correlation) = next(iter(twins.items()))
        notice = Notice(
            "near_duplicates",
            "Nearly the same, so counted twice: {pair} ({correlation:.2f})."
            + " Also nearly a copy: {others}." * (len(twins) > 1),
            remedies=(Remedy("Keep one of each", preparation.with_role(twins, "describe")),),
            pair=Names([name, first]),
            correlation=correlation,
            others=Names(list(twins)[1:]),
        )
        text.notices([notice], key="twins")


def curves(features: Features | None, blocks: Sequence[Block]) -> None:
    wanted = state.view().features_block
    block = next((block for block in blocks if block.names == wanted), blocks[0])
    if features:
        lines = preparing.curves(features, block.names, CURVES)
        lines = lines.rename(columns=features.table.codebook.title)
        shaped = features.preparation.is_shaped(*block.names)
        figures.curves(lines, "Each row on its own scale" if shaped else "Values in the file")
        meaning = (
            "Rows that rise and fall together are alike, at any size."
            if shaped
            else "Large rows group with large ones, and small with small."
        )
        text.line(
            f"{meaning} Shown: {len(lines)} of {count(len(features.rows), 'row')}.", quiet=True
        )


def most_varying(**looks: Any) -> None:
    def keep(most: int | None) -> None:
        work = state.work()
        wanted = work.preparation.changed(most_varying=most)
        state.change(preparing.with_most_varying(work.table, wanted))

    about = Preparation.model_fields["most_varying"]
    controls.bound(
        partial(st.number_input, value=None, placeholder="All"),
        str(about.title),
        key="most-varying",
        value=state.work().preparation.most_varying,
        on_change=keep,
        step=1,
        help=about.description,
        **looks,
    )


def _setting(
    field: str, widget: Callable[..., Any], choices: Mapping[Any, str], **options: Any
) -> None:
    """A setting that is None shows as the choice 0."""
    about = Preparation.model_fields[field]
    controls.bound(
        widget,
        str(about.title),
        key=field,
        value=getattr(state.work().preparation, field) or 0.0,
        on_change=lambda new: state.change(
            state.work().preparation.changed(**{field: new or None})
        ),
        options=choices,
        help=about.description,
        **options,
    )
