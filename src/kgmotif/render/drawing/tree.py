"""A diagram as a breadth-first tree, and as lines of text."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kgmotif.render.drawing.parts import Arrow, Box
from kgmotif.text import printable


class Row(NamedTuple):
    """A root, or an edge and the node that it leads to.

    Attributes:
        edge: The edge's index, or None for a root.
        is_forward: Whether the edge points from the parent to the node.
        is_last: Whether no sibling follows.
        closes_cycle: Whether the node's own row is elsewhere.
        mark: Such as " #1", for a node that a cycle leads back to and that has a namesake.
    """

    node: int
    depth: int = 0
    edge: int | None = None
    is_forward: bool = True
    is_last: bool = True
    closes_cycle: bool = False
    mark: str = ""


class _Branch(NamedTuple):
    """An edge of the tree, the node that it leads to, and whether that was reached before."""

    edge: int
    child: int
    closes_cycle: bool


def rows_of(nodes: Sequence[Box], edges: Sequence[Arrow]) -> Iterator[Row]:
    """A row for the root of each connected part, and below it a row for each edge."""
    roots, branches = _spanning_trees(len(nodes), edges)
    met_again = {branch.child for below in branches for branch in below if branch.closes_cycle}
    uses = Counter(nodes)
    numbered = sorted(node for node in met_again if uses[nodes[node]] > 1)
    marks = {node: f" #{number}" for number, node in enumerate(numbered, 1)}
    # A stack, not recursion: a chain can be longer than Python's limit.
    stack = [Row(root) for root in reversed(roots)]
    while stack:
        row = stack.pop()
        yield row._replace(mark=marks.get(row.node, ""))
        below = [] if row.closes_cycle else branches[row.node]
        for number, (edge, child, closes_cycle) in enumerate(reversed(below)):
            is_forward = edges[edge].source == row.node
            stack.append(Row(child, row.depth + 1, edge, is_forward, number == 0, closes_cycle))


def tree_text(nodes: Sequence[Box], edges: Sequence[Arrow], is_directed: bool) -> str:
    """The rows of a diagram as lines of text."""
    lines = []
    indents: list[str] = []
    for row in rows_of(nodes, edges):
        label, is_abstract = nodes[row.node]
        name = printable(f"?{label}" if is_abstract else label) + row.mark
        if row.edge is None:
            lines.append(name)
            continue
        del indents[row.depth - 1 :]
        fork = "└" if row.is_last else "├"
        link = _link(edges[row.edge].label, row.is_forward, is_directed)
        cycle = " (cycle)" if row.closes_cycle else ""
        lines.append(f"{''.join(indents)}{fork}{link} {name}{cycle}")
        indents.append("   " if row.is_last else "│  ")
    return "\n".join(lines)


def _link(label: str, is_forward: bool, is_directed: bool) -> str:
    spaced = f" {printable(label)} " if label else ""
    if not is_directed:
        return f"─{spaced}─"
    return f"─{spaced}→" if is_forward else f"←{spaced}─"


def _spanning_trees(n_nodes: int, edges: Sequence[Arrow]) -> tuple[list[int], list[list[_Branch]]]:
    """The root of each connected part, and the branches below each node."""
    touching: list[list[int]] = [[] for _ in range(n_nodes)]
    for index, edge in enumerate(edges):
        touching[edge.source].append(index)
        touching[edge.target].append(index)
    branches: list[list[_Branch]] = [[] for _ in range(n_nodes)]
    roots = []
    seen = set()
    told = set()
    for root in range(n_nodes):
        if root in seen:
            continue
        roots.append(root)
        seen.add(root)
        queue = [root]
        for node in queue:
            for index in touching[node]:
                if index not in told:
                    told.add(index)
                    other = edges[index].other_end(node)
                    branches[node].append(_Branch(index, other, other in seen))
                    if other not in seen:
                        seen.add(other)
                        queue.append(other)
    return roots, branches
