"""The cases that break strong rules.

Such a case is a *conflict* if the unit has something else that leaves no room for the head: another
end of a step that nodes have only once, or a class that no member of the concluded class has. Then
one of its facts is likely wrong. Otherwise a fact is likely missing.
"""

from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

import numpy as np
import polars as pl

from kgmotif.arrays import Bool, Int32
from kgmotif.mining.rules.cases import cases_of
from kgmotif.mining.rules.implication import CASE_SCHEMA, RULE_SCHEMA, SMOOTHING, Implication
from kgmotif.mining.rules.links import Links

_SINGLE_SHARE = 0.9
_STEPS_KEPT = 64
MAX_RULES_TRIED = 20_000
"""The rules, by score, whose exceptions are looked at."""
EXCEPTION_SCHEMA = {
    **RULE_SCHEMA,
    **CASE_SCHEMA,
    "support": pl.Int64,
    "count": pl.Int64,
    "score": pl.Float64,
}


def missing_facts(rules: pl.DataFrame, links: Links, size: int) -> pl.DataFrame:
    """Up to `size` facts that the best of `strong_rules` call for, in `EXCEPTION_SCHEMA`."""
    return _first_distinct(_exceptions(rules, links, are_conflicts=False), size)


def conflicts(rules: pl.DataFrame, links: Links, size: int) -> pl.DataFrame:
    """Like `missing_facts`, for the facts whose place another one takes."""
    return _first_distinct(_exceptions(rules, links, are_conflicts=True), size)


def _first_distinct(rows: Iterator[dict[str, Any]], size: int) -> pl.DataFrame:
    """The first row for each fact, up to so many."""
    found: dict[tuple[int, int, int], dict[str, Any]] = {}
    for row in rows:
        forwards = (row["unit"], row["head"], row["end"])
        backwards = (row["end"], row["head"] ^ 1, row["unit"])
        found.setdefault(min(forwards, backwards), row)
        if len(found) == size:
            break
    return pl.DataFrame(list(found.values()), EXCEPTION_SCHEMA)


def _exceptions(
    rules: pl.DataFrame, links: Links, *, are_conflicts: bool
) -> Iterator[dict[str, Any]]:
    """The exceptions of one kind, from the rule with the highest score down."""
    rows_of = lru_cache(_STEPS_KEPT)(links.rows)

    @cache
    def is_single(step: int) -> bool:
        lengths = rows_of(step).lengths
        return bool((lengths == 1).sum() >= _SINGLE_SHARE * (lengths > 0).sum())

    def have_no_room(units: Int32, rule: Implication) -> Bool:
        held = rows_of(rule.head).take(units)
        if rule.head != links.type_step:
            return (held.lengths > 0) & is_single(rule.head)
        beside = rows_of(rule.head).take(links.reached(rule.value, rule.head ^ 1)).values
        return held.keep(~np.isin(held.values, beside)).lengths > 0

    rules = rules.filter(pl.col("support") < pl.col("count"))
    if are_conflicts:
        heads = [head for head in rules["head"].unique() if is_single(head)]
        rules = rules.filter(pl.col("head").is_in([*heads, links.type_step]))
    rules = rules.with_columns(score=pl.col("support") / (pl.col("count") + SMOOTHING))
    rules = rules.sort("score", descending=True, maintain_order=True).head(MAX_RULES_TRIED)
    if are_conflicts:
        # A node of a rare class is more often just unusual than wrong.
        rules = rules.sort(pl.col("head") == links.type_step, maintain_order=True)
    for row in rules.drop("chance", "gain").iter_rows(named=True):
        rule = Implication.of(row)
        cases = cases_of(links, rule, row["count"])
        bearing_out = cases.units[cases.holds]
        cases = cases.take(~cases.holds)
        cases = cases.take(have_no_room(cases.units, rule) == are_conflicts)
        if are_conflicts:
            # Someone with two spouses from two countries may be from either.
            cases = cases.take(~np.isin(cases.units, bearing_out))
        for unit, before, middle, end, _ in zip(*(each.tolist() for each in cases), strict=True):
            reached = end if rule.is_path_rule else rule.condition
            yield row | dict(zip(CASE_SCHEMA, (unit, before, middle, reached, end), strict=True))
