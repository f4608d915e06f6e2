"""Connected pieces of graphs, coloured by their shape, and the distinct ones among them.

Chunking grows pieces edge by edge. Pieces with different colours are never isomorphic, so the
exact test is needed only between those with the same.
"""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Int32, Int64, UInt64
from kgmotif.compiled import bare_kernel, kernel, slices
from kgmotif.mining.graphs import Graphs, Integer
from kgmotif.mining.matching import occur
from kgmotif.mining.weisfeiler_lehman import refine

_GRAPHS_PER_CALL = 4096


class Pieces(NamedTuple):
    """A division of graphs into connected pieces. The arrays are by node, except the first.

    Attributes:
        contracted: For each arc, whether it is part of a piece.
        colours: A hash of the piece's shape and the node's place in it.
        alone: Whether no other node of the piece has that colour.
        leaders: One node of the piece, the same for all its nodes.
        sizes: The piece's number of edges.
        changed: Whether the piece changed since its edges were filed.
        queue: Room for `breadth_first`: the nodes in the order reached.
        places: The same, for each node's place in the queue.
        distances: The same, for each node's distance from the start.
    """

    contracted: Bool
    colours: UInt64
    alone: Bool
    leaders: Int32
    sizes: Int32
    changed: Bool
    queue: Int32
    places: Int32
    distances: Int32


def single_nodes(units: Graphs, *, contracted: bool) -> Pieces:
    """Each node as a piece of its own.

    With all arcs `contracted`, `colour_components` then makes a piece of each connected part.
    """
    size = len(units.labels)
    return Pieces(
        contracted=np.full(len(units.codes), contracted),
        colours=units.labels.astype(np.uint64),
        alone=np.ones(size, np.bool_),
        leaders=np.arange(size, dtype=np.int32),
        sizes=np.zeros(size, np.int32),
        changed=np.ones(size, np.bool_),
        queue=np.empty(size, np.int32),
        places=np.zeros(size, np.int32),
        distances=np.empty(size, np.int32),
    )


def distinct_components(graphs: Graphs, max_guesses: int) -> Graphs:
    """The connected parts of all the graphs, without isomorphic duplicates."""
    whole = single_nodes(graphs, contracted=True)
    colour_components(graphs, whole)
    return distinct_pieces(graphs, whole, max_guesses)


def distinct_pieces(units: Graphs, pieces: Pieces, max_guesses: int) -> Graphs:
    """The pieces that have an edge, as graphs of their own, without isomorphic duplicates."""
    edges = units.edges(pieces.contracted)
    in_chunk = pieces.sizes > 0
    is_leader = in_chunk & (pieces.leaders == np.arange(len(in_chunk)))
    chunk_indices = (np.cumsum(is_leader) - 1)[pieces.leaders]
    n_chunks = int(is_leader.sum())
    # With colours for labels the test has next to nothing to search.
    colours = np.zeros(len(in_chunk), np.int64)
    colours[in_chunk] = np.unique(pieces.colours[in_chunk], return_inverse=True)[1]
    coloured = units.rebuilt(n_chunks, chunk_indices, colours, edges)
    chunks = units.rebuilt(n_chunks, chunk_indices, units.labels, edges, pieces.colours)
    return chunks.take(_representatives(coloured, max_guesses))


def _representatives(coloured: Graphs, max_guesses: int) -> Int64:
    """One graph of each isomorphism class. The label of a graph's first node is its hash."""
    hashes = coloured.labels[coloured.node_offsets[:-1]]
    distinct = [np.empty(0, np.int64)]
    waiting = np.arange(coloured.n_graphs)
    while len(waiting):
        _, firsts, groups = np.unique(hashes[waiting], return_index=True, return_inverse=True)
        distinct.append(waiting[firsts])
        examples = waiting[firsts][groups]
        is_like_example = [
            occur(coloured, examples[part], coloured, waiting[part], max_guesses)
            for part in slices(len(waiting), _GRAPHS_PER_CALL)
        ]
        waiting = waiting[~np.concatenate(is_like_example)]
    return np.concatenate(distinct)


@bare_kernel
def breadth_first(units: Graphs, pieces: Pieces, start: Integer, avoid_alone: np.bool_) -> int:
    """Fill the queue with the nodes of the piece around `start`, and return their number.

    With `avoid_alone`, the search enters only nodes that have a symmetric counterpart.
    """
    queue = pieces.queue
    places = pieces.places
    queue[0] = start
    places[start] = 0
    pieces.distances[start] = 0
    head = 0
    tail = 1
    while head < tail:
        node = queue[head]
        head += 1
        for arc in range(units.arc_offsets[node], units.arc_offsets[node + 1]):
            other = units.neighbours[arc]
            if not pieces.contracted[arc] or (avoid_alone and pieces.alone[other]):
                continue
            if places[other] >= tail or queue[places[other]] != other:
                queue[tail] = other
                places[other] = tail
                pieces.distances[other] = pieces.distances[node] + 1
                tail += 1
    return tail


@kernel
def recolour_piece(units: Graphs, pieces: Pieces, leader: Integer, size: Integer) -> int:
    """Make all that is contracted with `leader` one piece of `size` edges, and colour it anew.

    Returns its number of nodes, which are left in the queue.
    """
    n_nodes = breadth_first(units, pieces, leader, np.bool_(False))
    nodes = pieces.queue[:n_nodes]
    refine(units, pieces.contracted, nodes, units.labels, pieces.colours, pieces.alone)
    for node in nodes:
        pieces.leaders[node] = leader
        pieces.sizes[node] = size
        pieces.changed[node] = True
    return n_nodes


@kernel
def colour_components(units: Graphs, pieces: Pieces) -> Int32:
    """Colour each connected part of the units; returns the nodes in breadth-first order."""
    order = np.empty(len(units.labels), np.int32)
    done = 0
    for node in range(len(order)):
        if pieces.sizes[node] == 0:
            # Any size above 0 will do: it marks the part as done.
            n_nodes = recolour_piece(units, pieces, np.int32(node), np.int64(1))
            for index in range(n_nodes):
                order[done] = pieces.queue[index]
                done += 1
    return order
