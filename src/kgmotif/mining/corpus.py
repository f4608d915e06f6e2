"""The units to mine, and the way from their integers back to the graph's terms."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from kgmotif.arrays import Int32, Rows
from kgmotif.compiled import kernel
from kgmotif.data.graph import Graph
from kgmotif.data.ids import Ids
from kgmotif.errors import InputError
from kgmotif.mining.arc_types import ArcTypes
from kgmotif.mining.found import Found
from kgmotif.mining.graphs import Edges, Graphs
from kgmotif.mining.query import Query
from kgmotif.mining.scope import Scope, UnitRules
from kgmotif.mining.shape import Edge, Node, Shape
from kgmotif.mining.units import build_units


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """`rules` is None for a collection, whose graphs are the units as they stand."""

    graph: Graph
    ids: Ids
    units: Graphs
    rules: UnitRules | None

    @classmethod
    def of(cls, graph: Graph, query: Query | None) -> "Corpus":
        if graph.collection is None:
            if query is None:
                raise InputError("Give a query: its start class says which nodes are the units.")
            return cls.within(Scope.of(graph, query))
        if query is not None:
            raise InputError("Each graph of a collection is a unit, so give no query.")
        ids, offsets = graph.collection.units, graph.collection.node_offsets
        owners = np.repeat(np.arange(len(ids), dtype=np.int32), np.diff(offsets))
        edges = Edges(graph.subjects, graph.predicates, graph.objects)
        units = Graphs.build(len(ids), owners, graph.declared_types, edges, is_directed=False)
        return cls(graph, ids, units, None)

    @classmethod
    def within(cls, scope: Scope) -> "Corpus":
        units, inner_labels = build_units(scope)
        ids = Ids(scope.graph.nodes.take(scope.roots))
        return cls(scope.graph, ids, units, UnitRules(scope, inner_labels))

    @cached_property
    def arc_types(self) -> ArcTypes:
        return ArcTypes.of(self.units)

    @property
    def highest_count(self) -> int:
        return int(self.arc_types.counts.max(initial=0))

    @property
    def classes(self) -> Ids:
        """What the abstract labels stand for."""
        return self.graph.schema.classes if self.rules else self.graph.classes

    def shape_of(self, labels: Int32, triples: Int32) -> Shape:
        """Node 0, which the sentence is about, is the one nearest to the start of the paths."""
        edges = triples.reshape(-1, 3).tolist()
        depths = self.rules.scope.depths if self.rules else {}
        nearness = [(np.inf, np.inf)] * len(labels)
        for source, property_, target in edges:
            for node, code in ((source, (property_, True)), (target, (property_, False))):
                nearness[node] = min(nearness[node], (depths.get(code, np.inf), labels[node]))
        nodes = [self._node_of(label) for label in labels.tolist()]
        order = sorted(range(len(nodes)), key=lambda i: (not nodes[i].abstract, nearness[i], i))
        place = {node: index for index, node in enumerate(order)}
        names = self.graph.properties
        return Shape(
            tuple(nodes[node] for node in order),
            tuple(sorted(Edge(place[s], names[p], place[t]) for s, p, t in edges)),
        )

    def _node_of(self, label: int) -> Node:
        if self.rules:
            return self.rules.scope.node_of(label)
        return Node(self.classes[label], self.classes[label], abstract=True)

    def edge_lists(self, found: Found) -> pl.Series:
        """Each pattern's edges as a list of subject, predicate and object.

        An abstract node is written as "?", its class, and its number within that class. In a
        collection "_" comes before the number, as labels there are mostly numbers too.
        """
        labels, (owners, edges) = found.labels.values, found.edges()
        classes = self.classes.text.rename("term")
        # Few pairs of a label and a number are distinct, so each is written only once.
        keys = pl.Series(labels.astype(np.int64) << 32 | _numbers_of(found.labels, len(classes)))
        distinct = keys.unique().sort().to_numpy()
        term = pl.concat([classes, self.graph.nodes.text.rename("term")]).gather(distinct >> 32)
        variable = pl.format("?{}{}" if self.rules else "?{}_{}", "term", "number")
        terms = (
            pl.DataFrame({"label": distinct >> 32, "number": distinct & 0xFFFFFFFF, "term": term})
            .select(pl.when(pl.col("label") < len(classes)).then(variable).otherwise("term"))
            .to_series()
            .gather(np.searchsorted(distinct, keys.to_numpy()))
        )
        table = pl.DataFrame(
            {
                "pattern": owners,
                "subject": terms.gather(edges.sources),
                "predicate": self.graph.properties.take(np.ascontiguousarray(edges.properties)),
                "object": terms.gather(edges.targets),
            }
        )
        grouped = table.set_sorted("pattern").group_by("pattern", maintain_order=True)
        return grouped.agg(edges=pl.struct("subject", "predicate", "object"))["edges"]


@kernel
def _numbers_of(labels: Rows, n_classes: int) -> Int32:
    """Each abstract node's number among those of its pattern with the same label, from 1."""
    offsets, values = labels
    numbers = np.ones(len(values), np.int32)
    for row in range(len(offsets) - 1):
        for node in range(offsets[row], offsets[row + 1]):
            if values[node] >= n_classes:
                continue
            for earlier in range(node - 1, offsets[row] - 1, -1):
                if values[earlier] == values[node]:
                    numbers[node] += numbers[earlier]
                    break
    return numbers
