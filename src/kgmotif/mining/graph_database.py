"""The units to mine, and the way from their integers back to the graph's terms."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from kgmotif.arrays import Indices, Int32
from kgmotif.data.graph import Graph
from kgmotif.data.ids import Ids
from kgmotif.data.terms import TYPE
from kgmotif.errors import InputError
from kgmotif.mining.arc_types import ArcTypes
from kgmotif.mining.graphs import Edges, Graphs
from kgmotif.mining.hierarchy import Hierarchy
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
    """The small graphs in which support is counted, one for each unit.

    Attributes:
        graph: The graph or collection that they come from.
        ids: Each unit's id.
        units: The units, with integers for labels and properties.
        unit_definition: How they were cut from the graph. None for a collection, whose graphs
            are the units as they stand.
        hierarchy: Which labels and properties imply others. None for a collection.
        origins: For each abstract node of `units` in turn, the node of the graph that it is. None
            for a collection.
    """

    graph: Graph
    ids: Ids
    units: Graphs
    unit_definition: UnitDefinition | None = None
    hierarchy: Hierarchy | None = None
    origins: Int32 | None = None

    @classmethod
    def of(cls, graph: Graph, query: Query | None) -> "GraphDatabase":
        """The units of a query, or with no query the graphs of a collection."""
        if graph.collection is None:
            if query is None:
                raise InputError("Give a query: its start class says which nodes are the units.")
            return cls.within(ResolvedQuery.of(graph, query))
        if query is not None:
            raise InputError("Each graph of a collection is a unit, so give no query.")
        ids = graph.collection.units
        offsets = graph.collection.node_offsets
        graph_indices = np.repeat(np.arange(len(ids), dtype=np.int32), np.diff(offsets))
        edges = Edges(graph.subjects, graph.predicates, graph.objects)
        units = Graphs.build(
            len(ids), graph_indices, graph.declared_types, edges, is_directed=False
        )
        return cls(graph, ids, units)

    @classmethod
    def within(cls, resolved_query: ResolvedQuery) -> "GraphDatabase":
        """The units of a query that has been resolved already."""
        units, hierarchy, unit_definition, origins = build_units(resolved_query)
        ids = Ids(resolved_query.graph.nodes.take(resolved_query.roots))
        return cls(resolved_query.graph, ids, units, unit_definition, hierarchy, origins)

    @cached_property
    def arc_types(self) -> ArcTypes:
        """The types of arc in all the units, with their counts."""
        return ArcTypes.of(self.units)

    @property
    def highest_count(self) -> int:
        """The support of the most frequent edge, which no pattern can exceed."""
        is_fact = self.arc_types.codes < 2 * len(self.graph.properties)
        return int(self.arc_types.counts[is_fact].max(initial=0))

    @property
    def max_match_steps(self) -> int:
        """The query's limit on matching, or for a collection the default."""
        if self.unit_definition is None:
            return Query.max_match_steps
        return self.unit_definition.resolved_query.query.max_match_steps

    def find(
        self, minimum: int, settings: MiningSettings, among: Indices | None = None
    ) -> PatternArrays:
        """Mine the patterns with a support of at least `minimum`, in all units or `among` some."""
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
    def predicates(self) -> pl.Series:
        """The term of each property of an edge. The last is `rdf:type`."""
        return pl.concat([self.graph.properties.text, pl.Series([TYPE])])

    def shape_of(self, labels: Int32, triples: Int32) -> Shape:
        """One pattern in the graph's terms. Node 0 is the unit's start, or else nearest to it."""
        edges = triples.reshape(-1, 3).tolist()
        nodes = [self._node_of(label) for label in labels.tolist()]
        n_start_labels = len(self.classes) if self.unit_definition else 0
        is_start = labels < n_start_labels
        depths = self._depths_of(len(nodes), edges)

        def rank(node: int) -> tuple[bool, bool, float, int]:
            return not is_start[node], not nodes[node].abstract, depths[node], labels[node]

        order = sorted(range(len(nodes)), key=rank)
        place = {node: index for index, node in enumerate(order)}
        named_edges = [
            Edge(place[source], self.predicates[property_], place[target])
            for source, property_, target in edges
        ]
        return Shape(
            nodes=tuple(nodes[node] for node in order),
            edges=tuple(sorted(named_edges)),
            has_start=bool(is_start.any()),
        )

    def _depths_of(self, n_nodes: int, edges: list[list[int]]) -> list[float]:
        """How near to the unit's start each node of a pattern can be, judged by its edges."""
        known = self.unit_definition.resolved_query.depths if self.unit_definition else {}
        depths = [np.inf] * n_nodes
        for source, property_, target in edges:
            depths[source] = min(depths[source], known.get((property_, True), np.inf))
            depths[target] = min(depths[target], known.get((property_, False), np.inf))
        return depths

    def _node_of(self, label: int) -> Node:
        if self.unit_definition:
            return self.unit_definition.labelling.node_of(label)
        return Node(self.classes[label], self.classes[label], abstract=True)
