"""The items that a model can recommend, with all that is known of them before any learning."""

from functools import cached_property
from typing import Any

import numpy as np

from kgmotif.arrays import Float64, Int32, Int64
from kgmotif.data.dataset import Dataset
from kgmotif.data.text_lookup import TextsByPlace
from kgmotif.derived import Deriver, derived_by_item
from kgmotif.features.matrix import ItemFeatures
from kgmotif.features.path_columns import FIRST_PATH_KEY
from kgmotif.features.similarity import FeatureSimilarity
from kgmotif.features.training_stats import TrainingStats
from kgmotif.features.words import Words


class Catalogue(Deriver):
    """A dataset's items, with their features and counts. Each is built when it is first needed.

    Args:
        data: The events and the graph.
        stats: The counts of those events, if they are at hand already.
        words: The words of the items' texts, if a fit has found them already.
        path_keys: The keys of the paths that a fit has chosen.
    """

    def __init__(
        self,
        data: Dataset,
        stats: TrainingStats | None = None,
        words: Words | None = None,
        path_keys: Int64 | None = None,
    ) -> None:
        self._words = words
        self._path_keys = np.empty(0, np.int64) if path_keys is None else path_keys
        self._earlier_features: ItemFeatures | None = None
        self.data = data
        self.stats = stats or TrainingStats(data.interactions)

    def __len__(self) -> int:
        return len(self.data.items)

    @property
    def n_items(self) -> int:
        """The number of items."""
        return len(self)

    @property
    def n_fitted(self) -> int:
        """The number of items that the events were read with. The others came after a fit."""
        return len(self.stats.events.items)

    @derived_by_item
    def all_items(self, start: int) -> Int32:
        """The index of every item."""
        return np.arange(start, len(self), dtype=np.int32)

    @property
    def ids(self) -> TextsByPlace:
        """Each item's id."""
        return self.data.items.by_index

    @cached_property
    def labels(self) -> TextsByPlace:
        """Each item's label, or else its id."""
        return TextsByPlace(self.data.item_labels)

    @derived_by_item
    def item_counts(self, start: int) -> Float64:
        """Each item's number of users."""
        counts = self.stats.item_counts[start:]
        return np.pad(counts, (0, len(self) - start - len(counts)))

    @derived_by_item
    def tie_places(self, start: int) -> Int32:
        """Each item's place among equal scores: the more popular first, then the earlier id."""
        order = np.argsort(-self.item_counts[start:], stable=True)
        return start + np.argsort(order).astype(np.int32)

    def most_chosen(self, items: Int32, limit: int) -> Int32:
        """The first few of some items, in order of their numbers of users."""
        return items[np.argsort(self.tie_places[items])[:limit]]

    @cached_property
    def words(self) -> Words:
        """The words and pairs of the items' titles and descriptions."""
        return Words.of(self.data) if self._words is None else self._words

    def with_items(self, data: Dataset) -> "Catalogue":
        """The catalogue of data that has the same events, and more items or facts."""
        grown = Catalogue(data, self.stats, self.words.updated(self.data, data), self._path_keys)
        grown.inherit(self.derived)
        if data.keeps_items_of(self.data):
            grown._earlier_features = self._earlier_features
            if self._earlier_features is None and "features" in vars(self):
                grown._earlier_features = self.features.fitted
        return grown

    def with_paths(self, keys: Int64) -> "Catalogue":
        """The catalogue whose features end in the paths among these keys of features."""
        path_keys = np.array(keys[np.searchsorted(keys, FIRST_PATH_KEY) :])
        if np.array_equal(path_keys, self._path_keys):
            return self
        return Catalogue(self.data, self.stats, self.words, path_keys)

    @cached_property
    def features(self) -> ItemFeatures:
        """The item-by-feature matrix, with any facts that came after a model's fit."""
        if self._earlier_features is not None:
            return self._earlier_features.with_all_of(self.data, self.words)
        return self._matched(self.all_items).fitted_up_to(self.n_fitted)

    def features_of(self, items: Int32) -> ItemFeatures:
        """Some items' rows of `features`. Those of later items alone may be numbered otherwise."""
        are_later = len(items) and items.min() >= self.n_fitted
        return self._matched(items) if are_later else self.features.select(items)

    def features_with(self, keys: Int64) -> ItemFeatures:
        """The matrix of the features with these keys, which may be those of an earlier fit."""
        if len(self) == self.n_fitted and np.array_equal(keys, self.features.keys):
            return self.features
        return ItemFeatures.of(self.data, keys, self.words).fitted_up_to(self.n_fitted)

    def inherit_features(self, state: dict[str, Any]) -> ItemFeatures:
        """Take `features` from their `to_state`."""
        self.features = ItemFeatures.from_state(state, self.data, self.words)
        return self.features

    def _matched(self, items: Int32) -> ItemFeatures:
        features = ItemFeatures.of(self.data, words=self.words, items=items)
        return features.with_paths(self._path_keys, items)

    @cached_property
    def rarities(self) -> Float64:
        """The log of how rare each feature is, or 0 for one that no two items share."""
        sizes = self.features.by_feature.lengths
        return np.where(sizes > 1, np.log((len(self) + 1) / sizes.clip(1)), 0.0)

    @cached_property
    def overlap(self) -> FeatureSimilarity:
        """A cosine between items, from 0 to 1, in which a shared feature counts for its rarity."""
        return FeatureSimilarity(self.features.weighted(np.sqrt(self.rarities), unit_length=True))
