"""The two regressions behind `ColdStartItems`: the size of an item's audience, and its mean taste.

SciPy is imported late in this file, as only fitting needs it and it is slow to load.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from kgmotif.arrays import Bool, Float32, Float64, Int32, Int64
from kgmotif.data.interactions import Interactions
from kgmotif.features.matrix import ItemFeatures
from kgmotif.models.storage import State
from kgmotif.models.taste.network.pooling import pool
from kgmotif.models.taste.network.products import embed
from kgmotif.models.taste.term import Stage, TermContext
from kgmotif.models.taste.weighting import EventWeighting, liked_weights

_NO_DECAY = np.ones(1)


@dataclass(frozen=True)
class AudienceRegressionConfig:
    """The constants of the two regressions.

    Attributes:
        rank: The number of directions in which tastes are measured.
        taste_penalty: The ridge penalty of the regression of tastes.
        shrinkage: An item with this many users is half trusted in that regression.
        least_relation_weight: Added to the weight of each feature's relation there.
        size_penalty: The ridge penalty of the regression of sizes.
        most_relations: That regression also counts an item's features, for this many relations.
        count_scale: The standard deviation that those counts are scaled to.
    """

    rank: int = 32
    taste_penalty: float = 1.0
    shrinkage: float = 60.0
    least_relation_weight: float = 1.0
    size_penalty: float = 30.0
    most_relations: int = 64
    count_scale: float = 1.0


def taste_weights(events: Interactions, weighting: EventWeighting) -> Float64:
    """A column of weights that give the mean of each history's liked items."""
    offsets = events.histories.offsets
    each_alone = np.arange(len(events) + 1)
    return weighting.by_position(offsets, each_alone, liked_weights(events), _NO_DECAY, 1.0)


def mean_tastes(events: Interactions, weighting: EventWeighting, vectors: Float32) -> Float64:
    """For each history, the mean of its liked items' vectors."""
    no_mixing = np.ones((1, vectors.shape[1]))
    return pool(events.histories, taste_weights(events, weighting), vectors, no_mixing)


def log_audience_sizes(state: State, context: TermContext, items: Int32) -> Float64:
    """What the regression of sizes predicts for these items."""
    counts = _feature_counts(context.catalogue.features_of(items), state["relations"])
    own = context.features.by_item.take(items)
    sizes = counts @ state["size_by_relation"]
    sizes += np.bincount(own.row_indices, state["size_by_fact"][own.values], len(items))
    return np.asarray(np.minimum(sizes + state["least_size"], state["largest_size"]))


def fit_audiences(
    config: AudienceRegressionConfig, context: TermContext, stage: Stage, inputs: Float32
) -> State:
    """Fit both regressions on the items that have events. `inputs` are their input vectors."""
    features = context.features
    events = stage.sample.chosen()
    histories = events.histories
    # Someone who chooses everything says less about each choice.
    per_choice = 1 / np.sqrt(histories.lengths[histories.row_indices])
    choices = histories.to_scipy(per_choice, len(context.catalogue))
    sizes = choices.sum(axis=0)
    is_old = sizes > 0

    by_item = features.by_item
    n_holders = np.bincount(by_item.values[is_old[by_item.row_indices]], minlength=len(features))
    shared = np.flatnonzero(n_holders >= 2)
    rarities = np.sqrt(np.log1p(is_old.sum() / n_holders[shared]))
    rarities *= stage.relation_weights[features.relations[shared]] + config.least_relation_weight
    design = features.weighted(rarities, columns=shared, unit_length=True)

    centre = np.einsum("i,ij", sizes / sizes.sum(), inputs).astype(np.float32)
    users = mean_tastes(events, context.weighting, inputs - centre)
    axes = _whitening(users, config.rank)
    audiences = (choices.T @ (users @ axes))[is_old] / sizes[is_old, None]
    counts = events.item_counts()[is_old]
    trust = counts / (counts + config.shrinkage)
    of_old = design.rows.to_scipy(design.weights, len(shared))[is_old]
    by_feature = _ridge(of_old, audiences, trust, config.taste_penalty)

    described = np.flatnonzero(is_old & (design.rows.lengths > 0)).astype(np.int32)
    narrowness = (embed(by_feature, design, described) ** 2).sum(axis=1)
    return _fit_sizes(config, features, is_old, sizes[is_old]) | {
        "shared": shared,
        "rarities": rarities,
        "by_fact": by_feature,
        "centre": centre,
        "axes": axes,
        "usual_narrowness": float(np.median(narrowness)) if len(described) else 0.0,
    }


def _whitening(users: Float64, rank: int) -> Float32:
    """The main directions in which users differ, the weaker ones damped."""
    spreads, axes = np.linalg.eigh(users.T @ users / len(users))
    spreads = np.maximum(spreads[-rank:], 1e-12)
    # A few users cannot show that many directions, and would make each look decisive.
    damping = np.median(spreads) + spreads.mean() * (rank / len(users)) ** 2
    return np.asarray(axes[:, -rank:] / np.sqrt(spreads + damping), np.float32)


def _feature_counts(features: ItemFeatures, relations: Int64) -> Float64:
    """The log of how many features of each relation the items have. Much is known of a hit."""
    own = features.by_item
    held = features.relations[own.values]
    is_known = np.isin(held, relations)
    counts = np.zeros((own.n_rows, len(relations)))
    np.add.at(counts, (own.row_indices[is_known], np.searchsorted(relations, held[is_known])), 1)
    return np.log1p(counts)


def _fit_sizes(
    config: AudienceRegressionConfig, features: ItemFeatures, is_old: Bool, sizes: Float64
) -> State:
    """A Poisson regression of the old items' sizes on their features, and on their numbers."""
    from scipy.optimize import minimize
    from scipy.sparse import hstack

    old = np.flatnonzero(is_old).astype(np.int32)
    commonest = np.argsort(-np.bincount(features.relations), stable=True)
    relations = np.sort(commonest[: config.most_relations])
    counts = _feature_counts(features.select(old), relations)
    means = counts.mean(axis=0)
    scales = config.count_scale / (counts.std(axis=0) + 0.05)
    own = features.by_item.take(old)
    indicators = own.to_scipy(np.ones(len(own.values)), len(features))
    design = hstack([indicators, (counts - means) * scales], "csr")
    wanted = sizes / sizes.mean()

    def loss_and_gradient(weights: Float64) -> tuple[float, Float64]:
        slopes = weights[1:]
        logs = np.minimum(design @ slopes + weights[0], 50)
        errors = np.exp(logs) - wanted
        loss = (np.exp(logs) - wanted * logs).sum() + config.size_penalty * slopes @ slopes / 2
        return loss, np.append(errors.sum(), errors @ design + config.size_penalty * slopes)

    start = np.zeros(1 + design.shape[1])
    options = {"maxiter": 60}
    best = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=options).x  # type: ignore[call-overload]
    by_relation = best[1 + len(features) :] * scales
    return {
        "size_by_fact": best[1 : 1 + len(features)].astype(np.float32),
        "relations": relations,
        "size_by_relation": by_relation,
        "least_size": best[0] - means @ by_relation,
        "largest_size": np.log(wanted.max()),
    }


def _ridge(design: Any, wanted: Float64, trust: Float64, penalty: float) -> Float32:
    """A weighted ridge regression of each column of `wanted`, by conjugate gradients."""
    from scipy.sparse.linalg import LinearOperator, cg

    shape = (design.shape[1], wanted.shape[1])
    # Single precision, as there may be millions of features and the solver keeps several copies.
    weighted = (design.T * trust.astype(np.float32)).tocsr()

    def product(flat: Float32) -> Float32:
        squared: Float32 = weighted @ (design @ flat.reshape(shape))
        return squared.ravel() + np.float32(penalty) * flat

    size = shape[0] * shape[1]
    normal = LinearOperator((size, size), product, dtype=np.float32)
    best, _ = cg(normal, np.ravel(weighted @ wanted.astype(np.float32)), rtol=1e-3, maxiter=40)
    return np.asarray(best.reshape(shape), np.float32)
