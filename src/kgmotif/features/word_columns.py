"""Facts and then words, as columns of the item-by-feature matrix."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from kgmotif.arrays import Indices, Int32, Int64, Ragged
from kgmotif.data.texts import FIELDS
from kgmotif.features.facts import FactColumns
from kgmotif.features.words import Words
from kgmotif.mining.shape import Edge, Node
from kgmotif.patterns.pattern import Pattern

FIRST_WORD_KEY = 1 << 62
"""A word's key is this plus its row of the vocabulary, which is more than any fact's."""

_N_WORD_RELATIONS = 2 * len(FIELDS)


@dataclass(frozen=True, eq=False)
class WordedColumns:
    """The `FeatureColumns` of facts, followed by words such as “lunch bag” in the title.

    Attributes:
        words: Some rows of a `Words.vocabulary`.
        word_keys: Their keys.
    """

    facts: FactColumns
    words: pl.DataFrame
    word_keys: Int64

    @classmethod
    def match(
        cls, facts: FactColumns, by_item: Ragged, words: Words, keys: Int64 | None, items: Indices
    ) -> tuple["WordedColumns", Ragged]:
        """These facts, with all the words or those with these keys; and these items' features."""
        rows = np.arange(len(words)) if keys is None else keys - FIRST_WORD_KEY
        features = np.full(len(words), -1, np.int32)
        features[rows] = len(facts) + np.arange(len(rows))
        offsets, entries = words.by_item.take(items)
        held = Ragged(offsets, features[entries])
        columns = cls(facts, words.vocabulary[rows], FIRST_WORD_KEY + rows)
        return columns, by_item.beside(held.keep(held.values >= 0))

    def __len__(self) -> int:
        return len(self.facts) + len(self.word_keys)

    @cached_property
    def keys(self) -> Int64:
        """Each feature's lasting name."""
        return np.concatenate([self.facts.keys, self.word_keys])

    @cached_property
    def relations(self) -> Int32:
        """The titles' words and pairs, those of descriptions, and then the graph's relations.

        The graph's come last because it may gain some.
        """
        of_words = 2 * self.words["field"] + self.words["second"].is_not_null()
        of_facts = self.facts.relations + _N_WORD_RELATIONS
        return np.concatenate([of_facts, of_words.to_numpy()], dtype=np.int32)

    @cached_property
    def implications(self) -> Ragged:
        """What each fact implies, and the words of each pair."""
        table = self.words.with_row_index("feature", len(self.facts))
        singles = table.filter(pl.col("second").is_null()).select("field", "first", word="feature")
        pairs = table.drop_nulls("second")
        parts = (pairs.select("feature", "field", first=side) for side in ("first", "second"))
        implied = pl.concat(parts).join(singles, on=["field", "first"])
        narrow, broad = (implied[name].cast(pl.Int32).to_numpy() for name in ("feature", "word"))
        if (of_facts := self.facts.implications) is not None:
            narrow = np.append(of_facts.row_indices, narrow)
            broad = np.append(of_facts.values, broad)
        return Ragged.distinct(narrow, broad, len(self.keys))

    @cached_property
    def edges(self) -> pl.Series:
        """Each feature as a `{subject, predicate, object}` struct of terms."""
        edge = pl.struct(
            subject=pl.lit(f"?{self.facts.item_class}1"),
            predicate=pl.Series(FIELDS).gather(self.words["field"]),
            object="spellings",
        )
        return pl.concat([self.facts.edges, self.words.select(edge).to_series()], rechunk=True)

    def describe(self, features: Indices) -> Pattern:
        """The pattern, with no count, of an abstract item that has all these facts and words."""
        is_fact = features < len(self.facts)
        pattern = self.facts.describe(features[is_fact])
        nodes = list(pattern.nodes)
        edges = list(pattern.edges)
        for word in map(self.word, sorted(features[~is_fact].tolist())):
            edges.append(Edge(0, FIELDS[word["field"]], len(nodes)))
            nodes.append(Node(word["spellings"], word["label"], abstract=False))
        return replace(pattern, shape=pattern.shape._replace(nodes=(*nodes,), edges=(*edges,)))

    def word(self, feature: int) -> dict[str, Any]:
        """The row of the vocabulary of a feature that is a word or a pair."""
        return self.words.row(feature - len(self.facts), named=True)
