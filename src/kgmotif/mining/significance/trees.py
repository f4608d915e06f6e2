"""A pattern as a tree of conditions.

The tree stops at concrete nodes: that Paris is in France says no more about someone who lives
there. It also leaves out an edge that would close a cycle of abstract nodes.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from kgmotif.mining.graphs import Graphs


class Condition(NamedTuple):
    """That a node has at least `copies` arcs of one kind, to nodes that meet further conditions.

    Attributes:
        code: The arcs' property and direction, as in `Graphs`.
        label: The label that they reach.
        below: What is asked of the nodes that they reach, sorted.
        copies: How many such arcs there must be.
    """

    code: int
    label: int
    below: tuple["Condition", ...] = ()
    copies: int = 1

    def walk(self) -> Iterator["Condition"]:
        """This condition and all those below it."""
        yield self
        for condition in self.below:
            yield from condition.walk()

    @property
    def ends(self) -> frozenset[tuple[int, int]]:
        """The code and label of each arc that leads no further: what the condition is about."""
        return frozenset((each.code, each.label) for each in self.walk() if not each.below)


class PatternTree(NamedTuple):
    """The label of a pattern's root, and what the pattern asks of it."""

    label: int
    conditions: tuple[Condition, ...]


class LabelRanges(NamedTuple):
    """What the numbers in some units stand for.

    Attributes:
        n_starts: Labels below this are those of the units' starts.
        n_abstract: Labels below this are abstract, the starts' included.
        first_leaf: Labels from this on are those of generalised values.
        mark_code: The code of an arc that gives its node a further class.
    """

    n_starts: int
    n_abstract: int
    first_leaf: int
    mark_code: int


def tree_of(patterns: Graphs, pattern: int, ranges: LabelRanges) -> PatternTree | None:
    """One of the patterns as a tree, or None if it has no abstract node.

    Its root is the start, or failing that the abstract node with the most facts.
    """
    first, stop = patterns.node_offsets[pattern : pattern + 2].tolist()
    labels = patterns.labels[first:stop].tolist()
    arcs = _arcs_by_node(patterns, first, stop)
    abstract = [node for node, label in enumerate(labels) if label < ranges.n_abstract]
    if not abstract:
        return None

    def centrality(node: int) -> tuple[bool, int]:
        n_facts = sum(code != ranges.mark_code for _, code in arcs[node])
        return labels[node] < ranges.n_starts, n_facts

    queue = [max(abstract, key=centrality)]
    branches: dict[int, list[tuple[int, int]]] = {}
    for node in queue:
        branches[node] = []
        for other, code in arcs[node]:
            if other not in queue:
                branches[node].append((other, code))
                if labels[other] < ranges.n_abstract:
                    queue.append(other)

    conditions: dict[int, tuple[Condition, ...]] = {}
    for node in reversed(queue):
        alike = Counter(
            (code, labels[other], conditions.get(other, ())) for other, code in branches[node]
        )
        conditions[node] = tuple(sorted(Condition(*arc, copies) for arc, copies in alike.items()))
    return PatternTree(labels[queue[0]], conditions[queue[0]])


def _arcs_by_node(patterns: Graphs, first: int, stop: int) -> list[list[tuple[int, int]]]:
    """The neighbour, counted from `first`, and the code of each arc of the nodes `first:stop`."""
    offsets = patterns.arc_offsets[first : stop + 1]
    span = slice(offsets[0], offsets[-1])
    neighbours = (patterns.neighbours[span] - first).tolist()
    arcs = list(zip(neighbours, patterns.codes[span].tolist(), strict=True))
    return [arcs[start:end] for start, end in pairwise((offsets - offsets[0]).tolist())]
