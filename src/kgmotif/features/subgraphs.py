"""Patterns that reach further than an item's own facts, such as a director's birthplace."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from kgmotif.arrays import Indices, Int32, Ragged
from kgmotif.data.dataset import Dataset
from kgmotif.data.graph import Graph
from kgmotif.data.ids import Ids
from kgmotif.mining.edge_lists import edge_lists
from kgmotif.mining.graph_database import GraphDatabase
from kgmotif.mining.itemsets.database import Itemsets
from kgmotif.mining.matching import occur
from kgmotif.mining.pattern_arrays import PatternArrays
from kgmotif.mining.query import Query
from kgmotif.mining.resolved_query import ResolvedQuery
from kgmotif.mining.settings import MiningSettings
from kgmotif.patterns.pattern import Pattern


@dataclass(frozen=True, eq=False)
class ItemUnits:
    """A unit for each item that is in the graph.

    Attributes:
        items: The item of each unit, ascending.
    """

    database: GraphDatabase
    items: Int32

    @classmethod
    def of(cls, data: Dataset, max_depth: int, abstract: Sequence[str]) -> "ItemUnits":
        """The units that reach `max_depth` properties from each item."""
        items = np.flatnonzero(data.item_nodes >= 0).astype(np.int32)
        graph = _with_class(data.graph, data.item_nodes[items], data.item_class)
        query = Query(data.item_class, max_depth=max_depth, abstract=abstract, generalise=False)
        resolved_query = ResolvedQuery.of(graph, query)
        resolved_query = replace(
            resolved_query, roots=data.item_nodes[items], is_start_stated=graph is data.graph
        )
        return cls(GraphDatabase.within(resolved_query), items)

    def mine(self, history: Int32, minimum: int, settings: MiningSettings) -> PatternArrays:
        """The patterns of some items. One that does not hold the item says nothing of it."""
        found = self.database.find(minimum, settings, np.flatnonzero(np.isin(self.items, history)))
        is_item = found.labels.values < len(self.database.classes)
        return found.take(np.unique(found.labels.row_indices[is_item]))


def _with_class(graph: Graph, nodes: Int32, name: str) -> Graph:
    """The graph, or a copy in which the nodes are declared members of the class."""
    members = graph.typed_nodes[graph.declared_types == graph.classes.find_each([name])[0]]
    lacking = np.setdiff1d(nodes, members)
    if len(members) and not len(lacking):
        return graph
    classes = Ids.sorted(graph.classes.text, pl.Series([name]))
    typed_nodes = np.concatenate([graph.typed_nodes, lacking])
    known = classes.find(graph.classes.text)[graph.declared_types]
    types = np.concatenate([known, classes.find_each([name]).repeat(len(lacking))])
    order = np.lexsort((types, typed_nodes))
    return replace(
        graph, classes=classes, typed_nodes=typed_nodes[order], declared_types=types[order]
    )


@dataclass(frozen=True, eq=False)
class ItemSubgraphs:
    """All users' patterns, as the `PatternParts` of their profiles.

    The parts are the patterns' edges, numbered in turn, so any one edge tells its pattern.
    """

    units: ItemUnits
    found: PatternArrays

    @classmethod
    def of(
        cls, units: ItemUnits, by_user: list[PatternArrays]
    ) -> "tuple[ItemSubgraphs, list[Itemsets]]":
        """The patterns together, and each user's as rows of edges."""
        itemsets = []
        first = 0
        for found in by_user:
            offsets = found.triples.offsets // 3
            edges = np.arange(first, first + offsets[-1], dtype=np.int32)
            first += len(edges)
            itemsets.append(Itemsets(Ragged(offsets, edges), found.counts.astype(np.int32)))
        return cls(units, PatternArrays.stack(by_user)), itemsets

    @cached_property
    def edges(self) -> pl.Series:
        """Each edge as a `{subject, predicate, object}` struct of terms."""
        return edge_lists(self.found, self.units.database).explode().drop_nulls()

    def matching(self, edges: Int32) -> Int32:
        """The items of the whole catalogue that hold the pattern, ascending."""
        database = self.units.database
        pattern = database.as_in_units(self._arrays_of(edges))
        # Only units with its rarest label can hold it.
        of_rarest = min(map(self._units_by_label.row, pattern.labels), key=len)
        tried = np.unique(of_rarest).astype(np.int64)
        holds = occur(pattern, np.zeros_like(tried), database.units, tried, Query.max_match_steps)
        return self.units.items[tried[holds]]

    def pattern(self, edges: Indices) -> Pattern:
        """The pattern that these edges are of, with no count."""
        found = self._arrays_of(edges)
        database = self.units.database
        shape = database.shape_of(found.labels.values, found.triples.values)
        return Pattern(shape, 0, 0.0, database.graph, database.unit_definition)

    def _arrays_of(self, edges: Indices) -> PatternArrays:
        """The one pattern that these edges are of. An edge is three values of `triples`."""
        rows = np.searchsorted(self.found.triples.offsets, 3 * edges[:1], "right") - 1
        return self.found.take(rows)

    @cached_property
    def _units_by_label(self) -> Ragged:
        units = self.units.database.units
        return Ragged.group(units.labels, units.graph_indices, int(units.labels.max()) + 1)
