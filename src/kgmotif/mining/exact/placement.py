"""One embedding of a pattern in a unit, rebuilt from its chain of links.

A link is the link before it and one node, so embeddings share their beginnings. Those that differ
only in their loose leaves are stored once. Such leaves have some valid places, and move aside, by
an augmenting path, when the pattern grows onto one of them. So k of n identical leaves are one
embedding, not n!/(n-k)!.
"""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Int32, Int64
from kgmotif.compiled import inlined
from kgmotif.mining.exact.codes import TARGET, TYPE, Code
from kgmotif.mining.exact.index import has_arc
from kgmotif.mining.exact.twins import Adjacency

BEFORE, NODE, SOURCES, TWICE = range(4)
"""The columns of a link. The last two have a bit for each vertex that may grow once, or twice."""
BLOCK = 16


class Placement(NamedTuple):
    """By vertex, except `marks`.

    Attributes:
        images: The vertex's node, or -1.
        marks: The vertex at each node, plus `epoch[0]`; raising that clears them all. Nodes of
            different units share marks, which so stay in the processor's cache.
        block: The nodes of `BLOCK` embeddings. Its last row is room for their links.
        queue: Room for a breadth-first search, as are `spots` and `came_from`.
    """

    images: Int64
    marks: Int64
    epoch: Int64
    block: Int32
    queue: Int64
    spots: Int64
    came_from: Int64

    @staticmethod
    def empty(max_edges: int, most_nodes: int) -> "Placement":
        images, queue, spots, came_from = np.zeros((4, max_edges + 2), np.int64)
        marks, epoch = np.zeros(1 << most_nodes.bit_length(), np.int64), np.zeros(1, np.int64)
        block = np.zeros((max_edges + 2, BLOCK), np.int32)
        return Placement(images, marks, epoch, block, queue, spots, came_from)


@inlined
def _mark_of(placed: Placement, node: int) -> np.uint32:
    return np.uint32(node & (len(placed.marks) - 1))


@inlined
def vertex_at(placed: Placement, node: int) -> int:
    """Negative if the node is free."""
    return int(placed.marks[_mark_of(placed, node)] - placed.epoch[0])


@inlined
def follow_chains(links: Int32, first: int, stop: int, n_vertices: int, block: Int32) -> None:
    """Several at once, because each hop along one chain must wait for the hop before."""
    for column in range(BLOCK):
        block[-1, column] = min(first + column, stop - 1)
    for vertex in range(n_vertices - 1, -1, -1):
        for column in range(BLOCK):
            link = np.uint32(block[-1, column])
            block[np.uint32(vertex), column] = links[link, NODE]
            block[-1, column] = links[link, BEFORE]


@inlined
def load(graph: Adjacency, code: Code, n_vertices: int, column: int, placed: Placement) -> None:
    """Change to an embedding of the block. A leaf that a later vertex has displaced moves."""
    images, marks = placed.images, placed.marks
    epoch = placed.epoch[0] = placed.epoch[0] + len(images)
    is_clash = False
    for vertex in range(n_vertices):
        node = placed.block[np.uint32(vertex), np.uint32(column)]
        is_clash |= marks[_mark_of(placed, node)] >= epoch
        images[np.uint32(vertex)], marks[_mark_of(placed, node)] = node, epoch + vertex
    for vertex in range(n_vertices * is_clash):
        if vertex_at(placed, images[vertex]) != vertex:
            images[vertex] = -1
            move(graph, code, vertex, placed)


@inlined
def replace_last(graph: Adjacency, code: Code, last: int, node: int, placed: Placement) -> None:
    """Change to an embedding that differs only in its last vertex."""
    placed.marks[_mark_of(placed, placed.images[last])] = 0
    holder = vertex_at(placed, node)
    placed.images[last], placed.marks[_mark_of(placed, node)] = node, placed.epoch[0] + last
    if holder >= 0:
        placed.images[holder] = -1
        move(graph, code, holder, placed)


@inlined
def move(graph: Adjacency, code: Code, leaf: int, placed: Placement) -> bool:
    """Give a loose leaf another node, moving others if need be. Returns whether there is one."""
    images, marks, epoch, _, queue, spots, came_from = placed
    queue[0], spots[leaf], came_from[leaf] = leaf, 0, -1
    head, tail = 0, 1
    while head < tail:
        vertex = queue[head]
        head += 1
        parent, type_ = images[code.parents[vertex]], code.steps[code.entries[vertex], TYPE]
        for arc in range(graph.offsets[parent], graph.offsets[parent + 1]):
            if graph.types[arc] != type_:
                continue
            node = graph.neighbours[arc]
            holder = vertex_at(placed, node)
            is_seen = holder >= 0 and spots[holder] < tail and queue[spots[holder]] == holder
            if is_seen or (holder >= 0 and not code.is_loose[holder]):
                continue
            if not _closes_cycles(graph, code, vertex, node, images):
                continue
            if holder >= 0:
                queue[tail], spots[holder], came_from[holder] = holder, tail, vertex
                tail += 1
                continue
            while vertex >= 0:
                marks[_mark_of(placed, node)] = epoch[0] + vertex
                images[vertex], node, vertex = node, images[vertex], came_from[vertex]
            if node >= 0:
                marks[_mark_of(placed, node)] = 0
            return True
    return False


@inlined
def _closes_cycles(graph: Adjacency, code: Code, vertex: int, node: int, images: Int64) -> bool:
    """Whether a node has the backward edges of a vertex."""
    for step in range(code.entries[vertex] + 1, code.entries[vertex + 1]):
        if not has_arc(graph, node, images[code.steps[step, TARGET]], code.steps[step, TYPE]):
            return False
    return True
