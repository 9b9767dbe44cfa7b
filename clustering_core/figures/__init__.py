"""Plotly figures that the dashboard and the exports share. The page supplies the theme."""

from clustering_core.figures.text import literal

__all__ = ["literal"]
