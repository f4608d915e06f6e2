"""The words for each node of an outline.

The graph's own phrases are used where it has them. Otherwise the words are guessed from names.
"""

from collections.abc import Set

import numpy as np

from kgmotif.arrays import Bool
from kgmotif.data.texts import PHRASES
from kgmotif.errors import listed
from kgmotif.mining.generalisations import Generalisation
from kgmotif.render.english import ClauseFrame, counted, plural_noun
from kgmotif.render.english.inflection import THING
from kgmotif.render.english.words import PREPOSITIONS
from kgmotif.render.sentences.generalised import far_end_of
from kgmotif.render.sentences.lexicon import lexicon_of
from kgmotif.render.sentences.lists import NodeDescription, NodeLists
from kgmotif.render.sentences.nouns import plural_of, pronoun_of, singular_of
from kgmotif.render.sentences.outline import Mention, Outline

# A phrase that ends so stands before the noun, as in "Crime films".
_NOUN = "{noun}"
_WITH = "with {}"
_UNDESCRIBED = NodeDescription()


class Clauses:
    """The descriptions of an outline's nodes. Each takes in those of the nodes below it.

    Args:
        unnamed: The classes that stand for blank nodes only.
    """

    def __init__(self, outline: Outline, unnamed: Set[str]) -> None:
        self._outline = outline
        self._nodes = outline.nodes
        self._graph = outline.graph
        self._lexicon = lexicon_of(outline.graph)
        self._unnamed = unnamed
        self._descriptions: dict[int, NodeDescription] = {}
        self._lists = NodeLists(outline, self._descriptions)
        for node in reversed(outline.order):
            self._descriptions[node] = self._describe(node)

    def of_units(self, exceptions: str = "") -> str:
        """The pattern as said of many units. `exceptions` follow their noun."""
        root = self._outline.root
        before, after = self._descriptions[root]
        if not self._nodes[root].abstract:
            return f"{self._lists.name(root)} {after}".rstrip()
        class_name = self._nodes[root].term
        units = plural_of(class_name, self._graph) + exceptions
        if root in self._outline.letters:
            units += f" (each called {self._lists.name(root)})"
        if self._outline.loose:
            after = f"whose paths hold {self._lists.of(self._outline.loose)}"
        if self._lexicon.is_property(class_name) and singular_of(class_name, self._graph) == THING:
            # The noun does not say that the units are the objects of a property.
            who = self._lexicon.frame(class_name, forward=False).attribute("something")
            after = f"{who}, {after}".removesuffix(", ")
        return f"{before}{units} {after}".rstrip()

    def _describe(self, node: int) -> NodeDescription:
        is_abstract = self._nodes[node].abstract
        if not (is_abstract or self._outline.mentions[node]):
            return _UNDESCRIBED
        classes = self._outline.shape.classes_of(node) if is_abstract else []
        is_unnamed = not self._unnamed.isdisjoint(classes) and not self._outline.is_start(node)
        before = "unnamed " if is_unnamed else ""
        clauses = [self._further_class(node, name) for name in classes[1:]]
        last_clauses = []
        for (predicate, is_subject), mentions in self._outline.mentions[node].items():
            if all(mention.is_implied for mention in mentions):
                last_clauses.append(self._among(node, predicate, is_subject, mentions))
                continue
            phrases = PHRASES if predicate in PHRASES else self._graph.vocabulary.phrases
            phrase = phrases.get(predicate, "") if is_subject else ""
            is_adjective = phrase.endswith(_NOUN)
            if phrase and self._are_bare_names(mentions) and (is_abstract or not is_adjective):
                names = [self._lists.name(mention.node) for mention in mentions]
                filled = _filled(phrase.removesuffix(_NOUN), names)
                if is_adjective:
                    before += filled
                else:
                    clauses.append(filled)
            elif _takes_any_words(phrase):
                clauses.append(phrase.removesuffix("{}") + self._lists.of(mentions))
            else:
                clause = self._guessed(node, predicate, is_subject, mentions)
                clauses.append(clause + self._note(node, predicate, is_subject))
        clauses += [self._general(node, general) for general in self._outline.generalised[node]]
        return NodeDescription(before, _joined(clauses, last_clauses))

    def _are_bare_names(self, mentions: list[Mention]) -> bool:
        """Whether all these nodes are concrete, with nothing more to be said of them."""
        return not any(
            self._nodes[mention.node].abstract or self._outline.mentions[mention.node]
            for mention in mentions
        )

    def _further_class(self, node: int, class_name: str) -> str:
        several = plural_of(class_name, self._graph)
        if self._is_plural(node):
            return f"{self._pronoun(node)} are also {several}"
        one = counted(1, singular_of(class_name, self._graph), several)
        return f"{self._pronoun(node)} is also {one}"

    def _guessed(self, node: int, predicate: str, is_subject: bool, others: list[Mention]) -> str:
        """The clause for a node's edges with one property, in words guessed from its name."""
        first = others[0].node
        if is_subject and len(others) == 1 and (flag := self._flag(predicate, first)):
            return self._attribute(node, flag, "")
        if not is_subject and self._is_shared(node, predicate):
            return f"shared with {self._lists.of(others)}"
        frame = self._frame(node, predicate, is_subject, first)
        if frame.role and any(self._nodes[mention.node].abstract for mention in others):
            return self._attribute(node, frame.without_role(), self._lists.of(others, frame.role))
        names = self._lists.of(others)
        if len(others) > 1 and frame.role:
            frame = frame._replace(role=plural_noun(frame.role))
        elif len(others) > 1 and frame.is_inverted:
            names = f"each of {names}"
        return self._attribute(node, frame, names)

    def _general(self, node: int, general: Generalisation) -> str:
        """The clause for a generalised fact, such as "with some year"."""
        frame = self._lexicon.frame(general.predicate, forward=general.forward)
        phrase = self._graph.vocabulary.phrases.get(general.predicate, "")
        if general.forward and _takes_any_words(phrase):
            frame = ClauseFrame(f"is {phrase}", f"are {phrase}", phrase)
        clause = self._attribute(node, *far_end_of(general, frame, self._graph))
        return clause + self._note(node, general.predicate, general.forward)

    def _among(self, node: int, predicate: str, is_subject: bool, others: list[Mention]) -> str:
        """Such as "whose tracks include 2 songs", for the edges that the pattern only implies."""
        frame = self._frame(node, predicate, is_subject, others[0].node)
        note = self._note(node, predicate, is_subject)
        classes = {self._nodes[mention.node].term for mention in others}
        of_class = plural_of(classes.pop(), self._graph) if len(classes) == 1 else None
        several = plural_noun(frame.role) if frame.role else of_class or "things"
        names = self._lists.of(others, is_class_said=several == of_class)
        if frame.modifier == _WITH:
            return f"whose {several}{note} include {names}"
        if frame.is_inverted:
            several = f"each of some {several}"
        return f"{self._attribute(node, frame.without_role(), several)}{note}, including {names}"

    def _is_shared(self, node: int, predicate: str) -> bool:
        """Whether a node was just called something's genre, say, so that others can share it."""
        parent = self._outline.parents.get(node)
        if parent is None or self._lexicon.frame(predicate).modifier != _WITH:
            return False
        objects = self._outline.mentions[parent].get((predicate, True), [])
        return any(mention.node == node and mention.is_first for mention in objects)

    def _flag(self, predicate: str, value: int) -> ClauseFrame | None:
        """Such as "without roof", where a name such as `hasRoof` leads to true or false."""
        wording = self._lexicon.wording(predicate)
        flags = {"true": wording.if_true, "false": wording.if_false}
        return None if self._nodes[value].abstract else flags.get(self._lists.name(value).lower())

    def _frame(self, node: int, predicate: str, is_subject: bool, other: int) -> ClauseFrame:
        forward = self._lexicon.frame(predicate)
        frame = forward if is_subject else self._lexicon.frame(predicate, forward=False)
        if not forward.role or forward.modifier == _WITH:
            return frame
        subject, object_ = (node, other) if is_subject else (other, node)
        if self._lists.is_a(object_, forward.role):
            return frame.without_words(f" as {forward.role}")
        is_preposition = (forward.modifier or "").removesuffix(" {}") in PREPOSITIONS
        is_the_subjects = self._nodes[object_].abstract and self._lists.is_a(subject, forward.role)
        if is_preposition and is_the_subjects:
            # In "a bond inBond an atom" the noun is the subject's, so the atom is in the bond.
            return ClauseFrame("has {}", "have {}", _WITH) if is_subject else forward.without_role()
        return frame

    def _attribute(self, node: int, frame: ClauseFrame, other: str) -> str:
        if frame.modifier:
            return frame.attribute(other)
        return frame.attribute(other, plural=self._is_plural(node), pronoun=self._pronoun(node))

    def _note(self, node: int, predicate: str, is_subject: bool) -> str:
        """The property's id, if another that reads the same could be meant here."""
        namesakes = self._lexicon.namesakes(predicate)
        if not (namesakes and self._outline.are_distinct):
            return ""
        kinds = self._kinds_of(node)
        for index in self._graph.properties.find_each(namesakes).tolist():
            if (kinds & self._graph.schema.kinds_at(index, as_object=not is_subject)).any():
                return self._lexicon.note(predicate)
        return ""

    def _kinds_of(self, node: int) -> Bool:
        """The kinds of node that a node's noun or name allows."""
        term, _, abstract = self._nodes[node]
        schema = self._graph.schema
        if abstract:
            return schema.kinds_in(*schema.classes.find_each([term]).tolist())
        kind = schema.kinds[self._graph.nodes.find_each([term])[0]]
        return np.asarray(np.arange(len(schema.typed)) == kind)

    def _is_plural(self, node: int) -> bool:
        return self._outline.is_start(node) and self._nodes[node].abstract

    def _pronoun(self, node: int) -> str:
        term, _, abstract = self._nodes[node]
        if abstract:
            return pronoun_of(term, self._graph)
        index = self._graph.nodes.find_each([term])[0]
        if index < 0:
            return "that"
        schema = self._graph.schema
        classes = schema.classes.each(schema.direct.row(schema.kinds[index]))
        return "who" if any(pronoun_of(name, self._graph) == "who" for name in classes) else "that"


def _joined(clauses: list[str], last_clauses: list[str]) -> str:
    """A node's clauses. "And" keeps a pronoun from seeming to be about the name before it."""
    relatives = [clause for clause in clauses if clause.startswith(("that ", "who "))]
    in_order = relatives + [clause for clause in clauses if clause not in relatives] + last_clauses
    for place, clause in enumerate(in_order[1:], 1):
        if clause.startswith(("that ", "who ", "whose ")):
            in_order[place] = f"and {clause}"
    return ", ".join(in_order)


def _takes_any_words(phrase: str) -> bool:
    """Whether more than a name can fill a phrase: "directed by {}", but not "from the {}"."""
    return phrase.endswith(" {}") and not phrase.endswith((" the {}", " a {}"))


def _filled(phrase: str, names: list[str]) -> str:
    """A phrase with the names in its slot. Each gets its own quotation marks, if there are any."""
    slot = "“{}”" if "“{}”" in phrase else "{}"
    return phrase.replace(slot, listed(slot.replace("{}", name) for name in names))
