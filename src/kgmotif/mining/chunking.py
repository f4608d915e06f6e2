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
from kgmotif.arrays import Int32, Int64, offsets_of, spans
from kgmotif.compiled import bare_kernel, kernel, slices
from kgmotif.mining import candidates
from kgmotif.mining.budget import WorkBudget
from kgmotif.mining.candidates import NONE, CandidateTable
from kgmotif.mining.graphs import Graphs, Integer, first_at_least
from kgmotif.mining.hashing import mix
from kgmotif.mining.pieces import (
    Pieces,
    breadth_first,
    colour_components,
    distinct_pieces,
    recolour_piece,
    single_nodes,
)

_EDGES_PER_CALL = 2_000_000
_GRAPHS_PER_CALL = 4096
# So many edges of a unit are recounted without charge, so a budget does not limit small units.
_FREE_EDGES = 200
# A recount of an edge takes as long as this many steps of matching.
_STEPS_AN_EDGE = 5


class _EdgeList(NamedTuple):
    """Each unit's edges, in the order in which overlapping occurrences are preferred.

    Attributes:
        offsets: Where each unit's edges start.
        units: Each edge's unit.
        sources: Its source node.
        arcs: Its arc at the source.
        max_chunk_edges: No chunk grows larger.
    """

    offsets: Int64
    units: Int32
    sources: Int32
    arcs: Int64
    max_chunk_edges: int


def chunk(
    units: Graphs, min_count: int, max_guesses: int, max_edges: int, budget: WorkBudget | None
) -> Graphs:
    """The chunks that survive in at least one unit, without isomorphic duplicates."""
    units, edges = _in_canonical_order(units, max_edges)
    pieces = single_nodes(units, contracted=False)
    table = CandidateTable.empty(len(edges.arcs), min_count)
    for part in slices(units.n_graphs, _GRAPHS_PER_CALL):
        _file_units(units, edges, pieces, table, part.start, part.stop)
    with progress.task("Chunking", None) as advance:
        while candidates.best(table) != NONE:
            n_taken, cost = _take_steps(units, edges, pieces, table, _EDGES_PER_CALL)
            advance(n_taken)
            if budget is not None:
                budget.spend(cost)
    return distinct_pieces(units, pieces, max_guesses)


def _in_canonical_order(units: Graphs, max_edges: int) -> tuple[Graphs, _EdgeList]:
    """Order nodes by colour and edges breadth-first, so that abstract nodes' ids do not matter."""
    whole = single_nodes(units, contracted=True)
    colour_components(units, whole)
    units = units.rebuilt(
        units.n_graphs, units.graph_indices, units.labels, units.edges(), whole.colours
    )
    nodes = colour_components(units, single_nodes(units, contracted=True))
    degrees = np.diff(units.arc_offsets)[nodes]
    arcs = spans(units.arc_offsets[nodes], degrees)
    is_outgoing = units.outgoing[arcs]
    sources = np.repeat(nodes, degrees)[is_outgoing]
    edges = _EdgeList(
        offsets=offsets_of(units.edge_counts),
        units=units.graph_indices[sources],
        sources=sources,
        arcs=arcs[is_outgoing],
        max_chunk_edges=max_edges,
    )
    return units, edges


@bare_kernel
def _joint_size(pieces: Pieces, source: int, target: int) -> int:
    """The number of edges in the chunk that contracting an edge would give."""
    if pieces.leaders[source] == pieces.leaders[target]:
        return int(pieces.sizes[source] + 1)
    return int(pieces.sizes[source] + pieces.sizes[target] + 1)


@bare_kernel
def _candidate_key(units: Graphs, pieces: Pieces, source: int, arc: int) -> np.uint64:
    """A hash that is the same for edges whose contraction gives the same chunk."""
    target = units.neighbours[arc]
    # 0 for an edge between two pieces, and more for one within a piece.
    reach = int(pieces.leaders[source] == pieces.leaders[target])
    if reach and not pieces.alone[source] and not pieces.alone[target]:
        # An edge within one of two identical branches differs from an edge between them.
        n_reached = breadth_first(units, pieces, source, np.bool_(True))
        place = pieces.places[target]
        if place < n_reached and pieces.queue[place] == target:
            reach += pieces.distances[target]
    kind = mix(np.uint64(units.codes[arc]), np.uint64(reach))
    one = pieces.colours[source]
    other = pieces.colours[target]
    if not units.is_directed and other < one:
        one, other = other, one
    return mix(mix(kind, one), other)


@bare_kernel
def _refile(
    units: Graphs, edges: _EdgeList, pieces: Pieces, table: CandidateTable, unit: Integer
) -> None:
    """File the edges of a unit's changed pieces under their new candidates, and count the unit."""
    for edge in range(edges.offsets[unit], edges.offsets[unit + 1]):
        source = edges.sources[edge]
        arc = edges.arcs[edge]
        target = units.neighbours[arc]
        if pieces.contracted[arc] or not (pieces.changed[source] or pieces.changed[target]):
            continue
        key = _candidate_key(units, pieces, source, arc)
        if candidates.candidate_of(table, edge) != NONE:
            candidates.unfile_edge(table, edge)
        size = _joint_size(pieces, source, target)
        if size > edges.max_chunk_edges:
            continue
        rank = size, units.codes[arc] // 2, units.labels[source], units.labels[target]
        candidates.file_edge(table, edge, key, rank)
    for node in range(units.node_offsets[unit], units.node_offsets[unit + 1]):
        pieces.changed[node] = False
    candidates.count_unit(table, edges.offsets[unit], edges.offsets[unit + 1], np.int64(1))


@kernel
def _file_units(
    units: Graphs, edges: _EdgeList, pieces: Pieces, table: CandidateTable, start: int, stop: int
) -> None:
    """File and count the edges of the units `start:stop`, before the first step."""
    for unit in range(start, stop):
        _refile(units, edges, pieces, table, unit)
    candidates.update_heap(table)


@kernel
def _contract(units: Graphs, pieces: Pieces, source: int, arc: int) -> None:
    """Make an edge part of a chunk, with the pieces at both its ends."""
    target = units.neighbours[arc]
    reverse_arc = first_at_least(
        units.neighbours, units.arc_offsets[target], units.arc_offsets[target + 1], source
    )
    while units.codes[reverse_arc] != units.codes[arc] + units.is_directed:
        reverse_arc += 1
    pieces.contracted[arc] = True
    pieces.contracted[reverse_arc] = True
    recolour_piece(units, pieces, source, _joint_size(pieces, source, target))


@kernel
def _take_steps(
    units: Graphs, edges: _EdgeList, pieces: Pieces, table: CandidateTable, n_edges: int
) -> tuple[int, int]:
    """Contract the best candidate everywhere, then the next best, and so on.

    Stops when about `n_edges` have been looked at. Returns the number of candidates taken, and
    what they cost a budget.
    """
    steps = 0
    cost = 0
    while n_edges > 0 and candidates.best(table) != NONE:
        best = candidates.best(table)
        while candidates.first_edge(table, best) != NONE:
            unit = np.int64(edges.units[candidates.first_edge(table, best)])
            start = edges.offsets[unit]
            stop = edges.offsets[unit + 1]
            candidates.count_unit(table, start, stop, np.int64(-1))
            for edge in range(start, stop):
                source = edges.sources[edge]
                arc = edges.arcs[edge]
                overlaps = pieces.changed[source] or pieces.changed[units.neighbours[arc]]
                if not overlaps and candidates.candidate_of(table, edge) == best:
                    candidates.unfile_edge(table, edge)
                    _contract(units, pieces, source, arc)
            _refile(units, edges, pieces, table, unit)
            n_edges -= stop - start
            cost += _STEPS_AN_EDGE * max(stop - start - _FREE_EDGES, 0)
        candidates.update_heap(table)
        steps += 1
    return steps, cost
