"""Whether a code is the minimum DFS code: the lowest of all the codes of its graph.

The graph is walked again in every way that matches the code so far, until some walk can take a
lower step. That is usually linear. A test that takes long starts again with the graph's twins, so
that identical branches are walked in one order only.
"""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Int32, Int64
from kgmotif.compiled import bare_kernel, inlined
from kgmotif.mining.exact.dfs_code import (
    NO_RANK,
    SOURCE,
    TARGET,
    TYPE,
    DfsCode,
    backward_floor,
    rank_of,
)
from kgmotif.mining.exact.twins import Adjacency, Twins, find_twins

MINIMAL = 0
_UNDECIDED = -1
_QUICK_MOVES_AN_EDGE = 24


class PatternGraph(NamedTuple):
    """A pattern as a graph, and a second walk through it.

    Attributes:
        graph: The pattern's arcs.
        extent: 0 and the number of nodes, which are the offsets that `find_twins` takes.
        twins: The pattern's twins, once a test has taken long.
        images: The walk's node for each vertex of the code.
        vertices: The inverse of `images`, with -1 for a node that the walk has not reached.
        cursors: For each step, the next arc to try, or -1 before the first.
        moves_left: One number, which the walks use up. Below 0, their verdicts mean nothing.
    """

    graph: Adjacency
    extent: Int64
    twins: Twins
    images: Int64
    vertices: Int64
    cursors: Int64
    moves_left: Int64

    @staticmethod
    def empty(max_edges: int) -> "PatternGraph":
        """Room for a pattern of so many edges."""
        n_arcs = 2 * max_edges + 2
        graph = Adjacency(
            offsets=np.zeros(max_edges + 3, np.int64),
            neighbours=np.zeros(n_arcs, np.int32),
            types=np.zeros(n_arcs, np.int32),
        )
        return PatternGraph(
            graph=graph,
            extent=np.zeros(2, np.int64),
            twins=Twins.empty(max_edges + 2),
            images=np.zeros(max_edges + 3, np.int64),
            vertices=np.zeros(max_edges + 3, np.int64),
            cursors=np.zeros(max_edges + 3, np.int64),
            moves_left=np.zeros(1, np.int64),
        )


@bare_kernel
def first_lower_step(
    code: DfsCode, size: int, reverse: Int32, pattern: PatternGraph, stop: Bool
) -> int:
    """A step at which another walk is lower, or `MINIMAL`.

    `code` need be described only up to the edge before the last.
    """
    _build_graph(code.steps, size, reverse, pattern)
    moves = _QUICK_MOVES_AN_EDGE * size
    while not stop[0] and pattern.moves_left[0] >= 0:
        verdict = _compare(code, size, reverse, pattern, moves, stop)
        if verdict != _UNDECIDED:
            return verdict
        find_twins(pattern.graph, pattern.extent, pattern.twins)
        moves = pattern.moves_left[0]
    return size


@inlined
def _build_graph(steps: Int64, size: int, reverse: Int32, pattern: PatternGraph) -> None:
    """Fill `pattern` with the graph of the first `size` steps, and with no twins."""
    offsets, neighbours, types = pattern.graph
    n_nodes = max(steps[size, SOURCE], steps[size, TARGET]) + 1
    pattern.extent[1] = n_nodes
    for node in range(n_nodes + 1):
        offsets[node] = 0
        pattern.twins.previous[node] = -1
        pattern.twins.is_copy[node] = False
    for step in range(1, size + 1):
        offsets[steps[step, SOURCE]] += 1
        offsets[steps[step, TARGET]] += 1
    for node in range(n_nodes):
        offsets[node + 1] += offsets[node]
    for step in range(1, size + 1):
        source = steps[step, SOURCE]
        target = steps[step, TARGET]
        type_ = steps[step, TYPE]
        offsets[source] -= 1
        offsets[target] -= 1
        neighbours[offsets[source]] = target
        types[offsets[source]] = type_
        neighbours[offsets[target]] = source
        types[offsets[target]] = reverse[type_]


@inlined
def _compare(
    code: DfsCode, size: int, reverse: Int32, pattern: PatternGraph, moves: int, stop: Bool
) -> int:
    """Try all walks, as `first_lower_step` does. `_UNDECIDED` if that takes over `moves`."""
    offsets, neighbours, types = pattern.graph
    _, extent, twins, images, vertices, cursors, moves_left = pattern
    steps = code.steps
    for node in range(extent[1]):
        vertices[node] = -1
    for start in range(extent[1] - 1, -1, -1):
        if twins.is_copy[start]:
            continue
        images[0] = start
        vertices[start] = 0
        cursors[1] = -1
        step = int(np.int64(1))
        while step > 0:
            moves -= 1
            moves_left[0] -= 1
            if moves < 0 or stop[0]:
                return _UNDECIDED
            source = steps[step, SOURCE]
            target = steps[step, TARGET]
            type_ = steps[step, TYPE]
            matches = False
            if cursors[step] < 0:
                cursors[step] = offsets[images[source]]
                lowest = _lowest_step_before(code, step, reverse, pattern)
                if lowest < rank_of(source, target, type_):
                    return step
                matches = lowest == rank_of(source, target, type_)
            # A forward step may have several matches, which are tried in turn.
            while target > source and not matches and cursors[step] < offsets[images[source] + 1]:
                node = neighbours[cursors[step]]
                found = types[cursors[step]]
                cursors[step] += 1
                if vertices[node] >= 0 or found > type_:
                    continue
                if found < type_:
                    return step
                twin = twins.previous[node]
                if step < size and (twin < 0 or vertices[twin] >= 0):
                    images[target] = node
                    vertices[node] = target
                    matches = True
            if matches and step < size:
                step += 1
                cursors[step] = -1
            else:
                step -= 1
                if steps[step, TARGET] > steps[step, SOURCE]:
                    vertices[images[steps[step, TARGET]]] = -1
    return MINIMAL


@inlined
def _lowest_step_before(code: DfsCode, step: int, reverse: Int32, pattern: PatternGraph) -> int:
    """The walk's lowest backward step, or else a forward one from deeper than the code's."""
    (offsets, neighbours, types) = pattern.graph
    steps = code.steps
    source = steps[step, SOURCE]
    last = max(source, steps[step, TARGET] - 1)
    lowest = NO_RANK
    floor = backward_floor(steps, step - 1)
    entry = rank_of(last, code.parents[last], reverse[steps[code.entries[last], TYPE]])
    for arc in range(offsets[pattern.images[last]], offsets[pattern.images[last] + 1]):
        if pattern.vertices[neighbours[arc]] >= 0:
            rank = rank_of(last, pattern.vertices[neighbours[arc]], types[arc])
            if floor < rank < lowest and rank != entry:
                lowest = rank
    vertex = last
    while vertex != source:
        for arc in range(offsets[pattern.images[vertex]], offsets[pattern.images[vertex] + 1]):
            if pattern.vertices[neighbours[arc]] < 0:
                return min(lowest, rank_of(vertex, last + 1, types[arc]))
        vertex = code.parents[vertex]
    return lowest
