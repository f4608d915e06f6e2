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
from kgmotif.mining.exact.dfs_code import TARGET, TYPE, DfsCode
from kgmotif.mining.exact.graph_index import has_arc
from kgmotif.mining.exact.twins import Adjacency

# The columns of a link. The last two have a bit for each vertex that may grow once, or twice.
BEFORE, NODE, SOURCES, TWICE = range(4)
# How many embeddings are read from their chains at a time.
BLOCK = 16


class Embedding(NamedTuple):
    """The embedding that is being looked at, as a map in both directions.

    Attributes:
        images: Each vertex's node, or -1.
        marks: The vertex at each node, plus the epoch. Nodes of different units share marks,
            which so stay in the processor's cache.
        epoch: One number. Raising it clears all the marks.
        block: The nodes of `BLOCK` embeddings, by vertex. Its last row is room for their links.
        queue: Room for `move_leaf`: the vertices in the order reached.
        places: The same, for each vertex's place in the queue.
        came_from: The same, for the vertex that wants its node.
    """

    images: Int64
    marks: Int64
    epoch: Int64
    block: Int32
    queue: Int64
    places: Int64
    came_from: Int64

    @staticmethod
    def empty(max_edges: int, most_nodes: int) -> "Embedding":
        """Room for a pattern of `max_edges` in a unit of `most_nodes`."""
        n_vertices = max_edges + 2
        return Embedding(
            images=np.zeros(n_vertices, np.int64),
            marks=np.zeros(1 << most_nodes.bit_length(), np.int64),
            epoch=np.zeros(1, np.int64),
            block=np.zeros((n_vertices, BLOCK), np.int32),
            queue=np.zeros(n_vertices, np.int64),
            places=np.zeros(n_vertices, np.int64),
            came_from=np.zeros(n_vertices, np.int64),
        )


@inlined
def _mark_of(embedding: Embedding, node: int) -> np.uint32:
    """The position of a node's mark."""
    return np.uint32(node & (len(embedding.marks) - 1))


@inlined
def vertex_at(embedding: Embedding, node: int) -> int:
    """The vertex that maps to a node, or a negative number if the node is free."""
    return int(embedding.marks[_mark_of(embedding, node)] - embedding.epoch[0])


@inlined
def follow_chains(links: Int32, first: int, stop: int, n_vertices: int, block: Int32) -> None:
    """Read the nodes of the embeddings from link `first` on into `block`.

    It follows several chains at once, because each hop along one must wait for the hop before.
    """
    for column in range(BLOCK):
        block[-1, column] = min(first + column, stop - 1)
    for vertex in range(n_vertices - 1, -1, -1):
        for column in range(BLOCK):
            link = np.uint32(block[-1, column])
            block[np.uint32(vertex), column] = links[link, NODE]
            block[-1, column] = links[link, BEFORE]


@inlined
def load_embedding(
    graph: Adjacency, code: DfsCode, n_vertices: int, column: int, embedding: Embedding
) -> None:
    """Change to an embedding of the block. A leaf that a later vertex has displaced moves."""
    images = embedding.images
    marks = embedding.marks
    epoch = embedding.epoch[0] + len(images)
    embedding.epoch[0] = epoch
    is_clash = False
    for vertex in range(n_vertices):
        node = embedding.block[np.uint32(vertex), np.uint32(column)]
        is_clash |= marks[_mark_of(embedding, node)] >= epoch
        images[np.uint32(vertex)] = node
        marks[_mark_of(embedding, node)] = epoch + vertex
    if not is_clash:
        return
    for vertex in range(n_vertices):
        if vertex_at(embedding, images[vertex]) != vertex:
            images[vertex] = -1
            move_leaf(graph, code, vertex, embedding)


@inlined
def replace_last(
    graph: Adjacency, code: DfsCode, last: int, node: int, embedding: Embedding
) -> None:
    """Change to an embedding that differs only in its last vertex."""
    embedding.marks[_mark_of(embedding, embedding.images[last])] = 0
    occupant = vertex_at(embedding, node)
    embedding.images[last] = node
    embedding.marks[_mark_of(embedding, node)] = embedding.epoch[0] + last
    if occupant >= 0:
        embedding.images[occupant] = -1
        move_leaf(graph, code, occupant, embedding)


@inlined
def move_leaf(graph: Adjacency, code: DfsCode, leaf: int, embedding: Embedding) -> bool:
    """Give a loose leaf another node, moving others if need be. Returns whether there is one."""
    images, marks, epoch, _, queue, places, came_from = embedding
    queue[0] = leaf
    places[leaf] = 0
    came_from[leaf] = -1
    head = 0
    tail = 1
    while head < tail:
        vertex = queue[head]
        head += 1
        parent = images[code.parents[vertex]]
        type_ = code.steps[code.entries[vertex], TYPE]
        for arc in range(graph.offsets[parent], graph.offsets[parent + 1]):
            if graph.types[arc] != type_:
                continue
            node = graph.neighbours[arc]
            occupant = vertex_at(embedding, node)
            is_seen = (
                occupant >= 0 and places[occupant] < tail and queue[places[occupant]] == occupant
            )
            if is_seen or (occupant >= 0 and not code.is_loose[occupant]):
                continue
            if not _closes_cycles(graph, code, vertex, node, images):
                continue
            if occupant >= 0:
                queue[tail] = occupant
                places[occupant] = tail
                came_from[occupant] = vertex
                tail += 1
                continue
            # The node is free: each leaf on the way here hands its own to the one before.
            while vertex >= 0:
                marks[_mark_of(embedding, node)] = epoch[0] + vertex
                images[vertex], node = node, images[vertex]
                vertex = came_from[vertex]
            if node >= 0:
                marks[_mark_of(embedding, node)] = 0
            return True
    return False


@inlined
def _closes_cycles(graph: Adjacency, code: DfsCode, vertex: int, node: int, images: Int64) -> bool:
    """Whether a node has the backward edges of a vertex."""
    for step in range(code.entries[vertex] + 1, code.entries[vertex + 1]):
        if not has_arc(graph, node, images[code.steps[step, TARGET]], code.steps[step, TYPE]):
            return False
    return True
