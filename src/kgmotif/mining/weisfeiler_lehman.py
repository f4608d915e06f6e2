"""Colour refinement: a hash of each node's place in its graph, whatever the nodes' numbers.

Each round, a node's colour takes in those of its neighbours, until no more nodes are told apart.
Isomorphic graphs get the same colours. The converse holds for trees and almost all other graphs,
but not for some regular ones, so exact answers need `kgmotif.mining.isomorphism` too.
A round is linear in the edges, and there are seldom more rounds than the graph's diameter.

Reference: the one-dimensional Weisfeiler-Leman algorithm.
"""

import numpy as np

from kgmotif.arrays import Bool, Int32, UInt64
from kgmotif.compiled import kernel
from kgmotif.mining.graphs import Graphs
from kgmotif.mining.hashing import add_hash, home_slot, mix


@kernel
def refine(
    graphs: Graphs, active: Bool, nodes: Int32, labels: Int32, colours: UInt64, alone: Bool
) -> None:
    """Colour the subgraph of `nodes` and their `active` arcs, starting from `labels`.

    The result goes to `colours`, and each colour also tells the whole subgraph. `alone` is set
    for the nodes that share their colour with no other.
    """
    next_colours = np.empty(len(nodes), np.uint64)
    for node in nodes:
        colours[node] = mix(np.uint64(labels[node]), np.uint64(0))
    n_before = 0
    n_distinct = _mark_alone(nodes, colours, alone)
    whole = np.uint64(0)
    while n_distinct > n_before:
        for index in range(len(nodes)):
            node = nodes[index]
            around = np.uint64(0)
            for arc in range(graphs.arc_offsets[node], graphs.arc_offsets[node + 1]):
                if active[arc]:
                    neighbour = mix(colours[graphs.neighbours[arc]], np.uint64(graphs.codes[arc]))
                    around = add_hash(around, neighbour)
            next_colours[index] = mix(colours[node], around)
            whole = add_hash(whole, next_colours[index])
        for index in range(len(nodes)):
            colours[nodes[index]] = next_colours[index]
        n_before = n_distinct
        if n_distinct < len(nodes):
            n_distinct = _mark_alone(nodes, colours, alone)
    for node in nodes:
        colours[node] = mix(colours[node], whole)


@kernel
def _mark_alone(nodes: Int32, colours: UInt64, alone: Bool) -> int:
    """Set `alone` for the nodes with a colour of their own. Returns the number of colours."""
    size = np.int64(4)
    while size < 2 * len(nodes):
        size *= 2
    table = np.empty(size, np.int32)
    for slot in range(size):
        table[slot] = -1
    distinct = 0
    for node in nodes:
        slot = home_slot(colours[node], size)
        while table[slot] >= 0 and colours[table[slot]] != colours[node]:
            slot = (slot + 1) & int(size - 1)
        alone[node] = table[slot] < 0
        if alone[node]:
            table[slot] = node
            distinct += 1
        else:
            alone[table[slot]] = False
    return distinct
