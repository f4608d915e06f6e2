"""A pattern as a SPARQL query over the graph's facts and its `rdf:type` statements.

A mined pattern occurs in a unit, not just anywhere in the graph. So its query also asks that each
node has its label and that each edge lies on a complete path from `?unit`. Conditions that the
graph at hand makes true anyway are left out, which keeps most queries short.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import count
from typing import NamedTuple
from urllib.parse import quote

import numpy as np

from kgmotif.arrays import Bool, Int32
from kgmotif.data.schema import EMPTY_TYPES, THING
from kgmotif.mining.paths import ANY_CLASS, Step
from kgmotif.mining.scope import CONCRETE, Scope
from kgmotif.mining.shape import Shape

_UNIT = "?unit"
_TYPE = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"
_OWN_PREFIX = "urn:kgmotif:"
_CHARACTER = r"(?:[\w\-.~!$&'()*+,;=:@/?]|%[0-9A-Fa-f]{2})"
_HOST = r"(?:[\w\-.~]+@)?[\w\-.~]*(?::[0-9]*)?(?=[/?#]|$)"
# Without "//" only well-known schemes count, or "Genre:16" would pass for an IRI.
_IRI = re.compile(
    rf"(?:[A-Za-z][A-Za-z0-9+.\-]*://{_HOST}|(?:urn|mailto|tag):(?!/))"
    rf"{_CHARACTER}*(?:#{_CHARACTER}*)?"
)


@lru_cache(maxsize=65536)
def iri_of(term: str) -> str:
    """A node, property or class as it stands in SPARQL and N-Triples.

    >>> iri_of("http://example.org/Fargo"), iri_of("Genre:16")
    ('<http://example.org/Fargo>', '<urn:kgmotif:Genre%3A16>')
    """
    if _IRI.fullmatch(term) and not term.startswith(_OWN_PREFIX):
        return f"<{term}>"
    return f"<{_OWN_PREFIX}{quote(term, safe='')}>"


class UnitRules(NamedTuple):
    """How the units were made. `inner_labels` occur on nodes other than their unit's start."""

    scope: Scope
    inner_labels: Int32


def sparql_of(shape: Shape, rules: UnitRules | None = None) -> str:
    """A query for the distinct units that hold a pattern. Without `rules`, node 0 is the unit."""
    names = [
        f"?n{index}" if node.abstract else iri_of(node.term)
        for index, node in enumerate(shape.nodes)
    ]
    if rules:
        lines = _MinedQuery(shape, names, rules).lines()
    else:
        names[0] = _UNIT
        lines = _triples(shape, names) + _all_different(names)
    return "SELECT DISTINCT ?unit WHERE {\n  " + "\n  ".join(lines) + "\n}"


def _triples(shape: Shape, names: list[str]) -> list[str]:
    return [f"{names[s]} {iri_of(predicate)} {names[t]} ." for s, predicate, t in shape.edges]


def _all_different(names: list[str]) -> list[str]:
    names = sorted(names, key=lambda name: name[0] != "?")
    return [
        f"FILTER({name} NOT IN ({', '.join(names[index + 1 :])}))"
        for index, name in enumerate(names[:-1])
        if name[0] == "?"
    ]


class _MinedQuery:
    def __init__(self, shape: Shape, names: list[str], rules: UnitRules) -> None:
        self.shape, self.names, self.scope = shape, names, rules.scope
        self.schema, self.query = rules.scope.graph.schema, rules.scope.query
        self.variables = (f"?v{number}" for number in count(1))
        self.labels = self.schema.classes.find_each(node.term for node in shape.nodes).tolist()
        properties = self.schema.properties.find_each(edge.predicate for edge in shape.edges)
        self.edges = [(s, int(p), t) for (s, _, t), p in zip(shape.edges, properties, strict=True)]
        self.abstract = [index for index, node in enumerate(shape.nodes) if node.abstract]
        for index in self.abstract:
            if self.query.abstract_start and self.labels[index] not in rules.inner_labels:
                names[index] = _UNIT

    def lines(self) -> list[str]:
        lines = _triples(self.shape, self.names)
        reasons = list(self._ways_into_unit())
        if _UNIT not in self.names:
            # One of them has to bind the variable, which a filter cannot do.
            lines.append(reasons.pop(0))
        lines += [f"FILTER EXISTS {{ {ways} }}" for ways in dict.fromkeys(reasons)]
        conditions = [self._is_start(), *map(self._has_label, range(len(self.names)))]
        return lines + _filters(conditions) + _all_different(self.names)

    def _ways_into_unit(self) -> Iterator[str]:
        """The paths that can put an edge into the unit, for each edge that is in doubt."""
        shown = self._edges_on_shown_paths()
        if self.query.all_edges:
            inside = {node for source, _, target in shown for node in (source, target)}
            for index, name in enumerate(self.names):
                if index not in inside and name != _UNIT:
                    yield self._ways_through(name)
            return
        for source, property_, target in (edge for edge in self.edges if edge not in shown):
            ends = self.names[source], self.names[target]
            yield _union(
                self._walk(path.steps, dict(enumerate(ends[:: 1 if step.forward else -1], depth)))
                for path in self.scope.paths
                for depth, step in enumerate(path.steps)
                if step.property == property_
            )

    def _ways_through(self, name: str) -> str:
        return _union(
            self._walk(path.steps, {depth: name})
            for path in self.scope.paths
            for depth in range(len(path.steps) + 1)
        )

    def _edges_on_shown_paths(self) -> set[tuple[int, int, int]]:
        """The edges on complete paths that lie wholly in the pattern, whatever it matches."""
        shown: set[tuple[int, int, int]] = set()
        roots = [index for index, name in enumerate(self.names) if name == _UNIT]
        for path in self.scope.paths:
            reached, layers = set(roots), []
            for step in path.steps:
                near, far = (0, 2) if step.forward else (2, 0)
                hops = [
                    (edge[near], edge, edge[far])
                    for edge in self.edges
                    if edge[1] == step.property
                    and edge[near] in reached
                    and not (self._kinds_of(edge[far]) & ~self.scope.admitted(step.reaches)).any()
                ]
                layers.append(hops)
                reached = {far_node for _, _, far_node in hops}
            for hops in reversed(layers):
                shown.update(edge for _, edge, far_node in hops if far_node in reached)
                reached = {near_node for near_node, _, far_node in hops if far_node in reached}
        return shown

    def _walk(self, steps: Sequence[Step], known: dict[int, str]) -> str:
        """A complete path from the unit, with `known` nodes at some depths."""
        names = [known.get(depth) or next(self.variables) for depth in range(len(steps) + 1)]
        first, names[0] = names[0], _UNIT
        triples, conditions = [], []
        for step, near, far in zip(steps, names, names[1:], strict=False):
            subject, object_ = (near, far) if step.forward else (far, near)
            triples.append(f"{subject} {iri_of(self.schema.properties[step.property])} {object_} .")
            if self.schema.joins.loops[self.schema.joins.properties == step.property].any():
                conditions.append(f"{near} != {far}")
            possible = self.schema.kinds_at(step.property, as_object=step.forward)
            wanted = [] if step.reaches == ANY_CLASS else [step.reaches]
            conditions.append(self._among(far, possible, wanted, self.scope.excluded_classes))
        if 0 in known and first != _UNIT:
            # The start of the walk stands twice, so that this group binds both names itself.
            near, far = (first, names[1]) if steps[0].forward else (names[1], first)
            triples.append(f"{near} {iri_of(self.schema.properties[steps[0].property])} {far} .")
            conditions.append(f"{_UNIT} = {first}")
        return " ".join(triples + _filters(conditions))

    def _kinds_of(self, index: int) -> Bool:
        """The kinds that a pattern node can match, going by its edges alone."""
        node = self.shape.nodes[index]
        kinds = np.ones(len(self.schema.typed), np.bool_)
        if not node.abstract:
            kind = self.schema.kinds[self.scope.graph.nodes.find_each([node.term])[0]]
            return np.asarray(np.arange(len(kinds)) == kind)
        for source, property_, target in self.edges:
            if index in (source, target):
                kinds &= self.schema.kinds_at(property_, as_object=index == target)
        return kinds

    def _is_start(self) -> str:
        if _UNIT in self.names:
            return ""  # Its label says so.
        possible = np.zeros(len(self.schema.typed), np.bool_)
        for first in (path.steps[0] for path in self.scope.paths):
            possible |= self.schema.kinds_at(first.property, as_object=not first.forward)
        return self._among(_UNIT, possible, [self.scope.start], [])

    def _has_label(self, index: int) -> str:
        name, label, scope = self.names[index], self.labels[index], self.scope
        if index not in self.abstract:
            # A start node is abstract in its own unit.
            is_start = (self._kinds_of(index) & self.schema.kinds_in(scope.start)).any()
            return f"{_UNIT} != {name}" if is_start and self.query.abstract_start else ""
        as_root = self._labelled(index, scope.root_labels, [scope.start])
        if name == _UNIT:
            return as_root
        as_inner = self._labelled(index, scope.kind_labels, scope.abstract)
        if not self.query.abstract_start:
            return as_inner
        if label not in scope.root_labels:
            may_start = (self._kinds_of(index) & self.schema.kinds_in(scope.start)).any()
            return _both(f"{name} != {_UNIT}" if may_start else "", as_inner)
        if as_root == as_inner:
            return as_inner
        return f"IF({name} = {_UNIT}, {as_root or 'true'}, {as_inner or 'true'})"

    def _labelled(self, index: int, kind_labels: Int32, abstract: list[int]) -> str:
        """A node has the label of the first class that it belongs to, in some fixed order."""
        name, label, possible = self.names[index], self.labels[index], self._kinds_of(index)
        members = possible & self.schema.kinds_in(label)
        rivals = sorted(set(kind_labels[members].tolist()) - {label, CONCRETE})
        own_class = self._among(name, possible, [label], rivals)
        return _both(own_class, self._among(name, members, abstract, []))

    def _among(self, name: str, possible: Bool, wanted: list[int], barred: list[int]) -> str:
        """That a node of a possible kind is in a wanted class, if any, and in no barred one."""
        inside = outside = ""
        if wanted and (possible & ~self.schema.kinds_in(*wanted)).any():
            inside = self._belongs(name, possible, wanted)
        if (possible & self.schema.kinds_in(*barred)).any():
            outside = f"!{self._belongs(name, possible, barred)}"
        return _both(inside, outside)

    def _belongs(self, name: str, possible: Bool, classes: list[int]) -> str:
        """That a node is in any of the classes, by the rules of `Schema`."""
        schema = self.schema
        below = schema.subclasses(*classes)
        terms = schema.classes.take(below)
        stated = terms.filter(terms.is_in(self.scope.graph.classes.text.implode()))
        tests = [self._has_type(name, "IN", stated.to_list())] if len(stated) else []
        if (possible & schema.kinds_in(*classes) & ~schema.typed).any():
            verb = next(self.variables)
            uses = [f"{name} {verb} [] FILTER({verb} != {_TYPE})"] * (THING in terms)
            for rows, form in ((schema.domains, "{0} {1} []"), (schema.ranges, "[] {1} {0}")):
                properties = schema.properties.take(rows.owners[np.isin(rows.values, below)])
                uses += [form.format(name, iri_of(term)) for term in properties]
            typed = self._has_type(name, "NOT IN", EMPTY_TYPES)
            tests += [f"(!{typed} && EXISTS {{ {_union(uses)} }})"] * bool(uses)
        return f"({' || '.join(tests) or 'false'})"

    def _has_type(self, name: str, test: str, classes: Sequence[str]) -> str:
        if test == "IN" and len(classes) == 1:
            return f"EXISTS {{ {name} a {iri_of(classes[0])} }}"
        type_, choices = next(self.variables), ", ".join(map(iri_of, classes))
        return f"EXISTS {{ {name} a {type_} FILTER({type_} {test} ({choices})) }}"


def _union(groups: Iterable[str]) -> str:
    return " UNION ".join(f"{{ {group} }}" for group in groups)


def _both(first: str, second: str) -> str:
    return f"{first} && {second}" if first and second else first or second


def _filters(conditions: list[str]) -> list[str]:
    return [f"FILTER({condition})" for condition in conditions if condition]
