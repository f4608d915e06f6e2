"""What several tests do with the inside of a model."""

from dataclasses import replace

import numpy as np
import pytest

from kgmotif.models.taste.config import TasteConfig
from kgmotif.models.taste.network import batches
from kgmotif.recommend.model import untrained_scorer, with_scorer


def everyone(model):
    """All known users, as a batch for the model's scorer."""
    return model.scorer.known_users(np.arange(len(model.users)))


def assert_reasons_add_up(rows):
    """Each of these recommendations has a finite score, which is the sum of its reasons."""
    scores = [row["score"] for row in rows]
    sums = [sum(reason["contribution"] for reason in row["reasons"]) for row in rows]
    assert np.isfinite(scores).all()
    assert sums == pytest.approx(scores, abs=1e-7)


def restored(model, data, parameters):
    """A model with these parameters and this data, and nothing cached."""
    return with_scorer(model, untrained_scorer(model, data).with_parameters(parameters))


def without_term(taste, name):
    """A fitted `taste` in which this term's weights are 0."""
    parameters = taste.scorer.parameters
    mixes = {}
    for occasion, mix in parameters["mixes"].items():
        weights = {term: own * (term != name) for term, own in mix["weights"].items()}
        mixes[occasion] = mix | {"weights": weights}
    return restored(taste, taste.data, parameters | {"mixes": mixes})


def fit_in_blocks(monkeypatch, *, block_events, sample_events):
    """Make `taste` treat a few thousand events as it does tens of millions."""
    suited_to = TasteConfig.suited_to

    def with_small_sample(*arguments):
        return replace(suited_to(*arguments), sample_events=sample_events)

    monkeypatch.setattr(batches, "BLOCK_EVENTS", block_events)
    monkeypatch.setattr(TasteConfig, "suited_to", with_small_sample)
