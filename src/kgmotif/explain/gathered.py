"""Reasons that gather: what the past items add, told under the patterns that they share."""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Float64, Int8, Int32, Ragged
from kgmotif.compiled import bare_kernel, inlined
from kgmotif.data.interactions import Interactions
from kgmotif.explain.choosing import Rests
from kgmotif.explain.table import KINDS, ReasonTable
from kgmotif.explain.wording import Wording
from kgmotif.features.gathering import Groups, gather
from kgmotif.models.contributions import ListContributions

_MOST_GROUPS = 3
_MOST_GROUPS_IN_DETAIL = 8
_MOST_AGAINST = 3
# A short list leaves out a group this much smaller than its first.
_MINOR_SHARE = 0.08
# In `Groups.of_events`, for an event that is told alone and is in no group.
_ALONE = -2


class _Told(NamedTuple):
    """What the reasons tell of each listed item (row). Events count from their history's start.

    Attributes:
        n_shown: How many of its groups are shown.
        matches: For each of those, what its items add through the features that they share.
        factors: For each of those, what steering has multiplied all its items by, or else 1.
        against: The events that are shown because they count against it, filled up with -1.
        own_events: The event with the item itself, or -1.
    """

    n_shown: Int32
    matches: Float64
    factors: Float64
    against: Int32
    own_events: Int32


def gathered_reasons(
    parts: ListContributions,
    events: Interactions,
    rests: Rests,
    wording: Wording,
    *,
    detailed: bool,
) -> tuple[list[ReasonTable], Int32]:
    """The reasons that speak of past items, each of which is told once or goes to a rest.

    Also each listed item's event with that very item, or -1. Those are left to `with_own_events`.

    Args:
        parts: Those of a scorer that has a `vocabulary`.
        detailed: Whether to give more reasons, and those that count against an item too.
    """
    listed = parts.listed
    values = parts.by_event
    vocabulary = wording.scorer.vocabulary
    assert values is not None
    assert vocabulary
    is_liked = events.is_liked
    limit = _MOST_GROUPS_IN_DETAIL if detailed else _MOST_GROUPS
    groups = gather(vocabulary, listed.histories, is_liked, listed.lists, values, limit)
    size = len(listed.items)
    told = _Told(
        np.zeros(size, np.int32),
        np.zeros((size, limit)),
        np.ones((size, limit)),
        np.full((size, _MOST_AGAINST if detailed else 0), -1, np.int32),
        np.full(size, -1, np.int32),
    )
    matches = np.zeros(values.shape) if parts.by_match is None else parts.by_match
    factors = np.empty((0, 0)) if parts.factors is None else parts.factors
    _tell(listed.histories, is_liked, listed.lists, values, matches, factors, groups, told, rests)

    is_shown = np.arange(limit) < told.n_shown[:, None]
    tables = []
    if (is_pattern := is_shown & (groups.sizes > 1)).any():
        table = wording.patterns(
            events,
            listed,
            is_pattern.nonzero()[0],
            groups.features[is_pattern],
            groups.examples[is_pattern],
            groups.totals[is_pattern],
        )
        table = table._replace(matches=told.matches[is_pattern])
        tables.append(_with_factors(table, told.factors[is_pattern]))
    if (is_lone := is_shown & (groups.sizes == 1)).any():
        lone = groups.examples[is_lone, 0]
        shared = groups.features[is_lone]
        table = wording.past_items(events, listed, values, is_lone.nonzero()[0], lone, shared)
        tables.append(_with_factors(table, told.factors[is_lone]))
    if (is_against := told.against >= 0).any():
        against = told.against[is_against]
        tables.append(wording.past_items(events, listed, values, is_against.nonzero()[0], against))
    return tables, told.own_events


def with_own_events(
    stated: ReasonTable,
    own_events: Int32,
    parts: ListContributions,
    events: Interactions,
    wording: Wording,
) -> list[ReasonTable]:
    """Some reasons, with what an own item adds to itself put into its `repeat`, or told alone."""
    rows = np.flatnonzero(own_events >= 0)
    if len(rows) == 0:
        return [stated]
    listed = parts.listed
    assert parts.by_event is not None
    added = np.zeros(len(own_events))
    added[rows] = parts.by_event[listed.places[rows], listed.starts[rows] + own_events[rows]]
    is_repeat = stated.kinds == KINDS.index("repeat")
    stated = stated._replace(contributions=stated.contributions + is_repeat * added[stated.rows])
    added[stated.rows[is_repeat]] = 0
    rows = np.flatnonzero(added)
    return [stated, wording.past_items(events, listed, parts.by_event, rows, own_events[rows])]


def _with_factors(table: ReasonTable, factors: Float64) -> ReasonTable:
    for place in np.flatnonzero(factors != 1).tolist():
        table.texts[place] += f" (weight times {factors[place]:g})"
    return table


@bare_kernel
def _tell(
    histories: Ragged,
    is_liked: Bool,
    lists: Ragged,
    values: Float64,
    matches: Float64,
    factors: Float64,
    groups: Groups,
    told: _Told,
    rests: Rests,
) -> None:
    """Fill in `told`, and add all other events to `rests`. `factors` is empty without steering."""
    is_detailed = told.against.shape[1] > 0
    for person in range(len(lists.offsets) - 1):
        first = histories.offsets[person]
        end = histories.offsets[person + 1]
        past = histories.values[first:end]
        liked = is_liked[first:end]
        for row in range(lists.offsets[person], lists.offsets[person + 1]):
            place = row - lists.offsets[person]
            added = values[place, first:end]
            of_events = groups.of_events[place, first:end]
            total = 0.0
            for event in range(len(past)):
                if past[event] == lists.values[row]:
                    told.own_events[row] = event
                    of_events[event] = _ALONE
                else:
                    total += added[event]
            n_shown = _count_shown(groups.sizes[row], groups.totals[row], total, is_detailed)
            told.n_shown[row] = n_shown
            _take_against(added, liked, of_events, told.against[row])
            for group in range(n_shown if len(factors) else 0):
                told.factors[row, group] = factors[place, first + groups.examples[row, group, 0]]
            for event in range(len(past)):
                group = of_events[event]
                if 0 <= group < n_shown:
                    told.matches[row, group] += matches[place, first + event]
                    if len(factors) and factors[place, first + event] != told.factors[row, group]:
                        told.factors[row, group] = 1
                elif group != _ALONE:
                    rests.totals[row] += added[event]
                    rests.counts[row] += added[event] != 0
                    rests.of_poor[row] += added[event] * (not liked[event])


@inlined
def _count_shown(sizes: Int32, totals: Float64, left: float, is_detailed: bool) -> int:
    """How many of an item's groups to show, if all its past items add `left`."""
    for group in range(len(sizes)):
        # A further group must leave the rest smaller than it was.
        is_worth_it = _MINOR_SHARE * totals[0] < totals[group] < 2 * left
        if sizes[group] == 0 or not (is_detailed or group == 0 or is_worth_it):
            return group
        left -= totals[group]
    return len(sizes)


@inlined
def _take_against(values: Float64, is_liked: Bool, of_events: Int8, against: Int32) -> None:
    """Fill `against` with the largest ungrouped events that count against or are not liked."""
    for place in range(len(against)):
        largest = 0.0
        for event in range(len(values)):
            size = -values[event] if is_liked[event] else abs(values[event])
            if of_events[event] == -1 and size > largest:
                largest = size
                against[place] = event
        if largest:
            of_events[against[place]] = _ALONE
