"""What the graph says of each item, as sets of numbered facts."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
import polars as pl

from kgmotif.arrays import Float64, Indices, Int32, Int64, Ragged, SparseMatrix
from kgmotif.compiled import bare_kernel, kernel, stop_flag
from kgmotif.data.dataset import Dataset
from kgmotif.data.graph import Graph
from kgmotif.features.implied import implications_of
from kgmotif.features.index import FactIndex, find_matches
from kgmotif.mining.itemsets.chunking import chunk_itemsets
from kgmotif.mining.itemsets.database import Itemsets
from kgmotif.mining.itemsets.methods import database_of
from kgmotif.mining.shape import Edge, Node, Shape
from kgmotif.patterns.pattern import Pattern

_MOST_KEPT = 1 << 14


class PatternParts(Protocol):
    """Numbered edges. A profile's pattern is a row of those numbers."""

    @property
    def edges(self) -> pl.Series:
        """Each as a `{subject, predicate, object}` struct of terms."""

    def matching(self, facts: Int32) -> Int32:
        """The catalogue's items that hold the pattern, ascending."""

    def pattern(self, facts: Indices) -> Pattern:
        """With no count."""


@dataclass(frozen=True, eq=False)
class ItemFeatures:
    """A fact is a relation (a property, followed forwards or backwards) and the node it reaches.

    Facts are numbered in order of property, direction and node: the order in which chunking
    breaks ties. A fact's key stays the same when the graph gains nodes and properties at its end.
    Each row of `by_item` is ascending.
    """

    graph: Graph
    item_class: str
    keys: Int64
    by_item: Ragged
    item_nodes: Int32

    @classmethod
    def of(cls, data: Dataset, keys: Int64 | None = None) -> "ItemFeatures":
        """The facts of the catalogue's items; only those among `keys`, if given."""
        graph = data.graph
        item_of = np.full(len(graph.nodes) + 1, -1, np.int32)
        item_of[data.item_nodes] = np.arange(len(data.items))
        is_link, sides = graph.subjects != graph.objects, []
        ends = (graph.subjects, graph.objects)
        symmetric = graph.properties.find_each(graph.vocabulary.symmetric)
        for is_backwards, (near, far) in enumerate((ends, ends[::-1])):
            # A blank node has no name for a reason or a query to give.
            own = is_link & (item_of[near] >= 0) & ~np.isin(far, graph.blank_nodes)
            if is_backwards:
                own &= ~np.isin(graph.predicates, symmetric)
            relations = 2 * graph.predicates[own].astype(np.int64) + is_backwards
            sides.append({"item": item_of[near[own]], "key": relations << 32 | far[own]})
        stated = pl.concat(map(pl.DataFrame, sides))
        if keys is None:
            keys = np.array(stated["key"].unique().sort())
        pairs = stated.join(pl.DataFrame({"key": keys}).with_row_index("fact"), on="key")
        by_item = Ragged.distinct(
            pairs["item"].to_numpy(), pairs["fact"].to_numpy(), len(data.items)
        )
        return cls(graph, data.item_class, keys, by_item, data.item_nodes)

    def __len__(self) -> int:
        return len(self.keys)

    @cached_property
    def by_fact(self) -> Ragged:
        return self.by_item.transpose(len(self))

    @cached_property
    def shared_by_item(self) -> Ragged:
        """Without the facts of a single item, which cannot recur. A hub may have a million."""
        return self.by_item.keep((self.by_fact.lengths > 1)[self.by_item.values])

    @cached_property
    def index(self) -> FactIndex:
        return FactIndex.of(self.by_fact, self.by_item.n_rows)

    @cached_property
    def relations(self) -> Int32:
        """Twice each fact's property, plus one where the item is the object."""
        return (self.keys >> 32).astype(np.int32)

    @cached_property
    def nodes(self) -> Int32:
        return (self.keys & 0xFFFFFFFF).astype(np.int32)

    @cached_property
    def implications(self) -> Ragged:
        return implications_of(self.graph, self.relations, self.nodes)

    def narrowest(self, facts: Int32) -> Int32:
        """Each under the lowest subproperty that gives the same items: "writer", not "crew"."""
        return np.unique(self._narrowest[facts]) if self.graph.vocabulary.broader else facts

    @cached_property
    def _narrowest(self) -> Int32:
        implied = self.implications
        sizes = self.by_fact.lengths
        twins = implied.keep(sizes[implied.row_indices] == sizes[implied.values])
        pairs = pl.DataFrame(
            {
                "broad": twins.values,
                "narrow": twins.row_indices,
                "depth": implied.lengths[twins.row_indices],
            }
        )
        lowest = pairs.sort("depth", "narrow").unique("broad", keep="last")
        narrowest = np.arange(len(self), dtype=np.int32)
        narrowest[lowest["broad"].to_numpy()] = lowest["narrow"].to_numpy()
        return narrowest

    def matching(self, facts: Int32) -> Int32:
        """The items that have all these facts, ascending."""
        found = np.empty(self.by_item.n_rows, np.int32)
        return found[: find_matches(self.index, facts, found)]

    def chunks(self, items: Int32, min_count: int, *, recount: bool = True) -> Itemsets:
        """The chunks of these items' facts; see `chunk_itemsets`."""
        database = database_of(self.by_item, items, min_count, np.zeros(len(self), np.int32))
        return chunk_itemsets(database, min_count, len(database.facts), recount, stop_flag())

    def weighted(
        self, weights: Float64, *, columns: Indices | None = None, unit_length: bool = False
    ) -> SparseMatrix:
        """The item-by-feature matrix with a weight for each feature. A weight of 0 leaves it out.

        Args:
            columns: The features that `weights` are of, and their order. By default all.
            unit_length: Whether to scale each item's row to the length 1.
        """
        rows = self.by_item
        if columns is not None:
            places = np.full(len(self), -1, np.int32)
            places[columns] = np.arange(len(columns))
            rows = Ragged(rows.offsets, places[rows.values])
            rows = rows.keep(rows.values >= 0)
        rows = rows.keep(weights[rows.values] != 0)
        entries = weights[rows.values]
        if unit_length:
            owners = rows.row_indices
            entries /= np.sqrt(np.bincount(owners, entries**2))[owners]
        return SparseMatrix(rows, entries.astype(np.float32))

    def with_twins(self, patterns: Ragged, limit: int) -> Ragged:
        """The patterns, each lone fact with the others of its relation that the same items have.

        Two people who always direct together are better named together. More than `limit` twins
        would be no help, so they are left out.
        """
        if self.graph.vocabulary.broader:
            narrowed = [self.narrowest(patterns.row(row)) for row in range(patterns.n_rows)]
            patterns = Ragged.of(narrowed)
        return _with_twins(self.by_item, self.by_fact, self.relations, patterns, limit)

    def pattern(self, facts: Indices) -> Pattern:
        """With no count. Wording is slow and users share patterns, so the latest are kept."""
        key = tuple(facts.tolist())
        if (pattern := self._patterns.get(key)) is None:
            if len(self._patterns) >= _MOST_KEPT:
                self._patterns.clear()
            pattern = self._patterns[key] = Pattern(self.shape(facts), 0, 0.0, self.graph)
        return pattern

    @cached_property
    def _patterns(self) -> dict[tuple[int, ...], Pattern]:
        return {}

    def shape(self, facts: Indices) -> Shape:
        """The pattern of an abstract item with these facts."""
        graph = self.graph
        positions: dict[int, int] = {}
        edges = []
        for fact in sorted(facts.tolist()):
            leaf = positions.setdefault(int(self.nodes[fact]), len(positions) + 1)
            predicate, is_backwards = divmod(int(self.relations[fact]), 2)
            source, target = (leaf, 0) if is_backwards else (0, leaf)
            edges.append(Edge(source, graph.properties[predicate], target))
        leaves = (Node(graph.nodes[node], graph.labels[node], False) for node in positions)
        nodes = (Node(self.item_class, self.item_class, True), *leaves)
        return Shape(nodes, tuple(edges), is_start_stated=self._is_class_stated)

    @cached_property
    def _is_class_stated(self) -> bool:
        """Whether an RDF source gives every item its class, so that a query can ask for it."""
        graph = self.graph
        if not graph.vocabulary.from_rdf:
            return False
        index = graph.classes.find_each([self.item_class])[0]
        members = graph.typed_nodes[graph.declared_types == index]
        return bool(index >= 0 and np.isin(self.item_nodes[self.item_nodes >= 0], members).all())

    @cached_property
    def edges(self) -> pl.Series:
        """Each fact as a `{subject, predicate, object}` struct of terms."""
        item, leaf = pl.lit(f"?{self.item_class}1"), pl.lit(self.graph.nodes.take(self.nodes))
        is_backwards = pl.lit(pl.Series(self.relations % 2 == 1))
        edge = pl.struct(
            subject=pl.when(is_backwards).then(leaf).otherwise(item),
            predicate=pl.lit(self.graph.properties.take(self.relations // 2)),
            object=pl.when(is_backwards).then(item).otherwise(leaf),
        )
        return pl.select(edge).to_series()


@kernel
def _with_twins(
    by_item: Ragged, by_fact: Ragged, relations: Int32, patterns: Ragged, limit: int
) -> Ragged:
    n_patterns = len(patterns.offsets) - 1
    offsets = np.zeros(n_patterns + 1, np.int64)
    values = np.empty(patterns.offsets[-1] - patterns.offsets[0] + n_patterns * limit, np.int32)
    twins = np.empty(limit + 1, np.int32)
    for pattern in range(n_patterns):
        facts = patterns.values[patterns.offsets[pattern] : patterns.offsets[pattern + 1]]
        if len(facts) == 1:
            n_twins = _find_twins(by_item, by_fact, relations, facts[0], twins)
            if n_twins <= limit:
                facts = twins[:n_twins]
        for place in range(len(facts)):
            values[offsets[pattern] + place] = facts[place]
        offsets[pattern + 1] = offsets[pattern] + len(facts)
    return Ragged(offsets, values[: offsets[-1]])


@bare_kernel
def _find_twins(by_item: Ragged, by_fact: Ragged, relations: Int32, fact: int, twins: Int32) -> int:
    """Fill `twins` as far as it goes, with the fact itself among them; return their number."""
    offsets, holders = by_fact
    start = offsets[fact]
    size = offsets[fact + 1] - start
    an_item = holders[start]
    n_twins = 0
    for other in by_item.values[by_item.offsets[an_item] : by_item.offsets[an_item + 1]]:
        is_twin = (
            relations[other] == relations[fact] and offsets[other + 1] - offsets[other] == size
        )
        for place in range(size if is_twin and other != fact else 0):
            is_twin &= holders[offsets[other] + place] == holders[start + place]
        if is_twin and n_twins < len(twins):
            twins[n_twins] = other
            n_twins += 1
    return n_twins
