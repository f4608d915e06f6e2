"""The words for a graph's classes and properties, chosen so that no two properties read alike."""

import re
from collections import defaultdict
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from kgmotif.data.graph import Graph
from kgmotif.data.terms import local_name
from kgmotif.render.english import ClauseFrame, PropertyWording, wording_of, words_of
from kgmotif.render.english.grammar import Objects
from kgmotif.render.english.inflection import THING, as_noun, plural_noun, singular_noun
from kgmotif.render.english.verbs import DESCRIBING
from kgmotif.render.english.words import context_of


class Nouns(NamedTuple):
    """The words for one member of a class, and for several."""

    singular: str
    plural: str


class Lexicon:
    """How each class and property of a graph reads. It keeps no reference to the graph."""

    def __init__(self, graph: Graph) -> None:
        self._vocabulary = graph.vocabulary
        self._objects = _kinds_of_objects(graph)
        self._properties = set(graph.properties.text)
        self._nouns: dict[str, Nouns] = {}
        self._wordings: dict[str, PropertyWording] = {}
        self._by_reading: dict[str, list[str]] = defaultdict(list)
        for name in graph.properties.text:
            self._by_reading[_reading(self.wording(name).forward)].append(name)

    def is_property(self, term: str) -> bool:
        """Whether a term is one of the graph's properties."""
        return term in self._properties

    def words(self, name: str) -> str:
        """A property's name in words, such as "directed by"."""
        words = words_of(name, self._vocabulary.labels.get(name))
        return words + self._context(name)

    def nouns(self, class_name: str) -> Nouns:
        """The words for the members of a class."""
        if class_name not in self._nouns:
            if self.is_property(class_name):
                # The class of a property's objects is named after it, and "publishes" is no noun.
                noun = self.frame(class_name).role or THING
            else:
                noun = as_noun(words_of(class_name, self._vocabulary.labels.get(class_name)))
            several = self._vocabulary.plurals.get(class_name) or plural_noun(noun)
            one = singular_noun(noun if several == plural_noun(noun) else several)
            self._nouns[class_name] = Nouns(one, several)
        return self._nouns[class_name]

    def wording(self, name: str) -> PropertyWording:
        """How a property would read if it were the only one."""
        if name not in self._wordings:
            label = self._vocabulary.labels.get(name)
            wording = wording_of(words_of(name, label), self._objects.get(name, "names"))
            frames = (frame and frame.followed_by(self._context(name)) for frame in wording)
            self._wordings[name] = PropertyWording._make(frames)
        return self._wordings[name]

    def frame(self, name: str, *, forward: bool = True) -> ClauseFrame:
        """How a property reads from its subject, or else from its object.

        "Cited by X" would not say which is counted in a graph with both `cites` and `citedBy`.
        There, `cites` reads backwards as "that X cites".
        """
        wording = self.wording(name)
        if forward:
            return wording.forward
        return (
            wording.literal if _reading(wording.backward) in self._by_reading else wording.backward
        )

    def namesakes(self, name: str) -> list[str]:
        """The other properties that read the same."""
        alike = self._by_reading.get(_reading(self.wording(name).forward), ())
        return [other for other in alike if other != name]

    def note(self, name: str) -> str:
        """Such as " [dbo:genre]", which tells a property from its namesakes, if it has any."""
        others = [set(self._spellings(other)) for other in self.namesakes(name)]
        if not others:
            return ""
        taken = set.union(*others)
        return f" [{next((each for each in self._spellings(name) if each not in taken), name)}]"

    def _spellings(self, name: str) -> list[str]:
        """Ways to write a property's id, the shortest first."""
        if "://" not in name:
            steps = [step.split("/") for step in name.split("./")]
            return ["/".join(step[-length:]) for length in (2, 3) for step in steps]
        codes = re.findall(r"^[A-Z]+\d+[a-z]?(?=_|$)", local_name(name))
        prefixed = sorted(
            f"{prefix}:{name.removeprefix(namespace)}"
            for prefix, namespaces in self._vocabulary.prefixes.items()
            for namespace in namespaces
            if name.startswith(namespace)
        )
        return [*codes, *prefixed, "/".join(name.split("/")[-2:])]

    def _context(self, name: str) -> str:
        context = "" if name in self._vocabulary.labels else context_of(name)
        return f" (in {context})" if context else ""


_LEXICONS: WeakKeyDictionary[Graph, Lexicon] = WeakKeyDictionary()


def lexicon_of(graph: Graph) -> Lexicon:
    """A graph's lexicon, which is made once."""
    if graph not in _LEXICONS:
        _LEXICONS[graph] = Lexicon(graph)
    return _LEXICONS[graph]


def _reading(frame: ClauseFrame) -> str:
    """What two frames share if a reader could not tell them apart."""
    return frame.attribute("{}")


def _kinds_of_objects(graph: Graph) -> dict[str, Objects]:
    """What properties lead to, where that decides their grammar: "rated PG", "that rated Fargo"."""
    kinds: dict[str, Objects] = {}
    for index, name in enumerate(graph.properties.text):
        if words_of(name, graph.vocabulary.labels.get(name)) in DESCRIBING:
            objects = graph.objects[graph.predicates == index]
            kinds[name] = "things" if np.isin(objects, graph.subjects).any() else "names"
    for table in (graph.bins, graph.values.drop_nulls("scale")):
        kinds |= dict.fromkeys(table["property"].unique(), "quantities")
    return kinds
