"""The `taste-rating` model."""

from collections.abc import Iterable
from functools import cache, cached_property

import numpy as np

from kgmotif.arrays import Float64, Int32, Rows
from kgmotif.errors import require_at_least
from kgmotif.mining.itemsets.database import Itemsets
from kgmotif.models.histories import History
from kgmotif.models.rating.rater import Rater, Ratings
from kgmotif.models.rating.taste.fitting import fit_taste_rating, shared_of
from kgmotif.models.rating.taste.levels import level_probabilities
from kgmotif.models.rating.taste.predictor import MIN_PATTERN_COUNT, Predictor, Standard
from kgmotif.models.reasons import Reason, Terms
from kgmotif.models.storage import State
from kgmotif.profiles.profile import UserPattern

# A profile leaves out offsets smaller than this share of the ratings' standard deviation.
_LEAST_OFFSET_IN_PROFILE = 0.02


class TasteRating(Rater):
    """An expected rating is a sum, in the units of the scale:

        the mean of all ratings + the user's offset + the item's offset + its facts' offsets
        + the user's own offset for each of their patterns that the item matches
        + what each rated item says of this one beyond that

    It also gives a probability for each level, and predicts the most likely.

    Args:
        width: The number of factors that tell which items are rated alike.
        seed: The same data and seed give the same model.
    """

    name = "taste-rating"
    has_profiles = True

    def __init__(self, *, width: int = 24, seed: int = 0) -> None:
        self.width = width
        self.seed = seed

    def check_settings(self) -> None:
        require_at_least(0, width=self.width, seed=self.seed)

    def _fit(self) -> State:
        return fit_taste_rating(self.data, self._rated, self._scale, self.width, self.seed)

    @cached_property
    def _predictor(self) -> Predictor:
        shared, standard = shared_of(self.facts, self.parameters), self.parameters["standard"]
        return Predictor(shared, self._scale, Standard(**standard), self._rated)

    def _expected(self, history: History) -> Float64:
        return self._predictor.expected(self._predictor.personal(history), self._catalogue)

    def _rate(self, history: History, items: Int32) -> Ratings:
        predictor = self._predictor
        personal = predictor.personal(history)
        expected = predictor.expected(personal, items)
        terms = predictor.level_terms(history, personal, items, expected)
        logits = terms @ self.parameters["level_weights"]
        probabilities = level_probabilities(
            logits, *map(predictor.standard.values, (self.levels, expected))
        )
        return Ratings(expected, self.levels[probabilities.argmax(axis=1)], probabilities)

    def terms(self, history: History, items: Int32) -> Iterable[list[Terms]]:
        rated, predictor = history.rated(), self._predictor
        shared, (mean, stars) = predictor.shared, predictor.standard
        personal = predictor.personal(rated)
        past_with = self.facts.by_item.take(rated.items).transpose(len(self.facts))
        counts = past_with.lengths
        past_factors = shared.factors.means[rated.items]
        pulls = personal.weights[:, None] * personal.factor_variances * past_factors
        usual = Reason("prior", _usual_text(rated), mean + stars * personal.offset)
        ends = f"The scale runs from {self.levels[0]:g} to {self.levels[-1]:g}"
        pattern_reason = cache(
            lambda fact: self._pattern_reason(fact, history, float(stars * personal.facts[fact]))
        )

        def split(item: int) -> list[Terms]:
            facts = self.facts.by_item.row(item)
            frequent, lone = facts[counts[facts] >= MIN_PATTERN_COUNT], facts[counts[facts] == 1]
            of_patterns = stars * personal.facts[frequent]
            # A fact that only one rated item has is no pattern, so its offset is that item's.
            by_lone = np.bincount(
                past_with.take(lone).values, personal.facts[lone], len(rated.items)
            )
            of_past = stars * (pulls @ shared.factors.means[item] + by_lone)
            total = predictor.sums(personal, np.array([item], np.int32))
            bend = float((predictor.bent(total) - total)[0])
            priors = [*self._item_reasons(item), usual, Reason("prior", ends, bend)]

            def of_pattern(row: int) -> Reason:
                return pattern_reason(int(frequent[row]))

            def of_past_item(row: int) -> Reason:
                return self._past_reason(rated, row, of_past[row])

            return [
                *(Terms.only(reason) for reason in priors if reason.contribution),
                Terms(of_patterns, of_pattern, share=3, importance=np.abs(of_patterns)),
                Terms(of_past, of_past_item, share=2, importance=np.abs(of_past)),
            ]

        return map(split, items.tolist())

    def _item_reasons(self, item: int) -> list[Reason]:
        stars, offsets = self._predictor.standard.deviation, self.parameters["offsets"]
        facts = self.facts.by_item.row(item)
        of_facts = float(offsets["facts"][facts].sum())
        own = float(self._predictor.shared.item_offsets[item]) - of_facts
        count, mean = self._audience.rating_counts[item], self._audience.mean_ratings[item]
        text = f"Rated by {count:,}, on average {mean:.3g}" if count else "Nobody has rated it yet"
        reasons = [Reason("prior", text, stars * own if item < len(offsets["own"]) else 0.0)]
        if len(facts):
            chief = facts[[(offsets["facts"][facts] * of_facts).argmax()]]
            words = self.facts.pattern(chief).phrase
            reasons.append(
                Reason("prior", f"How everyone rates its facts, such as {words}", stars * of_facts)
            )
        return reasons

    def _pattern_reason(self, fact: int, history: History, contribution: float) -> Reason:
        facts, rated = np.array([fact], np.int32), history.rated()
        pattern = UserPattern.of(
            facts, history.items, self.facts, self.data.items, weight=contribution
        )
        matches = np.isin(rated.items, self.facts.by_fact.row(fact))
        which = "them" if matches.sum() == pattern.count else f"{matches.sum():,} of them"
        text = f"{pattern.text}; you rate {which} {rated.ratings[matches].mean():.3g}"
        everyone = self._audience.mean_ratings[rated.items[matches]]
        if not np.isnan(everyone).any():
            text += f", and everyone {everyone.mean():.3g}"
        return Reason("pattern", text, contribution, pattern.items, pattern)

    def _past_reason(self, rated: History, row: int, contribution: float) -> Reason:
        past = rated.items[row]
        text = f"You rated {self._audience.labels[past]} {rated.ratings[row]:g}"
        if self._audience.rating_counts[past] > 1:
            text += f", and everyone {self._audience.mean_ratings[past]:.3g}"
        return Reason("history", text, float(contribution), (self.data.items[past],))

    def weighed_patterns(self, history: History) -> tuple[Itemsets, Float64]:
        rated = history.rated()
        offsets = self._predictor.personal(rated).facts
        own_facts = self.facts.by_item.take
        counts, rated_counts = (
            np.bincount(own_facts(h.items).values, minlength=len(offsets)) for h in (history, rated)
        )
        facts = np.flatnonzero(
            (rated_counts >= MIN_PATTERN_COUNT) & (np.abs(offsets) >= _LEAST_OFFSET_IN_PROFILE)
        )
        singles = Rows(np.arange(len(facts) + 1), facts.astype(np.int32))
        weights = self._predictor.standard.deviation * offsets[facts]
        return Itemsets(singles, counts[facts].astype(np.int32)), weights


def _usual_text(rated: History) -> str:
    if len(rated.items) == 0:
        return "The mean of all ratings"
    mean = rated.ratings.mean()
    return f"Your usual level, from {len(rated.items):,} rated, on average {mean:.3g}"
