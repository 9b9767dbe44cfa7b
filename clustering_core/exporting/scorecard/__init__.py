"""Placing new rows without Cutline. See docs/reference/scoring.md.

A `Scorecard` describes the arithmetic once, and `sql` and `excel` each write it out.
"""

from clustering_core.exporting.scorecard.card import DIALECTS, basis, scorecard_of, scoring_bytes
from clustering_core.exporting.scorecard.discriminant import TypingTool, typing_tool

__all__ = ["DIALECTS", "TypingTool", "basis", "scorecard_of", "scoring_bytes", "typing_tool"]
