"""A first query for a graph that the user does not know yet.

A property of a class *tells* something if it divides the members into large groups: by the nodes
that they share (a producer) or, where each has nodes of its own (its atoms), by their types. The
measure is the entropy of the largest groups. The class with the most telling properties, its own
or its parts', is the start. Its parts are abstract, and ends are added while the units stay small.
"""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from kgmotif.arrays import Float64, Ragged
from kgmotif.data.graph import Graph
from kgmotif.data.names import shortest_names
from kgmotif.data.schema import EMPTY_TYPES, THING
from kgmotif.data.superproperties import broader_table, fact_table, implied_links
from kgmotif.data.terms import Form
from kgmotif.errors import KgmotifError
from kgmotif.mining.query import Query
from kgmotif.mining.resolved_query import ResolvedQuery

# How many classes are tried as the start, how many ends a query gets, and how many of the
# largest groups judge a property.
_STARTS = 30
_ENDS = 4
_GROUPS = 10
_MAX_PATHS = 12
_MAX_UNIT_EDGES = 5_000
_MAX_TOTAL_EDGES = 1_000_000
# Superproperties repeat each path several times.
_MAX_WITH_REPEATS = 100
# Above this many distinct objects per fact, they are parts of their subjects.
_PART_SHARE = 0.6
# Ranges are made to divide evenly. They would crowd out the rest, so they are a last resort.
_VALUE_WEIGHT = 0.01
_CODE_WEIGHT = 0.2
# An end is not added for less than this share of the best one's worth.
_LEAST_SHARE = 0.1
# Enough members to judge a class by.
_SAMPLE = 2_000
# How many properties are judged, the commonest, for the first step and for each second one.
_FIRST_PROPERTIES = 30
_SECOND_PROPERTIES = 8
# With fewer units hardly anything can be significant.
_LEAST_UNITS_TO_TEST = 30

MOST_INTERESTING = ["--sort", "interest", "--top", "20"]


@dataclass(frozen=True)
class Proposal:
    """A query for the most interesting patterns, or if there can be none, for small frequent ones.

    Attributes:
        query: What to mine.
        is_testable: Whether the units are enough, and have facts enough, to show an association.
    """

    query: Query
    is_testable: bool

    def arguments(self) -> list[str]:
        """The options of `kgmotif mine`."""
        words = ["--start", self.query.start]
        for name in self.query.ends:
            words += ["--end", name]
        for name in self.query.abstract:
            words += ["--abstract", name]
        if self.query.specific_types:
            words.append("--specific-types")
        if self.is_testable:
            return words + MOST_INTERESTING
        return [*words, "--method", "closed", "--max-edges", "3", "--min-count", "2", "--top", "20"]


class _Link(NamedTuple):
    """A way from a class to an end, by one or two properties.

    Attributes:
        worth: How well it divides the members into groups.
        properties: The properties that it follows.
        end: The class that it reaches.
        parts: The classes on the way that should be abstract.
        by_type: Whether members agree by the types of those nodes, rather than by the nodes.
        is_single: Whether no member has it twice.
    """

    worth: float
    properties: tuple[int, ...]
    end: int
    parts: tuple[int, ...]
    by_type: bool
    is_single: bool


def propose(graph: Graph) -> Proposal | None:
    """Suggest a query for a graph, from its most promising class.

    Returns None if nothing recurs within two properties.
    """
    survey = _Survey(graph)
    starts = survey.starts()
    links = {index: survey.links_of(index) for index in starts}

    def promise(index: int) -> float:
        worth = sum(link.worth for link in links[index][:_ENDS])
        return worth * math.log(1 + min(graph.schema.sizes[index], _SAMPLE))

    for index in sorted(starts, key=promise, reverse=True):
        proposal = survey.proposal(index, links[index])
        if proposal is not None:
            return proposal
    return None


class _Survey:
    """A look at which properties of a graph's classes tell something."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.schema = graph.schema
        offsets = np.searchsorted(graph.subjects, np.arange(len(graph.nodes) + 1))
        self.facts = Ragged(offsets, np.arange(len(graph), dtype=np.int32))
        self.broader = set(broader_table(graph).select("predicate", "broader").rows())
        if self.broader:
            # What a fact says again under a superproperty tells nothing more.
            facts = fact_table(graph)
            implied = implied_links(facts, graph)
            stated = facts.with_row_index().join(implied, facts.columns, how="anti")
            rows = stated["index"].sort().to_numpy().astype(np.int32)
            self.facts = Ragged.group(graph.subjects[rows], rows, len(graph.nodes))
        self.names = shortest_names(self.schema.classes.text.to_list(), graph.vocabulary)

    def starts(self) -> list[int]:
        """The classes that nodes have directly, by their number of facts."""
        schema = self.schema
        by_kind = np.bincount(schema.joins.subjects, schema.joins.facts, len(schema.typed))
        facts = np.bincount(
            schema.direct.values, by_kind[schema.direct.row_indices], len(schema.classes)
        )
        facts[schema.classes.text.is_in(EMPTY_TYPES).to_numpy()] = 0
        order = np.argsort(-facts, stable=True)[:_STARTS]
        return [int(index) for index in order if facts[index]]

    def links_of(self, start: int) -> list[_Link]:
        """The links from a class, the best first, judged by a sample of its members."""
        members = self.schema.members(start)
        stride = max(1, math.ceil(len(members) / _SAMPLE))
        sample = members[::stride]
        units = pl.DataFrame({"unit": sample, "node": sample, "kind": 0})
        return sorted(self._links(units, len(sample), (), ()), reverse=True)

    def _links(
        self, reached: pl.DataFrame, n_units: int, before: tuple[int, ...], parts: tuple[int, ...]
    ) -> list[_Link]:
        """The links that go on from nodes which the properties `before` have reached."""
        graph = self.graph
        schema = self.schema
        leaving = self.facts.take(reached["node"].to_numpy())
        objects = graph.objects[leaving.values]
        steps = reached.select("unit", last_kind="kind")[leaving.row_indices].with_columns(
            property=graph.predicates[leaving.values], node=objects, kind=schema.kinds[objects]
        )
        steps = steps.filter(pl.col("unit") != pl.col("node"), ~pl.col("property").is_in(before))
        by_use = steps.group_by("property").agg(pl.col("unit").n_unique())
        most = _SECOND_PROPERTIES if before else _FIRST_PROPERTIES
        commonest = by_use.top_k(most, by=["unit", "property"])["property"]
        steps = steps.filter(pl.col("property").is_in(commonest.implode()))
        links = []
        for (property_,), step in steps.group_by("property", maintain_order=True):
            path = (*before, property_)
            end = self._class_of(property_, step["kind"])
            forms = schema.forms[step["kind"].to_numpy()]
            is_value = (forms == Form.VALUE).mean() > 0.5
            distinct_share = step["node"].n_unique() / step.n_unique(["unit", "node"])
            is_single = step["unit"].is_unique().all()
            are_parts = distinct_share > _PART_SHARE or (forms == Form.BLANK).any()
            if is_value or not are_parts:
                worth = _division(step, ["node"], n_units)
                worth *= _VALUE_WEIGHT if is_value else self._legibility(step["node"])
                links.append(_Link(worth, path, end, parts, by_type=False, is_single=is_single))
                continue
            if self._has_subtypes(end, step["kind"]):
                worth = _division(step, ["last_kind", "kind"], n_units)
                links.append(
                    _Link(worth, path, end, (*parts, end), by_type=True, is_single=is_single)
                )
            if not parts:
                links += self._links(step, n_units, path, (end,))
        return [link for link in links if link.worth > 0]

    def _legibility(self, nodes: pl.Series) -> float:
        """A weight that is lower for nodes known only by a code, which tell a reader less."""
        is_code = self.graph.labels.gather(nodes).str.contains(r"^[\da-f-]*\d[\da-f-]*$")
        return 1 - (1 - _CODE_WEIGHT) * float(is_code.to_numpy().mean())

    def _class_of(self, property_: int, kinds: pl.Series) -> int:
        """The class that a property's objects have in common, or else that most of them have."""
        schema = self.schema
        commonest = schema.classes_at(property_, kinds.mode().sort()[0], as_object=True)
        choices = schema.shared_classes(kinds.unique().to_numpy()) or commonest
        declared = schema.ranges.row(property_)
        held = np.bincount(schema.memberships.take(kinds.to_numpy()).values)
        return min(choices, key=lambda i: (schema.classes[i] == THING, i not in declared, -held[i]))

    def _has_subtypes(self, class_index: int, kinds: pl.Series) -> bool:
        """Whether these kinds of node fall into several subclasses of a class."""
        classes = self.schema.direct.take(kinds.unique().to_numpy()).values
        return len(np.intersect1d(classes, self.schema.subclasses(class_index))) > 2

    def proposal(self, start: int, links: list[_Link]) -> Proposal | None:
        """A query from the best links that go together, or None if no link will do."""
        chosen: list[_Link] = []
        for link in links[: 3 * _ENDS]:
            if len(chosen) == _ENDS or (chosen and link.worth < _LEAST_SHARE * chosen[0].worth):
                break
            if self._is_apt(start, [*chosen, link]):
                chosen.append(link)
        if not chosen:
            return None
        has_enough_units = bool(self.schema.sizes[start] >= _LEAST_UNITS_TO_TEST)
        best = links[: len(chosen)]
        if has_enough_units and chosen != best and not any(link.parts for link in best):
            # No ends pick out the best links, so every property is followed for one step.
            plain = self._query(start, [])
            with suppress(KgmotifError):
                if self._is_small(ResolvedQuery.of(self.graph, plain)):
                    return Proposal(plain, is_testable=True)
        has_two_facts = len(chosen) > 1 or not chosen[0].is_single
        return Proposal(self._query(start, chosen), has_enough_units and has_two_facts)

    def _query(self, start: int, links: list[_Link]) -> Query:
        def names(indices: list[int]) -> list[str]:
            return [self.names[self.schema.classes[index]] for index in dict.fromkeys(indices)]

        return Query(
            names([start])[0],
            ends=names([link.end for link in links]),
            abstract=names([part for link in links for part in link.parts]),
            specific_types=any(link.by_type for link in links),
        )

    def _is_apt(self, start: int, links: list[_Link]) -> bool:
        """Whether the query follows the links, not much else, and keeps its units small."""
        limit = _MAX_WITH_REPEATS if self.broader else _MAX_PATHS
        try:
            resolved_query = ResolvedQuery.of(
                self.graph, replace(self._query(start, links), max_paths=limit)
            )
        except KgmotifError:
            return False
        followed = {tuple(step.property for step in path.steps) for path in resolved_query.paths}
        meant = {link.properties for link in links}
        narrowest = [
            path for path in followed if not any(self._repeats(path, other) for other in followed)
        ]
        is_few = len(narrowest) <= min(2 * len(meant), _MAX_PATHS)
        return meant <= followed and is_few and self._is_small(resolved_query)

    def _repeats(self, path: tuple[int, ...], other: tuple[int, ...]) -> bool:
        """Whether a path is another, with superproperties for some of its steps."""
        if len(path) != len(other) or path == other:
            return False
        steps = zip(other, path, strict=True)
        return all(narrow == broad or (narrow, broad) in self.broader for narrow, broad in steps)

    def _is_small(self, resolved_query: ResolvedQuery) -> bool:
        """Whether the units would be small enough to mine quickly.

        It counts the edges of every instance path, which is at least what units would hold.
        """
        graph = self.graph
        edges = np.zeros(len(self.graph.nodes))
        for path in resolved_query.paths:
            beyond: Float64 = np.zeros(len(graph.nodes))
            for step in reversed(path.steps):
                used = np.flatnonzero(graph.predicates == step.property)
                ends = graph.subjects[used], graph.objects[used]
                near, far = ends if step.forward else ends[::-1]
                beyond = np.bincount(near, 1 + beyond[far], len(graph.nodes)).astype(float)
            edges += beyond
        sizes = edges[resolved_query.roots]
        return bool(0 < sizes.sum() <= _MAX_TOTAL_EDGES and sizes.max() <= _MAX_UNIT_EDGES)


def _division(step: pl.DataFrame, keys: list[str], n_units: int) -> float:
    """The entropy of the largest groups of units that agree on the keys."""
    sizes = step.group_by(keys).agg(pl.col("unit").n_unique())["unit"].sort(descending=True)
    shares = (sizes.filter(sizes > 1).head(_GROUPS) / n_units).to_numpy()
    # What every member has is worth a little: it is a pattern, if a dull one.
    clipped = np.minimum(shares, 0.999)
    entropy = -(clipped * np.log2(clipped) + (1 - clipped) * np.log2(1 - clipped)).sum()
    return float(entropy)
