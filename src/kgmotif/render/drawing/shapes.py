"""A pattern's shape as a diagram."""

from kgmotif.data.graph import Graph
from kgmotif.mining.shape import Shape
from kgmotif.render.drawing.diagram import Diagram
from kgmotif.render.drawing.parts import Arrow, Box
from kgmotif.render.english import words_of


def diagram_of(shape: Shape, graph: Graph, title: str = "") -> Diagram:
    """A box for each node and an arrow for each edge, with properties' names put into words."""
    is_directed = graph.collection is None
    boxes = [Box(node.label, node.abstract) for node in shape.nodes]
    arrows = []
    for source, predicate, target in shape.edges:
        label = graph.vocabulary.labels.get(predicate, predicate)
        # A collection's labels are mere codes.
        arrows.append(Arrow(source, words_of(label) if is_directed else label, target))
    return Diagram(boxes, arrows, is_directed, title)
