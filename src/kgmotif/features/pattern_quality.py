"""How well a pattern of features reads as a reason: its appeal times its specificity.

Patterns are the rows of an array of features, filled up with -1.
"""

import numpy as np

from kgmotif.arrays import Int32
from kgmotif.compiled import subroutine
from kgmotif.features.index import FeatureIndex, count_matches
from kgmotif.features.merits import FeatureMerits

NARROW_SHARE = 0.02
"""A pattern of this share of the catalogue gains nothing by being narrower."""

# A pattern of this share of the catalogue gathers much and says little.
_BROAD_SHARE = 0.1
_BROAD_DISCOUNT = 0.4
# A smaller catalogue counts as this large, since a pattern of five items out of 30 is not broad.
_LEAST_CATALOGUE = 120
_OPAQUE_DISCOUNT = 0.1
_FURTHER_FEATURE_DISCOUNT = 0.85
# Features whose merits add up to this are half convincing.
_HALF_MERIT = 0.4
# Each feature of a pattern must leave no more than this share of what the others match.
_MOST_LEFT = 0.75


@subroutine
def appeal(merits: FeatureMerits, patterns: Int32, row: int) -> float:
    """From 0 to 1, how well a row of features tells what items share, however many items have them.

    It is 0 if two have one name, or a part in common like "hot water" and "water bottle".
    """
    offsets, implied = merits.implied
    merit = 0.0
    discount = 1.0
    for place in range(patterns.shape[1]):
        if patterns[row, place] < 0:
            break
        feature = np.uint32(patterns[row, place])
        merit += merits.weights[feature]
        if merits.is_opaque[feature]:
            discount *= _OPAQUE_DISCOUNT
        if place:
            discount *= _FURTHER_FEATURE_DISCOUNT
        for earlier in range(place):
            other = np.uint32(patterns[row, earlier])
            if merits.names[feature] == merits.names[other]:
                return 0.0
            for part in range(offsets[feature], offsets[feature + 1]):
                for other_part in range(offsets[other], offsets[other + 1]):
                    if implied[part] == implied[other_part]:
                        return 0.0
    return discount * merit / (merit + _HALF_MERIT)


@subroutine
def specificity(postings: FeatureIndex, n_items: int, patterns: Int32, row: int) -> float:
    """From 0 to 1, how few items match a row of features. It is 0 if one restates the others."""
    first = patterns[row, 0]
    second = first if patterns[row, 1] < 0 else patterns[row, 1]
    third = second if patterns[row, 2] < 0 else patterns[row, 2]
    n_matches = count_matches(postings, first, second, third)
    if first != second:
        most = count_matches(postings, second, third, third)
        if second == third:
            most = min(most, count_matches(postings, first, first, first))
        elif n_matches <= _MOST_LEFT * most:
            most = count_matches(postings, first, third, third)
            most = min(most, count_matches(postings, first, second, second))
        if n_matches > _MOST_LEFT * most:
            return 0.0
    share = n_matches / (n_items if 2 * n_matches > n_items else max(n_items, _LEAST_CATALOGUE))
    narrowness = min(np.log(share) / np.log(NARROW_SHARE), 1.0)
    return float(narrowness if share < _BROAD_SHARE else _BROAD_DISCOUNT * narrowness)
