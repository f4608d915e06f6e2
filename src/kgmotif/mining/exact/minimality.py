"""Whether a code is the lowest of all the depth-first codes of its graph.

The graph is walked again in every way that matches the code so far, until some walk can take a
lower step. That is usually linear. A test that takes long starts again with the graph's twins, so
that identical branches are walked in one order only.
"""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Int32, Int64
from kgmotif.compiled import bare_kernel, inlined
from kgmotif.mining.exact.codes import (
    NO_RANK,
    SOURCE,
    TARGET,
    TYPE,
    Code,
    backward_floor,
    rank_of,
)
from kgmotif.mining.exact.twins import Adjacency, Twins, find_twins

MINIMAL, _UNDECIDED = 0, -1
_QUICK_MOVES_AN_EDGE = 24


class Sketch(NamedTuple):
    """A pattern as a graph, and a second walk through it.

    Attributes:
        images: The walk's node for each vertex of the code; `vertices` is the inverse.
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
    def empty(max_edges: int) -> "Sketch":
        offsets, images, vertices, cursors = np.zeros((4, max_edges + 3), np.int64)
        graph = Adjacency(offsets, *np.zeros((2, 2 * max_edges + 2), np.int32))
        twins = Twins.empty(max_edges + 2)
        return Sketch(
            graph, np.zeros(2, np.int64), twins, images, vertices, cursors, np.zeros(1, np.int64)
        )


@bare_kernel
def beaten_step(code: Code, size: int, reverse: Int32, sketch: Sketch, stop: Bool) -> int:
    """A step at which another walk is lower, or `MINIMAL`.

    `code` need be described only up to the edge before the last.
    """
    _draw(code.steps, size, reverse, sketch)
    moves = _QUICK_MOVES_AN_EDGE * size
    while not stop[0] and sketch.moves_left[0] >= 0:
        verdict = _compare(code, size, reverse, sketch, moves, stop)
        if verdict != _UNDECIDED:
            return verdict
        find_twins(sketch.graph, sketch.extent, sketch.twins)
        moves = sketch.moves_left[0]
    return size


@inlined
def _draw(steps: Int64, size: int, reverse: Int32, sketch: Sketch) -> None:
    offsets, neighbours, types = sketch.graph
    n_nodes = sketch.extent[1] = max(steps[size, SOURCE], steps[size, TARGET]) + 1
    for node in range(n_nodes + 1):
        offsets[node], sketch.twins.previous[node], sketch.twins.is_copy[node] = 0, -1, False
    for step in range(1, size + 1):
        offsets[steps[step, SOURCE]] += 1
        offsets[steps[step, TARGET]] += 1
    for node in range(n_nodes):
        offsets[node + 1] += offsets[node]
    for step in range(1, size + 1):
        source, target, type_ = steps[step, SOURCE], steps[step, TARGET], steps[step, TYPE]
        offsets[source] -= 1
        offsets[target] -= 1
        neighbours[offsets[source]], types[offsets[source]] = target, type_
        neighbours[offsets[target]], types[offsets[target]] = source, reverse[type_]


@inlined
def _compare(code: Code, size: int, reverse: Int32, sketch: Sketch, moves: int, stop: Bool) -> int:
    (offsets, neighbours, types), extent, twins, images, vertices, cursors, moves_left = sketch
    steps = code.steps
    for node in range(extent[1]):
        vertices[node] = -1
    for start in range(extent[1] - 1, -1, -1):
        if twins.is_copy[start]:
            continue
        images[0], vertices[start], cursors[1], step = start, 0, -1, 1
        while step > 0:
            moves, moves_left[0] = moves - 1, moves_left[0] - 1
            if moves < 0 or stop[0]:
                return _UNDECIDED
            source, target, type_ = steps[step, SOURCE], steps[step, TARGET], steps[step, TYPE]
            matches = False
            if cursors[step] < 0:
                cursors[step] = offsets[images[source]]
                lowest = _lowest_step_before(code, step, reverse, sketch)
                if lowest < rank_of(source, target, type_):
                    return step
                matches = lowest == rank_of(source, target, type_)
            while target > source and not matches and cursors[step] < offsets[images[source] + 1]:
                node, found = neighbours[cursors[step]], types[cursors[step]]
                cursors[step] += 1
                if vertices[node] >= 0 or found > type_:
                    continue
                if found < type_:
                    return step
                twin = twins.previous[node]
                if step < size and (twin < 0 or vertices[twin] >= 0):
                    images[target], vertices[node], matches = node, target, True
            if matches and step < size:
                step += 1
                cursors[step] = -1
            else:
                step -= 1
                if steps[step, TARGET] > steps[step, SOURCE]:
                    vertices[images[steps[step, TARGET]]] = -1
    return MINIMAL


@inlined
def _lowest_step_before(code: Code, step: int, reverse: Int32, sketch: Sketch) -> int:
    """The walk's lowest backward step, or else a forward one from deeper than the code's."""
    (offsets, neighbours, types), steps = sketch.graph, code.steps
    source = steps[step, SOURCE]
    last = max(source, steps[step, TARGET] - 1)
    lowest, floor = NO_RANK, backward_floor(steps, step - 1)
    entry = rank_of(last, code.parents[last], reverse[steps[code.entries[last], TYPE]])
    for arc in range(offsets[sketch.images[last]], offsets[sketch.images[last] + 1]):
        if sketch.vertices[neighbours[arc]] >= 0:
            rank = rank_of(last, sketch.vertices[neighbours[arc]], types[arc])
            if floor < rank < lowest and rank != entry:
                lowest = rank
    vertex = last
    while vertex != source:
        for arc in range(offsets[sketch.images[vertex]], offsets[sketch.images[vertex] + 1]):
            if sketch.vertices[neighbours[arc]] < 0:
                return min(lowest, rank_of(vertex, last + 1, types[arc]))
        vertex = code.parents[vertex]
    return lowest
