"""The hierarchies that a fact's far end can climb: concepts, transitive properties and classes.

A ladder's vertices are the graph's nodes, and after them the schema's classes. It may have cycles,
and a vertex may have several above it.
"""

from collections.abc import Collection
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Int32, Ragged
from kgmotif.data.graph import Graph
from kgmotif.data.schema import class_rows
from kgmotif.data.terms import RDFS, SKOS, TYPE
from kgmotif.data.vocabulary import Directed

SKOS_LINKS: tuple[Directed, ...] = (
    (f"{SKOS}broader", False),
    (f"{SKOS}broaderTransitive", False),
    (f"{SKOS}narrower", True),
    (f"{SKOS}narrowerTransitive", True),
)
"""The properties of SKOS that lead up, each with whether it is read backwards to do so."""


class Relation(StrEnum):
    """How a node lies under the top of a generalisation.

    Attributes:
        BROADER: It is that concept, or a narrower one.
        TRANSITIVE: It is that node, or a transitive property leads from it to that node.
        SUBCLASS: It is that class, or a subclass.
        TYPE: It is a member of that class.
    """

    BROADER = "broader"
    TRANSITIVE = "transitive"
    SUBCLASS = "subclass"
    TYPE = "type"


class Ladder(NamedTuple):
    """One hierarchy, in the graph's terms.

    Attributes:
        relation: What it means to lie under a vertex.
        name: The property that states that.
        backwards: Whether it is climbed from that property's object to its subject.
        links: The graph's properties whose facts are its steps, and whether each is read backwards.
    """

    relation: Relation
    name: str
    backwards: bool = False
    links: tuple[Directed, ...] = ()

    @property
    def ends_in_classes(self) -> bool:
        """Whether its tops are classes, and not nodes."""
        return self.relation in (Relation.SUBCLASS, Relation.TYPE)

    def steps(self, graph: Graph) -> Ragged:
        """For each vertex, those directly above it."""
        n_vertices = len(graph.nodes) + len(graph.schema.classes)
        if self.ends_in_classes:
            return Ragged.distinct(*_class_steps(graph, self.relation), n_vertices)
        lower = [np.empty(0, np.int32)]
        upper = [np.empty(0, np.int32)]
        for backwards in {turns for _, turns in self.links}:
            names = [name for name, turns in self.links if turns == backwards]
            is_link = graph.properties.text.is_in(names).to_numpy()
            used = np.flatnonzero(is_link[graph.predicates])
            lower.append((graph.objects if backwards else graph.subjects)[used])
            upper.append((graph.subjects if backwards else graph.objects)[used])
        return Ragged.distinct(np.concatenate(lower), np.concatenate(upper), n_vertices)

    def leads_up(self, steps: Ragged, predicate: str, forward: bool) -> bool:
        """Whether the far end of a property's fact gets more general along these steps."""
        if predicate in dict(self.links):
            return (predicate, not forward) in self.links
        if self.relation is not Relation.TRANSITIVE:
            return True
        # Parts outnumber their wholes.
        return bool(np.count_nonzero(np.bincount(steps.values)) <= np.count_nonzero(steps.lengths))


def ladders_of(graph: Graph, excluded: Collection[str] = ()) -> list[Ladder]:
    """A graph's ladders, without those that have an excluded property among their links.

    A transitive property gives one for each direction.
    """
    vocabulary = graph.vocabulary
    implied = {name: vocabulary.implied_by(name) for name in graph.properties.text}

    def links_to(wanted: dict[str, bool]) -> tuple[Directed, ...]:
        found = (
            (name, turns != wanted[other])
            for name, above in implied.items()
            for other, turns in above
            if other in wanted
        )
        return tuple(sorted(set(found)))

    # A table of triples may spell them with a prefix, or with none.
    spellings = {
        name.replace(SKOS, prefix): backwards
        for name, backwards in SKOS_LINKS
        for prefix in (SKOS, "skos:", "")
    }
    ladders = [Ladder(Relation.BROADER, f"{SKOS}broaderTransitive", links=links_to(spellings))]
    ladders += [
        Ladder(Relation.TRANSITIVE, name, backwards, links_to({name: backwards}))
        for name in sorted(set(vocabulary.transitive) - set(spellings))
        for backwards in (False, True)
    ]
    by_links: dict[tuple[Directed, ...], Ladder] = {}
    for ladder in ladders:
        if ladder.links and not any(name in excluded for name, _ in ladder.links):
            by_links.setdefault(ladder.links, ladder)
    if not vocabulary.superclasses:
        return list(by_links.values())
    of_classes = Ladder(Relation.SUBCLASS, f"{RDFS}subClassOf"), Ladder(Relation.TYPE, TYPE)
    return [*by_links.values(), *of_classes]


def _class_steps(graph: Graph, relation: Relation) -> tuple[Int32, Int32]:
    """The steps from nodes to the classes that they have or are, and on to the superclasses."""
    schema = graph.schema
    first_class = np.int32(len(graph.nodes))
    superclasses = graph.vocabulary.superclasses
    parents = class_rows(schema.classes, (superclasses.get(c, []) for c in schema.classes.text))
    is_in_hierarchy = parents.lengths > 0
    is_in_hierarchy[parents.values] = True
    if relation is Relation.TYPE:
        direct = schema.direct.take(schema.kinds)
        nodes = direct.row_indices
        classes = direct.values
    else:
        classes = schema.classes.find(graph.nodes.text)
        nodes = np.arange(len(classes), dtype=np.int32)
    is_kept = (classes >= 0) & is_in_hierarchy[classes]
    return (
        np.concatenate([nodes[is_kept], first_class + parents.row_indices]),
        first_class + np.concatenate([classes[is_kept], parents.values]),
    )


def climb(steps: Ragged, starts: Int32, limit: int) -> Ragged | None:
    """For each start, itself and all above it; None if they are more than `limit` in all."""
    # Showing a pattern needs this module, but must not load the compiler.
    from kgmotif.mining.climbing import reach

    offsets = np.zeros(len(starts) + 1, np.int64)
    reached = reach(steps, starts, limit, offsets)
    return Ragged(offsets, reached) if len(reached) <= limit else None
