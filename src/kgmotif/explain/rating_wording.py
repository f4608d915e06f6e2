"""The sentences of a model that predicts ratings."""

import numpy as np

from kgmotif.arrays import Int32
from kgmotif.data.interactions import Interactions
from kgmotif.explain.results import Reason
from kgmotif.explain.wording import Wording
from kgmotif.features.profile import UserPattern
from kgmotif.models.scorer import AnyScorer


class RatingWording(Wording):
    """Words the reasons of a model that predicts ratings, which speak of the ratings given."""

    tells_both_signs = True

    def pattern(
        self, history: Interactions, features: Int32, weight: float, factor: float
    ) -> Reason:
        """Such as "Crime films: 6 of your 18; you rate them 4.5, and everyone 3.9"."""
        past = history.histories.values
        known = self.scorer.features
        pattern = UserPattern.of(features, past, known, self.catalogue.data.items, weight=weight)
        is_rated = np.isin(past, known.matching(features)) & ~np.isnan(history.ratings)
        which = "them" if is_rated.sum() == pattern.count else f"{is_rated.sum():,} of them"
        text = f"{pattern.text}; you rate {which} {history.ratings[is_rated].mean():.3g}"
        everyone = self.stats.mean_rating(past[is_rated])
        if not np.isnan(everyone):
            text += f", and everyone {everyone:.3g}"
        return Reason("pattern", text, weight, pattern.items, pattern)

    def past_item(self, history: Interactions, event: int, item: int, value: float) -> Reason:
        """Such as "You rated Fargo 5, and everyone 4.1"."""
        past = int(history.histories.values[event])
        text = f"You rated {self.catalogue.labels[past]} {history.ratings[event]:g}"
        if self.stats.rating_count(past) > 1:
            text += f", and everyone {self.stats.mean_rating(np.array([past])):.3g}"
        return Reason("history", text, value, (self.catalogue.ids[past],))


def wording_for(scorer: AnyScorer) -> Wording:
    """The wording that suits a model."""
    return RatingWording(scorer) if scorer.predicts_ratings else Wording(scorer)
