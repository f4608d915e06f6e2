"""Identical siblings in a query, such as an album's twelve songs.

With a variable each, a store would try them in every order. So one stands for its group, and the
query counts what that one matches. Groups may compete for nodes: they can all be served
if every choice of them has enough nodes together, which is Hall's marriage theorem.
"""

from collections.abc import Container, Iterator
from itertools import combinations

from kgmotif.mining.shape import Edge, Shape

# Each choice of groups is a condition. Further groups keep a variable for each sibling.
_MOST_GROUPS = 5
_PICK = "?pick"


class Siblings:
    """A pattern in which one node stands for each group of identical siblings.

    Args:
        leaves: The terms of generalisations. Each sibling has such a leaf of its own.

    Attributes:
        shape: The smaller pattern.
        sizes: For each of its nodes that stands for a group, the group's size.
    """

    def __init__(self, whole: Shape, leaves: Container[str] = ()) -> None:
        groups = _groups_of(whole, leaves)
        dropped = {node for group in groups for node in group[1:]}
        kept = [node for node in range(len(whole.nodes)) if node not in dropped]
        place = {node: index for index, node in enumerate(kept)}
        edges = [
            Edge(place[source], predicate, place[target])
            for source, predicate, target in whole.edges
            if source in place and target in place
        ]
        self.shape = whole._replace(
            nodes=tuple(whole.nodes[node] for node in kept), edges=tuple(edges)
        )
        self.sizes = {place[group[0]]: len(group) for group in groups}

    def picks(self) -> list[str]:
        """The line that lets a count take in several variables, if one must."""
        most = max(map(len, self._choices()), default=0)
        if most < 2:
            return []
        return [f"VALUES {_PICK} {{ {' '.join(map(str, range(most)))} }}"]

    def counts(self) -> Iterator[str]:
        """The conditions for `HAVING`. Node i is the variable `?ni`."""
        for choice in self._choices():
            either = f"?n{choice[0]}"
            for number, node in enumerate(choice[1:], 1):
                either = f"IF({_PICK} = {number}, ?n{node}, {either})"
            yield f"COUNT(DISTINCT {either}) >= {sum(self.sizes[node] for node in choice)}"

    def _choices(self) -> Iterator[tuple[int, ...]]:
        for length in range(1, len(self.sizes) + 1):
            yield from combinations(sorted(self.sizes), length)


def _groups_of(shape: Shape, leaves: Container[str]) -> list[list[int]]:
    """The largest groups of abstract nodes with one class and the same edges. No two touch."""
    around: list[set[tuple[int | str, str, bool]]] = [set() for _ in shape.nodes]
    keys = [node.term if node.term in leaves else index for index, node in enumerate(shape.nodes)]
    for source, predicate, target in shape.edges:
        around[source].add((keys[target], predicate, True))
        around[target].add((keys[source], predicate, False))
    alike: dict[object, list[int]] = {}
    for index, node in enumerate(shape.nodes):
        if node.abstract and not (shape.has_start and index == 0):
            alike.setdefault((node.term, frozenset(around[index])), []).append(index)
    groups: list[list[int]] = []
    for group in sorted(alike.values(), key=len, reverse=True):
        neighbours = {other for other, _, _ in around[group[0]]}
        if len(group) > 1 and not any(chosen[0] in neighbours for chosen in groups):
            groups.append(group)
    return groups[:_MOST_GROUPS]
