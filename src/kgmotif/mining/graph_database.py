"""The units to mine, and the way from their integers back to the graph's terms."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from kgmotif.arrays import Indices, Int32, Ragged
from kgmotif.compiled import kernel
from kgmotif.data.graph import Graph
from kgmotif.data.ids import Ids
from kgmotif.data.terms import TYPE
from kgmotif.errors import InputError
from kgmotif.mining.arc_types import ArcTypes
from kgmotif.mining.graphs import Edges, Graphs
from kgmotif.mining.hierarchy import Hierarchy
from kgmotif.mining.labels import Role
from kgmotif.mining.methods import find_patterns
from kgmotif.mining.pattern_arrays import PatternArrays
from kgmotif.mining.query import Query
from kgmotif.mining.resolved_query import ResolvedQuery
from kgmotif.mining.settings import MiningSettings
from kgmotif.mining.shape import Edge, Node, Shape
from kgmotif.mining.subsumption import find_in_hierarchy
from kgmotif.mining.unit_definition import UnitDefinition
from kgmotif.mining.units import build_units


@dataclass(frozen=True, eq=False, repr=False)
class GraphDatabase:
    """A collection has no `unit_definition` or `hierarchy`: its graphs are the units."""

    graph: Graph
    ids: Ids
    units: Graphs
    unit_definition: UnitDefinition | None = None
    hierarchy: Hierarchy | None = None

    @classmethod
    def of(cls, graph: Graph, query: Query | None) -> "GraphDatabase":
        if graph.collection is None:
            if query is None:
                raise InputError("Give a query: its start class says which nodes are the units.")
            return cls.within(ResolvedQuery.of(graph, query))
        if query is not None:
            raise InputError("Each graph of a collection is a unit, so give no query.")
        ids, offsets = graph.collection.units, graph.collection.node_offsets
        graph_indices = np.repeat(np.arange(len(ids), dtype=np.int32), np.diff(offsets))
        edges = Edges(graph.subjects, graph.predicates, graph.objects)
        units = Graphs.build(
            len(ids), graph_indices, graph.declared_types, edges, is_directed=False
        )
        return cls(graph, ids, units)

    @classmethod
    def within(cls, resolved_query: ResolvedQuery) -> "GraphDatabase":
        units, hierarchy, unit_definition = build_units(resolved_query)
        ids = Ids(resolved_query.graph.nodes.take(resolved_query.roots))
        return cls(resolved_query.graph, ids, units, unit_definition, hierarchy)

    @cached_property
    def arc_types(self) -> ArcTypes:
        return ArcTypes.of(self.units)

    @property
    def highest_count(self) -> int:
        """Of any one fact."""
        is_fact = self.arc_types.codes < 2 * len(self.graph.properties)
        return int(self.arc_types.counts[is_fact].max(initial=0))

    def find(
        self, minimum: int, settings: MiningSettings, among: Indices | None = None
    ) -> PatternArrays:
        """The patterns of all units, or of some."""
        units = self.units if among is None else self.units.take(among)
        arcs = self.arc_types if among is None else ArcTypes.of(units)
        if self.hierarchy is None:
            return find_patterns(units, arcs, minimum, settings)
        return find_in_hierarchy(units, arcs, self.hierarchy, minimum, settings)

    def as_in_units(self, found: PatternArrays) -> Graphs:
        """Patterns in the form in which they can be looked for."""
        patterns = found.graphs(is_directed=self.units.is_directed)
        return self.hierarchy.marked(patterns) if self.hierarchy else patterns

    def edge_table(self) -> pl.DataFrame:
        """The units' edges, under every type that a pattern can give them."""
        return self.hierarchy.edge_table(self.units) if self.hierarchy else self.units.edge_table()

    @property
    def classes(self) -> Ids:
        """What the abstract labels stand for."""
        return self.graph.schema.classes if self.unit_definition else self.graph.classes

    @cached_property
    def _properties(self) -> pl.Series:
        return pl.concat([self.graph.properties.text, pl.Series([TYPE])])

    def shape_of(self, labels: Int32, triples: Int32) -> Shape:
        """Node 0 is the unit's start, or else the node nearest to it."""
        edges = triples.reshape(-1, 3).tolist()
        depths = self.unit_definition.resolved_query.depths if self.unit_definition else {}
        nearness = [(np.inf, np.inf)] * len(labels)
        for source, property_, target in edges:
            for node, code in ((source, (property_, True)), (target, (property_, False))):
                nearness[node] = min(nearness[node], (depths.get(code, np.inf), labels[node]))
        nodes = [self._node_of(label) for label in labels.tolist()]
        is_start = labels < (len(self.classes) if self.unit_definition else 0)
        order = sorted(
            range(len(nodes)), key=lambda i: (not is_start[i], not nodes[i].abstract, nearness[i])
        )
        place = {node: index for index, node in enumerate(order)}
        names = self._properties
        return Shape(
            tuple(nodes[node] for node in order),
            tuple(sorted(Edge(place[s], names[p], place[t]) for s, p, t in edges)),
            has_start=bool(is_start.any()),
        )

    def _node_of(self, label: int) -> Node:
        if self.unit_definition:
            return self.unit_definition.labelling.node_of(label)
        return Node(self.classes[label], self.classes[label], abstract=True)

    def edge_lists(self, found: PatternArrays) -> pl.Series:
        """Each pattern's edges as a list of subject, predicate and object.

        An abstract node is written as "?", its class, and its number within that class. In a
        collection "_" comes before the number, as labels there are mostly numbers too.
        """
        labels, (graph_indices, edges) = found.labels.values, found.edges()
        classes = self.classes.text.rename("term")
        names = pl.concat([*[classes] * Role.CONCRETE, self.graph.nodes.text.rename("term")])
        n_abstract = Role.CLASS * len(classes)
        numbers = _numbers_of(found.labels, self._numbers_taken())
        # Few pairs of a label and a number are distinct, so each is written only once.
        keys = pl.Series(labels.astype(np.int64) << 32 | numbers)
        distinct = keys.unique().sort().to_numpy()
        term = names.gather(distinct >> 32)
        variable = pl.format("?{}{}" if self.unit_definition else "?{}_{}", "term", "number")
        terms = (
            pl.DataFrame({"label": distinct >> 32, "number": distinct & 0xFFFFFFFF, "term": term})
            .select(pl.when(pl.col("label") < n_abstract).then(variable).otherwise("term"))
            .to_series()
            .gather(np.searchsorted(distinct, keys.to_numpy()))
        )
        table = pl.DataFrame(
            {
                "pattern": graph_indices,
                "subject": terms.gather(edges.sources),
                "predicate": self._properties.gather(np.ascontiguousarray(edges.properties)),
                "object": terms.gather(edges.targets),
            }
        )
        grouped = table.set_sorted("pattern").group_by("pattern", maintain_order=True)
        return grouped.agg(edges=pl.struct("subject", "predicate", "object"))["edges"]

    def _numbers_taken(self) -> Int32:
        """By abstract label. Number 1 of the start's class is kept for the start itself."""
        taken = np.zeros(Role.CLASS * len(self.classes), np.int32)
        if self.unit_definition:
            labels = self.unit_definition.labelling.labels
            taken[len(self.classes) + labels[labels < len(self.classes)]] = 1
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
