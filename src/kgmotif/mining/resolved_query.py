"""A query applied to a graph: where units start, and which paths they follow."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kgmotif.advice import advice
from kgmotif.arrays import Bool, Int32, Ragged
from kgmotif.data.graph import Graph
from kgmotif.data.terms import Form
from kgmotif.errors import InputError
from kgmotif.mining.generalisations import Generalisation, Generalisations
from kgmotif.mining.ladders import ladders_of
from kgmotif.mining.paths import ANY_CLASS, Path, find_paths
from kgmotif.mining.query import Query
from kgmotif.mining.tops import telling_generalisations


@dataclass(frozen=True, eq=False, repr=False)
class ResolvedQuery:
    """A query with its names looked up in a graph, and its schema paths found.

    Attributes:
        graph: The graph.
        query: The query as it was given.
        start: The index of the start class.
        paths: The schema paths, shortest first.
        abstract: The indices of the abstract classes.
        excluded_classes: The indices of the classes that no path enters.
        excluded_properties: The indices of the properties that no unit holds.
        roots: The start node of each unit.
        is_start_stated: False if the source lacks the start class, so that no query can test it.
        chosen_generalisations: Those that suit the mined units. None until those are built.
        hidden_classes: The classes that label no node, since they restate a contrast's labels.
        start_labels: The classes that label the starts, where those of other units are reused.
        member_labels: The same for the other abstract nodes.
    """

    graph: Graph
    query: Query
    start: int
    paths: list[Path]
    abstract: list[int]
    excluded_classes: list[int]
    excluded_properties: list[int]
    roots: Int32
    is_start_stated: bool = True
    chosen_generalisations: Generalisations | None = None
    hidden_classes: tuple[int, ...] = ()
    start_labels: list[int] | None = None
    member_labels: list[int] | None = None

    @classmethod
    def of(cls, graph: Graph, query: Query) -> "ResolvedQuery":
        """Resolve a query. A name that is unknown, or unfit for its role, is an `InputError`."""
        schema = graph.schema
        start = schema.find_class(query.start)
        abstract = sorted({schema.find_class(name) for name in query.abstract})
        if start in abstract and not query.abstract_start:
            raise InputError(
                advice(
                    "abstract names the start class {start!r}, but {--abstract-start} is off. "
                    "Drop one of the two.",
                    start=query.start,
                )
            )
        is_value = schema.forms == Form.VALUE
        if schema.holds_only_values(start):
            raise InputError(
                f"{graph.vocabulary.name_of(schema.classes[start])!r} holds only literal "
                "values. It can be an end, but not the start."
            )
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
        )

    @cached_property
    def depths(self) -> dict[tuple[int, bool], int]:
        """The least depth at which paths meet a property's subjects (True) and its objects."""
        depths: dict[tuple[int, bool], int] = {}
        for path in self.paths:
            for depth, (property_, forward, _) in enumerate(path.steps):
                near = (property_, forward)
                far = (property_, not forward)
                depths[near] = min(depths.get(near, depth), depth)
                depths[far] = min(depths.get(far, depth + 1), depth + 1)
        return depths

    @cached_property
    def abstract_values(self) -> Bool:
        """The kinds of value that count only as some value, since their class is abstract."""
        schema = self.graph.schema
        return schema.kinds_in(*filter(schema.holds_only_values, self.abstract))

    @cached_property
    def generalisations(self) -> Generalisations:
        """The more general facts that units hold beside their own."""
        return self.chosen_generalisations or Generalisations(self.graph, (), limit=0)

    def generalising(self, arc_codes: Int32, ends: Int32) -> "ResolvedQuery":
        """The query with the generalisations that suit some facts: their codes and far ends."""
        graph = self.graph
        schema = graph.schema
        steps = {step for path in self.paths for step in path.steps}
        codes = sorted({2 * step.property + (not step.forward) for step in steps})
        to_abstract = schema.joins.properties[self.abstract_values[schema.joins.objects]]
        chosen = [
            Generalisation(graph.properties[code // 2], forward=code % 2 == 0)
            for code in codes
            if self.query.any_value or code in 2 * to_abstract
        ]
        excluded = graph.properties.each(np.array(self.excluded_properties, np.int32))
        limit = self.query.max_total_edges
        ladders = ladders_of(graph, excluded) if self.query.generalise else []
        if ladders:
            concrete = ~schema.kinds_in(*self.abstract, *self.excluded_classes)
            ends_of = Ragged.distinct(arc_codes, ends, 2 * len(graph.properties))
            reached = {code: ends_of.row(code) for code in codes if ends_of.lengths[code]}
            chosen += telling_generalisations(graph, ladders, reached, concrete, limit)
        hidden = {schema.classes[index] for index in self.hidden_classes}
        chosen = [one for one in chosen if one.top not in hidden]
        return replace(self, chosen_generalisations=Generalisations(graph, chosen, limit))

    def admitted(self, wanted: int) -> Bool:
        """The kinds of node that a step may enter, given the class that it must reach."""
        schema = self.graph.schema
        allowed = ~schema.kinds_in(*self.excluded_classes)
        return allowed if wanted == ANY_CLASS else allowed & schema.kinds_in(wanted)
