"""Which of the features that two items share are worth naming in a reason."""

import numpy as np

from kgmotif.arrays import Float64, Int32, Ragged
from kgmotif.compiled import contains, kernel
from kgmotif.features.index import FeatureIndex, find_matches
from kgmotif.features.matrix import ItemFeatures
from kgmotif.features.rates import Rates
from kgmotif.features.similarity import shorter_row_first

# That two items share a feature this common is not worth saying.
_COMMON_SHARE = 0.3
# A feature can lose all its items after fitting.
_LEAST_SHARE = 1e-12


class InformativeFeatures:
    """A ranking of features by how much it says that two items share them.

    A feature says more the rarer it is, and the more its relation guides people's choices.
    """

    def __init__(self, features: ItemFeatures, rates: Rates) -> None:
        self._features = features
        shares = np.maximum(rates.feature_shares, _LEAST_SHARE)
        self._merits = rates.relation_weights**2 * np.log(_COMMON_SHARE / shares)

    def shared(self, item: int, other: int) -> Int32:
        """The two best features that both items have, or fewer."""
        features = self._features
        best = _best_shared(features.by_item, features.index, self._merits, item, other)
        return features.narrowest(best)


@kernel
def _best_shared(
    by_item: Ragged, index: FeatureIndex, merits: Float64, item: int, other: int
) -> Int32:
    offsets, features = by_item
    short, long = shorter_row_first(by_item, item, other)
    searched = features[offsets[long] : offsets[long + 1]]
    best = np.full(2, -1, np.int32)
    for feature in features[offsets[short] : offsets[short + 1]]:
        if merits[feature] > 0 and contains(searched, feature):
            if best[0] < 0 or merits[feature] > merits[best[0]]:
                best[1] = best[0]
                best[0] = feature
            elif best[1] < 0 or merits[feature] > merits[best[1]]:
                best[1] = feature
    if best[0] < 0:
        return best[:0]
    if best[1] < 0:
        return best[:1]
    # The first may imply the second, as a year does its decade.
    size = index.offsets[best[0] + 1] - index.offsets[best[0]]
    is_implied = find_matches(index, best, np.empty(size, np.int32)) == size
    return best[:1] if is_implied else best
