"""Reasons that gather: what the past items add, told under the patterns that they share."""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Float64, Int8, Int32, Int64, Ragged
from kgmotif.compiled import bare_kernel
from kgmotif.data.interactions import Interactions
from kgmotif.explain.choosing import Rests
from kgmotif.explain.table import KINDS, ReasonTable
from kgmotif.explain.wording import Wording
from kgmotif.features.gathering import Groups, gather
from kgmotif.models.contributions import ListContributions
from kgmotif.models.listed_items import ListedItems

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
        own_events: The event with the item itself, or -1.
    """

    n_shown: Int32
    matches: Float64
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
    tables = []
    if detailed:
        rows, against = _take_against(listed, values, is_liked, groups.of_events)
        tables.append(wording.past_items(events, listed, values, rows, against))
    size = len(listed.items)
    told = _Told(np.zeros(size, np.int32), np.zeros((size, limit)), np.full(size, -1, np.int32))
    matches = np.zeros(values.shape) if parts.by_match is None else parts.by_match
    _tell(listed.histories, is_liked, listed.lists, values, matches, groups, detailed, told, rests)

    is_shown = np.arange(limit) < told.n_shown[:, None]
    if (is_lone := is_shown & (groups.sizes == 1)).any():
        lone = groups.examples[is_lone, 0]
        shared = groups.features[is_lone]
        table = wording.past_items(events, listed, values, is_lone.nonzero()[0], lone, shared)
        tables.append(_with_factors(table, is_lone, groups, parts))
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
        tables.append(_with_factors(table, is_pattern, groups, parts))
    # Among equals, a pattern leads.
    return tables[::-1], told.own_events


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
    to_repeats = np.where(is_repeat, added[stated.rows], 0.0)
    stated = stated._replace(contributions=stated.contributions + to_repeats)
    added[stated.rows[is_repeat]] = 0
    rows = np.flatnonzero(added)
    return [stated, wording.past_items(events, listed, parts.by_event, rows, own_events[rows])]


def _take_against(
    listed: ListedItems, values: Float64, is_liked: Bool, of_events: Int8
) -> tuple[Int64, Int32]:
    """The largest ungrouped events that count against an item or are not liked.

    It gives the listed item of each, and the event. They are marked in `of_events`.
    """
    sizes = np.where(is_liked, -values, np.abs(values))
    sizes[(of_events >= 0) | (listed.spread(listed.items) == listed.histories.values)] = 0
    chosen = []
    for row in range(len(listed.items)):
        own = listed.cells(row)
        largest = np.argsort(-sizes[own], stable=True)[:_MOST_AGAINST]
        chosen.append(largest[sizes[own][largest] > 0])
        of_events[own][chosen[-1]] = _ALONE
    against = Ragged.of(chosen)
    return against.row_indices.astype(np.int64), against.values


def _with_factors(
    table: ReasonTable, is_in_table: Bool, groups: Groups, parts: ListContributions
) -> ReasonTable:
    """The reasons of some groups, saying so where steering has multiplied all their items alike."""
    if parts.factors is None:
        return table
    for reason, (row, group) in enumerate(np.argwhere(is_in_table).tolist()):
        own = parts.listed.cells(row)
        factor, *others = set(parts.factors[own][groups.of_events[own] == group].tolist())
        if factor != 1 and not others:
            table.texts[reason] += f" (weight times {factor:g})"
    return table


@bare_kernel
def _tell(
    histories: Ragged,
    is_liked: Bool,
    lists: Ragged,
    values: Float64,
    matches: Float64,
    groups: Groups,
    detailed: bool,
    told: _Told,
    rests: Rests,
) -> None:
    """Fill in `told`, and add to `rests` the events that are not told."""
    for person in range(len(lists.offsets) - 1):
        first = histories.offsets[person]
        events = range(np.uint64(first), np.uint64(histories.offsets[person + 1]))
        for row in range(lists.offsets[person], lists.offsets[person + 1]):
            place = np.uint64(row - lists.offsets[person])
            left = 0.0
            for event in events:
                if histories.values[event] == lists.values[row]:
                    told.own_events[row] = np.int64(event) - first
                    groups.of_events[place, event] = _ALONE
                else:
                    left += values[place, event]

            for group in range(groups.sizes.shape[1]):
                total = groups.totals[row, group]
                # A further group must leave the rest smaller than it was.
                is_worth_it = _MINOR_SHARE * groups.totals[row, 0] < total < 2 * left
                if groups.sizes[row, group] == 0 or not (detailed or group == 0 or is_worth_it):
                    break
                told.n_shown[row] += 1
                left -= total

            for event in events:
                group = groups.of_events[place, event]
                if 0 <= group < told.n_shown[row]:
                    told.matches[row, group] += matches[place, event]
                elif group != _ALONE:
                    rests.totals[row] += values[place, event]
                    rests.counts[row] += values[place, event] != 0
                    rests.of_poor[row] += 0.0 if is_liked[event] else values[place, event]
