"""A rule as a sentence: "People whose spouse is a citizen of X are citizens of X"."""

from collections.abc import Sequence

from kgmotif.data.graph import Graph
from kgmotif.data.schema import THING
from kgmotif.data.terms import TYPE
from kgmotif.mining.rules.terms import Chain, Hop
from kgmotif.mining.shape import Node
from kgmotif.render.english import ClauseFrame, counted
from kgmotif.render.english.inflection import singular_noun
from kgmotif.render.names import name_of
from kgmotif.render.sentences.lexicon import lexicon_of
from kgmotif.render.sentences.nouns import plural_of, pronoun_of, singular_of
from kgmotif.render.sentences.sentence import as_sentence

_END = "X"


def sentence_of_rule(chain: Chain, graph: Graph) -> str:
    """A rule's condition and its conclusion."""
    return f"{condition_of(chain, graph)} {conclusion_of(chain.head, graph)}"


def condition_of(chain: Chain, graph: Graph) -> str:
    """The units that a rule is about, such as "People whose spouse is a citizen of X"."""
    text = plural_of(chain.unit.term, graph)
    if chain.usual_class:
        text = f"{plural_of(chain.usual_class, graph)} and others"
    if chain.path:
        words = _Path(graph, has_named_end=chain.head.node.abstract)
        text += f" {words.attribute(chain.unit, chain.path, plural=True)}"
    return as_sentence(text)


def conclusion_of(head: Hop, graph: Graph, *, plural: bool = True) -> str:
    """What a hop says of the nodes that it starts from, such as "are citizens of X"."""
    if head.predicate == TYPE and head.is_forward:
        name = head.node.term
        return f"are {plural_of(name, graph)}" if plural else f"is {_one(name, graph)}"
    return _Path(graph, has_named_end=True).predicate([head], plural=plural)


def sentence_of_fact(subject: Node, hop: Hop, graph: Graph) -> str:
    """One fact, such as "Ann is a citizen of France"."""
    name = name_of(subject.term, subject.label, graph)
    return f"{name} {conclusion_of(hop, graph, plural=False)}"


def figures_of(support: int, count: int) -> str:
    """A rule's confidence and count. Only a rule with no exception reads 100%.

    >>> figures_of(987, 1204), figures_of(999, 1000), figures_of(1, 1000)
    ('82%, of 1,204', '99%, of 1,000', 'under 1%, of 1,000')
    """
    percent = 100 if support >= count else min(round(100 * support / count), 99)
    return f"{percent or 'under 1'}%, of {count:,}"


class _Path:
    """The words for the hops of a path, whose last node may be called X."""

    def __init__(self, graph: Graph, *, has_named_end: bool) -> None:
        self._graph = graph
        self._has_named_end = has_named_end

    def attribute(self, node: Node, hops: Sequence[Hop], *, plural: bool) -> str:
        """The words that follow the noun of the node from which the hops start."""
        roles: list[str] = []
        for hop in hops[:-1]:
            frame = self._frame(hop)
            if not frame.role or frame.plural != "have {}":
                break
            roles.append(frame.role + self._note(hop))
        if roles:
            owner = "'s ".join(roles)
            return f"whose {owner} {self.predicate(hops[len(roles) :], plural=False)}"
        frame, other = self._parts(hops)
        return frame.attribute(other, plural=plural, pronoun=pronoun_of(node.term, self._graph))

    def predicate(self, hops: Sequence[Hop], *, plural: bool) -> str:
        """The words that state the hops of the node from which they start."""
        frame, other = self._parts(hops)
        return frame.predicate(other, plural=plural)

    def _parts(self, hops: Sequence[Hop]) -> tuple[ClauseFrame, str]:
        """The first hop's frame, and the words for all that it leads to."""
        hop = hops[0]
        node = hop.node
        frame = self._frame(hop)
        if not node.abstract:
            return frame, name_of(node.term, node.label, self._graph) + self._note(hop)
        if len(hops) == 1 and self._has_named_end:
            return frame, _END + self._note(hop)
        role = frame.role and singular_noun(frame.role)
        other = counted(1, role, role) if role else _one(node.term, self._graph)
        other += self._note(hop)
        if len(hops) > 1:
            other += f" {self.attribute(node, hops[1:], plural=False)}"
        return frame.without_role(), other

    def _frame(self, hop: Hop) -> ClauseFrame:
        return lexicon_of(self._graph).frame(hop.predicate, forward=hop.is_forward)

    def _note(self, hop: Hop) -> str:
        return lexicon_of(self._graph).note(hop.predicate)


def _one(class_name: str, graph: Graph) -> str:
    if class_name == THING:
        return "something"
    return counted(1, singular_of(class_name, graph), plural_of(class_name, graph))
