"""Lift: a pattern's count over the count it would have if its edges were independent.

The chance of a pattern is the product, over its types of edge, of the share of units that have at
least as many edges of that type as it does. So a lone edge has lift 1, as have "five songs".
"""

import numpy as np
import polars as pl

from kgmotif.arrays import Float64
from kgmotif.compiled import in_threads, slices
from kgmotif.mining.graph_database import GraphDatabase
from kgmotif.mining.graphs import EDGE_TYPE
from kgmotif.mining.pattern_arrays import PatternArrays

_PATTERNS_A_PART = 10_000
_LARGEST_LOG = 700  # Beyond it a float is infinite, which JSON cannot hold.


def lifts_of(found: PatternArrays, database: GraphDatabase) -> Float64:
    """The lift of each pattern among the units of the database."""
    units = database.units
    copies_by_unit = database.edge_table().group_by("graph", *EDGE_TYPE).len("copies")
    units_by_copies = copies_by_unit.group_by(*EDGE_TYPE, "copies").len("units")
    # The log of the share of units with at least so many copies of each type of edge.
    chances = (
        units_by_copies.with_columns(copies=pl.int_ranges(1, pl.col("copies") + 1, dtype=pl.UInt32))
        .explode("copies")
        .group_by(*EDGE_TYPE, "copies")
        .agg(chance=(pl.col("units").sum() / units.n_graphs).log())
    )

    def log_chances(part: slice) -> Float64:
        patterns = found.take(np.arange(part.start, part.stop))
        edges = patterns.edge_table(is_directed=units.is_directed)
        needed = edges.group_by("graph", *EDGE_TYPE, maintain_order=True).len("copies")
        terms = needed.join(chances, on=[*EDGE_TYPE, "copies"], maintain_order="left")
        return np.bincount(terms["graph"].to_numpy(), terms["chance"].to_numpy()).astype(np.float64)

    parts = in_threads(log_chances, slices(found.n_patterns, _PATTERNS_A_PART), "Working out lift")
    logs = np.log(found.counts / max(units.n_graphs, 1)) - np.concatenate(list(parts))
    # Rounding makes lifts that are equal on paper equal here.
    return np.asarray(np.exp(np.minimum(logs, _LARGEST_LOG).round(12)))
