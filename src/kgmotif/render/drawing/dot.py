"""A diagram in the language of Graphviz."""

from collections.abc import Iterable, Iterator, Sequence, Set

from kgmotif.render.drawing.parts import Arrow, Box
from kgmotif.render.drawing.svg import BOX_COLOURS, LABEL_INK, LINE
from kgmotif.text import printable

# Graphviz reads no string longer than 16,384 bytes, but joins strings with a plus.
_LONGEST_STRING = 2_000


def dot_text(statements: Iterable[str], is_directed: bool, title: str) -> str:
    """A whole file with these statements."""
    lines = [
        f'graph [rankdir=LR, fontname="Helvetica", labelloc=t, label={_quoted(title)}]',
        'node [shape=box, fontname="Helvetica", fontsize=12, height=0.35, width=0.35]',
        f'edge [fontname="Helvetica", fontsize=10, color="{LINE}", fontcolor="{LABEL_INK}"]',
        *statements,
    ]
    body = "".join(f"  {line}\n" for line in lines)
    return f"{'digraph' if is_directed else 'graph'} {{\n{body}}}\n"


def statements_of(
    nodes: Sequence[Box],
    edges: Sequence[Arrow],
    is_directed: bool,
    dashed: Set[int],
    prefix: str = "n",
) -> Iterator[str]:
    """A statement for each box and arrow. A box's name is `prefix` and its index."""
    for index, (label, is_abstract) in enumerate(nodes):
        fill, outline = BOX_COLOURS[is_abstract]
        style = "filled,rounded" if is_abstract else "filled"
        look = f'style="{style}", fillcolor="{fill}", color="{outline}"'
        yield f"{prefix}{index} [label={_quoted(label)}, {look}]"
    link = "->" if is_directed else "--"
    for index, (source, label, target) in enumerate(edges):
        dashes = ", style=dashed" if index in dashed else ""
        yield f"{prefix}{source} {link} {prefix}{target} [label={_quoted(label)}{dashes}]"


def cluster_of(statements: Iterable[str], number: int, title: str) -> Iterator[str]:
    """These statements in a frame of their own, under a title."""
    yield f"subgraph cluster_{number} {{"
    yield f'  graph [color="{LINE}", style=rounded, label={_quoted(title)}]'
    yield from (f"  {statement}" for statement in statements)
    yield "}"


def _quoted(text: str) -> str:
    r"""A string literal. Graphviz would expand both `\N` and `&amp;`."""
    text = printable(text)
    pieces = [text[at : at + _LONGEST_STRING] for at in range(0, len(text) or 1, _LONGEST_STRING)]
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return " + ".join(f'"{piece.translate(escapes)}"' for piece in pieces)
