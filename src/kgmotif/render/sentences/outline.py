"""The outline of a sentence: which node's description tells which edge."""

from collections import deque
from typing import NamedTuple

from kgmotif.data.graph import Graph
from kgmotif.data.levels import LEVEL_MARK
from kgmotif.data.texts import FIELDS, SPELLING_MARK
from kgmotif.mining.generalisations import Generalisation
from kgmotif.mining.shape import Edge, Node, Shape
from kgmotif.mining.unit_definition import UnitDefinition
from kgmotif.render.names import name_of
from kgmotif.render.sentences.anchoring import AnchoredShape, anchored


class Mention(NamedTuple):
    """A node that is spoken of.

    Attributes:
        is_first: Only a node's first mention describes it.
        is_implied: Whether the pattern lacks the edge to it, though every unit must have that.
    """

    node: int
    is_first: bool
    is_implied: bool = False


class Outline:
    """A pattern as a breadth-first tree from its first abstract node.

    Attributes:
        shape: The pattern. A mined one is anchored at the unit's start, even if it lacks that.
        nodes: Its nodes, with their names as labels.
        root: The node that the sentence is about.
        start_class: The class of the unit's start, if no other node may map to that start.
        order: The nodes, each before those that its description takes in.
        mentions: For each node, whom it mentions under each (property, whether it is the subject).
        generalised: For each node, the facts that it has in general, such as "some year".
        parents: For each node but the root, the node that first mentions it.
        loose: The nodes of which the root says only that they are on its paths.
        are_distinct: Whether no two abstract nodes may be one, as in a mined pattern.
        letters: The name of each abstract node that a cycle leads back to.
    """

    def __init__(self, shape: Shape, graph: Graph, unit_definition: UnitDefinition | None) -> None:
        whole = anchored(shape, unit_definition) if unit_definition else AnchoredShape(shape)
        self.shape = whole.shape
        self.graph = graph
        self.nodes = [_named(node, graph) for node in self.shape.nodes]
        self.root = next((index for index, node in enumerate(self.nodes) if node.abstract), 0)
        self.start_class: str | None = None
        is_start_apart = not unit_definition or unit_definition.resolved_query.query.abstract_start
        if self.shape.has_start and self.nodes[self.root].abstract and is_start_apart:
            self.start_class = self.nodes[self.root].term
        self.are_distinct = unit_definition is not None
        self.order: list[int] = []
        self.mentions: list[dict[tuple[str, bool], list[Mention]]] = [{} for _ in self.nodes]
        self.loose = [Mention(node, is_first=True) for node in whole.loose]
        self.parents = dict.fromkeys(whole.loose, self.root)
        self.letters: dict[int, str] = {}
        self._joined = {edge.ends for edge in self.shape.edges}
        self.generalised: list[list[Generalisation]] = [[] for _ in self.nodes]
        facts = _facts_to_tell(self.shape, graph)
        if unit_definition:
            facts = [edge for edge in facts if not self._take_generalised(edge, unit_definition)]
        self._share_out(facts, whole.implied)

    def is_start(self, node: int) -> bool:
        """Whether the node is the unit's own start."""
        return self.shape.has_start and node == self.root

    def are_neighbours(self, one: int, other: int) -> bool:
        """Whether an edge joins two nodes, either way round."""
        return (one, other) in self._joined or (other, one) in self._joined

    def is_another(self, node: int) -> bool:
        """Whether a node is called "another", since it differs from one of its class above it."""
        term = self.nodes[node].term
        return term == self.start_class or (self.are_distinct and bool(self.alike_above(node)))

    def alike_above(self, node: int) -> list[int]:
        """The nodes of a node's class whose descriptions it lies within, other than the root."""
        above = []
        ancestor = self.parents.get(node, self.root)
        while ancestor != self.root:
            if self.nodes[ancestor] == self.nodes[node]:
                above.append(ancestor)
            ancestor = self.parents[ancestor]
        return above

    def _take_generalised(self, edge: Edge, unit_definition: UnitDefinition) -> bool:
        """If an edge leads to a generalisation's leaf, file it under its node and return True."""
        for node, leaf in ((edge.source, edge.target), (edge.target, edge.source)):
            if general := unit_definition.generalisation_of(self.nodes[leaf]):
                self.generalised[node].append(general)
                return True
        return False

    def _share_out(self, edges: list[Edge], implied: frozenset[Edge]) -> None:
        """Give each edge to the one node whose description tells it.

        Abstract nodes go first, since they can refer to a concrete one without a letter.
        """
        touching: list[list[int]] = [[] for _ in self.nodes]
        for index, edge in enumerate(edges):
            touching[edge.source].append(index)
            touching[edge.target].append(index)
        abstract = deque([self.root, *(mention.node for mention in self.loose)])
        concrete: deque[int] = deque()
        seen = set(abstract)
        told = set()
        while abstract or concrete:
            node = (abstract or concrete).popleft()
            self.order.append(node)
            for index in touching[node]:
                if index in told:
                    continue
                source, predicate, target = edges[index]
                other = target if source == node else source
                is_first = other not in seen
                if is_first:
                    seen.add(other)
                    self.parents[other] = node
                    (abstract if self.nodes[other].abstract else concrete).append(other)
                elif self.nodes[other].abstract:
                    self.letters.setdefault(other, letter(len(self.letters)))
                told.add(index)
                mentions = self.mentions[node].setdefault((predicate, source == node), [])
                mentions.append(Mention(other, is_first, edges[index] in implied))


def _named(node: Node, graph: Graph) -> Node:
    if node.abstract:
        return node
    name = graph.level_names.get(node.term) or name_of(node.term, node.label, graph)
    return node if name == node.label else node._replace(label=name)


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
    others = [
        shape.nodes[target].term
        for source, predicate, target in shape.edges
        if source == edge.source and predicate == edge.predicate and target != edge.target
    ]
    if is_word:
        words = {word for other in others for word in other.replace(SPELLING_MARK, " ").split()}
        return not words.isdisjoint(term.split(SPELLING_MARK))
    # A level with facts of its own is the way to them.
    is_leaf = all(other == edge or edge.target not in other.ends for other in shape.edges)
    return is_leaf and any(other.startswith(term + LEVEL_MARK) for other in others)
