"""A pattern as a SPARQL query over the source of its graph.

A mined pattern occurs in a unit, not just anywhere in the graph. So its query also asks that each
node has its label and that each edge lies on a complete path from `?unit`. Conditions that the
graph at hand makes true anyway are left out, which keeps most queries short.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from kgmotif.arrays import Bool, Int32
from kgmotif.data.graph import Graph
from kgmotif.data.terms import Form
from kgmotif.mining.paths import ANY_CLASS, Step
from kgmotif.mining.rdf.siblings import Siblings
from kgmotif.mining.rdf.spelling import Name, Speller, Value, filters, union
from kgmotif.mining.scope import CONCRETE, UnitRules
from kgmotif.mining.shape import Shape

_UNIT = "?unit"


def sparql_of(shape: Shape, graph: Graph, rules: UnitRules | None = None) -> str:
    """A query for the distinct units that hold a pattern.

    Without `rules`, node 0 is the unit and the others are concrete.
    """
    speller, siblings = Speller(graph), Siblings(shape)
    shape = siblings.shape
    names = [
        f"?n{index}" if node.abstract else speller.node(node.term)
        for index, node in enumerate(shape.nodes)
    ]
    if rules:
        lines = _MinedQuery(shape, names, rules, speller).lines()
    else:
        names[0] = _UNIT
        lines = _facts(shape, names, speller)
    single = [name for index, name in enumerate(names) if index not in siblings.sizes]
    fixed = sorted((name for name in single if isinstance(name, str)), key=lambda n: n[0] != "?")
    variables = [name for name in fixed if name[0] == "?"]
    lines += [_differs(name, fixed[index + 1 :]) for index, name in enumerate(variables)]
    lines += [_differs(str(names[index]), fixed) for index in siblings.sizes]
    query = "\n  ".join(["SELECT DISTINCT ?unit WHERE {", *filter(None, lines), *siblings.picks()])
    if not siblings.sizes:
        return f"{query}\n}}"
    keys = " ".join(dict.fromkeys([_UNIT, *variables]))
    return f"{query}\n}}\nGROUP BY {keys}\nHAVING(" + "\n  && ".join(siblings.counts()) + ")"


def _facts(shape: Shape, names: list[Name], speller: Speller) -> list[str]:
    return [speller.fact(names[s], predicate, names[t]) for s, predicate, t in shape.edges]


def _differs(name: str, others: list[str]) -> str:
    return f"FILTER({name} NOT IN ({', '.join(others)}))" if others else ""


class _MinedQuery:
    def __init__(self, shape: Shape, names: list[Name], rules: UnitRules, speller: Speller) -> None:
        self.shape, self.names, self.scope, self.speller = shape, names, rules.scope, speller
        self.schema, self.query = rules.scope.graph.schema, rules.scope.query
        self.is_value: Bool = self.schema.forms == Form.VALUE
        self.labels = self.schema.classes.find_each(node.term for node in shape.nodes).tolist()
        properties = self.schema.properties.find_each(edge.predicate for edge in shape.edges)
        self.edges = [(s, int(p), t) for (s, _, t), p in zip(shape.edges, properties, strict=True)]
        self.abstract = [index for index, node in enumerate(shape.nodes) if node.abstract]
        for index in self.abstract:
            if self.query.abstract_start and self.labels[index] not in rules.inner_labels:
                names[index] = _UNIT

    def lines(self) -> list[str]:
        lines = _facts(self.shape, self.names, self.speller)
        reasons = list(self._ways_into_unit())
        if _UNIT not in self.names:
            # One of them has to bind the variable, which a filter cannot do.
            lines.append(reasons.pop(0))
        lines += [f"FILTER EXISTS {{ {ways} }}" for ways in dict.fromkeys(reasons)]
        conditions = [self._is_start(), *map(self._has_label, range(len(self.names)))]
        conditions += [
            f"!isLiteral({self.names[i]})" for i in self.abstract if self._may_be_literal(i)
        ]
        return lines + filters(conditions)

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
            yield union(
                self._walk(path.steps, dict(enumerate(ends[:: 1 if step.forward else -1], depth)))
                for path in self.scope.paths
                for depth, step in enumerate(path.steps)
                if step.property == property_
            )

    def _ways_through(self, name: Name) -> str:
        return union(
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

    def _walk(self, steps: Sequence[Step], known: dict[int, Name]) -> str:
        """A complete path from the unit, with `known` nodes at some depths; empty if impossible."""
        names = [known.get(depth) or self.speller.variable() for depth in range(len(steps) + 1)]
        predicates = [self.schema.properties[step.property] for step in steps]
        # A value can only end a path, and only by its own property.
        if any(isinstance(name, Value) for name in names[:-1]) or (
            isinstance(end := names[-1], Value)
            and (end.property, True) != (predicates[-1], steps[-1].forward)
        ):
            return ""
        first, names[0] = names[0], _UNIT
        facts, conditions = [], []
        for depth, (step, predicate) in enumerate(zip(steps, predicates, strict=True), 1):
            near, far = names[depth - 1], names[depth]
            subject, object_ = (near, far) if step.forward else (far, near)
            facts.append(self.speller.fact(subject, predicate, object_))
            has_loops = self.schema.joins.loops[self.schema.joins.properties == step.property].any()
            if has_loops and isinstance(far, str):
                conditions.append(f"{near} != {far}")
            conditions.append(self._enters(step, far, is_last=depth == len(steps)))
        if 0 in known and first != _UNIT:
            # The start of the walk stands twice, so that this group binds both names itself.
            near, far = (first, names[1]) if steps[0].forward else (names[1], first)
            facts.append(self.speller.fact(near, predicates[0], far))
            conditions.append(f"{_UNIT} = {first}")
        return " ".join(facts + filters(conditions))

    def _enters(self, step: Step, name: Name, *, is_last: bool) -> str:
        """That a step may enter a node. All values of one property are of one kind."""
        possible = self.schema.kinds_at(step.property, as_object=step.forward)
        values = possible & self.is_value
        takes_values = is_last and (values & self.scope.admitted(step.reaches)).any()
        if isinstance(name, Value):
            return "" if takes_values else "false"
        wanted = [] if step.reaches == ANY_CLASS else [step.reaches]
        as_node = self._among(name, possible & ~values, wanted, self.scope.excluded_classes)
        if takes_values:
            return as_node and f"isLiteral({name}) || {as_node}"
        return _both(f"!isLiteral({name})" if values.any() else "", as_node)

    def _may_be_literal(self, index: int) -> bool:
        """In the source, unlike in the graph, two properties can share a literal."""
        return all(
            source != index and (self.schema.kinds_at(p, as_object=True) & self.is_value).any()
            for source, p, target in self.edges
            if index in (source, target)
        )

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
        return kinds & ~self.is_value

    def _is_start(self) -> str:
        if _UNIT in self.names:
            return ""  # Its label says so.
        possible = np.zeros(len(self.schema.typed), np.bool_)
        for first in (path.steps[0] for path in self.scope.paths):
            possible |= self.schema.kinds_at(first.property, as_object=not first.forward)
        is_member = self._among(_UNIT, possible & ~self.is_value, [self.scope.start], [])
        return _both(f"!isLiteral({_UNIT})" if (possible & self.is_value).any() else "", is_member)

    def _has_label(self, index: int) -> str:
        name, label, scope = self.names[index], self.labels[index], self.scope
        if isinstance(name, Value):
            return ""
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
        """A blank node needs no abstract class, and may take its label from another."""
        name, label, possible = str(self.names[index]), self.labels[index], self._kinds_of(index)

        def among(kinds: Bool, required: list[int]) -> str:
            """A node has the label of the first class that it belongs to, in some fixed order."""
            if label not in kind_labels[kinds]:
                return "false"
            members = kinds & self.schema.kinds_in(label)
            rivals = sorted(set(kind_labels[members].tolist()) - {label, CONCRETE})
            own_class = self._among(name, kinds, [label], rivals)
            return _both(own_class, self._among(name, members, required, []))

        blank = possible & (self.schema.forms == Form.BLANK)
        if not blank.any():
            return among(possible, abstract)
        as_blank = among(blank, [])
        if (blank == possible).all():
            return as_blank
        as_named = among(possible & ~blank, abstract)
        if as_blank == as_named:
            return as_named
        return f"IF(isBlank({name}), {as_blank or 'true'}, {as_named or 'true'})"

    def _among(self, name: str, possible: Bool, wanted: list[int], barred: list[int]) -> str:
        """That a node of a possible kind is in a wanted class, if any, and in no barred one."""
        if not self.scope.is_start_stated:
            wanted = [] if self.scope.start in wanted else wanted
            barred = [index for index in barred if index != self.scope.start]
        inside = outside = ""
        if wanted and (possible & ~self.schema.kinds_in(*wanted)).any():
            inside = self.speller.belongs(name, possible, wanted)
        if (possible & self.schema.kinds_in(*barred)).any():
            outside = f"!{self.speller.belongs(name, possible, barred)}"
        return _both(inside, outside)


def _both(first: str, second: str) -> str:
    return f"{first} && {second}" if first and second else first or second
