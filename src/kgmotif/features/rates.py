"""How much each relation guides people's choices, against the whole audience's rates."""

from dataclasses import dataclass

import numpy as np

from kgmotif.arrays import Float64, Int32, Ragged
from kgmotif.compiled import kernel
from kgmotif.features.matrix import ItemFeatures
from kgmotif.mining.itemsets.database import frequent_facts


@dataclass(frozen=True)
class RatesConfig:
    """The constants of `relation_weights`.

    Attributes:
        smoothing: Each item counts as chosen this often beyond its events, so that no rate is 0.
        shrinkage: Imagined pairs at the chance rate, so that no rare feature decides alone.
        least_weight: The lowest weight of a relation that is kept.
        least_share_of_best: A relation this far below the best gets 0.
        high_weight: The best counts as no higher than this, or a relation that all but names the
            item would silence the others.
    """

    smoothing: float = 0.2
    shrinkage: float = 3.0
    least_weight: float = 0.25
    least_share_of_best: float = 0.4
    high_weight: float = 1.25


def _item_shares(choices: Ragged, n_items: int, config: RatesConfig) -> Float64:
    """Each item's smoothed share of all the choices."""
    counts = np.bincount(choices.values, minlength=n_items) + config.smoothing
    return np.asarray(counts / counts.sum())


def relation_weights(features: ItemFeatures, choices: Ragged, config: RatesConfig) -> Float64:
    """For each relation, how far two items of one user share its features more than by chance.

    It is about 1 where they do so three times as often. People keep to a series or a director far
    more than to a running time, and this finds that out from the events.
    """
    shares = _item_shares(choices, features.by_item.n_rows, config)
    n_pairs = float((choices.lengths * (choices.lengths - 1)).sum())
    # That two draws both have a feature, and are not one item twice.
    chances = _column_sums(features, shares) ** 2 - _column_sums(features, shares**2)
    expected = n_pairs * np.maximum(chances, 0)
    scratch = np.zeros(len(features), np.int32)
    observed = _shared_pairs(features.shared_by_item, choices, 2, scratch)

    def by_relation(pairs: Float64) -> Float64:
        totals = np.bincount(features.relations, pairs / (expected + config.shrinkage))
        return np.asarray(totals + 0.1)

    log_lifts = np.log(by_relation(observed) / by_relation(expected))
    weights = np.sqrt(np.maximum(log_lifts, config.least_weight**2))
    bar = config.least_share_of_best * min(weights.max(initial=0), config.high_weight)
    return np.where(weights >= bar, weights, 0.0)


def _column_sums(features: ItemFeatures, of_items: Float64) -> Float64:
    """For each feature, the sum of these numbers over its items."""
    by_item = features.by_item
    sums = np.bincount(by_item.values, of_items[by_item.row_indices], len(features))
    return sums.astype(np.float64)


@kernel
def _shared_pairs(by_item: Ragged, choices: Ragged, min_count: int, scratch: Int32) -> Float64:
    """For each feature, the ordered pairs of one user's items that both have it."""
    pairs = np.zeros(len(scratch))
    for user in range(len(choices.offsets) - 1):
        items = choices.values[choices.offsets[user] : choices.offsets[user + 1]]
        features, counts = frequent_facts(by_item, items, min_count, scratch)
        for position in range(len(features)):
            pairs[features[position]] += counts[position] * (counts[position] - 1.0)
    return pairs
