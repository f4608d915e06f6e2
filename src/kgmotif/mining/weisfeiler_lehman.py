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


@kernel
def mix(first: np.uint64, second: np.uint64) -> np.uint64:
    """A hash of an ordered pair, by the SplitMix64 finaliser."""
    value = (first + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15) + second
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


@kernel
def refine(
    graphs: Graphs, active: Bool, nodes: Int32, labels: Int32, colours: UInt64, alone: Bool
) -> None:
    """Colour the subgraph of `nodes` and their `active` arcs, starting from `labels`.

    Each colour also tells the whole subgraph. `alone` marks the nodes that share theirs with none.
    """
    fresh = np.empty(len(nodes), np.uint64)
    for node in nodes:
        colours[node] = mix(np.uint64(labels[node]), np.uint64(0))
    before, distinct = 0, _mark_alone(nodes, colours, alone)
    whole = np.uint64(0)
    while distinct > before:
        for index in range(len(nodes)):
            node, around = nodes[index], np.uint64(0)
            for arc in range(graphs.arc_offsets[node], graphs.arc_offsets[node + 1]):
                if active[arc]:
                    around += mix(colours[graphs.neighbours[arc]], np.uint64(graphs.codes[arc]))
            fresh[index] = mix(colours[node], around)
            whole += fresh[index]
        for index in range(len(nodes)):
            colours[nodes[index]] = fresh[index]
        before = distinct
        if distinct < len(nodes):
            distinct = _mark_alone(nodes, colours, alone)
    for node in nodes:
        colours[node] = mix(colours[node], whole)


@kernel
def _mark_alone(nodes: Int32, colours: UInt64, alone: Bool) -> int:
    """Returns the number of distinct colours."""
    size = 4
    while size < 2 * len(nodes):
        size *= 2
    table = np.empty(size, np.int32)
    for slot in range(size):
        table[slot] = -1
    distinct = 0
    for node in nodes:
        slot = int(np.int64(colours[node] >> np.uint64(32))) & (size - 1)
        while table[slot] >= 0 and colours[table[slot]] != colours[node]:
            slot = (slot + 1) & (size - 1)
        alone[node] = table[slot] < 0
        if alone[node]:
            table[slot] = node
            distinct += 1
        else:
            alone[table[slot]] = False
    return distinct
