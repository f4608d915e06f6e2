"""A query applied to a graph: where units start, which paths they follow, how nodes are labelled.

A label is a class's index for an abstract node, and the number of classes plus the node's index
for a concrete one. So abstract labels sort first. A blank node is always abstract, since no query
could name it, and a value never is.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Int32
from kgmotif.data.graph import Graph
from kgmotif.data.schema import EMPTY_TYPES, THING, Schema
from kgmotif.data.terms import Form
from kgmotif.errors import InputError
from kgmotif.mining.paths import ANY_CLASS, Path, find_paths
from kgmotif.mining.query import Query
from kgmotif.mining.shape import Node

CONCRETE = -1


@dataclass(frozen=True, eq=False, repr=False)
class Scope:
    """Classes and properties are indices here.

    Attributes:
        roots: The start node of each unit.
        kind_labels: For each kind of node, the class that labels it, or `CONCRETE`.
        root_labels: The same for a node in its own unit.
        is_start_stated: False if the source lacks the start class, so that no query can test it.
    """

    graph: Graph
    query: Query
    start: int
    paths: list[Path]
    abstract: list[int]
    excluded_classes: list[int]
    excluded_properties: list[int]
    roots: Int32
    kind_labels: Int32
    root_labels: Int32
    is_start_stated: bool = True

    @classmethod
    def of(cls, graph: Graph, query: Query) -> "Scope":
        schema = graph.schema
        start = schema.find_class(query.start)
        abstract = sorted({schema.find_class(name) for name in query.abstract})
        if start in abstract and not query.abstract_start:
            raise InputError(
                f"abstract names the start class {query.start!r}, but abstract_start is off. "
                "Drop one of the two."
            )
        is_value = schema.forms == Form.VALUE
        for index in (start, *abstract):
            if schema.holds_only_values(index):
                raise InputError(
                    f"{graph.vocabulary.name_of(schema.classes[index])!r} holds only literal "
                    "values. It can be an end, but neither the start nor abstract."
                )
        by_depth = _most_specific_first(schema)
        if query.specific_types:
            specific = _first_class_of_kinds(schema, by_depth)
            kind_labels = np.where(schema.kinds_in(*abstract), specific, CONCRETE)
            root_labels = np.where(schema.kinds_in(start), specific, CONCRETE)
        else:
            smallest_first = sorted(abstract, key=lambda index: schema.sizes[index])
            kind_labels = _first_class_of_kinds(schema, smallest_first)
            root_labels = _first_class_of_kinds(schema, [start])
        thing_last = sorted(by_depth, key=lambda index: schema.classes[index] == THING)
        as_blank = _first_class_of_kinds(schema, thing_last)
        is_blank = (schema.forms == Form.BLANK) & (kind_labels == CONCRETE)
        kind_labels = np.where(is_value, CONCRETE, np.where(is_blank, as_blank, kind_labels))
        members = schema.members(start)
        return cls(
            graph=graph,
            query=query,
            start=start,
            paths=find_paths(schema, query),
            abstract=abstract,
            excluded_classes=[schema.find_class(name) for name in query.exclude_classes],
            excluded_properties=schema.find_properties(*query.exclude_properties),
            roots=members[~is_value[schema.kinds[members]]],
            kind_labels=kind_labels,
            root_labels=root_labels if query.abstract_start else kind_labels,
        )

    @cached_property
    def depths(self) -> dict[tuple[int, bool], int]:
        """The least depth at which paths meet a property's subjects (True) and its objects."""
        depths: dict[tuple[int, bool], int] = {}
        for path in self.paths:
            for depth, (property_, forward, _) in enumerate(path.steps):
                for end, reached in (
                    ((property_, forward), depth),
                    ((property_, not forward), depth + 1),
                ):
                    depths[end] = min(depths.get(end, reached), reached)
        return depths

    def admitted(self, wanted: int) -> Bool:
        """The kinds of node that a step may enter, given the class that it must reach."""
        schema = self.graph.schema
        allowed = ~schema.kinds_in(*self.excluded_classes)
        return allowed if wanted == ANY_CLASS else allowed & schema.kinds_in(wanted)

    def labels_of(self, nodes: Int32, *, as_roots: bool = False) -> Int32:
        schema = self.graph.schema
        classes = (self.root_labels if as_roots else self.kind_labels)[schema.kinds[nodes]]
        return np.where(classes == CONCRETE, len(schema.classes) + nodes, classes)

    def node_of(self, label: int) -> Node:
        classes = self.graph.schema.classes
        if label < len(classes):
            return Node(
                classes[label], self.graph.vocabulary.name_of(classes[label]), abstract=True
            )
        index = label - len(classes)
        return Node(self.graph.nodes[index], self.graph.labels[index], abstract=False)


class UnitRules(NamedTuple):
    """How the units were made. `inner_labels` occur on nodes other than their unit's start."""

    scope: Scope
    inner_labels: Int32


def _most_specific_first(schema: Schema) -> list[int]:
    """Deeper classes first, then by name. Types that say nothing come last."""
    empty = schema.classes.text.is_in(EMPTY_TYPES).to_numpy()
    order: list[int] = np.lexsort((-schema.ancestors.lengths, empty)).tolist()
    return order


def _first_class_of_kinds(schema: Schema, classes: list[int]) -> Int32:
    ranks = np.full(len(schema.classes), len(classes))
    ranks[classes] = np.arange(len(classes))
    first = np.full(len(schema.typed), len(classes))
    np.minimum.at(first, schema.memberships.owners, ranks[schema.memberships.values])
    return np.array([*classes, CONCRETE], np.int32).take(first)
