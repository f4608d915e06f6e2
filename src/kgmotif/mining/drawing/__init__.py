"""Patterns and schemas as pictures: SVG, DOT, a tree of text and a page. Needs no Graphviz."""

from kgmotif.mining.drawing.diagram import Diagram, Sheet
from kgmotif.mining.drawing.parts import Arrow, Box
from kgmotif.mining.drawing.patterns import diagram_of, sheet_of
from kgmotif.mining.drawing.report import report_of
from kgmotif.mining.drawing.trail import Stop, Trail, Way

__all__ = [
    "Arrow",
    "Box",
    "Diagram",
    "Sheet",
    "Stop",
    "Trail",
    "Way",
    "diagram_of",
    "report_of",
    "sheet_of",
]
