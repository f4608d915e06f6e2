"""The transaction database: units as sets of facts, cut down to the frequent facts."""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Int32, Ragged
from kgmotif.compiled import bare_kernel, contains, kernel


class TransactionDatabase(NamedTuple):
    """Some units with some facts. Both are numbered from 0 here: their *inner* numbers.

    Attributes:
        facts: Each fact's outer number, which is the caller's.
        by_unit: The facts of each unit (the horizontal layout).
        by_fact: The units of each fact, ascending (the vertical layout).
    """

    facts: Int32
    by_unit: Ragged
    by_fact: Ragged


class Itemsets(NamedTuple):
    """Patterns that are sets of facts.

    Attributes:
        facts: A row of outer fact numbers for each pattern.
        counts: The number of units that hold each.
    """

    facts: Ragged
    counts: Int32


@kernel
def frequent_facts(
    facts_of: Ragged, units: Int32, min_count: int, scratch: Int32
) -> tuple[Int32, Int32]:
    """The facts that `min_count` of the units have, in order of appearance, and their counts.

    `scratch` holds a zero for each fact, before and after.
    """
    offsets, values = facts_of
    size = 0
    for unit in units:
        size += offsets[unit + 1] - offsets[unit]
    seen = np.empty(min(size, len(scratch)) + 1, np.int32)
    n_seen = 0
    # Here and below, each value is written and the end moves on only to keep it: no branches.
    for unit in units:
        for fact in values[offsets[unit] : offsets[unit + 1]]:
            seen[n_seen] = fact
            n_seen += scratch[fact] == 0
            scratch[fact] += 1
    counts = np.empty(n_seen, np.int32)
    kept = 0
    for fact in seen[:n_seen]:
        seen[kept] = fact
        counts[kept] = scratch[fact]
        kept += scratch[fact] >= min_count
        scratch[fact] = 0
    return seen[:kept], counts[:kept]


@kernel
def project(
    facts_of: Ragged, units: Int32, facts: Int32, counts: Int32, scratch: Int32
) -> TransactionDatabase:
    """The projected database: the units with only these facts, which have these counts there.

    `scratch` holds a zero for each fact, before and after.
    """
    offsets, values = facts_of
    fact_offsets = np.zeros(len(facts) + 1, np.int64)
    for inner in range(len(facts)):
        scratch[facts[inner]] = inner + 1
        fact_offsets[inner + 1] = fact_offsets[inner] + counts[inner]
    unit_offsets = np.zeros(len(units) + 1, np.int64)
    unit_facts = np.empty(fact_offsets[-1] + 1, np.int32)
    size = 0
    for position in range(len(units)):
        for fact in values[offsets[units[position]] : offsets[units[position] + 1]]:
            unit_facts[size] = scratch[fact] - 1
            size += scratch[fact] > 0
        unit_offsets[position + 1] = size
    for fact in facts:
        scratch[fact] = 0
    fact_units = np.empty(size, np.int32)
    filled = fact_offsets.copy()
    for position in range(len(units)):
        for inner in unit_facts[unit_offsets[position] : unit_offsets[position + 1]]:
            fact_units[filled[inner]] = position
            filled[inner] += 1
    return TransactionDatabase(
        facts, Ragged(unit_offsets, unit_facts[:size]), Ragged(fact_offsets, fact_units)
    )


@bare_kernel
def supporting_units(by_fact: Ragged, facts: Int32, found: Int32) -> int:
    """Write the units that have all of `facts` to `found`, ascending; return their number."""
    offsets, units = by_fact
    rarest = facts[0]
    for fact in facts:
        if offsets[fact + 1] - offsets[fact] < offsets[rarest + 1] - offsets[rarest]:
            rarest = fact
    size = 0
    for unit in units[offsets[rarest] : offsets[rarest + 1]]:
        found[size] = unit
        size += 1
    for fact in facts:
        if fact != rarest:
            size = _keep_common(found[:size], units[offsets[fact] : offsets[fact + 1]])
    return size


@bare_kernel
def _keep_common(few: Int32, many: Int32) -> int:
    """Intersect ascending lists into the start of `few`, by bisection or by merging."""
    kept = 0
    if len(few) * 8 < len(many):
        for value in few:
            few[kept] = value
            kept += contains(many, value)
        return kept
    left = 0
    right = 0
    while left < len(few) and right < len(many):
        value = few[left]
        other = many[right]
        if value == other:
            few[kept] = value
            kept += 1
        left += value <= other
        right += other <= value
    return kept
