"""Turns posted items into facts of one dataset's graph."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import compress, product
from typing import TYPE_CHECKING, Any, Self

import polars as pl

from kgmotif.data.dataset import Dataset
from kgmotif.data.growing import FACTS, ITEMS, are_all_new, with_items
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


@dataclass(frozen=True, eq=False)
class PostedItems:
    """A store's items, in the terms of one dataset.

    A value is read once, and against the dataset as it was fitted. So the result is the same
    whether items came one by one or are read after a restart.

    Attributes:
        properties: The dataset's properties, which read the values.
        data: The dataset with these items in it.
        version: The version of the store's items that this is complete up to.
        items: The ids and labels, in the columns of `ITEMS`.
        facts: The facts, in the columns of `FACTS`.
        texts: The descriptions, as rows of `Graph.texts`.
    """

    properties: ItemProperties
    data: Dataset
    version: int = 0
    items: pl.DataFrame = field(default_factory=ITEMS.to_frame)
    facts: pl.DataFrame = field(default_factory=FACTS.to_frame)
    texts: pl.DataFrame = field(default_factory=TEXT_SCHEMA.to_frame)

    @classmethod
    def read(cls, store: Store, data: Dataset) -> "PostedItems":
        """All the items that the store has now."""
        return cls(ItemProperties(data), data).updated(store)

    def updated(self, store: Store) -> "PostedItems":
        """These items, and those that the store has gained or changed since `version`."""
        changed = store.items.changed_after(self.version)
        if not changed:
            return self
        items = pl.DataFrame([(item.item, item.label) for item in changed], ITEMS, orient="row")
        property_named = cache(self._fact_property)
        rows = [row for item in changed for row in _fact_rows(item, property_named)]
        facts = pl.DataFrame(rows, FACTS, orient="row")
        texts = self._texts(changed)
        if are_all_new(self.data, items, facts):
            posted = self._with_added(items, facts, texts)
        else:
            posted = self._with_changed(items, facts, texts)
        data = with_retirements(posted.data, store.items.retirements())
        return replace(posted, data=data, version=max(item.version for item in changed))

    def _with_added(self, items: pl.DataFrame, facts: pl.DataFrame, texts: pl.DataFrame) -> Self:
        return replace(
            self,
            data=with_items(self.data, items, facts, texts),
            items=pl.concat([self.items, items], rechunk=True),
            facts=pl.concat([self.facts, facts], rechunk=True),
            texts=pl.concat([self.texts, texts], rechunk=True),
        )

    def _with_changed(self, items: pl.DataFrame, facts: pl.DataFrame, texts: pl.DataFrame) -> Self:
        """All items go into the fit's dataset again, so that no earlier post leaves a trace."""
        earlier = self.texts.join(items, left_on="term", right_on="item", how="anti")
        texts = pl.concat([earlier, texts])
        facts = pl.concat([self.facts.join(items, on="item", how="anti"), facts])
        items = pl.concat([self.items, items]).group_by("item", maintain_order=True).last()
        facts = items.select("item").join(facts, on="item", maintain_order="left_right")
        data = with_items(self.properties.data, items, facts, texts)
        # A copy of the graph is a new edition, though it may only add to that of the fit.
        data = replace(data, graph=replace(data.graph))
        return replace(self, data=data, items=items, facts=facts, texts=texts)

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

    def _texts(self, items: list[StoredItem]) -> pl.DataFrame:
        text_named = cache(self.properties.text_named)
        rows = [
            (item.item, text_named(name), "\n".join(map(str, values)) or None)
            for item in items
            for name, values in item.facts.items()
            if text_named(name)
        ]
        return pl.DataFrame(rows, TEXT_SCHEMA, orient="row")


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
