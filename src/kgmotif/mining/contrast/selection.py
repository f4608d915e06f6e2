"""Choosing the best patterns of a label, so that each adds to those before it.

Beside a chosen pattern, a candidate is tested again among the units that have that pattern, and
among those that lack it. The better of the two results is what it adds. Its *gain* is its score
with the least of these evidences, its own included, and the highest gain is chosen next. So a
variant of a chosen pattern falls far back, and one with the very same units is never chosen.

A gain only falls, so a candidate is tested again only while it is in the lead.

Reference: Fleuret, "Fast binary feature selection with conditional mutual information".
"""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Float64, Int64, Ragged
from kgmotif.compiled import bare_kernel, kernel
from kgmotif.mining.fisher import fisher_evidence


class Scored(NamedTuple):
    """Pairs of a pattern and a label that its units have more often than others do.

    Attributes:
        rows: The pattern.
        labels: The label.
        members: How many of the pattern's units have the label.
        evidences: `-ln p`.
        scores: The evidence less the pattern's cost.
    """

    rows: Int64
    labels: Int64
    members: Int64
    evidences: Float64
    scores: Float64

    def take(self, chosen: Int64) -> "Scored":
        """Some of the pairs, in the given order."""
        return Scored._make(column[chosen] for column in self)


@kernel
def choose(
    candidates: Scored,
    units: Ragged,
    is_member: Bool,
    table: Float64,
    n_wanted: int,
    least_gain: float,
    stop: Bool,
) -> tuple[Int64, Float64, int]:
    """Choose among one label's candidates, which come by falling score.

    `units` has those of every pattern. Returns the places and the gains of the chosen, and the
    number of units that were compared.
    """
    gains = candidates.scores.copy()
    n_compared = np.zeros(len(gains), np.int64)
    chosen = np.empty(min(n_wanted, len(gains)), np.int64)
    chosen_gains = np.empty(len(chosen))
    group = 0
    for has_label in is_member:
        group += has_label
    n_chosen = 0
    work = 0
    while n_chosen < len(chosen) and not stop[0]:
        best = -1
        highest = least_gain
        for place in range(len(gains)):
            if candidates.scores[place] <= highest:
                break
            cost = candidates.evidences[place] - candidates.scores[place]
            while gains[place] > highest and n_compared[place] < n_chosen:
                earlier = chosen[n_compared[place]]
                added, steps = _added(candidates, place, earlier, units, is_member, group, table)
                gains[place] = min(gains[place], added - cost)
                n_compared[place] += 1
                work += steps
            if gains[place] > highest:
                best = place
                highest = gains[place]
        if best < 0:
            break
        chosen[n_chosen] = best
        chosen_gains[n_chosen] = highest
        gains[best] = -np.inf
        n_chosen += 1
    return chosen[:n_chosen], chosen_gains[:n_chosen], work


@bare_kernel
def _added(
    candidates: Scored,
    place: int,
    earlier: int,
    units: Ragged,
    is_member: Bool,
    group: int,
    table: Float64,
) -> tuple[float, int]:
    """The evidence of one candidate beside an earlier one, and the sum of their counts."""
    offsets, values = units
    one = offsets[candidates.rows[place]]
    end = offsets[candidates.rows[place] + 1]
    other = offsets[candidates.rows[earlier]]
    other_end = offsets[candidates.rows[earlier] + 1]
    count = end - one
    other_count = other_end - other
    shared = 0
    shared_members = 0
    while one < end and other < other_end:
        unit = values[one]
        other_unit = values[other]
        shared += unit == other_unit
        shared_members += (unit == other_unit) & is_member[unit]
        one += unit <= other_unit
        other += other_unit <= unit
    if shared == count and shared == other_count:
        return -np.inf, count + other_count
    other_members = candidates.members[earlier]
    inside = fisher_evidence(table, other_count, shared, other_members, shared_members)
    outside = fisher_evidence(
        table,
        len(is_member) - other_count,
        count - shared,
        group - other_members,
        candidates.members[place] - shared_members,
    )
    return max(inside, outside), count + other_count
