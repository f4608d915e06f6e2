"""The picks with which a visitor tries a pattern."""

import numpy as np

from kgmotif.arrays import Int32
from kgmotif.recommend.model import Model, recommender_of
from kgmotif.web.explorer.address import View, key_of
from kgmotif.web.explorer.person import visitor_of
from kgmotif.web.explorer.steering import features_named

_POOL = 40
_LEAST_PICKS = 3
_MOST_PICKS = 8


def trial_of(key: str, model: Model) -> View | None:
    """A visitor with a pattern: with as few picks as put it in their profile, if any do."""
    features = features_named(key, model)
    if features is None:
        return None
    picks = model.data.items.each(_unlike_items(features, model))
    views = [
        View(item=list(picks[:count]), pattern=key)
        for count in range(_LEAST_PICKS, max(len(picks), _LEAST_PICKS) + 1)
    ]
    if model.scorer.has_profiles:
        for view in views:
            if key in map(key_of, model.profile(visitor_of(model, view))):
                return view
    return views[0]


def _unlike_items(features: Int32, model: Model) -> Int32:
    """Well-known items that have these features, and as little else in common as can be."""
    catalogue = model.scorer.catalogue
    known = recommender_of(model).names.features
    pool = catalogue.most_chosen(known.matching(features), _POOL).tolist()
    picks: list[int] = []
    times_picked = np.zeros(len(known))

    def overlap(item: int) -> float:
        own = known.by_item.row(item)
        return float(times_picked[own] @ catalogue.rarities[own])

    while pool and len(picks) < _MOST_PICKS:
        picks.append(min(pool, key=overlap))
        pool.remove(picks[-1])
        times_picked[known.by_item.row(picks[-1])] += 1
    return np.array(picks, np.int32)
