"""Rules that only repeat the ontology, such as that a father is a parent."""

import numpy as np
import polars as pl

from kgmotif.data.graph import Graph
from kgmotif.mining.rules.links import NONE, Links


def without_tautologies(rules: pl.DataFrame, graph: Graph, links: Links) -> pl.DataFrame:
    """The rules, but for those that follow from subproperties, symmetry or subclasses."""
    has_one_step = pl.col("second") == NONE
    step_pair = pl.col("last").cast(pl.Int64) * links.n_steps + pl.col("head")
    # Each property has literals of its own, so they are compared by their labels.
    namesakes = np.append(graph.namesakes, np.arange(len(graph.nodes), links.n_nodes))
    namesakes = np.append(namesakes, NONE)
    has_one_end = namesakes[rules["condition"].to_numpy()] == namesakes[rules["value"].to_numpy()]
    by_property = has_one_step & step_pair.is_in(_implied_steps(graph, links)) & has_one_end
    class_pair = pl.col("condition").cast(pl.Int64) * 2**32 + pl.col("value")
    first_class = len(graph.nodes)
    implied_classes = graph.schema.ancestors.pair_keys + (first_class << 32 | first_class)
    return rules.remove(by_property | class_pair.is_in(pl.Series(implied_classes).implode()))


def _implied_steps(graph: Graph, links: Links) -> list[int]:
    """A number for each step and one that it implies."""
    pairs = []
    for index, name in enumerate(graph.properties.text):
        for other, backwards in graph.vocabulary.implied_by(name):
            implied = int(graph.properties.find_each([other])[0])
            if implied >= 0:
                head = 2 * implied + backwards
                pairs.append(2 * index * links.n_steps + head)
                pairs.append((2 * index + 1) * links.n_steps + (head ^ 1))
    return pairs
