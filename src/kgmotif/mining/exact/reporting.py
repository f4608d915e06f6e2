"""What the search tells of a pattern that it meets: its edges, its units and their labels."""

from kgmotif.arrays import Int32, Int64
from kgmotif.compiled import inlined
from kgmotif.mining.bound import ContrastBound, tally_unit
from kgmotif.mining.exact.dfs_code import (
    SOURCE,
    TARGET,
    TYPE,
    DfsCode,
)
from kgmotif.mining.exact.embedding import NODE
from kgmotif.mining.exact.extension import (
    Projection,
)
from kgmotif.mining.exact.graph_index import GraphIndex
from kgmotif.mining.exact.search_state import (
    LABELS_END,
    TRIPLES_END,
    UNITS_END,
    OutputBuffer,
)


@inlined
def tally_labels(
    index: GraphIndex, bound: ContrastBound, links: Int32, first: int, stop: int, tally: Int64
) -> None:
    """Count the labels of the units that some embeddings lie in."""
    previous = -1
    for link in range(first, stop):
        unit = index.units[links[link, NODE]]
        if unit != previous:
            tally_unit(bound, unit, tally)
            previous = unit


@inlined
def has_room(output: OutputBuffer, n_written: int, size: int, count: int) -> bool:
    """Whether the output can take one more pattern of this size and count."""
    return bool(
        n_written + 1 < len(output.ends)
        and output.ends[n_written, LABELS_END] + size < len(output.labels)
        and output.ends[n_written, TRIPLES_END] + 3 * size <= len(output.triples)
        and output.ends[n_written, UNITS_END] + count <= len(output.supporting_units)
    )


@inlined
def write_pattern(
    index: GraphIndex,
    code: DfsCode,
    projection: Projection,
    links: Int32,
    output: OutputBuffer,
    row: int,
) -> None:
    """Add the current pattern and its supporting units to the output, as `row`."""
    ends, labels, triples, supporting_units = output
    for vertex in range(projection.n_vertices):
        type_ = code.steps[code.entries[vertex], TYPE]
        labels[ends[row - 1, LABELS_END] + vertex] = index.types.heads[type_]
    at = ends[row - 1, TRIPLES_END]
    for step in range(1, projection.size + 1):
        arc_code = index.types.codes[code.steps[step, TYPE]]
        is_reversed = arc_code & 1
        triples[at] = code.steps[step, TARGET if is_reversed else SOURCE]
        triples[at + 1] = arc_code >> 1
        triples[at + 2] = code.steps[step, SOURCE if is_reversed else TARGET]
        at += 3
    end = ends[row - 1, UNITS_END]
    previous = -1
    for link in range(projection.first, projection.stop):
        unit = index.units[links[link, NODE]]
        if unit != previous:
            supporting_units[end] = unit
            previous = unit
            end += 1
    ends[row, LABELS_END] = ends[row - 1, LABELS_END] + projection.n_vertices
    ends[row, TRIPLES_END] = at
    ends[row, UNITS_END] = end
