"""Chunking: contract the most frequent edge between nodes or chunks, again and again.

Every node starts as a piece of its own. A candidate is a property together with the refinement
colours of the two nodes that it joins. A colour tells both the piece's shape and the node's place
in it, so different shapes stay apart and symmetric places count as one. The best candidate is in
the most units, then gives the chunk with more edges, then has the lowest property, source label
and target label, then the lowest hash.

A contraction recounts only its own unit, so the time is linear in the number of units and at
worst quadratic in the size of one. The chunks that are left are told apart by an exact test.

Reference: the 2021 paper, section 2.1.3.
"""

from typing import NamedTuple

import numpy as np

from kgmotif import progress
from kgmotif.arrays import Bool, Int32, Int64, UInt64, offsets_of, spans
from kgmotif.compiled import kernel, slices
from kgmotif.mining import candidates
from kgmotif.mining.candidates import NONE, CandidateTable
from kgmotif.mining.graphs import Graphs, Integer, first_at_least
from kgmotif.mining.matching import occur
from kgmotif.mining.weisfeiler_lehman import mix, refine

_EDGES_PER_CALL = 2_000_000
_GRAPHS_PER_CALL = 4096


class _Pieces(NamedTuple):
    """By node, except `joined`, which marks the contracted arcs.

    Attributes:
        leaders: One node of the piece.
        sizes: The piece's number of edges.
        fresh: Whether the piece changed since its edges were filed.
        queue: Room for a breadth-first search, as are `places` and `distances`.
    """

    joined: Bool
    colours: UInt64
    alone: Bool
    leaders: Int32
    sizes: Int32
    fresh: Bool
    queue: Int32
    places: Int32
    distances: Int32


class _EdgeList(NamedTuple):
    """Each unit's edges, in the order in which overlapping occurrences are preferred.

    No chunk grows beyond `max_joined` edges.
    """

    offsets: Int64
    units: Int32
    sources: Int32
    arcs: Int64
    max_joined: int


def chunk(units: Graphs, min_count: int, max_guesses: int, max_edges: int = 2**31) -> Graphs:
    """The chunks that survive in at least one unit, without isomorphic duplicates."""
    units, edges = _in_canonical_order(units, max_edges)
    pieces = _single_nodes(units, joined=False)
    table = CandidateTable.empty(len(edges.arcs), min_count)
    for part in slices(units.n_graphs, _GRAPHS_PER_CALL):
        _file_units(units, edges, pieces, table, part.start, part.stop)
    with progress.task("Chunking", None) as advance:
        while steps := _run(units, edges, pieces, table, _EDGES_PER_CALL):
            advance(steps)
    return _distinct_pieces(units, pieces, max_guesses)


def distinct_components(graphs: Graphs, max_guesses: int) -> Graphs:
    """The connected parts of all the graphs, without isomorphic duplicates."""
    whole = _single_nodes(graphs, joined=True)
    _colour_components(graphs, whole)
    return _distinct_pieces(graphs, whole, max_guesses)


def _single_nodes(units: Graphs, *, joined: bool) -> _Pieces:
    size = len(units.labels)
    return _Pieces(
        joined=np.full(len(units.codes), joined),
        colours=units.labels.astype(np.uint64),
        alone=np.ones(size, np.bool_),
        leaders=np.arange(size, dtype=np.int32),
        sizes=np.zeros(size, np.int32),
        fresh=np.ones(size, np.bool_),
        queue=np.empty(size, np.int32),
        places=np.zeros(size, np.int32),
        distances=np.empty(size, np.int32),
    )


def _in_canonical_order(units: Graphs, max_edges: int) -> tuple[Graphs, _EdgeList]:
    """Order nodes by colour and edges breadth-first, so that abstract nodes' ids do not matter."""
    whole = _single_nodes(units, joined=True)
    _colour_components(units, whole)
    units = units.rebuilt(
        units.n_graphs, units.graph_indices, units.labels, units.edges(), whole.colours
    )
    nodes = _colour_components(units, _single_nodes(units, joined=True))
    arcs = spans(units.arc_offsets[nodes], np.diff(units.arc_offsets)[nodes])
    sources = np.repeat(nodes, np.diff(units.arc_offsets)[nodes])
    outgoing = units.outgoing[arcs]
    sources, arcs = sources[outgoing], arcs[outgoing]
    offsets = offsets_of(units.edge_counts)
    return units, _EdgeList(offsets, units.graph_indices[sources], sources, arcs, max_edges)


def _distinct_pieces(units: Graphs, pieces: _Pieces, max_guesses: int) -> Graphs:
    edges, in_chunk = units.edges(pieces.joined), pieces.sizes > 0
    is_leader = in_chunk & (pieces.leaders == np.arange(len(in_chunk)))
    graph_indices, n_chunks = (np.cumsum(is_leader) - 1)[pieces.leaders], int(is_leader.sum())
    # With colours for labels the test has next to nothing to search.
    colours = np.zeros(len(in_chunk), np.int64)
    colours[in_chunk] = np.unique(pieces.colours[in_chunk], return_inverse=True)[1]
    coloured = units.rebuilt(n_chunks, graph_indices, colours, edges)
    hashes = coloured.labels[coloured.node_offsets[:-1]]
    distinct, waiting = [np.empty(0, np.int64)], np.arange(n_chunks)
    while len(waiting):
        _, firsts, groups = np.unique(hashes[waiting], return_index=True, return_inverse=True)
        distinct.append(waiting[firsts])
        examples = waiting[firsts][groups]
        same = [
            occur(coloured, examples[part], coloured, waiting[part], max_guesses)
            for part in slices(len(waiting), _GRAPHS_PER_CALL)
        ]
        waiting = waiting[~np.concatenate(same)]
    chunks = units.rebuilt(n_chunks, graph_indices, units.labels, edges, pieces.colours)
    return chunks.take(np.concatenate(distinct))


@kernel
def _spread(units: Graphs, pieces: _Pieces, start: Integer, avoid_alone: np.bool_) -> int:
    """Search a piece breadth-first; returns how many nodes are in the queue."""
    queue, places = pieces.queue, pieces.places
    queue[0], places[start], pieces.distances[start] = start, 0, 0
    head, tail = 0, 1
    while head < tail:
        node = queue[head]
        head += 1
        for arc in range(units.arc_offsets[node], units.arc_offsets[node + 1]):
            other = units.neighbours[arc]
            if not pieces.joined[arc] or (avoid_alone and pieces.alone[other]):
                continue
            if places[other] >= tail or queue[places[other]] != other:
                queue[tail], places[other] = other, tail
                pieces.distances[other] = pieces.distances[node] + 1
                tail += 1
    return tail


@kernel
def _renew(units: Graphs, pieces: _Pieces, leader: Integer, size: Integer) -> int:
    """Describe the piece around a node anew; returns how many nodes it has in the queue."""
    nodes = pieces.queue[: _spread(units, pieces, leader, np.bool_(False))]
    refine(units, pieces.joined, nodes, units.labels, pieces.colours, pieces.alone)
    for node in nodes:
        pieces.leaders[node], pieces.sizes[node], pieces.fresh[node] = leader, size, True
    return len(nodes)


@kernel
def _colour_components(units: Graphs, pieces: _Pieces) -> Int32:
    """Colour each connected part of the units; returns the nodes in breadth-first order."""
    order, done = np.empty(len(units.labels), np.int32), 0
    for node in range(len(order)):
        if pieces.sizes[node] == 0:
            for index in range(_renew(units, pieces, np.int32(node), np.int64(1))):
                order[done] = pieces.queue[index]
                done += 1
    return order


@kernel
def _joint_size(pieces: _Pieces, source: int, target: int) -> int:
    """The number of edges in the chunk that contracting an edge would give."""
    apart = pieces.leaders[source] != pieces.leaders[target]
    return int(pieces.sizes[source] + apart * pieces.sizes[target] + 1)


@kernel
def _refile(
    units: Graphs, edges: _EdgeList, pieces: _Pieces, table: CandidateTable, unit: Integer
) -> None:
    """File the edges of a unit's fresh pieces under their new candidates, and count the unit."""
    for edge in range(edges.offsets[unit], edges.offsets[unit + 1]):
        source, arc = edges.sources[edge], edges.arcs[edge]
        target = units.neighbours[arc]
        if pieces.joined[arc] or not (pieces.fresh[source] or pieces.fresh[target]):
            continue
        reach = int(pieces.leaders[source] == pieces.leaders[target])
        if reach and not pieces.alone[source] and not pieces.alone[target]:
            # An edge within one of two identical branches differs from an edge between them.
            n_reached, place = _spread(units, pieces, source, np.bool_(True)), pieces.places[target]
            if place < n_reached and pieces.queue[place] == target:
                reach += pieces.distances[target]
        kind = mix(np.uint64(units.codes[arc]), np.uint64(reach))
        one, other = pieces.colours[source], pieces.colours[target]
        if not units.is_directed and other < one:
            one, other = other, one
        key = mix(mix(kind, one), other)
        if candidates.candidate_of(table, edge) != NONE:
            candidates.unfile_edge(table, edge)
        size = _joint_size(pieces, source, target)
        if size > edges.max_joined:
            continue
        rank = size, units.codes[arc] // 2, units.labels[source], units.labels[target]
        candidates.file_edge(table, edge, key, rank)
    for node in range(units.node_offsets[unit], units.node_offsets[unit + 1]):
        pieces.fresh[node] = False
    candidates.tally(table, edges.offsets[unit], edges.offsets[unit + 1], np.int64(1))


@kernel
def _file_units(
    units: Graphs, edges: _EdgeList, pieces: _Pieces, table: CandidateTable, start: int, stop: int
) -> None:
    for unit in range(start, stop):
        _refile(units, edges, pieces, table, unit)
    candidates.settle(table)


@kernel
def _contract(units: Graphs, pieces: _Pieces, source: int, arc: int) -> None:
    target = units.neighbours[arc]
    arcs = units.arc_offsets[target], units.arc_offsets[target + 1]
    back = first_at_least(units.neighbours, arcs[0], arcs[1], source)
    while units.codes[back] != units.codes[arc] + units.is_directed:
        back += 1
    pieces.joined[arc] = pieces.joined[back] = True
    _renew(units, pieces, source, _joint_size(pieces, source, target))


@kernel
def _run(
    units: Graphs, edges: _EdgeList, pieces: _Pieces, table: CandidateTable, budget: int
) -> int:
    """Take steps until about `budget` edges are looked at; returns the number of steps."""
    steps = 0
    while budget > 0 and candidates.best(table) != NONE:
        best = candidates.best(table)
        while candidates.first_edge(table, best) != NONE:
            unit = np.int64(edges.units[candidates.first_edge(table, best)])
            start, stop = edges.offsets[unit], edges.offsets[unit + 1]
            candidates.tally(table, start, stop, np.int64(-1))
            for edge in range(start, stop):
                source, arc = edges.sources[edge], edges.arcs[edge]
                overlaps = pieces.fresh[source] or pieces.fresh[units.neighbours[arc]]
                if not overlaps and candidates.candidate_of(table, edge) == best:
                    candidates.unfile_edge(table, edge)
                    _contract(units, pieces, source, arc)
            _refile(units, edges, pieces, table, unit)
            budget -= stop - start
        candidates.settle(table)
        steps += 1
    return steps
