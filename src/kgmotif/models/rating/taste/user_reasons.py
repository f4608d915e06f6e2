"""The reasons that come from one user's ratings: their usual level, patterns and past items.

In a ridge regression, a term's offset is a share of the gap between the ratings that it covers and
what all the other terms expect of them. So each sentence quotes those two figures. A term is told
only if the user has liked items behind a gain, or disliked ones behind a loss. The others merely
correct what the remaining terms overstate, and are left to the sum of the rest.
"""

import numpy as np

from kgmotif.arrays import Float64, Int32
from kgmotif.data.interactions import Interactions
from kgmotif.errors import listed
from kgmotif.features.catalogue import Catalogue
from kgmotif.features.matrix import ItemFeatures
from kgmotif.features.profile import UserPattern
from kgmotif.models.contributions import Statement, WordedContributions
from kgmotif.models.rating.taste.comparison import Comparer, bear_out
from kgmotif.models.rating.taste.offsets import row_sums
from kgmotif.models.rating.taste.predictor import Predictor
from kgmotif.text import count_of

_MOST_PATTERNS = 3
_MOST_PAST_ITEMS = 2
_EXAMPLES = 2


class UserReasons:
    """Divides and words what one history adds to items' expected ratings."""

    def __init__(
        self,
        predictor: Predictor,
        catalogue: Catalogue,
        features: ItemFeatures,
        history: Interactions,
    ) -> None:
        self.predictor = predictor
        self.catalogue = catalogue
        self.features = features
        self.history = history
        self.comparer = Comparer.of(predictor.scale)
        self.deviation = predictor.standardiser.deviation
        rated = history.rated()
        self.past = rated.histories.values
        self.ratings = rated.ratings
        self.effects = predictor.user_effects(rated)
        self.fitted = predictor.sums(self.effects, self.past)
        # For each feature, the places of the rated items that have it.
        self.past_with = features.by_item.take(self.past).transpose(len(features))
        self.n_past_with = self.past_with.lengths
        self.verdicts = self._verdicts(rated)

    def _verdicts(self, rated: Interactions) -> Float64:
        """1 for a liked item that lifts its terms, -1 for a disliked one that lowers them, or 0."""
        if len(rated) == 0:
            return np.empty(0)
        is_below_average = self.comparer.directions(rated.ratings, rated.ratings.mean()) < 0
        liking = np.where(rated.is_liked & ~is_below_average, 1.0, -1.0)
        return np.where(bear_out(liking, self.effects.duals), liking, 0.0)

    def of_level_and_scale(self, items: Int32) -> WordedContributions:
        """The user's usual level, and the soft clipping that keeps a sum inside the scale."""
        sums = self.predictor.sums(self.effects, items)
        usual = self.predictor.standardiser.mean + self.deviation * self.effects.offset
        clipping = self.predictor.soft_clipped(sums) - sums
        values = np.column_stack([np.full(len(items), usual), clipping])

        def describe(row: int, key: int) -> Statement | None:
            if values[row, key] == 0:
                return None
            if key == 1:
                low, high, _ = self.comparer
                side, end = ("top", high) if clipping[row] < 0 else ("bottom", low)
                text = f"Ratings level off near the {side} of the scale, {end:g}"
                return Statement("prior", text)
            if len(self.past) == 0:
                return Statement("prior", "The mean of all ratings")
            ratings = count_of(len(self.past), "rating")
            return Statement("prior", f"Your usual level, estimated from your {ratings}")

        return WordedContributions(values, describe)

    def of_patterns(self, items: Int32) -> WordedContributions:
        """The user's own offsets for the features that several of their rated items have."""
        by_item = self.features.by_item.take(items)
        min_count = self.predictor.config.user_effects.min_pattern_count
        matched = by_item.keep(self.n_past_with[by_item.values] >= min_count)
        features, columns = np.unique(matched.values, return_inverse=True)
        weights = self.deviation * self.effects.facts[features]
        values = np.zeros((len(items), len(features)))
        values[matched.row_indices, columns] = weights[columns]

        places = self.past_with.take(features)
        averages = row_sums(places, self.ratings) / places.lengths
        expected = self.comparer.on_scale(row_sums(places, self.fitted) / places.lengths - weights)
        behind = places.keep(bear_out(self.verdicts[places.values], weights[places.row_indices]))
        is_told = bear_out(self.comparer.directions(averages, expected), weights)
        is_told &= behind.lengths > 0
        # A pattern adds the same to every item that matches it, so it is worded once.
        statements: dict[int, Statement] = {}

        def describe(row: int, key: int) -> Statement:
            if key not in statements:
                gap = self._gap(averages[key], expected[key])
                statements[key] = self._pattern(features[key], weights[key], gap, behind.row(key))
            return statements[key]

        importance = np.abs(values) * is_told
        return WordedContributions(values, describe, _MOST_PATTERNS, importance, "pattern")

    def _pattern(self, feature: int, weight: float, gap: str, behind: Int32) -> Statement:
        """Such as "Crime films: 6 of your 18; you rate them 4.5, against 4.1 expected, and…"."""
        ids = self.catalogue.data.items
        pattern = UserPattern.of(
            np.array([feature], np.int32),
            self.history.histories.values,
            self.features,
            ids,
            weight=float(weight),
        )
        n_rated = self.n_past_with[feature]
        which = "them" if n_rated == pattern.count else f"{n_rated:,} of them"
        # The most extreme ratings come first, and of equal ones the least expected.
        keys = np.stack([self.effects.duals[behind], self.ratings[behind]])
        behind = behind[np.lexsort(-np.sign(weight) * keys)]
        examples = listed(
            f"{self.ratings[place]:g} to {self.catalogue.labels[self.past[place]]}"
            for place in behind[:_EXAMPLES]
        )
        text = f"{pattern.text}; you rate {which} {gap}; you gave {examples}"
        return Statement("pattern", text, ids.each(self.past[behind]), pattern)

    def of_past_items(self, items: Int32) -> WordedContributions:
        """What each rated item (column) says of each item, beyond the patterns."""
        factors = self.predictor.global_effects.factors.means
        past_factors = factors[self.past]
        influences = self.effects.duals[:, None] * self.effects.factor_variances * past_factors
        # A feature that only one rated item has is no pattern, so its offset is that item's.
        lone_offsets = np.where(self.n_past_with == 1, self.effects.facts, 0.0)
        by_item = self.features.by_item.take(items)
        lone = by_item.keep(self.n_past_with[by_item.values] == 1)
        of_facts = np.zeros((len(items), len(self.past)))
        only_rated_item = self.past_with.take(lone.values).values
        np.add.at(of_facts, (lone.row_indices, only_rated_item), lone_offsets[lone.values])
        of_factors = factors[items] @ influences.T
        values = self.deviation * (of_facts + of_factors)

        on_itself = (influences * past_factors).sum(axis=1)
        on_itself += row_sums(self.features.by_item.take(self.past), lone_offsets)
        expected = self.comparer.on_scale(self.fitted - self.deviation * on_itself)
        directions = self.comparer.directions(self.ratings, expected)
        is_told = bear_out(directions, values) & bear_out(self.verdicts, values)

        def describe(row: int, key: int) -> Statement:
            past = self.past[key]
            if past == items[row]:
                link = "it is this very item"
            elif abs(of_facts[row, key]) > abs(of_factors[row, key]):
                shared = np.intersect1d(lone.row(row), self.features.by_item.row(past))
                chief = shared[[np.abs(lone_offsets[shared]).argmax()]]
                link = f"both are {self.features.pattern(chief).phrase}"
            else:
                link = "the two tend to be rated alike"
            gap = self._gap(self.ratings[key], expected[key])
            text = f"You rated {self.catalogue.labels[past]} {gap}; {link}"
            return Statement("history", text, (self.catalogue.ids[past],))

        importance = np.abs(values) * is_told
        return WordedContributions(values, describe, _MOST_PAST_ITEMS, importance, "history")

    def _gap(self, rating: float, expected: float) -> str:
        return f"{self.comparer.text(rating)}, against {self.comparer.text(expected)} expected"
