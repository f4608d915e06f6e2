from datetime import date

import polars as pl
import pytest

import kgmotif as km
from kgmotif.errors import InputError
from kgmotif.recommend.registry import MODELS

COENS = {"director": ["Joel Coen", "Ethan Coen"], "genre": "crime", "decade": 1996}


def facts_of(data, item):
    return set(data.graph.triples().filter(subject=item).select("predicate", "object").rows())


def grown(data, store, *items):
    with km.Live(km.Popularity().fit(data), store) as live:
        live.add_items(items)
        return live.refresh().model.data


def test_a_posted_item_is_recommended_for_its_facts(taste, live):
    live.add_items({"item": "new/1", "label": "A New One", "facts": COENS})
    [found] = [row for row in live.recommendations("viewer-1", k=200) if row["item"] == "new/1"]
    assert found["label"] == "A New One"
    assert "Coen" in found["reasons"][0]["text"]
    assert sum(r["contribution"] for r in found["reasons"]) == pytest.approx(found["score"])
    pairs = [("viewer-1", item) for item in taste.data.items.text]
    assert live.score(pairs)["score"].to_numpy() == pytest.approx(taste.score(pairs)["score"])
    assert "Coen" in live.similar("new/1")["text"][0]


def test_a_posted_item_ranks_on_merit(live):
    unlike = {"genre": "Romance", "decade": 1950}
    live.add_items([{"item": "like", "facts": COENS}, {"item": "unlike", "facts": unlike}])
    assert live.explain("viewer-1", "like").rank <= 10 < live.explain("viewer-1", "unlike").rank


def test_changed_facts_reach_the_profiles_of_fitted_users(taste, live):
    past = taste.data.interactions.to_frame().filter(user="viewer-1").drop("user")
    assert "Coen" in str(live.recommendations("viewer-1"))
    blank = {"director": [], "writer": [], "editor": [], "producer": []}
    live.add_items([{"item": item, "facts": blank} for item in past["item"]])
    rows = live.recommendations("viewer-1")
    assert [row | {"user": None} for row in rows] == live.recommendations(history=past)
    assert "Coen" not in str(rows)


@pytest.mark.parametrize("name", sorted(MODELS.keys() - {"taste", "profile-net"}))
def test_every_model_takes_new_and_changed_items(example, store, name):
    with km.Live(MODELS[name]().fit(example), store) as live:
        facts = COENS | {"actor": "Nobody Known", "mood": "bleak"}
        live.add_items([{"item": "new", "facts": facts}, {"item": "psycho", "facts": facts}])
        live.add_events({"user": "fan", "item": "new", "rating": 5})
        shown = live.recommend("viewer-1", require="mood=bleak")
        assert set(shown["item"]) == {"new", "psycho"}
        assert len(live.recommend("fan")) == 10


def test_values_find_their_nodes_or_make_them(example, store):
    facts = COENS | {"Actors": ["Person:Joel Coen", "Nobody Known"], "mood": "bleak", "length": 98}
    assert facts_of(grown(example, store, {"item": "new", "facts": facts}), "new") == {
        ("director", "Person:Joel Coen"),
        ("director", "Person:Ethan Coen"),
        ("genre", "Genre:Crime"),
        ("decade", "Decade:1990s"),
        ("actor", "Person:Joel Coen"),
        ("actor", "Person:Nobody Known"),
        ("mood", "bleak"),
        ("length", "length:98"),
    }


def test_what_is_new_is_told(live):
    receipt = live.add_items({"item": "a", "facts": {"genre": ["Crime", "Crme"], "gnre": []}})
    assert receipt == {"items": 1, "new_properties": ["gnre"], "new_nodes": ["Genre:Crme"]}


def test_a_post_replaces_only_the_properties_that_it_names(example, live):
    live.add_items({"item": "fargo", "label": "Fargo!", "facts": {"genre": "Horror"}})
    live.refresh()
    live.add_items({"item": "fargo", "facts": {"decade": None}})
    data = live.refresh().model.data
    kept = {fact for fact in facts_of(example, "fargo") if fact[0] not in ("genre", "decade")}
    assert facts_of(data, "fargo") == kept | {("genre", "Genre:Horror")}
    assert data.item_labels[int(data.items.find_each(["fargo"])[0])] == "Fargo!"
    assert data.items.text.equals(example.items.text)


def test_items_are_taken_up_together_and_a_retry_changes_nothing(taste, live, store):
    items = [{"item": f"new{n}", "facts": COENS | {"actor": f"Actor {n % 2}"}} for n in range(4)]
    first = live.snapshot()
    for item in items[:2]:
        live.add_items(item)
    assert live.snapshot() is first
    for item in [*items[2:], {"item": "new0", "facts": {"theme": "snow"}}]:
        live.add_items(item)
        last = live.refresh()
    live.add_items(items)
    assert live.refresh() is last
    with km.Live(taste, store) as restarted:
        assert restarted.recommendations("viewer-1") == live.recommendations("viewer-1")
        assert (
            restarted.snapshot().model.data.graph.triples().equals(last.model.data.graph.triples())
        )


def test_published_items_reach_other_readers_of_the_store(taste, live, store):
    with km.Live(taste, store) as other:
        live.add_items({"item": "new"})
        assert not other.is_behind
        live.publish_items()
        assert other.snapshot().search.items("new", 1)[0]["item"] == "new"


@pytest.fixture(scope="module")
def events():
    return pl.DataFrame({"user": "u", "item": [f"m{n}" for n in range(30)]})


def test_numbers_and_dates_fall_into_the_ranges_of_a_table(events, store, write):
    rows = "".join(f"m{n},{n * 10},{1980 + n}-06-01,{n % 2},m{n // 2}\n" for n in range(30))
    write("items.csv", "id,price,made,vegan,prequel\n" + rows)
    events.write_csv(write("events.csv", ""))
    kinds = {"price": "number", "made": "date", "vegan": "flag", "prequel": "item"}
    properties = ", ".join(f'{{column = "{c}", kind = "{k}"}}' for c, k in kinds.items())
    text = '[interactions]\nfile = "events.csv"\n[[tables]]\nfile = "items.csv"\nitem = "id"\n'
    data = km.Dataset.read(write("data.toml", f"{text}properties = [{properties}]"))
    like_m7 = {"price": 70.5, "made": "1987-12-31T10:00", "vegan": True, "prequel": "m3"}
    extreme = {"price": "1e9", "made": 2100, "vegan": False, "^prequel": "m1"}
    new = grown(data, store, {"item": "a", "facts": like_m7}, {"item": "b", "facts": extreme})
    assert facts_of(new, "a") == facts_of(data, "m7")
    assert facts_of(new, "b") == {f for f in facts_of(data, "m29") if f[0] in ("price", "made")}
    assert ("prequel", "b") in facts_of(new, "m1")
    with pytest.raises(InputError, match="Item 'c', price: 'cheap' is not a number"):
        grown(data, store, {"item": "c", "facts": {"price": "cheap"}})


def test_a_symmetric_fact_is_replaced_at_both_ends(events, store, turtle):
    graph = turtle(":like a owl:SymmetricProperty . :m0 :like :m1 . :m2 :like :m3 .")
    data = km.Dataset.read(interactions=events, graph=graph)
    new = grown(data, store, {"item": "m0", "facts": {"like": "m2"}})
    pairs = {" ".join(row) for row in new.graph.triples().drop("predicate").rows()}
    assert pairs == {"m0 m2", "m2 m0", "m2 m3", "m3 m2"}


def test_a_posted_fact_holds_under_its_superproperty(events, store, turtle):
    graph = turtle(
        ":sequel rdfs:subPropertyOf :like . :m0 :sequel :m1; :like :m3 . :m2 :like :m3 ."
    )
    data = km.Dataset.read(interactions=events, graph=graph)
    new = grown(data, store, {"item": "m0", "facts": {"sequel": "m2"}})
    alike = new.graph.triples().filter(subject="m0", predicate="http://example.org/like")
    assert sorted(alike["object"]) == ["m2", "m3"]


def test_literals_fall_into_the_values_of_rdf(events, store, turtle):
    line = (
        ':m{0} a :Film ; :price {0} ; :made "{1}-06-01"^^xsd:date ; :stars {2} ; :note "n{2}" ;'
        " :by :p{2} . :p{2} a :Person .\n"
    )
    graph = turtle("".join(line.format(n, 1980 + n, n % 3) for n in range(30)))
    data = km.Dataset.read(interactions=events, graph=graph)
    like_m7 = {"price": 7, "made": date(1987, 1, 1), "stars": 1, "note": "n1", "by": "p1"}
    unseen = {"stars": 9, "note": 'a "b"', "by": "http://example.org/p9"}
    new = grown(data, store, {"item": "a", "facts": like_m7}, {"item": "b", "facts": unseen})
    assert facts_of(new, "a") == facts_of(data, "m7")
    posted = ':b a :Film ; :stars 9 ; :note "a \\"b\\"" ; :by <http://example.org/p9> .'
    whole = turtle("".join(line.format(n, 1980 + n, n % 3) for n in range(30)) + posted)
    whole = km.Dataset.read(interactions=events, graph=whole)
    assert facts_of(new, "b") == facts_of(whole, "b")
    assert set(new.graph.values.rows()) == set(whole.graph.values.rows())


def test_a_year_is_not_the_item_of_that_number_and_namesakes_are_refused(store):
    rows = [("1", "year", "1990"), ("2", "year", "1991"), ("2", "prequel", "1")]
    rows += [(item, "by", f"p{item}") for item in "12"] + [(f"p{n}", "name", "Lee") for n in "12"]
    facts = pl.DataFrame(rows, ["subject", "predicate", "object"], orient="row")
    data = km.Dataset.read(interactions={"user": ["u"] * 3, "item": [1, 2, 2030]}, graph=facts)
    new = grown(data, store, {"item": 3, "facts": {"year": [1990, 2030], "prequel": 2030}})
    assert facts_of(new, "3") == {("year", "1990"), ("year", "year:2030"), ("prequel", "2030")}
    with pytest.raises(InputError, match="'Lee' could be 'p1' or 'p2'"):
        grown(data, store, {"item": 3, "facts": {"by": "Lee"}})


def test_a_model_without_a_graph_takes_items(events, store):
    new = grown(km.Dataset.read(interactions=events), store, {"item": "a", "facts": {"b": "c"}})
    assert facts_of(new, "a") == {("b", "c")}


@pytest.mark.parametrize("posted", [{"tone": "grim"}, {"tone": "new"}, {"fee": 3}, {"fee": 25}])
def test_a_posted_value_holds_under_its_superproperties(events, store, turtle, posted):
    def read(**changed):
        text = ":tone rdfs:subPropertyOf :tag . :plot rdfs:subPropertyOf :tag ."
        text += ":fee rdfs:subPropertyOf :cost . :tag rdfs:subPropertyOf :note ."
        text += ':m0 :plot "warm"; :note "long" . :m1 :tone "grim" .'
        text += "".join(f":m{n} :fee {n}; :cost {7 * n} ." for n in range(1, 30))
        own = {"tone": "warm", "fee": 24} | changed
        text += f':m0 :tone "{own["tone"]}", "{changed.get("tone", "calm")}"; :fee {own["fee"]} .'
        return turtle(text, **({"bins": data.graph.bins} if changed else {}))

    data = km.Dataset.read(interactions=events, graph=read())
    whole = km.Dataset.read(interactions=events, graph=read(**posted))
    new = grown(data, store, {"item": "m0", "facts": posted})
    assert facts_of(new, "m0") == facts_of(whole, "m0")
