"""One HTML file that needs nothing else. Jinja2 escapes every value put into it."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import jinja2
import plotly.graph_objects as go
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from clustering_core import explaining, figures
from clustering_core.comparing import row_numbers
from clustering_core.exporting import findings
from clustering_core.exporting.method import method
from clustering_core.exporting.privacy import FEWEST_FOR_BAND, without_few
from clustering_core.exporting.summary import FEW, WITHHELD, Summary, reported_heat_map
from clustering_core.exporting.text import printable
from clustering_core.figures import MOST_DRAWN, ClusterMap, dendrogram, map_figure, shade
from clustering_core.preparing import decisions
from clustering_core.wording import number

MOST_DOTS = 2_500
MOST_LINES = 30
MOST_MAPPED = 100  # columns of a heat map
MOST_SEPARATING = 20
MOST_BLOCKS = 2
MOST_DIFFERENCES = 15
MOST_ROWS, MOST_ROW_COLUMNS = 2_000, 7
NAMED_COLUMNS = 6  # in a sentence; the table under the method has them all


def _plain(value: object) -> object:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    finalize=_plain,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters |= {"number": number, "percent": explaining.percent, "shade": shade}


@dataclass(frozen=True)
class Chart:
    title: str
    reading: str
    figure: go.Figure

    @property
    def data(self) -> object:
        self.figure.layout.template = None  # the report has its own
        return json.loads(self.figure.to_json())


def report_bytes(summary: Summary) -> bytes:
    run, clusters = summary.run, summary.profile.clusters
    heat_map = reported_heat_map(summary, MOST_MAPPED)
    return (
        TEMPLATES.get_template("report.html")
        .render(
            summary=summary,
            groups=[group for group in summary.groups.values() if group.cluster <= MOST_DRAWN],
            findings=findings,
            finding=findings.finding(summary),
            differences=findings.differences(summary, MOST_DIFFERENCES),
            is_survey=explaining.is_survey(run),
            withheld=WITHHELD,
            few=FEW,
            lines=summary.telling_lines(MOST_LINES),
            places=[at for at, cluster in enumerate(clusters) if cluster <= MOST_DRAWN],
            heat_map=heat_map and Markup(heat_map.svg()),
            map=_dots(summary, "Map", ClusterMap.by_place),
            charts=list(_charts(summary)),
            method=method(summary, NAMED_COLUMNS),
            decisions=decisions(run.table, run.analysis.preparation, summary.include_rows),
            rows=_rows(summary) if summary.include_rows else None,
            plotly=Markup(get_plotlyjs()),
        )
        .encode(errors="replace")
    )


def _dots(summary: Summary, title: str, of: Callable[..., ClusterMap]) -> Chart | None:
    if not (found := of(summary.run, summary.fewest, MOST_DOTS)).dots:
        return None
    return Chart(title, found.reading, map_figure(summary.run, found, summary.legend))


def _charts(summary: Summary) -> Iterator[Chart]:
    run, legend = summary.run, summary.legend
    if plot := _dots(summary, "Where the clusters lie", ClusterMap.of):
        yield plot
    if run.clustering.tree:
        ordered = figures.ordered_rows(run, summary.report.heat_map)
        yield Chart(
            "Dendrogram",
            "Rows that are alike join low down. Each branch under the dashed line is a cluster, "
            "and a wedge is a branch too full to draw."
            + " That was before the edits by hand, which the colours follow."
            * bool(run.analysis.edits),
            dendrogram(run, legend, run.clustering.used["height"], summary.include_rows, ordered),
        )
    for span in list(explaining.spans(run.features))[:MOST_BLOCKS]:
        curves = explaining.curves(run, span)
        curves = curves if summary.include_rows else without_few(curves)
        if span.is_series and legend.drawn(curves.mean.index):
            yield Chart(
                f"Along {span.title}",
                "The line is a cluster’s average, the band holds 8 in 10 of its rows, and the "
                "dotted line is all rows."
                + " Each row is scaled on its own." * span.by_shape
                + f" A band needs {FEWEST_FOR_BAND} rows." * (not summary.include_rows),
                figures.block_curves(curves, legend),
            )
    if len(columns := explaining.separating_columns(run)) > 1:
        reading = "The longer the bar, the more the clusters differ in that column."
        if len(columns) > MOST_SEPARATING:
            reading += f" Shown: the best {MOST_SEPARATING} of {len(columns):,}."
        yield Chart(
            "Which columns separate the clusters",
            reading,
            figures.separation_bars(columns[:MOST_SEPARATING]),
        )


def _rows(summary: Summary) -> dict[str, Any]:
    """The first rows: their names, their clusters, and the first columns clustered on."""
    run, frame, preparation = summary.run, summary.run.table.frame, summary.run.analysis.preparation
    names = [name for name in (preparation.row_name, *preparation.clustered) if name in frame]
    names, labels = names[:MOST_ROW_COLUMNS], run.labels.iloc[:MOST_ROWS]
    columns = [map(explaining.printed, frame[name].iloc[:MOST_ROWS].tolist()) for name in names]
    numbers, cells = row_numbers(run.table), zip(*columns, strict=True)
    return {"header": names, "body": list(zip(numbers, labels.fillna(-1), cells, strict=False))}
