"""Tries methods and settings, and offers the best few that differ. See docs/comparing.md."""

from clustering_core.choosing.offering import Advice, Suggestion, suggest
from clustering_core.choosing.searching import OFFERED
from clustering_core.choosing.sweeping import Sweep, settle, sweep

__all__ = ["OFFERED", "Advice", "Suggestion", "Sweep", "settle", "suggest", "sweep"]
