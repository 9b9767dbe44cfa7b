"""Tries methods and settings, and offers the best few that differ. See docs/comparing.md."""

from clustering_core.suggesting.offering import Advice, Suggestion, suggest
from clustering_core.suggesting.searching import OFFERED

__all__ = ["OFFERED", "Advice", "Suggestion", "suggest"]
