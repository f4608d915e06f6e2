import polars as pl
import pytest

from kgmotif import Dataset, Graph
from kgmotif.errors import InputError


def facts(text):
    rows = [line.split() for line in text.split(";")]
    return pl.DataFrame(rows, ["subject", "predicate", "object"], orient="row")


def events(*items):
    return pl.DataFrame({"user": "u", "item": items})


def test_types_and_labels_are_not_facts():
    graph = Graph.read(facts("m1 genre Crime; m1 genre Crime; m1 rdf:type Film; m1 Title Fargo"))
    assert graph.triples().rows() == [("m1", "genre", "Crime")]
    assert dict(zip(graph.nodes.text, graph.labels, strict=True))["m1"] == "Fargo"
    assert graph.n_triples == 3


def test_row_order_and_splitting_into_files_leave_no_trace():
    rows = facts("b p a; a p c; a q c; a label Z; a label Y")
    one, other = Graph.read(rows), Graph.read(rows.reverse()[:2], rows.reverse()[2:])
    assert one.triples().equals(other.triples())
    assert one.labels.equals(other.labels)


def test_a_year_is_not_the_film_with_that_id_but_a_prequel_is():
    graph = Graph.read(facts("1 year 1995; 1995 year 1988; 1995 prequel 1; 1995 label Horror"))
    assert set(graph.triples().rows()) == {
        ("1", "year", "year:1995"),
        ("1995", "year", "year:1988"),
        ("1995", "prequel", "1"),
    }


@pytest.mark.parametrize(
    ("rows", "value"),
    [
        ("1 made 1995; 1 made 1996; 2 made unknown; 1995 label Horror", "made:1995"),
        ("1 runtime 95; 95 genre Action", "runtime:95"),
        ("1 genre 3; 1 genre 4; 2 genre 3; 3 genre 4", "genre:3"),
        ("1 genre 3; 2 genre 3; 3 genre 4; genre rdfs:range Thing", "3"),
        ("1 sequel_of 2; 3 sequel_of 2; 2 sequel_of 4; 5 sequel_of 4", "2"),
    ],
)
def test_numbers_that_collide_with_ids(rows, value):
    assert Graph.read(facts(rows)).triples()["object"][0] == value


def test_one_loosely_typed_item_does_not_bring_in_everything():
    graph = facts(
        "m1 a Film; m2 a Film; m3 a Film; m1 a Thing; m2 a Thing; m4 a Thing; joel a Thing"
    )
    assert (
        "joel"
        not in Dataset.read(interactions=events("m1", "m2", "m3", "m4"), graph=graph).items.text
    )


def test_numbered_people_stay_nodes():
    graph = Graph.read(facts("1 by 8; 2 by 8; 3 by 8; 4 by 9; 8 born Oslo"))
    assert ("1", "by", "8") in graph.triples().rows()


def test_the_catalogue_is_items_with_events_and_others_of_their_class():
    graph = facts(
        "m1 a Film; m2 a Film; m3 a Film; m1 a Winner; joel a Winner; joel a Person; m1 by joel;"
        "m1 a Thing; m2 a Thing; m3 a Thing; joel a Thing"
    )
    data = Dataset.read(interactions=events("m1", "m2", "unlisted"), graph=graph)
    assert data.items.text.to_list() == ["m1", "m2", "m3", "unlisted"]
    assert data.item_class == "Film"
    assert data.item_labels.to_list() == ["m1", "m2", "m3", "unlisted"]


def test_without_types_the_catalogue_is_the_items_with_events():
    data = Dataset.read(interactions=events("m1"), graph=facts("m1 by joel; m2 by joel"))
    assert data.items.text.to_list() == ["m1"]


def test_ids_that_never_meet_are_an_error_showing_both_styles():
    with pytest.raises(InputError, match=r"Items look like '1'.*subjects like 'tt01'"):
        Dataset.read(interactions=events("1"), graph=facts("tt01 by joel"))
