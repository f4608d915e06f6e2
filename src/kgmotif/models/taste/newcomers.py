"""Items with no events, scored by what their facts predict of their audience.

A Poisson regression predicts how many people will choose such an item. A ridge regression predicts
the mean taste of those people. If tastes are spread normally about that mean, the log odds that a
user is among them are linear in the user's taste, and so a sum over their past items.
"""

from dataclasses import dataclass

import numpy as np

from kgmotif.arrays import Float32, Float64, Int32, Int64
from kgmotif.compiled import one_blas_thread
from kgmotif.models.storage import State
from kgmotif.models.taste.embedding import Features, compose
from kgmotif.models.taste.past import Past
from kgmotif.models.taste.pooling import pool
from kgmotif.profiles.facts import ItemFacts

# A normal spread would give 1 and 0.5, but facts overrate the audience of a narrow taste.
_FIT, _NARROWNESS = 1.15, 1.4
# The highest of many estimates are too high, and only the highest make a list.
_CAUTION = 0.65
_EVERYTHING = np.ones(1)


@dataclass(frozen=True, eq=False)
class Newcomers:
    """`tastes` has a row for each item of the catalogue, and the others one for each of `items`."""

    items: Int32
    priors: Float64
    audiences: Float64
    tastes: Float32

    @classmethod
    def of(
        cls, items: Int32, facts: ItemFacts, every_fact: ItemFacts, inputs: Float32, state: State
    ) -> "Newcomers":
        """`facts` are those that `fit_newcomers` saw; `every_fact` includes later ones."""
        features = Features.of(facts, np.empty(0, np.int64), state["shared"], state["rarities"])
        audiences = compose(state["by_fact"], features, items).astype(np.float64)
        own = facts.by_item.take(items)
        sizes = richness_of(every_fact, items, state["relations"]) @ state["size_by_relation"]
        sizes += np.bincount(own.owners, state["size_by_fact"][own.values], len(items))
        sizes = np.minimum(sizes + state["least_size"], state["largest_size"])
        # To know nothing of an item's audience is not to know that it is broad.
        is_unknown = features.rows.lengths[items] == 0
        narrowness = np.where(is_unknown, state["usual_narrowness"], (audiences**2).sum(axis=1))
        priors = sizes - _NARROWNESS * narrowness
        # In single precision, the number of threads would show in the scores' eighth digit.
        with one_blas_thread():
            tastes = inputs @ state["axes"] - state["centre"] @ state["axes"]
        return cls(items, _CAUTION * priors, _CAUTION * _FIT * audiences, tastes)

    def affinities(self, past: Past) -> Float64:
        """For each history and each of `items`."""
        return mean_tastes(past, self.tastes) @ self.audiences.T

    def by_past_item(self, past: Past, items: Int32) -> Float64:
        """For one history: what each past item (column) adds to the scores of some of `items`."""
        shares = past.liked().weights(_EVERYTHING, 1.0) * self.tastes[past.items.values]
        return np.asarray(self.audiences[np.searchsorted(self.items, items)] @ shares.T)


def mean_tastes(past: Past, tastes: Float32) -> Float64:
    return pool(
        past.items, past.liked().weights(_EVERYTHING, 1.0), tastes, np.ones((1, tastes.shape[1]))
    )


def richness_of(facts: ItemFacts, items: Int32, relations: Int64) -> Float64:
    """How many facts of each relation the items have. Much is known of what is popular."""
    own = facts.by_item.take(items)
    held = facts.relations[own.values]
    is_known, counts = np.isin(held, relations), np.zeros((len(items), len(relations)))
    np.add.at(counts, (own.owners[is_known], np.searchsorted(relations, held[is_known])), 1)
    return np.log1p(counts)
