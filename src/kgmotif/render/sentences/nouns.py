"""The words for one member of a class, and for several."""

from functools import lru_cache

from kgmotif.data.graph import Graph
from kgmotif.render.english import plural_noun, words_of
from kgmotif.render.english.inflection import singular_noun
from kgmotif.render.english.verbs import is_participle
from kgmotif.render.english.words import PREPOSITIONS
from kgmotif.render.sentences.lexicon import lexicon_of

THING = "thing"
_PEOPLE = ("person", "human")


def plural_of(class_name: str, graph: Graph) -> str:
    """The word for several members of a class, such as "films"."""
    return graph.vocabulary.plurals.get(class_name) or plural_noun(_noun_of(class_name, graph))


def singular_of(class_name: str, graph: Graph) -> str:
    """The word for one member. Where the graph calls the class Movie "films", it is "film"."""
    noun = _noun_of(class_name, graph)
    several = plural_of(class_name, graph)
    return singular_noun(noun if several == plural_noun(noun) else several)


def nouns_of(class_name: str, graph: Graph) -> set[str]:
    """The words for a member of a class and of each class above it."""
    lineage = [class_name]
    for name in lineage:
        lineage += [c for c in graph.vocabulary.superclasses.get(name, []) if c not in lineage]
    return {singular_of(name, graph) for name in lineage}


def pronoun_of(class_name: str, graph: Graph) -> str:
    """The word that begins a relative clause: "who" for people, and otherwise "that"."""
    return "that" if nouns_of(class_name, graph).isdisjoint(_PEOPLE) else "who"


def _noun_of(class_name: str, graph: Graph) -> str:
    lexicon = lexicon_of(graph)
    if class_name in lexicon:
        # The class of a property's objects is named after it, and "publishes" is no noun.
        return lexicon.frame(class_name).role or THING
    return _as_noun(words_of(class_name, graph.vocabulary.labels.get(class_name)))


@lru_cache(maxsize=4096)
def _as_noun(name: str) -> str:
    """A noun, also for the classes that are called "in proceedings" or "unpublished"."""
    words = name.split() or [name]
    if words[-1] in PREPOSITIONS:
        return THING
    if words[0] in PREPOSITIONS and len(words) == 2:
        return f"{'-'.join(words)} item"
    return f"{name} item" if len(words) == 1 and is_participle(name) else name
