"""A pattern as a DFS code: its edges in the order of a depth-first walk.

A pattern has *vertices*, and a unit has *nodes*. A *step* is one edge of the code: a source vertex,
a target vertex and a type of arc. Step 0 only brings in vertex 0. A forward step brings in the
next vertex; a backward one leads from the last vertex to an ancestor. The path from vertex 0 to
the last is the rightmost path, and only it can grow.
"""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Int64
from kgmotif.compiled import inlined
from kgmotif.mining.exact.graph_index import TypeTable

SOURCE, TARGET, TYPE = range(3)
NO_RANK = 2**63 - 1
OFF_PATH = 2**31
_FORWARD = 2**30


class DfsCode(NamedTuple):
    """A DFS code. All but `steps` is by vertex, and derived from it by `describe`.

    Attributes:
        steps: Rows of `SOURCE`, `TARGET` and `TYPE`.
        entries: The step that brings the vertex in. Its backward steps follow that one.
        parents: The source of that step.
        floors: The lowest type that may leave it, or `OFF_PATH`. A lower would have come earlier.
        is_loose: Whether it is a leaf of the walk that may have several places in a unit.
        bases: Where its slots start in the table of extensions.
    """

    steps: Int64
    entries: Int64
    parents: Int64
    floors: Int64
    is_loose: Bool
    bases: Int64

    @staticmethod
    def empty(max_edges: int) -> "DfsCode":
        """Room for a code of so many edges."""
        n_vertices = max_edges + 3
        return DfsCode(
            steps=np.zeros((max_edges + 2, 3), np.int64),
            entries=np.zeros(n_vertices, np.int64),
            parents=np.zeros(n_vertices, np.int64),
            floors=np.zeros(n_vertices, np.int64),
            is_loose=np.zeros(n_vertices, np.bool_),
            bases=np.zeros(n_vertices, np.int64),
        )


@inlined
def rank_of(source: int, target: int, type_: int) -> int:
    """A step as one number, in gSpan's lexicographic order.

    Backward steps come first, by target, then forward ones from the deepest source.
    """
    position = target if target < source else _FORWARD - source
    return int(position) << 32 | int(type_)


@inlined
def step_of(rank: int, n_vertices: int) -> tuple[int, int, int]:
    """The source, target and type of the step with a rank, after a code of so many vertices."""
    vertex = rank >> 32
    type_ = rank & 0xFFFFFFFF
    if vertex < n_vertices:
        return n_vertices - 1, vertex, type_
    return _FORWARD - vertex, n_vertices, type_


@inlined
def backward_floor(steps: Int64, step: int) -> int:
    """The rank that a backward step must exceed to come after `step`."""
    source = steps[step, SOURCE]
    target = steps[step, TARGET]
    return rank_of(source, target, steps[step, TYPE]) if target < source else -1


@inlined
def describe(code: DfsCode, size: int, types: TypeTable) -> tuple[int, int]:
    """Fill `code` for its first `size` edges. Returns the numbers of vertices and of slots."""
    n_vertices = 0
    for step in range(size + 1):
        source = code.steps[step, SOURCE]
        target = code.steps[step, TARGET]
        if target > source:
            code.entries[target] = step
            code.parents[target] = source
            code.floors[target] = OFF_PATH
            code.is_loose[target] = not types.is_unique[code.steps[step, TYPE]]
            code.is_loose[max(source, 0)] = False
            n_vertices += 1
    code.entries[n_vertices] = size + 1
    # Up the rightmost path.
    vertex = n_vertices - 1
    floor = 0
    n_slots = 0
    while vertex >= 0:
        code.floors[vertex] = floor
        code.bases[vertex] = n_slots
        floor = code.steps[code.entries[vertex], TYPE]
        n_slots += 2 * types.widths[types.reverse[floor]]
        vertex = code.parents[vertex]
    return n_vertices, n_slots


@inlined
def may_follow(
    code: DfsCode, size: int, types: TypeTable, source: int, target: int, type_: int
) -> bool:
    """Whether a step from the rightmost path passes the cheap tests for a minimum code."""
    if types.lowest[type_] < code.steps[1, TYPE]:
        return False
    if target > source:
        return bool(type_ >= code.floors[source])
    # An edge to the parent with the type of the one that is there is that edge.
    floor = code.floors[target] + (target == code.parents[source])
    is_later = rank_of(source, target, type_) > backward_floor(code.steps, size)
    return is_later and bool(types.reverse[type_] >= floor)
