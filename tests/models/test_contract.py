"""What every model promises."""

import copy
import gc
import json
import pickle
import weakref

import numba
import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import kgmotif as km
from kgmotif.errors import InputError, KgmotifError, UnknownIdError
from kgmotif.recommend.model import with_items, with_scorer
from kgmotif.recommend.registry import MODELS
from tests.models.helpers import restored

USERS = [f"viewer-{number}" for number in range(1, 16)]


def unfitted(name):
    if name == "profile-net":
        pytest.importorskip("torch", reason="the extra `neural` is not installed")
    return MODELS[name]()


@pytest.fixture(scope="module", params=MODELS)
def model(request, example):
    return unfitted(request.param).fit(example)


def events_of(model, user):
    return model.data.interactions.to_frame().filter(user=user)


def test_the_list_is_the_best_unseen_items_by_score(model):
    items = model.data.items.text
    for user in USERS[:5]:
        table = model.recommend(user, k=7)
        assert table.columns == ["user", "item", "rank", "score", "label", "reasons"]
        assert table["rank"].to_list() == list(range(1, 8))
        unseen = items.filter(~items.is_in(events_of(model, user)["item"].implode()))
        best = model.score(pl.DataFrame({"user": user, "item": unseen}))
        popularity = model.data.interactions.item_counts()[model.data.items.find(unseen)]
        order = [pl.col("score").round(9), pl.Series(popularity)]
        best = best.sort(order, descending=True, maintain_order=True).head(7)
        assert table["item"].to_list() == best["item"].to_list()
        np.testing.assert_allclose(table["score"], best["score"], atol=1e-9)


def may_be_shown(model, user, seen, cart=()):
    """The items that `seen` allows, from the table of events."""
    events = events_of(model, user)
    own = set(events["item"])
    poor = set(events.filter(pl.col("rating") < model.scorer.poor_below)["item"])
    everything = set(model.data.items.text)
    allowed = {"exclude": everything - own, "allow": everything, "only": own}[seen]
    return allowed - poor - set(cart)


@pytest.mark.parametrize("seen", ["exclude", "allow", "only"])
@pytest.mark.parametrize(("horizon", "has_cart"), [("next", False), ("later", False), (None, True)])
def test_seen_horizon_and_cart_list_all_that_may_be_shown_by_score(model, seen, horizon, has_cart):
    users = USERS[:2]
    cart = ["alien", events_of(model, users[0])["item"][0]] if has_cart else []
    options = {"horizon": horizon, "cart": cart}
    table = model.recommend(users, k=999, seen=seen, reasons=False, **options)
    for user in users:
        own = table.filter(user=user)
        assert sorted(own["item"]) == sorted(may_be_shown(model, user, seen, cart))
        assert own["score"].is_sorted(descending=True)
        scores = model.score_items(user, own["item"], **options)["score"]
        np.testing.assert_allclose(own["score"], scores, atol=1e-6)
        explained = model.explain(user, own["item"][-1], seen=seen, **options)
        assert explained.rank == len(own)
        total = sum(reason.contribution for reason in explained.reasons)
        assert total == pytest.approx(own["score"][-1], abs=1e-6)
    if not has_cart:
        scores = model.score(table.select("user", "item"), horizon=horizon)["score"]
        np.testing.assert_allclose(table["score"], scores, atol=1e-6)


def test_a_poorly_rated_item_is_never_listed_and_explain_says_why(model):
    history = {"item": ["fargo", "alien"], "rating": [5, 1]}
    assert model.recommend(history=history, seen="only")["item"].to_list() == ["fargo"]
    for item, options, cause in [
        ("alien", {"seen": "allow"}, "disliked"),
        ("psycho", {"seen": "only"}, "seen only"),
        ("fargo", {"seen": "allow", "cart": "fargo"}, "cart"),
    ]:
        explained = model.explain(item=item, history=history, **options)
        assert (explained.rank, [note.filter for note in explained.notes]) == (None, [cause])


@pytest.mark.parametrize("whom", [{}, {"user": "viewer-1"}, {"history": ["vertigo"]}])
def test_a_cart_is_a_set(model, whom):
    listed = model.recommendations(cart=["fargo", "alien", "psycho"], **whom)
    assert listed == model.recommendations(cart=["psycho", "fargo", "alien", "fargo"], **whom)
    assert {row["user"] for row in listed} == {whom.get("user")}
    for row in listed:
        total = sum(reason["contribution"] for reason in row["reasons"])
        assert total == pytest.approx(row["score"], abs=1e-6)


def test_an_empty_cart_changes_nothing(model):
    assert model.recommend("viewer-1", cart=[]).equals(model.recommend("viewer-1"))
    assert model.recommend(cart=[]).equals(model.recommend(history=[]))


@pytest.mark.parametrize("place", ["history", "cart", "candidates"])
def test_an_unknown_item_is_an_error_unless_it_is_to_be_skipped(model, place, caplog):
    whom = {} if place == "history" else {"user": "viewer-1"}
    given = {place: ["fargo", "gone", "alien", "gone"]}
    with pytest.raises(UnknownIdError, match=r"""item 'gone'.* Use unknown="skip" to"""):
        model.recommend(**whom, **given)
    skipping = model.recommend(**whom, **given, unknown="skip")
    assert skipping.equals(model.recommend(**whom, **{place: ["fargo", "alien"]}))
    assert f"Skipped 1 unknown item in the {place}: 'gone'." in caplog.messages


def test_a_new_user_is_skipped_or_gets_the_visitors_list(model, caplog):
    batch = ["new", "viewer-2", "newer", "viewer-1"]
    with pytest.raises(UnknownIdError, match=r"""user 'new'.*"skip".*"visitor" to"""):
        model.recommend(batch)
    assert model.recommend(batch, unknown="skip").equals(model.recommend(batch[1::2]))
    assert "Skipped 2 unknown users: 'new' and 'newer'." in caplog.messages
    assert model.recommend("new", unknown="skip").is_empty()
    visitor = model.recommend(history=[])
    lists = [
        model.recommend(user) if user in USERS else visitor.with_columns(user=pl.lit(user))
        for user in batch
    ]
    assert_frame_equal(model.recommend(batch, unknown="visitor"), pl.concat(lists))


def test_score_skips_the_pairs_with_an_unknown_id(model):
    pairs = [("new", "fargo"), ("viewer-2", "gone"), ("viewer-1", "alien"), ("viewer-2", "fargo")]
    assert_frame_equal(model.score(pairs, unknown="skip"), model.score(pairs[2:]))
    assert model.score(pairs[:2], unknown="skip").is_empty()
    visitor = model.score_items(history=[], items=["fargo"]).with_columns(user=pl.lit("new"))
    expected = pl.concat([visitor, model.score(pairs[2:])])
    assert_frame_equal(model.score(pairs, unknown="visitor"), expected)


def test_what_a_call_is_about_is_never_skipped(model):
    with pytest.raises(UnknownIdError, match="user 'new'"):
        model.explain("new", "fargo", unknown="skip")
    with pytest.raises(UnknownIdError, match="item 'gone'"):
        model.explain("viewer-1", "gone", unknown="skip")
    assert model.explain("new", "fargo", unknown="visitor").user == "new"


@pytest.fixture(scope="module")
def small_model(model, example):
    """The model, as if all but a few users had been deleted."""
    return with_scorer(model, model.scorer, frozenset(example.users.text) - set(USERS))


@pytest.mark.parametrize(
    ("seen", "horizon"), [("exclude", None), ("allow", "next"), ("only", "later")]
)
def test_an_audience_is_the_users_with_the_highest_probability(
    small_model, seen, horizon, monkeypatch
):
    model = small_model
    monkeypatch.setattr("kgmotif.recommend.audience._USERS_AT_ONCE", 4)
    events = model.data.interactions.to_frame().filter(pl.col("user").is_in(USERS))
    items = events["item"].value_counts().sort("count", "item")["item"][-2:].to_list()
    expected = {item: {} for item in items}
    for user in USERS:
        rivals = sorted(may_be_shown(model, user, "exclude" if seen == "exclude" else "allow"))
        merits = model.score_items(user, rivals, horizon=horizon)["score"].to_numpy()
        if not model.scorer.predicts_ratings:
            weights = np.exp(merits) if model.scorer.has_log_scores else merits.clip(0)
            merits = weights / weights.sum()
        for item in may_be_shown(model, user, seen) & set(items):
            expected[item][user] = merits[rivals.index(item)]

    table = model.audience(items, k=5, seen=seen, horizon=horizon)
    assert table["item"].unique(maintain_order=True).to_list() == items
    merit = "score" if model.scorer.predicts_ratings else "probability"
    for item in items:
        own = table.filter(item=item)
        best = sorted(expected[item].values(), reverse=True)[:5]
        assert own["rank"].to_list() == list(range(1, len(best) + 1))
        assert own["user"].is_unique().all()
        assert own[merit].to_list() == pytest.approx(best, rel=1e-5)
        assert [expected[item][user] for user in own["user"]] == pytest.approx(best, rel=1e-5)
    scores = model.score(table.select("user", "item"), horizon=horizon)["score"]
    totals = [sum(reason["contribution"] for reason in row) for row in table["reasons"]]
    np.testing.assert_allclose([table["score"], totals], [scores, scores], atol=1e-6)


def test_an_audience_may_be_empty(small_model):
    nobody = small_model.audience("Person:Joel Coen", seen="only")
    assert nobody.is_empty()
    assert nobody.schema == small_model.audience("fargo").schema
    assert small_model.audience([]).is_empty()


def test_a_few_items_of_a_large_catalogue_score_as_they_do_among_all(model, monkeypatch):
    items = model.data.items.text.gather_every(9)
    pairs = [(user, item) for user in USERS[:3] for item in [*items, *items[:2]]]

    def answers():
        lists = model.recommend(USERS[:3], candidates=items, k=99, reasons=False)
        lists = lists.select("user", "item", "score").sort("user", "item")
        nothing = model.recommend(USERS[:2], candidates=[]), model.recommend([])
        return model.score(pairs), lists, model.score_items(history=[], items=items), *nothing

    monkeypatch.setattr("kgmotif.recommend.scoring.are_few", lambda *_: False)
    among_all = answers()
    monkeypatch.setattr("kgmotif.recommend.scoring.are_few", lambda *_: True)
    for few, expected in zip(answers(), among_all, strict=True):
        assert_frame_equal(few, expected, rel_tol=0, abs_tol=1e-9)


def test_contributions_add_up_to_the_score(model):
    for row in model.recommend(USERS).iter_rows(named=True):
        total = sum(reason["contribution"] for reason in row["reasons"])
        assert total == pytest.approx(row["score"], abs=1e-9)


@pytest.mark.parametrize("reasons", [True, False])
def test_plain_recommendations_are_the_rows_of_the_table(model, reasons):
    plain = model.recommendations(USERS[:3], reasons=reasons)
    table = model.recommend(USERS[:3], reasons=reasons)
    assert pl.DataFrame(json.loads(json.dumps(plain)), table.schema).equals(table)


def test_explain_agrees_with_recommend_and_covers_any_item(model):
    table = model.recommend("viewer-2", k=1000)
    for row in table.gather_every(20).iter_rows(named=True):
        explained = model.explain("viewer-2", row["item"])
        assert (explained.rank, explained.score) == (row["rank"], pytest.approx(row["score"]))
        assert sum(r.contribution for r in explained.reasons) == pytest.approx(row["score"])
        assert row["label"] in repr(explained)
    seen = model.explain("viewer-2", events_of(model, "viewer-2")["item"][0])
    assert seen.rank is None
    assert "already seen" in repr(seen)


def test_patterns_match_the_item_and_their_evidence(model):
    facts = set(model.data.graph.triples().rows())
    n_checked = 0
    for row in model.recommend(USERS).iter_rows(named=True):
        own = events_of(model, row["user"])["item"]
        for reason in (reason for reason in row["reasons"] if reason["kind"] == "pattern"):
            nodes, edges = reason["pattern"]["nodes"], reason["pattern"]["edges"]
            wanted = [(edge["predicate"], nodes[edge["target"]]["term"]) for edge in edges]
            matching = {i for i in [row["item"], *own] if all((i, *f) in facts for f in wanted)}
            assert matching >= {row["item"], *reason["evidence"]}
            assert reason["pattern"]["count"] == len(matching) - 1
            n_checked += 1
    if model.scorer.has_profiles:
        assert n_checked >= len(USERS)


def test_evidence_is_the_users_own(model):
    for row in model.recommend(USERS).iter_rows(named=True):
        own = set(events_of(model, row["user"])["item"])
        assert all(set(reason["evidence"]) <= own for reason in row["reasons"])


def test_a_bare_history_is_served_like_its_user(model):
    known = model.recommend("viewer-3")
    bare = model.recommend(history=events_of(model, "viewer-3").drop("user").reverse())
    assert bare["user"].null_count() == len(bare)
    assert bare.drop("user").equals(known.drop("user"))


def test_a_repeated_item_stands_at_its_last_place(model):
    events = {"item": ["fargo", "psycho", "fargo", "psycho"], "timestamp": [4, 1, 2, 3]}
    for twice in (["fargo", "psycho", "psycho", "fargo"], events):
        assert model.recommend(history=twice).equals(model.recommend(history=["psycho", "fargo"]))


def test_short_lists(model):
    items = model.data.items.text.to_list()
    assert len(model.recommend(history=[], k=10**9)) == len(items)
    assert model.recommend(history=items[1:])["item"].to_list() == items[:1]
    nothing = model.recommend(history=items)
    assert nothing.is_empty()
    assert nothing.schema == model.recommend("viewer-1").schema
    assert model.recommend([]).is_empty()


def test_candidates_may_be_any_node_and_change_no_score(model):
    usual = model.recommend("viewer-1", k=2)
    seen = events_of(model, "viewer-1")["item"][0]
    table = model.recommend("viewer-1", candidates=[*usual["item"], seen, "Person:Joel Coen"])
    assert set(table["item"]) == {*usual["item"], "Person:Joel Coen"}
    scores = dict(table.select("item", "score").rows())
    assert [scores[item] for item in usual["item"]] == pytest.approx(usual["score"].to_list())
    assert model.recommend("viewer-1", k=2).equals(usual)


def test_a_grown_model_answers_like_one_restored_and_lets_the_old_one_go(model, request):
    gc.disable()
    request.addfinalizer(gc.enable)
    old = restored(model, model.data, model.scorer.parameters)
    old.recommend("viewer-1")
    old.recommend(history=["fargo", "psycho"])
    data = old.data.with_nodes_as_items(pl.Series(["Person:Joel Coen"]))
    grown = with_items(old, data)
    anew = restored(model, data, model.scorer.parameters)
    left = [weakref.ref(old), weakref.ref(old.scorer)]
    assert grown.recommend(USERS[:2], k=999).equals(anew.recommend(USERS[:2], k=999))
    del old
    assert [each() for each in left] == [None, None]


def test_score_keeps_the_order_of_its_pairs(model):
    pairs = [("viewer-2", "fargo"), ("viewer-1", "psycho"), ("viewer-2", "alien")] * 2
    table = model.score(pairs)
    assert table.select("user", "item").rows() == pairs
    expected = [model.explain(*pair).score for pair in pairs]
    assert table["score"].to_list() == pytest.approx(expected)


def test_unknown_ids_are_named_with_near_matches(model):
    with pytest.raises(UnknownIdError, match=r"user 'viewer_12'. Did you mean 'viewer-12'"):
        model.recommend("viewer_12")
    with pytest.raises(UnknownIdError, match=r"item 'fargoo'. Did you mean 'fargo' \(Fargo\)"):
        model.recommend(history=["fargoo"])
    with pytest.raises(UnknownIdError, match=r"Did you mean 'big-lebowski'"):
        model.explain("viewer-1", "The Big Lebowski")
    with pytest.raises(UnknownIdError, match="user 'nobody'"):
        model.score([("nobody", "fargo")])


def test_bad_calls(model):
    for arguments in (
        {},
        {"user": "viewer-1", "history": []},
        {"user": "viewer-1", "k": 0},
        {"user": "viewer-1", "k": 2.0},
        {"user": "viewer-1", "seen": True},
        {"user": "viewer-1", "horizon": "soon"},
        {"user": "viewer-1", "unknown": "ignore"},
    ):
        with pytest.raises(InputError):
            model.recommend(**arguments)
    with pytest.raises(UnknownIdError, match="Unknown option 'seen'"):
        model.score([("viewer-1", "fargo")], seen="only")
    with pytest.raises(KgmotifError, match="not fitted"):
        type(model)().recommend("viewer-1")
    with pytest.raises(InputError, match="takes a Dataset"):
        type(model)().fit(pl.DataFrame())


def test_every_verb_tells_the_scorer_its_horizon(example, monkeypatch):
    def scores(scorer, users):
        return np.full((users.size, len(scorer.catalogue)), 1.0 + (users.horizon == "later"))

    model = km.Popularity().fit(example)
    monkeypatch.setattr(model.scorer_class, "scores", scores)
    for horizon, expected in [(None, 1), ("later", 2)]:
        tables = [
            model.recommend([*USERS, "new"], horizon=horizon, unknown="visitor", cart=["alien"]),
            model.score([("viewer-1", "fargo")], horizon=horizon),
            model.score_items(history=[], items=["fargo"], horizon=horizon),
            model.audience("fargo", horizon=horizon),
        ]
        assert {score for table in tables for score in table["score"]} == {expected}
        assert model.explain("viewer-1", "fargo", horizon=horizon).score == expected


def test_what_a_scorer_adds_to_every_cart_is_no_likeness(example, monkeypatch):
    def scores(scorer, users):
        return np.tile(scorer.catalogue.item_counts * (1 + users.cart_size), (users.size, 1))

    by_facts_alone = km.Popularity().fit(example).similar("fargo")
    monkeypatch.setattr(km.Popularity.scorer_class, "scores", scores)
    assert km.Popularity().fit(example).similar("fargo").equals(by_facts_alone)


def test_a_model_without_a_scorer_says_so(example):
    class Old(km.Model):
        pass

    for use in (lambda: Old().fit(example), lambda: Old().recommend("viewer-1")):
        with pytest.raises(KgmotifError, match="Old has no scorer_class"):
            use()


def test_a_saved_model_answers_the_same(model, tmp_path):
    model.save(tmp_path / "model.kgm")
    loaded = km.load(tmp_path / "model.kgm")
    assert repr(loaded) == repr(model)
    assert loaded.recommend(USERS).equals(model.recommend(USERS))


@pytest.mark.parametrize(
    "duplicate", [copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))]
)
def test_a_used_model_can_be_copied_and_pickled(model, duplicate):
    def answers(asked):
        lists = asked.recommendations(USERS[:2], exclude="genre=Comedy", diversity=0.3)
        visitor = asked.recommendations(history=["fargo", "psycho"])
        explanation = asked.explain("viewer-1", "alien").to_dict()
        return lists, visitor, explanation, asked.similar("fargo").to_dicts()

    expected = answers(model)
    assert answers(duplicate(model)) == expected


@pytest.mark.slow
def test_row_order_and_threads_change_nothing(model, example, monkeypatch):
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 1)
    events = example.interactions.to_frame().sample(fraction=1, shuffle=True, seed=1)
    again = type(model)().fit(km.Dataset.read(interactions=events, graph=example.graph))
    assert again.recommend(USERS).equals(model.recommend(USERS))


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("with_graph", [True, False])
def test_the_smallest_data_with_numbers_for_ids(name, with_graph):
    events = pl.DataFrame({"user": [1, 2, 2], "item": [10, 10, 20], "rating": [1, 5, 4]})
    facts = pl.DataFrame({"subject": [10, 20], "predicate": "genre", "object": "Crime"})
    data = km.Dataset.read(interactions=events, graph=facts if with_graph else None)
    table = unfitted(name).fit(data).recommend(1)
    assert table.select("user", "item").rows() == [("1", "20")]
    assert table["score"].is_finite().all()


def test_fitting_again_forgets_the_first_data(model):
    events = pl.DataFrame({"user": ["a", "b", "b"], "item": ["x", "x", "y"], "rating": 4})
    used = restored(model, model.data, model.scorer.parameters)
    used.recommend("viewer-1")
    assert used.fit(km.Dataset.read(interactions=events)).recommend("a")["item"].to_list() == ["y"]


def test_it_has_profiles_if_it_says_so(model):
    if model.scorer.has_profiles:
        assert len(model.profile("viewer-1")) > 0
    else:
        with pytest.raises(InputError, match="has no profiles"):
            model.profile("viewer-1")
