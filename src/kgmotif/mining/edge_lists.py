"""Many patterns at once as lists of subject, predicate and object, for tables."""

import numpy as np
import polars as pl

from kgmotif.arrays import Int32, Ragged
from kgmotif.compiled import kernel
from kgmotif.mining.graph_database import GraphDatabase
from kgmotif.mining.labels import Role
from kgmotif.mining.pattern_arrays import PatternArrays


def edge_lists(found: PatternArrays, database: GraphDatabase) -> pl.Series:
    """Each pattern's edges as a list of subject, predicate and object.

    An abstract node is written as "?", its class, and its number within that class. In a
    collection "_" comes before the number, as labels there are mostly numbers too.
    """
    terms = _node_terms(found.labels, database)
    pattern_indices, edges = found.edges()
    table = pl.DataFrame(
        {
            "pattern": pattern_indices,
            "subject": terms.gather(edges.sources),
            "predicate": database.predicates.gather(np.ascontiguousarray(edges.properties)),
            "object": terms.gather(edges.targets),
        }
    )
    grouped = table.set_sorted("pattern").group_by("pattern", maintain_order=True)
    return grouped.agg(edges=pl.struct("subject", "predicate", "object"))["edges"]


def _node_terms(labels: Ragged, database: GraphDatabase) -> pl.Series:
    """The text of each node of all the patterns."""
    classes = database.classes.text.rename("term")
    nodes = database.graph.nodes.text.rename("term")
    # Every role before `CONCRETE` has a label for each class.
    term_of_label = pl.concat([classes] * Role.CONCRETE + [nodes])
    if database.unit_definition:
        leaves = [one.term for one in database.unit_definition.resolved_query.generalisations.each]
        term_of_label = pl.concat([term_of_label, pl.Series("term", leaves, pl.String)])
    numbers = _numbers_of(labels, _numbers_taken(database))

    # Few pairs of a label and a number are distinct, so each is written only once.
    keys = labels.values.astype(np.int64) << 32 | numbers
    distinct = pl.Series(keys).unique().sort().to_numpy()
    distinct_labels = distinct >> 32
    pairs = pl.DataFrame(
        {
            "is_abstract": distinct_labels < Role.CLASS * len(classes),
            "term": term_of_label.gather(distinct_labels),
            "number": distinct & 0xFFFFFFFF,
        }
    )
    variable = pl.format("?{}{}" if database.unit_definition else "?{}_{}", "term", "number")
    texts = pairs.select(pl.when("is_abstract").then(variable).otherwise("term")).to_series()
    return texts.gather(np.searchsorted(distinct, keys))


def _numbers_taken(database: GraphDatabase) -> Int32:
    """For each abstract label, how many numbers are kept back: 1 for the start in its class."""
    n_classes = len(database.classes)
    taken = np.zeros(Role.CLASS * n_classes, np.int32)
    if database.unit_definition:
        labels = database.unit_definition.labelling.labels
        start_classes = labels[labels < n_classes]
        taken[Role.MEMBER * n_classes + start_classes] = 1
    return taken


@kernel
def _numbers_of(labels: Ragged, taken: Int32) -> Int32:
    """Each abstract node's number among those of its pattern with its label, after `taken`."""
    offsets, values = labels
    numbers = np.ones(len(values), np.int32)
    for row in range(len(offsets) - 1):
        for node in range(offsets[row], offsets[row + 1]):
            if values[node] >= len(taken):
                continue
            numbers[node] += taken[values[node]]
            for earlier in range(node - 1, offsets[row] - 1, -1):
                if values[earlier] == values[node]:
                    numbers[node] = numbers[earlier] + 1
                    break
    return numbers
