"""The kernels that follow the schema paths through the graph, from one start node after another.

The schema paths are merged into a tree. One pass down it finds the nodes that each prefix reaches,
and one pass back keeps the edges that lead on to the end of a path. Paths are never listed one by
one, so the cost is the number of edges followed. An instance path may return to a node, but it
takes no self-loop.
"""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Int32, Int64
from kgmotif.compiled import kernel, with_room
from kgmotif.mining.graphs import Integer, first_at_least


class FactArcs(NamedTuple):
    """Arcs of the whole graph by node, each node's sorted by code.

    Attributes:
        offsets: Where each node's arcs start.
        codes: Each arc's property and direction, as in `Graphs`.
        neighbours: The node that it reaches.
        facts: Its fact's row in the graph.
    """

    offsets: Int64
    codes: Int32
    neighbours: Int32
    facts: Int32


class PathTree(NamedTuple):
    """The prefixes of the schema paths, parents first. Prefix 0 is empty.

    Attributes:
        parents: Each prefix without its last step.
        codes: The property and direction of that step.
        complete: Whether the prefix is a whole path.
        admits: For each prefix and kind of node, whether the last step may enter it.
        kinds: The kind of each node of the graph.
        has_dead_ends: Set by the walks if the prefix reaches a node from which no path goes on
            to its end.
    """

    parents: Int32
    codes: Int32
    complete: Bool
    admits: Bool
    kinds: Int32
    has_dead_ends: Bool


class Walk(NamedTuple):
    """What one start node reaches. A visit is a node under a prefix; a hop joins two visits.

    Attributes:
        first_visits: Where each prefix's visits start.
        nodes: Each visit's node.
        useful: Whether the visit lies on a complete path.
        visit_of: The latest visit of each node of the graph.
        hop_arcs: Each hop's arc.
        hop_sources: The visit that it leaves.
        hop_targets: The visit that it reaches.
    """

    first_visits: Int64
    nodes: Int32
    useful: Bool
    visit_of: Int32
    hop_arcs: Int32
    hop_sources: Int32
    hop_targets: Int32

    @staticmethod
    def empty(n_prefixes: int, n_nodes: int, max_hops: int) -> "Walk":
        """Room for a walk in a graph of `n_nodes`."""
        return Walk(
            first_visits=np.zeros(n_prefixes + 1, np.int64),
            nodes=np.empty(max_hops + 1, np.int32),
            useful=np.empty(max_hops + 1, np.bool_),
            visit_of=np.zeros(n_nodes, np.int32),
            hop_arcs=np.empty(max_hops, np.int32),
            hop_sources=np.empty(max_hops, np.int32),
            hop_targets=np.empty(max_hops, np.int32),
        )


@kernel
def gather_units(
    roots: Int32,
    adjacency: FactArcs,
    tree: PathTree,
    walk: Walk,
    among: FactArcs | None,
    n_facts: int,
    max_edges: int,
    sizes: Int64,
) -> tuple[int, Int32, Int32]:
    """Walk from each root, and list its unit. `sizes` gets each unit's number of nodes.

    Returns the number of units done before a limit, their nodes (root first), and their edges.
    An edge is three values: its source's place in the nodes, its property, its target's place.
    The edges are those of the paths or, if given, those of `among` that join the unit's nodes.
    """
    nodes = np.empty(0, np.int32)
    edges = np.empty(0, np.int32)
    # Places count from 1, so that 0 is before every unit.
    place = np.zeros(len(walk.visit_of), np.int32)
    last_unit = np.zeros(n_facts, np.int32)
    done = 0
    n_nodes = 0
    end = np.int64(0)
    while done < len(roots) and end <= 3 * max_edges:
        n_hops = _follow(roots[done], adjacency, tree, walk)
        if n_hops < 0:
            break
        _mark_useful(tree, walk, n_hops)
        first = n_nodes
        done += 1
        nodes = with_room(nodes, n_nodes + n_hops + 1)
        for visit in range(walk.first_visits[-1]):
            if walk.useful[visit] and place[walk.nodes[visit]] <= first:
                nodes[n_nodes] = walk.nodes[visit]
                n_nodes += 1
                place[walk.nodes[visit]] = n_nodes
        sizes[done - 1] = n_nodes - first
        if among is not None:
            for index in range(first, n_nodes):
                start = among.offsets[nodes[index]]
                stop = among.offsets[nodes[index] + 1]
                edges = with_room(edges, end + 3 * (stop - start))
                for arc in range(start, stop):
                    other = place[among.neighbours[arc]] - 1
                    if other >= first:
                        end = _put_edge(edges, end, index, among.codes[arc], other)
            continue
        edges = with_room(edges, int(end + 3 * n_hops))
        for hop in range(n_hops):
            arc = walk.hop_arcs[hop]
            if walk.useful[walk.hop_targets[hop]] and last_unit[adjacency.facts[arc]] != done:
                last_unit[adjacency.facts[arc]] = done
                index = place[walk.nodes[walk.hop_sources[hop]]] - 1
                other = place[adjacency.neighbours[arc]] - 1
                end = _put_edge(edges, end, index, adjacency.codes[arc], other)
    return done, nodes[:n_nodes], edges[:end]


@kernel
def _follow(root: int, adjacency: FactArcs, tree: PathTree, walk: Walk) -> int:
    """Fill `walk`, and return its number of hops, or -1 if there is no room for them."""
    walk.nodes[0] = root
    walk.useful[0] = True
    walk.first_visits[1] = 1
    n_visits = 1
    n_hops = 0
    for prefix in range(1, len(tree.codes)):
        parent = tree.parents[prefix]
        code = tree.codes[prefix]
        first = n_visits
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
                    walk.nodes[n_visits] = neighbour
                    walk.useful[n_visits] = tree.complete[prefix]
                    n_visits += 1
                walk.hop_arcs[n_hops] = arc
                walk.hop_sources[n_hops] = source
                walk.hop_targets[n_hops] = walk.visit_of[neighbour]
                n_hops += 1
        walk.first_visits[prefix + 1] = n_visits
    return n_hops


@kernel
def _mark_useful(tree: PathTree, walk: Walk, n_hops: Integer) -> None:
    """Go back over the hops to find the visits on complete paths, and note the dead ends."""
    for hop in range(n_hops - 1, -1, -1):
        if walk.useful[walk.hop_targets[hop]]:
            walk.useful[walk.hop_sources[hop]] = True
    for prefix in range(1, len(tree.codes)):
        for visit in range(walk.first_visits[prefix], walk.first_visits[prefix + 1]):
            if not walk.useful[visit]:
                tree.has_dead_ends[prefix] = True


@kernel
def _put_edge(edges: Int32, end: np.int64, node: int, code: int, neighbour: int) -> np.int64:
    """Write the edge of an arc at `end`, and return the new end."""
    is_backward = code % 2 == 1
    edges[end] = neighbour if is_backward else node
    edges[end + 1] = code // 2
    edges[end + 2] = node if is_backward else neighbour
    return end + 3
