"""Words of titles and descriptions, against a plain reading of the texts and against SPARQL."""

import random
from collections import defaultdict
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kgmotif as km
from kgmotif.errors import UnknownIdError
from kgmotif.features.catalogue import Catalogue
from kgmotif.features.words import MOST_TOKENS
from tests.rdf_helpers import EX, HEADER, store_of, units_found

EVENTS = pl.DataFrame({"user": ["ann", "ann", "bob"], "item": ["p0", "p1", "p1"]})
THINGS = ["lunch bag", "tea cup", "wall clock", "cake stand"]
COLOURS = ["red", "blue", "green", "pink", "ivory", "black"]


def read(events=EVENTS, **columns):
    """A catalogue with items p0, p1 and so on."""
    n_rows = len(next(iter(columns.values())))
    table = pl.DataFrame({"sku": [f"p{n}" for n in range(n_rows)], **columns})
    return km.Dataset.read(interactions=events, items=table)


def holders(data):
    """The items of each word and pair, by its label."""
    words = Catalogue(data).words
    by_entry = words.by_item.transpose(len(words))
    labels = enumerate(words.vocabulary["label"])
    return {label: set(by_entry.row(entry).tolist()) for entry, label in labels}


@pytest.fixture(scope="module")
def shop():
    """Each simulated customer buys one kind of thing, in several colours."""
    draw = random.Random(0)
    titles = [f"{colour} {thing}".upper() for thing in THINGS for colour in COLOURS]
    rows = [
        (f"u{user}", f"p{user % 4 * 6 + colour}", draw.randint(3, 5))
        for user in range(80)
        for colour in draw.sample(range(6), 4)
    ]
    events = pl.DataFrame(rows, ["user", "item", "rating"], orient="row")
    stuffs = ["cotton", "china", "steel", "glass"]
    blurbs = [f"<p>Made of {stuffs[n // 6]}, lot {n}</p>" for n in range(24)]
    return read(events, title=titles, description=blurbs)


@pytest.fixture(scope="module")
def shop_taste(shop):
    return km.Taste().fit(shop)


@pytest.mark.slow
@settings(max_examples=20)
@given(
    st.lists(
        st.lists(st.sampled_from(["red", "tea", "cup", "mug", "the", "12", ","]), max_size=6),
        min_size=2,
        max_size=8,
    )
)
def test_the_features_are_the_shared_words_and_pairs(titles):
    found = defaultdict(set)
    for item, title in enumerate(titles):
        for entry in [*zip(title), *pairwise(title)]:
            if not {"the", "12", ","} & set(entry):
                found[entry].add(item)
    pairs = [entry for entry in found if len(entry) == 2]
    repeats = {(word,) for pair in pairs for word in pair if found[word,] == found[pair]}
    kept = [entry for entry in found if len(found[entry]) > 1 and entry not in repeats]
    expected = {" ".join(entry): found[entry] for entry in kept}
    assert holders(read(title=[" ".join(title) or "?" for title in titles])) == expected


@pytest.mark.parametrize(
    ("titles", "expected"),
    [
        (["Crème Brûlée", "CREME BRULEE", "Crème Brûlée", "Crème"], ["Crème", "Crème Brûlée"]),
        (["Große Tasse", "grosse Kanne", "Große Vase"], ["Große"]),
        (["Синяя чашка", "Белая ЧАШКА", "чашка"], ["чашка"]),
        (["नीली किताब", "लाल किताब"], ["किताब"]),
        (["Anti-Aging Gel", "Anti-Aging Oil", "anti aging"], ["Anti-Aging"]),
        (["RED MUG", "BLUE MUG"], ["mug"]),
        (["Fargo (1996)", "Scream (1996)", "12 Monkeys (1995)", "12 Angry Men (1957)"], []),
        (["<em>Caf&eacute;</em> &amp; tea", "<em>Café</em> &amp; milk"], ["Café"]),
        (["Cup www.shop.example/a", "Mug www.shop.example/a"], []),
    ],
)
def test_what_is_a_word(titles, expected):
    assert list(holders(read(title=titles))) == expected


def test_ids_are_no_titles():
    events = pl.DataFrame({"user": "ann", "item": ["red-mug", "blue-mug"]})
    graph = pl.DataFrame({"subject": events["item"], "predicate": "brand", "object": "Acme"})
    assert holders(km.Dataset.read(interactions=events, graph=graph)) == {}


def test_counts_tell_the_fillers_of_a_language_with_no_list():
    draw = random.Random(0)
    nouns = [a + b for a in ("ka", "lo", "mi", "su", "te") for b in ("pa", "ri", "vo", "nu")]
    joints = [" ", " ", " ", " ja "]
    titles = [f"Kauppa: {draw.choice(joints).join(draw.sample(nouns, 2))}" for _ in range(400)]
    found = holders(read(title=titles))
    assert {word for label in found for word in label.split()} == set(nouns)


def test_a_long_text_counts_only_from_its_start():
    text = " ".join(f"word{n}," for n in range(5000))
    found = holders(read(title=["Cup", "Mug", "Jug"], description=[text, text, "Plain"]))
    assert set(found) == {f"word{n}" for n in range(MOST_TOKENS // 2)}


def test_titles_and_descriptions_and_words_and_pairs_are_four_relations():
    texts = ["tea cup", "tea cup", "tea"]
    features = Catalogue(read(title=texts, summary=texts, brand=["Acme", "Acme", "Bo"])).features
    assert len(set(features.relations[features.by_item.row(0)])) == 5
    pattern = features.pattern(features.by_item.row(0))
    assert pattern.text == (
        "Products by Acme, with “tea cup” in the title, with “tea cup” in the description"
    )
    assert len(pattern.edges) == 5
    assert "tea cup" in pattern.svg()
    assert features.implications.lengths.sum() == 2


def test_what_people_wrote_stays_out_of_the_dataset():
    secret = [f"Please leave it with my neighbour Quentin at number {n} today" for n in range(40)]
    orders = pl.DataFrame(
        {
            "customer": [f"c{n}" for n in range(40)],
            "item": [f"p{n % 20}" for n in range(40)],
            "title": [f"Mug {n % 20}" for n in range(40)],
            "description": [f"Glazed stoneware, model {n % 20}" for n in range(40)],
            "text": secret,
        }
    )
    users = pl.DataFrame({"user": orders["customer"], "bio": secret})
    exported = km.Dataset.read(interactions=orders, items=orders, users=users)
    listed = read(title=["Cup", "Mug"], internal_notes=secret[:2], comments=secret[:2])
    assert set(exported.graph.texts["property"]) == {"description"}
    assert listed.graph.texts.is_empty()


def test_sparql_finds_the_items_of_each_pattern(write):
    turtle = """
    :p0 a :Cake ; :name "Crème Brûlée" ; :from :fr ; :abstract "Burnt sugar"@en, "Sucre"@fr .
    :p1 a :Cake ; rdfs:label "CREME-BRULEE tart" ; rdfs:comment "A top of burnt sugar." .
    :p2 a :Cake ; :name "Crème, brûlée" ; :from :fr ; :abstract "Sugar"@en, "Sucre"@fr .
    :p3 a :Cake ; :name "Cremeschnitte tartlet" ; :abstract "Sugarless" .
    :p4 a :Cake ; :name "Tart" ; :from :fr .
    :fr rdfs:label "Crème de France" ; rdfs:comment "Grows sugar" .
    """
    data = km.Dataset.read(interactions=EVENTS, graph=write("a.ttl", HEADER + turtle))
    assert {"burnt sugar", "sugar", "crème", "tart"} <= set(map(str.lower, holders(data)))
    assert "Sucre" not in holders(data)
    features = Catalogue(data).features
    store = store_of(turtle)
    for first in range(len(features)):
        for second in range(first, len(features)):
            chosen = np.unique(np.array([first, second], np.int32))
            expected = [EX + item for item in data.items.each(features.matching(chosen))]
            assert units_found(store, features.pattern(chosen).sparql) == expected


def test_filters_search_the_whole_text():
    titles = ["Pecan Pie", "Pecan pie with NUTS", "Doughnuts", "Pie of the Day"]
    model = km.Popularity().fit(read(title=titles, summary=["Sweet", "Rich", "Très sweet", None]))

    def listed(**filters):
        return sorted(model.recommend(history=[], **filters)["item"])

    assert listed(require="in_title=nuts|doughnuts") == ["p1", "p2"]
    assert listed(exclude="in_title=nuts") == listed(require="in_title!=nuts") == ["p0", "p2", "p3"]
    assert listed(require="title=Pecan") == listed(require='in_title="pecan pie"') == ["p0", "p1"]
    assert listed(require="in_title=pie of the day") == ["p3"]
    assert listed(require="in_title=pie & in_description=sweet") == ["p0"]
    assert listed(require="description=tres") == ["p2"]
    assert listed(require="in_title=cake") == []
    with pytest.raises(UnknownIdError, match="Did you mean 'in_title=Pie'"):
        listed(require="pie")


def test_words_can_be_muted_and_boosted(shop_taste):
    def score(**steering):
        return shop_taste.score([("u0", "p0")], **steering)["score"][0]

    pattern = next(each for each in shop_taste.profile("u0") if "“lunch bag”" in each.text)
    assert score(mute="in_title=Lunch Bag") < score() < score(boost="title=lunch bag")
    assert score(mute=pattern.to_dict()) == score(mute=pattern) < score()


def test_similar_names_the_shared_words(shop):
    best = km.Popularity().fit(shop).similar("p6", k=1).row(0, named=True)
    assert "with “tea cup” in the title" in best["text"]
    assert best["facts"][0]["name"] == "in_title=tea cup"


@pytest.mark.parametrize("text", [{"label": "Spotty lunch bag"}, {"description": "Pure cotton."}])
def test_an_item_posted_with_only_a_text_is_recommended(shop_taste, tmp_path, text):
    shop_taste.save(tmp_path / "a.kgm")
    with km.Live(km.load(tmp_path / "a.kgm"), tmp_path / "store.sqlite") as live:
        receipt = live.add_items([{"item": "new", **text}, {"item": "other", "label": "Tea cup"}])
        assert receipt["new_properties"] == []
        scores = live.score([(user, item) for user in ("u0", "u1") for item in ("new", "other")])
        grown = live.refresh().model.scorer.features
    bag_for_bags, cup_for_bags, bag_for_cups, cup_for_cups = scores["score"]
    assert bag_for_bags > cup_for_bags
    assert cup_for_cups > bag_for_cups
    assert np.array_equal(grown.keys, shop_taste.scorer.features.keys)


def test_a_posted_text_replaces_the_old_one(shop, tmp_path):
    with km.Live(km.Popularity().fit(shop), tmp_path / "store.sqlite") as live:
        live.add_items({"item": "p0", "label": "Red tea cup", "description": "Made of china"})
        live.add_items({"item": "p1", "facts": {"description": []}})
        features = live.refresh().model.scorer.features
    rows = [features.by_item.row(item) for item in shop.items.find_each(["p0", "p6", "p1"])]
    assert rows[0].tolist() == rows[1].tolist()
    assert "description" not in features.pattern(rows[2]).text


def test_only_the_papers_methods_go_without_words(shop):
    assert len(km.TasteRating().fit(shop).scorer.features) > 0
    assert len(km.RatingGraph().fit(shop).scorer.features) == 0
    assert len(km.mine_profiles(shop).features) == 0


def test_a_reason_names_neither_overlapping_pairs_nor_what_all_items_have():
    kinds = ["grain free mix", "rope tug toy", "flea comb set", "steel water bowl"]
    titles = [f"{kind} {size}" for kind in kinds for size in range(6)]
    draw = random.Random(0)
    rows = [
        (f"u{user}", f"p{user % 4 * 6 + size}")
        for user in range(40)
        for size in draw.sample(range(6), 3)
    ]
    events = pl.DataFrame(rows, ["user", "item"], orient="row")
    paths = [f"Pets > Aisle {item % 5}" for item in range(24)]
    model = km.Taste(epochs=3).fit(read(events, title=titles, category=paths))
    listed = model.recommendations(history=["p0"], k=23) + model.recommendations("u0")
    texts = " ".join(reason["text"] for row in listed for reason in row["reasons"])
    assert "“grain free”" in texts or "“free mix”" in texts
    assert "” and “" not in texts
    assert "in Pets" not in texts
