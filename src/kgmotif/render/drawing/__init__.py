"""Patterns and schemas as pictures: SVG, DOT, a tree of text and a page. Needs no Graphviz.

What is drawn
    diagram         `Diagram` and `Sheet`. Start reading here.
    parts           their boxes and arrows
    shapes          a pattern's shape as a diagram
    trail           the ways from a user's items to a recommended one
    cards           what a page says of one pattern or rule
    report          the page
    listings        the page's lists of units, stored compactly

Where things go
    arrangement     chooses between layered_layout and stress_layout
    outline_layout  an indented outline, for a narrow screen
    geometry        rectangles and curves
    text_metrics    the size of a label

The formats
    svg, dot, tree
"""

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
