"""The cases that break strong rules, as a varied list.

Such a case is a *conflict* if the unit has something else that leaves no room for the head: another
end of a step that nodes have only once, or classes that the concluded class has nothing to do with.
Then one of its facts is likely wrong. Otherwise a fact is likely missing.

Two kinds of case are neither. If a whole class breaks a rule, that is a limit of the rule. And a
number in the range next to the expected one is only near a cut.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache

import numpy as np
import polars as pl

from kgmotif.arrays import Bool, Float64, Int32, Int64
from kgmotif.data.graph import Graph
from kgmotif.mining.rules.cases import Cases, cases_of
from kgmotif.mining.rules.implication import CASE_SCHEMA, RULE_SCHEMA, SMOOTHING, Implication
from kgmotif.mining.rules.links import Links

_SINGLE_SHARE = 0.9
_STEPS_KEPT = 64
# From how many of its members, and what share of them, a class may break a rule as a whole.
_FEWEST_OF_A_CLASS = 3
_SHARE_OF_A_CLASS = 0.02
_RULES_A_PROPERTY = 5
# Repeats lose little, so that a long list has all of a sure rule's facts before a doubtful one's.
_REPEAT_WEIGHT = 0.85
# A class that a node lacks is more often a choice of modelling than a gap.
_TYPE_WEIGHT = 0.7
MAX_RULES_TRIED = 20_000
"""The rules, by score, whose exceptions are looked at."""
EXCEPTION_SCHEMA = {
    **RULE_SCHEMA,
    **CASE_SCHEMA,
    "support": pl.Int64,
    "count": pl.Int64,
    "score": pl.Float64,
}


class Exceptions:
    """Finds the exceptions to rules of one graph."""

    def __init__(self, graph: Graph, links: Links) -> None:
        self._graph = graph
        self._links = links
        self._rows_of = lru_cache(_STEPS_KEPT)(links.rows)
        self._is_single = cache(self._has_one_end)

    def missing(self, rules: pl.DataFrame, size: int) -> pl.DataFrame:
        """Up to `size` facts that the best of `strong_rules` call for, in `EXCEPTION_SCHEMA`."""
        return _varied(self._candidates(rules, size, are_conflicts=False), size)

    def conflicts(self, rules: pl.DataFrame, size: int) -> pl.DataFrame:
        """Like `missing`, for the facts whose place another one takes."""
        heads = [head for head in rules["head"].unique() if self._is_single(head)]
        rules = rules.filter(pl.col("head").is_in([*heads, self._links.type_step]))
        return _varied(self._candidates(rules, size, are_conflicts=True), size)

    def _candidates(
        self, rules: pl.DataFrame, size: int, *, are_conflicts: bool
    ) -> Iterator[pl.DataFrame]:
        """For each rule by falling score, up to `size` exceptions that no earlier one has."""
        seen: dict[int, Int64] = defaultdict(lambda: np.empty(0, np.int64))
        n_rules: Counter[int] = Counter()
        lowest = 0.0
        for row in self._best(rules).iter_rows(named=True):
            if row["score"] < lowest:
                return
            rule = Implication.of(row)
            concluded = rule.head >> 1
            if len(seen[concluded]) >= size and n_rules[concluded] >= _RULES_A_PROPERTY:
                continue
            cases = self._of_rule(rule, row["count"], are_conflicts=are_conflicts)
            keys = cases.fact_keys(rule.head)
            if are_conflicts and rule.head == self._links.type_step:
                keys = cases.units.astype(np.int64)  # A unit's classes are one error at most.
            is_new = ~np.isin(keys, seen[concluded])
            if not is_new.any():
                continue
            seen[concluded] = np.append(seen[concluded], keys[is_new])
            n_rules[concluded] += 1
            if not lowest and sum(map(len, seen.values())) >= size:
                lowest = row["score"] * _REPEAT_WEIGHT**2
            units, befores, middles, ends, _ = cases.take(is_new)
            reached = ends if rule.is_path_rule else rule.condition
            case = dict(zip(CASE_SCHEMA, (units, befores, middles, reached, ends), strict=True))
            yield pl.DataFrame(row | case, EXCEPTION_SCHEMA).head(size)

    def _best(self, rules: pl.DataFrame) -> pl.DataFrame:
        """The rules that have exceptions, by falling `score`."""
        weight = pl.when(head=self._links.type_step).then(_TYPE_WEIGHT).otherwise(1)
        score = weight * pl.col("support") / (pl.col("count") + SMOOTHING)
        rules = rules.filter(pl.col("support") < pl.col("count"))
        rules = rules.select(*RULE_SCHEMA, "support", "count", score=score)
        return rules.sort("score", descending=True, maintain_order=True).head(MAX_RULES_TRIED)

    def _of_rule(self, rule: Implication, count: int, *, are_conflicts: bool) -> Cases:
        """A rule's exceptions of one kind."""
        every = cases_of(self._links, rule, count)
        cases = every.take(~every.holds)
        cases = cases.take(self._have_no_room(cases.units, rule) == are_conflicts)
        if are_conflicts:
            # Someone with two spouses from two countries may be from either.
            cases = cases.take(~np.isin(cases.units, every.units[every.holds]))
            cases = cases.take(~self._are_near_a_cut(cases, rule.head))
        if not len(cases.units):
            return cases
        return cases.take(~self._are_beyond_the_rule(cases.units, every))

    def _has_one_end(self, step: int) -> bool:
        lengths = self._rows_of(step).lengths
        return bool((lengths == 1).sum() >= _SINGLE_SHARE * (lengths > 0).sum())

    def _have_no_room(self, units: Int32, rule: Implication) -> Bool:
        links = self._links
        held = self._rows_of(rule.head).take(units)
        if rule.head != links.type_step:
            return (held.lengths > 0) & self._is_single(rule.head)
        members = links.reached(rule.value, rule.head ^ 1)
        n_sharing = self._class_counts(members)[held.values]
        # A class that all the members have, such as a superclass, says nothing either way.
        is_kindred = (n_sharing > 0) & (n_sharing < len(members))
        are_alien: Bool = held.keep(is_kindred).lengths == 0
        return are_alien & (held.keep(n_sharing == 0).lengths > 0)

    def _are_beyond_the_rule(self, units: Int32, cases: Cases) -> Bool:
        """Whether each unit has a class of which many break the rule, and few keep it."""
        n_breaking = self._class_counts(np.unique(cases.units[~cases.holds]))
        n_keeping = self._class_counts(np.unique(cases.units[cases.holds]))
        fewest = np.maximum(_FEWEST_OF_A_CLASS, _SHARE_OF_A_CLASS * self._class_sizes)
        is_beyond = (n_breaking >= fewest) & (n_breaking > 2 * n_keeping)
        classes = self._rows_of(self._links.type_step).take(units)
        return classes.keep(is_beyond[classes.values]).lengths > 0

    @cached_property
    def _class_sizes(self) -> Int64:
        return self._class_counts(self._links.holders(self._links.type_step))

    def _class_counts(self, nodes: Int32) -> Int64:
        classes = self._rows_of(self._links.type_step).take(nodes).values
        return np.bincount(classes, minlength=self._links.n_nodes)

    def _are_near_a_cut(self, cases: Cases, head: int) -> Bool:
        """Whether each unit's value is a range that touches the expected one."""
        lows, highs = self._bounds
        found = self._rows_of(head).take(cases.units)
        expected = cases.ends[found.row_indices]
        touches = (lows[found.values] == highs[expected]) | (highs[found.values] == lows[expected])
        return found.keep(touches).lengths > 0

    @cached_property
    def _bounds(self) -> Float64:
        """The low and the high end of each node that is a range. Others have NaN."""
        ranges = self._graph.values.filter(pl.col("low") < pl.col("high"))
        # Of just two ranges, each is as far from the other as can be.
        ranges = ranges.filter(pl.col("term").n_unique().over("property") > 2)
        nodes = self._graph.nodes.find(ranges["term"])
        bounds = np.full((2, self._links.n_nodes), np.nan)
        bounds[:, nodes[nodes >= 0]] = ranges["low", "high"].to_numpy()[nodes >= 0].T
        return bounds


def _varied(candidates: Iterator[pl.DataFrame], size: int) -> pl.DataFrame:
    """The best rows, when each further one of a rule, and then of a property, counts for less."""
    rows = pl.concat([pl.DataFrame(schema=EXCEPTION_SCHEMA), *candidates])
    for group in (list(RULE_SCHEMA), [pl.col("head") // 2]):
        place = pl.int_range(1, pl.len() + 1).over(group)
        weight = _REPEAT_WEIGHT + (1 - _REPEAT_WEIGHT) / place
        rows = rows.with_columns(pl.col("score") * weight)
        rows = rows.sort("score", descending=True, maintain_order=True)
    return rows.head(size)
