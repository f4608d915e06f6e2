"""What several tests do with the inside of a model."""

from dataclasses import replace

import numpy as np

from kgmotif.models.taste.config import TasteConfig
from kgmotif.models.taste.network import batches
from kgmotif.recommend.model import untrained_scorer, with_scorer


def everyone(model):
    """All known users, as a batch for the model's scorer."""
    return model.scorer.known_users(np.arange(len(model.users)))


def restored(model, data, parameters):
    """A model with these parameters and this data, and nothing cached."""
    return with_scorer(model, untrained_scorer(model, data).with_parameters(parameters))


def without_term(taste, name):
    """A fitted `taste` in which this term's weights are 0."""
    parameters = taste.scorer.parameters
    terms = dict(parameters["terms"])
    terms[name] = terms[name] | {"weights": 0 * terms[name]["weights"]}
    return restored(taste, taste.data, parameters | {"terms": terms})


def fit_in_blocks(monkeypatch, *, block_events, sample_events):
    """Make `taste` treat a few thousand events as it does tens of millions."""
    suited_to = TasteConfig.suited_to

    def with_small_sample(*arguments):
        return replace(suited_to(*arguments), sample_events=sample_events)

    monkeypatch.setattr(batches, "BLOCK_EVENTS", block_events)
    monkeypatch.setattr(TasteConfig, "suited_to", with_small_sample)
