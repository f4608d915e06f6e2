"""The terms of the score of `taste`, a file for each. `models.taste.term` says how to write one.

item_prior          how many users an item has
trend               how many it has had of late, against its usual
latest_orders       without dates, how many have it in their latest order
feature_match       the features that an item shares with the history
item_embeddings     learned vectors of the past items and the item
cooccurrence        how often the item came with or after each past item
item_regression     a sparse regression of the item on the past items
repeats             how often and how regularly the user has had the item
cold_start          what the features of an item with no events predict
demographic_prior   for someone with no history, what users with the same facts choose
"""

from typing import Any

from kgmotif.models.taste.term import Term
from kgmotif.models.taste.terms import (
    cold_start,
    cooccurrence,
    demographic_prior,
    feature_match,
    item_embeddings,
    item_prior,
    item_regression,
    latest_orders,
    repeats,
    trend,
)

TERMS: list[type[Term[Any]]] = [
    item_prior.ItemPrior,
    trend.Trend,
    latest_orders.LatestOrders,
    feature_match.FeatureMatch,
    item_embeddings.ItemEmbeddings,
    cooccurrence.Cooccurrence,
    item_regression.ItemRegression,
    repeats.Repeats,
    cold_start.ColdStartItems,
    demographic_prior.DemographicPrior,
]
"""The terms of a new model, in the order in which they are fitted and added.

A term may use one that is listed before it, by `TermContext.term`.
"""
