import re
from itertools import count
from types import SimpleNamespace

import pytest

import kgmotif as km
from kgmotif.evaluation import tuning
from kgmotif.recommend.registry import model_named


@pytest.fixture
def clock(monkeypatch):
    """Each look at the clock takes a second, so that a search has the same length anywhere."""
    monkeypatch.setattr(tuning, "time", SimpleNamespace(monotonic=count().__next__))


@pytest.mark.slow
def test_a_bad_start_is_improved_on_and_given_settings_stay(example, clock, monkeypatch, caplog):
    caplog.set_level("INFO")
    fit = km.Taste.fit

    def fit_badly_by_default(model, data):
        """No real setting is bad enough, since stacking gives a poor network no weight."""
        if model.settings["learning_rate"] is None:
            return km.Popularity().fit(data)
        return fit(model, data)

    monkeypatch.setattr(km.Taste, "fit", fit_badly_by_default)
    tuned = km.tune(example, km.Taste(width=16, epochs=4, max_facts=0), seconds=8)
    assert (tuned.width, tuned.epochs, tuned.max_facts) == (16, 4, 0)
    assert 0.002 <= tuned.learning_rate <= 0.03
    printed = re.search(r"taste:\S+(?=\.$)", caplog.text, re.MULTILINE)[0]
    assert model_named(f"{printed},width=16,epochs=4,max_facts=0").settings == tuned.settings


def test_with_no_time_for_a_second_trial_the_settings_stay(example, caplog):
    caplog.set_level("INFO")
    assert (
        km.tune(example, km.Taste(epochs=2), seconds=0.001).settings == km.Taste(epochs=2).settings
    )
    assert "1 tried" in caplog.text


@pytest.mark.parametrize(
    ("model", "seconds", "message"),
    [(km.Ease(), 5, "Only taste"), (km.Taste(), 0, "above 0"), (km.Taste(dropout=2), 5, "dropout")],
)
def test_what_cannot_be_tuned_is_refused(example, model, seconds, message):
    with pytest.raises(km.InputError, match=message):
        km.tune(example, model, seconds=seconds)


def test_too_few_events_are_refused():
    data = km.Dataset.read(interactions={"user": ["a", "b"], "item": ["x", "y"]})
    with pytest.raises(km.InputError, match="without tuning"):
        km.tune(data)
