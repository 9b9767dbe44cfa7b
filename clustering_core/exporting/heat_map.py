"""The heat map as it is handed over: with every row, or with only the clusters' averages."""

from clustering_core.exporting.summary import Summary
from clustering_core.figures import HeatMap, Legend, heat_picture, is_two_way
from clustering_core.figures.picture import Picture, Point
from clustering_core.preparing import require


def saved_heat_map(summary: Summary) -> Picture:
    """It is a file of rows, as a CSV is, so it has them all."""
    run, settings = summary.run, summary.report.heat_map
    require(settings.strips or (), [*run.table.kinds])
    heat = HeatMap.of(run, settings)
    return heat_picture(heat, Legend.of(run, summary.names), run.clustering.used["height"])


def reported_heat_map(summary: Summary, most: int, size: Point | None = None) -> Picture | None:
    """Of up to `most` columns. None for a result that has no tree, or few columns."""
    run, settings = summary.run, summary.report.heat_map
    if not (run.clustering.tree and is_two_way(run.features)):
        return None
    if summary.include_rows:
        heat = HeatMap.of(run, settings, most)
    elif sum(not group.withheld for group in summary.groups.values()) > 1:
        heat = HeatMap.of_clusters(run, settings, most, summary.fewest)
    else:
        return None
    return heat_picture(heat, summary.legend, run.clustering.used["height"], size)
