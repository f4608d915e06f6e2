"""One embedding of a pattern in a unit, rebuilt from its chain of links.

A link is the link before it and one node, so embeddings share their beginnings, and moving to the
next one redoes only what differs. Embeddings that differ only in their loose leaves are stored
once. Those leaves have some valid places, and move aside, by an augmenting path, when the pattern
grows onto one of them. So k of n identical leaves are one embedding, not n!/(n-k)!.
"""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Int32, Int64
from kgmotif.compiled import inlined
from kgmotif.mining.exact.codes import TARGET, TYPE, Code
from kgmotif.mining.exact.index import has_arc
from kgmotif.mining.exact.twins import Adjacency

BEFORE, NODE = range(2)


class Placement(NamedTuple):
    """By vertex, except `vertices`, which is the inverse of `images`. -1 is none.

    `queue`, `spots` and `came_from` are room for a breadth-first search.
    """

    links: Int64
    images: Int64
    queue: Int64
    spots: Int64
    came_from: Int64
    vertices: Int32

    @staticmethod
    def empty(max_edges: int, n_nodes: int) -> "Placement":
        links, images = np.full((2, max_edges + 2), -1, np.int64)
        queue, spots, came_from = np.zeros((3, max_edges + 2), np.int64)
        return Placement(links, images, queue, spots, came_from, np.full(n_nodes, -1, np.int32))


@inlined
def clear(placed: Placement, first: int, stop: int) -> None:
    for vertex in range(first, stop):
        if placed.images[vertex] >= 0:
            placed.vertices[placed.images[vertex]] = -1
        placed.images[vertex] = -1


@inlined
def load(
    graph: Adjacency, code: Code, n_vertices: int, links: Int32, link: int, placed: Placement
) -> None:
    """Change to the embedding that ends in `link`."""
    first = n_vertices
    while first > 0 and placed.links[first - 1] != link:
        first -= 1
        placed.links[first], link = link, links[link, BEFORE]
    clear(placed, first, n_vertices)
    unplaced = n_vertices
    for vertex in range(first, n_vertices):
        node = links[placed.links[vertex], NODE]
        holder = placed.vertices[node]
        if holder >= 0 and code.is_loose[vertex]:
            unplaced = min(unplaced, vertex)
            continue
        if holder >= 0:
            placed.images[holder], unplaced = -1, min(unplaced, holder)
        placed.images[vertex], placed.vertices[node] = node, vertex
    for vertex in range(unplaced, n_vertices):
        if placed.images[vertex] < 0:
            move(graph, code, vertex, placed)


@inlined
def move(graph: Adjacency, code: Code, leaf: int, placed: Placement) -> bool:
    """Give a loose leaf another node, moving others if need be. Returns whether there is one."""
    _, images, queue, spots, came_from, vertices = placed
    queue[0], spots[leaf], came_from[leaf] = leaf, 0, -1
    head, tail = 0, 1
    while head < tail:
        vertex = queue[head]
        head += 1
        parent, type_ = images[code.parents[vertex]], code.steps[code.entries[vertex], TYPE]
        for arc in range(graph.offsets[parent], graph.offsets[parent + 1]):
            if graph.types[arc] != type_:
                continue
            node = np.int64(graph.neighbours[arc])
            holder = vertices[node]
            is_seen = holder >= 0 and spots[holder] < tail and queue[spots[holder]] == holder
            if is_seen or (holder >= 0 and not code.is_loose[holder]):
                continue
            if not _closes_cycles(graph, code, vertex, int(node), images):
                continue
            if holder >= 0:
                queue[tail], spots[holder], came_from[holder] = holder, tail, vertex
                tail += 1
                continue
            while vertex >= 0:
                vertices[node] = vertex
                images[vertex], node, vertex = node, images[vertex], came_from[vertex]
            if node >= 0:
                vertices[node] = -1
            return True
    return False


@inlined
def _closes_cycles(graph: Adjacency, code: Code, vertex: int, node: int, images: Int64) -> bool:
    """Whether a node has the backward edges of a vertex."""
    for step in range(code.entries[vertex] + 1, code.entries[vertex + 1]):
        if not has_arc(graph, node, images[code.steps[step, TARGET]], code.steps[step, TYPE]):
            return False
    return True
