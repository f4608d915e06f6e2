"""The two regressions behind `newcomers`: how large an item's audience is, and its mean taste."""

from typing import Any

import numpy as np

from kgmotif.arrays import Bool, Float32, Float64, Rows
from kgmotif.models.storage import State
from kgmotif.models.taste.embedding import Features, compose
from kgmotif.models.taste.newcomers import mean_tastes, richness_of
from kgmotif.models.taste.past import Past
from kgmotif.profiles.facts import ItemFacts

_RANK = 32
_SIZE_PENALTY, _TASTE_PENALTY = 3.0, 1.0
# An item with this many users is half trusted in the ridge regression.
_DOUBT = 20
_SCALE_OF_COUNTS = 0.3


def fit_newcomers(past: Past, facts: ItemFacts, salience: Float64, inputs: Float32) -> State:
    """`salience` is by relation."""
    rows, n_items = past.items, facts.by_item.n_rows
    # Someone who chooses everything says less about each choice.
    events = _matrix(rows, 1 / np.sqrt(rows.lengths[rows.owners]), n_items)
    sizes = events.sum(axis=0)
    is_old = sizes > 0
    n_holders = np.bincount(
        facts.by_item.values[is_old[facts.by_item.owners]], minlength=len(facts)
    )
    shared = np.flatnonzero(n_holders >= 2)
    rarities = np.sqrt(np.log1p(is_old.sum() / n_holders[shared]))
    rarities *= salience[facts.relations[shared]] + 0.3

    centre = np.einsum("i,ij", sizes / sizes.sum(), inputs).astype(np.float32)
    users = mean_tastes(past, inputs - centre)
    axes = _whitening(users)
    audiences = (events.T @ (users @ axes))[is_old] / sizes[is_old, None]
    features = Features.of(facts, np.empty(0, np.int64), shared, rarities)
    counts = np.bincount(rows.values)[np.flatnonzero(is_old)]
    by_fact = _ridge(_matrix(*features, len(shared))[is_old], audiences, counts / (counts + _DOUBT))
    described = np.flatnonzero(is_old & (features.rows.lengths > 0)).astype(np.int32)
    narrowness = (compose(by_fact, features, described) ** 2).sum(axis=1)
    return _fit_sizes(facts, is_old, sizes[is_old]) | {
        "shared": shared,
        "rarities": rarities,
        "by_fact": by_fact,
        "centre": centre,
        "axes": axes,
        "usual_narrowness": float(np.median(narrowness)) if len(described) else 0.0,
    }


def _whitening(users: Float64) -> Float32:
    """The main directions in which users differ, the weaker ones damped."""
    spreads, axes = np.linalg.eigh(users.T @ users / len(users))
    spreads, axes = np.maximum(spreads[-_RANK:], 1e-12), axes[:, -_RANK:]
    # A few users cannot show that many directions, and would make each look decisive.
    damping = np.median(spreads) + spreads.mean() * (_RANK / len(users)) ** 2
    return np.asarray(axes / np.sqrt(spreads + damping), np.float32)


def _fit_sizes(facts: ItemFacts, is_old: Bool, sizes: Float64) -> State:
    from scipy.optimize import minimize
    from scipy.sparse import hstack

    old = np.flatnonzero(is_old).astype(np.int32)
    relations = np.sort(np.argsort(-np.bincount(facts.relations), stable=True)[:64])
    richness = richness_of(facts, old, relations)
    means, scales = richness.mean(axis=0), _SCALE_OF_COUNTS / (richness.std(axis=0) + 0.05)
    own = facts.by_item.take(old)
    design = hstack(
        [_matrix(own, np.ones(len(own.values)), len(facts)), (richness - means) * scales], "csr"
    )
    wanted = sizes / sizes.mean()

    def loss_and_gradient(weights: Float64) -> tuple[float, Float64]:
        logs, rest = np.minimum(design @ weights[1:] + weights[0], 50), weights[1:]
        errors = np.exp(logs) - wanted
        loss = (np.exp(logs) - wanted * logs).sum() + _SIZE_PENALTY * rest @ rest / 2
        return loss, np.append(errors.sum(), errors @ design + _SIZE_PENALTY * rest)

    start, options = np.zeros(1 + design.shape[1]), {"maxiter": 60}
    best = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=options).x  # type: ignore[call-overload]
    by_relation = best[1 + len(facts) :] * scales
    return {
        "size_by_fact": best[1 : 1 + len(facts)].astype(np.float32),
        "relations": relations,
        "size_by_relation": by_relation,
        "least_size": best[0] - means @ by_relation,
        "largest_size": np.log(wanted.max()),
    }


def _ridge(design: Any, wanted: Float64, trust: Float64) -> Float32:
    from scipy.sparse.linalg import LinearOperator, cg

    shape = (design.shape[1], wanted.shape[1])
    # Single precision, as there may be millions of facts and the solver keeps several copies.
    weighted = (design.T * trust.astype(np.float32)).tocsr()

    def product(flat: Float32) -> Float32:
        squared: Float32 = weighted @ (design @ flat.reshape(shape))
        return squared.ravel() + np.float32(_TASTE_PENALTY) * flat

    size = shape[0] * shape[1]
    normal = LinearOperator((size, size), product, dtype=np.float32)
    best, _ = cg(normal, np.ravel(weighted @ wanted.astype(np.float32)), rtol=1e-3, maxiter=40)
    return np.asarray(best.reshape(shape), np.float32)


def _matrix(rows: Rows, weights: Float32 | Float64, n_columns: int) -> Any:
    # SciPy is imported late in this file, as only fitting needs it and it is slow to load.
    from scipy.sparse import csr_array

    return csr_array((weights, rows.values, rows.offsets), (rows.n_rows, n_columns), copy=True)
