"""What a diagram is made of."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Box(NamedTuple):
    """A node of a diagram. An abstract one stands for any member of a class."""

    label: str
    is_abstract: bool = False


class Arrow(NamedTuple):
    """An edge of a diagram. `source` and `target` index the diagram's boxes."""

    source: int
    label: str
    target: int

    def other_end(self, node: int) -> int:
        """The end that is not this node, or the node itself for a loop."""
        return self.target if node == self.source else self.source


def neighbours_of(n_nodes: int, edges: Iterable[Arrow]) -> list[list[int]]:
    """For each node, the far end of each of its edges, whichever way it points."""
    neighbours: list[list[int]] = [[] for _ in range(n_nodes)]
    for source, _, target in edges:
        neighbours[source].append(target)
        neighbours[target].append(source)
    return neighbours


def distances_from(root: int, neighbours: Sequence[Sequence[int]]) -> dict[int, int]:
    """The nodes that `root` reaches, in breadth-first order, with their distances."""
    distances = {root: 0}
    queue = [root]
    for node in queue:
        for other in neighbours[node]:
            if other not in distances:
                distances[other] = distances[node] + 1
                queue.append(other)
    return distances
