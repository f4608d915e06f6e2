"""Twins: features that exactly the same items have, so that a reason may name any or all."""

import numpy as np
import polars as pl

from kgmotif.arrays import Int32, Int64, Ragged
from kgmotif.compiled import bare_kernel, kernel


def narrowest_twins(implications: Ragged, sizes: Int64) -> Int32:
    """For each feature, the narrowest twin that implies it, or else itself.

    Args:
        implications: For each of the first features, the others that follow from it.
        sizes: Each feature's number of items.
    """
    twins = implications.keep(sizes[implications.row_indices] == sizes[implications.values])
    pairs = pl.DataFrame(
        {
            "broad": twins.values,
            "narrow": twins.row_indices,
            "depth": implications.lengths[twins.row_indices],
        }
    )
    lowest = pairs.sort("depth", "narrow").unique("broad", keep="last")
    narrowest = np.arange(len(sizes), dtype=np.int32)
    narrowest[lowest["broad"].to_numpy()] = lowest["narrow"].to_numpy()
    return narrowest


@kernel
def with_twins(
    by_item: Ragged, by_feature: Ragged, relations: Int32, patterns: Ragged, limit: int
) -> Ragged:
    """The patterns, each lone feature with its twins of the same relation, if `limit` allows."""
    n_patterns = len(patterns.offsets) - 1
    offsets = np.zeros(n_patterns + 1, np.int64)
    values = np.empty(patterns.offsets[-1] - patterns.offsets[0] + n_patterns * limit, np.int32)
    twins = np.empty(limit + 1, np.int32)
    for pattern in range(n_patterns):
        features = patterns.values[patterns.offsets[pattern] : patterns.offsets[pattern + 1]]
        if len(features) == 1:
            n_twins = _find_twins(by_item, by_feature, relations, features[0], twins)
            if n_twins <= limit:
                features = twins[:n_twins]
        for place in range(len(features)):
            values[offsets[pattern] + place] = features[place]
        offsets[pattern + 1] = offsets[pattern] + len(features)
    return Ragged(offsets, values[: offsets[-1]])


@bare_kernel
def _find_twins(
    by_item: Ragged, by_feature: Ragged, relations: Int32, feature: int, twins: Int32
) -> int:
    """Fill `twins` as far as it goes, with the feature itself among them; return their number."""
    offsets, items = by_feature
    start = offsets[feature]
    size = offsets[feature + 1] - start
    if size == 0:
        twins[0] = feature
        return 1
    an_item = items[start]
    n_twins = 0
    for other in by_item.values[by_item.offsets[an_item] : by_item.offsets[an_item + 1]]:
        if relations[other] != relations[feature] or offsets[other + 1] - offsets[other] != size:
            continue
        is_twin = True
        if other != feature:
            for place in range(size):
                is_twin &= items[offsets[other] + place] == items[start + place]
        if is_twin and n_twins < len(twins):
            twins[n_twins] = other
            n_twins += 1
    return n_twins
