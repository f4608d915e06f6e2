"""Rules that only repeat the ontology, such as that a father is a parent."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import polars as pl

from kgmotif.data.graph import Graph
from kgmotif.mining.rules.links import NONE, Links


def without_tautologies(rules: pl.DataFrame, graph: Graph, links: Links) -> pl.DataFrame:
    """The rules, but for those that follow from subproperties, symmetry or subclasses."""
    has_one_step = pl.col("second") == NONE
    step_pair = pl.col("last").cast(pl.Int64) * links.n_steps + pl.col("head")
    implied = [step * links.n_steps + head for step, head in _implications(graph)]
    # Each property has literals of its own, so they are compared by their labels.
    namesakes = np.append(graph.namesakes, np.arange(len(graph.nodes), links.n_nodes))
    namesakes = np.append(namesakes, NONE)
    has_one_end = namesakes[rules["condition"].to_numpy()] == namesakes[rules["value"].to_numpy()]
    by_property = has_one_step & step_pair.is_in(implied) & has_one_end
    class_pair = pl.col("condition").cast(pl.Int64) * 2**32 + pl.col("value")
    first_class = len(graph.nodes)
    implied_classes = graph.schema.ancestors.pair_keys + (first_class << 32 | first_class)
    return rules.remove(by_property | class_pair.is_in(pl.Series(implied_classes).implode()))


def only_implied(graph: Graph, links: Links) -> list[int]:
    """The properties all of whose facts follow from those of properties below them."""
    below: dict[int, list[int]] = defaultdict(list)
    for step, implied in _implications(graph):
        if not implied & 1 and step >> 1 != implied >> 1:
            below[implied].append(step)
    return [
        step >> 1
        for step, others in below.items()
        if np.isin(
            links.rows(step).pair_keys,
            np.concatenate([links.rows(other).pair_keys for other in others]),
        ).all()
    ]


def _implications(graph: Graph) -> Iterator[tuple[int, int]]:
    """Each step, with each that the ontology says holds wherever it does."""
    for index, name in enumerate(graph.properties.text):
        for other, backwards in graph.vocabulary.implied_by(name):
            implied = int(graph.properties.find_each([other])[0])
            if implied >= 0:
                yield 2 * index, 2 * implied + backwards
                yield 2 * index + 1, (2 * implied + backwards) ^ 1
