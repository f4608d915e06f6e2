"""Unit subgraphs: for each start node, the union of its complete instance paths.

The schema paths are merged into a tree. One pass down it finds the nodes that each prefix reaches,
and one pass back keeps the edges that lead on to the end of a path. Paths are never listed one by
one, so the cost is the number of edges followed. An instance path may return to a node, but it
takes no self-loop.

Reference: the 2021 paper, section 2.1.2.
"""

from typing import NamedTuple

import numpy as np

from kgmotif.advice import Advice, advice
from kgmotif.arrays import Bool, Int32, Int64, offsets_of
from kgmotif.compiled import in_threads, kernel, slices, with_room
from kgmotif.data.graph import Graph
from kgmotif.errors import LimitError
from kgmotif.mining.graphs import Edges, Graphs, first_at_least
from kgmotif.mining.hierarchy import Hierarchy
from kgmotif.mining.labels import Labelling
from kgmotif.mining.paths import ANY_CLASS, Step
from kgmotif.mining.resolved_query import ResolvedQuery
from kgmotif.mining.unit_definition import Prefix, UnitDefinition

# Each part clears scratch space of the graph's size, so there must not be too many.
_LEAST_ROOTS_A_PART, _MOST_PARTS = 512, 256


class Units(NamedTuple):
    """The graphs are in the marked form of their hierarchy."""

    graphs: Graphs
    hierarchy: Hierarchy
    unit_definition: UnitDefinition


class _Adjacency(NamedTuple):
    """Each node's arcs, sorted by code. Codes are those of `Graphs`."""

    offsets: Int64
    codes: Int32
    neighbours: Int32
    facts: Int32


class _Tree(NamedTuple):
    """Prefixes of paths, parents first; prefix 0 is empty. `admits` is by prefix and kind.

    The walks set `has_dead_ends` where a prefix reaches a node from which no path is completed.
    """

    parents: Int32
    codes: Int32
    complete: Bool
    admits: Bool
    kinds: Int32
    has_dead_ends: Bool


class _Walk(NamedTuple):
    """What one start node reaches. A visit is a node under a prefix; a hop joins two visits."""

    first_visits: Int64
    nodes: Int32
    useful: Bool
    visit_of: Int32
    hop_arcs: Int32
    hop_sources: Int32
    hop_targets: Int32


def build_units(resolved_query: ResolvedQuery) -> Units:
    """One graph for each root; it is empty if no path from there is complete."""
    graph, query = resolved_query.graph, resolved_query.query
    prefixes = _prefixes_of(resolved_query)
    tree = _tree_of(resolved_query, prefixes)
    adjacency = _arcs_of_paths(graph, tree)
    among = _arcs_of_all_edges(resolved_query) if query.all_edges else None
    room = min(query.max_unit_edges, len(tree.codes) * len(adjacency.codes))

    def gather(part: slice) -> tuple[Int64, Int32, Int32]:
        roots = resolved_query.roots[part]
        walk = _Walk(
            np.zeros(len(tree.codes) + 1, np.int64),
            np.empty(room + 1, np.int32),
            np.empty(room + 1, np.bool_),
            np.zeros(len(graph.nodes), np.int32),
            *(np.empty(room, np.int32) for _ in range(3)),
        )
        sizes = np.zeros(len(roots), np.int64)
        done, nodes, edges = _gather(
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
                    limit=room,
                    commonest=graph.vocabulary.name_of(commonest),
                    exclude=Advice("exclude_properties", "--exclude-property"),
                )
            )
        return sizes, nodes, edges.reshape(-1, 3)

    parts, n_nodes, n_edges = [], 0, 0
    size = max(_LEAST_ROOTS_A_PART, len(resolved_query.roots) // _MOST_PARTS + 1)
    for part in in_threads(gather, slices(len(resolved_query.roots), size), "Building units"):
        part[2][:, ::2] += n_nodes
        n_nodes, n_edges = n_nodes + len(part[1]), n_edges + len(part[2])
        if n_edges > query.max_total_edges:
            raise LimitError(
                advice(
                    "The units hold more than {limit:,} edges in all. Lower {--max-depth}, "
                    "exclude classes or properties, or raise {--max-total-edges}.",
                    limit=query.max_total_edges,
                )
            )
        parts.append(part)
    sizes, nodes, edges = (np.concatenate(column) for column in zip(*parts, strict=True))
    is_start = np.zeros(len(nodes), np.bool_)
    is_start[offsets_of(sizes)[:-1]] = True
    labelling = Labelling.of(resolved_query, nodes[~is_start])
    hierarchy = Hierarchy.of(labelling)
    graph_indices = np.repeat(np.arange(len(sizes)), sizes)
    labels = labelling.labels_of(nodes, is_start)
    graphs = hierarchy.units_of(len(sizes), graph_indices, labels, Edges(*edges.T))
    leads_on = dict(zip(prefixes, (~tree.has_dead_ends).tolist(), strict=True))
    return Units(graphs, hierarchy, UnitDefinition(resolved_query, labelling, leads_on))


def _prefixes_of(resolved_query: ResolvedQuery) -> dict[Prefix, int]:
    prefixes: dict[Prefix, int] = {(): 0}
    for path in resolved_query.paths:
        for length in range(1, len(path.steps) + 1):
            prefixes.setdefault(path.steps[:length], len(prefixes))
    return prefixes


def _tree_of(resolved_query: ResolvedQuery, prefixes: dict[Prefix, int]) -> _Tree:
    schema = resolved_query.graph.schema
    complete = {path.steps for path in resolved_query.paths}
    steps = [prefix[-1] if prefix else Step(-1, True, ANY_CLASS) for prefix in prefixes]
    admits = {
        wanted: resolved_query.admitted(wanted) for wanted in {step.reaches for step in steps}
    }
    return _Tree(
        parents=np.array([prefixes[prefix[:-1]] for prefix in prefixes], np.int32),
        codes=np.array([2 * step.property + (not step.forward) for step in steps], np.int32),
        complete=np.array([prefix in complete for prefix in prefixes]),
        admits=np.array([admits[step.reaches] for step in steps]),
        kinds=schema.kinds,
        has_dead_ends=np.zeros(len(prefixes), np.bool_),
    )


def _arcs_of_paths(graph: Graph, tree: _Tree) -> _Adjacency:
    """Only arcs that some step may take, or each unit would pass over a hub's others."""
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


def _arcs_of_all_edges(resolved_query: ResolvedQuery) -> _Adjacency:
    """Each edge at its end with fewer edges, so that a hub costs its units nothing."""
    graph = resolved_query.graph
    degrees = np.bincount(np.concatenate([graph.subjects, graph.objects]))
    at_subject = degrees[graph.subjects] <= degrees[graph.objects]
    is_kept = ~np.isin(graph.predicates, resolved_query.excluded_properties)
    return _adjacency_of(graph, is_kept & at_subject, is_kept & ~at_subject)


def _adjacency_of(graph: Graph, at_subject: Bool, at_object: Bool) -> _Adjacency:
    no_loop = graph.subjects != graph.objects
    forward, backward = np.flatnonzero(at_subject & no_loop), np.flatnonzero(at_object & no_loop)
    nodes = np.concatenate([graph.subjects[forward], graph.objects[backward]])
    neighbours = np.concatenate([graph.objects[forward], graph.subjects[backward]])
    codes = np.concatenate([2 * graph.predicates[forward], 2 * graph.predicates[backward] + 1])
    order = np.argsort(nodes.astype(np.int64) << 32 | codes, kind="stable")
    facts = np.concatenate([forward, backward]).astype(np.int32)
    offsets = offsets_of(np.bincount(nodes, minlength=len(graph.nodes)))
    return _Adjacency(offsets, codes[order], neighbours[order], facts[order])


@kernel
def _follow(root: int, adjacency: _Adjacency, tree: _Tree, walk: _Walk) -> int:
    """Fill `walk`, and return its number of hops, or -1 if there is no room for them."""
    walk.nodes[0], walk.useful[0], walk.first_visits[1] = root, True, 1
    n_visits, n_hops = 1, 0
    for prefix in range(1, len(tree.codes)):
        parent, code, first = tree.parents[prefix], tree.codes[prefix], n_visits
        for source in range(walk.first_visits[parent], walk.first_visits[parent + 1]):
            node = walk.nodes[source]
            stop = adjacency.offsets[node + 1]
            start = first_at_least(adjacency.codes, adjacency.offsets[node], stop, code)
            for arc in range(start, stop):
                if adjacency.codes[arc] != code:
                    break
                neighbour = adjacency.neighbours[arc]
                if not tree.admits[prefix, tree.kinds[neighbour]]:
                    continue
                if n_hops == len(walk.hop_arcs):
                    return -1
                # `visit_of` is never cleared: an entry holds only if `nodes` points back to it.
                visit = walk.visit_of[neighbour]
                if not (first <= visit < n_visits and walk.nodes[visit] == neighbour):
                    walk.visit_of[neighbour] = n_visits
                    walk.nodes[n_visits], walk.useful[n_visits] = neighbour, tree.complete[prefix]
                    n_visits += 1
                walk.hop_arcs[n_hops], walk.hop_sources[n_hops] = arc, source
                walk.hop_targets[n_hops] = walk.visit_of[neighbour]
                n_hops += 1
        walk.first_visits[prefix + 1] = n_visits
    for hop in range(n_hops - 1, -1, -1):
        if walk.useful[walk.hop_targets[hop]]:
            walk.useful[walk.hop_sources[hop]] = True
    for prefix in range(1, len(tree.codes)):
        for visit in range(walk.first_visits[prefix], walk.first_visits[prefix + 1]):
            if not walk.useful[visit]:
                tree.has_dead_ends[prefix] = True
    return n_hops


@kernel
def _gather(
    roots: Int32,
    adjacency: _Adjacency,
    tree: _Tree,
    walk: _Walk,
    among: _Adjacency | None,
    n_facts: int,
    max_edges: int,
    sizes: Int64,
) -> tuple[int, Int32, Int32]:
    """The number of units done before a limit, their nodes (root first), and their edges.

    An edge is three values: its source's place in the nodes, its property, its target's place.
    The edges are those of the paths or, if given, those of `among` that join the unit's nodes.
    """
    nodes, edges = np.empty(0, np.int32), np.empty(0, np.int32)
    # Places count from 1, so that 0 is before every unit.
    place = np.zeros(len(walk.visit_of), np.int32)
    last_unit = np.zeros(n_facts, np.int32)
    done, n_nodes, end = 0, 0, 0
    while done < len(roots) and end <= 3 * max_edges:
        n_hops = _follow(roots[done], adjacency, tree, walk)
        if n_hops < 0:
            break
        first, done = n_nodes, done + 1
        nodes = with_room(nodes, n_nodes + n_hops + 1)
        for visit in range(walk.first_visits[-1]):
            if walk.useful[visit] and place[walk.nodes[visit]] <= first:
                nodes[n_nodes] = walk.nodes[visit]
                n_nodes += 1
                place[walk.nodes[visit]] = n_nodes
        sizes[done - 1] = n_nodes - first
        if among is not None:
            for index in range(first, n_nodes):
                start, stop = among.offsets[nodes[index]], among.offsets[nodes[index] + 1]
                edges = with_room(edges, end + 3 * (stop - start))
                for arc in range(start, stop):
                    other = place[among.neighbours[arc]] - 1
                    if other >= first:
                        end = _put_edge(edges, end, index, among.codes[arc], other)
            continue
        edges = with_room(edges, end + 3 * n_hops)
        for hop in range(n_hops):
            arc = walk.hop_arcs[hop]
            if walk.useful[walk.hop_targets[hop]] and last_unit[adjacency.facts[arc]] != done:
                last_unit[adjacency.facts[arc]] = done
                index = place[walk.nodes[walk.hop_sources[hop]]] - 1
                other = place[adjacency.neighbours[arc]] - 1
                end = _put_edge(edges, end, index, adjacency.codes[arc], other)
    return done, nodes[:n_nodes], edges[:end]


@kernel
def _put_edge(edges: Int32, end: int, node: int, code: int, neighbour: int) -> int:
    edges[end], edges[end + 2] = (neighbour, node) if code % 2 else (node, neighbour)
    edges[end + 1] = code // 2
    return end + 3
