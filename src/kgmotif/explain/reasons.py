"""The reasons of some people's lists: contributions are grouped by key, chosen and worded."""

import numpy as np

from kgmotif.arrays import Float64, Ragged
from kgmotif.data.interactions import Interactions
from kgmotif.explain.choosing import Rests, chosen_events, chosen_statements, in_order
from kgmotif.explain.gathered import gathered_reasons, with_own_events
from kgmotif.explain.table import ReasonTable
from kgmotif.explain.wording import Wording
from kgmotif.models.contributions import ListContributions
from kgmotif.models.listed_items import ListedItems


def reasons_of(
    parts: ListContributions, events: Interactions, wording: Wording, *, detailed: bool
) -> ReasonTable:
    """For each listed item, reasons whose contributions add up to its score.

    Args:
        parts: What `Scorer.list_contributions` gives for some people's lists.
        events: Their histories.
        detailed: Whether to give more reasons, and those that count against an item too.
    """
    listed = parts.listed
    rests = Rests.none(len(listed.items))
    stated = _stated(parts, rests, wording, detailed)
    if parts.by_event is None:
        tables = [stated]
    elif wording.scorer.vocabulary is None:
        tables = [_past_items(parts.by_event, listed, events, rests, wording, detailed), stated]
    else:
        gathered, own_events = gathered_reasons(parts, events, rests, wording, detailed=detailed)
        tables = with_own_events(stated, own_events, parts, events, wording) + gathered
    rows = np.flatnonzero(~np.isnan(parts.priors))
    tables.append(wording.priors(rows, listed.items[rows], parts.priors[rows]))
    return in_order(tables, rests, detailed=detailed)


def _stated(
    parts: ListContributions, rests: Rests, wording: Wording, detailed: bool
) -> ReasonTable:
    """The reasons that bring their own sentences. Among equals, those that were chosen lead."""
    chosen = []
    for rows, part in sorted(parts.worded, key=lambda each: each[1].limit is None):
        chosen += chosen_statements(part, rows, rests, detailed=detailed)
    return ReasonTable.of_statements(
        np.array([row for row, _, _ in chosen], np.int64),
        [statement for _, statement, _ in chosen],
        np.array([value for _, _, value in chosen], np.float64),
        wording.catalogue.data.items,
    )


def _past_items(
    by_event: Float64,
    listed: ListedItems,
    events: Interactions,
    rests: Rests,
    wording: Wording,
    detailed: bool,
) -> ReasonTable:
    """The reasons of a model whose past items each stand alone."""
    is_poor = ~events.is_liked
    by_person = []
    for person in range(events.n_histories):
        own = slice(*listed.histories.offsets[person : person + 2])
        own_rows = slice(*listed.lists.offsets[person : person + 2])
        values = by_event[: own_rows.stop - own_rows.start, own]
        by_person.append(chosen_events(values, is_poor[own], own_rows, rests, detailed=detailed))
    chosen = Ragged.stack(by_person)
    rows = chosen.row_indices.astype(np.int64)
    return wording.past_items(events, listed, by_event, rows, chosen.values)
