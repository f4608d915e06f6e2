"""Early termination: leaving out the branches of the search that hold no closed pattern.

An edge is *implied* if every embedding of a pattern has it, the pattern lacks it, and its ends are
certain: two vertices of the pattern, or one and a label that no unit repeats. Every closed pattern
that contains this one has that edge too. So the steps after which it can no longer be added lead
to nothing closed, and are not taken.

Reference: a safe case of early termination in Yan and Han, "CloseGraph".
"""

from kgmotif.arrays import Int64
from kgmotif.compiled import inlined
from kgmotif.mining.exact.dfs_code import (
    NO_RANK,
    SOURCE,
    TARGET,
    TYPE,
    DfsCode,
    may_follow,
    rank_of,
)
from kgmotif.mining.exact.embedding import Embedding, vertex_at
from kgmotif.mining.exact.graph_index import GraphIndex, TypeTable, has_arc


@inlined
def list_missing(
    index: GraphIndex, code: DfsCode, n_vertices: int, embedding: Embedding, edges: Int64
) -> int:
    """List the steps that one embedding has and the pattern lacks; return their number.

    Only those with certain ends are written, and only as many as fit.
    """
    graph = index.graph
    n_edges = 0
    for source in range(n_vertices):
        if code.is_loose[source]:
            continue
        node = embedding.images[source]
        for arc in range(graph.offsets[node], graph.offsets[node + 1]):
            target = vertex_at(embedding, graph.neighbours[arc])
            type_ = graph.types[arc]
            if target < 0:
                target = n_vertices
                is_missing = index.types.is_unique[type_]
            else:
                is_missing = target < source and not code.is_loose[target]
                entry = code.entries[source]
                if target == code.parents[source]:
                    is_missing &= index.types.reverse[type_] != code.steps[entry, TYPE]
                for step in range(entry + 1, code.entries[source + 1]):
                    is_same_target = code.steps[step, TARGET] == target
                    if is_same_target and code.steps[step, TYPE] == type_:
                        is_missing = False
            if is_missing and n_edges < len(edges):
                edges[n_edges, SOURCE] = source
                edges[n_edges, TARGET] = target
                edges[n_edges, TYPE] = type_
                n_edges += 1
    return n_edges


@inlined
def keep_present(index: GraphIndex, embedding: Embedding, edges: Int64, n_edges: int) -> int:
    """Keep the listed steps that another embedding has too; return their number."""
    kept = 0
    for edge in range(n_edges):
        source = edges[edge, SOURCE]
        target = edges[edge, TARGET]
        type_ = edges[edge, TYPE]
        head = embedding.images[target] if target < source else -1
        edges[kept, SOURCE] = source
        edges[kept, TARGET] = target
        edges[kept, TYPE] = type_
        kept += has_arc(index.graph, embedding.images[source], head, type_)
    return kept


@inlined
def highest_useful_rank(
    code: DfsCode, size: int, n_vertices: int, types: TypeTable, edges: Int64, n_edges: int
) -> int:
    """The rank of the last extension after which all implied edges can still be added.

    It is `NO_RANK` if nothing is implied, and -1 if an implied edge can no longer be added.
    """
    highest = NO_RANK
    for edge in range(n_edges):
        source = edges[edge, SOURCE]
        target = edges[edge, TARGET]
        type_ = edges[edge, TYPE]
        is_past = target < source < n_vertices - 1
        if is_past or not may_follow(code, size, types, source, target, type_):
            return -1
        highest = min(highest, rank_of(source, target, type_))
    return highest
