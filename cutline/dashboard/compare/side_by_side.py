"""Every result's picture, verdict and settings, beside all their scores."""

from collections.abc import Callable, Sequence
from html import escape
from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from clustering_core import comparing
from clustering_core.comparing import Scoreboard, ScoreRow
from clustering_core.figures import MOST_POINTS, thumbnails
from clustering_core.preparing import Preparation
from clustering_core.scoring import Score
from clustering_core.wording import listing, number, quote
from cutline.dashboard import controls, pins, state, tables, text, thumbnail, verdict
from cutline.dashboard.compare.results import Result, heading
from cutline.dashboard.scatter import Scatter

IN_A_ROW = 4
ONE_CLICK_AWAY = ("log_taken", "values_capped")


def show(results: Sequence[Result], view: Scatter) -> None:
    st.html(Path(__file__).with_name("tables.css"))
    known = state.work().preparation.known_label
    runs = {result.name: result.run for result in results}
    board = comparing.scoreboard(runs, known, state.document().charts.beta)
    with st.container():
        _preparation(results, board, known)
    if len(results) <= 2:
        pictures, scores = st.columns([6, 5], gap="medium")
        settings = pictures
    else:
        pictures, scores, settings = st.container(), st.container(), st.container()
    with pictures:
        judgements = _cards(results, view)
    with settings:
        _differences(results)
    with scores:
        _scores(list(runs), board, known)
    for summary, place in zip(verdict.coming(*(r.run for r in results)), judgements, strict=True):
        with place:
            summary()  # last, since each takes a moment the first time


def _cards(results: Sequence[Result], view: Scatter) -> list[DeltaGenerator]:
    """Gives the places for the verdicts."""
    first = results[0].run.features
    runs, slots = [each.run for each in results], [each.slots for each in results]
    figures = thumbnails(first, (view.x, view.y), runs, slots)
    grid = st.grid(min(max(len(results), 2), IN_A_ROW), min_column_width=290)
    places = []
    for at, result in enumerate(results):
        with grid.container(border=True, gap="xsmall", height="stretch"):
            heading(result, at)
            thumbnail.picture(
                result.run, figures[at], result.slots, key=f"plot-{result.id}", height=190
            )
            places.append(st.empty())
    if len(results) == 1:
        with grid:
            text.line("Pin this result, then try another method or setting to see both here.")
    caveats = [view.caveat] if view.caveat else []
    if len(first.points) >= MOST_POINTS:
        caveats.append("The plots show the same sample of rows.")
    if view.caveat or len({result.run.features.points.key for result in results}) > 1:
        caveats.append(f"The axes and the rows drawn are those of {quote(results[0].name)}.")
    if caveats:
        text.line(" ".join(caveats), quiet=True)
    return places


def _differences(results: Sequence[Result]) -> None:
    if found := comparing.differences([result.run for result in results]):
        body = [[escape(each.title), *map(escape, each.values)] for each in found]
        header = ["What differs", *(result.name for result in results)]
        tables.html_table("What differs", header, body, "cl-compared")


def _scores(names: Sequence[str], board: Scoreboard, known: str | None) -> None:
    if known:
        text.line(board.tracking, strong=True)
    body = []
    for title, lines in (
        (f"Against {quote(known)}", board.external),
        (f"Separation{'' if board.same_features else ' (not comparable)'}", board.internal),
    ):
        if lines:
            body += [[f'<span class="cl-quiet">{escape(title)}</span>', *[""] * (len(names) + 1)]]
            body += map(_line, lines)
    tables.html_table("Scores", ["Score", "Better", *names], body, "cl-compared")
    for note in board.notes:
        text.line(note, quiet=True)


def _line(line: ScoreRow) -> list[str]:
    first = line.scores[0]
    return [
        f'<span title="{escape(first.reading)}">{escape(first.title)}</span>',
        f'<span class="cl-quiet">{"lower" if line.lower_is_better else "higher"}</span>',
        *(_value(score, line.best) for score in line.scores),
    ]


def _value(score: Score, best: float | None) -> str:
    if score.value is None:
        return f'<span title="{escape(str(score.reason))}">not defined</span>'
    return f"<b>{number(score.value)}</b>" if score.value == best else number(score.value)


def _preparation(results: Sequence[Result], board: Scoreboard, known: str | None) -> None:
    """What stands in the way of a fair comparison, with one click that redoes every pin."""
    current = state.work().preparation
    if known and board.circular:
        who = listing(map(quote, board.circular))
        words = f"{who} clustered on {quote(known)} itself, so a match with it proves nothing."
        with text.box("warning", words, "circular"):
            _redo(
                "Redo without it",
                lambda old: old.with_role([known], "known_label") if known in old.by_name else old,
            )
    elif not board.same_features:
        words = "The features differ, so the separation scores are not comparable."
        with text.box("info", words, "features-differ"):
            if all(result.run.table.key == state.work().table.key for result in results):
                _redo("Redo all on the current features", lambda _: current)
    elif (
        len(results) > 1
        and results[0].run.analysis.preparation.for_matrix() == current.for_matrix()
    ):
        for notice in state.work().features().notices:
            if notice.code in ONE_CLICK_AWAY:
                with text.box("info", notice.message, notice.code):
                    for remedy in notice.remedies:
                        _redo(f"{remedy.label} in all", lambda _, new=remedy.step: new)


def _redo(label: str, edit: Callable[..., Preparation]) -> None:
    def redo() -> None:
        pins.keep(pins.kept().prepared(edit))
        state.change(edit(state.work().preparation))

    controls.button(
        label, redo, key="redo-pins", about=(label, state.work().preparation), size="small"
    )
