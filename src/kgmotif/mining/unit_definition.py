"""How the units were made, and what that leaves unsaid in a pattern.

A unit holds only complete paths. Where a pattern shows such a path for each of its edges, it is in
a unit exactly when the graph has it at the unit's start. Otherwise it also asks that the rest lies
on the unit's paths, and its sentence and its query must say so.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from kgmotif.arrays import Bool
from kgmotif.data.terms import Form
from kgmotif.mining.generalisations import Generalisation
from kgmotif.mining.labels import Labelling
from kgmotif.mining.paths import ANY_CLASS, Step
from kgmotif.mining.resolved_query import ResolvedQuery
from kgmotif.mining.shape import Edge, Node, Shape

Prefix = tuple[Step, ...]


@dataclass(frozen=True, eq=False, repr=False)
class UnitDefinition:
    """What the units of a query hold, for those who put its patterns into words or queries.

    Attributes:
        resolved_query: The query and its paths.
        labelling: What the units' labels stand for.
        leads_on: For each prefix of a path, whether all that it reaches is in the unit.
    """

    resolved_query: ResolvedQuery
    labelling: Labelling
    leads_on: dict[Prefix, bool]

    def generalisation_of(self, node: Node) -> Generalisation | None:
        """What a pattern's node asks for, if it is the leaf of a generalisation."""
        return self.resolved_query.generalisations.by_term.get(node.term)

    def edges_in_doubt(self, shape: Shape) -> list[Edge]:
        """The facts of a pattern that the graph may have and the unit lack."""
        if self.resolved_query.query.all_edges:
            nodes = self.nodes_in_doubt(shape)
            return [edge for edge in shape.facts if edge.source in nodes or edge.target in nodes]
        shown = self._edges_on_shown_paths(shape)
        return [edge for edge in shape.facts if edge not in shown]

    def nodes_in_doubt(self, shape: Shape) -> list[int]:
        """The nodes of a pattern that the graph may have and the unit lack."""
        sure = _ends_of(self._edges_on_shown_paths(shape))
        if shape.has_start:
            sure.add(0)
        return sorted(_ends_of(shape.facts) - sure)

    @cached_property
    def _steps_after(self) -> dict[tuple[Prefix, str, bool], list[Step]]:
        """The steps that go on from a prefix, by property and direction."""
        steps: dict[tuple[Prefix, str, bool], list[Step]] = {}
        for prefix in filter(None, self.leads_on):
            step = prefix[-1]
            name = self.resolved_query.graph.properties[step.property]
            steps.setdefault((prefix[:-1], name, step.forward), []).append(step)
        return steps

    def _edges_on_shown_paths(self, shape: Shape) -> set[Edge]:
        """The edges that the pattern itself shows to lie on a complete path from the start."""
        shown: set[Edge] = set()
        arcs: list[list[tuple[Edge, bool, int]]] = [[] for _ in shape.nodes]
        for edge in shape.facts:
            arcs[edge.source].append((edge, True, edge.target))
            arcs[edge.target].append((edge, False, edge.source))

        @cache
        def may_enter(node: int, wanted: int) -> bool:
            if wanted == ANY_CLASS and not self.resolved_query.excluded_classes:
                return True
            kinds = self.kinds_of(shape, node)
            if leaf := self.generalisation_of(shape.nodes[node]):
                schema = self.resolved_query.graph.schema
                property_ = int(schema.properties.find_each([leaf.predicate])[0])
                kinds = schema.kinds_at(property_, as_object=leaf.forward)
            return not (kinds & ~self.resolved_query.admitted(wanted)).any()

        @cache
        def is_in_unit(prefix: Prefix, node: int) -> bool:
            is_in = self.leads_on[prefix]
            for edge, forward, other in arcs[node]:
                for step in self._steps_after.get((prefix, edge.predicate, forward), []):
                    if may_enter(other, step.reaches) and is_in_unit((*prefix, step), other):
                        shown.add(edge)
                        is_in = True
            return is_in

        if shape.has_start:
            is_in_unit((), 0)
        return shown

    def kinds_of(self, shape: Shape, index: int) -> Bool:
        """The kinds that a pattern's node can match. A generalisation's leaf takes up no node."""
        graph = self.resolved_query.graph
        schema = graph.schema
        node = shape.nodes[index]
        if self.generalisation_of(node):
            return np.zeros(len(schema.typed), np.bool_)
        if not node.abstract:
            kind = schema.kinds[graph.nodes.find_each([node.term])[0]]
            return np.asarray(np.arange(len(schema.typed)) == kind)
        kinds: Bool = schema.forms != Form.VALUE
        for class_index in schema.classes.find_each(shape.classes_of(index)).tolist():
            kinds &= schema.kinds_in(class_index)
        for source, predicate, target in shape.facts:
            if index in (source, target):
                property_ = int(graph.properties.find_each([predicate])[0])
                kinds &= schema.kinds_at(property_, as_object=index == target)
        return kinds


def _ends_of(edges: Iterable[Edge]) -> set[int]:
    return {node for edge in edges for node in (edge.source, edge.target)}
