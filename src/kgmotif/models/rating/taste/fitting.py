"""Fitting `taste-rating`: choose the regularisation on held-out ratings, then fit on all."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Float64, Int32, Int64, Ragged
from kgmotif.compiled import in_threads, one_blas_thread, slices
from kgmotif.data.interactions import Interactions
from kgmotif.features.catalogue import Catalogue
from kgmotif.features.matrix import ItemFeatures
from kgmotif.models.rating.scale import Scale
from kgmotif.models.rating.taste.config import TasteRatingConfig, ValidationConfig
from kgmotif.models.rating.taste.factors import Factorisation, Factors, refine
from kgmotif.models.rating.taste.levels import PRIOR_WEIGHTS, fit_level_weights
from kgmotif.models.rating.taste.offsets import Observations, Offsets, fact_variances, fit_offsets
from kgmotif.models.rating.taste.predictor import Predictor, Standardiser
from kgmotif.models.rating.taste.user_effects import GlobalEffects
from kgmotif.models.storage import State, config_to_state

_USERS_A_PART = 64


class Ridges(NamedTuple):
    """The ridge (L2) penalties, with the values where their search starts.

    Attributes:
        item: On the offset of each item.
        fact: On the offset of each fact, which all users share.
        user_fact: On one user's own offset for each fact.
        user_factor: On one user's factors.
        user_offset: On one user's usual level.
    """

    item: float = 12.0
    fact: float = 8.0
    user_fact: float = 2.0
    user_factor: float = 1.0
    user_offset: float = 2.0


def global_effects_of(facts: ItemFeatures, parameters: State) -> GlobalEffects:
    """The stored parameters as kernels take them. Items that are newer get factors of 0."""
    ridges = Ridges(**parameters["ridges"])
    offsets = Offsets(**parameters["offsets"])
    factors = Factors(**parameters["factors"])
    n_new_items = facts.by_item.n_rows - len(offsets.items)
    new_rows = ((0, n_new_items), (0, 0))
    return GlobalEffects(
        by_item=facts.by_item,
        item_offsets=offsets.item_totals(facts.by_item),
        factors=Factors(np.pad(factors.means, new_rows), np.pad(factors.variances, new_rows)),
        user_variance=1 / ridges.user_offset,
        fact_variances=parameters["fact_variances"] / ridges.user_fact,
        factor_ridge=parameters["noise"] * ridges.user_factor,
    )


def fit_taste_rating(
    config: TasteRatingConfig,
    catalogue: Catalogue,
    rated: Interactions,
    scale: Scale,
    width: int,
    seed: int,
) -> State:
    """The model's parameters, with its config. `rated` is the events that have ratings."""
    # BLAS gains nothing on these small products, and its threads would crowd ours.
    with one_blas_thread():
        return _Fitting(config, catalogue, rated, scale, width, np.random.default_rng(seed)).run()


class _Fitting:
    """One fit. The factors carry on from the first stage to the second."""

    def __init__(
        self,
        config: TasteRatingConfig,
        catalogue: Catalogue,
        rated: Interactions,
        scale: Scale,
        width: int,
        random: np.random.Generator,
    ) -> None:
        self.config = config
        self.scale = scale
        # Shuffled, so that neither the held-out ratings nor any sum depends on the rows' order.
        self.rated = rated.shuffled(random)
        self.standardiser = Standardiser.of(self.rated.ratings)
        every_fact = catalogue.features
        self.facts = catalogue.features_with(every_fact.keys[every_fact.by_feature.lengths >= 2])
        n_items = len(catalogue)
        counts = np.bincount(rated.histories.values, minlength=n_items).astype(np.float64)
        self.variances = fact_variances(self.facts, counts)
        is_held_out = _held_out(config.validation, self.rated.histories, random)
        self.training = self.rated.keep(~is_held_out)
        self.held_out = self.rated.keep(is_held_out)
        self.factorisation = Factorisation.start(
            config.factors, rated.n_histories, n_items, width, random
        )

    def run(self) -> State:
        validation = self.config.validation
        can_tune = len(self.held_out.ratings) >= validation.least_ratings
        ridges = Ridges()
        level_weights = PRIOR_WEIGHTS
        if can_tune:
            ridges = _search(validation, ridges, ("item", "fact"), self._error_of_offsets)
        first = self._learn(self.training, ridges, self.config.factors.first_sweeps)

        def error_of(trial: Ridges) -> float:
            return self._error(self._predictor(first, trial))

        if can_tune:
            ridges = _search(validation, ridges, ("user_fact", "user_factor"), error_of)
            level_weights = self._level_weights(self._predictor(first, ridges))
        final = self._learn(self.rated, ridges, self.config.factors.later_sweeps)
        return final | {"level_weights": level_weights, "config": config_to_state(self.config)}

    def _observations(self, rated: Interactions) -> Observations:
        values = self.standardiser.scaled(rated.ratings)
        return Observations(rated.histories.row_indices, rated.histories.values, values)

    def _offsets(self, observed: Observations, ridges: Ridges) -> Offsets:
        return fit_offsets(
            self.config.offsets,
            observed,
            n_users=self.rated.n_histories,
            facts=self.facts,
            variances=self.variances,
            item_ridge=ridges.item,
            fact_ridge=ridges.fact,
        )

    def _residuals(self, observed: Observations, offsets: Offsets) -> Float64:
        item_totals = offsets.item_totals(self.facts.by_item)
        return observed.values - offsets.users[observed.users] - item_totals[observed.items]

    def _error_of_offsets(self, ridges: Ridges) -> float:
        """The mean squared error on the held-out ratings, of the shared offsets alone."""
        offsets = self._offsets(self._observations(self.training), ridges)
        residuals = self._residuals(self._observations(self.held_out), offsets)
        return float((residuals**2).mean())

    def _learn(self, rated: Interactions, ridges: Ridges, sweeps: int) -> State:
        """Fit the offsets, and then the factors to what those leave."""
        observed = self._observations(rated)
        offsets = self._offsets(observed, ridges)
        residuals = observed._replace(values=self._residuals(observed, offsets))
        self.factorisation = refine(self.config.factors, self.factorisation, residuals, sweeps)
        return {
            "fact_keys": self.facts.keys,
            "fact_variances": self.variances,
            "standardiser": self.standardiser._asdict(),
            "ridges": ridges._asdict(),
            "offsets": offsets._replace(users=np.empty(0))._asdict(),
            "factors": self.factorisation.items._asdict(),
            "noise": self.factorisation.noise,
        }

    def _predictor(self, parameters: State, ridges: Ridges) -> Predictor:
        effects = global_effects_of(self.facts, parameters | {"ridges": ridges._asdict()})
        return Predictor(self.config, effects, self.scale, self.standardiser, self.training)

    def _for_held_out(self, predict: Callable[[Interactions, Int32], Float64]) -> Float64:
        """A row for each held-out rating. `predict` gets a user's other ratings and those items."""
        items = self.held_out.histories
        users = np.flatnonzero(items.lengths)

        def predict_part(part: slice) -> list[Float64]:
            return [predict(self.training.one(user), items.row(user)) for user in users[part]]

        parts = in_threads(
            predict_part, slices(len(users), _USERS_A_PART), "Choosing regularisation"
        )
        return np.concatenate([rows for part in parts for rows in part])

    def _error(self, predictor: Predictor) -> float:
        """The mean squared error on the held-out ratings, of the whole model."""

        def sums_of(past: Interactions, items: Int32) -> Float64:
            return predictor.sums(predictor.user_effects(past), items)

        expected = predictor.soft_clipped(self._for_held_out(sums_of))
        return float(((expected - self.held_out.ratings) ** 2).mean())

    def _level_weights(self, predictor: Predictor) -> Float64:
        def features_of(past: Interactions, items: Int32) -> Float64:
            user = predictor.user_effects(past)
            return predictor.level_features(past, user, items, predictor.expected(user, items))

        actual = self.scale.nearest(self.held_out.ratings)
        return fit_level_weights(self.config.levels, self._for_held_out(features_of), actual)


def _held_out(config: ValidationConfig, rows: Ragged, random: np.random.Generator) -> Bool:
    """Which ratings are held out: the first few of some users' rows, which are in random order."""
    # Rounded at random, so that short histories give their share too.
    sizes: Int64 = (rows.lengths * config.share + random.random(rows.n_rows)).astype(np.int64)
    sizes = np.minimum(sizes, np.maximum(rows.lengths - 1, 0))
    order = random.permutation(rows.n_rows)
    taken_before = np.cumsum(sizes[order]) - sizes[order]
    sizes[order[taken_before > config.most_ratings]] = 0
    ends = rows.offsets[:-1] + sizes
    return np.asarray(np.arange(len(rows.values)) < ends[rows.row_indices])


def _search(
    config: ValidationConfig,
    ridges: Ridges,
    names: tuple[str, ...],
    error_of: Callable[[Ridges], float],
) -> Ridges:
    """Coordinate search: move each named penalty up, or else down, while the error falls."""
    least_error = error_of(ridges)
    for name in names:
        for factor in (config.step_factor, 1 / config.step_factor):
            start = ridges
            for _ in range(config.most_steps):
                trial = ridges._replace(**{name: getattr(ridges, name) * factor})
                error = error_of(trial)
                if error > least_error * (1 - config.least_gain):
                    break
                ridges = trial
                least_error = error
            if ridges != start:
                break
    return ridges
