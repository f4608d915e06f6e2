"""The terms of the score of `taste`, a file for each. `models.taste.term` says how to write one.

item_embeddings     a past item's input vector times the item's output vector
cooccurrence        items that people choose together
content_similarity  rare features that an item shares with past items
item_prior          how often an item is chosen
pattern_weights     the user's patterns that an item matches
cold_start          items with no events, by their features
demographic_prior   users with no history, by what those who share their facts choose
"""

from typing import Any

from kgmotif.models.taste.term import Term
from kgmotif.models.taste.terms import (
    cold_start,
    content_similarity,
    cooccurrence,
    demographic_prior,
    item_embeddings,
    item_prior,
    pattern_weights,
)

TERMS: list[type[Term[Any]]] = [
    item_embeddings.ItemEmbeddings,
    cooccurrence.Cooccurrence,
    content_similarity.ContentSimilarity,
    item_prior.ItemPrior,
    pattern_weights.PatternWeights,
    cold_start.ColdStartItems,
    demographic_prior.DemographicPrior,
]
"""The terms of a new model, in the order in which they are fitted and added."""
