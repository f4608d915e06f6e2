"""Unit subgraphs: for each start node, the union of its complete instance paths.

This module prepares the walks of `instance_paths`, keeps them within the query's limits, and
labels what they find.

Reference: the 2021 paper, section 2.1.2.
"""

from collections.abc import Generator
from contextlib import closing
from typing import NamedTuple

import numpy as np

from kgmotif.advice import Advice, advice
from kgmotif.arrays import Bool, Indices, Int32, Int64, Ragged, offsets_of
from kgmotif.compiled import in_threads, slices
from kgmotif.data.graph import Graph
from kgmotif.errors import LimitError
from kgmotif.mining.graphs import Edges, Graphs
from kgmotif.mining.hierarchy import Hierarchy
from kgmotif.mining.instance_paths import FactArcs, PathTree, Walk, gather_units
from kgmotif.mining.labels import Labelling
from kgmotif.mining.leaves import generalised, with_leaves
from kgmotif.mining.paths import ANY_CLASS, Step
from kgmotif.mining.resolved_query import ResolvedQuery
from kgmotif.mining.unit_definition import Prefix, UnitDefinition

# Each part clears scratch space of the graph's size, so there must not be too many.
_LEAST_ROOTS_A_PART = 512
_MOST_PARTS = 256


class Units(NamedTuple):
    """The units of a query.

    Attributes:
        graphs: One for each root, in the marked form of the hierarchy.
        hierarchy: Which labels and properties imply others.
        unit_definition: What the units hold.
        origins: For each abstract node of `graphs` in turn, the node of the graph that it is.
    """

    graphs: Graphs
    hierarchy: Hierarchy
    unit_definition: UnitDefinition
    origins: Int32


class _Subgraphs(NamedTuple):
    """Units before they are labelled.

    Attributes:
        sizes: Each unit's number of nodes.
        nodes: Their numbers in the graph, unit by unit, each root first.
        edges: Rows of a source's place in `nodes`, a property, and a target's place.
    """

    sizes: Int64
    nodes: Int32
    edges: Int32


def build_units(resolved_query: ResolvedQuery) -> Units:
    """One graph for each root; it is empty if no path from there is complete."""
    prefixes = _prefixes_of(resolved_query)
    tree = _tree_of(resolved_query, prefixes)
    with closing(_subgraphs_in_parts(resolved_query, tree)) as parts:
        sizes, nodes, edges = _concatenated(parts, resolved_query.query.max_total_edges)

    is_start = np.zeros(len(nodes), np.bool_)
    is_start[offsets_of(sizes)[:-1]] = True
    labelling = Labelling.of(resolved_query, Ragged(offsets_of(sizes), nodes).keep(~is_start))
    graph_indices: Indices = np.repeat(np.arange(len(sizes)), sizes)
    labels = labelling.labels_of(nodes, is_start)
    facts = Edges(sources=edges[:, 0], properties=edges[:, 1], targets=edges[:, 2])
    labelling = generalised(labelling, nodes, labels, facts)
    hierarchy = Hierarchy.of(labelling)
    graph_indices, labels, facts = with_leaves(labelling, nodes, graph_indices, labels, facts)
    graphs = hierarchy.units_of(len(sizes), graph_indices, labels, facts)
    origins = nodes[hierarchy.abstract_nodes(graph_indices, labels, facts)]
    leads_on = dict(zip(prefixes, (~tree.has_dead_ends).tolist(), strict=True))
    definition = UnitDefinition(labelling.resolved_query, labelling, leads_on)
    return Units(graphs, hierarchy, definition, origins)


def _subgraphs_in_parts(
    resolved_query: ResolvedQuery, tree: PathTree
) -> Generator[_Subgraphs, None, None]:
    """Walk from every root, on threads. Raises `LimitError` if one unit is too large."""
    graph = resolved_query.graph
    query = resolved_query.query
    adjacency = _arcs_of_paths(graph, tree)
    among = _arcs_of_all_edges(resolved_query) if query.all_edges else None
    max_hops = min(query.max_unit_edges, len(tree.codes) * len(adjacency.codes))

    def gather(part: slice) -> _Subgraphs:
        roots = resolved_query.roots[part]
        walk = Walk.empty(len(tree.codes), len(graph.nodes), max_hops)
        sizes = np.zeros(len(roots), np.int64)
        done, nodes, edges = gather_units(
            roots, adjacency, tree, walk, among, len(graph), query.max_total_edges, sizes
        )
        if done < len(roots) and len(edges) <= 3 * query.max_total_edges:
            hops = np.bincount(adjacency.codes[walk.hop_arcs] // 2)
            commonest = graph.properties[int(hops.argmax())]
            raise LimitError(
                advice(
                    "The paths from {root!r} follow more than {limit:,} edges, most often "
                    "{commonest!r}. Leave that out with {exclude}, lower {--max-depth}, "
                    "or raise {--max-unit-edges}.",
                    root=graph.nodes[roots[done]],
                    limit=max_hops,
                    commonest=graph.vocabulary.name_of(commonest),
                    exclude=Advice("exclude_properties", "--exclude-property"),
                )
            )
        return _Subgraphs(sizes, nodes, edges.reshape(-1, 3))

    n_roots = len(resolved_query.roots)
    part_size = max(_LEAST_ROOTS_A_PART, n_roots // _MOST_PARTS + 1)
    return in_threads(gather, slices(n_roots, part_size), "Building units")


def _concatenated(parts: Generator[_Subgraphs, None, None], max_edges: int) -> _Subgraphs:
    """The parts as one. Raises `LimitError` as soon as they have too many edges."""
    kept = []
    n_nodes = 0
    n_edges = 0
    for part in parts:
        # Sources and targets move on by the nodes of the earlier parts.
        part.edges[:, ::2] += n_nodes
        n_nodes += len(part.nodes)
        n_edges += len(part.edges)
        if n_edges > max_edges:
            raise LimitError(
                advice(
                    "The units hold more than {limit:,} edges in all. Lower {--max-depth}, "
                    "exclude classes or properties, or raise {--max-total-edges}.",
                    limit=max_edges,
                )
            )
        kept.append(part)
    return _Subgraphs(
        sizes=np.concatenate([part.sizes for part in kept]),
        nodes=np.concatenate([part.nodes for part in kept]),
        edges=np.concatenate([part.edges for part in kept]),
    )


def _prefixes_of(resolved_query: ResolvedQuery) -> dict[Prefix, int]:
    """Every prefix of a path, with its number."""
    prefixes: dict[Prefix, int] = {(): 0}
    for path in resolved_query.paths:
        for length in range(1, len(path.steps) + 1):
            prefixes.setdefault(path.steps[:length], len(prefixes))
    return prefixes


def _tree_of(resolved_query: ResolvedQuery, prefixes: dict[Prefix, int]) -> PathTree:
    schema = resolved_query.graph.schema
    complete = {path.steps for path in resolved_query.paths}
    steps = [prefix[-1] if prefix else Step(-1, True, ANY_CLASS) for prefix in prefixes]
    admits = {
        wanted: resolved_query.admitted(wanted) for wanted in {step.reaches for step in steps}
    }
    return PathTree(
        parents=np.array([prefixes[prefix[:-1]] for prefix in prefixes], np.int32),
        codes=np.array([2 * step.property + (not step.forward) for step in steps], np.int32),
        complete=np.array([prefix in complete for prefix in prefixes]),
        admits=np.array([admits[step.reaches] for step in steps]),
        kinds=schema.kinds,
        has_dead_ends=np.zeros(len(prefixes), np.bool_),
    )


def _arcs_of_paths(graph: Graph, tree: PathTree) -> FactArcs:
    """The arcs that some step may take. With all, each unit would pass over a hub's others."""
    codes, rows = np.unique(tree.codes[1:], return_inverse=True)
    admits = np.zeros((len(codes) + 1, tree.admits.shape[1]), np.bool_)
    np.logical_or.at(admits, rows, tree.admits[1:])
    row_of = np.full(2 * len(graph.properties), len(codes), np.int32)
    row_of[codes] = np.arange(len(codes))
    return _adjacency_of(
        graph,
        admits[row_of[2 * graph.predicates], tree.kinds[graph.objects]],
        admits[row_of[2 * graph.predicates + 1], tree.kinds[graph.subjects]],
    )


def _arcs_of_all_edges(resolved_query: ResolvedQuery) -> FactArcs:
    """Each edge at its end with fewer edges, so that a hub costs its units nothing."""
    graph = resolved_query.graph
    degrees = np.bincount(np.concatenate([graph.subjects, graph.objects]))
    at_subject = degrees[graph.subjects] <= degrees[graph.objects]
    is_kept = ~np.isin(graph.predicates, resolved_query.excluded_properties)
    return _adjacency_of(graph, is_kept & at_subject, is_kept & ~at_subject)


def _adjacency_of(graph: Graph, at_subject: Bool, at_object: Bool) -> FactArcs:
    """The arcs of the marked facts, at their subjects and at their objects, without self-loops."""
    no_loop = graph.subjects != graph.objects
    forward = np.flatnonzero(at_subject & no_loop)
    backward = np.flatnonzero(at_object & no_loop)
    nodes = np.concatenate([graph.subjects[forward], graph.objects[backward]])
    neighbours = np.concatenate([graph.objects[forward], graph.subjects[backward]])
    codes = np.concatenate([2 * graph.predicates[forward], 2 * graph.predicates[backward] + 1])
    order = np.argsort(nodes.astype(np.int64) << 32 | codes, kind="stable")
    facts = np.concatenate([forward, backward]).astype(np.int32)
    offsets = offsets_of(np.bincount(nodes, minlength=len(graph.nodes)))
    return FactArcs(offsets, codes[order], neighbours[order], facts[order])
