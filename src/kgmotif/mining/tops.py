"""The choice of the generalisations that are worth mining.

Tops that have the same nodes under them would give the same patterns, so only the lowest is kept.
A chain of any length without branches thus costs one leaf.
"""

from collections.abc import Iterator, Mapping

import numpy as np

from kgmotif.arrays import Bool, Int32, Int64, Ragged, UInt64
from kgmotif.data.graph import Graph
from kgmotif.data.terms import Form
from kgmotif.mining.generalisations import Generalisation, ancestors, far_ends
from kgmotif.mining.ladders import Ladder, Relation


def telling_generalisations(
    graph: Graph, ladders: list[Ladder], reached: Mapping[int, Int32], concrete: Bool, limit: int
) -> Iterator[Generalisation]:
    """The generalisations that say something new about some facts.

    `reached` has, for each code of an arc, the distinct nodes that its facts lead to.
    `concrete` marks the kinds of node that a pattern may name.
    """
    schema = graph.schema
    is_named = (concrete & (schema.forms == Form.NAMED))[schema.kinds]
    # A sum of random 64-bit numbers stands for a set of nodes.
    tokens = np.random.default_rng(0).integers(2**64, size=len(graph.nodes), dtype=np.uint64)
    known: set[tuple[int, int]] = set()
    for ladder in ladders:
        codes = list(reached)
        if ladder.relation is Relation.TYPE:
            codes = [code for code in codes if _need_classes(graph, code, is_named)]
        if not codes:
            continue
        steps = ladder.steps(graph)
        can_climb = steps.lengths > 0
        may_be_top = np.append(is_named, np.ones(len(schema.classes), np.bool_))
        may_be_top[: len(is_named)] &= not ladder.ends_in_classes
        for code in codes:
            predicate = graph.properties[code // 2]
            forward = code % 2 == 0
            nodes = reached[code]
            if not (can_climb[nodes].any() and ladder.leads_up(steps, predicate, forward)):
                continue
            above = ancestors(steps, nodes, limit)
            above = above.keep(may_be_top[above.values])
            extents = np.zeros(steps.n_rows, np.uint64)
            np.add.at(extents, above.values, tokens[nodes[above.row_indices]])
            # The fact itself says more than a top with one named node under it.
            extents[np.isin(extents, tokens[nodes[is_named[nodes]]])] = 0
            for top in _lowest(steps, extents).tolist():
                if (code, int(extents[top])) not in known:
                    known.add((code, int(extents[top])))
                    yield Generalisation(predicate, forward, ladder, *names_of_vertex(top, graph))


def _need_classes(graph: Graph, code: int, is_named: Bool) -> bool:
    """Whether a code's arcs reach concrete nodes of several kinds, most of which never recur."""
    ends = far_ends(graph, code)
    if not is_named[ends].all():
        return False
    nodes, uses = np.unique(ends, return_counts=True)
    are_alike = len(np.unique(graph.schema.kinds[nodes])) == 1
    return bool(not are_alike and 2 * (uses == 1).sum() > len(ends))


def _lowest(steps: Ragged, extents: UInt64) -> Int64:
    """One vertex for each extent but 0, with no other of that extent strictly below it."""
    # SciPy is slow to load, and graphs without hierarchies do not need it.
    from scipy.sparse.csgraph import connected_components

    matrix = steps.to_scipy(np.ones(len(steps.values)), steps.n_rows)
    n_cycles, cycles = connected_components(matrix, connection="strong")
    lower = steps.row_indices
    upper = steps.values
    repeats = (extents[lower] == extents[upper]) & (cycles[lower] != cycles[upper])
    is_repeat = np.zeros(n_cycles, np.bool_)
    is_repeat[cycles[upper[repeats]]] = True
    vertices = np.flatnonzero((extents != 0) & ~is_repeat[cycles])
    return np.sort(vertices[np.unique(extents[vertices], return_index=True)[1]])


def names_of_vertex(vertex: int, graph: Graph) -> tuple[str, str]:
    """The term and the label of a ladder's vertex."""
    if vertex < len(graph.nodes):
        return graph.nodes[vertex], graph.labels[vertex]
    term = graph.schema.classes[vertex - len(graph.nodes)]
    node = int(graph.nodes.find_each([term])[0])
    is_unlabelled = term not in graph.vocabulary.labels and node >= 0
    return term, graph.labels[node] if is_unlabelled else graph.vocabulary.name_of(term)
