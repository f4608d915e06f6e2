"""The score of `taste` as a list of terms, with a stored config."""

from dataclasses import dataclass, is_dataclass
from pathlib import Path
from typing import get_type_hints

import numpy as np
import polars as pl
import pytest

import kgmotif as km
from kgmotif.models.contributions import Statement, WordedContributions
from kgmotif.models.taste.config import TasteConfig
from kgmotif.models.taste.term import Term
from kgmotif.models.taste.terms import TERMS

VERSION_1 = Path(__file__).parents[1] / "formats/version-1/taste.kgm"


def data_for_every_term(example, *, is_timed):
    """It has an item without events, and a user with a fact and no events."""
    events = example.interactions.to_frame().filter(pl.col("item") != "true-grit")
    users = pl.DataFrame({"user": [*example.users.text, "lurker"]})
    return km.Dataset.read(
        interactions=events if is_timed else events.drop("timestamp"),
        graph=example.graph,
        users=users.with_columns(club=pl.format("club {}", pl.row_index() % 3)),
    )


@pytest.fixture(scope="module", params=[True, False], ids=["timed", "untimed"])
def model(request, example):
    data = data_for_every_term(example, is_timed=request.param)
    model = km.Taste(epochs=3, width=16, blend_width=8).fit(data)
    assert model.scorer.config.weighting.is_timed == request.param
    return model


@pytest.mark.parametrize("kind", TERMS, ids=lambda kind: kind.name)
def test_a_terms_contributions_add_up_to_its_own_scores(model, kind):
    scorer = model.scorer
    (term,) = (term for term in scorer.terms if isinstance(term, kind))
    users = scorer.known_users(model.data.users.find_each(["viewer-1", "viewer-2", "lurker"]))
    users = users._replace(events=term.context.weighting.weighted(users.events))
    # A term adds to what the others have left.
    scores = np.ones((users.size, len(scorer.catalogue)))
    term.add_scores(scores, users)
    assert np.abs(scores - 1).max() > 1e-3

    items = scorer.catalogue.all_items[::-1].copy()
    for person in range(users.size):
        parts = term.contributions(users.one(person), items)
        totals = sum(part.values.sum(axis=1) for part in parts)
        np.testing.assert_allclose(scores[person, items] - 1, totals, rtol=0, atol=1e-9)


@dataclass(frozen=True)
class TrendConfig:
    scale: float = 0.5


class Trend(Term[TrendConfig]):
    """The log of the number of users whose last item this is."""

    name = "trend"
    config_class = TrendConfig

    @classmethod
    def fit(cls, config, context, stage):
        histories = stage.sample.histories
        last = histories.values[histories.offsets[1:][histories.lengths > 0] - 1]
        return {"counts": np.bincount(last, minlength=len(context.catalogue))}

    def add_scores(self, scores, users):
        scores += self._values()

    def contributions(self, user, items):
        statement = Statement("prior", "Chosen of late")
        return [WordedContributions(self._values()[items, None], lambda row, key: statement)]

    def _values(self):
        return self.weights[0] * self.config.scale * np.log1p(self.state["counts"])


def test_a_new_term_is_fitted_stacked_saved_and_explained(example, tmp_path):
    TERMS.append(Trend)
    try:
        fitted = km.Taste(epochs=3, width=16).fit(example)
        fitted.save(tmp_path / "model.kgm")
        model = km.load(tmp_path / "model.kgm")
        assert model.recommend("viewer-1").equals(fitted.recommend("viewer-1"))
    finally:
        TERMS.remove(Trend)

    [weight] = model.scorer.terms[-1].weights
    assert weight > 0
    assert weight != pytest.approx(1, abs=0.01), "Stacking has not moved it."
    last = example.interactions.to_frame().group_by("user").agg(pl.col("item").last())["item"]
    item, count = last.value_counts().sort("count", "item").row(-1)
    explained = model.explain("viewer-1", item)
    (reason,) = (each for each in explained.reasons if each.text == "Chosen of late")
    assert reason.contribution == pytest.approx(weight * 0.5 * np.log1p(count))
    for row in model.recommendations(model.users[:5]):
        total = sum(each["contribution"] for each in row["reasons"])
        assert total == pytest.approx(row["score"], abs=1e-9)

    with pytest.raises(km.ModelFileError, match="the term 'trend'"):
        km.load(tmp_path / "model.kgm")


def config_classes(kind):
    """A config's class, and those of the configs in it."""
    if not is_dataclass(kind) and not hasattr(kind, "_fields"):
        return []
    return [kind, *(each for own in get_type_hints(kind).values() for each in config_classes(own))]


def lowered(default):
    if isinstance(default, tuple):
        return tuple(map(lowered, default))
    if type(default) in (int, float):
        return type(default)(0.7 * default)
    return default


def lower_every_default(monkeypatch):
    roots = [TasteConfig, *(term.config_class for term in TERMS)]
    for kind in {each for root in roots for each in config_classes(root)}:
        constructor = kind.__init__ if is_dataclass(kind) else kind.__new__
        monkeypatch.setattr(constructor, "__defaults__", lowered(constructor.__defaults__))


def scores_in(path):
    model = km.load(path)
    items = [*model.data.items.text, "Person:Joel Coen"]
    events = model.data.interactions.to_frame().filter(user="viewer-1").drop("user")
    tables = [model.score_items(user, items) for user in ("viewer-1", "lurker")]
    tables.append(model.score_items(items=items, history=events))
    return pl.concat(tables)["score"].to_list()


def test_other_defaults_change_a_new_fit_but_no_saved_model(example, tmp_path, monkeypatch):
    data = data_for_every_term(example, is_timed=True)
    km.Taste(epochs=3, width=16).fit(data).save(tmp_path / "old.kgm")
    before = scores_in(tmp_path / "old.kgm")
    lower_every_default(monkeypatch)
    assert scores_in(tmp_path / "old.kgm") == before
    km.Taste(epochs=3, width=16).fit(data).save(tmp_path / "new.kgm")
    assert scores_in(tmp_path / "new.kgm") != pytest.approx(before, abs=0.01)


def test_other_defaults_do_not_change_a_file_of_version_1(monkeypatch):
    before = scores_in(VERSION_1)
    lower_every_default(monkeypatch)
    assert scores_in(VERSION_1) == before
