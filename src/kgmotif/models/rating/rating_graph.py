"""The 2021 paper's rating predictor (section 2.2)."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Float64, Int32, Int64, Ragged
from kgmotif.compiled import kernel
from kgmotif.data.interactions import Interactions
from kgmotif.errors import listed, unknown_name
from kgmotif.features.profile import UserPattern
from kgmotif.mining.itemsets.database import Itemsets
from kgmotif.models.contributions import Contributions, Statement, WordedContributions
from kgmotif.models.rating.entropy import FORMULAS, Entropies
from kgmotif.models.rating.rater import Ratings, RatingScorer
from kgmotif.models.rating.scale import require_ratings
from kgmotif.models.storage import State
from kgmotif.models.user_batch import UserBatch

_MOST_FACTS = 3


def rating_min_count(n_ratings: int) -> int:
    """How many of a user's items at one level must share a chunk: the paper's Equation 9.

    >>> [rating_min_count(n) for n in (1, 229, 230)]
    [2, 2, 3]
    """
    return max(2, math.ceil(math.log(max(n_ratings, 1)) / math.e))


class _Graphs(NamedTuple):
    """A user's rating graphs. `frequencies` is by `facts` (rows) and `levels` (columns)."""

    facts: Int32
    levels: Int64
    frequencies: Float64


@dataclass(kw_only=True, eq=False, repr=False)
class RatingGraphSettings:
    """The keywords of `RatingGraph`, which documents them."""

    formula: str = "text"


class RatingGraphScorer(RatingScorer[RatingGraphSettings]):
    """Predicts the rating whose graph is most like the item, or else falls back on a neighbour."""

    name = "rating-graph"
    settings_class = RatingGraphSettings
    has_profiles = True
    reads_words = False

    @classmethod
    def check_settings(cls, settings: RatingGraphSettings) -> None:
        if settings.formula not in FORMULAS:
            raise unknown_name("formula", settings.formula, FORMULAS)

    def learn(self) -> State:
        require_ratings(self.data.interactions.ratings)
        # Nothing is trained: a user's graphs are mined from their ratings when asked for.
        return {}

    def _chunks(self, history: Interactions) -> dict[int, Itemsets]:
        """For each level, its events' chunks, and how many events each survives in."""
        levels = self.scale.nearest(history.ratings)
        minimum = rating_min_count(len(history))
        by_level = {}
        for level in np.unique(levels).tolist():
            items = history.histories.values[levels == level]
            chunks = self.features.chunks(items, minimum, recount=False)
            if len(chunks.counts):
                by_level[level] = chunks
        return by_level

    def patterns(self, user: UserBatch) -> tuple[Itemsets, None]:
        """The chunks of all the rating graphs."""
        history = user.events.chosen()
        distinct = set()
        for chunks in self._chunks(history.rated()).values():
            for row in range(len(chunks.counts)):
                distinct.add(tuple(sorted(chunks.facts.row(row))))
        patterns = [np.array(facts, np.int32) for facts in sorted(distinct)]
        counts = [
            np.isin(history.histories.values, self.features.matching(facts)).sum()
            for facts in patterns
        ]
        return Itemsets(Ragged.of(patterns), np.array(counts, np.int32)), None

    def _graphs(self, history: Interactions) -> _Graphs:
        """The rating graphs of a history of rated items."""
        chunks = self._chunks(history)
        facts = np.unique(Ragged.of([sets.facts.values for sets in chunks.values()]).values)
        frequencies = np.zeros((len(facts), len(chunks)))
        for column, (rows, counts) in enumerate(chunks.values()):
            places = np.searchsorted(facts, rows.values)
            frequencies[:, column] = np.bincount(places, counts[rows.row_indices], len(facts))
        return _Graphs(facts, np.array(list(chunks), np.int64), frequencies)

    def _by_graphs(self, graphs: _Graphs, items: Int32, preferences: Float64) -> Int64:
        """Each item's level, or -1 if it shares no fact with any graph."""
        if len(graphs.facts) == 0:
            return np.full(len(items), -1)
        entropies = Entropies.of(graphs.frequencies)
        columns = np.column_stack([np.ones(len(graphs.facts)), entropies.te > 0, entropies.nte])
        sums = _sums_over_facts(
            self.features.by_feature, graphs.facts, columns, len(self.data.items)
        )
        in_any = sums[items, :1]
        shared, kept = np.split(sums[items, 1:], 2, axis=1)
        similarities = entropies.similarities(shared, kept, in_any - shared, self.settings.formula)
        best = _best(similarities, preferences[graphs.levels])
        return np.where(in_any[:, 0] > 0, graphs.levels[best], -1)

    def _nearest(self, history: Interactions, items: Int32, preferences: Float64) -> Int64:
        """For each item, the position of the rated item with the fewest facts to add or delete."""
        past = self.features.by_item.take(history.histories.values)
        ranks = preferences[self.scale.nearest(history.ratings)]
        return _fewest_edits(
            self.features.by_item, items, past.transpose(len(self.features)), past.lengths, ranks
        )

    def rate(self, rated: Interactions, items: Int32) -> Ratings:
        preferences = self.level_preferences(rated)
        levels = self._by_graphs(self._graphs(rated), items, preferences)
        needs_neighbour = (levels < 0) & (self.features.by_item.lengths[items] > 0)
        if len(rated) and needs_neighbour.any():
            nearest = self._nearest(rated, items[needs_neighbour], preferences)
            levels[needs_neighbour] = self.scale.nearest(rated.ratings[nearest])
        predicted = self.scale.levels[np.where(levels < 0, preferences.argmax(), levels)]
        return Ratings(predicted, predicted)

    def contributions(self, user: UserBatch, items: Int32) -> list[Contributions]:
        """As in the paper's Figure 26: what each item shares with the winning graph.

        The rating is not a sum, so those facts contribute nothing, and one part carries it all.
        """
        rated = user.events.rated()
        graphs = self._graphs(rated)
        preferences = self.level_preferences(rated)
        levels = self._by_graphs(graphs, items, preferences)
        ratings = self.rate(rated, items).predicted
        rarities = 1 / np.log1p(self.features.by_feature.lengths[graphs.facts])
        importance = np.zeros((len(items), len(graphs.facts)))
        for row in np.flatnonzero(levels >= 0):
            is_in_graph = graphs.frequencies[:, graphs.levels == levels[row]][:, 0] > 0
            is_in_item = np.isin(graphs.facts, self.features.by_item.row(items[row]))
            importance[row] = rarities * (is_in_graph & is_in_item)

        def describe_fact(row: int, key: int) -> Statement:
            return self._shared(graphs.facts[key : key + 1], user.events, levels[row])

        def describe_rating(row: int, key: int) -> Statement:
            if levels[row] < 0:
                return self._fallback(rated, items[row : row + 1], preferences)
            text = (
                f"Of your ratings, those of {ratings[row]:g} have the graph most like this item's"
            )
            return Statement("rest", text)

        return [
            WordedContributions(np.zeros_like(importance), describe_fact, _MOST_FACTS, importance),
            WordedContributions(ratings[:, None], describe_rating),
        ]

    def _shared(self, facts: Int32, history: Interactions, level: int) -> Statement:
        """The reason that an item shares these facts with the graph of a level."""
        pattern = UserPattern.of(facts, history.histories.values, self.features, self.data.items)
        rated = history.rated()
        at_level = rated.histories.values[self.scale.nearest(rated.ratings) == level]
        items = at_level[np.isin(at_level, self.features.matching(facts))][::-1]
        titles = listed(self.catalogue.labels[item] for item in items[:2])
        rating = self.scale.levels[level]
        ratings = history.ratings[np.isin(history.histories.values, items)]
        given = f"{rating:g}" if (ratings == rating).all() else f"about {rating:g}"
        text = f"{pattern.text}; you gave {given} to {len(items):,}, such as {titles}"
        return Statement("pattern", text, self.data.items.each(items), pattern)

    def _fallback(self, history: Interactions, items: Int32, preferences: Float64) -> Statement:
        """The reason for one item that shares no fact with any graph."""
        if len(history) == 0:
            return Statement("prior", "The most common of all ratings")
        if len(self.features.by_item.row(items[0])) == 0:
            return Statement("prior", "Your most common rating, as the item has no facts")
        past = history.histories.values[self._nearest(history, items, preferences)[0]]
        text = f"The level you gave {self.catalogue.labels[past]}, the fewest edits from this"
        return Statement("history", text, (self.data.items[past],))


def _best(similarities: Float64, preferences: Float64) -> Int64:
    """Each row's highest column. Ties go to the rating that the user gives more often."""
    is_best = similarities >= similarities.max(axis=1, keepdims=True) - 1e-9
    return np.asarray(np.where(is_best, preferences, -1).argmax(axis=1))


@kernel
def _sums_over_facts(by_fact: Ragged, facts: Int32, columns: Float64, n_items: int) -> Float64:
    """For each item, the sum of the rows of those `facts` that it has."""
    sums = np.zeros((n_items, columns.shape[1]))
    for row in range(len(facts)):
        for item in by_fact.values[by_fact.offsets[facts[row]] : by_fact.offsets[facts[row] + 1]]:
            for column in range(columns.shape[1]):
                sums[item, column] += columns[row, column]
    return sums


@kernel
def _fewest_edits(
    by_item: Ragged, items: Int32, past_with: Ragged, sizes: Int64, ranks: Float64
) -> Int64:
    """For each item, the past item with the least edit distance. Ties go to the higher rank.

    `past_with` has each fact's past items, and `sizes` each past item's number of facts.
    """
    nearest = np.zeros(len(items), np.int64)
    edits = np.empty(len(sizes), np.int64)
    for row in range(len(items)):
        # The item's own size is the same for every past item, so it is left out.
        for past in range(len(sizes)):
            edits[past] = sizes[past]
        for fact in by_item.values[by_item.offsets[items[row]] : by_item.offsets[items[row] + 1]]:
            for past in past_with.values[past_with.offsets[fact] : past_with.offsets[fact + 1]]:
                edits[past] -= 2
        for past in range(len(sizes)):
            best = nearest[row]
            if edits[past] < edits[best] or (
                edits[past] == edits[best] and ranks[past] > ranks[best]
            ):
                nearest[row] = past
    return nearest
