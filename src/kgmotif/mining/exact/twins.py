"""Interchangeable nodes, such as the songs of one album that have the same writers.

Trees that hang from a graph are peeled off leaf by leaf. Two nodes are twins when they carry
identical trees and their other arcs go to the same nodes. Swapping them changes nothing, so a
search may use a twin only after the one before it. Nodes are compared by a 64-bit hash, in time
linear in the arcs.
"""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Int32, Int64, UInt64
from kgmotif.compiled import bare_kernel
from kgmotif.mining.weisfeiler_lehman import mix


class Adjacency(NamedTuple):
    """Arcs by node. A type tells both labels, the property and the direction."""

    offsets: Int64
    neighbours: Int32
    types: Int32


class Twins(NamedTuple):
    """By node. The fields after the first two are room to work in.

    Attributes:
        previous: The twin before it, or -1.
        is_copy: Whether it has one, or hangs from a node that has. No search need start there.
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
        previous, degrees, parents, queue = np.empty((4, n_nodes), np.int32)
        is_copy, keys = np.empty(n_nodes, np.bool_), np.empty(n_nodes, np.uint64)
        return Twins(previous, is_copy, keys, degrees, parents, queue, np.empty(4 * n_nodes, "i4"))


@bare_kernel
def find_twins(graph: Adjacency, node_offsets: Int64, twins: Twins) -> None:
    """Fill `twins` for each graph, whose nodes lie between two of the offsets."""
    offsets, neighbours, types = graph
    previous, is_copy, keys, degrees, parents, queue, table = twins
    for index in range(len(node_offsets) - 1):
        first, stop = node_offsets[index], node_offsets[index + 1]
        head = tail = 0
        for node in range(first, stop):
            degrees[node], parents[node], keys[node] = offsets[node + 1] - offsets[node], -1, 0
            queue[tail] = node
            tail += degrees[node] == 1
        while head < tail:
            leaf = queue[head]
            head += 1
            for arc in range(offsets[leaf], offsets[leaf + 1]):
                parent = neighbours[arc]
                if parents[parent] < 0:
                    parents[leaf] = parent
                    keys[parent] += mix(keys[leaf], np.uint64(types[arc]))
                    degrees[parent] -= 1
                    if degrees[parent] == 1:
                        queue[tail] = parent
                        tail += 1
        size = 1
        while size < 2 * (stop - first):
            size *= 2
        for slot in range(size * (stop > first)):
            table[slot] = -1
        for node in range(first, stop):
            key = mix(keys[node], ~keys[node])
            for arc in range(offsets[node], offsets[node + 1]):
                if parents[neighbours[arc]] != node:
                    key += mix(np.uint64(neighbours[arc]), np.uint64(types[arc]))
            slot = int(np.int64(key >> np.uint64(32))) & (size - 1)
            while table[slot] >= 0 and keys[table[slot]] != key:
                slot = (slot + 1) & (size - 1)
            previous[node], is_copy[node] = table[slot], table[slot] >= 0
            keys[node], table[slot] = key, node
        for place in range(tail - 1, -1, -1):
            if parents[queue[place]] >= 0:
                is_copy[queue[place]] |= is_copy[parents[queue[place]]]
