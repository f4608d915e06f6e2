"""The item-by-feature matrix: which item has which feature."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from typing import Any

import numpy as np
import polars as pl

from kgmotif.appending import appended
from kgmotif.arrays import Bool, Float64, Indices, Int32, Int64, Ragged, SparseMatrix
from kgmotif.compiled import stop_flag
from kgmotif.data.dataset import Dataset
from kgmotif.derived import Deriver, derived_by_item, derived_once, restored
from kgmotif.features.columns import FeatureColumns
from kgmotif.features.facts import FactColumns
from kgmotif.features.index import FeatureIndex, find_matches
from kgmotif.features.path_columns import FIRST_PATH_KEY, PathColumns
from kgmotif.features.twins import narrowest_twins, with_twins
from kgmotif.features.word_columns import FIRST_WORD_KEY, WordedColumns
from kgmotif.features.words import Words
from kgmotif.mining.itemsets.chunking import chunk_itemsets
from kgmotif.mining.itemsets.database import Itemsets
from kgmotif.mining.itemsets.methods import database_of
from kgmotif.patterns.pattern import Pattern

_MOST_PATTERNS_KEPT = 1 << 14


@dataclass(frozen=True, eq=False)
class ItemFeatures(Deriver):
    """A sparse matrix of ones, with a row for each item and a column for each feature.

    A set of features is a pattern, and an item matches the pattern if it has them all.

    Attributes:
        columns: What the features are.
        by_item: Each item's features, ascending.
        of_fit: The first rows, if the others are of items that came after a fit. What is built
            from those serves the catalogue at every size.
        fact_parts: If later items have been added, `facts` as the earlier ones and the new ones.
            The earlier keep their index of names, which is slow to build.
    """

    columns: FeatureColumns
    by_item: Ragged
    of_fit: "ItemFeatures | None" = None
    fact_parts: tuple[FactColumns, ...] = ()

    @classmethod
    def of(
        cls,
        data: Dataset,
        keys: Int64 | None = None,
        words: Words | None = None,
        items: Indices | None = None,
    ) -> "ItemFeatures":
        """The facts of the catalogue's items, or of only some, and then any `words`.

        With the `keys` of earlier features it gives those again, so that an item which came after
        a model's fit gets the features that the model knows.
        """
        items = np.arange(len(data.items)) if items is None else items
        fact_keys, word_keys, path_keys = _by_kind(keys)
        facts, by_item = FactColumns.match(data, fact_keys, items)
        features = cls(facts, by_item)
        if words:
            features = cls(*WordedColumns.match(facts, by_item, words, word_keys, items))
        return features if path_keys is None else features.with_paths(path_keys, items)

    def with_paths(self, keys: Int64, items: Indices) -> "ItemFeatures":
        """These features, which are those of `items`, followed by the paths with these keys."""
        if len(keys) == 0:
            return self
        return ItemFeatures(*PathColumns.match(self.columns, self.facts, self.by_item, keys, items))

    def fitted_up_to(self, n_fitted: int) -> "ItemFeatures":
        """The same matrix, of whose items only so many were known to a fit."""
        if n_fitted == self.n_items:
            return self
        first = ItemFeatures(self.columns, self.by_item.between(0, n_fitted))
        return ItemFeatures(self.columns, self.by_item, first)

    def with_items(self, data: Dataset, words: Words | None) -> "ItemFeatures":
        """The same features for data that `keeps_items_of` theirs, and may have more."""
        later = np.arange(self.n_items, len(data.items))
        if len(later) == 0:
            return self
        rows = ItemFeatures.of(data, self.keys, words, later).by_item
        grown = ItemFeatures(self.columns, appended(self.by_item, rows), self.fitted)
        grown.inherit(self.derived)
        return grown

    def with_all_of(self, data: Dataset, words: Words) -> "ItemFeatures":
        """Like `with_items` for the rows of a fit, and with any new facts of the later items."""
        later = np.arange(self.n_items, len(data.items))
        if len(later) == 0:
            return self
        keys = ItemFeatures.of(data, items=later).keys
        places = np.searchsorted(self.keys, keys)
        is_new = places == np.searchsorted(self.keys, keys, "right")
        new_keys = keys[is_new]
        places = places[is_new]
        of_later = ItemFeatures.of(data, np.insert(self.keys, places, new_keys), words, later)
        fitted = self._with_empty_columns(of_later.columns, places)
        by_item = Ragged.stack([fitted.by_item, of_later.by_item])
        fact_parts = (self.facts, replace(of_later.facts, keys=new_keys))
        return ItemFeatures(of_later.columns, by_item, fitted, fact_parts)

    def _with_empty_columns(self, columns: FeatureColumns, places: Int64) -> "ItemFeatures":
        """The same rows under `columns`, which have a new one before each of these places."""
        new = places + np.arange(len(places))
        renumbered = np.delete(np.arange(len(columns), dtype=np.int32), new)
        wider = ItemFeatures(columns, Ragged(self.by_item.offsets, renumbered[self.by_item.values]))
        offsets, items = self.by_feature
        postings = Ragged(np.insert(offsets, places, offsets[places]), items)
        wider.inherit({"_postings": (self.n_items, postings)})
        return wider

    def select(self, items: Indices) -> "ItemFeatures":
        """The rows of some items."""
        return ItemFeatures(self.columns, self.by_item.take(items))

    def to_state(self) -> dict[str, Any]:
        """The arrays that a model file may store."""
        return {"keys": self.keys, "by_item": self.by_item} | self.derived_state()

    @classmethod
    def from_state(cls, state: dict[str, Any], data: Dataset, words: Words) -> "ItemFeatures":
        """The reverse of `to_state`."""
        columns = cls.of(data, state["keys"], words, np.empty(0, np.int32)).columns
        features = cls(columns, restored(Ragged, state["by_item"]))
        features.inherit_state(state)
        return features

    def __len__(self) -> int:
        return len(self.columns)

    @property
    def n_items(self) -> int:
        """The number of rows."""
        return self.by_item.n_rows

    @property
    def fitted(self) -> "ItemFeatures":
        """The matrix without the items that came after a fit."""
        return self if self.of_fit is None else self.of_fit

    @property
    def keys(self) -> Int64:
        """Each feature's lasting name, by which a model file knows it."""
        return self.columns.keys

    @property
    def relations(self) -> Int32:
        """Each feature's group, such as genres or directors."""
        return self.columns.relations

    @property
    def edges(self) -> pl.Series:
        """Each feature as a `{subject, predicate, object}` struct of terms."""
        return self.columns.edges

    @property
    def implications(self) -> Ragged | None:
        """For each feature, the others that follow from it by definition. None if none can."""
        return self.columns.implications

    @property
    def facts(self) -> FactColumns:
        """The columns that are facts of the graph. They are the first ones."""
        if isinstance(self.columns, WordedColumns | PathColumns):
            return self.columns.facts
        assert isinstance(self.columns, FactColumns)
        return self.columns

    @property
    def worded(self) -> WordedColumns | None:
        """The columns of the facts and the words, if there are any words."""
        columns = self.paths.others if self.paths else self.columns
        return columns if isinstance(columns, WordedColumns) else None

    @property
    def paths(self) -> PathColumns | None:
        """The columns, if the last of them are paths."""
        return self.columns if isinstance(self.columns, PathColumns) else None

    @cached_property
    def by_feature(self) -> Ragged:
        """The postings: each feature's items, ascending."""
        if self.of_fit is None:
            return self._postings
        offsets, rows = self._later_rows.transpose(len(self))
        return self.of_fit.by_feature.beside(Ragged(offsets, self._later[rows]))

    @derived_by_item
    def shared_by_item(self, start: int) -> Ragged:
        """Each item's features that two items of the fit have. A hub may have a million others."""
        rows = self.by_item.between(start, self.n_items)
        return rows.keep(self._are_shared[rows.values])

    @cached_property
    def index(self) -> FeatureIndex:
        """The postings in the form in which kernels search them."""
        return FeatureIndex.of(self.by_feature, self.by_item.n_rows)

    def index_covering(self, items: Int32) -> FeatureIndex:
        """An index that knows these items. That of the fit is not built again after a post."""
        are_fitted = self.of_fit is None or items.max(initial=0) < self.of_fit.n_items
        return self.fitted.index if are_fitted else self.index

    def matching(self, features: Int32) -> Int32:
        """The items that have all these features, ascending."""
        found = np.empty(self.n_items, np.int32)
        fitted = found[: find_matches(self.fitted.index, features, found)]
        return fitted if self.of_fit is None else np.append(fitted, self._later_with(features))

    @derived_once
    def _postings(self) -> Ragged:
        return self.fitted.by_item.transpose(len(self))

    @derived_once
    def _are_shared(self) -> Bool:
        return self.fitted.by_feature.lengths > 1

    @cached_property
    def _later(self) -> Int32:
        return np.arange(self.fitted.n_items, self.n_items, dtype=np.int32)

    @cached_property
    def _later_rows(self) -> Ragged:
        return self.by_item.between(self.fitted.n_items, self.n_items)

    def _later_with(self, features: Int32) -> Int32:
        rows = self._later_rows
        n_held = rows.keep(np.isin(rows.values, features)).lengths
        return np.asarray(self._later[n_held == len(np.unique(features))])

    def weighted(
        self, weights: Float64, *, columns: Indices | None = None, unit_length: bool = False
    ) -> SparseMatrix:
        """The matrix with a weight for each feature. A weight of 0 leaves the feature out.

        Args:
            columns: The features that `weights` are of, and their order. By default all.
            unit_length: Whether to scale each item's row to the length 1.
        """
        rows = self.by_item
        if columns is not None:
            places = np.full(len(self), -1, np.int32)
            places[columns] = np.arange(len(columns))
            rows = Ragged(rows.offsets, places[rows.values])
            rows = rows.keep(rows.values >= 0)
        rows = rows.keep(weights[rows.values] != 0)
        entries = weights[rows.values]
        if unit_length:
            items = rows.row_indices
            entries /= np.sqrt(np.bincount(items, entries**2))[items]
        return SparseMatrix(rows, entries.astype(np.float32))

    def chunks(self, items: Int32, min_count: int, *, recount: bool = True) -> Itemsets:
        """The patterns that chunking finds in these items' features; see `chunk_itemsets`."""
        database = database_of(self.by_item, items, min_count, np.zeros(len(self), np.int32))
        return chunk_itemsets(database, min_count, len(database.facts), recount, stop_flag())

    def pattern(self, features: Indices) -> Pattern:
        """These features as a `Pattern`, with no count."""
        return self.fitted._described(tuple(features.tolist()))

    @cached_property
    def _described(self) -> Callable[[tuple[int, ...]], Pattern]:
        # A pattern keeps its sentence, which is slow to make, and users share patterns.
        # A cached method would keep `self` alive.
        return lru_cache(_MOST_PATTERNS_KEPT)(partial(_describe, self.columns))

    def narrowest(self, features: Int32) -> Int32:
        """Each feature as the narrowest that gives the same items: "writer", not "crew"."""
        if self._narrowest is None:
            return features
        return np.unique(self._narrowest[features])

    @cached_property
    def _narrowest(self) -> Int32 | None:
        # No word has the same items as a pair that implies it.
        implications = self.facts.implications
        if implications is None:
            return None
        sizes = self.fitted.by_feature.lengths
        np.add.at(sizes, self._later_rows.values, 1)
        return narrowest_twins(implications, sizes)

    def with_twins(self, patterns: Ragged, limit: int) -> Ragged:
        """The patterns, each lone feature joined by those of its relation with the same items.

        Two people who always direct together are better named together. More than `limit` twins
        would be no help, so they are left out.
        """
        if self._narrowest is not None:
            narrowed = [self.narrowest(patterns.row(row)) for row in range(patterns.n_rows)]
            patterns = Ragged.of(narrowed)
        fitted = self.fitted
        joined = with_twins(fitted.by_item, fitted.by_feature, fitted._twin_groups, patterns, limit)
        if self.of_fit is None:
            return joined
        rows = range(patterns.n_rows)
        return Ragged.of([self._if_alike_later(joined.row(row), patterns.row(row)) for row in rows])

    def _if_alike_later(self, twins: Int32, pattern: Int32) -> Int32:
        """The twins, unless an item that came after the fit has the pattern without them."""
        if len(twins) == len(pattern):
            return pattern
        return twins if len(self._later_with(twins)) == len(self._later_with(pattern)) else pattern

    @cached_property
    def _twin_groups(self) -> Int32:
        """The relations, but each word is alone, as “grain free” and “free mix” would restate."""
        groups = self.relations.copy()
        if self.worded:
            words = len(self.facts) + np.arange(len(self.worded.words))
            groups[words] = -1 - words
        return groups

    def __reduce__(self) -> tuple[Any, ...]:
        # A copy or a pickle needs none of the caches, and cannot hold that of a function.
        return ItemFeatures, (self.columns, self.by_item, self.of_fit)


def _by_kind(keys: Int64 | None) -> Sequence[Int64 | None]:
    """The keys of facts, those of words, and those of paths."""
    if keys is None:
        return [None] * 3
    return np.split(keys, np.searchsorted(keys, [FIRST_WORD_KEY, FIRST_PATH_KEY]))


def _describe(columns: FeatureColumns, features: tuple[int, ...]) -> Pattern:
    return columns.describe(np.array(features, np.int32))
