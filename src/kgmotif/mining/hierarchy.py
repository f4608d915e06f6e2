"""Units in which a node has several classes, or a fact has several properties.

The searches know one label a node. So classes that share members share one label, their *base*,
and a node's classes hang on it as *marks*: `rdf:type` edges, each to a leaf of its own. The base is
the class that holds all the others, and needs no mark. If there is none, the base is *vague*, and
means nothing without a mark.

Units are always in that *marked* form. Results are in *plain* form: a node is labelled with its
class, and keeps a mark only for a second class that the first does not imply.

A fact also implies the `leaves` of its generalisations. Units have them all, and a plain pattern
none that its other facts imply.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from kgmotif.arrays import Bool, Indices, Int32, Ragged, distinct_rows
from kgmotif.compiled import sorted_order
from kgmotif.data.graph import Graph
from kgmotif.data.superproperties import broader_table
from kgmotif.data.terms import Form
from kgmotif.mining.arc_types import ArcTypes
from kgmotif.mining.graphs import Edges, Graphs, edge_table_of
from kgmotif.mining.labels import Labelling, Role
from kgmotif.mining.leaves import Leaves


class GraphParts(NamedTuple):
    """Marked graphs taken apart, so that facts and marks can be handled separately.

    Attributes:
        n_graphs: The number of graphs.
        graph_indices: Each node's graph.
        bases: Each node's base.
        facts: The edges other than marks.
        marked: The node of each mark.
        marks: The label that each mark gives its node.
    """

    n_graphs: int
    graph_indices: Indices
    bases: Int32
    facts: Edges
    marked: Int32
    marks: Int32

    def keep_marks(self, mask: Bool) -> "GraphParts":
        """The same graphs with only the marks where `mask` holds."""
        return self._replace(marked=self.marked[mask], marks=self.marks[mask])


@dataclass(frozen=True, eq=False, repr=False)
class Hierarchy:
    """Which labels and properties imply others, and the ways between plain and marked form.

    The arrays are by abstract label, with one more entry that stands for all other labels.

    Attributes:
        n_classes: The number of classes in the graph's schema.
        bases: Each label's base.
        is_vague: Whether the label is a vague base.
        above: The other labels that every node with this label has.
        breadths: Each label's place, from the one with most members.
        broader: For each property, the codes of the arcs that repeat its facts.
        graph: It tells which values are the same, since each property has nodes of its own.
        leaves: The generalisations of facts.
        has_levels: Whether units have levels of classes or facts that the query does not name.
    """

    n_classes: int
    bases: Int32
    is_vague: Bool
    above: Ragged
    breadths: Int32
    broader: Ragged
    graph: Graph
    leaves: Leaves
    has_levels: bool

    @classmethod
    def of(cls, labelling: Labelling) -> "Hierarchy":
        """Work the hierarchy out from which kinds of node have which labels."""
        graph = labelling.resolved_query.graph
        size = labelling.first(Role.CLASS) + 1
        labels = labelling.labels
        membership = labelling.membership.astype(np.float32)
        # How many kinds of node each two labels have in common.
        shared = membership.T @ membership
        sizes = shared.diagonal()
        # Of two labels with the same members, the more specific implies the other.
        ranks = np.argsort(np.argsort(sizes, kind="stable"))
        implies = (shared == sizes[:, None]) & (ranks[:, None] < ranks)
        broadest = _highest_connected(shared > 0, ranks)
        bases = np.arange(size, dtype=np.int32)
        bases[labels] = labels[broadest]
        is_vague = np.zeros(size, np.bool_)
        is_covered = shared[np.arange(len(labels)), broadest] == sizes
        is_vague[labels[broadest[~is_covered]]] = True
        breadths = np.zeros(size, np.int32)
        breadths[labels] = len(labels) - ranks
        lower, higher = np.nonzero(implies)
        leaves = Leaves.of(labelling)
        return cls(
            n_classes=labelling.n_classes,
            bases=bases,
            is_vague=is_vague,
            above=Ragged.group(labels[lower], labels[higher], size),
            breadths=breadths,
            broader=_broader_properties(graph, labelling),
            graph=graph,
            leaves=leaves,
            has_levels=labelling.has_subclasses or bool(leaves.generalisations),
        )

    @property
    def type_property(self) -> int:
        """The index that marks have for a property."""
        return len(self.graph.properties)

    @property
    def has_marks(self) -> bool:
        """Whether any two classes share a base."""
        return bool((self.bases != np.arange(len(self.bases))).any())

    @property
    def is_flat(self) -> bool:
        """Whether the searches can take the units as they are."""
        return not (self.has_marks or self.has_levels or len(self.broader.values))

    def as_declared(self) -> "Hierarchy":
        """The hierarchy without what holds only by the members that classes happen to have."""
        lower = self.above.row_indices % self.n_classes
        higher = self.above.values % self.n_classes
        keys = lower.astype(np.int64) << 32 | higher
        is_declared = np.isin(keys, self.graph.schema.ancestors.pair_keys)
        # A base need not be declared above its labels, so it needs a mark as they do.
        is_vague = np.arange(len(self.bases)) < len(self.bases) - 1
        return replace(self, above=self.above.keep(is_declared), is_vague=is_vague)

    def units_of(
        self, n_units: int, graph_indices: Indices, labels: Ragged, facts: Edges
    ) -> Graphs:
        """The marked form of graphs whose nodes have all these labels."""
        if not self.has_marks:
            return Graphs.build(n_units, graph_indices, labels.values, facts)
        bases = self._bases_of(labels.values[labels.offsets[:-1]])
        parts = GraphParts(n_units, graph_indices, bases, facts, labels.row_indices, labels.values)
        return self._assembled(parts.keep_marks(self._needs_mark(labels.values)))

    def abstract_nodes(self, graph_indices: Indices, labels: Ragged, facts: Edges) -> Indices:
        """The nodes that are abstract in what `units_of` makes, in the order they have there."""
        bases = self._bases_of(labels.values[labels.offsets[:-1]])
        degrees = np.bincount(np.concatenate([facts.sources, facts.targets]), minlength=len(bases))
        nodes = np.flatnonzero((degrees > 0) & (bases < Role.CLASS * self.n_classes))
        return nodes[sorted_order(graph_indices[nodes], bases[nodes])]

    def marked(self, plain: Graphs, *, with_broader_facts: bool = False) -> Graphs:
        """Patterns as they are looked for in units: with every mark that is implied."""
        if self.is_flat:
            return plain
        parts = self.parts_of(plain)
        nodes = np.concatenate([parts.marked, np.arange(len(plain.labels), dtype=np.int32)])
        labels = np.concatenate([parts.marks, plain.labels])
        above = self.above.take(self._entries(labels))
        nodes, labels = distinct_rows(
            np.concatenate([nodes, nodes[above.row_indices]]),
            np.concatenate([labels, above.values]),
        )
        parts = parts._replace(bases=self._bases_of(plain.labels), marked=nodes, marks=labels)
        if with_broader_facts:
            parts = self._with_implied_facts(parts)
        return self._assembled(parts.keep_marks(self._needs_mark(labels)))

    def plain(self, parts: GraphParts) -> Graphs:
        """The plain form of marked graphs: each node's first mark becomes its label."""
        marked, marks = distinct_rows(parts.marked, parts.marks)
        nodes, firsts = np.unique(marked, return_index=True)
        labels = parts.bases.copy()
        labels[nodes] = marks[firsts]
        further_marked = np.delete(marked, firsts)
        further_marks = np.delete(marks, firsts)
        return self._assembled(
            parts._replace(bases=labels, marked=further_marked, marks=further_marks)
        )

    def parts_of(self, graphs: Graphs) -> GraphParts:
        """Take graphs apart into their facts and their marks."""
        edges = graphs.edges()
        is_mark = edges.properties == self.type_property
        marked, _, leaves = edges.keep(is_mark)
        roles = graphs.labels[marked] // self.n_classes
        marks = roles * self.n_classes + graphs.labels[leaves] % self.n_classes
        facts = edges.keep(~is_mark)
        return GraphParts(
            graphs.n_graphs, graphs.graph_indices, graphs.labels, facts, marked, marks
        )

    def implied_facts(self, parts: GraphParts) -> Bool:
        """A mask of the facts that another, under a subproperty or a lower top, implies."""
        is_value, labels = self._namesakes(parts.bases)
        # A value is known by its label, and any other node by its number.
        ends = np.where(is_value, -labels, np.arange(len(labels), dtype=np.int32))
        facts = parts.facts._replace(targets=ends[parts.facts.targets])
        is_implied = _are_among(facts, self._broader_facts(facts))
        if self.leaves.generalisations:
            places, *stated = self.leaves.stated(parts.bases, parts.facts)
            is_implied[places] = _are_among(tuple(stated), self._implied_leaves(parts))
        return is_implied

    def with_rivals(self, arcs: ArcTypes, minimum: int) -> ArcTypes:
        """The types of arc, with the frequent pairs of which one implies the other at a node.

        A search that grew such pairs would pass every subset of a chain of levels.
        """
        if not self.has_levels:
            return arcs
        types = np.flatnonzero((arcs.counts >= minimum) & (arcs.tails < len(self.bases) - 1))
        columns = arcs.tails[types], arcs.codes[types], arcs.heads[types]
        tails, codes, heads = columns
        is_mark = codes == 2 * self.type_property
        marks = tails // self.n_classes * self.n_classes + heads % self.n_classes
        above = self.above.take(np.where(is_mark, marks, len(self.bases) - 1))
        classes = Role.CLASS.value * self.n_classes + above.values % self.n_classes
        leaves = self.leaves.implied_by(codes, heads)
        implied = Ragged(above.offsets, classes).beside(leaves)
        rows = implied.row_indices
        wanted = pl.DataFrame([tails[rows], codes[rows], implied.values], orient="col")
        table = pl.DataFrame(list(columns), orient="col").with_columns(rival=types)
        pairs = wanted.with_columns(type=types[rows]).join(table, on=wanted.columns)
        one = pairs["type"].to_numpy().astype(np.int32)
        other = pairs["rival"].to_numpy().astype(np.int32)
        rivals = Ragged.distinct(np.append(one, other), np.append(other, one), len(arcs.counts))
        return arcs._replace(rivals=rivals)

    def implied_marks(self, parts: GraphParts) -> Bool:
        """A mask of the marks that another on the same node implies."""
        above = self.above.take(parts.marks)
        return _are_among(
            (parts.marked, parts.marks), (parts.marked[above.row_indices], above.values)
        )

    def classless_nodes(self, parts: GraphParts) -> Bool:
        """A mask of the nodes that have a vague base and no mark."""
        is_classless = self.is_vague[self._entries(parts.bases)]
        is_classless[parts.marked] = False
        return is_classless

    def labels_of(self, units: Graphs) -> Ragged:
        """All the labels of each node of marked graphs, the broadest first."""
        parts = self.parts_of(units)
        with_class = np.flatnonzero(~self.is_vague[self._entries(units.labels)])
        nodes = np.concatenate([with_class, parts.marked])
        labels = np.concatenate([units.labels[with_class], parts.marks])
        order = np.argsort(self.breadths[self._entries(labels)], kind="stable")
        return Ragged.group(nodes[order], labels[order], len(units.labels))

    def edge_table(self, units: Graphs) -> pl.DataFrame:
        """As `Graphs.edge_table`, with an edge under every pair of labels that its ends have."""
        if not self.has_marks:
            return units.edge_table()
        labels = self.labels_of(units)
        edges = units.edges()
        near = labels.take(edges.sources)
        far = labels.take(edges.targets[near.row_indices])
        rows = near.row_indices[far.row_indices]
        return edge_table_of(
            graph_indices=units.graph_indices[edges.sources[rows]],
            source_labels=near.values[far.row_indices],
            properties=edges.properties[rows],
            target_labels=far.values,
        )

    def _assembled(self, parts: GraphParts) -> Graphs:
        """The reverse of `parts_of`. A mark on a node that has no fact is left out."""
        has_facts = np.zeros(len(parts.bases), np.bool_)
        has_facts[parts.facts.sources] = True
        has_facts[parts.facts.targets] = True
        parts = parts.keep_marks(has_facts[parts.marked])
        leaves = len(parts.bases) + np.arange(len(parts.marks), dtype=np.int32)
        marks = Edges(parts.marked, np.full_like(leaves, self.type_property), leaves)
        classes = Role.CLASS.value * self.n_classes + parts.marks % self.n_classes
        return Graphs.build(
            parts.n_graphs,
            np.concatenate(
                [parts.graph_indices, parts.graph_indices[parts.marked]], dtype=np.int32
            ),
            np.concatenate([parts.bases, classes]),
            parts.facts.followed_by(marks),
        )

    def _with_implied_facts(self, parts: GraphParts) -> GraphParts:
        """The graphs with the facts of superproperties, and with every implied leaf."""
        places, *stated = self.leaves.stated(parts.bases, parts.facts)
        both = zip(stated, self._implied_leaves(parts), strict=True)
        owners, labels = distinct_rows(*map(np.concatenate, both))
        facts = Edges(*(np.delete(column, places) for column in parts.facts))
        facts = facts.followed_by(self._broader_facts(facts))
        facts = Edges(*distinct_rows(facts.sources, facts.properties, facts.targets))
        return parts._replace(
            graph_indices=np.concatenate(
                [parts.graph_indices, parts.graph_indices[owners]], dtype=np.int32
            ),
            bases=np.concatenate([self._namesakes(parts.bases)[1], labels]),
            facts=facts.followed_by(self.leaves.edges_to(owners, labels, len(parts.bases))),
        )

    def _implied_leaves(self, parts: GraphParts) -> tuple[Int32, Int32]:
        """The owner and the label of each leaf that a fact implies, under any of its properties."""
        facts = parts.facts.followed_by(self._broader_facts(parts.facts))
        return self.leaves.implied(parts.bases, facts)

    def _namesakes(self, labels: Int32) -> tuple[Bool, Int32]:
        """Which labels are those of values, and the labels with equal values made one."""
        first = Role.CONCRETE.value * self.n_classes
        is_node = (labels >= first) & (labels < self.leaves.first)
        nodes = np.where(is_node, labels - first, 0)
        is_value = is_node & (self.graph.forms[nodes] == Form.VALUE)
        return is_value, np.where(is_value, first + self.graph.namesakes[nodes], labels)

    def _entries(self, labels: Int32) -> Int32:
        """The entry of each label in the arrays."""
        return np.minimum(labels, len(self.bases) - 1)

    def _bases_of(self, labels: Int32) -> Int32:
        return np.where(labels < len(self.bases), self.bases[self._entries(labels)], labels)

    def _needs_mark(self, labels: Int32) -> Bool:
        bases = self._bases_of(labels)
        return np.asarray((labels != bases) | self.is_vague[self._entries(bases)])

    def _broader_facts(self, facts: Edges) -> Edges:
        """The facts that these imply, under their superproperties."""
        codes = self.broader.take(facts.properties)
        sources = facts.sources[codes.row_indices]
        targets = facts.targets[codes.row_indices]
        turns = codes.values % 2 == 1
        return Edges(
            np.where(turns, targets, sources), codes.values // 2, np.where(turns, sources, targets)
        )


def _highest_connected(touches: Bool, ranks: Indices) -> Indices:
    """For each label, the one of highest rank that a chain of shared members leads to."""
    highest = ranks
    while True:
        reached = (touches * highest).max(axis=1, initial=0)
        if (reached == highest).all():
            return np.argsort(ranks)[highest]
        highest = reached


def _broader_properties(graph: Graph, labelling: Labelling) -> Ragged:
    """For each property, the arc codes of those of its superproperties that units can hold."""
    resolved_query = labelling.resolved_query
    table = broader_table(graph)
    if not resolved_query.query.all_edges:
        on_paths = {step.property for path in resolved_query.paths for step in path.steps}
        table = table.filter(pl.all_horizontal(pl.col("predicate", "broader").is_in(on_paths)))
    codes = 2 * table["broader"] + table["turns"]
    return Ragged.group(table["predicate"].to_numpy(), codes.to_numpy(), len(graph.properties))


def _are_among(rows: tuple[Int32, ...], others: tuple[Int32, ...]) -> Bool:
    """For each row of some columns, whether other columns have it."""
    table = pl.DataFrame(list(rows), orient="col")
    wanted = pl.DataFrame(list(others), orient="col")
    found = table.with_row_index().join(wanted, on=table.columns, how="semi")
    is_among = np.zeros(len(table), np.bool_)
    is_among[found["index"].to_numpy()] = True
    return is_among
