"""What a graph declares about its classes and properties, and the words used for them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

from kgmotif.data.terms import local_name

Directed = tuple[str, bool]
"""A property, and whether it is read backwards."""


@dataclass(frozen=True)
class Vocabulary:
    """The declarations and words of a graph's classes and properties.

    Everything is keyed by class or property name, and is plain JSON so that it can be stored.

    Attributes:
        superclasses: The direct superclasses of each class.
        superproperties: The direct superproperties of each property.
        inverses: The inverses of each property, listed under both.
        domains: The declared classes of each property's subjects.
        ranges: The declared classes of each property's objects.
        labels: The label of a class or property.
        phrases: How a property reads after a noun ("directed by {}"). One that ends in
            "{noun}" reads before it ("{} {noun}" gives "Crime films").
        plurals: The plural noun of a class ("films").
        constants: A table's properties that state no fact, with the values that all its items
            share, if any. Filters can still name them.
        prefixes: The namespaces of each prefix. Files may disagree.
        merged: The inverses and equivalents of a property, whose triples became its facts.
            For a symmetric property, that includes itself, backwards.
        narrower: The properties below a property, at any depth. Their triples are its facts too.
        ontology_types: The types that mark a subject as a term of the ontology.
        from_rdf: Whether ids that look like IRIs are IRIs, whatever their scheme.
        label_properties: The properties of an RDF source that give labels.
        levels: The properties whose values are the levels of paths, such as "Beauty > Face".
        type_properties: The predicates besides `rdf:type` that gave types, most used first.
        subclass_properties: The predicates besides those of RDFS and OWL that gave superclasses.
        qualifiers: For each property that was made of what is said of facts: the property of those
            facts, the qualifier, and the property by which an RDF source ties the two together.
        transitive: The properties that are declared transitive.
        datatypes: The XSD types of each property's numbers or dates, by their local names.
    """

    superclasses: dict[str, list[str]] = field(default_factory=dict)
    superproperties: dict[str, list[str]] = field(default_factory=dict)
    inverses: dict[str, list[str]] = field(default_factory=dict)
    domains: dict[str, list[str]] = field(default_factory=dict)
    ranges: dict[str, list[str]] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)
    phrases: dict[str, str] = field(default_factory=dict)
    plurals: dict[str, str] = field(default_factory=dict)
    prefixes: dict[str, list[str]] = field(default_factory=dict)
    merged: dict[str, list[Directed]] = field(default_factory=dict)
    narrower: dict[str, list[Directed]] = field(default_factory=dict)
    ontology_types: list[str] = field(default_factory=list)
    from_rdf: bool = False
    constants: dict[str, list[str]] = field(default_factory=dict)
    label_properties: list[str] = field(default_factory=list)
    levels: list[str] = field(default_factory=list)
    type_properties: list[str] = field(default_factory=list)
    subclass_properties: list[str] = field(default_factory=list)
    qualifiers: dict[str, list[str]] = field(default_factory=dict)
    transitive: list[str] = field(default_factory=list)
    datatypes: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def merge(cls, parts: Sequence["Vocabulary"]) -> "Vocabulary":
        """Several vocabularies as one.

        Lists are joined. Of two words for one term, the later is used.
        """
        whole = vars(cls())
        for part in parts:
            whole = _joined(whole, {entry.name: getattr(part, entry.name) for entry in fields(cls)})
        return cls(**whole)

    @property
    def symmetric(self) -> list[str]:
        """The properties that hold in both directions, so that backwards says nothing new."""
        return [name for name, others in self.merged.items() if name in dict(others)]

    @cached_property
    def broader(self) -> dict[str, list[Directed]]:
        """The reverse of `narrower`: the properties that repeat each fact of a property."""
        above: dict[str, list[Directed]] = {}
        for name, others in self.narrower.items():
            for other, backwards in others:
                above.setdefault(other, []).append((name, backwards))
        return above

    def name_of(self, term: str) -> str:
        """What to call a class or property."""
        return self.labels.get(term) or local_name(term)

    def expansions(self, name: str) -> list[str]:
        """The IRIs that a prefixed name can stand for."""
        prefix, colon, rest = name.partition(":")
        return [namespace + rest for namespace in self.prefixes.get(prefix, []) if colon]

    def lineage(self, class_name: str) -> list[str]:
        """A class, and then all its superclasses, the nearest first."""
        found = [class_name]
        seen = {class_name}
        for member in found:
            for parent in self.superclasses.get(member, []):
                if parent not in seen:
                    seen.add(parent)
                    found.append(parent)
        return found

    def implied_by(self, property_name: str) -> list[Directed]:
        """The properties that hold wherever this one does: itself first, then the nearest."""
        found = [(property_name, False)]
        for name, backwards in found:
            onward = [(other, not backwards) for other in self.inverses.get(name, [])]
            onward += [(other, backwards) for other in self.superproperties.get(name, [])]
            found.extend(each for each in dict.fromkeys(onward) if each not in found)
        return found

    def classes_at(self, property_name: str, *, as_object: bool) -> list[str]:
        """A property's range or domain. Without its own, it has its inverse's or a parent's."""
        for name, backwards in self.implied_by(property_name):
            if classes := (self.ranges if as_object != backwards else self.domains).get(name):
                return classes
        return []


def _joined(first: Any, second: Any) -> Any:
    """Two values of one field as one."""
    if not (first and second):
        return second if first is None else first or second
    if isinstance(first, dict):
        return first | {key: _joined(first.get(key), value) for key, value in second.items()}
    if isinstance(first, list):
        return first + [each for each in second if each not in first]
    return second
