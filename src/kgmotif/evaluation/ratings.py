"""How near a model's ratings are to the test ratings."""

from typing import Any

import numpy as np

from kgmotif.arrays import Float64, Ragged
from kgmotif.compiled import in_threads, slices
from kgmotif.errors import InputError
from kgmotif.evaluation.metrics import Figures, rating_figures
from kgmotif.evaluation.splits import Split
from kgmotif.models.rating.rater import Ratings, RatingScorer
from kgmotif.models.rating.scale import Scale


class RatingTask:
    """The users who have test ratings, with those items and ratings."""

    def __init__(self, split: Split) -> None:
        is_rated = ~np.isnan(split.test.ratings)
        if not is_rated.any():
            raise InputError("The test events have no ratings to predict.")
        rows = split.test.histories.keep(is_rated)
        self.users = np.flatnonzero(rows.lengths)
        self.items = rows.take(self.users)
        self.ratings = split.test.ratings[is_rated]
        self.scale = Scale.of(np.concatenate([split.train.interactions.ratings, self.ratings]))

    def figures(self, scorer: RatingScorer[Any]) -> Figures:
        """The rating metrics of a scorer."""

        def rate_part(part: slice) -> Ratings:
            items = self.items.take(np.arange(part.start, part.stop))
            return scorer.rate_each(scorer.known_users(self.users[part]), items)

        parts = list(in_threads(rate_part, slices(len(self.users), 64), f"Rating: {scorer.name}"))
        expected = np.concatenate([part.expected for part in parts])
        return self.figures_of(expected, np.concatenate([part.predicted for part in parts]))

    def figures_of(self, expected: Float64, predicted: Float64) -> Figures:
        """The rating metrics of some predictions.

        Both are parallel to `ratings`. `predicted` is taken to its nearest level.
        """
        actual = Ragged(self.items.offsets, self.scale.nearest(self.ratings).astype(np.int32))
        levels = self.scale.nearest(predicted)
        errors = expected - self.ratings
        figures = rating_figures(actual, levels, errors, len(self.scale.levels))
        return {("rating", metric, None): figure for metric, figure in figures.items()}
