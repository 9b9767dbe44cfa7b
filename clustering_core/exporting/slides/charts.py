"""Native charts. Each carries a workbook, in which python-pptx would turn text that starts with =
into a formula: so users' text gets into one only after a cluster's number.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from pptx.chart.data import CategoryChartData, XyChartData
from pptx.enum.chart import (
    XL_CHART_TYPE,
    XL_LABEL_POSITION,
    XL_LEGEND_POSITION,
    XL_MARKER_STYLE,
    XL_TICK_LABEL_POSITION,
    XL_TICK_MARK,
)
from pptx.oxml.ns import qn
from pptx.util import Pt

from clustering_core.explaining import NOISE
from clustering_core.exporting.fitting import clipped
from clustering_core.exporting.slides.shapes import INK, QUIET, RULE, Box, rgb
from clustering_core.exporting.summary import Summary
from clustering_core.figures import ClusterMap
from clustering_core.wording import shortened

FADED = 0.65  # the white in the bars of other clusters


def add_bars(
    slide: Any,
    box: Box,
    summary: Summary,
    title: str,
    values: Mapping[int, float],
    digits: str,
    chosen: int | None = None,
) -> None:
    """A bar for each cluster, in its colour. All but the `chosen` one are faded."""
    data: Any = CategoryChartData()  # type: ignore[no-untyped-call]
    data.categories = [str(cluster or NOISE) for cluster in values]
    data.add_series("Value", list(values.values()))
    chart = _chart(slide, box, XL_CHART_TYPE.COLUMN_CLUSTERED, data, title)
    chart.has_legend = chart.value_axis.visible = chart.value_axis.has_major_gridlines = False
    if min(values.values()) >= 0:
        chart.value_axis.minimum_scale = 0
    _axis(chart.category_axis, "Cluster", box.width)
    chart.plots[0].gap_width, chart.plots[0].vary_by_categories = 45, False
    (series,) = chart.series
    series.invert_if_negative = False
    labels = series.data_labels
    labels.show_value, labels.position = True, XL_LABEL_POSITION.OUTSIDE_END
    labels.number_format, labels.number_format_is_linked = digits, False
    labels.font.size = Pt(12 if len(values) <= 8 else 9)
    for point, cluster in zip(series.points, values, strict=True):
        colour = np.array(rgb(summary.colour(cluster)))
        colour = colour + (255 - colour) * (0 if chosen in (None, cluster) else FADED)
        point.format.fill.solid()
        point.format.fill.fore_color.rgb = rgb("#" + bytes(colour.astype(np.uint8)).hex())
    # PowerPoint paints a coloured bar white when it is negative, unless the bar itself says not to.
    for index in series._element.xpath("c:dPt/c:idx"):
        index.addnext(index.makeelement(qn("c:invertIfNegative"), val="0"))


def add_map(slide: Any, box: Box, summary: Summary, found: ClusterMap) -> None:
    data: Any = XyChartData()  # type: ignore[no-untyped-call]
    for cluster, dots in found.dots.items():
        series = data.add_series(shortened(summary.legend.title(cluster), 32))
        for x, y in dots.places.tolist():
            series.add_data_point(x, y)
    chart = _chart(slide, box, XL_CHART_TYPE.XY_SCATTER, data, "Where the clusters lie")
    chart.has_legend = True
    chart.legend.position, chart.legend.include_in_layout = XL_LEGEND_POSITION.RIGHT, False
    chart.value_axis.has_major_gridlines = False
    _axis(chart.category_axis, found.titles[0], box.width - 2)
    _axis(chart.value_axis, found.titles[1], box.height - 1)
    for series, cluster in zip(chart.series, found.dots, strict=True):
        square = summary.legend.is_square(cluster)
        marker = series.marker
        marker.style, marker.size = XL_MARKER_STYLE.SQUARE if square else XL_MARKER_STYLE.CIRCLE, 6
        marker.format.fill.solid()
        marker.format.fill.fore_color.rgb = rgb(summary.colour(cluster))
        marker.format.line.fill.background()
        series.format.fill.solid()  # LibreOffice colours the markers by this
        series.format.fill.fore_color.rgb = rgb(summary.colour(cluster))


def _chart(slide: Any, box: Box, kind: Any, data: Any, title: str) -> Any:
    chart = slide.shapes.add_chart(kind, *box.emus, data).chart
    chart.font.size, chart.font.color.rgb = Pt(12), rgb(INK)
    _title(chart.chart_title, clipped(title, 0.8 * box.width, 0.5, 14), 14, INK)
    return chart


def _axis(axis: Any, title: str, room: float) -> None:
    _title(axis.axis_title, clipped(title, room, 0.2, 12), 12, QUIET)
    axis.format.line.color.rgb = rgb(RULE)
    axis.major_tick_mark, axis.tick_label_position = XL_TICK_MARK.NONE, XL_TICK_LABEL_POSITION.LOW


def _title(holder: Any, text: str, size: float, colour: str) -> None:
    run = holder.text_frame.paragraphs[0].add_run()
    run.text, run.font.size, run.font.bold = text, Pt(size), colour == INK
    run.font.color.rgb = rgb(colour)
