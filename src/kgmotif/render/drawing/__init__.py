"""Patterns and schemas as pictures: SVG, DOT, a tree of text and a page. Needs no Graphviz."""

from kgmotif.render.drawing.diagram import Diagram, Sheet
from kgmotif.render.drawing.parts import Arrow, Box
from kgmotif.render.drawing.trail import Stop, Trail, Way

__all__ = [
    "Arrow",
    "Box",
    "Diagram",
    "Sheet",
    "Stop",
    "Trail",
    "Way",
]
