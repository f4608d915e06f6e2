"""Facts put more generally: "about animals" for "about dogs", and "some year" for "year 1999".

A generalisation is a condition on one node: that it has some fact of a property, whose far end lies
under a *top*. A unit holds it as one more fact, to a *leaf* of the node's own. So the searches need
know nothing of it, and the far end need not differ from the pattern's other nodes.

Reference: Srikant and Agrawal, "Mining generalized association rules".
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kgmotif.advice import Advice, advice
from kgmotif.arrays import Int32, Int64, Ragged, distinct_rows
from kgmotif.data.graph import Graph
from kgmotif.errors import LimitError
from kgmotif.mining.ladders import Ladder, Relation, climb


class Generalisation(NamedTuple):
    """That a node has some fact of a property, whose far end lies under a top.

    Attributes:
        predicate: The property.
        forward: Whether the node is the fact's subject.
        ladder: The hierarchy. Without one, any far end will do.
        top: The node or class that the far end is, or lies under.
        top_label: Its name, for people.
    """

    predicate: str
    forward: bool
    ladder: Ladder | None = None
    top: str = ""
    top_label: str = ""

    @property
    def is_direct_chain(self) -> bool:
        """Whether the fact is itself a step of a transitive property's ladder."""
        if self.ladder is None or self.ladder.relation is not Relation.TRANSITIVE:
            return False
        return (self.predicate, not self.forward) in self.ladder.links

    @property
    def term(self) -> str:
        """The id of its leaf, in the manner of a SPARQL path."""
        arc = self.predicate if self.forward else f"^{self.predicate}"
        if self.ladder is None:
            return f"{arc} []"
        step = f"^{self.ladder.name}" if self.ladder.backwards else self.ladder.name
        return f"{arc} [{step}* {self.top}]"

    def label(self, graph: Graph) -> str:
        """The name of its leaf."""
        if self.ladder is None:
            return "any value" if self.forward else "anything"
        if self.is_direct_chain:
            return f"{self.top_label} (directly or not)"
        return {
            Relation.BROADER: f"{self.top_label} or narrower",
            Relation.SUBCLASS: f"{self.top_label} or a subclass",
            Relation.TYPE: f"some {self.top_label}",
            Relation.TRANSITIVE: (
                f"{self.top_label} (or by way of {graph.vocabulary.name_of(self.ladder.name)})"
            ),
        }[self.ladder.relation]


@dataclass(frozen=True, eq=False, repr=False)
class Generalisations:
    """The generalisations of one query, numbered, and the facts that imply each.

    A fact is known here by its arc's code and its far *end*: a node's index, or for a leaf the
    number of nodes plus its own number.

    Attributes:
        graph: The graph.
        each: The generalisations. Those whose terms the graph lacks hold nowhere.
        limit: The most ancestors that may be listed, and the most leaves in all units.
        home: The graph that they were chosen in, if another. Its hierarchies hold here too.
    """

    graph: Graph
    each: Sequence[Generalisation]
    limit: int
    home: Graph | None = None

    def __len__(self) -> int:
        return len(self.each)

    @cached_property
    def by_term(self) -> dict[str, Generalisation]:
        """Each under the id of its leaf."""
        return {one.term: one for one in self.each}

    @cached_property
    def codes(self) -> Int32:
        """The code of the arc to each leaf; negative if the graph lacks the property."""
        properties = self.graph.properties.find_each(one.predicate for one in self.each)
        return 2 * properties + np.array([not one.forward for one in self.each], np.int32)

    def implied_by(self, codes: Int32, ends: Int32) -> Ragged:
        """For each fact, the leaves that it implies, other than its own.

        An end of -1 is an abstract node, which implies only that there is some such fact.
        """
        keys, leaves = self._implications
        wanted = codes.astype(np.int64) << 32 | ends.astype(np.int64) + 1
        rows = np.searchsorted(keys[:-1], wanted)
        rows[keys[rows] != wanted] = len(keys) - 1
        if leaves.lengths[rows].sum() > self.limit:
            raise too_many_ancestors(self.limit)
        implied = leaves.take(rows).beside(self._any_values.take(codes))
        return implied.keep(len(self.graph.nodes) + implied.values != ends[implied.row_indices])

    @cached_property
    def _any_values(self) -> Ragged:
        """For each code, those of marks included, its leaf for any far end, if it has one."""
        is_any = np.array([one.ladder is None for one in self.each], np.bool_)
        leaves = np.flatnonzero(is_any & (self.codes >= 0))
        return Ragged.group(self.codes[leaves], leaves, 2 * len(self.graph.properties) + 2)

    @cached_property
    def _implications(self) -> tuple[Int64, Ragged]:
        """The sorted keys of facts, and the leaves of each. The last key is that of no fact."""
        found: list[tuple[Int32, ...]] = [(np.empty(0, np.int32),) * 3]
        for ladder in dict.fromkeys(one.ladder for one in self.each if one.ladder):
            found += self._implications_on(ladder)
        codes, ends, leaves = distinct_rows(*map(np.concatenate, zip(*found, strict=True)))
        keys, rows = np.unique(codes.astype(np.int64) << 32 | ends + 1, return_inverse=True)
        return np.append(keys, -1), Ragged.group(rows, leaves, len(keys) + 1)

    def _implications_on(self, ladder: Ladder) -> list[tuple[Int32, ...]]:
        """For each code, three columns: the code, an end, and a leaf that the two imply."""
        graph = self.graph
        n_nodes = len(graph.nodes)
        leaves = np.flatnonzero([one.ladder == ladder for one in self.each]).astype(np.int32)
        steps, tops = self._steps_to(ladder, [self.each[leaf].top for leaf in leaves.tolist()])
        is_known = (tops >= 0) & (self.codes[leaves] >= 0)
        leaves = leaves[is_known]
        tops = tops[is_known]
        codes = self.codes[leaves]
        found: list[tuple[Int32, ...]] = []
        for code in np.unique(codes).tolist():
            leaf_at = np.full(steps.n_rows, -1, np.int32)
            leaf_at[tops[codes == code]] = leaves[codes == code]
            # A subproperty's leaf implies leaves of this property too.
            is_below = np.isin(codes, _codes_implying(graph, code))
            nodes = np.unique(far_ends(graph, code))
            above = ancestors(steps, np.concatenate([nodes, tops[is_below]]), self.limit)
            implied = Ragged(above.offsets, leaf_at[above.values])
            implied = implied.keep(implied.values >= 0)
            ends = np.concatenate([nodes, n_nodes + leaves[is_below]])[implied.row_indices]
            found.append((np.full_like(ends, code), ends, implied.values))
        return found

    def _steps_to(self, ladder: Ladder, tops: list[str]) -> tuple[Ragged, Int32]:
        """A ladder's steps, and the vertex of each top, or -1."""
        graph = self.graph
        steps = ladder.steps(graph)
        if ladder.ends_in_classes:
            classes = graph.schema.classes.find_each(tops)
            return steps, np.where(classes < 0, -1, len(graph.nodes) + classes)
        if self.home is None:
            return steps, graph.nodes.find_each(tops)
        # The nodes that only the other graph has become further vertices.
        vertices = graph.nodes.find(self.home.nodes.text)
        lacking = np.flatnonzero(vertices < 0)
        vertices[lacking] = steps.n_rows + np.arange(len(lacking))
        further = ladder.steps(self.home)
        lower = np.concatenate([steps.row_indices, vertices[further.row_indices]], dtype=np.int32)
        upper = np.concatenate([steps.values, vertices[further.values]])
        joined = Ragged.distinct(lower, upper, steps.n_rows + len(lacking))
        return joined, vertices[self.home.nodes.find_each(tops)]


def far_ends(graph: Graph, code: int) -> Int32:
    """The node that each of the graph's arcs with a code reaches."""
    ends = graph.subjects if code % 2 else graph.objects
    return np.asarray(ends[graph.predicates == code // 2])


def ancestors(steps: Ragged, starts: Int32, limit: int) -> Ragged:
    """For each start, itself and all above it. Raises `LimitError` if they are too many."""
    above = climb(steps, starts, limit)
    if above is None:
        raise too_many_ancestors(limit)
    return above


def too_many_ancestors(limit: int) -> LimitError:
    """The error for a hierarchy that would make the units too large."""
    return LimitError(
        advice(
            "Climbing the graph's hierarchies gives more than {limit:,} facts. Exclude the "
            "hierarchy's property, set {off}, or raise {--max-total-edges}.",
            limit=limit,
            off=Advice("generalise=False", "--no-generalise"),
        )
    )


def _codes_implying(graph: Graph, code: int) -> list[int]:
    """A code, and those of its subproperties."""
    narrower = graph.vocabulary.narrower.get(graph.properties[code // 2], [])
    indices = graph.properties.find_each(name for name, _ in narrower).tolist()
    pairs = zip(indices, narrower, strict=True)
    return [code, *(2 * index + (code % 2 != turns) for index, (_, turns) in pairs if index >= 0)]
