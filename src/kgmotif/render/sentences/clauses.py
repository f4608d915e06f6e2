"""The words for each node of an outline.

The graph's own phrases are used where it has them. Otherwise the words are guessed from names.
"""

from collections import Counter
from collections.abc import Set
from typing import NamedTuple

from kgmotif.data.texts import PHRASES
from kgmotif.errors import listed
from kgmotif.render.english import PropertyWording, counted, wording_of
from kgmotif.render.sentences.nouns import plural_of, singular_of
from kgmotif.render.sentences.outline import Mention, Outline
from kgmotif.text import plural

# A phrase that ends so stands before the noun, as in "Crime films".
_NOUN = "{noun}"


class _Description(NamedTuple):
    """The words before a node's noun, and those after it."""

    before: str = ""
    after: str = ""


class _Anonymous(NamedTuple):
    """An abstract node without a letter, as it reads. Those that read the same are counted."""

    class_name: str
    description: _Description
    role: str | None


class Clauses:
    """The descriptions of an outline's nodes. Each takes in those of the nodes below it.

    Args:
        unnamed: The classes that stand for blank nodes only.
    """

    def __init__(self, outline: Outline, unnamed: Set[str]) -> None:
        self._outline = outline
        self._nodes = outline.nodes
        self._graph = outline.graph
        self._unnamed = unnamed
        self._descriptions: dict[int, _Description] = {}
        for node in reversed(outline.order):
            self._descriptions[node] = self._describe(node)

    def of_units(self, exceptions: str = "") -> str:
        """The pattern as said of many units. `exceptions` follow their noun."""
        root = self._outline.root
        before, after = self._descriptions[root]
        if not self._nodes[root].abstract:
            return f"{self._name(root)} {after}".rstrip()
        units = plural_of(self._nodes[root].term, self._graph) + exceptions
        if root in self._outline.letters:
            units += f" (each called {self._name(root)})"
        return f"{before}{units} {after}".rstrip()

    def of_one_structure(self) -> str:
        """The pattern as one thing within a unit."""
        return self._listed([Mention(self._outline.root, is_first=True)])

    def _name(self, node: int) -> str:
        term, label, abstract = self._nodes[node]
        if abstract:
            return f"{singular_of(term, self._graph)} {self._outline.letters[node]}"
        return label

    def _describe(self, node: int) -> _Description:
        is_abstract = self._nodes[node].abstract
        classes = self._outline.shape.classes_of(node) if is_abstract else []
        is_unnamed = not self._unnamed.isdisjoint(classes) and not self._outline.is_start(node)
        before = "unnamed " if is_unnamed else ""
        clauses = [self._further_class(node, name) for name in classes[1:]]
        for (predicate, is_subject), mentions in self._outline.mentions[node].items():
            phrases = PHRASES if predicate in PHRASES else self._graph.vocabulary.phrases
            phrase = phrases.get(predicate, "") if is_subject else ""
            is_adjective = phrase.endswith(_NOUN)
            if phrase and self._are_bare_names(mentions) and (is_abstract or not is_adjective):
                names = [self._name(mention.node) for mention in mentions]
                filled = _filled(phrase.removesuffix(_NOUN), names)
                if is_adjective:
                    before += filled
                else:
                    clauses.append(filled)
            elif phrase.endswith(" {}") and not phrase.endswith((" the {}", " a {}")):
                clauses.append(phrase.removesuffix("{}") + self._listed(mentions))
            else:
                wording = wording_of(self._graph.vocabulary.labels.get(predicate, predicate))
                guess = self._clause_of_subject if is_subject else self._clause_of_object
                clauses.append(guess(node, wording, mentions))
        return _Description(before, ", ".join(clauses))

    def _are_bare_names(self, mentions: list[Mention]) -> bool:
        """Whether all these nodes are concrete, with nothing more to be said of them."""
        return not any(
            self._nodes[mention.node].abstract or self._outline.mentions[mention.node]
            for mention in mentions
        )

    def _further_class(self, node: int, class_name: str) -> str:
        several = plural_of(class_name, self._graph)
        if self._outline.is_start(node):
            return f"that are also {several}"
        return f"that is also {counted(1, singular_of(class_name, self._graph), several)}"

    def _clause_of_subject(
        self, node: int, wording: PropertyWording, objects: list[Mention]
    ) -> str:
        first = objects[0].node
        if self._noun_is_the_subjects(wording, node, first):
            return f"with {self._listed(objects)}"
        if wording.noun and any(self._nodes[mention.node].abstract for mention in objects):
            return f"{wording.preposition} {self._listed(objects, wording.noun)}"
        if wording.denied and len(objects) == 1 and self._name(first) in ("true", "false"):
            return wording.forward if self._name(first) == "true" else wording.denied
        clause = f"{wording.forward} {self._listed(objects)}"
        # "Films released 1996", but "events that created a work".
        is_active = wording.forward == wording.backward and self._nodes[first].abstract
        return f"that {clause}" if is_active else clause

    def _clause_of_object(
        self, node: int, wording: PropertyWording, subjects: list[Mention]
    ) -> str:
        names = self._listed(subjects)
        if self._noun_is_the_subjects(wording, subjects[0].node, node):
            return f"{wording.preposition} {names}"
        if wording.noun:
            is_plural = self._outline.is_start(node) and self._nodes[node].abstract
            verb = "are" if is_plural else "is"
            return f"that {verb} the {wording.noun} of {names}"
        if len(subjects) > 1:
            names = f"each of {names}"
        return f"that {names} {wording.backward}"

    def _noun_is_the_subjects(self, wording: PropertyWording, subject: int, object_: int) -> bool:
        """In "a bond inBond an atom" the noun is the subject's, so the atom is in the bond."""
        return (
            wording.preposition != "with"
            and self._nodes[object_].abstract
            and self._is_a(subject, wording.noun)
            and not self._is_a(object_, wording.noun)
        )

    def _is_a(self, node: int, noun: str | None) -> bool:
        """Whether the node is abstract, and its class or one above it has that name."""
        term, _, abstract = self._nodes[node]
        if not (abstract and noun):
            return False
        schema = self._graph.schema
        index = schema.classes.find_each([term])[0]
        above = schema.classes.each(schema.ancestors.row(index)) if index >= 0 else ()
        return any(singular_of(name, self._graph) == noun for name in (term, *above))

    def _listed(self, mentions: list[Mention], role: str | None = None) -> str:
        """The mentioned nodes as a list. With a `role`, as "a track (a song ...)"."""
        parts = []
        alike: Counter[_Anonymous] = Counter()
        for node, is_first in mentions:
            own_role = None if self._is_a(node, role) else role
            description = self._descriptions[node] if is_first else _Description()
            if self._nodes[node].abstract and node not in self._outline.letters:
                alike[_Anonymous(self._nodes[node].term, description, own_role)] += 1
            else:
                name = description.before + self._name(node) + _bracketed(description.after)
                parts.append(f"{own_role} {name}" if own_role else name)
        classes_met = set()
        for nodes, number in alike.items():
            is_met = self._outline.are_distinct and nodes.class_name in classes_met
            parts.append(self._counted(nodes, number, is_met=is_met))
            classes_met.add(nodes.class_name)
        return listed(parts)

    def _counted(self, nodes: _Anonymous, number: int, *, is_met: bool) -> str:
        """Such as "2 songs (each by Paul)". `is_met` says that the list had their class before."""
        before, after = nodes.description
        singular = before + singular_of(nodes.class_name, self._graph)
        several = before + plural_of(nodes.class_name, self._graph)
        is_like_start = nodes.class_name == self._outline.start_class
        if after and number > 1:
            after = f"each one {after}" if after.startswith("that ") else f"each {after}"
        if not nodes.role:
            nouns = counted(number, singular, several, further=is_like_start or is_met)
            return nouns + _bracketed(after)
        if number == 1:
            what = counted(1, singular, several, further=is_like_start)
        else:
            what = f"other {several}" if is_like_start else several
        if after:
            what += f" {after}" if number == 1 else f", {after}"
        return counted(number, nodes.role, plural(nodes.role), further=is_met) + _bracketed(what)


def _filled(phrase: str, names: list[str]) -> str:
    """A phrase with the names in its slot. Each gets its own quotation marks, if there are any."""
    slot = "“{}”" if "“{}”" in phrase else "{}"
    return phrase.replace(slot, listed(slot.replace("{}", name) for name in names))


def _bracketed(text: str) -> str:
    return f" ({text})" if text else ""
