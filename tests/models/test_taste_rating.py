import numpy as np
import polars as pl
import pytest

import kgmotif as km
from kgmotif.errors import InputError
from kgmotif.models.rating.taste.offsets import (
    Observations,
    OffsetConfig,
    fact_variances,
    fit_offsets,
)
from kgmotif.models.rating.taste.user_effects import UserEffectsConfig, fit_user_effects, predict
from kgmotif.models.storage import read_state, write_state


@pytest.fixture(scope="module")
def model(example):
    return km.TasteRating().fit(example)


def dense(by_item, n_facts):
    matrix = np.zeros((by_item.n_rows, n_facts))
    matrix[by_item.row_indices, by_item.values] = 1
    return matrix


def test_a_users_offsets_are_a_ridge_regression(model):
    shared = model.scorer._predictor.global_effects
    history = model.scorer.events.one(3)
    past = history.histories.values
    shared = shared._replace(
        factors=shared.factors._replace(means=np.random.default_rng(0).normal(0, 0.2, (149, 24)))
    )
    design = np.column_stack(
        [np.ones(149), dense(shared.by_item, len(model.scorer.features)), shared.factors.means]
    )
    ridges = np.concatenate(
        [
            [1 / shared.user_variance],
            1 / shared.fact_variances,
            shared.factor_ridge + shared.factors.variances[past].sum(axis=0),
        ]
    )
    rows, targets = design[past], history.ratings - shared.item_offsets[past]
    weights = np.linalg.solve(rows.T @ rows + np.diag(ridges), rows.T @ targets)
    user = fit_user_effects(UserEffectsConfig(), shared, past, history.ratings)
    found = predict(shared, user, np.arange(149, dtype=np.int32))
    np.testing.assert_allclose(found, shared.item_offsets + design @ weights, atol=0.02)


def test_shared_offsets_are_a_ridge_regression(model):
    facts = model.scorer.features
    rows = model.scorer.events.histories
    values, counts = model.scorer.events.ratings - 3.8, np.bincount(rows.values)
    variances = fact_variances(facts, counts)
    offsets = fit_offsets(
        OffsetConfig(),
        Observations(rows.row_indices, rows.values, values),
        n_users=400,
        facts=facts,
        variances=variances,
        item_ridge=10,
        fact_ridge=4,
    )
    popularity = np.log1p(counts) - np.average(np.log1p(counts), weights=counts)
    design = np.column_stack([np.eye(149), dense(facts.by_item, len(facts)), popularity])
    ridges = np.diag(np.concatenate([np.full(149, 10), 4 / variances, [10]]))
    totals = np.bincount(rows.values, values - offsets.users[rows.row_indices])
    weights = np.linalg.solve(design.T @ (counts[:, None] * design) + ridges, design.T @ totals)
    np.testing.assert_allclose(offsets.item_totals(facts.by_item), design @ weights, atol=0.005)


def test_probabilities_have_the_expected_mean_and_the_predicted_mode(model):
    table = model.score(
        pl.DataFrame({"user": model.users[:20]}).join(
            model.data.items.text.to_frame("item"), how="cross"
        )
    )
    probabilities = table.select(f"p_{level}" for level in range(1, 6)).to_numpy()
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    np.testing.assert_allclose(
        probabilities @ model.scorer.scale.levels, table["expected"], atol=1e-6
    )
    assert table["predicted"].to_list() == (probabilities.argmax(axis=1) + 1).tolist()


def test_a_new_user_is_known_by_ratings_and_a_new_item_by_facts(example):
    events = example.interactions.to_frame().filter(pl.col("item") != "true-grit")
    model = km.TasteRating().fit(km.Dataset.read(interactions=events, graph=example.graph))
    items = ["fargo", "blood-simple", "barton-fink", "psycho", "alien", "vertigo"]
    fan, foe = (
        model.explain(item="true-grit", history=pl.DataFrame({"item": items, "rating": ratings}))
        for ratings in ([5, 5, 5, 1, 1, 1], [1, 1, 1, 5, 5, 5])
    )
    assert fan.score > foe.score + 0.5
    reason = min(foe.reasons, key=lambda reason: reason.contribution if reason.pattern else 0)
    assert "Coen: 3 of your 6; you rate them 1," in reason.text
    assert reason.contribution < -0.1
    assert set(reason.evidence) == set(items[:3])
    assert "you gave 1 to " in reason.text


def test_another_scale_gives_the_same_predictions_on_it(example, model):
    events = example.interactions.to_frame().with_columns(pl.col("rating") * 20 - 50)
    other = km.TasteRating().fit(km.Dataset.read(interactions=events, graph=example.graph))
    pairs = [(user, "psycho") for user in model.users[:50]]
    for column in ("expected", "predicted"):
        expected = model.score(pairs)[column] * 20 - 50
        np.testing.assert_allclose(other.score(pairs)[column], expected, atol=0.1)


def test_factors_find_what_no_fact_tells():
    """Simulated: ratings on a slider, from two hidden tastes and no graph."""
    random = np.random.default_rng(0)
    users, items = np.nonzero(random.random((300, 100)) < 0.3)
    hidden = (random.normal(size=(300, 2))[users] * random.normal(size=(100, 2))[items]).sum(axis=1)
    ratings = hidden + random.normal(0, 0.3, len(users))
    data = km.Dataset.read(
        interactions=pl.DataFrame({"user": users, "item": items, "rating": ratings})
    )
    table = km.evaluate(km.split(data, "random"), ["usual-rating", "taste-rating"], task="rating")
    usual, ours = table.filter(metric="RMSE")["value"]
    assert ours < 0.5 < 1.2 < usual


@pytest.mark.parametrize("rater", [km.TasteRating, km.RatingGraph, km.UsualRating])
def test_raters_need_ratings(example, rater):
    events = example.interactions.to_frame()
    with pytest.raises(InputError, match="no ratings"):
        rater().fit(km.Dataset.read(interactions=events.drop("rating")))
    partly = events.with_columns(rating=pl.when(pl.col("user") != "viewer-1").then("rating"))
    model = rater().fit(km.Dataset.read(interactions=partly, graph=example.graph))
    assert (
        model.explain("viewer-1", "psycho").score == model.explain(item="psycho", history=[]).score
    )


@pytest.mark.parametrize(
    ("change", "column"),
    [
        ({"soft_clip_share": 0.4}, "expected"),
        ({"user_effects": {"solver_steps": 1}}, "expected"),
        ({"levels": {"user_shrinkage": 300.0}}, "p_5"),
        ({"scale": {"most_levels": 4, "slider_levels": 2}}, "predicted"),
    ],
)
def test_a_model_scores_by_the_constants_in_its_file(model, tmp_path, change, column):
    model.save(tmp_path / "model.kgm")
    state = read_state(tmp_path / "model.kgm")
    state["parameters"]["config"] |= change
    write_state(tmp_path / "other.kgm", state)
    pairs = [(user, "psycho") for user in model.users[:20]]
    own = model.score(pairs)[column]
    assert km.load(tmp_path / "model.kgm").score(pairs)[column].equals(own)
    assert (km.load(tmp_path / "other.kgm").score(pairs)[column] - own).abs().max() > 0.01


def test_a_history_on_another_scale_is_refused(model):
    with pytest.raises(InputError, match="80 is off this model's scale, 1 to 5"):
        model.recommend(history=pl.DataFrame({"item": ["fargo"], "rating": [80]}))
