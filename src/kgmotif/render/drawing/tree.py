"""A diagram as a breadth-first tree of text."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kgmotif.render.drawing.parts import Arrow, Box
from kgmotif.text import printable


class _Branch(NamedTuple):
    """An edge of the tree, the node that it leads to, and whether that was reached before."""

    edge: Arrow
    child: int
    closes_cycle: bool


def tree_text(nodes: Sequence[Box], edges: Sequence[Arrow], is_directed: bool) -> str:
    """A line for the root of each connected part, and below it a line for each edge."""
    roots, branches = _spanning_trees(len(nodes), edges)
    met_again = {branch.child for below in branches for branch in below if branch.closes_cycle}
    names = _names(nodes, met_again)
    lines = []
    for root in roots:
        lines.append(names[root])
        # A stack, not recursion: a chain can be longer than Python's limit.
        stack = list(_below(root, "", branches[root]))
        while stack:
            node, indent, is_last, (edge, child, closes_cycle) = stack.pop()
            fork = "└" if is_last else "├"
            line = f"{indent}{fork}{_link(edge, node, is_directed)} {names[child]}"
            if closes_cycle:
                lines.append(f"{line} (cycle)")
            else:
                lines.append(line)
                deeper = indent + ("   " if is_last else "│  ")
                stack += _below(child, deeper, branches[child])
    return "\n".join(lines)


def _link(edge: Arrow, parent: int, is_directed: bool) -> str:
    label = f" {printable(edge.label)} " if edge.label else ""
    if not is_directed:
        return f"─{label}─"
    return f"─{label}→" if edge.source == parent else f"←{label}─"


def _below(
    node: int, indent: str, branches: list[_Branch]
) -> Iterator[tuple[int, str, bool, _Branch]]:
    """Entries for the stack, last branch first: parent, indent, whether it is last, branch."""
    for number, branch in enumerate(reversed(branches)):
        yield node, indent, number == 0, branch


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
                    branches[node].append(_Branch(edges[index], other, other in seen))
                    if other not in seen:
                        seen.add(other)
                        queue.append(other)
    return roots, branches


def _names(nodes: Sequence[Box], met_again: set[int]) -> list[str]:
    """Each node's name. One that a cycle leads back to gets a number, if it has a namesake."""
    names = [printable(f"?{node.label}" if node.is_abstract else node.label) for node in nodes]
    uses = Counter(names)
    for number, node in enumerate(sorted(n for n in met_again if uses[names[n]] > 1), 1):
        names[node] += f" #{number}"
    return names
