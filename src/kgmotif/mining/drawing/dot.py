"""A diagram in the language of Graphviz."""

from collections.abc import Sequence

from kgmotif.mining.drawing.lettering import printable
from kgmotif.mining.drawing.parts import Arrow, Box
from kgmotif.mining.drawing.svg import BOX_COLOURS, LABEL_INK, LINE

# Graphviz reads no string longer than 16,384 bytes, but joins strings with a plus.
_LONGEST_STRING = 2_000


def dot_text(nodes: Sequence[Box], edges: Sequence[Arrow], is_directed: bool, title: str) -> str:
    keyword, link = ("digraph", "->") if is_directed else ("graph", "--")
    lines = [
        f'graph [rankdir=LR, fontname="Helvetica", label={_quoted(title)}]',
        'node [shape=box, fontname="Helvetica", fontsize=12, height=0.35, width=0.35]',
        f'edge [fontname="Helvetica", fontsize=10, color="{LINE}", fontcolor="{LABEL_INK}"]',
    ]
    for index, (label, is_abstract) in enumerate(nodes):
        fill, outline = BOX_COLOURS[is_abstract]
        style = "filled,rounded" if is_abstract else "filled"
        lines.append(
            f'n{index} [label={_quoted(label)}, style="{style}", fillcolor="{fill}", '
            f'color="{outline}"]'
        )
    lines += [f"n{s} {link} n{t} [label={_quoted(label)}]" for s, label, t in edges]
    return "".join([f"{keyword} {{\n", *(f"  {line};\n" for line in lines), "}\n"])


def _quoted(text: str) -> str:
    r"""Graphviz would expand both `\N` and `&amp;`."""
    text = printable(text)
    pieces = [text[at : at + _LONGEST_STRING] for at in range(0, len(text) or 1, _LONGEST_STRING)]
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return " + ".join(f'"{piece.translate(escapes)}"' for piece in pieces)
