"""Counts of what was read, and of how much of it the graph covers."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from kgmotif.data.dataset import Dataset
from kgmotif.data.event_summary import EventSummary
from kgmotif.data.graph import Graph
from kgmotif.errors import quoted
from kgmotif.text import count_of


@dataclass(frozen=True)
class Coverage:
    """How many of a dataset's items and events the graph has facts for.

    An item is linked if it is in a fact. The examples are the most chosen of the others.
    """

    events: int
    users: int
    users_with_facts: int | None
    items: int
    linked_items: int
    linked_events: int
    unlinked_examples: list[str]


@dataclass(frozen=True)
class Summary:
    """The size of a graph, and its coverage of a dataset.

    `triples` counts distinct statements as read; `facts` those that are not types or labels.
    """

    triples: int
    facts: int
    nodes: int
    coverage: Coverage | None
    log: EventSummary | None

    def to_dict(self) -> dict[str, Any]:
        """All the counts, in one flat dictionary."""
        counts = asdict(self)
        coverage = counts.pop("coverage")
        log = counts.pop("log")
        return counts | (coverage or {}) | (log or {})

    def lines(self) -> list[str]:
        """The counts as sentences."""
        graph = (
            f"{count_of(self.triples, 'triple')}: {count_of(self.facts, 'fact')} "
            f"about {count_of(self.nodes, 'node')}."
        )
        cover = self.coverage
        if cover is None:
            return [graph]
        events = count_of(cover.events, "event")
        if self.log and sum(self.log.event_types.values()) > cover.events and self.log.lines():
            events += " with each user's items counted once"
        events += f", and {count_of(cover.users, 'user')}"
        if cover.users_with_facts is not None:
            events += f", {cover.users_with_facts:,} of them with facts"
        of_log = self.log.lines() if self.log else []
        if not self.facts:
            return [
                f"{events}.",
                *of_log,
                f"{count_of(cover.items, 'item')}, with no facts.",
            ]
        linked = (
            f"{cover.linked_items:,} of {cover.items:,} items have facts; they have "
            f"{cover.linked_events:,} of the events."
        )
        if cover.unlinked_examples:
            linked += f" Without facts: {quoted(cover.unlinked_examples)}."
        return [graph, f"{events}.", *of_log, linked]


def summarise(graph: Graph, data: Dataset | None = None) -> Summary:
    """The summary of a graph, with its coverage if there is a dataset."""
    coverage = None if data is None else _coverage(data)
    log = None if data is None else EventSummary.of(data.interactions)
    return Summary(graph.n_triples, len(graph), len(graph.nodes), coverage, log)


def _coverage(data: Dataset) -> Coverage:
    graph = data.graph
    counts = data.interactions.item_counts()
    has_facts = np.zeros(len(graph.nodes) + 1, np.bool_)
    has_facts[graph.subjects] = True
    has_facts[graph.objects] = True
    is_linked = has_facts[data.item_nodes]
    unlinked = np.flatnonzero(~is_linked)
    known = data.user_facts
    choices = data.interactions.chosen().item_counts()
    most_chosen = unlinked[np.argsort(-choices[unlinked], stable=True)[:3]]
    return Coverage(
        events=len(data.interactions),
        users=len(data.users),
        users_with_facts=int(np.count_nonzero(known.by_user.lengths)) if known else None,
        items=len(data.items),
        linked_items=int(is_linked.sum()),
        linked_events=int(counts[is_linked].sum()),
        unlinked_examples=list(data.items.each(most_chosen)),
    )
