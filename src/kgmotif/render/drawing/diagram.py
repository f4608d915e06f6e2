"""Labelled boxes and arrows, and the forms in which they are drawn."""

from collections.abc import Sequence
from dataclasses import dataclass

from kgmotif.errors import InputError
from kgmotif.render.drawing.dot import cluster_of, dot_text, statements_of
from kgmotif.render.drawing.outline_layout import outline_picture
from kgmotif.render.drawing.parts import Arrow, Box
from kgmotif.render.drawing.svg import Picture, caption_of, picture_of, stacked, svg_text
from kgmotif.render.drawing.tree import tree_text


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
        dashed: The indices of the edges that are drawn with dashes, as a rule's conclusion is.
    """

    nodes: Sequence[Box]
    edges: Sequence[Arrow]
    is_directed: bool = True
    title: str = ""
    dashed: frozenset[int] = frozenset()

    def __post_init__(self) -> None:
        for edge in self.edges:
            if not all(0 <= end < len(self.nodes) for end in (edge.source, edge.target)):
                raise InputError(
                    f"{edge} ends outside the {len(self.nodes)} boxes. Number them from 0."
                )

    def svg(self) -> str:
        """An `<svg>` element, which is also a whole file."""
        return svg_text(self.picture(), self.title)

    def picture(self) -> Picture:
        """Its elements, in the layout that suits it best."""
        return picture_of(self.nodes, self.edges, self.is_directed, self.dashed)

    def narrow_picture(self) -> Picture:
        """Its elements as an indented outline, which fits a phone."""
        return outline_picture(self.nodes, self.edges, self.is_directed, self.dashed)

    def dot(self) -> str:
        """A file for Graphviz."""
        statements = statements_of(self.nodes, self.edges, self.is_directed, self.dashed)
        return dot_text(statements, self.is_directed, self.title)

    def tree(self) -> str:
        """Lines of text, for a terminal."""
        return tree_text(self.nodes, self.edges, self.is_directed)

    def _repr_svg_(self) -> str:
        return self.svg()


@dataclass(frozen=True)
class Sheet:
    """Several diagrams in one picture, each under its title."""

    diagrams: Sequence[Diagram]
    title: str

    def svg(self) -> str:
        """An `<svg>` element, with the diagrams one below another."""
        pictures = [caption_of(self.title)]
        for one in self.diagrams:
            pictures += [caption_of(one.title), one.picture()]
        return svg_text(stacked(pictures), self.title)

    def dot(self) -> str:
        """A file for Graphviz, with a cluster for each diagram."""
        is_directed = any(one.is_directed for one in self.diagrams)
        statements: list[str] = []
        # Graphviz stacks clusters from the bottom up.
        for number, one in reversed(list(enumerate(self.diagrams, 1))):
            own = statements_of(one.nodes, one.edges, is_directed, one.dashed, f"p{number}n")
            statements += cluster_of(own, number, one.title)
        return dot_text(statements, is_directed, self.title)
