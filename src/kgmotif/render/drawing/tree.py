"""A diagram as a breadth-first tree of text."""

from collections import Counter
from collections.abc import Iterator, Sequence

from kgmotif.render.drawing.parts import Arrow, Box
from kgmotif.text import printable

# An edge, the node it leads to, and whether the tree has reached that node already.
_Branch = tuple[Arrow, int, bool]


def tree_text(nodes: Sequence[Box], edges: Sequence[Arrow], is_directed: bool) -> str:
    roots, branches = _spanning_trees(len(nodes), edges)
    met_again = {other for own in branches for _, other, closes in own if closes}
    names = _names(nodes, met_again)
    lines = []
    for root in roots:
        lines.append(names[root])
        # A stack, not recursion: a chain can be longer than Python's limit.
        stack = list(_below(root, "", branches[root]))
        while stack:
            node, indent, is_last, (edge, other, closes) = stack.pop()
            tail, head = ("─", "→") if edge.source == node else ("←", "─")
            label = f" {printable(edge.label)} " if edge.label else ""
            link = f"{tail}{label}{head}" if is_directed else f"─{label}─"
            fork = "└" if is_last else "├"
            lines.append(f"{indent}{fork}{link} {names[other]}{' (cycle)' * closes}")
            if not closes:
                stack += _below(other, indent + ("   " if is_last else "│  "), branches[other])
    return "\n".join(lines)


def _below(
    node: int, indent: str, branches: list[_Branch]
) -> Iterator[tuple[int, str, bool, _Branch]]:
    for number, branch in enumerate(reversed(branches)):
        yield node, indent, number == 0, branch


def _spanning_trees(n_nodes: int, edges: Sequence[Arrow]) -> tuple[list[int], list[list[_Branch]]]:
    touching: list[list[int]] = [[] for _ in range(n_nodes)]
    for index, edge in enumerate(edges):
        touching[edge.source].append(index)
        touching[edge.target].append(index)
    branches: list[list[_Branch]] = [[] for _ in range(n_nodes)]
    roots, seen, told = [], set(), set()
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
                    branches[node].append((edges[index], other, other in seen))
                    if other not in seen:
                        seen.add(other)
                        queue.append(other)
    return roots, branches


def _names(nodes: Sequence[Box], met_again: set[int]) -> list[str]:
    """A node that a cycle leads back to gets a number, if another has the same name."""
    names = ["?" * node.is_abstract + printable(node.label) for node in nodes]
    uses = Counter(names)
    for number, node in enumerate(sorted(n for n in met_again if uses[names[n]] > 1), 1):
        names[node] += f" #{number}"
    return names
