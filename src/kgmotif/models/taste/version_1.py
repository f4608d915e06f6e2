"""Maps the parameters of a version 1 `taste` model to today's terms, as its file is opened.

The vectors, the counted pairs and the regressions for new items stay as they are. The items' biases
move into the vectors, and the weights of features follow from the rare facts and the patterns of
version 1. So most of each list for "next" stays. The weights for "later" are fixed.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from kgmotif.arrays import Float32, Float64, Ragged
from kgmotif.data.dataset import Dataset
from kgmotif.data.interactions import Interactions
from kgmotif.features.matrix import ItemFeatures
from kgmotif.features.timeline import Timeline
from kgmotif.models.storage import State
from kgmotif.models.taste.config import TasteConfig
from kgmotif.models.taste.network.architecture import NetworkConfig, embedding_rows
from kgmotif.models.taste.network.config import TrainingConfig
from kgmotif.models.taste.network.products import embed
from kgmotif.models.taste.sparse_sums import summed_rows
from kgmotif.models.taste.term import Term
from kgmotif.models.taste.terms.cold_start import ColdStartConfig, ColdStartItems
from kgmotif.models.taste.terms.cooccurrence import Cooccurrence, CooccurrenceConfig
from kgmotif.models.taste.terms.demographic_prior import DemographicPrior, DemographicPriorConfig
from kgmotif.models.taste.terms.feature_match import FeatureMatch, FeatureMatchConfig
from kgmotif.models.taste.terms.item_embeddings import ItemEmbeddings, ItemEmbeddingsConfig
from kgmotif.models.taste.terms.item_prior import ItemPrior, ItemPriorConfig
from kgmotif.models.taste.terms.repeats import Repeats, RepeatsConfig
from kgmotif.models.taste.terms.trend import Trend, TrendConfig
from kgmotif.models.taste.traits import LogTraits, Occasion
from kgmotif.models.taste.weighting import WeightingConfig

# The constants that version 1 scored with, but did not store.
_DECAYS = (0.5, 0.85, 0.97, 0.998)
_BIAS_SCALE = 3.0
_RARE_ITEMS = 150
_RARE_DECAY = 0.6
# The patterns of this many users tell what each feature was worth.
_MOST_USERS = 2000
# The vectors tell what comes next, so they count for less in a coming visit.
_LATER_SHARE_OF_VECTORS = 0.3

# What version 1 did not have. They are no defaults, so that its files keep their scores.
_WEIGHTING = WeightingConfig(
    {"view": 0.25, "wish": 0.5, "cart": 0.65, "choice": 1.0, "like": 1.0, "purchase": 1.0},
    poor_share=0.35,
    worst_share=0.175,
    poor_weight=0.5,
    shrinkage=1.0,
    next_half_life=0.5,
    later_half_life=60.0,
    forgotten=1e-4,
)
_REPEATS = RepeatsConfig(
    half_lives=(1.0, 10.0, 30.0, 90.0),
    decays=(0.3, 0.7),
    chances_power=0.7,
    shrinkage=5.0,
    least_interval=0.1,
)
_LATER_PRIOR_WEIGHT = 0.7
_LATER_TREND_WEIGHTS = (0.05, 0.15, 0.2, 0.25, 0.25, 0.2, 0.1, 0.1)
# In the sequence of the signals of `Repeats`: those of orders, rates, days, and views or carts.
_REPEAT_WEIGHTS = (
    *(2.5, 0.4, 0.0, 0.8, 0.0, 0.0, 0.0, -0.4),
    *(0.3, 0.3, 0.5, 0.3, -0.1),
    *(0.0, 0.0, 0.3, 0.5),
    *(1.0, 2.0, 0.5, 1.0, 0.5),
)


def taste_parameters(old: State, settings: State, data: Dataset) -> State:
    """What `TasteScorer.learn` would give, from what it gave in version 1."""
    events = data.interactions
    is_timed = old["pattern_decay"] < 1
    traits = replace(LogTraits.of(events), is_timed=is_timed, has_baskets=False)
    features = ItemFeatures.of(data, old["fact_keys"])
    counts = events.item_counts()
    vectors, prior_weight = _with_biases_as_vectors(old, features, events, is_timed)
    config = _config(settings, traits, counts)
    states: State = {term.name: {} for term in config.terms} | {
        FeatureMatch.name: {"weights": _feature_weights(old, features, events, is_timed)},
        ItemEmbeddings.name: {"layout": old["features"], "parameters": vectors},
        Cooccurrence.name: {name: array for name, array in old["pairs"].items() if name != "decay"},
        ColdStartItems.name: _without_first_dimension(old["newcomers"]),
    }
    if traits.has_repeats:
        states[Repeats.name] = _repeats_without_evidence(traits)
    return {
        "config": config.to_state(),
        "fact_keys": old["fact_keys"],
        "timeline": Timeline.of(events).to_state() if traits.is_dated else None,
        "terms": states,
        "mixes": {
            occasion: {"weights": _weights(old, traits, occasion, prior_weight)}
            for occasion in traits.occasions
        },
    }


def _config(settings: State, traits: LogTraits, counts: Float64) -> TasteConfig:
    """Every constant that scoring reads is given. The others serve only a fit."""
    training = TrainingConfig.suited_to(counts, np.inf).with_given(settings)
    network = NetworkConfig(
        training,
        settings["width"],
        _DECAYS,
        match_decays=(_RARE_DECAY, 1.0, 1.0),
        scale_power=0.0,
    )
    terms: dict[type[Term[Any]], object] = {
        ItemPrior: ItemPriorConfig(),
        Trend: TrendConfig(smoothing=1.0) if traits.is_dated else None,
        FeatureMatch: FeatureMatchConfig(),
        ItemEmbeddings: ItemEmbeddingsConfig(new_item_weight=0.15),
        Cooccurrence: CooccurrenceConfig(decay=0.4, length_power=0.75),
        Repeats: _REPEATS if traits.has_repeats else None,
        ColdStartItems: ColdStartConfig(
            taste_weight=1.15, narrowness_weight=1.4, damping=0.65, half_known=4.0
        ),
        DemographicPrior: DemographicPriorConfig(shrinkage=20.0),
    }
    used = {term: config for term, config in terms.items() if config is not None}
    return TasteConfig(traits, _WEIGHTING, network, used)


def _weights(old: State, traits: LogTraits, occasion: Occasion, prior_weight: float) -> State:
    of_vectors = np.array([old["weights"]["vectors"], old["weights"]["trust"]])
    match_parts = np.arange(len(FeatureMatch.weight_priors(FeatureMatchConfig(), traits, occasion)))
    weights = {
        ColdStartItems.name: np.array([old["newcomer_level"], 0.0]),
        DemographicPrior.name: np.ones(1),
    }
    if traits.has_repeats:
        weights[Repeats.name] = np.array(_REPEAT_WEIGHTS)
    if occasion == "later":
        return weights | {
            ItemPrior.name: np.array([_LATER_PRIOR_WEIGHT]),
            Trend.name: np.array(_LATER_TREND_WEIGHTS),
            FeatureMatch.name: (match_parts == 1).astype(np.float64),
            ItemEmbeddings.name: _LATER_SHARE_OF_VECTORS * of_vectors,
        }
    return weights | {
        ItemPrior.name: np.array([prior_weight]),
        FeatureMatch.name: (match_parts < 2).astype(np.float64),
        ItemEmbeddings.name: of_vectors,
        Cooccurrence.name: np.array([old["weights"]["pairs"]]),
    }


def _repeats_without_evidence(traits: LogTraits) -> State:
    """What stands for `Repeats.fit`, since version 1 did not keep the times of repeats."""
    nothing = np.zeros(1, np.float32)
    return {
        "rate": 0.1,
        "log_times": nothing,
        "log_rates": nothing,
        "usual_interval": 30.0 if traits.is_dated else 3.0,
        "log_intervals": nothing,
    }


def _with_biases_as_vectors(
    old: State, features: ItemFeatures, events: Interactions, is_timed: bool
) -> tuple[State, float]:
    """The vectors, and the weight of the prior, which takes what a bias has in common with a count.

    The first dimension held the bias. Now every input is 1 there, which any history pools to about
    one constant, and the outputs hold the rest of the bias.
    """
    weights = old["weights"]
    own = old["features"]["own"]
    tables = {
        name: np.array(old["vectors"][name])
        for name in ("inputs", "outputs", "mixes", "down", "up")
    }
    rows = embedding_rows(features, **old["features"])
    first_column = np.ascontiguousarray(tables["outputs"][:, :1])
    biases = weights["bias"] * _BIAS_SCALE * embed(first_column, rows, own.astype(np.int32))[:, 0]
    counts = events.item_counts()[own]
    log_counts = np.log1p(counts)
    spread = log_counts - np.average(log_counts, weights=counts)
    slope = max(float((counts * spread) @ biases / ((counts * spread) @ spread + 1e-9)), 0.0)

    for name in ("inputs", "outputs", "mixes", "up"):
        tables[name][:, 0] = 0
    tables["down"][0] = 0
    tables["inputs"][: len(own), 0] = 1
    item_weights = weights["vectors"] + weights["trust"] * log_counts
    tables["outputs"][: len(own), 0] = (biases - slope * log_counts) / item_weights
    usual_total = 1 / (1 - _DECAYS[0]) if is_timed else len(events) / events.n_histories
    tables["mixes"][0, 0] = np.sqrt(usual_total + 1) / usual_total
    return tables, weights["popularity"] + slope


def _without_first_dimension(of_new_items: State) -> State:
    """The directions of tastes must pass over the dimension that is no longer 0."""
    axes = np.array(of_new_items["axes"])
    axes[0] = 0
    return of_new_items | {"axes": axes}


def _feature_weights(
    old: State, features: ItemFeatures, events: Interactions, is_timed: bool
) -> Float32:
    """The weights of features at each rate.

    A rare feature keeps its weight for the latest items. The weight for a whole history is a least
    squares fit to what the known users' patterns with the feature were worth.
    """
    sizes = features.by_feature.lengths
    is_guiding = old["rates"]["salience"][features.relations] > 0
    is_rare = is_guiding & (sizes <= _RARE_ITEMS)
    # Version 1 divided by a higher power of a history's weight.
    total = 1 + (1 / (1 - _RARE_DECAY) if is_timed else len(events) / events.n_histories)
    of_rare = is_rare * old["weights"]["kinship"] / (sizes + 1) * total**-0.25

    profiles = old["profiles"]
    n_users = min(events.n_histories, _MOST_USERS)
    n_patterns = profiles["offsets"][n_users]
    offsets = profiles["facts"]["offsets"][: n_patterns + 1]
    patterns = Ragged(offsets, profiles["facts"]["values"][: offsets[-1]])
    shares = (profiles["weights"][:n_patterns] / patterns.lengths)[patterns.row_indices]
    histories = events.select(slice(0, n_users)).histories
    by_event = (histories.lengths + 1.0)[histories.row_indices, None] ** -0.5
    matrix = features.weighted(np.ones(len(features)))
    held, sums = summed_rows(matrix, histories, by_event, len(features))
    # Only the last rate takes the root, and without times there is no other.
    amounts = sums[:, 0] if is_timed else np.sqrt(sums[:, 0])
    owners = np.repeat(np.arange(n_users), np.diff(profiles["offsets"][: n_users + 1]))
    by_user = held.to_scipy(amounts, len(features))
    of_patterns = by_user[owners[patterns.row_indices], patterns.values]
    squares = np.bincount(held.values, amounts**2, len(features))
    lasting = np.bincount(patterns.values, shares * of_patterns, len(features)) / (squares + 1e-9)
    columns = [of_rare, lasting, np.zeros(len(features))] if is_timed else [of_rare + lasting]
    return np.column_stack(columns).astype(np.float32)
