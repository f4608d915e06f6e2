"""The words for one member of a class, and for several."""

from kgmotif.data.graph import Graph
from kgmotif.render.sentences.lexicon import lexicon_of

_PEOPLE = ("person", "human")


def plural_of(class_name: str, graph: Graph) -> str:
    """The word for several members of a class, such as "films"."""
    return lexicon_of(graph).nouns(class_name).plural


def singular_of(class_name: str, graph: Graph) -> str:
    """The word for one member. Where the graph calls the class Movie "films", it is "film"."""
    return lexicon_of(graph).nouns(class_name).singular


def nouns_of(class_name: str, graph: Graph) -> set[str]:
    """The words for a member of a class and of each class above it."""
    return {singular_of(name, graph) for name in graph.vocabulary.lineage(class_name)}


def pronoun_of(class_name: str, graph: Graph) -> str:
    """The word that begins a relative clause: "who" for people, and otherwise "that"."""
    return "that" if nouns_of(class_name, graph).isdisjoint(_PEOPLE) else "who"
