"""How often the whole audience chooses each fact: what a user's own counts are measured against."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Float64, Int32, Int64, Ragged
from kgmotif.compiled import kernel
from kgmotif.features.index import FactIndex
from kgmotif.features.matrix import ItemFeatures
from kgmotif.mining.itemsets.database import frequent_facts


@dataclass(frozen=True)
class RatesConfig:
    """The constants of `item_shares` and `relation_weights`.

    Attributes:
        smoothing: Each item counts as chosen this often beyond its events, so that no rate is 0.
        shrinkage: Imagined pairs at the chance rate, so that no rare fact decides its relation.
        least_weight: The lowest weight of a relation that is kept.
        least_share_of_best: A relation this far below the best only pads a profile, and gets 0.
        high_weight: The best counts as no higher than this, or a relation that all but names the
            item would silence the others.
    """

    smoothing: float = 0.2
    shrinkage: float = 3.0
    least_weight: float = 0.25
    least_share_of_best: float = 0.4
    high_weight: float = 1.25


class Rates(NamedTuple):
    """The catalogue's facts and the audience's choices, in the form that kernels take.

    Attributes:
        by_item: Each item's facts that another item has too.
        item_shares: Each item's share of all choices; `fact_shares` sums them by fact.
        fact_sizes: How many items with a share have each fact.
        salience: For each fact, how much its relation guides people's choices.
    """

    by_item: Ragged
    fact_index: FactIndex
    item_shares: Float64
    fact_shares: Float64
    fact_sizes: Int64
    salience: Float64

    @staticmethod
    def of(facts: ItemFeatures, item_shares: Float64, salience: Float64) -> "Rates":
        """Items past the end of `item_shares` can match patterns, but change no rate."""
        shares = np.pad(item_shares, (0, facts.by_item.n_rows - len(item_shares)))
        sums, sizes = _by_fact(facts, shares), _by_fact(facts, np.sign(shares)).astype(np.int64)
        by_fact = sums, sizes, salience[facts.relations]
        return Rates(facts.shared_by_item, facts.index, shares, *by_fact)


def item_shares(choices: Ragged, n_items: int, config: RatesConfig) -> Float64:
    """Each item's smoothed share of all the choices."""
    counts = np.bincount(choices.values, minlength=n_items) + config.smoothing
    return np.asarray(counts / counts.sum())


def relation_weights(facts: ItemFeatures, choices: Ragged, config: RatesConfig) -> Float64:
    """For each relation, how far two items of one user share its facts more than chance has it.

    It is about 1 where they do so three times as often. People keep to a series or a director far
    more than to a running time, and this finds that out from the events.
    """
    shares = item_shares(choices, facts.by_item.n_rows, config)
    n_pairs = float((choices.lengths * (choices.lengths - 1)).sum())
    expected = n_pairs * np.maximum(_by_fact(facts, shares) ** 2 - _by_fact(facts, shares**2), 0)
    observed = _shared_pairs(facts.shared_by_item, choices, 2, np.zeros(len(facts), np.int32))
    observed_total, expected_total = (
        np.bincount(facts.relations, pairs / (expected + config.shrinkage)) + 0.1
        for pairs in (observed, expected)
    )
    salience = np.sqrt(np.maximum(np.log(observed_total / expected_total), config.least_weight**2))
    bar = config.least_share_of_best * min(salience.max(initial=0), config.high_weight)
    return np.where(salience >= bar, salience, 0.0)


def _by_fact(facts: ItemFeatures, of_items: Float64) -> Float64:
    by_item = facts.by_item
    return np.bincount(by_item.values, of_items[by_item.row_indices], len(facts)).astype(np.float64)


@kernel
def _shared_pairs(by_item: Ragged, choices: Ragged, min_count: int, scratch: Int32) -> Float64:
    pairs = np.zeros(len(scratch))
    for user in range(len(choices.offsets) - 1):
        items = choices.values[choices.offsets[user] : choices.offsets[user + 1]]
        facts, counts = frequent_facts(by_item, items, min_count, scratch)
        for position in range(len(facts)):
            pairs[facts[position]] += counts[position] * (counts[position] - 1.0)
    return pairs
