"""The score of `taste` as a list of terms, with a stored config."""

import re
from dataclasses import dataclass, is_dataclass
from typing import get_type_hints

import numpy as np
import polars as pl
import pytest

import kgmotif as km
from kgmotif.arrays import Ragged
from kgmotif.models.contributions import EventContributions, Statement, WordedContributions, summed
from kgmotif.models.listed_items import ListedItems
from kgmotif.models.taste.config import TasteConfig
from kgmotif.models.taste.network.architecture import MatchLayout
from kgmotif.models.taste.network.match import (
    Forgetting,
    PrefixMatch,
    RankedFeatures,
    Rivals,
    rate_lanes,
)
from kgmotif.models.taste.query import TermQuery
from kgmotif.models.taste.term import Term
from kgmotif.models.taste.terms import TERMS
from kgmotif.models.taste.terms.feature_match import FeatureMatch
from kgmotif.models.user_batch import UserBatch
from tests.models.helpers import assert_reasons_add_up
from tests.models.shops import N_USERS, QUICK, busy_shop, fitted


def data_for_every_term(example, *, is_timed):
    """It has an item without events, and a user with a fact and no events."""
    events = example.interactions.to_frame().filter(pl.col("item") != "true-grit")
    users = pl.DataFrame({"user": [*example.users.text, "lurker"]})
    return km.Dataset.read(
        interactions=events if is_timed else events.drop("timestamp"),
        graph=example.graph,
        users=users.with_columns(club=pl.format("club {}", pl.row_index() % 3)),
    )


@pytest.fixture(scope="module")
def models(example):
    untimed = km.Taste(**QUICK).fit(data_for_every_term(example, is_timed=False))
    assert not untimed.scorer.config.traits.is_timed
    members = pl.DataFrame({"user": [*(f"u{user}" for user in range(N_USERS)), "lurker"]})
    members = members.with_columns(club=pl.format("club {}", pl.row_index() % 2))
    undated = busy_shop().with_columns(pl.col("timestamp").rank("dense").over("user"))
    return {
        "untimed": untimed,
        "shop": fitted(busy_shop(), users=members, blend_width=4),
        "undated shop": fitted(undated),
    }


def query_of(model, occasion, users):
    scorer = model.scorer
    batch = scorer.known_users(model.data.users.find_each(users))
    if occasion == "cart":
        batch = batch.with_cart(model.data.items.find_each(["i3", "i20"]))
    return TermQuery.of(batch, occasion, scorer.terms[0].context.weighting, scorer.timeline)


def assert_event_scores(term, query, items, weights):
    """A term's own way to them, and the one that a new term inherits, agree with its parts."""
    shares = np.random.default_rng(1).uniform(-1, 1, len(query.events))
    listed = ListedItems.of_one(items, query.events.histories)
    by_event = summed(term.contributions(query, listed, weights), EventContributions)
    assert term.has_event_contributions or by_event is None
    expected = np.zeros(len(items)) if by_event is None else by_event.values @ shares
    for event_scores in (type(term).event_scores, Term.event_scores):
        found = event_scores(term, query, items, weights, shares)
        np.testing.assert_allclose(found, expected, atol=1e-7)


@pytest.mark.parametrize("kind", TERMS, ids=lambda kind: kind.name)
def test_a_terms_contributions_and_signals_give_its_own_scores(models, kind):
    asked = [("untimed", "next", ["viewer-1", "viewer-2", "lurker"])]
    asked += [("shop", occasion, ["u1", "u2", "lurker"]) for occasion in ("next", "later", "cart")]
    asked += [("undated shop", "next", ["u1", "u2"])]
    largest = 0
    for name, occasion, users in asked:
        scorer = models[name].scorer
        if kind.name not in scorer.mixes[occasion].weights:
            continue
        (term,) = (term for term in scorer.terms if isinstance(term, kind))
        # Stacking may have set some to 0, which would hide their parts.
        weights = scorer.mixes[occasion].weights[kind.name]
        weights = np.random.default_rng(0).uniform(0.5, 1, len(weights))
        query = query_of(models[name], occasion, users)
        # A term adds to what the others have left.
        scores = np.ones((len(users), len(scorer.catalogue)))
        term.add_scores(scores, query, weights)
        scores -= 1
        largest = max(largest, np.abs(scores).max())

        items = scorer.catalogue.all_items[::-1].copy()
        lists = Ragged.of([items[3 * person :] for person in range(len(users))])
        listed = ListedItems(lists, query.events.histories)
        totals = np.zeros(len(listed.items))
        for part in term.contributions(query, listed, weights):
            if isinstance(part, EventContributions):
                is_own = listed.owners[:, None] == listed.histories.row_indices
                totals += (part.values[listed.places] * is_own).sum(axis=1)
            else:
                totals += part.values.sum(axis=1)
        np.testing.assert_allclose(scores[listed.owners, listed.items], totals, rtol=0, atol=1e-9)
        twice = lists.beside(lists)
        expected = scores[twice.row_indices, twice.values]
        np.testing.assert_allclose(term.scores_of(query, twice, weights), expected, atol=1e-9)
        for person in range(len(users)):
            assert_event_scores(term, query.select(slice(person, person + 1)), items, weights)
        if kind.weighed_on != "nothing":
            old = Ragged.of([np.flatnonzero(scorer.catalogue.item_counts)] * len(users))
            rows = query.events.histories if kind.weighed_on == "own items" else old
            by_signals = term.signals(query, rows, len(weights)) @ weights
            np.testing.assert_allclose(by_signals, scores[rows.row_indices, rows.values], atol=1e-6)
    assert largest > 1e-3


@pytest.mark.parametrize("is_timed", [True, False])
def test_the_match_in_training_is_the_match_in_scoring(taste, models, is_timed):
    scorer = (taste if is_timed else models["untimed"]).scorer
    term = next(term for term in scorer.terms if isinstance(term, FeatureMatch))
    context = term.context
    user = scorer.known_users(scorer.data.users.find_each(["viewer-1"]))
    events = context.weighting.weighted(user.events)
    assert not events.is_liked.all()
    layout = MatchLayout.of(context.features, context.network)
    decays = context.weighting.decays(context.network.match_decays)
    amounts = (events.weights * events.is_liked).astype(np.float32)
    forgetting = Forgetting.of(decays, context.weighting.config.shrinkage, len(events))
    items = scorer.catalogue.all_items
    ranked, order = RankedFeatures.of(layout, context.item_shares)
    rivals = Rivals.of(items, np.zeros(len(items), np.float32), ranked)
    weights = np.zeros((len(order), 4), np.float32)
    weights[:, rate_lanes(len(decays))] = term.state["weights"][order]
    match = PrefixMatch(events.histories, amounts, ranked.by_item, forgetting, rivals)
    of_true, trained = match.forward(weights)
    trained = trained[:, : len(items)]

    lengths = np.arange(len(events))
    prefixes = UserBatch.of_visitors(events.spans(0 * lengths, lengths))
    as_trained = np.arange(len(scorer.mixes["next"].weights[term.name])) < len(decays)
    scores = np.zeros(trained.shape)
    term.add_scores(scores, TermQuery(prefixes, "next", context.weighting, None), as_trained * 1.0)
    assert scores.max() > 0.5
    is_own = np.zeros(scores.shape, bool)
    is_own[:, events.histories.values] = np.tri(len(events))
    assert trained[is_own].max() < -1000
    np.testing.assert_allclose(trained[~is_own], scores[~is_own], atol=1e-3)
    np.testing.assert_allclose(of_true, scores[lengths, events.histories.values], atol=1e-3)


@pytest.mark.parametrize("horizon", ["next", "later"])
def test_the_prior_of_any_new_or_own_item_rises_with_its_count(models, horizon):
    model = models["shop"]
    told = set()
    for item in busy_shop()["item"].unique():
        reasons = model.explain("u1", item, horizon=horizon).reasons
        (prior,) = (each for each in reasons if each.kind == "prior")
        told.add((int(re.search(r"\d+", prior.text)[0]), prior.contribution))
    counts, values = np.array(sorted(told)).T
    assert len(counts) > 10
    assert (np.diff(counts) > 0).all()
    assert (np.diff(values) > 0).all()


@dataclass(frozen=True)
class LastChoicesConfig:
    scale: float = 0.5


class LastChoices(Term[LastChoicesConfig]):
    """The log of the number of users whose last item this is."""

    name = "last_choices"
    config_class = LastChoicesConfig

    @classmethod
    def fit(cls, config, context, stage):
        histories = stage.sample.histories
        last = histories.values[histories.offsets[1:][histories.lengths > 0] - 1]
        counts = np.bincount(last, minlength=len(context.catalogue))
        return {"values": config.scale * np.log1p(counts)}

    def add_scores(self, scores, query, weights):
        scores += weights[0] * self.state["values"]

    def contributions(self, query, listed, weights):
        values = weights[0] * self.state["values"][listed.items, None]
        return [WordedContributions(values, lambda row, key: Statement("prior", "Chosen of late"))]


def test_a_new_term_is_fitted_stacked_saved_and_explained(example, tmp_path):
    TERMS.append(LastChoices)
    try:
        with_term = km.Taste(**QUICK).fit(example)
        with_term.save(tmp_path / "model.kgm")
        model = km.load(tmp_path / "model.kgm")
        assert model.recommend("viewer-1").equals(with_term.recommend("viewer-1"))
    finally:
        TERMS.remove(LastChoices)

    last = example.interactions.to_frame().group_by("user").agg(pl.col("item").last())["item"]
    item, count = last.value_counts().sort("count", "item").row(-1)
    for horizon in ("next", "later"):
        [weight] = model.scorer.mixes[horizon].weights[LastChoices.name]
        assert weight != 1, "Stacking has not moved it."
        explained = model.explain(item=item, history=["fargo"], horizon=horizon)
        (reason,) = (each for each in explained.reasons if each.text == "Chosen of late")
        assert reason.contribution == pytest.approx(weight * 0.5 * np.log1p(count))
        assert_reasons_add_up(model.recommendations(model.users[:5], horizon=horizon))

    with pytest.raises(km.ModelFileError, match="the term 'last_choices'"):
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
    km.Taste(**QUICK).fit(data).save(tmp_path / "old.kgm")
    before = scores_in(tmp_path / "old.kgm")
    lower_every_default(monkeypatch)
    assert scores_in(tmp_path / "old.kgm") == before
    km.Taste(**QUICK).fit(data).save(tmp_path / "new.kgm")
    assert scores_in(tmp_path / "new.kgm") != pytest.approx(before, abs=0.01)
