import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kgmotif as km
from kgmotif.data import label_index
from kgmotif.data.label_index import Closeness, LabelIndex
from kgmotif.recommend.model import recommender_of
from kgmotif.recommend.search import CatalogueSearch

# The earlier a film is here, the more users it has.
FILMS = {
    "1": "Godfather, The (1972)",
    "2": "The Rock (1996)",
    "3": "Hercules (1997)",
    "300": "Quiz Show (1994)",
    "4": "The Wolf of Wall Street (2013)",
    "5": "The Amazing Spider-Man (2012)",
    "6": "Spider-Man (2002)",
    "7": "300: Rise of an Empire (2014)",
    "8": "300 (2006)",
    "9": "Her (2013)",
    "10": "Amélie (Fabuleux destin d'Amélie Poulain, Le) (2001)",
    "11": "WALL·E (2008)",
    "12": "Schindler's List (1993)",
    "13": "Fast & Furious (2009)",
    "14": "Godfather (1991)",
    "15": "千と千尋の神隠し",
    "16": "$ (1971)",
    "17": "Rocky & Bullwinkle (2000)",
    "18": "Rocky II (1979)",
    "19": "The Empire Strikes Back (1980)",
    "20": "E.T. the Extra-Terrestrial (1982)",
    "85123A": "Romeo + Juliet (1996)",
}


@pytest.fixture(scope="module")
def search():
    rows = [(user, item) for place, item in enumerate(FILMS) for user in range(len(FILMS) - place)]
    events = pl.DataFrame(rows, ["user", "item"], orient="row")
    items = pl.DataFrame({"item": list(FILMS), "title": list(FILMS.values())})
    data = km.Dataset.read(interactions=events, items=items)
    assert sorted(data.item_labels) == sorted(FILMS.values())
    return CatalogueSearch(recommender_of(km.Popularity().fit(data)))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Her", ["9", "3", "1", "14"]),
        ("300", ["8", "7", "300"]),
        ("amelie", ["10"]),
        ("wall-e", ["11", "4"]),
        ("walle", ["11"]),
        ("spiderman", ["6", "5"]),
        ("man SPIDER", ["5", "6"]),
        ("Schindler\N{RIGHT SINGLE QUOTATION MARK}s List", ["12"]),
        ("schindlers", ["12"]),
        ("fast and furious", ["13"]),
        ("the godfather", ["1", "14"]),
        ("godfather", ["14", "1"]),
        ("godfather 1972", ["1"]),
        ("e.t.", ["20", "19", "1", "2", "4"]),
        ("rocky 2", ["18", "17"]),
        ("romeo & juliet", ["85123A"]),
        ("85123a", ["85123A"]),
        ("神隠し", ["15"]),
        ("$", ["16"]),
        (".*", []),
        ("", []),
        ("  ", []),
    ],
)
def test_exact_titles_come_first_however_they_are_typed(search, text, expected):
    assert [found["item"] for found in search.items(text, 5)] == expected


@given(st.lists(st.text(max_size=6), max_size=4), st.lists(st.text(max_size=6), max_size=4))
def test_a_label_finds_itself_also_in_an_index_that_has_grown(before, after):
    labels = pl.Series([label.strip() or "x" for label in after], dtype=pl.String)
    index = LabelIndex.of(labels, LabelIndex.of(pl.Series(before, dtype=pl.String)))
    assert index.table.equals(LabelIndex.of(labels).table)
    for place, label in enumerate(labels):
        assert index.closeness(label)[place] == Closeness.AS_TYPED


def test_a_found_fact_names_the_filter_that_selects_its_items(client, taste):
    properties = client.get("/api/properties").json()
    assert "director" in [each["property"] for each in properties]
    for each in properties:
        facts = client.get("/api/facts", params={"q": f"{each['property']}=", "k": 1000}).json()
        assert len(facts) == each["values"]
        assert [fact["items"] for fact in facts] == sorted(f["items"] for f in facts)[::-1]
        for fact in (facts[0], facts[-1]):
            listed = taste.recommend(history=[], require=fact["filter"], k=1000, reasons=False)
            assert len(listed) == fact["items"]


def test_facts_are_found_by_their_value_or_within_a_property(client):
    def filters(text):
        return [fact["filter"] for fact in client.get("/api/facts", params={"q": text}).json()]

    assert filters("coen JOEL") == ["director=Joel Coen"]
    assert filters("genre=cri") == ["genre=Crime"]
    assert filters("genre=coen") == []


@pytest.mark.parametrize("what", ["items", "facts", "users"])
def test_an_empty_query_finds_nothing(client, what):
    assert client.get(f"/api/{what}?q=+").json() == client.get(f"/api/{what}").json() == []


def test_posted_items_are_found_and_retired_ones_are_not_suggested(client, live):
    def found(what, text):
        return client.get(f"/api/{what}", params={"q": text}).json()

    assert found("items", "cafe") == found("facts", "zoe q") == []
    new = {"item": "new", "label": "Café Society", "facts": {"director": "Zoë Quist"}}
    client.post("/api/items", json=[new, {"item": "fargo", "label": "Cafe"}])
    assert [each["item"] for each in found("items", "cafe")] == ["fargo", "new"]
    assert [each["filter"] for each in found("facts", "zoe q")] == ["director=Zoë Quist"]
    first, second = live.snapshot().search.popular_items(2)
    client.delete(f"/api/items/{first['item']}")
    assert live.snapshot().search.popular_items(1) == [second]


def test_a_search_after_a_post_folds_only_the_new_labels(client, monkeypatch):
    def noting(labels):
        folded.extend(labels)
        return forms(labels)

    for what in ("items", "facts"):
        client.get(f"/api/{what}?q=quist")
    folded = []
    forms = label_index._forms
    monkeypatch.setattr(label_index, "_forms", noting)
    new = {"item": "new", "label": "Quist", "facts": {"director": "Zoë Quist"}}
    client.post("/api/items", json=[new])
    for what in ("items", "facts"):
        assert len(client.get(f"/api/{what}?q=quist").json()) == 1
    assert set(folded) == {"quist", "Quist", "Zoë Quist"}


def test_a_retired_item_comes_after_its_namesake_and_is_marked(client):
    client.post("/api/items", json=[{"item": "new", "label": "Fargo"}])
    client.delete("/api/items/fargo")
    assert [each["item"] for each in client.get("/api/items?q=Fargo").json()] == ["new", "fargo"]
    assert "fargo · retired" in client.get("/find?purpose=cart&q=Fargo").text


def test_a_user_is_found_in_another_spelling(tmp_path):
    data = km.Dataset.read(interactions=pl.DataFrame({"user": ["17850"], "item": ["a"]}))
    with km.Live(km.Popularity().fit(data), tmp_path / "store") as live:
        assert live.snapshot().find_users("17850.0", 5) == ["17850"]
