"""Edges that every embedding of a pattern has, though the pattern lacks them.

Such an edge is implied if its ends are certain: two vertices of the pattern, or one and a label
that no unit repeats. Every closed pattern that contains this one has that edge too. So the steps
after which it can no longer be added lead to nothing closed, and are not taken.

Reference: a safe case of early termination in Yan and Han, "CloseGraph".
"""

from kgmotif.arrays import Int64
from kgmotif.compiled import inlined
from kgmotif.mining.exact.codes import NO_RANK, SOURCE, TARGET, TYPE, Code, may_follow, rank_of
from kgmotif.mining.exact.index import Index, Types, has_arc
from kgmotif.mining.exact.placement import Placement, vertex_at


@inlined
def list_missing(index: Index, code: Code, n_vertices: int, placed: Placement, edges: Int64) -> int:
    """Write this embedding's candidates as steps, as many as fit; return their number."""
    graph, n_edges = index.graph, 0
    for source in range(n_vertices):
        if code.is_loose[source]:
            continue
        node = placed.images[source]
        for arc in range(graph.offsets[node], graph.offsets[node + 1]):
            target, type_ = vertex_at(placed, graph.neighbours[arc]), graph.types[arc]
            if target < 0:
                target, is_missing = n_vertices, index.types.is_unique[type_]
            else:
                is_missing = target < source and not code.is_loose[target]
                entry = code.entries[source]
                if target == code.parents[source]:
                    is_missing &= index.types.reverse[type_] != code.steps[entry, TYPE]
                for step in range(entry + 1, code.entries[source + 1]):
                    is_missing &= (
                        code.steps[step, TARGET] != target or code.steps[step, TYPE] != type_
                    )
            if is_missing and n_edges < len(edges):
                edges[n_edges, SOURCE], edges[n_edges, TARGET] = source, target
                edges[n_edges, TYPE] = type_
                n_edges += 1
    return n_edges


@inlined
def keep_present(index: Index, placed: Placement, edges: Int64, n_edges: int) -> int:
    """Keep the candidates that this embedding has too; return their number."""
    kept = 0
    for edge in range(n_edges):
        source, target, type_ = edges[edge, SOURCE], edges[edge, TARGET], edges[edge, TYPE]
        head = placed.images[target] if target < source else -1
        edges[kept, SOURCE], edges[kept, TARGET], edges[kept, TYPE] = source, target, type_
        kept += has_arc(index.graph, placed.images[source], head, type_)
    return kept


@inlined
def highest_useful_rank(
    code: Code, size: int, n_vertices: int, types: Types, edges: Int64, n_edges: int
) -> int:
    """`NO_RANK` if nothing is implied, and -1 if an implied edge can no longer be added."""
    highest = NO_RANK
    for edge in range(n_edges):
        source, target, type_ = edges[edge, SOURCE], edges[edge, TARGET], edges[edge, TYPE]
        is_past = target < source < n_vertices - 1
        if is_past or not may_follow(code, size, types, source, target, type_):
            return -1
        highest = min(highest, rank_of(source, target, type_))
    return highest
