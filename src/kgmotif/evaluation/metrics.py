"""Figures with confidence intervals, from each user's ranks or ratings.

Users are the independent observations. Each figure keeps every user's influence on it, so that the
interval of a difference between two models is paired.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Float64, Int64, Ragged

_Z_95 = 1.959964
_MAIN_CUT_OFF = 10


class Figure(NamedTuple):
    """A measured value, with each user's influence on it.

    `influences` is empty if the figure is no average over users, and so has no interval.
    """

    value: float
    influences: Float64
    is_share: bool = True

    @staticmethod
    def mean(values: Float64) -> "Figure":
        """The mean of a value for each user."""
        return Figure(float(values.mean()), values - values.mean())

    @staticmethod
    def ratio(totals: Float64, counts: Int64 | Float64) -> "Figure":
        """The ratio of two sums over users."""
        value = totals.sum() / counts.sum()
        return Figure(float(value), (totals - value * counts) / counts.mean(), is_share=False)

    @staticmethod
    def share(parts: Float64, wholes: Float64) -> "Figure":
        """A ratio that lies between 0 and 1."""
        return Figure.ratio(parts, wholes)._replace(is_share=True)

    def root(self) -> "Figure":
        """The square root, with influences by the delta method."""
        root = self.value**0.5
        return Figure(root, self.influences / (2 * root or 1), is_share=False)

    def minus(self, other: "Figure") -> "Figure":
        """The paired difference from another figure of the same users."""
        return Figure(self.value - other.value, self.influences - other.influences, is_share=False)

    def interval(self) -> tuple[float, float] | tuple[None, None]:
        """The 95% interval. A share gets Wilson's, with the variance that the sample shows.

        For hits that is exactly Wilson's. Unlike the mean ± 1.96 standard errors, it stays within
        0 and 1, and does not shrink to a point when nobody has a hit.
        """
        value = self.value
        size = len(self.influences)
        if size < 2:
            return None, None
        variance = float((self.influences**2).mean())
        if not self.is_share:
            margin = _Z_95 * (variance / (size - 1)) ** 0.5
            return value - margin, value + margin
        pull = (variance / (value * (1 - value)) if 0 < value < 1 else 1.0) * _Z_95**2 / size
        centre = (value + pull / 2) / (1 + pull)
        margin = (pull * value * (1 - value) + pull**2 / 4) ** 0.5 / (1 + pull)
        # At 0 and 1, rounding could leave the value just outside.
        return min(max(centre - margin, 0.0), value), max(min(centre + margin, 1.0), value)


Figures = dict[tuple[str, str, int | None], Figure]
"""By task, metric and cut-off."""


def main_cut_off(ks: Iterable[int]) -> int:
    """The cut-off nearest to 10, for where only one can be used.

    >>> main_cut_off([50, 15, 5])
    5
    """
    return min(sorted(ks), key=lambda k: abs(k - _MAIN_CUT_OFF))


def ranking_figures(ranks: Ragged, k: int) -> dict[str, Figure]:
    """The hit rate, NDCG and recall at `k`.

    `ranks` has a row for each user: the places of their test items, from 1.

    >>> ranking_figures(Ragged.of([np.array([3]), np.array([1, 11])]), 10)["recall"].value
    0.75
    """
    is_hit = ranks.values <= k
    hits = np.bincount(ranks.row_indices, is_hit, ranks.n_rows)
    gains = np.bincount(ranks.row_indices, is_hit / np.log2(ranks.values + 1.0), ranks.n_rows)
    ideal = np.cumsum(1 / np.log2(np.arange(min(k, ranks.lengths.max())) + 2))
    return {
        "HR": Figure.mean((hits > 0).astype(np.float64)),
        "NDCG": Figure.mean(gains / ideal[np.minimum(ranks.lengths, k) - 1]),
        "recall": Figure.mean(hits / ranks.lengths),
    }


def rating_figures(
    actual: Ragged, predicted: Int64, errors: Float64, n_levels: int
) -> dict[str, Figure]:
    """Errors over all ratings, then the 2021 paper's Equations 10 to 15, averaged over users.

    `actual` has each user's levels. A level that a user never gives or gets counts as 0.
    """
    users = actual.row_indices
    sizes = actual.lengths

    def by_level(levels: Int64, weights: Float64 | None = None) -> Float64:
        cells = np.bincount(users * np.int64(n_levels) + levels, weights, actual.n_rows * n_levels)
        return cells.reshape(-1, n_levels).astype(np.float64)

    right = by_level(predicted, (predicted == actual.values).astype(np.float64))
    precision = (right / np.maximum(by_level(predicted), 1)).mean(axis=1)
    recall = (right / np.maximum(by_level(actual.values.astype(np.int64)), 1)).mean(axis=1)
    return {
        "RMSE": Figure.ratio(np.bincount(users, errors**2).astype(np.float64), sizes).root(),
        "MAE": Figure.ratio(np.bincount(users, np.abs(errors)).astype(np.float64), sizes),
        "accuracy": Figure.mean(right.sum(axis=1) / sizes),
        "macro precision": Figure.mean(precision),
        "macro recall": Figure.mean(recall),
        "macro F1": Figure.mean(2 * precision * recall / np.maximum(precision + recall, 1e-12)),
    }
