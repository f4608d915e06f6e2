"""Which patterns imply which: the order of a class hierarchy among them.

A pattern implies another that occurs within it, once all that its classes and facts imply has been
added. What merely happens to hold in the mined graph implies nothing.
"""

import numpy as np

from kgmotif.arrays import Indices, Int32, Ragged, UInt64
from kgmotif.compiled import slices
from kgmotif.mining.graph_database import GraphDatabase
from kgmotif.mining.graphs import EDGE_TYPE, Graphs
from kgmotif.mining.matching import occur
from kgmotif.mining.pattern_arrays import PatternArrays

_WORDS = 16
_PATTERNS_A_PART = 256


def direct_parents(found: PatternArrays, database: GraphDatabase) -> Ragged:
    """For each pattern, those that it implies with no other between. The time is quadratic."""
    whole = found.graphs(is_directed=database.units.is_directed)
    if database.hierarchy:
        whole = database.hierarchy.as_declared().marked(whole, with_broader_facts=True)
    sizes = whole.edge_counts
    signatures = np.hstack([~_bits_of(found.supporting_units), _bits_of(_edge_types(whole))])
    ancestors = []
    for part in slices(found.n_patterns, _PATTERNS_A_PART):
        # A parent is smaller, lacks no unit of its child, and has no other type of edge.
        may_imply = sizes[part, None] > sizes
        for word in signatures.T:
            may_imply &= word & ~word[part, None] == 0
        children, parents = np.ascontiguousarray(np.nonzero(may_imply))
        implies = occur(whole, parents, whole, part.start + children, database.max_match_steps)
        ancestors.append(Ragged.group(children[implies], parents[implies], len(may_imply)))
    return _transitive_reduction(Ragged.stack(ancestors))


def _edge_types(graphs: Graphs) -> Ragged:
    """A number for the type of each edge of each graph."""
    table = graphs.edge_table()
    types = table.select(EDGE_TYPE).to_struct().rank("dense").to_numpy()
    return Ragged.group(table["graph"].to_numpy(), types, graphs.n_graphs)


def _bits_of(rows: Ragged) -> UInt64:
    """Each row as a small bit set. A row within another has no bit that the other lacks."""
    is_set = np.zeros((rows.n_rows, 64 * _WORDS), np.bool_)
    is_set[rows.row_indices, rows.values % is_set.shape[1]] = True
    return np.packbits(is_set, axis=1).view(np.uint64)


def _transitive_reduction(ancestors: Ragged) -> Ragged:
    """Each row without those that its other ancestors have as ancestors."""

    def nearest(row: Int32) -> Indices:
        return np.setdiff1d(row, ancestors.take(row).values)

    return Ragged.of([nearest(ancestors.row(index)) for index in range(ancestors.n_rows)])
