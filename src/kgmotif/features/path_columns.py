"""Paths of two hops, such as "by a director born in Korea", as columns of the matrix."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from kgmotif.arrays import Indices, Int32, Int64, Ragged
from kgmotif.data.graph import Graph
from kgmotif.data.schema import THING
from kgmotif.features.columns import FeatureColumns
from kgmotif.features.facts import HOP_KEY, FactColumns, hops_from, item_hops
from kgmotif.mining.shape import Edge, Node
from kgmotif.patterns.pattern import Pattern

FIRST_PATH_KEY = 3 << 61
"""A path's key is more than any word's. Below these bits it has its route, and then its end."""

MOST_RELATIONS = 1 << 14
"""A key has room for two relations below this number."""


class PathRoute(NamedTuple):
    """The two relations that a path follows, numbered as in `FactColumns.relations`."""

    first: int
    second: int

    @classmethod
    def of(cls, key: int) -> "PathRoute":
        """The route of the path with this key."""
        return cls(*divmod((key - FIRST_PATH_KEY) >> 32, MOST_RELATIONS))

    def keys(self, ends: Int32) -> Int64:
        """The keys of its paths to these nodes."""
        code = self.first * MOST_RELATIONS + self.second
        return ends.astype(np.int64) + (FIRST_PATH_KEY + (code << 32))


@dataclass(frozen=True, eq=False)
class PathColumns:
    """The `FeatureColumns` of some other features, followed by paths.

    A path leads from an item, through any middle node, to one end. No key depends on the middle,
    so a new item has the path as soon as it has a fact that leads there.

    Attributes:
        others: The features before the paths.
        facts: The first of those.
    """

    others: FeatureColumns
    facts: FactColumns
    path_keys: Int64

    @classmethod
    def match(
        cls,
        others: FeatureColumns,
        facts: FactColumns,
        by_item: Ragged,
        keys: Int64,
        items: Indices,
    ) -> tuple["PathColumns", Ragged]:
        """The other features and the paths with these keys; and these items' features."""
        columns = cls(others, facts, keys)
        paths = pl.DataFrame(
            {"first": columns.first_relations, "key": columns.last_hops.keys}
        ).with_row_index("feature", len(others))
        firsts = item_hops(facts.graph, facts.item_nodes[items])
        firsts = firsts.filter(pl.col("relation").is_in(paths["first"].unique().implode()))
        seconds = hops_from(facts.graph, firsts["far"].to_numpy(), columns.last_hops.relations)
        seconds = seconds.select(middle="near", end="far", key=HOP_KEY).join(paths, on="key")
        held = firsts.join(seconds, left_on=["relation", "far"], right_on=["first", "middle"])
        held = held.filter(pl.col("near") != pl.col("end"))
        rows, features = (held[name].cast(pl.Int32).to_numpy() for name in ("item", "feature"))
        return columns, by_item.beside(Ragged.distinct(rows, features, by_item.n_rows))

    def __len__(self) -> int:
        return len(self.others) + len(self.path_keys)

    @cached_property
    def keys(self) -> Int64:
        """Each feature's lasting name."""
        return np.concatenate([self.others.keys, self.path_keys])

    @cached_property
    def first_relations(self) -> Int32:
        """The relation that each path starts with."""
        return (((self.path_keys - FIRST_PATH_KEY) >> 32) // MOST_RELATIONS).astype(np.int32)

    @cached_property
    def last_hops(self) -> FactColumns:
        """Each path's second relation and end, in the form of facts."""
        return replace(self.facts, keys=self.path_keys % (MOST_RELATIONS << 32))

    @cached_property
    def relations(self) -> Int32:
        """A group for each route, and then the others' groups, of which there may come more."""
        routes, of_paths = np.unique(self.path_keys >> 32, return_inverse=True)
        return np.concatenate([self.others.relations + len(routes), of_paths], dtype=np.int32)

    @cached_property
    def implications(self) -> Ragged | None:
        """What the other features imply. Nothing follows from a path by definition."""
        if self.others.implications is None:
            return None
        offsets, implied = self.others.implications
        return Ragged(np.pad(offsets, (0, len(self.path_keys)), "edge"), implied)

    @cached_property
    def edges(self) -> pl.Series:
        """Each feature as a struct of terms. A path's predicate is like "director/born_in"."""
        graph = self.facts.graph

        def step(relations: Int32) -> pl.Series:
            marks = pl.Series(["", "^"]).gather(relations % 2)
            return marks + graph.properties.take(relations // 2)

        edge = pl.struct(
            subject=pl.lit(f"?{self.facts.item_class}1"),
            predicate=step(self.first_relations) + "/" + step(self.last_hops.relations),
            object=graph.nodes.take(self.last_hops.nodes),
        )
        return pl.concat([self.others.edges, pl.select(edge).to_series()], rechunk=True)

    def describe(self, features: Indices) -> Pattern:
        """The pattern, with no count, of an abstract item. Each path has its own middle node."""
        graph = self.facts.graph
        is_other = features < len(self.others.keys)
        pattern = self.others.describe(features[is_other])
        nodes = list(pattern.nodes)
        edges = list(pattern.edges)
        for route, end in map(self.path, sorted(features[~is_other].tolist())):
            middle = len(nodes)
            kind = middle_class(graph, route.first)
            nodes.append(Node(kind, kind, abstract=True))
            leaf = Node(graph.nodes[end], graph.labels[end], abstract=False)
            if leaf not in nodes:
                nodes.append(leaf)
            edges.append(_edge(graph, 0, route.first, middle))
            edges.append(_edge(graph, middle, route.second, nodes.index(leaf)))
        return replace(pattern, shape=pattern.shape._replace(nodes=(*nodes,), edges=(*edges,)))

    def path(self, feature: int) -> tuple[PathRoute, int]:
        """The route and the end of a feature that is a path."""
        key = int(self.keys[feature])
        return PathRoute.of(key), key & 0xFFFFFFFF


def middle_class(graph: Graph, relation: int) -> str:
    """The class of the nodes that a relation leads to."""
    predicate, is_backwards = divmod(relation, 2)
    schema = graph.schema
    classes = (schema.expected_subjects if is_backwards else schema.expected_objects).row(predicate)
    return schema.classes[classes[0]] if len(classes) else THING


def _edge(graph: Graph, near: int, relation: int, far: int) -> Edge:
    predicate, is_backwards = divmod(relation, 2)
    source, target = (far, near) if is_backwards else (near, far)
    return Edge(source, graph.properties[predicate], target)
