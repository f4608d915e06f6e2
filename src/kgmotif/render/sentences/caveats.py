"""What a mined pattern's sentence must add, so that it means no more units than were counted."""

from collections.abc import Iterable
from itertools import combinations

from kgmotif.errors import listed
from kgmotif.mining.paths import ANY_CLASS
from kgmotif.mining.shape import Shape
from kgmotif.mining.unit_definition import UnitDefinition
from kgmotif.render.sentences.nouns import plural_of
from kgmotif.render.sentences.outline import Outline


def on_their_paths(shape: Shape, unit_definition: UnitDefinition) -> str:
    """Such as ", on their paths to genres", if the facts alone do not put an edge in the unit."""
    in_doubt = {edge.predicate for edge in unit_definition.edges_in_doubt(shape)}
    if not in_doubt:
        return ""
    resolved_query = unit_definition.resolved_query
    graph = resolved_query.graph
    ends = {
        path.steps[-1].reaches
        for path in resolved_query.paths
        if resolved_query.query.all_edges
        or any(graph.properties[step.property] in in_doubt for step in path.steps)
    }

    def nouns(classes: Iterable[int]) -> str:
        return listed([plural_of(graph.schema.classes[index], graph) for index in classes], "or")

    text = ", on their paths"
    if ANY_CLASS not in ends:
        text += f" to {nouns(sorted(ends))}"
    if resolved_query.excluded_classes:
        text += f" that avoid {nouns(resolved_query.excluded_classes)}"
    return text


def other_than(outline: Outline, unit_definition: UnitDefinition) -> str:
    """Such as " (other than Fargo)", for concrete nodes that would pass for units themselves."""
    if not outline.start_class:
        return ""
    shape = outline.shape
    start_kinds = outline.graph.schema.kinds_in(unit_definition.resolved_query.start)
    names = [
        outline.nodes[node].label
        for node in outline.order
        if not outline.nodes[node].abstract
        and not outline.are_neighbours(outline.root, node)
        and (unit_definition.kinds_of(shape, node) & start_kinds).any()
    ]
    return f" (other than {listed(names)})" if names else ""


def no_two_the_same(outline: Outline, unit_definition: UnitDefinition) -> str:
    """Those words, if the others would let one node of the graph be two abstract nodes."""
    abstract = [node for node in outline.order if outline.nodes[node].abstract]
    if not outline.start_class:
        abstract.remove(outline.root)  # Any node may be the start.
    pairs = _pairs_not_told_apart(outline, abstract)
    kinds = {node: unit_definition.kinds_of(outline.shape, node) for node in set().union(*pairs)}
    if any((kinds[one] & kinds[other]).any() for one, other in pairs):
        return ", no two the same"
    return ""


def _pairs_not_told_apart(outline: Outline, nodes: list[int]) -> list[tuple[int, int]]:
    """Nodes are told apart by an edge, by letters, or by a number or "another" before one noun."""
    listed_together = [
        {mention.node for mention in mentions}
        for by_property in outline.mentions
        for mentions in by_property.values()
        if len(mentions) > 1
    ]
    listed_together.append({mention.node for mention in outline.loose})

    def are_told_apart(earlier: int, later: int) -> bool:
        both = {earlier, later}
        if outline.are_neighbours(earlier, later) or both <= outline.letters.keys():
            return True
        if outline.nodes[earlier].term != outline.nodes[later].term:
            return False
        if later not in outline.letters and earlier in outline.alike_above(later):
            return True
        return outline.is_start(earlier) or any(both <= group for group in listed_together)

    return [pair for pair in combinations(nodes, 2) if not are_told_apart(*pair)]
