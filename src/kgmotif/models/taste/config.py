"""The one config of a `taste` model: every constant that affects a score, stored in its file.

So a saved model keeps its scores when the defaults change.
"""

import math
from dataclasses import dataclass, field
from typing import Any

from kgmotif.errors import InputError, ModelFileError
from kgmotif.features.catalogue import Catalogue
from kgmotif.features.paths import PathsConfig
from kgmotif.features.rates import RatesConfig
from kgmotif.models.storage import State, config_from_state, config_to_state
from kgmotif.models.taste.examples import HoldingConfig
from kgmotif.models.taste.network.architecture import NetworkConfig
from kgmotif.models.taste.network.config import TrainingConfig
from kgmotif.models.taste.settings import TasteSettings
from kgmotif.models.taste.stacking import StackingConfig
from kgmotif.models.taste.term import Term
from kgmotif.models.taste.terms import TERMS
from kgmotif.models.taste.traits import LogTraits
from kgmotif.models.taste.type_weights import type_weights
from kgmotif.models.taste.weighting import WeightingConfig


@dataclass(frozen=True)
class TasteConfig:
    """The constants of the steps that all terms share, and those of each term.

    Attributes:
        terms: The classes of the model's terms, in order, each with its config.
        sample_events: With more events, all but the network learn from a sample of this many.
    """

    traits: LogTraits
    weighting: WeightingConfig
    network: NetworkConfig
    terms: dict[type[Term[Any]], Any]
    rates: RatesConfig = field(default_factory=RatesConfig)
    paths: PathsConfig = field(default_factory=PathsConfig)
    holding: HoldingConfig = field(default_factory=HoldingConfig)
    stacking: StackingConfig = field(default_factory=StackingConfig)
    sample_events: int = 16_000_000

    @staticmethod
    def suited_to(settings: TasteSettings, catalogue: Catalogue) -> "TasteConfig":
        """The config of a new fit. Training suits the data, but for what the user has set."""
        if not catalogue.item_counts.any():
            raise InputError("There is nothing to learn from: all events are dislikes or returned.")
        events = catalogue.data.interactions
        traits = LogTraits.of(events)
        weighting = WeightingConfig(type_weights(events, settings.event_weights))
        is_sequence = traits.is_timed and not traits.has_baskets
        length = len(events) / catalogue.stats.n_active_users if is_sequence else math.inf
        suited = TrainingConfig.suited_to(catalogue.item_counts, length)
        training = suited.with_given(vars(settings))
        network = NetworkConfig(training, settings.width, has_match=settings.max_facts > 0)
        configs = {term: term.configure(traits, events) for term in TERMS}
        terms = {term: config for term, config in configs.items() if config is not None}
        return TasteConfig(traits, weighting, network, terms)

    def to_state(self) -> State:
        """JSON values, with the terms by name."""
        terms = {term.name: config_to_state(config) for term, config in self.terms.items()}
        return config_to_state(self) | {"terms": terms}

    @staticmethod
    def from_state(state: State) -> "TasteConfig":
        """The reverse of `to_state`. A file that predates a term goes on without it."""
        known = {term.name: term for term in TERMS}
        terms = {}
        for name, stored in state["terms"].items():
            if name not in known:
                raise ModelFileError(f"The model has the term {name!r}. Upgrade kgmotif.")
            terms[known[name]] = config_from_state(known[name].config_class, stored)
        return config_from_state(TasteConfig, state | {"terms": terms})
