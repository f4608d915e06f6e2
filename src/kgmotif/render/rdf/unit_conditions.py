"""The part of a mined pattern's query that follows from how the graph was cut into units."""

from collections.abc import Iterator, Sequence

from kgmotif.data.terms import Form
from kgmotif.mining.paths import ANY_CLASS, Step
from kgmotif.mining.shape import Edge, Shape
from kgmotif.mining.unit_definition import Prefix, UnitDefinition
from kgmotif.render.rdf.spelling import Name, Speller, Use, Value, filters, union

UNIT = "?unit"


class UnitConditions:
    """What a mined pattern asks for beyond its facts.

    Its abstract nodes must be of their classes, and the far ends of generalised facts must lie
    under their tops. And a part that the facts alone do not put into the unit (one "in doubt")
    must lie on one of the unit's paths.
    """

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
        self.leaves = {
            str(name): generalisation
            for node, name in names.items()
            if (generalisation := unit_definition.generalisation_of(shape.nodes[node]))
        }

    def lines(self) -> list[str]:
        """The conditions, as lines of the query."""
        lines = []
        parts_in_unit = list(dict.fromkeys(self._ways_into_unit()))
        conditions = []
        if not self.shape.has_start:
            # One of them has to bind the variable, which a filter cannot do.
            lines.append(parts_in_unit.pop(0))
            conditions.append(self._belongs(UNIT, self.resolved_query.start))
        lines += [f"FILTER EXISTS {{ {ways} }}" for ways in parts_in_unit]
        for index, name in self.names.items():
            if self.shape.nodes[index].abstract:
                conditions += self._class_tests(index, str(name))
        for source, _, target in self.shape.facts:
            for owner, leaf in ((source, target), (target, source)):
                name = str(self.names[leaf])
                if name in self.leaves:
                    conditions.append(f"!sameTerm({name}, {self.names[owner]})")
                    conditions.append(self.speller.lies_under(name, self.leaves[name]))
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
        if name != UNIT and self.unit_definition.labelling.unnamed.intersection(classes):
            yield self.speller.is_unnamed(name)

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
        """The union of the walks that run along an edge."""
        source = self.names[edge.source]
        target = self.names[edge.target]
        ways = []
        for steps, depth in self._places():
            step = steps[depth - 1]
            if depth and self.schema.properties[step.property] == edge.predicate:
                near, far = (source, target) if step.forward else (target, source)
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
        # The far end of a generalised fact may be any node, the start too.
        may_be_start = known.get(0, UNIT) in (UNIT, *self.leaves)
        if not may_be_start and self.resolved_query.query.abstract_start:
            return ""
        names = [known.get(depth) or self.speller.variable() for depth in range(len(steps) + 1)]
        # A value can only end a path, and only by its own property.
        if any(isinstance(name, Value) for name in names[:-1]):
            return ""
        end = names[-1]
        if isinstance(end, Value):
            last = steps[-1]
            if not last.forward or end.property != self.schema.properties[last.property]:
                return ""
        first = names[0]
        names[0] = UNIT
        facts = []
        conditions = []
        for depth, step in enumerate(steps, 1):
            near = names[depth - 1]
            far = names[depth]
            facts.append(self._fact(near, step, far))
            if isinstance(far, str):
                conditions.append(f"{near} != {far}")
            conditions.append(self._enters(step, far, is_last=depth == len(steps)))
        if 0 in known and first != UNIT:
            # The start of the walk stands twice, so that this group binds both names itself.
            facts.append(self._fact(first, steps[0], names[1]))
            conditions.append(f"{UNIT} = {first}")
        return " ".join(facts + filters(conditions))

    def _fact(self, near: Name, step: Step, far: Name) -> str:
        """That a step leads from one node to another."""
        predicate = self.schema.properties[step.property]
        if step.forward:
            return self.speller.fact(near, predicate, far)
        return self.speller.fact(far, predicate, near)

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
