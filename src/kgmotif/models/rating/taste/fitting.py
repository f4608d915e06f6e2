"""Fitting `taste-rating`: choose the regularisation on held-back ratings, then fit on all."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Float64, Int32, Int64, Ragged
from kgmotif.compiled import in_threads, one_blas_thread, slices
from kgmotif.data.dataset import Dataset
from kgmotif.data.interactions import Interactions
from kgmotif.features.matrix import ItemFeatures
from kgmotif.models.rating.scale import Scale
from kgmotif.models.rating.taste.factors import Factorisation, Factors, refine
from kgmotif.models.rating.taste.levels import USUAL_WEIGHTS, fit_level_weights
from kgmotif.models.rating.taste.offsets import Observed, Offsets, fact_variances, fit_offsets
from kgmotif.models.rating.taste.personal import Shared
from kgmotif.models.rating.taste.predictor import Predictor, Standard
from kgmotif.models.storage import State

_HELD_BACK_SHARE, _MOST_HELD_BACK = 0.1, 12_000
# Fewer held-back ratings than this cannot tell one setting from another.
_LEAST_TO_TUNE = 200
_STEP, _MOST_STEPS = 2.5, 5
_FIRST_SWEEPS, _LATER_SWEEPS = 30, 10


class Ridges(NamedTuple):
    """The first two are for what all users share; the others for one user's own offsets."""

    item: float = 12.0
    fact: float = 8.0
    own_fact: float = 2.0
    own_factor: float = 1.0
    own_level: float = 2.0


def shared_of(facts: ItemFeatures, parameters: State) -> Shared:
    """Items that are newer than the parameters get factors of 0."""
    ridges, offsets = Ridges(**parameters["ridges"]), Offsets(**parameters["offsets"])
    new_rows = (0, facts.by_item.n_rows - len(offsets.own)), (0, 0)
    return Shared(
        by_item=facts.by_item,
        item_offsets=offsets.of_items(facts.by_item),
        factors=Factors(*(np.pad(part, new_rows) for part in Factors(**parameters["factors"]))),
        user_variance=1 / ridges.own_level,
        fact_variances=parameters["fact_variances"] / ridges.own_fact,
        factor_ridge=parameters["noise"] * ridges.own_factor,
    )


def fit_taste_rating(
    data: Dataset, rated: Interactions, scale: Scale, width: int, seed: int
) -> State:
    # BLAS gains nothing on these small products, and its threads would crowd ours.
    with one_blas_thread():
        return _Fitting(data, rated, scale, width, np.random.default_rng(seed)).run()


class _Fitting:
    def __init__(
        self,
        data: Dataset,
        rated: Interactions,
        scale: Scale,
        width: int,
        random: np.random.Generator,
    ) -> None:
        # Shuffled, so that neither the held-back ratings nor any sum depends on the rows' order.
        self.rated, self.scale = rated.shuffled(random), scale
        self.standard = Standard.of(self.rated.ratings)
        every_fact = ItemFeatures.of(data)
        self.facts = ItemFeatures.of(data, every_fact.keys[every_fact.by_feature.lengths >= 2])
        counts = np.bincount(rated.histories.values, minlength=len(data.items)).astype(np.float64)
        self.variances = fact_variances(self.facts, counts)
        is_held = _held_back(self.rated.histories, random)
        self.earlier, self.held = self.rated.keep(~is_held), self.rated.keep(is_held)
        self.state = Factorisation.start(rated.n_histories, len(data.items), width, random)

    def run(self) -> State:
        ridges, level_weights = Ridges(), USUAL_WEIGHTS
        can_tune = len(self.held.ratings) >= _LEAST_TO_TUNE
        if can_tune:
            ridges = _descend(ridges, ("item", "fact"), self._error_of_offsets)
        parameters = self._learn(self.earlier, ridges, _FIRST_SWEEPS)
        if can_tune:
            ridges = _descend(
                ridges,
                ("own_fact", "own_factor"),
                lambda trial: self._error(self._predictor(parameters, trial)),
            )
            level_weights = self._level_weights(self._predictor(parameters, ridges))
        return self._learn(self.rated, ridges, _LATER_SWEEPS) | {"level_weights": level_weights}

    def _observed(self, rated: Interactions) -> Observed:
        return Observed(
            rated.histories.row_indices, rated.histories.values, self.standard.values(rated.ratings)
        )

    def _offsets(self, observed: Observed, ridges: Ridges) -> Offsets:
        return fit_offsets(
            observed, self.rated.n_histories, self.facts, self.variances, ridges.item, ridges.fact
        )

    def _residuals(self, observed: Observed, offsets: Offsets) -> Float64:
        of_items = offsets.of_items(self.facts.by_item)
        return observed.values - offsets.users[observed.users] - of_items[observed.items]

    def _error_of_offsets(self, ridges: Ridges) -> float:
        offsets = self._offsets(self._observed(self.earlier), ridges)
        return float((self._residuals(self._observed(self.held), offsets) ** 2).mean())

    def _learn(self, rated: Interactions, ridges: Ridges, sweeps: int) -> State:
        observed = self._observed(rated)
        offsets = self._offsets(observed, ridges)
        residuals = observed._replace(values=self._residuals(observed, offsets))
        self.state = refine(self.state, residuals, sweeps)
        return {
            "fact_keys": self.facts.keys,
            "fact_variances": self.variances,
            "standard": self.standard._asdict(),
            "ridges": ridges._asdict(),
            "offsets": offsets._replace(users=np.empty(0))._asdict(),
            "factors": self.state.items._asdict(),
            "noise": self.state.noise,
        }

    def _predictor(self, parameters: State, ridges: Ridges) -> Predictor:
        shared = shared_of(self.facts, parameters | {"ridges": ridges._asdict()})
        return Predictor(shared, self.scale, self.standard, self.earlier)

    def _for_held(self, predict: Callable[[Interactions, Int32], Float64]) -> Float64:
        """`predict` gets a user's earlier ratings and held-back items, and gives a row an item."""
        users = np.flatnonzero(self.held.histories.lengths)

        def predict_part(part: slice) -> list[Float64]:
            return [predict(self.earlier.one(u), self.held.histories.row(u)) for u in users[part]]

        parts = in_threads(predict_part, slices(len(users), 64), "Choosing regularisation")
        return np.concatenate([each for part in parts for each in part])

    def _error(self, predictor: Predictor) -> float:
        sums = self._for_held(lambda past, items: predictor.sums(predictor.personal(past), items))
        return float(((predictor.bent(sums) - self.held.ratings) ** 2).mean())

    def _level_weights(self, predictor: Predictor) -> Float64:
        def terms(past: Interactions, items: Int32) -> Float64:
            personal = predictor.personal(past)
            return predictor.level_terms(past, personal, items, predictor.expected(personal, items))

        return fit_level_weights(self._for_held(terms), self.scale.nearest(self.held.ratings))


def _held_back(rows: Ragged, random: np.random.Generator) -> Bool:
    """The first tenth of some users' ratings, which are in random order."""
    taken: Int64 = (rows.lengths * _HELD_BACK_SHARE + random.random(rows.n_rows)).astype(np.int64)
    taken = np.minimum(taken, np.maximum(rows.lengths - 1, 0))
    order = random.permutation(rows.n_rows)
    taken[order[np.cumsum(taken[order]) - taken[order] > _MOST_HELD_BACK]] = 0
    return np.asarray(np.arange(len(rows.values)) < (rows.offsets[:-1] + taken)[rows.row_indices])


def _descend(ridges: Ridges, names: tuple[str, ...], error_of: Callable[[Ridges], float]) -> Ridges:
    """Move each named ridge up, or else down, while the error falls by enough to matter."""
    least = error_of(ridges)
    for name in names:
        for factor in (_STEP, 1 / _STEP):
            start = ridges
            for _ in range(_MOST_STEPS):
                trial = ridges._replace(**{name: getattr(ridges, name) * factor})
                if (error := error_of(trial)) > least * (1 - 1e-4):
                    break
                ridges, least = trial, error
            if ridges != start:
                break
    return ridges
