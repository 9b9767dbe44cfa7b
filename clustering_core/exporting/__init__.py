"""Handing a run over as a file."""

from clustering_core.exporting.formats import FORMATS, export, export_bytes

__all__ = ["FORMATS", "export", "export_bytes"]
