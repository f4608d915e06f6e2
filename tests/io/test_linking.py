import polars as pl
import pytest

import kgmotif as km
from kgmotif.errors import InputError
from tests.rdf_helpers import EX, HEADER, store_of, units_found

FILMS = """
@prefix film: <http://example.org/film/> . @prefix person: <http://example.org/person/> .
film:1 a :Film; rdfs:label "Fargo"; :by person:7; :year 1996; :shot [ :in :Fargo ] .
film:2 a :Film; :year 1996 . person:7 :made film:2; rdfs:label "Joel" . :made owl:inverseOf :by .
film:3 a :Film; :by person:7; :year 1996 .
"""
EVENTS = pl.DataFrame({"user": ["u", "u", "v"], "item": ["1", "2", "1"]})


@pytest.mark.parametrize("prefix", [f"{EX}film/", "film:", None])
def test_callers_see_their_own_ids_also_for_items_without_events(turtle, prefix):
    data = km.Dataset.read(interactions=EVENTS, graph=turtle(FILMS), item_prefix=prefix)
    assert data.items.text.to_list() == ["1", "2", "3"]
    assert data.item_labels.to_list() == ["Fargo", "2", "3"]
    assert f"{EX}person/7" in data.graph.nodes.text


def test_a_prefix_that_everything_has_is_taken_only_from_items(turtle):
    graph = turtle(":Am%C3%A9lie :genre :Comedy . :Fargo :genre :Crime .")
    events = pl.DataFrame({"user": ["u"], "item": ["Amélie"]})
    nodes = km.Dataset.read(interactions=events, graph=graph).graph.nodes.text
    assert set(nodes) == {"Amélie", "Fargo", f"{EX}Comedy", f"{EX}Crime"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "could follow '.*film/' or '.*person/'"),
        ({"item_prefix": "http://wrong/"}, "look like 'http://wrong/1'"),
        ({"item_links": pl.DataFrame({"item": ["1"], "iri": ["x"]})}, "no IRI is a node"),
        ({"item_links": EVENTS, "item_prefix": EX}, "not both"),
    ],
)
def test_doubt_is_an_error(turtle, options, message):
    graph = turtle(FILMS + "film:3 :by person:1 .")
    with pytest.raises(InputError, match=message):
        km.Dataset.read(interactions=EVENTS, graph=graph, **options)


def test_a_link_table(turtle, caplog):
    iris = [f"<{EX}film/3>", "film:1", f"{EX}film/1", None]
    links = pl.DataFrame({"item": ["1", "2", "9", "8"], "uri": iris})
    data = km.Dataset.read(interactions=EVENTS, graph=turtle(FILMS), item_links=links)
    assert [data.graph.source_term(item) for item in "12"] == [f"{EX}film/3", f"{EX}film/1"]
    assert "left out for '9'" in caplog.text


def test_a_description_joins_rdf_and_tables_on_the_items(write):
    write("films.ttl", HEADER + FILMS)
    write("events.csv", EVENTS.write_csv())
    write("tags.csv", "id,tag\n1,snow\n")
    write("base.toml", 'graphs = ["films.ttl"]\nitem_prefix = "film:"\nbins = 0')
    tables = '[[tables]]\nfile = "tags.csv"\nitem = "id"\nproperties = [{column = "tag"}]'
    path = write(
        "d.toml", f'include = ["base.toml"]\n[interactions]\nfile = "events.csv"\n{tables}'
    )
    facts = km.Dataset.read(path).graph.triples().filter(subject="1")
    assert {"tag", f"{EX}by"} < set(facts["predicate"])


def test_a_saved_model_still_queries_the_source(turtle, tmp_path):
    data = km.Dataset.read(interactions=EVENTS, graph=turtle(FILMS))
    km.Popularity().fit(data).save(tmp_path / "m.kgm")
    loaded = km.load(tmp_path / "m.kgm").data
    (pattern,) = km.mine_profiles(loaded, users=["u"], method="closed")["u"]
    assert pattern.text == "Films by Joel, with year 1996: 2 of your 2"
    assert units_found(store_of(FILMS), pattern.sparql) == [f"{EX}film/{n}" for n in "123"]
    assert loaded.graph.forms.tolist() == data.graph.forms.tolist()
