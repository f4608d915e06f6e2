"""The leaves that stand for generalisations, in the units and in patterns."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Indices, Int32, Int64, Ragged, distinct_rows
from kgmotif.mining.generalisations import Generalisations
from kgmotif.mining.graphs import Edges
from kgmotif.mining.labels import Labelling, Role


class Leaves(NamedTuple):
    """A query's generalisations, in terms of labels. A leaf's *owner* is its one neighbour.

    Attributes:
        generalisations: What the leaves stand for.
        first_concrete: The label of the graph's first node.
        first: The label of the first leaf.
    """

    generalisations: Generalisations
    first_concrete: int
    first: int

    @staticmethod
    def of(labelling: Labelling) -> "Leaves":
        """The leaves of one query's units."""
        generalisations = labelling.resolved_query.generalisations
        return Leaves(generalisations, labelling.first(Role.CONCRETE), labelling.first_leaf)

    def stated(self, labels: Int32, facts: Edges) -> tuple[Int64, Int32, Int32]:
        """The place of each fact that has a leaf, with the leaf's owner and label."""
        highest = np.maximum(labels[facts.sources], labels[facts.targets])
        places = np.flatnonzero(highest >= self.first)
        targets = facts.targets[places]
        owners = np.where(labels[targets] >= self.first, facts.sources[places], targets)
        return places, owners, highest[places]

    def implied_by(self, codes: Int32, heads: Int32) -> Ragged:
        """For each arc, given its code and the label that it reaches, the leaves' labels."""
        ends = np.maximum(heads - self.first_concrete, -1)
        offsets, leaves = self.generalisations.implied_by(codes, ends)
        return Ragged(offsets, self.first + leaves)

    def implied(self, labels: Int32, facts: Edges) -> tuple[Int32, Int32]:
        """The owner and the label of each leaf that a fact implies. Only abstract nodes own any."""
        tails, codes, heads = _arcs_of(facts)
        is_kept = labels[tails] < self.first_concrete
        leaves = self.implied_by(codes[is_kept], labels[heads[is_kept]])
        return tails[is_kept][leaves.row_indices], leaves.values

    def edges_to(self, owners: Int32, labels: Int32, first_node: int) -> Edges:
        """The facts that join owners to new leaves, which are numbered from `first_node`."""
        leaves = first_node + np.arange(len(owners), dtype=np.int32)
        codes = self.generalisations.codes[labels - self.first]
        is_forward = codes % 2 == 0
        sources = np.where(is_forward, owners, leaves)
        return Edges(sources, codes // 2, np.where(is_forward, leaves, owners))


def generalised(labelling: Labelling, nodes: Int32, labels: Ragged, facts: Edges) -> Labelling:
    """The labelling with leaves that suit the units, unless it has those of other units.

    `nodes` are the graph's nodes behind those of the units.
    """
    resolved_query = labelling.resolved_query
    if resolved_query.chosen_generalisations is not None:
        return labelling
    _, codes, heads = _arcs_of_abstract(labelling, labels, facts)
    return replace(labelling, resolved_query=resolved_query.generalising(codes, nodes[heads]))


def with_leaves(
    labelling: Labelling, nodes: Int32, graph_indices: Indices, labels: Ragged, facts: Edges
) -> tuple[Indices, Ragged, Edges]:
    """Units with the leaves that their facts imply, and without their abstract values.

    `nodes` are the graph's nodes behind those of the units. The leaves come after them.
    """
    leaves = Leaves.of(labelling)
    if not leaves.generalisations:
        return graph_indices, labels, facts
    tails, codes, heads = _arcs_of_abstract(labelling, labels, facts)
    implied = leaves.implied_by(codes, leaves.first_concrete + nodes[heads])
    owners, leaf_labels = distinct_rows(tails[implied.row_indices], implied.values)
    resolved_query = labelling.resolved_query
    kinds = resolved_query.graph.schema.kinds[nodes[facts.targets]]
    facts = facts.keep(~resolved_query.abstract_values[kinds])
    return (
        np.concatenate([graph_indices, graph_indices[owners]], dtype=np.int64),
        Ragged.stack([labels, Ragged(np.arange(len(owners) + 1), leaf_labels)]),
        facts.followed_by(leaves.edges_to(owners, leaf_labels, len(nodes))),
    )


def _arcs_of_abstract(
    labelling: Labelling, labels: Ragged, facts: Edges
) -> tuple[Int32, Int32, Int32]:
    """The arcs of units that leave an abstract node, which alone can own a leaf."""
    tails, codes, heads = _arcs_of(facts)
    is_kept = labels.values[labels.offsets[tails]] < labelling.first(Role.CONCRETE)
    return tails[is_kept], codes[is_kept], heads[is_kept]


def _arcs_of(facts: Edges) -> tuple[Int32, Int32, Int32]:
    """Each fact as seen from its subject, then from its object: the tails, codes and heads."""
    return (
        np.concatenate([facts.sources, facts.targets]),
        np.concatenate([2 * facts.properties, 2 * facts.properties + 1]),
        np.concatenate([facts.targets, facts.sources]),
    )
