"""Steering, checked against the graph's triples and the unsteered model."""

import json
import math
from collections import Counter, defaultdict

import polars as pl
import pytest

import kgmotif as km
from kgmotif.data.texts import IN_TITLE
from kgmotif.errors import InputError, UnknownIdError
from kgmotif.features.words import Words

USER = "viewer-1"
USERS = [f"viewer-{number}" for number in range(1, 13)]


@pytest.fixture(scope="module")
def facts(example):
    """Each item's (property, value) pairs."""
    found = defaultdict(set)
    for subject, predicate, object_ in example.graph.triples().iter_rows():
        found[subject].add((predicate, object_))
    # The words have their own oracle, in the tests of features.
    words = Words.of(example)
    for item, entry in zip(words.by_item.row_indices, words.by_item.values, strict=True):
        found[example.items[item]].add((IN_TITLE, words.vocabulary["spellings"][int(entry)]))
    return found


@pytest.fixture(scope="module")
def popularity(example):
    return km.Popularity().fit(example)


@pytest.fixture(scope="module", params=["taste", "popularity", km.ItemKNN, km.TasteRating])
def model(request, example):
    if isinstance(request.param, str):
        return request.getfixturevalue(request.param)
    return request.param().fit(example)


@pytest.fixture(scope="module")
def small():
    triples = [
        ("a", "genre", "g1"), ("g1", "label", "Action & Adventure"), ("a", "actor", "p1"),
        ("b", "genre", "g2"), ("g2", "label", "Drama"), ("b", "director", "p1"),
        ("c", "genre", "g1"), ("c", "actor", "p2"), ("c", "formula", "E=mc2"),
        ("p1", "label", "Kim Lee"), ("p2", "label", "Kim Lee"),
        ("a", "sequel", "b"), ("b", "sequel", "c"), ("new", "genre", "g2"),
    ]  # fmt: skip
    graph = pl.DataFrame(triples, schema=["subject", "predicate", "object"], orient="row")
    events = pl.DataFrame({"user": "u", "item": ["a", "b", "c"]})
    return km.Popularity().fit(km.Dataset.read(interactions=events, graph=graph))


def having(facts, predicate, label):
    return {
        item
        for item, own in facts.items()
        if any(p == predicate and value.endswith(label) for p, value in own)
    }


def facts_of(pattern):
    return {(edge.predicate, pattern.nodes[edge.target].term) for edge in pattern.edges}


def ranking(model, user=USER, **steering):
    return dict(model.recommend(user, k=1000, reasons=False, **steering)["item", "score"].rows())


def live_pattern(taste, facts, user=USER):
    """The user's strongest pattern that an unseen item matches."""
    unseen = ranking(taste, user)
    return next(p for p in taste.profile(user) if any(facts_of(p) <= facts[i] for i in unseen))


def test_filters_remove_items_and_change_nothing_else(model, facts):
    kept = having(facts, "genre", "Comedy") - having(facts, "actor", "John Goodman")
    kept -= having(facts, "genre", "Romance") & having(facts, "decade", "1990s")
    exclude = ["john GOODMAN", "genre=Romance & decade=1990s"]
    filtered = ranking(model, require="Genre = comedy", exclude=exclude)
    assert list(filtered.items()) == [row for row in ranking(model).items() if row[0] in kept]
    assert 5 < len(filtered) < len(ranking(model, require="genre=Comedy"))


@pytest.mark.parametrize(
    ("name", "items"),
    [
        ("action & adventure", "ac"),
        ("genre=Action & Adventure & actor=p2", "c"),
        ("G2", "b"),
        ("director=kim lee", "b"),
        ("E=mc2", "c"),
        ("formula=E=mc2", "c"),
        ("sequel=b", "a"),
        ("^sequel=b", "c"),
        ("sequel=a", "b"),
        ("Drama & actor=p2", ""),
    ],
)
def test_ways_to_name_facts(small, name, items):
    assert "".join(small.recommend(history=[], require=name, diversity=0.1)["item"]) == items


def test_filters_cover_candidates_outside_the_catalogue(small):
    table = small.recommend(history=[], candidates=["new", "a"], require="Drama")
    assert table["item"].to_list() == ["new"]


@pytest.mark.parametrize(
    ("steering", "error", "message"),
    [
        ({"require": "kim lee"}, UnknownIdError, "'actor=p1', 'actor=p2' or 'director=Kim Lee'"),
        ({"require": "actor=Kim Lee"}, UnknownIdError, "'actor=p1' or 'actor=p2'"),
        ({"exclude": "dramma"}, UnknownIdError, "Did you mean 'genre=Drama'"),
        ({"require": "gnere=Drama"}, UnknownIdError, "Did you mean 'genre'"),
        ({"require": "zzz"}, UnknownIdError, "look like 'genre=Action & Adventure'"),
        ({"require": [3]}, InputError, "as text"),
        ({"require": {"edges": [{}]}}, InputError, "Take one from a profile"),
        ({"requires": "Drama"}, UnknownIdError, "Did you mean 'require'"),
        ({"diversity": 1.5}, InputError, "from 0 to 1"),
        ({"diversity": math.nan}, InputError, "from 0 to 1"),
        ({"boost": "Drama", "boost_factor": -1}, InputError, "from 0 to"),
        ({"boost": "Drama", "boost_factor": 1e308}, InputError, "from 0 to 1,000,000"),
        ({"boost": {"Drama": math.inf}}, InputError, "from 0 to"),
        ({"mute": "Drama"}, InputError, "Use a taste model"),
    ],
)
def test_bad_steering_names_its_cause(small, steering, error, message):
    with pytest.raises(error, match=message):
        small.recommend(history=[], **steering)


def test_without_a_graph(example):
    model = km.ItemKNN().fit(km.Dataset.read(interactions=example.interactions))
    for steering in ({"require": "Comedy"}, {"diversity": 0.5}):
        with pytest.raises(km.KgmotifError, match="a graph"):
            model.recommend(USER, **steering)
    assert model.similar("fargo")["text"].str.starts_with("No shared facts").sum() == 10


def test_a_name_mutes_every_pattern_with_the_fact_for_those_who_have_one(taste, facts):
    before = {one.user: one for one in taste.profiles(USERS)}
    joint = next(p for one in before.values() for p in one if len(p.edges) > 1)
    fact = min(facts_of(joint))
    after = taste.profiles(USERS, mute="=".join(fact), boost="=".join(fact))
    for user, patterns in before.items():
        weights = {p.shape: p.weight for p in after[user]}
        for pattern in patterns:
            if fact in facts_of(pattern):
                assert weights[pattern.shape] == 0
            elif all(fact not in facts[item] for item in pattern.items):
                assert weights[pattern.shape] == pattern.weight

    events = taste.data.interactions.to_frame()
    with_it = events.filter(pl.col("item").is_in([i for i in facts if fact in facts[i]]))["user"]
    others = [user for user in taste.users if user not in with_it][:3]
    with pytest.raises(UnknownIdError, match=r"profile has no pattern .* strongest are '\w+="):
        taste.recommend(others[0], mute="=".join(fact))
    with pytest.raises(UnknownIdError, match="None of these users"):
        taste.recommend_batches(others, boost=joint)


def test_a_pattern_survives_json(taste, facts):
    pattern = live_pattern(taste, facts)
    posted = json.loads(json.dumps(pattern.to_dict()))
    assert ranking(taste, boost=posted) == ranking(taste, boost=pattern) != ranking(taste)


def test_raters_refuse_to_mute(example):
    rater = km.TasteRating().fit(example)
    with pytest.raises(InputError, match="not a plain sum"):
        rater.recommend(USER, mute=rater.profile(USER)[0])


def overlap_function(facts, n_items):
    sizes = Counter(fact for own in facts.values() for fact in own)

    def total(some):
        return sum(math.log((n_items + 1) / sizes[fact]) for fact in some if sizes[fact] > 1)

    return lambda a, b: total(facts[a] & facts[b]) / math.sqrt(total(facts[a]) * total(facts[b]))


def test_diversity_is_maximal_marginal_relevance(model, facts):
    overlap = overlap_function(facts, len(model.data.items))
    scores = dict(list(ranking(model).items())[:100])
    low, high = min(scores.values()), max(scores.values())
    left, chosen = list(scores), []
    while len(chosen) < 8:
        near = {i: max((overlap(i, other) for other in chosen), default=0) for i in left}
        most = max(near.values()) or 1
        merit = {i: 0.4 * (scores[i] - low) / (high - low) - 0.6 * near[i] / most for i in left}
        chosen.append(max(left, key=merit.get))
        left.remove(chosen[-1])
    table = model.recommend(USER, k=8, diversity=0.6)
    assert table["item"].to_list() == chosen != list(scores)[:8]
    assert table["rank"].to_list() == list(range(1, 9))
    assert table["score"].to_list() == [scores[item] for item in chosen]
    assert model.explain(USER, chosen[5], k=8, diversity=0.6).rank == 6
    passed_over = next(item for item in scores if item not in chosen)
    explained = model.explain(USER, passed_over, k=8, diversity=0.6)
    assert explained.rank == 9
    assert explained.notes[0].gap == pytest.approx(scores[chosen[-1]] - scores[passed_over])


def test_why_not_gives_the_gap_and_the_strongest_patterns_lacked(taste, facts):
    rows = list(ranking(taste).items())
    (last, bar), (item, score) = rows[4], rows[30]
    explained = taste.explain(USER, item, k=5)
    gap, *lacks = explained.notes
    assert (gap.kind, gap.item, gap.gap) == ("gap", last, pytest.approx(bar - score))
    lacked = [p for p in taste.profile(USER) if p.weight > 0 and not facts_of(p) <= facts[item]]
    assert [note.weight for note in lacks] == [p.weight for p in lacked[:3]] != []
    assert all(note.pattern in lacked for note in lacks)
    assert sum(r.contribution for r in explained.reasons) == pytest.approx(score)
    assert gap.text in repr(explained)
    assert taste.explain(USER, last, k=5).notes == []
    muted = taste.explain(USER, item, k=1, mute=lacked[0])
    assert lacked[0].shape not in [note.pattern.shape for note in muted.notes if note.pattern]


def test_why_not_names_the_filter(model, facts):
    crime = having(facts, "genre", "Crime")
    item = next(item for item in ranking(model) if item in crime)
    explained = model.explain(USER, item, exclude=["crime", "genre=Animation"])
    assert [n.filter for n in explained.notes if n.kind == "filter"] == ["exclude genre=Crime"]
    assert explained.rank is None
    assert "filtered out" in explained.headline
    others = [item for item in ranking(model) if item not in crime]
    assert model.explain(USER, others[40], exclude="crime").rank == 41


def test_similar_items_come_with_the_facts_they_share(model, facts):
    table = model.similar("fargo", k=6)
    assert table["rank"].to_list() == list(range(1, 7))
    assert table["score"].is_sorted(descending=True)
    assert "fargo" not in table["item"]
    assert len(set(table["item"]) & having(facts, "director", "Joel Coen")) >= 3
    for item, shared in table["item", "facts"].iter_rows():
        assert {(f["predicate"], f["object"]) for f in shared} == facts["fargo"] & facts[item]
    assert table["text"][0].startswith("Both are")
    name = table["facts"][0][0]["name"]
    assert table["item"][0] not in model.similar("fargo", exclude=name)["item"]


def test_similar_falls_back_on_overlap_and_doubts_obscure_items(popularity, facts, example):
    overlap = overlap_function(facts, len(example.items))
    counts = Counter(example.interactions.to_frame()["item"])
    expected = {
        item: overlap("alien", item) * (1 + (counts[item] + 1) / (counts[item] + 6))
        for item in facts
        if item != "alien" and overlap("alien", item)
    }
    found = dict(popularity.similar("alien", k=1000)["item", "score"].rows())
    assert found == pytest.approx({i: x / max(expected.values()) for i, x in expected.items()})


def test_similar_follows_the_audience_where_facts_are_equal():
    events = [(f"u{n}", item) for n in range(9) for item in ("ac" if n < 3 else "bd")]
    data = km.Dataset.read(
        interactions=pl.DataFrame(events, schema=["user", "item"], orient="row"),
        graph=pl.DataFrame({"subject": list("abcd"), "predicate": "genre", "object": "Drama"}),
    )
    assert km.ItemKNN().fit(data).similar("a")["item"].to_list() == ["c", "b", "d"]


def test_similar_names_words_before_codes():
    facts = {"maker_id": ["69", "69", *"1234"], "colour": ["Red", "Red", "Red", *["Blue"] * 3]}
    graph = pl.DataFrame({"subject": list("abcdef"), **facts}).unpivot(
        index="subject", variable_name="predicate", value_name="object"
    )
    events = pl.DataFrame({"user": "u", "item": list("abcdef")})
    model = km.Popularity().fit(km.Dataset.read(interactions=events, graph=graph))
    assert model.similar("a")["text"][0].endswith("with colour Red, and share 1 more fact")
