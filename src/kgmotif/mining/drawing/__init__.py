"""Patterns and schemas as pictures: SVG, DOT and a tree of text. Needs no Graphviz."""

from kgmotif.mining.drawing.diagram import Diagram, Sheet
from kgmotif.mining.drawing.parts import Arrow, Box
from kgmotif.mining.drawing.patterns import diagram_of, dot_of, svg_of, tree_of

__all__ = ["Arrow", "Box", "Diagram", "Sheet", "diagram_of", "dot_of", "svg_of", "tree_of"]
