"""A short list of rules that does not repeat itself.

Rules are picked greedily by their gain on the facts that no picked rule explains about as well. One
that explains too few new facts is dropped. A rule counts for less if it is long, if its property
has been concluded before, if it is a picked rule with another edge as its head, or if it only
describes the schema.
"""

import heapq
from collections import Counter, defaultdict

import numpy as np
import polars as pl

from kgmotif.arrays import Int64
from kgmotif.mining.rules.cases import cases_of
from kgmotif.mining.rules.implication import Implication
from kgmotif.mining.rules.links import NONE, Links

_FEWEST_NEW = 0.5
_CONFIDENCE_MARGIN = 0.2
_MINOR = 0.05
MAX_EXAMINED = 20_000
"""The rules, by gain, among which the list is chosen."""


class _Picked:
    """What the rules that have been picked say."""

    def __init__(self, links: Links) -> None:
        self._links = links
        self._explained: dict[int, list[tuple[float, Int64]]] = defaultdict(list)
        self._patterns: Counter[object] = Counter()

    def weight_of(self, rule: Implication) -> float:
        """What a rule's gain is multiplied by. It can only fall as rules are picked."""
        weight = 1 / (max(len(rule.path) - 1, 1) ** 2 * (1 + len(self._explained[rule.head >> 1])))
        # "Things with a track are albums" and "People are songwriters" only describe the schema.
        types = self._links.type_step
        is_schema = rule.head == types and (rule.condition == NONE or rule.path == (types,))
        return weight * _MINOR if is_schema or self._patterns[_pattern_of(rule)] else weight

    def share_unexplained(self, rule: Implication, confidence: float, facts: Int64) -> float:
        """The share of a rule's facts that no picked rule explains about as well."""
        is_new = np.ones(len(facts), bool)
        for other_confidence, other_facts in self._explained[rule.head >> 1]:
            if other_confidence > confidence - _CONFIDENCE_MARGIN:
                is_new &= ~np.isin(facts, other_facts)
        return float(is_new.mean())

    def add(self, rule: Implication, confidence: float, facts: Int64) -> None:
        """Take a rule as picked."""
        self._explained[rule.head >> 1].append((confidence, facts))
        self._patterns[_pattern_of(rule)] += 1


def selected(rules: pl.DataFrame, links: Links, size: int) -> pl.DataFrame:
    """Up to `size` rows of `strong_rules`, in the order in which they are picked."""
    is_domain = (pl.col("head") == links.type_step) & (pl.col("condition") == NONE)
    rules = rules.remove(is_domain & (pl.col("support") == pl.col("count"))).head(MAX_EXAMINED)
    rows = rules.to_dicts()
    picked = _Picked(links)
    order: list[int] = []
    # Merits only fall, so a rule whose fresh merit is still the highest is the best.
    queue = [(-row["gain"], index, 1.0) for index, row in enumerate(rows)]
    heapq.heapify(queue)
    while queue and len(order) < size:
        bound, index, share = heapq.heappop(queue)
        row = rows[index]
        rule = Implication.of(row)
        merit = row["gain"] * picked.weight_of(rule)
        if merit * share < -bound:
            heapq.heappush(queue, (-merit * share, index, share))
            continue
        cases = cases_of(links, rule, row["count"])
        facts = cases.take(cases.holds).fact_keys(rule.head)
        confidence = row["support"] / row["count"]
        fresh_share = picked.share_unexplained(rule, confidence, facts)
        if fresh_share == share:
            picked.add(rule, confidence, facts)
            order.append(index)
        elif fresh_share >= _FEWEST_NEW:
            heapq.heappush(queue, (-merit * fresh_share, index, fresh_share))
    return rules[order]


def _pattern_of(rule: Implication) -> object:
    """What rules have in common if their paths and heads make one pattern."""
    if not rule.is_path_rule:
        return frozenset([(rule.head, rule.value), (rule.path[0], rule.condition)])
    if rule.path == (rule.head ^ 1,):
        return "symmetry"  # Many properties are nearly symmetric, and one such rule is enough.
    cycle = (*rule.path, rule.head ^ 1)
    back = tuple(step ^ 1 for step in reversed(cycle))
    return min(way[turn:] + way[:turn] for way in (cycle, back) for turn in range(len(cycle)))
