"""The reasons, profiles, muting and ignoring of `taste`, against sums over plain sets."""

import json
import re
from collections import defaultdict
from functools import cache

import numpy as np
import polars as pl
import pytest

import kgmotif as km
from kgmotif.errors import UnknownIdError
from kgmotif.models.contributions import EventContributions, MatchContributions
from kgmotif.recommend import parts
from kgmotif.recommend.steering import reweighing
from kgmotif.web.explorer.address import key_of
from tests.models import shops

VIEWERS = [f"viewer-{number}" for number in range(1, 7)]


@pytest.fixture(scope="module")
def shop():
    return shops.fitted(shops.busy_shop())


@cache
def facts_by_item(model):
    """Each item's (property, value) pairs, with its words."""
    features = model.scorer.features
    edges = features.edges.to_list()
    facts = defaultdict(set)
    for item, feature in zip(features.by_item.row_indices, features.by_item.values, strict=True):
        facts[model.data.items[item]].add((edges[feature]["predicate"], edges[feature]["object"]))
    return facts


def matches(model, pattern):
    wanted = {(edge.predicate, pattern.nodes[edge.target].term) for edge in pattern.edges}
    return {item for item, own in facts_by_item(model).items() if wanted <= own}


def batch_of(model, user, horizon=None):
    return model.scorer.known_users(model.data.users.find_each([user]))._replace(horizon=horizon)


def liked(model, user):
    events = batch_of(model, user).events
    return set(model.data.items.each(events.histories.values[events.is_liked]))


def added(model, user, kind=EventContributions, horizon=None):
    """What each past item adds to each item, by their ids."""
    batch = batch_of(model, user, horizon)
    of_terms = model.scorer.contributions(batch, model.scorer.catalogue.all_items)
    values = sum(part.values for part in of_terms if isinstance(part, kind))
    past = model.data.items.each(batch.events.histories.values)
    rows = zip(model.data.items.text, values, strict=True)
    return {item: dict(zip(past, row, strict=True)) for item, row in rows}


def scores(model, user, **options):
    table = model.score([(user, item) for item in model.data.items.text], **options)
    return dict(table["item", "score"].rows())


def shown_patterns(model, user):
    explained = (model.explain(user, item) for item in model.recommend(user)["item"])
    reasons = (reason for each in explained for reason in each.reasons if reason.pattern)
    return list({key_of(reason.pattern): reason.pattern for reason in reasons}.values())


@pytest.mark.parametrize("user", VIEWERS)
def test_each_past_item_is_told_once_under_a_pattern_that_it_matches(taste, user):
    in_all, by_match = added(taste, user), added(taste, user, MatchContributions)
    n_patterns = 0
    for item in taste.recommend(user, k=15)["item"]:
        reasons = taste.explain(user, item).reasons
        left = [each for each in reasons if each.kind in ("pattern", "history")]
        untold = set(in_all[item])
        # The reasons are sorted by size, so the order in which they took their items is searched.
        while left:
            taken = [(each, untold & set(each.evidence)) for each in left]
            reason, items = next(
                (each, items)
                for each, items in taken
                if each.contribution == pytest.approx(sum(in_all[item][past] for past in items))
            )
            left.remove(reason)
            untold -= items
            if reason.pattern:
                n_patterns += 1
                matching = matches(taste, reason.pattern)
                assert item in matching
                assert set(reason.evidence) == matching & liked(taste, user)
                assert reason.pattern.catalogue_share == len(matching) / len(taste.data.items)
                assert len(items) >= 2
                assert 1 <= len(reason.pattern.edges) <= 3
                assert reason.parts["match"] == pytest.approx(sum(by_match[item][i] for i in items))
                assert sum(reason.parts.values()) == pytest.approx(reason.contribution)
                largest = sorted(items, key=in_all[item].get, reverse=True)[:2]
                labels = [
                    taste.data.item_labels[i] for i in taste.data.items.find_each(largest).tolist()
                ]
                assert reason.text.endswith(" and ".join(labels))
                assert re.match(rf"(Your|You liked) {len(reason.evidence)} ", reason.text)
            elif reason.in_common:
                assert {item, *items} <= matches(taste, reason.in_common)
    assert n_patterns > 5


def test_a_features_term_is_divided_by_the_past_items_shares_of_its_amount(example):
    events = example.interactions.to_frame().drop("timestamp", "rating")
    model = km.Taste(epochs=2, width=8).fit(
        km.Dataset.read(interactions=events, graph=example.graph)
    )
    scorer = model.scorer
    by_item = scorer.features.by_item
    weights = scorer.parameters["terms"]["feature_match"]["weights"][:, 0]
    has = by_item.to_scipy(np.ones(len(by_item.values)), len(weights)).toarray() * (weights != 0)
    scaled = has / has.sum(axis=1, keepdims=True).clip(1) ** scorer.config.network.scale_power
    past = scaled[batch_of(model, "viewer-1").events.histories.values]
    expected = (scaled * weights / np.sqrt(past.sum(axis=0)).clip(1e-9)) @ past.T
    found = np.array(
        [[*row.values()] for row in added(model, "viewer-1", MatchContributions).values()]
    )
    np.testing.assert_allclose(found / found.sum(), expected / expected.sum(), rtol=1e-4)


def test_a_list_has_up_to_three_reasons_that_cite_only_liked_items(taste):
    counts = set()
    for row in taste.recommendations(taste.users[:40]):
        citing = [reason for reason in row["reasons"] if reason["evidence"]]
        counts.add(len(citing))
        assert all(set(each["evidence"]) <= liked(taste, row["user"]) for each in citing)
        assert all(each["contribution"] > 0 for each in citing)
        assert all(("parts" in each) == (each["kind"] == "pattern") for each in row["reasons"])
    assert max(counts) == 3


def flattened(value):
    """The leaves of nested lists and dictionaries, with their keys and without nulls."""
    if isinstance(value, dict):
        value = [[key, each] for key, each in value.items() if each is not None]
    if isinstance(value, list):
        return [leaf for each in value for leaf in flattened(each)] + ["end"]
    return [value]


@pytest.mark.parametrize("is_cut_up", [False, True])
@pytest.mark.parametrize("name", ["taste", "shop", "knn"])
def test_a_table_of_many_users_has_the_reasons_that_each_gets_alone(
    request, monkeypatch, example, name, is_cut_up
):
    model = km.ItemKNN().fit(example) if name == "knn" else request.getfixturevalue(name)
    users = model.users[::9].to_list()[:12]
    alone = [row for user in users for row in model.recommendations(user, seen="allow")]
    if is_cut_up:
        monkeypatch.setattr(parts, "_EVENTS_AT_ONCE", 50)
        monkeypatch.setattr(parts, "ITEMS_AT_ONCE", 4)
    together = model.recommend(users, seen="allow").to_dicts()
    assert flattened(together) == pytest.approx(flattened(alone))


@pytest.mark.parametrize("max_facts", [0, 1, 2])
def test_max_facts_limits_every_pattern(example, max_facts):
    model = km.Taste(epochs=2, width=8, max_facts=max_facts).fit(example)
    patterns = [p for user in VIEWERS for p in (*model.profile(user), *shown_patterns(model, user))]
    assert max((len(pattern.edges) for pattern in patterns), default=0) == max_facts


@pytest.fixture(scope="module")
def coded():
    """A shop whose makers have a code and a name, and whose years imply their decades."""
    numbers = range(120)
    facts = {
        "manufacturer_id": [f"{60 + n % 12}" for n in numbers],
        "shelf": [f"Shelf {'ABCDEFGHIJKL'[n % 12]}" for n in numbers],
        "year": [f"in {2000 + n % 24}" for n in numbers],
        "decade": [f"the {(2000 + n % 24) // 10}0s" for n in numbers],
    }
    graph = pl.DataFrame({"subject": [f"i{n}" for n in numbers], **facts}).unpivot(
        index="subject", variable_name="predicate", value_name="object"
    )
    random = np.random.default_rng(0)
    events = [
        (f"u{u}", f"i{12 * n + u % 12}") for u in range(96) for n in random.permutation(10)[:5]
    ]
    log = pl.DataFrame(events, ["user", "item"], orient="row")
    return km.Taste(epochs=3, width=8).fit(km.Dataset.read(interactions=log, graph=graph))


def test_a_code_is_not_named_where_words_say_the_same_and_nothing_is_restated(coded):
    texts = coded.recommend(coded.users[:24], k=3)["reasons"].explode().struct["text"]
    assert texts.str.contains("Shelf").sum() >= 24
    assert not texts.str.contains("manufacturer").any()
    assert not (texts.str.contains("in 20") & texts.str.contains("the 20")).any()


@pytest.mark.parametrize(
    ("kinds", "start"),
    [
        (["purchase", "purchase"], "You bought 2 "),
        (["view", "view"], "You viewed 2 "),
        (["view", "purchase"], "You bought or viewed 2 "),
        (["view"], "You viewed i7"),
        (["cart"], "You put i7 in the cart"),
    ],
)
def test_reasons_say_what_the_user_did(shop, kinds, start):
    history = shops.history_of(*((7 * (n + 1), 199, kind) for n, kind in enumerate(kinds)))
    reasons = shop.explain(item="i21", history=history, horizon="later").reasons
    assert next(reason.text for reason in reasons if reason.evidence).startswith(start)


def test_a_rating_is_told_and_a_poor_one_is_no_evidence(taste):
    def texts(**ratings):
        history = {
            "item": [item.replace("_", "-") for item in ratings],
            "rating": [*ratings.values()],
        }
        reasons = taste.explain(item="blood-simple", history=history).reasons
        return {reason.evidence: reason.text for reason in reasons}

    assert texts(fargo=4)["fargo",].startswith("You rated Fargo at 4; both are ")
    mixed = texts(fargo=5, barton_fink=4, true_grit=2)
    assert mixed["barton-fink", "fargo"].startswith("You liked 2 of your 3 films directed by ")
    assert "rated True Grit poorly, at 2" in mixed["true-grit",]


def test_what_an_own_item_adds_to_itself_goes_with_its_repeat(shop, taste):
    for row in shop.recommendations(["u1", "u2"], seen="only"):
        [own] = (reason for reason in row["reasons"] if reason["evidence"] == [row["item"]])
        assert own["kind"] == "repeat"
        assert all(len(each["evidence"]) > 2 for each in row["reasons"] if "pattern" in each)
        assert sum(each["contribution"] for each in row["reasons"]) == pytest.approx(row["score"])
    item = min(liked(taste, "viewer-1"))
    [own] = (r for r in taste.explain("viewer-1", item).reasons if r.evidence == (item,))
    assert "this very item" in own.text
    assert own.contribution == pytest.approx(added(taste, "viewer-1")[item][item])


def test_a_list_leaves_out_a_negligible_trend(shop):
    n_left_out = 0
    for row in shop.recommendations(shop.users[:10], seen="allow"):
        sizes = {reason["kind"]: abs(reason["contribution"]) for reason in row["reasons"]}
        n_left_out += "trend" not in sizes
        sizes.pop("rest", None)
        assert sizes.get("trend", np.inf) >= 0.05 * max(sizes.values())
    assert 0 < n_left_out < 100


@pytest.mark.parametrize("least_a_pass", [1, 1000])
@pytest.mark.parametrize("horizon", ["next", "later"])
@pytest.mark.parametrize(("name", "user"), [("taste", "viewer-2"), ("shop", "u3")])
def test_steering_scales_what_a_patterns_past_items_add_to_its_items(
    request, monkeypatch, name, user, horizon, least_a_pass
):
    monkeypatch.setattr(reweighing, "_LEAST_ITEMS_A_PASS", least_a_pass)
    model = request.getfixturevalue(name)
    muted, *boosted = shown_patterns(model, user)[:4]
    factors = {pattern: 0.5 + number for number, pattern in enumerate(boosted)}
    options = {"mute": muted, "boost": factors, "horizon": horizon}
    expected = scores(model, user, horizon=horizon)
    matching = [(matches(model, each), factor) for each, factor in [*factors.items(), (muted, 0)]]
    own = liked(model, user)
    for item, by_past in added(model, user, horizon=horizon).items():
        for past in own:
            last = [1, *(factor for items, factor in matching if {item, past} <= items)][-1]
            expected[item] += (last - 1) * by_past[past]
    assert boosted
    assert scores(model, user, **options) == pytest.approx(expected, abs=1e-6)
    for row in model.recommendations(user, k=1000, seen="allow", **options):
        assert sum(r["contribution"] for r in row["reasons"]) == pytest.approx(
            row["score"], abs=1e-6
        )
        assert muted.sparql not in [
            r["pattern"]["sparql"] for r in row["reasons"] if "pattern" in r
        ]


def test_a_boost_is_told(taste):
    pattern = taste.profile("viewer-1")[0]
    [row] = taste.recommendations("viewer-1", k=1, boost={pattern: 50})
    assert row["reasons"][0]["text"].endswith("(weight times 50)")


@pytest.mark.parametrize("user", VIEWERS[:2])
def test_any_pattern_of_a_reason_can_be_muted_by_its_dictionary_or_its_name(taste, user):
    plain = scores(taste, user)
    for pattern in shown_patterns(taste, user):
        by_dictionary = scores(taste, user, mute=json.loads(json.dumps(pattern.to_dict())))
        assert by_dictionary == scores(taste, user, mute=key_of(pattern)) != plain


@pytest.mark.parametrize("user", VIEWERS[:3])
def test_a_profiles_weight_is_what_muting_takes_from_the_best_items(taste, user):
    best = set(taste.recommend(user, k=50)["item"])
    plain = scores(taste, user)
    profile = taste.profile(user)
    for pattern in profile.patterns[::3]:
        muted = scores(taste, user, mute=pattern)
        falls = [plain[item] - muted[item] for item in best & matches(taste, pattern)]
        assert pattern.weight == pytest.approx(np.mean(falls))
        steered = {each.shape: each.weight for each in taste.profile(user, mute=pattern)}
        assert steered.keys() == {each.shape for each in profile}
        assert steered[pattern.shape] == 0
    assert len(profile) > 3


@pytest.mark.parametrize("model_class", [km.Taste, km.ItemKNN, km.TasteRating])
def test_an_ignored_item_is_as_if_it_had_never_been_chosen_and_is_not_listed(
    example, taste, model_class
):
    model = taste if model_class is km.Taste else model_class().fit(example)
    events = example.interactions.to_frame().filter(user="viewer-1").drop("user")
    gift = events.filter(pl.col("rating") > 3)["item"][-1]
    without = events.filter(pl.col("item") != gift)
    for seen in ("exclude", "allow"):
        found = model.recommend("viewer-1", k=1000, ignore=gift, seen=seen)
        expected = model.recommend(history=without, k=1000, exclude=f"item={gift}", seen=seen)
        assert found["user"].unique().to_list() == ["viewer-1"]
        assert found.drop("user").equals(expected.drop("user"))
    explained = model.explain("viewer-1", gift, ignore=[gift])
    assert (explained.rank, explained.notes[0].filter) == (None, "ignore")
    if model.scorer.has_profiles:
        assert all(gift not in each.items for each in model.profile("viewer-1", ignore=gift))


def test_ignoring_takes_out_every_event_with_the_item(shop):
    log = shops.busy_shop().filter(user="u1").drop("user")
    often = log["item"].mode().min()
    found = shop.recommend(history=log, ignore=often, seen="allow")
    without = log.filter(pl.col("item") != often)
    assert found.equals(shop.recommend(history=without, exclude=f"item={often}", seen="allow"))


def test_only_a_past_item_can_be_ignored(taste):
    with pytest.raises(UnknownIdError, match="'alien' is not in this history"):
        taste.recommend(history=["fargo"], ignore="alien")
    with pytest.raises(UnknownIdError, match="Did you mean 'fargo'"):
        taste.recommend(history=["fargo"], ignore="fargoo")
