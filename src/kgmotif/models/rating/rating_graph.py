"""The 2021 paper's rating predictor (section 2.2)."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Float64, Int32, Int64, Rows
from kgmotif.compiled import kernel
from kgmotif.errors import listed, unknown_name
from kgmotif.mining.itemsets.database import Itemsets
from kgmotif.models.histories import History
from kgmotif.models.rating.entropy import FORMULAS, Entropies
from kgmotif.models.rating.rater import Rater, Ratings
from kgmotif.models.rating.scale import require_ratings
from kgmotif.models.reasons import Reason, Terms
from kgmotif.models.storage import State
from kgmotif.profiles.profile import UserPattern


def rating_min_count(n_ratings: int) -> int:
    """The paper's Equation 9, as a count.

    >>> [rating_min_count(n) for n in (1, 229, 230)]
    [2, 2, 3]
    """
    return max(2, math.ceil(math.log(max(n_ratings, 1)) / math.e))


class _Graphs(NamedTuple):
    """A user's rating graphs. `frequencies` is by `facts` (rows) and `levels` (columns)."""

    facts: Int32
    levels: Int64
    frequencies: Float64


class RatingGraph(Rater):
    """Predicts the rating whose graph is most like the item. It gives a level and no mean.

    An item that shares no fact with any graph gets the rating of the nearest rated item by edit
    distance. An item with no facts gets the user's most common rating.

    Args:
        formula: "text" or "table": see `Entropies.similarities`.
    """

    name = "rating-graph"
    has_profiles = True

    def __init__(self, *, formula: str = "text") -> None:
        self.formula = formula

    def check_settings(self) -> None:
        if self.formula not in FORMULAS:
            raise unknown_name("formula", self.formula, FORMULAS)

    def _fit(self) -> State:
        require_ratings(self.data.interactions.ratings)
        # Nothing is trained: a user's graphs are mined from their ratings when asked for.
        return {}

    def _chunks(self, history: History) -> dict[int, Itemsets]:
        """For each level, its events' chunks, and how many events each survives in."""
        levels, minimum = self._scale.nearest(history.ratings), rating_min_count(len(history.items))
        chunks = {
            level: self.facts.chunks(history.items[levels == level], minimum, recount=False)
            for level in np.unique(levels).tolist()
        }
        return {level: sets for level, sets in chunks.items() if len(sets.counts)}

    def weighed_patterns(self, history: History) -> tuple[Itemsets, None]:
        """The chunks of all the rating graphs."""
        chunks = self._chunks(history.rated()).values()
        distinct = {tuple(sorted(c.facts.row(row))) for c in chunks for row in range(len(c.counts))}
        patterns = [np.array(facts, np.int32) for facts in sorted(distinct)]
        counts = [np.isin(history.items, self.facts.matching(facts)).sum() for facts in patterns]
        return Itemsets(Rows.of(patterns), np.array(counts, np.int32)), None

    def _graphs(self, history: History) -> _Graphs:
        chunks = self._chunks(history)
        facts = np.unique(Rows.of([sets.facts.values for sets in chunks.values()]).values)
        frequencies = np.zeros((len(facts), len(chunks)))
        for column, (rows, counts) in enumerate(chunks.values()):
            places = np.searchsorted(facts, rows.values)
            frequencies[:, column] = np.bincount(places, counts[rows.owners], len(facts))
        return _Graphs(facts, np.array(list(chunks), np.int64), frequencies)

    def _by_graphs(self, graphs: _Graphs, items: Int32, preferences: Float64) -> Int64:
        """Each item's level, or -1 if it shares no fact with any graph."""
        if len(graphs.facts) == 0:
            return np.full(len(items), -1)
        entropies = Entropies.of(graphs.frequencies)
        columns = np.column_stack([np.ones(len(graphs.facts)), entropies.te > 0, entropies.nte])
        sums = _sums_over_facts(self.facts.by_fact, graphs.facts, columns, len(self.data.items))
        in_any, (shared, kept) = sums[items, :1], np.split(sums[items, 1:], 2, axis=1)
        similarities = entropies.similarities(shared, kept, in_any - shared, self.formula)
        best = _best(similarities, preferences[graphs.levels])
        return np.where(in_any[:, 0] > 0, graphs.levels[best], -1)

    def _nearest(self, history: History, items: Int32, preferences: Float64) -> Int64:
        """For each item, the position of the rated item with the fewest facts to add or delete."""
        past = self.facts.by_item.take(history.items)
        ranks = preferences[self._scale.nearest(history.ratings)]
        return _fewest_edits(
            self.facts.by_item, items, past.transpose(len(self.facts)), past.lengths, ranks
        )

    def _rate(self, history: History, items: Int32) -> Ratings:
        preferences = self._preferences(history)
        levels = self._by_graphs(self._graphs(history), items, preferences)
        needs_neighbour = (levels < 0) & (self.facts.by_item.lengths[items] > 0)
        if len(history.items) and needs_neighbour.any():
            nearest = self._nearest(history, items[needs_neighbour], preferences)
            levels[needs_neighbour] = self._scale.nearest(history.ratings[nearest])
        predicted = self.levels[np.where(levels < 0, preferences.argmax(), levels)]
        return Ratings(predicted, predicted)

    def terms(self, history: History, items: Int32) -> Iterable[list[Terms]]:
        """As in the paper's Figure 26: what the item shares with the winning graph.

        The rating is not a sum, so those facts contribute nothing, and one term carries it all.
        """
        rated = history.rated()
        graphs, preferences = self._graphs(rated), self._preferences(rated)

        def split(item: int) -> list[Terms]:
            alone = np.array([item], np.int32)
            level = int(self._by_graphs(graphs, alone, preferences)[0])
            if level < 0:
                return [Terms.only(self._fallback(rated, alone, preferences))]
            rating = float(self.levels[level])
            frequencies = graphs.frequencies[:, graphs.levels == level][:, 0]
            is_shared = np.isin(graphs.facts, self.facts.by_item.row(item)) & (frequencies > 0)
            facts = graphs.facts[is_shared]
            text = f"Of your ratings, those of {rating:g} have the graph most like this item's"
            rarities = 1 / np.log1p(self.facts.by_fact.lengths[facts])
            return [
                Terms(
                    np.zeros(len(facts)),
                    lambda row: self._shared(facts[row : row + 1], history, level),
                    3,
                    rarities,
                ),
                Terms.only(Reason("rest", text, rating)),
            ]

        return map(split, items.tolist())

    def _shared(self, facts: Int32, history: History, level: int) -> Reason:
        pattern = UserPattern.of(facts, history.items, self.facts, self.data.items)
        rated = history.rated()
        at_level = rated.items[self._scale.nearest(rated.ratings) == level]
        items = at_level[np.isin(at_level, self.facts.matching(facts))][::-1]
        titles = listed(self._audience.labels[item] for item in items[:2])
        is_exact = (history.ratings[np.isin(history.items, items)] == self.levels[level]).all()
        given = f"{'' if is_exact else 'about '}{self.levels[level]:g}"
        text = f"{pattern.text}; you gave {given} to {len(items):,}, such as {titles}"
        return Reason("pattern", text, 0.0, self.data.items.each(items), pattern)

    def _fallback(self, history: History, items: Int32, preferences: Float64) -> Reason:
        rating = float(self._rate(history, items).predicted[0])
        if len(history.items) == 0:
            return Reason("prior", "The most common of all ratings", rating)
        if len(self.facts.by_item.row(items[0])) == 0:
            return Reason("prior", "Your most common rating, as the item has no facts", rating)
        past = history.items[self._nearest(history, items, preferences)[0]]
        text = f"The level you gave {self._audience.labels[past]}, the fewest edits from this"
        return Reason("history", text, rating, (self.data.items[past],))


def _best(similarities: Float64, preferences: Float64) -> Int64:
    """Each row's highest column. Ties go to the rating that the user gives more often."""
    is_best = similarities >= similarities.max(axis=1, keepdims=True) - 1e-9
    return np.asarray(np.where(is_best, preferences, -1).argmax(axis=1))


@kernel
def _sums_over_facts(by_fact: Rows, facts: Int32, columns: Float64, n_items: int) -> Float64:
    """For each item, the sum of the rows of those `facts` that it has."""
    sums = np.zeros((n_items, columns.shape[1]))
    for row in range(len(facts)):
        for item in by_fact.values[by_fact.offsets[facts[row]] : by_fact.offsets[facts[row] + 1]]:
            for column in range(columns.shape[1]):
                sums[item, column] += columns[row, column]
    return sums


@kernel
def _fewest_edits(
    by_item: Rows, items: Int32, past_with: Rows, sizes: Int64, ranks: Float64
) -> Int64:
    nearest, edits = np.zeros(len(items), np.int64), np.empty(len(sizes), np.int64)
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
