"""Some people's lists of items, beside their histories."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kgmotif.arrays import Float64, Indices, Int32, Int64, Ragged
from kgmotif.compiled import float_kernel


@dataclass(frozen=True, eq=False)
class ListedItems:
    """The items whose scores are to be divided into parts, for each of some people.

    A matrix *by event* has a column for each event of all the histories, and a row for each place
    in a list. It holds what the event has to do with the item at that place of its own person's
    list, and 0 beyond the list's end. For one person, that is just a row for each item.

    Attributes:
        lists: A row of items for each person.
        histories: A row of past items for each person.
    """

    lists: Ragged
    histories: Ragged

    @staticmethod
    def of_one(items: Int32, history: Ragged) -> "ListedItems":
        """One person's items."""
        return ListedItems(Ragged(np.array([0, len(items)]), items), history)

    @property
    def items(self) -> Int32:
        """The items of all the lists, one list after another."""
        return self.lists.values

    @cached_property
    def owners(self) -> Int32:
        """The person of each of `items`."""
        return self.lists.row_indices

    @cached_property
    def places(self) -> Int64:
        """The place of each of `items` in its list, from 0."""
        return np.arange(len(self.items)) - self.lists.offsets[self.owners]

    @cached_property
    def starts(self) -> Int64:
        """For each of `items`, the first event of its person."""
        return self.histories.offsets[self.owners]

    @cached_property
    def shape(self) -> tuple[int, int]:
        """That of a matrix by event."""
        return int(self.lists.lengths.max(initial=0)), len(self.histories.values)

    @cached_property
    def own_events(self) -> Int64:
        """For each of `items`, its person's event with that very item, or -1."""
        own = np.full(len(self.items), -1)
        places, events = np.nonzero(self.spread(self.items + 1) == self.histories.values + 1)
        people = np.searchsorted(self.histories.offsets, events, side="right") - 1
        own[self.lists.offsets[people] + places] = events
        return own

    def cells(self, row: int) -> tuple[int, slice]:
        """The index of the part of a matrix by event that is about one of `items`."""
        person = self.owners[row]
        return self.places[row], slice(*self.histories.offsets[person : person + 2])

    def select(self, people: Indices, histories: Ragged) -> "ListedItems":
        """The lists of some of the people, in ascending order, who have these histories."""
        if len(people) == self.lists.n_rows:
            return self
        return ListedItems(self.lists.take(people), histories)

    def spread(self, values: NDArray[Any]) -> NDArray[Any]:
        """A value for each of `items`, as a matrix by event."""
        by_person = np.zeros((self.shape[0], self.lists.n_rows), values.dtype)
        by_person[self.places, self.owners] = values
        return np.repeat(by_person, self.histories.lengths, axis=1)

    def products(self, of_items: Float64, of_events: Float64) -> Float64:
        """A matrix by event: each item's vector (row) times that of each event of its person."""
        products = np.zeros(self.shape)
        _multiply(products, self.lists.offsets, of_items, self.histories.offsets, of_events)
        return products

    def sums(self, by_event: Float64, of_events: Float64) -> Float64:
        """For each of `items`, its person's events' vectors, weighted by a matrix by event."""
        sums = np.zeros((len(self.items), of_events.shape[1]))
        _add_up(sums, self.lists.offsets, by_event, self.histories.offsets, of_events)
        return sums


@float_kernel
def _multiply(
    products: Float64, lists: Int64, of_items: Float64, histories: Int64, of_events: Float64
) -> None:
    for person in range(len(lists) - 1):
        for event in range(histories[person], histories[person + 1]):
            for place in range(lists[person + 1] - lists[person]):
                row = np.uint64(lists[person] + place)
                total = 0.0
                for d in range(of_events.shape[1]):
                    total += of_items[row, d] * of_events[np.uint64(event), d]
                products[place, np.uint64(event)] = total


@float_kernel
def _add_up(
    sums: Float64, lists: Int64, by_event: Float64, histories: Int64, of_events: Float64
) -> None:
    for person in range(len(lists) - 1):
        for place in range(lists[person + 1] - lists[person]):
            for d in range(of_events.shape[1]):
                total = 0.0
                for event in range(np.uint64(histories[person]), np.uint64(histories[person + 1])):
                    total += by_event[place, event] * of_events[event, d]
                sums[lists[person] + place, d] = total
