"""A pattern as a SPARQL query that means its sentence, on its own graph or any other.

It tests every class, and takes in subclasses and subproperties. Where the sentence says that a
part lies on the unit's paths, the query spells out those paths.
"""

from collections.abc import Iterator, Sequence

from kgmotif.data.graph import Graph
from kgmotif.data.terms import Form
from kgmotif.mining.paths import ANY_CLASS, Step
from kgmotif.mining.shape import Edge, Shape
from kgmotif.mining.unit_definition import Prefix, UnitDefinition
from kgmotif.render.rdf.siblings import Siblings
from kgmotif.render.rdf.spelling import Name, Speller, Use, Value, filters, union

_UNIT = "?unit"


def sparql_of(shape: Shape, graph: Graph, unit_definition: UnitDefinition | None = None) -> str:
    """A query for the distinct units that hold a pattern.

    Without `unit_definition`, node 0 is the unit and the others are concrete.
    """
    speller = Speller(graph)
    siblings = Siblings(shape)
    shape = siblings.shape
    in_facts = sorted({node for edge in shape.facts for node in (edge.source, edge.target)})
    names: dict[int, Name] = {}
    for index in in_facts:
        node = shape.nodes[index]
        names[index] = f"?n{index}" if node.abstract else speller.node(node.term)
    if shape.has_start:
        names[0] = _UNIT
    lines = [speller.fact(names[s], predicate, names[t]) for s, predicate, t in shape.facts]
    if unit_definition:
        lines += _MinedQuery(shape, names, unit_definition, speller).lines()
    elif shape.is_start_stated:
        lines += filters([speller.has_type(_UNIT, [shape.nodes[0].term])])
    single = [name for index, name in names.items() if index not in siblings.sizes]
    if (
        unit_definition
        and unit_definition.resolved_query.query.abstract_start
        and not shape.has_start
    ):
        single.insert(0, _UNIT)
    fixed = sorted((name for name in single if isinstance(name, str)), key=lambda n: n[0] != "?")
    variables = [name for name in fixed if name[0] == "?"]
    lines += [_differs(name, fixed[index + 1 :]) for index, name in enumerate(variables)]
    lines += [_differs(str(names[index]), fixed) for index in siblings.sizes]
    query = "\n  ".join(["SELECT DISTINCT ?unit WHERE {", *filter(None, lines), *siblings.picks()])
    query = f"{speller.prologue()}{query}\n}}"
    if not siblings.sizes:
        return query
    keys = " ".join(dict.fromkeys([_UNIT, *variables]))
    return f"{query}\nGROUP BY {keys}\nHAVING(" + "\n  && ".join(siblings.counts()) + ")"


def _differs(name: str, others: list[str]) -> str:
    return f"FILTER({name} NOT IN ({', '.join(others)}))" if others else ""


class _MinedQuery:
    """What a mined pattern asks for beyond its facts."""

    def __init__(
        self,
        shape: Shape,
        names: dict[int, Name],
        unit_definition: UnitDefinition,
        speller: Speller,
    ) -> None:
        self.shape = shape
        self.names = names
        self.unit_definition = unit_definition
        self.speller = speller
        self.resolved_query = unit_definition.resolved_query
        self.schema = unit_definition.resolved_query.graph.schema

    def lines(self) -> list[str]:
        lines = []
        reasons = list(dict.fromkeys(self._ways_into_unit()))
        conditions = []
        if not self.shape.has_start:
            # One of them has to bind the variable, which a filter cannot do.
            lines.append(reasons.pop(0))
            conditions.append(self._belongs(_UNIT, self.resolved_query.start))
        lines += [f"FILTER EXISTS {{ {ways} }}" for ways in reasons]
        for index, name in self.names.items():
            if self.shape.nodes[index].abstract:
                conditions += self._class_tests(index, str(name))
        return lines + filters(conditions)

    def _class_tests(self, index: int, name: str) -> Iterator[str]:
        uses = [
            (predicate, index == target)
            for source, predicate, target in self.shape.facts
            if index in (source, target)
        ]
        classes = self.shape.classes_of(index)
        for class_index in self.schema.classes.find_each(classes).tolist():
            yield self._belongs(name, class_index, uses)
        if name != _UNIT and self.unit_definition.labelling.unnamed.intersection(classes):
            yield f"isBlank({name})"

    def _belongs(self, name: str, class_index: int, uses: Sequence[Use] = ()) -> str:
        if class_index == self.resolved_query.start and not self.resolved_query.is_start_stated:
            return f"!isLiteral({name})"
        return self.speller.belongs(name, [class_index], uses)

    def _ways_into_unit(self) -> Iterator[str]:
        """The paths that can put each part that is in doubt into the unit."""
        if self.resolved_query.query.all_edges:
            for node in self.unit_definition.nodes_in_doubt(self.shape):
                known = self.names[node]
                yield union(self._walk(steps, {depth: known}) for steps, depth in self._places())
        else:
            yield from map(self._ways_along, self.unit_definition.edges_in_doubt(self.shape))

    def _ways_along(self, edge: Edge) -> str:
        ends = self.names[edge.source], self.names[edge.target]
        ways = []
        for steps, depth in self._places():
            step = steps[depth - 1]
            if depth and self.schema.properties[step.property] == edge.predicate:
                near, far = ends if step.forward else ends[::-1]
                ways.append(self._walk(steps, {depth - 1: near, depth: far}))
        return union(ways)

    def _places(self) -> Iterator[tuple[Prefix, int]]:
        """Each path with each depth on it, unless a path that it starts with covers that depth."""
        complete = {path.steps for path in self.resolved_query.paths}
        for path in self.resolved_query.paths:
            for depth in range(len(path.steps), -1, -1):
                if depth < len(path.steps) and path.steps[:depth] in complete:
                    break
                yield path.steps, depth

    def _walk(self, steps: Sequence[Step], known: dict[int, Name]) -> str:
        """A complete path from the unit, with `known` nodes at some depths; empty if impossible."""
        if known.get(0, _UNIT) != _UNIT and self.resolved_query.query.abstract_start:
            return ""
        names = [known.get(depth) or self.speller.variable() for depth in range(len(steps) + 1)]
        predicates = [self.schema.properties[step.property] for step in steps]
        # A value can only end a path, and only by its own property.
        if any(isinstance(name, Value) for name in names[:-1]) or (
            isinstance(end := names[-1], Value)
            and (end.property, True) != (predicates[-1], steps[-1].forward)
        ):
            return ""
        first = names[0]
        names[0] = _UNIT
        facts = []
        conditions = []
        for depth, (step, predicate) in enumerate(zip(steps, predicates, strict=True), 1):
            ends = names[depth - 1], names[depth]
            subject, object_ = ends if step.forward else ends[::-1]
            facts.append(self.speller.fact(subject, predicate, object_))
            if isinstance(ends[1], str):
                conditions.append(f"{ends[0]} != {ends[1]}")
            conditions.append(self._enters(step, ends[1], is_last=depth == len(steps)))
        if 0 in known and first != _UNIT:
            # The start of the walk stands twice, so that this group binds both names itself.
            near, far = (first, names[1]) if steps[0].forward else (names[1], first)
            facts.append(self.speller.fact(near, predicates[0], far))
            conditions.append(f"{_UNIT} = {first}")
        return " ".join(facts + filters(conditions))

    def _enters(self, step: Step, name: Name, *, is_last: bool) -> str:
        """That a step may enter a node. All values of one property are of one kind."""
        possible = self.schema.kinds_at(step.property, as_object=step.forward)
        values = possible & (self.schema.forms == Form.VALUE)
        fits = (values & self.resolved_query.admitted(step.reaches)).any()
        is_open = step.reaches == ANY_CLASS and not values.any()
        takes_values = is_last and step.forward and (fits or is_open)
        if isinstance(name, Value):
            return "" if takes_values else "false"
        tests = []
        if step.reaches != ANY_CLASS:
            use = self.schema.properties[step.property], step.forward
            tests.append(self._belongs(name, step.reaches, [use]))
        if self.resolved_query.excluded_classes:
            tests.append(f"!{self.speller.belongs(name, self.resolved_query.excluded_classes)}")
        if takes_values:
            return f"isLiteral({name}) || {' && '.join(tests)}" if tests else ""
        return " && ".join([f"!isLiteral({name})", *tests])
