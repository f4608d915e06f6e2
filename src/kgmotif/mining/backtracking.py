"""A first try at finding a pattern in a graph, by backtracking.

A large graph mostly holds a pattern in a great many ways, and the first that comes to hand will do.
Finding it takes a small part of the time that `kgmotif.mining.isomorphism` spends on ruling
candidates out. This search is not complete: from a dead end it jumps back to a neighbour, past
nodes that are seldom to blame, and it gives up early. So it never shows that a pattern is absent.
"""

import numpy as np

from kgmotif.arrays import Int32, Int64
from kgmotif.compiled import bare_kernel, kernel
from kgmotif.mining.graphs import Graphs, first_at_least

# How many candidates may be tried, for each node of the pattern and of the graph.
_TRIES_A_NODE = 20
_ARCS_OF_A_HUB = 10
_UNMAPPED = -1


@kernel
def search_order(patterns: Graphs, pattern: int) -> Int32:
    """The pattern's nodes in an order that meets a dead end early.

    The next has the most neighbours before it, then the latest such neighbour, then the most arcs.
    A hub's leaves come last, and the largest hub's last of all, so that they take no node which
    another needs more.
    """
    base = patterns.node_offsets[pattern]
    size = patterns.node_offsets[pattern + 1] - base
    order = np.empty(size, np.int32)
    n_placed_neighbours = np.zeros(size, np.int64)
    latest_neighbour = np.zeros(size, np.int64)
    is_placed = np.zeros(size, np.bool_)
    delays = np.zeros(size, np.int64)
    for node in range(size):
        arc = patterns.arc_offsets[base + node]
        hub = patterns.neighbours[arc]
        is_leaf = hub == patterns.neighbours[patterns.arc_offsets[base + node + 1] - 1]
        n_arcs = patterns.arc_offsets[hub + 1] - patterns.arc_offsets[hub]
        if is_leaf and n_arcs > _ARCS_OF_A_HUB:
            delays[node] = min(n_arcs, size)
    for place in range(size):
        best = 0
        best_rank = (-size, -1, 0, 0)
        for node in range(size):
            degree = patterns.arc_offsets[base + node + 1] - patterns.arc_offsets[base + node]
            rank = (-delays[node], n_placed_neighbours[node], latest_neighbour[node], degree)
            if not is_placed[node] and rank > best_rank:
                best = node
                best_rank = rank
        order[place] = best
        is_placed[best] = True
        for arc in range(patterns.arc_offsets[base + best], patterns.arc_offsets[base + best + 1]):
            other = patterns.neighbours[arc] - base
            if latest_neighbour[other] != place + 1:
                latest_neighbour[other] = place + 1
                n_placed_neighbours[other] += 1
    return order


@kernel
def finds(patterns: Graphs, pattern: int, order: Int32, graphs: Graphs, graph: int) -> bool:
    """Whether mapping a pattern's nodes in this order soon leads to an embedding in a graph."""
    base = patterns.node_offsets[pattern]
    size = len(order)
    first = graphs.node_offsets[graph]
    stop = graphs.node_offsets[graph + 1]
    # The graph's nodes with a pattern node's label are `lowest:beyond`.
    lowest = np.empty(size, np.int64)
    beyond = np.empty(size, np.int64)
    images = np.empty(size, np.int64)
    is_taken = np.zeros(stop - first, np.bool_)
    for node in range(size):
        label = patterns.labels[base + node]
        lowest[node] = first_at_least(graphs.labels, first, stop, label)
        beyond[node] = first_at_least(graphs.labels, first, stop, np.int32(label + 1))
        images[node] = _UNMAPPED
    tries = _TRIES_A_NODE * (size + stop - first)
    depth = 0
    while 0 <= depth < size:
        node = order[depth]
        candidate = lowest[node]
        if images[node] != _UNMAPPED:
            is_taken[images[node] - first] = False
            candidate = images[node] + 1
            images[node] = _UNMAPPED
        while candidate < beyond[node]:
            if is_taken[candidate - first]:
                candidate += 1
                continue
            tries -= 1
            if tries < 0:
                return False
            hopeful = _next_hopeful(patterns, base, node, graphs, candidate, images)
            if hopeful == candidate:
                break
            candidate = hopeful
        if candidate < beyond[node]:
            images[node] = candidate
            is_taken[candidate - first] = True
            depth += 1
        else:
            depth -= 1
            while depth >= 0 and not _are_joined(patterns, base + node, base + order[depth]):
                is_taken[images[order[depth]] - first] = False
                images[order[depth]] = _UNMAPPED
                depth -= 1
    return depth == size


@bare_kernel
def has_room(patterns: Graphs, pattern: int, graphs: Graphs, graph: int) -> bool:
    """Whether a graph has as many nodes of each label as a pattern, with as many arcs in all."""
    node = patterns.node_offsets[pattern]
    last = patterns.node_offsets[pattern + 1]
    stop = graphs.node_offsets[graph + 1]
    while node < last:
        label = patterns.labels[node]
        end = first_at_least(patterns.labels, node, last, np.int32(label + 1))
        lowest = first_at_least(graphs.labels, graphs.node_offsets[graph], stop, label)
        beyond = first_at_least(graphs.labels, lowest, stop, np.int32(label + 1))
        n_arcs = patterns.arc_offsets[end] - patterns.arc_offsets[node]
        if end - node > beyond - lowest:
            return False
        if n_arcs > graphs.arc_offsets[beyond] - graphs.arc_offsets[lowest]:
            return False
        node = end
    return True


@bare_kernel
def _are_joined(patterns: Graphs, node: int, other: int) -> bool:
    stop = patterns.arc_offsets[node + 1]
    arc = first_at_least(patterns.neighbours, patterns.arc_offsets[node], stop, np.int32(other))
    return bool(arc < stop and patterns.neighbours[arc] == other)


@bare_kernel
def _next_hopeful(
    patterns: Graphs, base: int, node: int, graphs: Graphs, candidate: int, images: Int64
) -> int:
    """`candidate` if the node can map to it, given the nodes mapped so far. Or else a later one.

    None that it skips could do. A node's neighbours are sorted, so those of a mapped node tell
    which is next.
    """
    start = patterns.arc_offsets[base + node]
    stop = patterns.arc_offsets[base + node + 1]
    for arc in range(start, stop):
        image = images[patterns.neighbours[arc] - base]
        if image == _UNMAPPED:
            continue
        code = patterns.codes[arc] ^ graphs.is_directed
        last = graphs.arc_offsets[image + 1]
        other = first_at_least(
            graphs.neighbours, graphs.arc_offsets[image], last, np.int32(candidate)
        )
        while other < last and graphs.codes[other] != code:
            other += 1
        if other == last:
            return len(graphs.labels)
        if graphs.neighbours[other] != candidate:
            return int(graphs.neighbours[other])
    degree = graphs.arc_offsets[candidate + 1] - graphs.arc_offsets[candidate]
    return candidate if degree >= stop - start else candidate + 1
