"""A pattern as a sentence.

The sentence follows a breadth-first tree from the first abstract node, and what is said of a
deeper node stands in brackets. An edge that closes a cycle refers back to a concrete node by its
label and to an abstract one by a letter. Siblings that read the same are counted.

A sentence says all that its count asks for: that a structure lies elsewhere in the unit, that a
part must lie on the unit's paths, and that two nodes must differ.
"""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

from kgmotif.data.graph import Graph
from kgmotif.errors import listed
from kgmotif.mining.paths import ANY_CLASS
from kgmotif.mining.shape import Edge, Shape
from kgmotif.mining.unit_definition import UnitDefinition
from kgmotif.render.english import Relation, counted, noun_of, relation_of
from kgmotif.text import plural

_NOUN = "{noun}"


def sentence_of(shape: Shape, graph: Graph, unit_definition: UnitDefinition | None = None) -> str:
    """Such as "Crime films directed by Joel Coen"."""
    text = phrase_of(shape, graph, unit_definition)
    return text[:1].upper() + text[1:]


def phrase_of(shape: Shape, graph: Graph, unit_definition: UnitDefinition | None = None) -> str:
    """The same, for the middle of a sentence."""
    if graph.collection is not None:
        return _structure_of(shape)
    sentence = _Sentence(shape, graph, unit_definition)
    if unit_definition is None:
        return sentence.text()
    if shape.has_start:
        text = sentence.text() + _condition_on_paths(shape, unit_definition)
    else:
        start = graph.schema.classes[unit_definition.resolved_query.start]
        units = plural_of(start, graph) + sentence.exceptions()
        text = f"{units} whose paths hold {sentence.structure()}"
    return f"{text}, no two the same" if sentence.may_confuse() else text


def _condition_on_paths(shape: Shape, unit_definition: UnitDefinition) -> str:
    """What the count asks for beyond the pattern's own facts."""
    in_doubt = {edge.predicate for edge in unit_definition.edges_in_doubt(shape)}
    if not in_doubt:
        return ""
    resolved_query = unit_definition.resolved_query
    graph = resolved_query.graph
    ends = {
        path.steps[-1].reaches
        for path in resolved_query.paths
        if resolved_query.query.all_edges
        or any(graph.properties[s.property] in in_doubt for s in path.steps)
    }

    def nouns(classes: Iterable[int]) -> str:
        return listed([plural_of(graph.schema.classes[index], graph) for index in classes], "or")

    text = ", on their paths"
    if ANY_CLASS not in ends:
        text += f" to {nouns(sorted(ends))}"
    if resolved_query.excluded_classes:
        text += f" that avoid {nouns(resolved_query.excluded_classes)}"
    return text


def _structure_of(shape: Shape) -> str:
    """A collection's labels are mere codes, so its vertices and edges are just listed by label."""
    vertices: dict[str, list[str]] = {}
    edges: dict[str, list[str]] = {}
    for index, node in enumerate(shape.nodes):
        vertices.setdefault(node.label, []).append(_letter(index))
    for source, label, target in shape.edges:
        edges.setdefault(label, []).append("-".join(map(_letter, sorted((source, target)))))
    both = (
        listed(f"{', '.join(names)} (label {label})" for label, names in groups.items())
        for groups in (vertices, edges)
    )
    return "graphs with vertices {}; edges {}".format(*both)


def plural_of(class_name: str, graph: Graph) -> str:
    """The word for several members of a class, such as "films"."""
    return graph.vocabulary.plurals.get(class_name) or plural(_noun_of(class_name, graph))


def _noun_of(class_name: str, graph: Graph) -> str:
    return noun_of(graph.vocabulary.labels.get(class_name, class_name))


def _singular_of(class_name: str, graph: Graph) -> str:
    noun, several = _noun_of(class_name, graph), plural_of(class_name, graph)
    plain = several.endswith("s") and not several.endswith("ies")
    return several[:-1] if plain and several != plural(noun) else noun


class _Mention(NamedTuple):
    """A node that is spoken of. Only its first mention describes it."""

    node: int
    first: bool


class _Sentence:
    def __init__(self, shape: Shape, graph: Graph, unit_definition: UnitDefinition | None) -> None:
        self.shape = shape
        self.nodes = shape.nodes
        self.graph = graph
        self.unit_definition = unit_definition
        self._joined = {(edge.source, edge.target) for edge in shape.edges}
        self.root = next((index for index, node in enumerate(self.nodes) if node.abstract), 0)
        self.unnamed = unit_definition.labelling.unnamed if unit_definition else frozenset()
        # The class of the unit's start, if no other node may map to it.
        self.start: str | None = None
        if shape.has_start and self.nodes[self.root].abstract:
            self.start = self.nodes[self.root].term
        elif unit_definition and unit_definition.resolved_query.query.abstract_start:
            self.start = graph.schema.classes[unit_definition.resolved_query.start]
        self.letters: dict[int, str] = {}
        # For each node, whom it mentions under each (property, whether it is the subject).
        self.said: list[dict[tuple[str, bool], list[_Mention]]] = [{} for _ in self.nodes]
        self.order = [self.root]
        self._share_out(_facts_to_tell(shape, graph))
        self.descriptions: dict[int, tuple[str, str]] = {}

    def _share_out(self, edges: list[Edge]) -> None:
        """Give each edge to the one node whose description tells it."""
        touching: list[list[int]] = [[] for _ in self.nodes]
        for index, edge in enumerate(edges):
            touching[edge.source].append(index)
            touching[edge.target].append(index)
        seen, told = {self.root}, set()
        for node in self.order:
            for index in touching[node]:
                if index in told:
                    continue
                source, predicate, target = edges[index]
                other = target if source == node else source
                first = other not in seen
                if first:
                    seen.add(other)
                    self.order.append(other)
                elif self.nodes[other].abstract:
                    if not self.nodes[node].abstract:
                        continue  # The other end can tell it without a letter.
                    self.letters.setdefault(other, _letter(len(self.letters)))
                told.add(index)
                mentions = self.said[node].setdefault((predicate, source == node), [])
                mentions.append(_Mention(other, first))

    def text(self) -> str:
        """The pattern as said of many units."""
        before, after = self._describe_all()
        root = self.nodes[self.root]
        if not root.abstract:
            return f"{self._name(self.root)} {after}".rstrip()
        units = plural_of(root.term, self.graph) + self.exceptions()
        called = f" (each called {self._name(self.root)})" if self.root in self.letters else ""
        return f"{before}{units}{called} {after}".rstrip()

    def structure(self) -> str:
        """The pattern as one thing within a unit."""
        self._describe_all()
        return self._objects([_Mention(self.root, first=True)])

    def exceptions(self) -> str:
        """The concrete nodes that would pass for units of the pattern, if they were not in it."""
        if not (self.unit_definition and self.start):
            return ""
        as_start = self.graph.schema.kinds_in(self.unit_definition.resolved_query.start)
        names = [
            self.nodes[node].label
            for node in self.order
            if not self.nodes[node].abstract
            and not (self.shape.has_start and self._are_neighbours(self.root, node))
            and (self.unit_definition.kinds_of(self.shape, node) & as_start).any()
        ]
        return f" (other than {listed(names)})" if names else ""

    def may_confuse(self) -> bool:
        """Whether the words alone would let one node of the graph be two abstract nodes."""
        assert self.unit_definition
        abstract = [node for node in self.order if self.nodes[node].abstract]
        pairs = [pair for pair in combinations(abstract, 2) if not self._are_told_apart(*pair)]
        unlike_start = [
            n for n in abstract if self.nodes[n].term != self.start or n in self.letters
        ]
        if self.shape.has_start or not self.start:
            unlike_start = []
        kinds = {
            n: self.unit_definition.kinds_of(self.shape, n) for n in set(unlike_start).union(*pairs)
        }
        as_start = self.graph.schema.kinds_in(self.unit_definition.resolved_query.start)
        if any((kinds[node] & as_start).any() for node in unlike_start):
            return True
        return any((kinds[one] & kinds[other]).any() for one, other in pairs)

    def _are_told_apart(self, earlier: int, later: int) -> bool:
        """By an edge, by letters, or by a number or "another" before their common noun."""
        if self._are_neighbours(earlier, later) or {earlier, later} <= self.letters.keys():
            return True
        if self.nodes[earlier].term != self.nodes[later].term:
            return False
        return self._is_start(earlier) or any({earlier, later} <= nodes for nodes in self._lists)

    @cached_property
    def _lists(self) -> list[set[int]]:
        lists = (mentions for said in self.said for mentions in said.values())
        return [{mention.node for mention in mentions} for mentions in lists if len(mentions) > 1]

    def _are_neighbours(self, one: int, other: int) -> bool:
        return (one, other) in self._joined or (other, one) in self._joined

    def _is_start(self, node: int) -> bool:
        return self.shape.has_start and node == self.root

    def _describe_all(self) -> tuple[str, str]:
        for node in reversed(self.order):
            self.descriptions[node] = self._describe(node)
        return self.descriptions[self.root]

    def _name(self, index: int) -> str:
        term, label, abstract = self.nodes[index]
        if abstract:
            return f"{_singular_of(term, self.graph)} {self.letters[index]}"
        return label

    def _describe(self, node: int) -> tuple[str, str]:
        """The words before a node's noun, and those after it."""
        before, clauses = "", []
        abstract = self.nodes[node].abstract
        classes = self.shape.classes_of(node) if abstract else []
        if self.unnamed.intersection(classes) and not self._is_start(node):
            before = "unnamed "
        for term in classes[1:]:
            several = plural_of(term, self.graph)
            one = counted(1, _singular_of(term, self.graph), several)
            clauses.append(
                f"that are also {several}" if self._is_start(node) else f"that is also {one}"
            )
        for (predicate, outgoing), mentions in self.said[node].items():
            phrase = self.graph.vocabulary.phrases.get(predicate, "") if outgoing else ""
            leaves = not any(self.nodes[m.node].abstract or self.said[m.node] for m in mentions)
            if phrase and leaves and (abstract or not phrase.endswith(_NOUN)):
                filled = _filled(phrase.removesuffix(_NOUN), [self._name(m.node) for m in mentions])
                if phrase.endswith(_NOUN):
                    before += filled
                else:
                    clauses.append(filled)
            elif phrase.endswith(" {}") and not phrase.endswith((" the {}", " a {}")):
                clauses.append(phrase[:-2] + self._objects(mentions))
            else:
                clauses.append(self._guessed_clause(node, predicate, outgoing, mentions))
        return before, ", ".join(clauses)

    def _guessed_clause(
        self, node: int, predicate: str, outgoing: bool, mentions: list[_Mention]
    ) -> str:
        relation = relation_of(self.graph.vocabulary.labels.get(predicate, predicate))
        other = mentions[0].node
        if self._is_of_subject(relation, *((node, other) if outgoing else (other, node))):
            return f"{'with' if outgoing else relation.preposition} {self._objects(mentions)}"
        if outgoing:
            if relation.noun and any(self.nodes[mention.node].abstract for mention in mentions):
                return f"{relation.preposition} {self._objects(mentions, relation.noun)}"
            if relation.denied and len(mentions) == 1 and self._name(other) in ("true", "false"):
                return relation.forward if self._name(other) == "true" else relation.denied
            # "Films released 1996", but "events that created a work".
            is_active = relation.forward == relation.backward and self.nodes[other].abstract
            return f"{'that ' * is_active}{relation.forward} {self._objects(mentions)}"
        subjects = self._objects(mentions)
        if relation.noun:
            several = self._is_start(node) and self.nodes[node].abstract
            return f"that {'are' if several else 'is'} the {relation.noun} of {subjects}"
        return f"that {'each of ' * (len(mentions) > 1)}{subjects} {relation.backward}"

    def _is_of_subject(self, relation: Relation, subject: int, object_: int) -> bool:
        """In "a bond inBond an atom" the noun is the subject's, so the atom is in the bond."""
        return (
            relation.preposition != "with"
            and self.nodes[object_].abstract
            and self._is_a(subject, relation.noun)
            and not self._is_a(object_, relation.noun)
        )

    def _is_a(self, node: int, noun: str | None) -> bool:
        """Whether the node is abstract, and its class or one above it has that name."""
        term, _, abstract = self.nodes[node]
        if not (abstract and noun):
            return False
        schema = self.graph.schema
        index = schema.classes.find_each([term])[0]
        above = schema.classes.each(schema.ancestors.row(index)) if index >= 0 else ()
        return any(_singular_of(name, self.graph) == noun for name in (term, *above))

    def _is_anonymous(self, mention: _Mention) -> bool:
        return self.nodes[mention.node].abstract and mention.node not in self.letters

    def _objects(self, mentions: list[_Mention], role: str | None = None) -> str:
        """The mentioned nodes as a list. With a `role`, as "a track (a song ...)"."""
        parts: list[str] = []
        alike: Counter[tuple[str, str, str, str | None]] = Counter()
        for mention in mentions:
            own_role = None if self._is_a(mention.node, role) else role
            before, after = self.descriptions[mention.node] if mention.first else ("", "")
            if self._is_anonymous(mention):
                alike[self.nodes[mention.node].term, before, after, own_role] += 1
            else:
                name = before + self._name(mention.node) + _bracketed(after)
                parts.append(f"{own_role} {name}" if own_role else name)
        met: set[str] = set()
        for (term, before, after, own_role), number in alike.items():
            singular = before + _singular_of(term, self.graph)
            several = before + plural_of(term, self.graph)
            is_other = term == self.start
            nouns = counted(number, singular, several, further=is_other or term in met)
            if after and number > 1:
                after = f"each {'one ' * after.startswith('that ')}{after}"
            if own_role:
                kind = f"other {several}" if is_other else several
                if number == 1:
                    kind = counted(1, singular, several, further=is_other)
                nouns = counted(number, own_role, plural(own_role), further=term in met)
                after = f"{kind}{',' * (number > 1)} {after}" if after else kind
            parts.append(nouns + _bracketed(after))
            met.add(term)
        return listed(parts)


def _facts_to_tell(shape: Shape, graph: Graph) -> list[Edge]:
    """Without those that a subproperty's fact implies. Each property has values of its own."""
    broader = graph.vocabulary.broader
    if not broader:
        return shape.facts
    ends = [node.label if graph.is_value(node.term) else i for i, node in enumerate(shape.nodes)]
    implied = {
        (ends[target], name, ends[source]) if backwards else (ends[source], name, ends[target])
        for source, predicate, target in shape.facts
        for name, backwards in broader.get(predicate, [])
    }
    return [e for e in shape.facts if (ends[e.source], e.predicate, ends[e.target]) not in implied]


def _filled(phrase: str, names: list[str]) -> str:
    """Each name gets quotation marks of its own, or two would read as one."""
    slot = "“{}”" if "“{}”" in phrase else "{}"
    return phrase.replace(slot, listed(slot.replace("{}", name) for name in names))


def _bracketed(text: str) -> str:
    return f" ({text})" if text else ""


def _letter(number: int) -> str:
    return chr(ord("A") + number % 26) + (str(number // 26 + 1) if number >= 26 else "")
