"""Turns posted items into facts of one dataset's graph."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import compress, product
from typing import TYPE_CHECKING, Any, NamedTuple

import polars as pl

from kgmotif.data.dataset import Dataset
from kgmotif.data.growing import FACTS, ITEMS, are_all_new, are_in_place, with_items
from kgmotif.data.retiring import with_retirements
from kgmotif.data.texts import TEXT_SCHEMA
from kgmotif.errors import InputError
from kgmotif.io.posted_values import ItemProperties, ItemProperty, PostedNode
from kgmotif.live.store import Store
from kgmotif.live.store.items import StoredItem
from kgmotif.schemas import ItemsReceiptDict

if TYPE_CHECKING:
    from kgmotif.live.records import Item

_NO_TARGET = (None,) * len(PostedNode._fields)

log = logging.getLogger(__name__)


class _ReadItem(NamedTuple):
    """All that was posted of an item: its label, and its rows of `FACTS` and of `Graph.texts`."""

    label: str | None
    facts: list[tuple[Any, ...]]
    texts: list[tuple[Any, ...]]


@dataclass(frozen=True, eq=False)
class PostedItems:
    """A store's items, in the terms of one dataset.

    A value is read once, and against the dataset as it was fitted. So the result is the same
    whether items came one by one or are read after a restart.

    Attributes:
        properties: The dataset's properties, which read the values.
        data: The dataset with these items in it.
        version: The version of the store's items that this is complete up to.
        items: What each states, in the order of their first posts.
    """

    properties: ItemProperties
    data: Dataset
    version: int = 0
    items: dict[str, _ReadItem] = field(default_factory=dict)

    @classmethod
    def read(cls, store: Store, data: Dataset) -> "PostedItems":
        """All the items that the store has now."""
        return cls(ItemProperties(data), data).updated(store)

    def updated(self, store: Store) -> "PostedItems":
        """These items, and those that the store has gained or changed since `version`."""
        changed = store.items.changed_after(self.version)
        if not changed:
            return self
        property_named = cache(self._fact_property)
        text_named = cache(self.properties.text_named)
        read = {
            item.item: _ReadItem(
                item.label, list(_fact_rows(item, property_named)), _text_rows(item, text_named)
            )
            for item in changed
        }
        # To retire an item, or to bring it back, changes nothing else.
        news = {item: stated for item, stated in read.items() if stated != self.items.get(item)}
        items = self.items | news
        data = with_retirements(self._data_with(news, items), store.items.retirements())
        return PostedItems(self.properties, data, max(item.version for item in changed), items)

    def _data_with(self, news: dict[str, _ReadItem], items: dict[str, _ReadItem]) -> Dataset:
        """`data` with some news, which are among all these items."""
        fitted = self.properties.data
        added = _tables(news, fitted)
        if added[0].is_empty():
            return self.data
        if are_all_new(self.data, *added[:2]):
            return with_items(self.data, *added)
        # All go into the fit's dataset again, so that no earlier post leaves a trace.
        data = with_items(fitted, *_tables(items, fitted))
        # A copy of the graph is a new edition, though it may only add to that of the fit.
        return replace(data, graph=replace(data.graph))

    def check(self, items: Sequence["Item"]) -> ItemsReceiptDict:
        """Raise an error for a value that cannot be read. Tell what is new, as a typo would be."""
        property_named = cache(self._fact_property)
        new_properties = set()
        terms = set()
        for item in items:
            for name, values in item.facts.items():
                relation = property_named(name)
                if relation is None:
                    continue
                if relation.is_new:
                    new_properties.add(name)
                try:
                    terms |= {target.term for value in values for target in relation.targets(value)}
                except InputError as error:
                    raise InputError(f"Item {item.item!r}, {name}: {error}") from None
        nodes = self.properties.data.graph.nodes
        new_nodes = compress(terms, nodes.find_each(terms) < 0)
        return {
            "items": len(items),
            "new_properties": sorted(new_properties),
            "new_nodes": sorted(new_nodes),
        }

    def _fact_property(self, name: str) -> ItemProperty | None:
        """The property with this name. None for a description, unless the graph has it as facts."""
        found = self.properties.named(name)
        return None if found.is_new and self.properties.text_named(name) else found


def _tables(
    items: dict[str, _ReadItem], fitted: Dataset
) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """Some items as `with_items` takes them, but for those that add nothing to the fit's."""
    bare = [item for item, read in items.items() if read == _ReadItem(None, [], [])]
    needless = set(compress(bare, are_in_place(fitted, bare)))
    labels = [(item, read.label) for item, read in items.items() if item not in needless]
    facts = [row for read in items.values() for row in read.facts]
    texts = [row for read in items.values() for row in read.texts]
    return (
        pl.DataFrame(labels, ITEMS, orient="row"),
        pl.DataFrame(facts, FACTS, orient="row"),
        pl.DataFrame(texts, TEXT_SCHEMA, orient="row"),
    )


def _text_rows(item: StoredItem, text_named: Callable[[str], str | None]) -> list[tuple[Any, ...]]:
    return [
        (item.item, text_named(name), "\n".join(map(str, values)) or None)
        for name, values in item.facts.items()
        if text_named(name)
    ]


def _fact_rows(
    item: StoredItem, property_named: Callable[[str], ItemProperty | None]
) -> Iterator[tuple[Any, ...]]:
    """An item's rows of `FACTS`. A value also holds under its property's superproperties."""
    for name, values in item.facts.items():
        posted = property_named(name)
        if posted is None:
            continue
        # A row without a target, so that an empty list replaces the property's values too.
        yield item.item, posted.predicate, posted.is_backwards, False, *_NO_TARGET
        for value, relation in product(values, [posted, *posted.above_values]):
            try:
                targets = relation.targets(value)
            except InputError as error:
                # It was checked against an earlier model, and must not keep this one out.
                log.warning(f"Left out a posted fact of {item.item!r}, {name!r}: {error}")
                continue
            is_repeat = relation is not posted
            for target in targets:
                yield item.item, relation.predicate, relation.is_backwards, is_repeat, *target
