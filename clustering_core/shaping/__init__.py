"""From the rows of a file to the rows to cluster: filter, derive, roll up, transpose and join."""

from clustering_core.shaping.aggregates import HOWS, PERIODS, Aggregate
from clustering_core.shaping.conditions import TESTS, Condition, condition_of, where_formulas
from clustering_core.shaping.formula import FUNCTIONS, Call, Constant, Node, Reference, parse, walk
from clustering_core.shaping.join import Join
from clustering_core.shaping.offers import Offer, offer, widening
from clustering_core.shaping.proposal import roll_up_steps
from clustering_core.shaping.rollup import RollUp
from clustering_core.shaping.rows import Derive, Filter, Transpose
from clustering_core.shaping.shaping import (
    Shaped,
    Shaping,
    Stage,
    files_of,
    ready_shaped,
    shape,
    shaping_of,
    source_of,
    stages_of,
)
from clustering_core.shaping.step import Files, Step
from clustering_core.shaping.within import Within
