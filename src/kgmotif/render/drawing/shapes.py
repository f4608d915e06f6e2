"""A pattern's shape as a diagram."""

from kgmotif.data.graph import Graph
from kgmotif.mining.shape import Node, Shape
from kgmotif.render.drawing.diagram import Diagram
from kgmotif.render.drawing.parts import Arrow, Box
from kgmotif.render.english import words_of
from kgmotif.render.names import name_of
from kgmotif.render.sentences.lexicon import lexicon_of


def diagram_of(shape: Shape, graph: Graph, title: str = "") -> Diagram:
    """A box for each node and an arrow for each edge, with their names put into words."""
    if graph.collection is not None:
        # A collection's labels are mere codes.
        boxes = [Box(node.label, node.abstract) for node in shape.nodes]
        return Diagram(boxes, [Arrow(*edge) for edge in shape.edges], False, title)
    lexicon = lexicon_of(graph)
    boxes = [Box(_label_of(node, graph), node.abstract) for node in shape.nodes]
    arrows = [Arrow(source, lexicon.words(name), target) for source, name, target in shape.edges]
    return Diagram(boxes, arrows, True, title)


def _label_of(node: Node, graph: Graph) -> str:
    if not node.abstract:
        return name_of(node.term, node.label, graph)
    words = words_of(node.term, graph.vocabulary.labels.get(node.term))
    return words[:1].upper() + words[1:] if node.label[:1].isupper() else words
