from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import kgmotif as km
from kgmotif.data.ratings import RatingMeaning
from kgmotif.example.films import film_table
from kgmotif.example.viewers import matching_films, simulate
from kgmotif.models.contributions import EventContributions, MatchContributions, summed
from tests.models.helpers import assert_reasons_add_up, without_term


@pytest.fixture(scope="module")
def real_taste(movielens):
    return km.Taste(epochs=4, width=32).fit(movielens)


def events_of(model, user):
    return model.data.interactions.to_frame().filter(user=user)


def check_every_claim(model, users):
    """Recount what each reason holds, from plain tables of the events and the facts."""
    events = model.data.interactions.to_frame()
    facts_of = defaultdict(set)
    for subject, predicate, value in model.data.graph.triples().rows():
        facts_of[subject].add((predicate, value))
    users_of = Counter(events["item"])
    kinds = set()
    for row in model.recommendations(users):
        item = row["item"]
        ratings = dict(events.filter(user=row["user"]).select("item", "rating").rows())
        for reason in row["reasons"]:
            assert all(ratings[past] > 2 for past in reason["evidence"])
            if reason["kind"] == "pattern":
                nodes, edges = reason["pattern"]["nodes"], reason["pattern"]["edges"]
                facts = {(edge["predicate"], nodes[edge["target"]]["term"]) for edge in edges}
                # The words of titles are no triples. The tests of `features` recount them.
                if any(predicate.startswith("kgmotif:") for predicate, _ in facts):
                    continue
                matching = {past for past in ratings if facts <= facts_of[past]}
                assert facts <= facts_of[item]
                assert reason["pattern"]["count"] == len(matching)
                assert set(reason["evidence"]) == {past for past in matching if ratings[past] > 2}
            elif reason["kind"] == "prior" and users_of[item]:
                assert reason["text"] == f"Chosen by {users_of[item]:,} of {len(model.users)} users"
            kinds.add(reason["kind"])
    assert kinds >= {"pattern", "history", "prior"}


def test_every_claim_is_true_of_the_example(taste):
    check_every_claim(taste, taste.users[:60])


def test_every_claim_is_true_of_movielens(real_taste):
    check_every_claim(real_taste, real_taste.users.gather_every(10))


def test_movielens_items_have_weighed_and_specific_patterns(real_taste):
    table = real_taste.recommend(real_taste.users).with_row_index()
    reasons = table.explode("reasons").unnest("reasons")
    weighed = reasons.filter(pl.col("contribution") >= 0.05, kind="pattern")
    specific = weighed.filter(pl.col("pattern").struct.field("catalogue_share") < 0.05)
    assert weighed["index"].n_unique() >= 0.9 * len(table)
    assert specific["index"].n_unique() >= 0.5 * len(table)


def test_planted_tastes_are_recovered(taste):
    films = film_table()
    found, in_taste = [], []
    best = taste.recommend(taste.users, k=3, reasons=False)
    for viewer, planted in simulate(films).tastes.items():
        seen = set(taste.data.interactions.to_frame().filter(user=viewer)["item"])
        groups = [set(films["id"].filter(matching_films(films, each))) for each in planted]
        strongest = [set(pattern.items) for pattern in taste.profile(viewer).patterns[:4]]
        for group in groups:
            own = group & seen
            found.append(any(len(own & items) >= 0.7 * len(own | items) for items in strongest))
        in_taste += [item in groups[0] | groups[1] for item in best.filter(user=viewer)["item"]]
    assert np.mean(found) > 0.85
    # About 4% of a viewer's unseen films are in their tastes.
    assert np.mean(in_taste) > 0.6


def test_an_items_match_is_divided_among_the_past_items(taste):
    scorer = taste.scorer
    user = scorer.known_users(taste.data.users.find_each(["viewer-1"]))
    fall = scorer.scores(user) - without_term(taste, "feature_match").scorer.scores(user)
    parts = scorer.contributions(user, scorer.catalogue.all_items)
    of_events = [part.values for part in parts if isinstance(part, MatchContributions)]
    assert fall.max() > 0.5
    np.testing.assert_allclose(np.hstack(of_events).sum(axis=1), fall[0], atol=1e-9)


def test_poorly_rated_items_are_seen_but_recommend_nothing(taste):
    coens = ["fargo", "raising-arizona", "millers-crossing", "blood-simple"]
    loved, hated = (pl.DataFrame({"item": coens, "rating": stars}) for stars in (5, 1))
    assert "Coen" in taste.profile(history=loved)[0].text
    assert len(taste.profile(history=hated)) == 0
    everything = taste.recommend(history=[], k=200, horizon="next")
    unseen = everything.filter(~pl.col("item").is_in(coens))
    assert taste.recommend(history=hated)["item"].equals(unseen["item"].head(10))


def test_two_stars_speak_only_through_vectors_and_are_never_cited(taste):
    history = pl.DataFrame({"item": ["psycho", "fargo"], "rating": [5, 2], "timestamp": [1, 2]})
    rows = taste.recommendations(history=history, k=30)
    assert {item for row in rows for each in row["reasons"] for item in each["evidence"]} == {
        "psycho"
    }

    def scores(model, stars):
        history = {"item": ["fargo"], "rating": [stars]}
        return model.score_items(items=taste.data.items.text, history=history)["score"].to_list()

    without = without_term(taste, "item_embeddings")
    assert scores(taste, 2) != scores(taste, 1)
    assert scores(without, 2) == scores(without, 1)


@pytest.mark.parametrize(
    ("ratings", "poor"),
    [
        ([1, 2, 3, 4, 5] * 40 + [45], {1, 2}),
        ([0.5, 2, 2.5, 4, 5], {0.5, 2}),
        ([0, 0, 1], {0}),
        ([4, 5], set()),
        ([1, 1], set()),
        ([0] * 200 + [1], {0}),
    ],
)
def test_which_ratings_are_poor(ratings, poor):
    columns = {"user": np.arange(len(ratings)), "item": "a", "rating": np.array(ratings, float)}
    rows = pl.DataFrame(columns).with_columns(pl.col("user").cast(str), timestamp=0.0)
    events = km.Interactions.of_frame(rows, RatingMeaning(False, ()))
    data = replace(km.Dataset.read(interactions=rows.drop("rating")), interactions=events)
    limit = km.Popularity().fit(data).scorer.poor_below
    assert {rating for rating in ratings if rating < limit} == poor


@pytest.mark.parametrize(
    ("of_fargo", "of_psycho"),
    [
        ({"rating": [5]}, {"rating": [3]}),
        ({"timestamp": [1, 2, 3]}, {"timestamp": [3]}),
    ],
)
def test_a_higher_rating_or_a_repeat_counts_for_more(taste, of_fargo, of_psycho):
    def gap(first, second):
        parts = [{"item": "fargo"} | first, {"item": "psycho"} | second]
        history = pl.concat(pl.DataFrame(part) for part in parts)
        coen, hitchcock = (
            taste.explain(item=i, history=history) for i in ("blood-simple", "vertigo")
        )
        return coen.score - hitchcock.score

    assert gap(of_fargo, of_psycho) > gap(of_psycho, of_fargo) + 0.05


def test_a_row_that_is_exported_twice_is_one_event(taste):
    events = events_of(taste, "viewer-1").drop("rating")
    doubled = pl.concat([events, events.head(3)]).sort("timestamp")
    assert taste.recommend(history=doubled).equals(taste.recommend(history=events))


def test_play_counts_weigh_past_items(example):
    events = example.interactions.to_frame().drop("timestamp", "rating")
    plays = np.random.default_rng(0).integers(1, 6, len(events))
    data = km.Dataset.read(interactions=events.with_columns(plays=plays), graph=example.graph)
    model = km.Taste(epochs=4).fit(data)
    for plays, most_played in (([5, 1], 0), ([1, 5], 1)):
        parts = []
        for counts in (plays, [2, 2]):
            past = data.items.find_each(["rear-window", "psycho"])
            user = model.scorer.visitor(past, np.array(counts, float), np.arange(2.0))
            of_terms = model.scorer.contributions(user, data.items.find_each(["vertigo"]))
            parts.append(summed(of_terms, EventContributions).values[0])
        assert np.argmax(parts[0] - parts[1]) == most_played
    assert model.scorer.events.is_liked.all()


def test_poor_below_sets_which_ratings_are_poor(example):
    data = km.Dataset.read(interactions=example.interactions.to_frame().head(500))
    events = km.Taste(epochs=2, poor_below=4).fit(data).scorer.events
    assert set(events.ratings[events.is_liked]) == {4, 5}


def test_facts_about_a_user_serve_them_until_they_have_a_history(example):
    events = example.interactions.to_frame()
    fans = events.filter(item="my-neighbor-totoro")["user"].to_list()
    others = sorted(set(events["user"]) - set(fans))
    clubs = ["anime"] * (len(fans) + 1) + ["chess"] * (len(others) + 1)
    users = pl.DataFrame({"user": [*fans, "new-fan", *others, "new-other"], "club": clubs})
    model = km.Taste(epochs=4).fit(
        km.Dataset.read(interactions=events, graph=example.graph, users=users)
    )
    fan, other = (model.explain(user, "my-neighbor-totoro") for user in ("new-fan", "new-other"))
    assert fan.rank < model.explain(item="my-neighbor-totoro", history=[]).rank < other.rank
    expected = len(fans) * events["user"].is_in(fans).mean()
    assert fan.reasons[0].text == (
        f"Chosen by {len(fans)} of the {len(fans)} users with club anime ({expected:.1f} expected)"
    )
    assert sum(reason.contribution for reason in fan.reasons) == pytest.approx(fan.score)
    as_history = model.recommend(history=events_of(model, fans[0]))
    assert model.recommend(fans[0]).drop("user").equals(as_history.drop("user"))


def test_a_history_without_times_gets_no_claim_about_time(taste):
    table = taste.recommend(history=pl.DataFrame({"item": ["psycho", "vertigo", "fargo"]}))
    texts = table.explode("reasons").unnest("reasons").filter(kind="history")["text"]
    assert len(texts) > 0
    assert not texts.str.contains("last|recent|ago").any()


def test_an_item_with_no_events_is_recommended_for_its_facts(example):
    events = example.interactions.to_frame().filter(pl.col("item") != "true-grit")
    data = km.Dataset.read(interactions=events, graph=example.graph)
    model = km.Taste(epochs=6, width=32).fit(data)
    fan = model.explain("viewer-1", "true-grit")
    assert "Coen" in next(each.text for each in fan.reasons if each.evidence)
    assert fan.score > model.explain(item="true-grit", history=["psycho", "vertigo"]).score + 1


@pytest.mark.parametrize("name", ["example", pytest.param("movielens", marks=pytest.mark.slow)])
def test_new_items_are_neither_buried_nor_flood_the_lists(name, request):
    data = request.getfixturevalue(name)
    held = km.split(data, "new-items")
    model = km.Taste(epochs=6, width=32).fit(held.train)

    def share_new(**options):
        table = model.recommend(candidates=data.items.text, reasons=False, **options)
        return table["item"].is_in(held.known.items.take(held.candidates).implode()).mean()

    # A fifth of the items are new, and less is known of them.
    for horizon in ("next", "later"):
        assert 0.03 < share_new(user=model.users, horizon=horizon) < 0.35
        assert share_new(history=[], horizon=horizon) <= 0.4


def test_three_users_give_a_new_item_no_larger_terms_than_old_ones_get():
    events = {"user": list("aaabbcc"), "item": [1, 2, 5, 2, 3, 4, 5], "timestamp": range(7)}
    items = {"item": range(1, 7), "author": ["Jane Austen"] * 3 + ["Terry Pratchett"] * 3}
    data = km.Dataset.read(interactions=pl.DataFrame(events), items=pl.DataFrame(items))
    model = km.Taste().fit(data)

    def largest(item):
        return max(abs(r.contribution) for u in "abc" for r in model.explain(u, item).reasons)

    assert largest(6) <= max(map(largest, range(1, 6)))


def test_a_new_item_with_no_facts_scores_no_higher_than_the_old_ones_with_none(real_taste):
    data = real_taste.data
    described = data.graph.triples().to_series(0).value_counts().filter(pl.col("count") > 1)
    items = set(data.items.text) - set(described[:, 0])
    bare = real_taste.score_items(items=items, history=[], horizon="next")
    is_old = pl.col("item").is_in(data.interactions.to_frame()["item"].implode())
    old, new = (bare.filter(each)["score"].median() for each in (is_old, ~is_old))
    assert new <= old


@pytest.mark.parametrize(
    ("change", "settings"),
    [
        pytest.param(lambda events: events.filter(user="viewer-1"), {}, id="one user"),
        pytest.param(lambda events: events.filter(item="fargo"), {}, id="one item"),
        pytest.param(lambda events: events.group_by("user").head(1), {}, id="one event each"),
        pytest.param(lambda events: events.with_columns(rating=0), {}, id="zeros"),
        pytest.param(lambda events: events.with_columns(-pl.col("rating")), {}, id="negative"),
        pytest.param(lambda events: events, {"poor_below": 9}, id="all poor"),
        pytest.param(lambda events: events, {"width": 2}, id="narrow"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_odd_data_gives_scores_that_add_up(example, change, settings):
    events = change(example.interactions.to_frame().head(800))
    data = km.Dataset.read(interactions=events, graph=example.graph)
    model = km.Taste(epochs=2, **settings).fit(data)
    assert_reasons_add_up(model.recommendations(model.users[:3]))
    assert_reasons_add_up(model.recommendations(history=[]))


def test_without_times_the_order_of_rows_and_histories_is_nothing(example):
    events = example.interactions.to_frame().drop("timestamp")
    one, other = (
        km.Taste(epochs=3).fit(km.Dataset.read(interactions=rows, graph=example.graph))
        for rows in (events, events.reverse())
    )
    tables = [model.recommend(model.users[:30], reasons=False) for model in (one, other)]
    assert tables[0]["item"].equals(tables[1]["item"])
    np.testing.assert_allclose(tables[0]["score"], tables[1]["score"], atol=1e-9)
