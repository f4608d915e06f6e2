"""Interchangeable nodes, such as the songs of one album that have the same writers.

Trees that hang from a graph are peeled off leaf by leaf. Two nodes are twins when they carry
identical trees and their other arcs go to the same nodes. Swapping them changes nothing, so a
search may use a twin only after the one before it. Nodes are compared by a 64-bit hash, in time
linear in the arcs.
"""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Int32, Int64, UInt64
from kgmotif.compiled import bare_kernel, inlined
from kgmotif.mining.hashing import add_hash, home_slot, mix


class Adjacency(NamedTuple):
    """The arcs of each node of a graph.

    Attributes:
        offsets: Where each node's arcs start.
        neighbours: The node that each arc reaches.
        types: Each arc's type, which tells both labels, the property and the direction.
    """

    offsets: Int64
    neighbours: Int32
    types: Int32


class Twins(NamedTuple):
    """Each node's twins, and room for `find_twins` to work in.

    Attributes:
        previous: The twin before it, or -1.
        is_copy: Whether it has one, or hangs from a node that has. No search need start there.
        keys: A hash of the trees that hang from it, and later of all that twins share.
        degrees: Its number of arcs that are not peeled off yet.
        parents: The node that it hangs from, or -1.
        queue: The nodes in the order in which they are peeled off.
        table: A hash table of nodes by key.
    """

    previous: Int32
    is_copy: Bool
    keys: UInt64
    degrees: Int32
    parents: Int32
    queue: Int32
    table: Int32

    @staticmethod
    def empty(n_nodes: int) -> "Twins":
        """Room for so many nodes."""
        return Twins(
            previous=np.empty(n_nodes, np.int32),
            is_copy=np.empty(n_nodes, np.bool_),
            keys=np.empty(n_nodes, np.uint64),
            degrees=np.empty(n_nodes, np.int32),
            parents=np.empty(n_nodes, np.int32),
            queue=np.empty(n_nodes, np.int32),
            table=np.empty(4 * n_nodes, np.int32),
        )


@bare_kernel
def find_twins(graph: Adjacency, node_offsets: Int64, twins: Twins) -> None:
    """Fill `twins` for each graph, whose nodes lie between two of the offsets."""
    for index in range(len(node_offsets) - 1):
        first = node_offsets[index]
        stop = node_offsets[index + 1]
        if first == stop:
            continue
        n_peeled = _peel_trees(graph, first, stop, twins)
        _link_equal_nodes(graph, first, stop, twins)
        # Parents were peeled off after their children.
        for place in range(n_peeled - 1, -1, -1):
            node = twins.queue[place]
            if twins.parents[node] >= 0:
                twins.is_copy[node] |= twins.is_copy[twins.parents[node]]


@inlined
def _peel_trees(graph: Adjacency, first: int, stop: int, twins: Twins) -> int:
    """Fold each leaf into its parent's key, until no leaf is left. Returns their number."""
    offsets, neighbours, types = graph
    _, _, keys, degrees, parents, queue, _ = twins
    head = 0
    tail = 0
    for node in range(first, stop):
        degrees[node] = offsets[node + 1] - offsets[node]
        parents[node] = -1
        keys[node] = 0
        # Only a leaf stays in the queue.
        queue[tail] = node
        tail += degrees[node] == 1
    while head < tail:
        leaf = queue[head]
        head += 1
        for arc in range(offsets[leaf], offsets[leaf + 1]):
            parent = neighbours[arc]
            if parents[parent] < 0:
                parents[leaf] = parent
                keys[parent] = add_hash(keys[parent], mix(keys[leaf], np.uint64(types[arc])))
                degrees[parent] -= 1
                if degrees[parent] == 1:
                    queue[tail] = parent
                    tail += 1
    return tail


@inlined
def _link_equal_nodes(graph: Adjacency, first: int, stop: int, twins: Twins) -> None:
    """Point each node to the latest one before it with the same trees and other arcs."""
    offsets, neighbours, types = graph
    previous, is_copy, keys, _, parents, _, table = twins
    n_slots = np.int64(1)
    while n_slots < 2 * (stop - first):
        n_slots *= 2
    for slot in range(n_slots):
        table[slot] = -1
    for node in range(first, stop):
        key = mix(keys[node], ~keys[node])
        for arc in range(offsets[node], offsets[node + 1]):
            if parents[neighbours[arc]] != node:
                key = add_hash(key, mix(np.uint64(neighbours[arc]), np.uint64(types[arc])))
        slot = home_slot(key, n_slots)
        while table[slot] >= 0 and keys[table[slot]] != key:
            slot = (slot + 1) & int(n_slots - 1)
        previous[node] = table[slot]
        is_copy[node] = table[slot] >= 0
        keys[node] = key
        table[slot] = node
