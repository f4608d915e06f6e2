"""The cases of one rule: the pairs of nodes that its head should join."""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Int32, Int64
from kgmotif.compiled import bare_kernel, contains
from kgmotif.mining.rules.following import NO_HUBS, Reach, before_middle, find_ends, find_middles
from kgmotif.mining.rules.implication import Implication
from kgmotif.mining.rules.links import NONE, Links, reached_by


class Cases(NamedTuple):
    """A rule's cases, by unit. See `CASE_SCHEMA`.

    Attributes:
        holds: Whether the head's fact is in the graph.
    """

    units: Int32
    befores: Int32
    middles: Int32
    ends: Int32
    holds: Bool

    def take(self, mask: Bool) -> "Cases":
        """Some of the cases."""
        return Cases(*(column[mask] for column in self))  # type: ignore[arg-type]

    def fact_keys(self, head: int) -> Int64:
        """A number for each head's fact, which is the same whichever way its property is read."""
        subjects, objects = (self.ends, self.units) if head & 1 else (self.units, self.ends)
        return subjects.astype(np.int64) << 32 | objects


def cases_of(links: Links, rule: Implication, count: int) -> Cases:
    """All the cases of a rule, whose exact `count` is known."""
    units, befores, middles, ends = np.full((4, count), NONE, np.int32)
    cases = Cases(units, befores, middles, ends, np.zeros(count, bool))
    if rule.is_path_rule:
        path = np.array(rule.padded_path, np.int32)
        starts = links.holders(rule.path[0])
        _list_pairs(links, rule.head, path, starts, Reach.of(links.n_nodes), cases)
        return cases
    carriers = links.carriers.row(links.trait(rule.path[0], rule.condition))
    units[:] = carriers[carriers != rule.value]
    ends[:] = rule.value
    cases.holds[:] = np.isin(units, links.carriers.row(links.trait(rule.head, rule.value)))
    return cases


@bare_kernel
def _list_pairs(
    links: Links, head: int, path: Int32, starts: Int32, reach: Reach, cases: Cases
) -> None:
    case = 0
    for start in starts:
        n_middles = find_middles(links, start, path, NO_HUBS, reach)
        low, high = reached_by(links, start, head)
        for place in range(find_ends(links, start, n_middles, path[2], NO_HUBS, reach)):
            end = reach.ends[place]
            middle = reach.throughs[place]
            cases.units[case] = start
            cases.befores[case] = before_middle(reach, middle, end)
            cases.middles[case] = NONE if middle == start else middle
            cases.ends[case] = end
            cases.holds[case] = contains(links.carriers.values[low:high], end)
            case += 1
