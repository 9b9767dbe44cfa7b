"""Choosing the settings: sweeps, the choice of k, and Suggest."""

from clustering_core.choosing.default_k import choose
from clustering_core.choosing.suggestions import OFFERED, Suggestion, best_setting, suggest
from clustering_core.choosing.sweeps import Sweep, settle, sweep
