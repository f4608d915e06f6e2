"""An item's facts in the graph, as columns of the item-by-feature matrix."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from kgmotif.arrays import Indices, Int32, Int64, Ragged, spans
from kgmotif.data.dataset import Dataset
from kgmotif.data.graph import Graph
from kgmotif.data.text_lookup import PlacesByText, folded_each, folded_name
from kgmotif.features.implied import implications_of
from kgmotif.mining.shape import Edge, Node, Shape
from kgmotif.patterns.pattern import Pattern

HOP_KEY = pl.col("relation").cast(pl.Int64) * (1 << 32) + pl.col("far")
"""A row of `hops_from` as one of `FactColumns.keys`."""


@dataclass(frozen=True, eq=False)
class FactColumns:
    """The `FeatureColumns` of facts, such as "directed by Joel Coen".

    A fact is a relation (a property, followed forwards or backwards) and the node that it reaches.
    Facts are numbered in order of property, direction and node: the order in which chunking
    breaks ties.

    Attributes:
        item_nodes: Each item's node, or -1 if the graph lacks it.
        keys: Each fact's relation in the high 32 bits, and its node in the low ones. A graph gains
            nodes and properties only at its end, so a key lasts.
    """

    graph: Graph
    item_class: str
    item_nodes: Int32
    keys: Int64

    @classmethod
    def match(cls, data: Dataset, keys: Int64 | None, items: Indices) -> tuple[Self, Ragged]:
        """The facts of some items, or else those with these keys; and a row for each item."""
        stated = _stated_facts(data.graph, data.item_nodes[items])
        found = np.array(stated["key"].unique().sort())
        keys = found if keys is None else keys
        facts = np.searchsorted(keys, found)
        is_known = facts < np.searchsorted(keys, found, "right")
        pairs = stated.join(pl.DataFrame({"key": found, "fact": facts}).filter(is_known), on="key")
        rows, values = (pairs[name].cast(pl.Int32).to_numpy() for name in ("item", "fact"))
        by_item = Ragged.distinct(rows, values, len(items))
        return cls(data.graph, data.item_class, data.item_nodes, keys), by_item

    def __len__(self) -> int:
        return len(self.keys)

    @cached_property
    def relations(self) -> Int32:
        """Each fact's relation: twice its property, plus one where the item is the object."""
        return (self.keys >> 32).astype(np.int32)

    @cached_property
    def nodes(self) -> Int32:
        """The node that each fact reaches."""
        return (self.keys & 0xFFFFFFFF).astype(np.int32)

    @cached_property
    def implications(self) -> Ragged | None:
        """For each fact, its like under each superproperty, or the levels above it in a path."""
        if not (self.graph.vocabulary.broader or self.graph.vocabulary.levels):
            return None
        return implications_of(self.graph, self.relations, self.nodes)

    @cached_property
    def edges(self) -> pl.Series:
        """Each fact as a `{subject, predicate, object}` struct of terms."""
        item = pl.lit(f"?{self.item_class}1")
        leaf = pl.lit(self.graph.nodes.take(self.nodes))
        is_backwards = pl.lit(pl.Series(self.relations % 2 == 1))
        edge = pl.struct(
            subject=pl.when(is_backwards).then(leaf).otherwise(item),
            predicate=pl.lit(self.graph.properties.take(self.relations // 2)),
            object=pl.when(is_backwards).then(item).otherwise(leaf),
        )
        return pl.select(edge).to_series()

    def keys_named(self, value: str) -> Int64:
        """The keys of the facts whose node has this id or label, in any letter case."""
        places = self._names.find([folded_name(value)]).values
        return self.keys[places % len(self)]

    @cached_property
    def _names(self) -> PlacesByText:
        """The folded ids of the facts' nodes, and then their labels."""
        ids = self.graph.nodes.take(self.nodes)
        texts = pl.concat([ids, self.graph.labels.gather(self.nodes)], rechunk=True)
        return PlacesByText(folded_each(texts.str.strip_chars(), folded_name))

    def describe(self, features: Indices) -> Pattern:
        """The pattern, with no count, of an abstract item that has all these facts."""
        graph = self.graph
        positions: dict[int, int] = {}
        edges = []
        for fact in sorted(features.tolist()):
            leaf = positions.setdefault(int(self.nodes[fact]), len(positions) + 1)
            predicate, is_backwards = divmod(int(self.relations[fact]), 2)
            source, target = (leaf, 0) if is_backwards else (0, leaf)
            edges.append(Edge(source, graph.properties[predicate], target))
        item = Node(self.item_class, self.item_class, abstract=True)
        leaves = [Node(graph.nodes[node], graph.labels[node], abstract=False) for node in positions]
        shape = Shape((item, *leaves), tuple(edges), is_start_stated=self._is_class_stated)
        return Pattern(shape, count=0, support=0.0, graph=graph)

    @cached_property
    def _is_class_stated(self) -> bool:
        """Whether an RDF source gives every item its class, so that a query can ask for it."""
        graph = self.graph
        if not graph.vocabulary.from_rdf:
            return False
        index = graph.classes.find_each([self.item_class])[0]
        members = graph.typed_nodes[graph.declared_types == index]
        return bool(index >= 0 and np.isin(self.item_nodes[self.item_nodes >= 0], members).all())


def hops_from(graph: Graph, nodes: Int32, relations: Int32 | None = None) -> pl.DataFrame:
    """A row of `near`, `relation` and `far` for each end of a triple that is one of the nodes.

    Args:
        relations: The only ones to follow, numbered as in `FactColumns.relations`. By default all.
    """
    # The last place takes the -1 of an item that has no node.
    is_near = np.zeros(len(graph.nodes) + 1, np.bool_)
    is_near[nodes] = True
    is_followed = np.full(2 * len(graph.properties), relations is None)
    if relations is not None:
        is_followed[relations] = True
    symmetric = graph.properties.find_each(graph.vocabulary.symmetric)
    is_followed[2 * symmetric[symmetric >= 0] + 1] = False
    # Facts are sorted by subject, so only the way back needs a pass over all.
    distinct = np.flatnonzero(is_near[:-1]).astype(np.int32)
    starts = np.searchsorted(graph.subjects, distinct)
    forwards = spans(starts, np.searchsorted(graph.subjects, distinct, "right") - starts)
    backwards = np.empty(0, np.int64)
    if len(distinct) and is_followed[1::2].any() and graph.are_objects[distinct].any():
        backwards = np.flatnonzero(is_near[graph.objects])
    directions = [
        (forwards, graph.subjects, graph.objects),
        (backwards, graph.objects, graph.subjects),
    ]
    tables = []
    for is_backwards, (facts, near_ends, far_ends) in enumerate(directions):
        near = near_ends[facts]
        far = far_ends[facts]
        followed = 2 * graph.predicates[facts] + is_backwards
        hops = pl.DataFrame({"near": near, "relation": followed, "far": far})
        tables.append(hops.filter((near != far) & is_followed[followed]))
    return pl.concat(tables)


def item_hops(graph: Graph, item_nodes: Int32) -> pl.DataFrame:
    """The `hops_from` the items' nodes, each with its `item`."""
    item_of = np.empty(len(graph.nodes) + 1, np.int32)
    item_of[item_nodes] = np.arange(len(item_nodes))
    hops = hops_from(graph, item_nodes)
    return hops.with_columns(item=item_of[hops["near"].to_numpy()])


def _stated_facts(graph: Graph, item_nodes: Int32) -> pl.DataFrame:
    """A row of `item` and `key` for each end of a triple at which an item stands."""
    hops = item_hops(graph, item_nodes)
    # A blank node has no name for a reason or a query to give.
    is_named = ~pl.col("far").is_in(pl.Series(graph.blank_nodes).implode())
    return hops.filter(is_named).select("item", key=HOP_KEY)
