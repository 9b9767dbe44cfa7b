"""PowerPoint slides, with charts and tables that can be edited."""

from clustering_core.exporting.slides.deck import slides_bytes

__all__ = ["slides_bytes"]
