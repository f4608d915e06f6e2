"""The posted items, in the terms of one dataset."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import product
from typing import Any

import polars as pl

from kgmotif.data.dataset import Dataset
from kgmotif.data.growing import FACTS, ITEMS, with_items
from kgmotif.errors import InputError
from kgmotif.io.posted_values import ItemProperties, ItemProperty, PostedNode
from kgmotif.live.records import Item
from kgmotif.live.store import Store

_NO_TARGET = (None,) * len(PostedNode._fields)

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class PostedItems:
    """A value is read once, and against the dataset as it was fitted. So the result is the same
    whether items came one by one or are read after a restart.

    Attributes:
        version: The store's item version that this is complete up to.
    """

    relations: ItemProperties
    version: int = 0
    items: pl.DataFrame = field(default_factory=ITEMS.to_frame)
    facts: pl.DataFrame = field(default_factory=FACTS.to_frame)

    def check(self, items: Sequence[Item]) -> dict[str, list[str]]:
        """Raise an error for a value that cannot be read. Tell what is new, as a typo would be."""
        named, properties, terms = cache(self.relations.named), set(), set()
        for item in items:
            for name, values in item.facts.items():
                relation = named(name)
                if relation.is_new:
                    properties.add(name)
                try:
                    terms |= {each.term for each in map(relation.target, values) if each}
                except InputError as error:
                    raise InputError(f"Item {item.item!r}, {name}: {error}") from None
        nodes = self.relations.data.graph.nodes
        new_nodes = (term for term in terms if nodes.find_each([term])[0] < 0)
        return {"new_properties": sorted(properties), "new_nodes": sorted(new_nodes)}

    def updated(self, store: Store) -> "PostedItems":
        """With the items that the store has gained or changed since `version`."""
        changed, version = store.items_after(self.version)
        items = pl.DataFrame([(each.item, each.label) for each in changed], ITEMS, orient="row")
        named = cache(self.relations.named)
        rows = [row for each in changed for row in _rows(each, named)]
        unchanged = self.facts.join(items, on="item", how="anti")
        facts = pl.concat([unchanged, pl.DataFrame(rows, FACTS, orient="row")])
        items = pl.concat([self.items, items]).group_by("item", maintain_order=True).last()
        facts = items.select("item").join(facts, on="item", maintain_order="left_right")
        return replace(self, version=version, items=items, facts=facts)

    def dataset(self) -> Dataset:
        data = self.relations.data
        return with_items(data, self.items, self.facts) if len(self.items) else data


def _rows(item: Item, named: Callable[[str], ItemProperty]) -> Iterator[tuple[Any, ...]]:
    for name, values in item.facts.items():
        relation = named(name)
        yield item.item, relation.predicate, relation.is_backwards, False, *_NO_TARGET
        for value, each in product(values, [relation, *relation.above_values]):
            head = item.item, each.predicate, each.is_backwards, each is not relation
            try:
                yield *head, *(each.target(value) or _NO_TARGET)
            except InputError as error:
                # It was checked against an earlier model, and must not keep this one out.
                log.warning(f"Left out a posted fact of {item.item!r}, {name!r}: {error}")
