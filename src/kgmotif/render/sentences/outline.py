"""The outline of a sentence: which node's description tells which edge."""

from typing import NamedTuple

from kgmotif.data.graph import Graph
from kgmotif.data.levels import LEVEL_MARK
from kgmotif.data.texts import FIELDS, SPELLING_MARK
from kgmotif.mining.shape import Edge, Shape
from kgmotif.mining.unit_definition import UnitDefinition


class Mention(NamedTuple):
    """A node that is spoken of. Only its first mention describes it."""

    node: int
    is_first: bool


class Outline:
    """A pattern as a breadth-first tree from its first abstract node.

    Attributes:
        root: The node that the sentence is about.
        start_class: The class of the unit's start, if no other node may map to that start.
        order: The nodes, in the order in which they are reached.
        mentions: For each node, whom it mentions under each (property, whether it is the subject).
        are_distinct: Whether no two abstract nodes may be one, as in a mined pattern.
        letters: The name of each abstract node that a cycle leads back to.
    """

    def __init__(self, shape: Shape, graph: Graph, unit_definition: UnitDefinition | None) -> None:
        self.shape = shape
        names = graph.level_names
        self.nodes = [node._replace(label=names.get(node.term, node.label)) for node in shape.nodes]
        self.graph = graph
        self.root = next((index for index, node in enumerate(self.nodes) if node.abstract), 0)
        self.start_class: str | None = None
        if shape.has_start and self.nodes[self.root].abstract:
            self.start_class = self.nodes[self.root].term
        elif unit_definition and unit_definition.resolved_query.query.abstract_start:
            self.start_class = graph.schema.classes[unit_definition.resolved_query.start]
        self.are_distinct = unit_definition is not None
        self.order = [self.root]
        self.mentions: list[dict[tuple[str, bool], list[Mention]]] = [{} for _ in self.nodes]
        self.letters: dict[int, str] = {}
        self._joined = {(edge.source, edge.target) for edge in shape.edges}
        self._share_out(_facts_to_tell(shape, graph))

    def is_start(self, node: int) -> bool:
        """Whether the node is the unit's own start."""
        return self.shape.has_start and node == self.root

    def are_neighbours(self, one: int, other: int) -> bool:
        """Whether an edge joins two nodes, either way round."""
        return (one, other) in self._joined or (other, one) in self._joined

    def _share_out(self, edges: list[Edge]) -> None:
        """Give each edge to the one node whose description tells it."""
        touching: list[list[int]] = [[] for _ in self.nodes]
        for index, edge in enumerate(edges):
            touching[edge.source].append(index)
            touching[edge.target].append(index)
        seen = {self.root}
        told = set()
        for node in self.order:
            for index in touching[node]:
                if index in told:
                    continue
                source, predicate, target = edges[index]
                other = target if source == node else source
                is_first = other not in seen
                if is_first:
                    seen.add(other)
                    self.order.append(other)
                elif self.nodes[other].abstract:
                    if not self.nodes[node].abstract:
                        continue  # The other end can tell it without a letter.
                    self.letters.setdefault(other, letter(len(self.letters)))
                told.add(index)
                mentions = self.mentions[node].setdefault((predicate, source == node), [])
                mentions.append(Mention(other, is_first))


def letter(number: int) -> str:
    """A short name for a node.

    >>> letter(0), letter(25), letter(26)
    ('A', 'Z', 'A2')
    """
    n_rounds, place = divmod(number, 26)
    name = chr(ord("A") + place)
    return f"{name}{n_rounds + 1}" if n_rounds else name


def _facts_to_tell(shape: Shape, graph: Graph) -> list[Edge]:
    """The pattern's facts, without those that a subproperty's fact or a longer name implies."""
    facts = [edge for edge in shape.facts if not _is_part_of_another(edge, shape, graph)]
    broader = graph.vocabulary.broader
    if not broader:
        return facts
    # Each property has value nodes of its own, so values are compared by their labels.
    ends = [node.label if graph.is_value(node.term) else i for i, node in enumerate(shape.nodes)]
    implied = {
        (ends[target], name, ends[source]) if backwards else (ends[source], name, ends[target])
        for source, predicate, target in shape.facts
        for name, backwards in broader.get(predicate, [])
    }
    return [
        edge
        for edge in facts
        if (ends[edge.source], edge.predicate, ends[edge.target]) not in implied
    ]


def _is_part_of_another(edge: Edge, shape: Shape, graph: Graph) -> bool:
    """Whether it leads to a word of the pattern's pair, or to a level above another of its own."""
    is_word = edge.predicate in FIELDS
    if not (is_word or edge.predicate in graph.vocabulary.levels):
        return False
    term = shape.nodes[edge.target].term
    siblings = (other for other in shape.edges if other != edge and other[:2] == edge[:2])
    others = [shape.nodes[other.target].term for other in siblings]
    if is_word:
        words = {word for other in others for word in other.replace(SPELLING_MARK, " ").split()}
        return not words.isdisjoint(term.split(SPELLING_MARK))
    # A level with facts of its own is the way to them.
    is_leaf = all(other == edge or edge.target not in other[::2] for other in shape.edges)
    return is_leaf and any(other.startswith(term + LEVEL_MARK) for other in others)
