"""Finds a catalogue's items and facts by what a person types."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from kgmotif.arrays import Float64, Int8, Int64
from kgmotif.data.label_index import Closeness, LabelIndex
from kgmotif.recommend.recommender import Recommender
from kgmotif.schemas import FoundFactDict, FoundItemDict, PropertyDict


@dataclass(frozen=True, eq=False)
class CatalogueSearch:
    """The search of one catalogue. The closest matches come first, and then the commonest.

    Attributes:
        recommender: The model whose catalogue it is.
        last_indices: The last index of the items' labels, and of the nodes'. The search of a
            catalogue that has grown from this one shares it, and folds only what has changed.
    """

    recommender: Recommender
    last_indices: dict[str, LabelIndex] = field(default_factory=dict)

    def items(self, text: str, limit: int) -> list[FoundItemDict]:
        """The items with this id, or with all its words in their label."""
        closeness = self._item_index.closeness(text)
        [item] = self.recommender.scorer.data.items.find_twins([text.strip()])
        if item >= 0:
            closeness[item] = max(closeness[item], Closeness.ID)
        # Of equally close items, those on offer come before retired ones.
        return self._found_items(2 * closeness + (closeness > 0) * self._is_offered, limit)

    def popular_items(self, limit: int) -> list[FoundItemDict]:
        """The items on offer that most users have chosen."""
        return self._found_items(self._is_offered, limit)

    def facts(self, text: str, limit: int) -> list[FoundFactDict]:
        """The facts with all its words in their value. "genre=" keeps to a property's values."""
        names = self.recommender.names
        facts = names.facts
        clause = names.clause(text)
        if clause.predicate is not None and not clause.value:
            closeness = np.ones(len(facts), np.int8)
        else:
            closeness = self._node_index.closeness(clause.value)[facts.nodes]
            # "drama" means the common genre Drama, and not a rare keyword in that letter case.
            closeness = np.minimum(closeness, Closeness.TITLE.value)
        if clause.predicate is not None:
            closeness[~np.isin(facts.relations, names.relations_of(clause))] = Closeness.NONE
        sizes = names.features.by_feature.lengths
        return [
            FoundFactDict(
                property=names.property_name(int(facts.relations[fact])),
                value=facts.graph.labels[int(facts.nodes[fact])],
                items=int(sizes[fact]),
                filter=names.name(np.array([fact])),
            )
            for fact in _best(closeness, sizes, limit)
        ]

    def properties(self) -> list[PropertyDict]:
        """The properties that items have, by name."""
        names = self.recommender.names
        counts = np.bincount(names.facts.relations)
        found = [
            PropertyDict(property=names.property_name(relation), values=int(counts[relation]))
            for relation in np.flatnonzero(counts).tolist()
        ]
        return sorted(found, key=lambda each: each["property"].casefold())

    def _found_items(self, closeness: Int8, limit: int) -> list[FoundItemDict]:
        data = self.recommender.scorer.data
        counts = self.recommender.scorer.catalogue.item_counts
        return [
            FoundItemDict(
                item=data.items[item], label=data.item_labels[item], users=int(counts[item])
            )
            for item in _best(closeness, counts, limit)
        ]

    @cached_property
    def _is_offered(self) -> Int8:
        data = self.recommender.scorer.data
        is_offered = np.ones(len(data.items), np.int8)
        is_offered[data.items.find_each(data.retired)] = 0
        return is_offered

    @cached_property
    def _item_index(self) -> LabelIndex:
        return self._index("items", self.recommender.scorer.data.item_labels)

    @cached_property
    def _node_index(self) -> LabelIndex:
        return self._index("nodes", self.recommender.scorer.data.graph.labels)

    def _index(self, name: str, labels: pl.Series) -> LabelIndex:
        index = LabelIndex.of(labels, self.last_indices.get(name))
        self.last_indices[name] = index
        return index


def _best(closeness: Int8, counts: Float64 | Int64, limit: int) -> list[int]:
    """The places of the closest matches, then of those with most counts, then the first."""
    places = np.flatnonzero(closeness)
    keys = {"closeness": closeness[places], "count": counts[places], "earliness": -places}
    best = pl.DataFrame(keys).top_k(limit, by=list(keys)).sort(list(keys), descending=True)
    return (-best["earliness"]).to_list()
