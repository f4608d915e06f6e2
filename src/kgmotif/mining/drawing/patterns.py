"""A pattern as a diagram."""

from typing import TYPE_CHECKING

from kgmotif.mining.drawing.diagram import Diagram
from kgmotif.mining.drawing.parts import Arrow, Box

if TYPE_CHECKING:
    from kgmotif.mining.pattern import Pattern


def diagram_of(pattern: "Pattern") -> Diagram:
    # These load Polars, which a diagram of something else does not need.
    from kgmotif.data.schema import local_name
    from kgmotif.mining.english import words_of

    boxes = [
        Box(local_name(label) if label == term and "://" in term else label, abstract)
        for term, label, abstract in pattern.nodes
    ]
    arrows = [Arrow(source, words_of(name), target) for source, name, target in pattern.edges]
    return Diagram(boxes, arrows, pattern.graph.collection is None, pattern.text)


def svg_of(pattern: "Pattern") -> str:
    return diagram_of(pattern).svg()


def dot_of(pattern: "Pattern") -> str:
    return diagram_of(pattern).dot()


def tree_of(pattern: "Pattern") -> str:
    return diagram_of(pattern).tree()
