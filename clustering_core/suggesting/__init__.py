"""Tries methods and settings, and offers the best few that differ. See docs/comparing.md."""

from clustering_core.suggesting.offering import Advice, Suggestion, suggest

__all__ = ["Advice", "Suggestion", "suggest"]
