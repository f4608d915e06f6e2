"""Labelled boxes and arrows, and the forms in which they are drawn."""

from collections.abc import Sequence
from dataclasses import dataclass

from kgmotif.errors import InputError
from kgmotif.mining.drawing.dot import dot_text
from kgmotif.mining.drawing.parts import Arrow, Box
from kgmotif.mining.drawing.svg import svg_text
from kgmotif.mining.drawing.tree import tree_text

__all__ = ["Arrow", "Box", "Diagram"]


@dataclass(frozen=True)
class Diagram:
    """Any multigraph, connected or not. Labels are always shown as text, never obeyed.

    >>> boxes = [Box("Album", True), Box("Song", True), Box("Paul")]
    >>> arrows = [Arrow(0, "track", 1), Arrow(2, "wrote", 1), Arrow(0, "artist", 2)]
    >>> print(Diagram(boxes, arrows).tree())
    ?Album
    ├─ track → ?Song
    │  └← wrote ─ Paul (cycle)
    └─ artist → Paul

    Attributes:
        title: What a screen reader says for the SVG, and the caption in DOT.
    """

    nodes: Sequence[Box]
    edges: Sequence[Arrow]
    is_directed: bool = True
    title: str = ""

    def __post_init__(self) -> None:
        for edge in self.edges:
            if not all(0 <= end < len(self.nodes) for end in (edge.source, edge.target)):
                raise InputError(
                    f"{edge} ends outside the {len(self.nodes)} boxes. Number them from 0."
                )

    def svg(self) -> str:
        """An `<svg>` element, which is also a whole file."""
        return svg_text(self.nodes, self.edges, self.is_directed, self.title)

    def dot(self) -> str:
        return dot_text(self.nodes, self.edges, self.is_directed, self.title)

    def tree(self) -> str:
        return tree_text(self.nodes, self.edges, self.is_directed)

    def _repr_svg_(self) -> str:
        return self.svg()
