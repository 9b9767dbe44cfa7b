"""Placing new rows without Cutline. See docs/scoring.md.

A `Scorecard` describes the arithmetic once. `sql` and `excel` each write it out, and are imported
when used.
"""

from clustering_core.exporting.scorecard.card import DIALECTS, Scorecard, basis, scorecard
from clustering_core.exporting.scorecard.typing_tool import TypingTool, typing_tool

__all__ = ["DIALECTS", "Scorecard", "TypingTool", "basis", "scorecard", "typing_tool"]
