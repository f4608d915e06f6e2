"""Some nodes of an outline as a list, in which those that read the same are counted."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from kgmotif.errors import listed
from kgmotif.render.english import counted, plural_noun
from kgmotif.render.english.inflection import THING, singular_noun
from kgmotif.render.sentences.nouns import nouns_of, plural_of, singular_of
from kgmotif.render.sentences.outline import Mention, Outline

# A value of more words than this is a text, whose end must be marked.
_MOST_BARE_WORDS = 6


class NodeDescription(NamedTuple):
    """The words before a node's noun, and those after it."""

    before: str = ""
    after: str = ""


class _Anonymous(NamedTuple):
    """An abstract node without a letter, as it reads."""

    class_name: str
    description: NodeDescription
    role: str | None
    is_another: bool
    is_implied: bool


class NodeLists:
    """Names and lists an outline's nodes.

    Args:
        descriptions: What is said of each node. A node must have one before it is listed.
    """

    def __init__(self, outline: Outline, descriptions: Mapping[int, NodeDescription]) -> None:
        self._outline = outline
        self._nodes = outline.nodes
        self._graph = outline.graph
        self._descriptions = descriptions

    def name(self, node: int) -> str:
        """The name of a concrete node, or of an abstract one that has a letter."""
        term, label, abstract = self._nodes[node]
        if abstract:
            return f"{singular_of(term, self._graph)} {self._outline.letters[node]}"
        is_text = label.count(" ") >= _MOST_BARE_WORDS and self._graph.is_value(term)
        return f"“{label}”" if is_text else label

    def is_a(self, node: int, role: str | None) -> bool:
        """Whether the node is abstract, and the name of its class or one above it says the role."""
        term, _, abstract = self._nodes[node]
        if not (abstract and role):
            return False
        ending = f" {singular_noun(role)}"
        return any(f" {noun}".endswith(ending) for noun in nouns_of(term, self._graph))

    def of(
        self, mentions: list[Mention], role: str | None = None, *, is_class_said: bool = False
    ) -> str:
        """The mentioned nodes as a list.

        Args:
            role: What they are to the node that mentions them, as in "a track (a song ...)".
            is_class_said: Whether the words before have named their class, so "one" will do.
        """
        named = []
        alike: Counter[_Anonymous] = Counter()
        for node, is_first, is_implied in mentions:
            term, _, abstract = self._nodes[node]
            own_role = None if self.is_a(node, role) else role
            description = self._descriptions[node] if is_first else NodeDescription()
            if abstract and node not in self._outline.letters:
                is_another = self._outline.is_another(node)
                alike[_Anonymous(term, description, own_role, is_another, is_implied)] += 1
                continue
            name = self.name(node)
            if len(mentions) > 1 and re.search(r", | and ", name) and not name.startswith("“"):
                name = f"“{name}”"
            name = description.before + name + _bracketed(description.after)
            named.append(f"{own_role} {name}" if own_role else name)
        stated, implied = self._groups(alike, is_class_said)
        return " as well as ".join(filter(None, [listed(named + stated), listed(implied)]))

    def _groups(
        self, alike: Counter[_Anonymous], is_class_said: bool
    ) -> tuple[list[str], list[str]]:
        """The words for the groups that the pattern joins to a node, and for those it implies."""
        stated: list[str] = []
        implied: list[str] = []
        classes_met = set()
        # Those of which nothing is said come last: "a song (by Paul) and another song".
        for nodes in sorted(alike, key=lambda each: (each.is_implied, not each.description.after)):
            is_met = self._outline.are_distinct and nodes.class_name in classes_met
            classes_met.add(nodes.class_name)
            text = self._counted(nodes, alike[nodes], is_met, is_class_said)
            if self._outline.are_distinct and alike[nodes] > 1:
                text = f"at least {text}"
            (implied if nodes.is_implied else stated).append(text)
        return stated, implied

    def _counted(self, nodes: _Anonymous, number: int, is_met: bool, is_class_said: bool) -> str:
        """Such as "2 songs (each by Paul)". `is_met` says that the list had their class before."""
        before, after = nodes.description
        singular = before + singular_of(nodes.class_name, self._graph)
        several = before + plural_of(nodes.class_name, self._graph)
        if after and number > 1:
            after = _said_of_each(after)
        is_further = nodes.is_another or is_met
        if is_class_said and not (before or is_further):
            return ("one" if number == 1 else str(number)) + _bracketed(after)
        if not nodes.role:
            return counted(number, singular, several, further=is_further) + _bracketed(after)
        if number == 1:
            what = counted(1, singular, several, further=nodes.is_another)
        else:
            what = f"other {several}" if nodes.is_another else several
        if after and singular == THING and not nodes.is_another:
            what = after
        elif after:
            what += f" {after}" if number == 1 else f", {after}"
        roles = counted(number, singular_noun(nodes.role), plural_noun(nodes.role), further=is_met)
        return roles + _bracketed(what)


def _said_of_each(description: str) -> str:
    first, _, rest = description.partition(" ")
    if first == "who":
        return f"each of whom {rest}"
    if first == "that":
        return (
            f"each of which {rest}" if re.match("(is|has|was) ", rest) else f"each one that {rest}"
        )
    return f"each {description}"


def _bracketed(text: str) -> str:
    return f" ({text})" if text else ""
