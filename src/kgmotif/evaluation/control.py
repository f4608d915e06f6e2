"""The control for any claim about a graph: the same split with the graph shuffled."""

from dataclasses import replace

import numpy as np

from kgmotif.errors import InputError
from kgmotif.evaluation.splits import Split

TWIN_SUFFIX = " (shuffled graph)"
"""What follows a model's title in that of its twin."""


def with_shuffled_graph(held: Split, seed: int) -> Split:
    """The split in which each item has the facts and the text of another.

    The items' nodes only swap their ids, so the graph keeps its shape.
    """
    graph = held.known.graph
    nodes = held.known.item_nodes
    nodes = np.random.default_rng(seed).permutation(nodes[nodes >= 0])
    if len(nodes) < 2:
        raise InputError("There is no graph to shuffle. Give a graph or an item table.")
    shuffled = graph.renamed(nodes, graph.nodes.take(np.roll(nodes, 1)))
    shuffled = replace(shuffled, aliases=graph.aliases)
    train = replace(held.train, graph=shuffled)
    return replace(held, train=train, known=replace(held.known, graph=shuffled))
