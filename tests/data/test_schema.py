import pytest

from kgmotif.errors import UnknownIdError
from tests.mining.oracle import graph_of


def members(text):
    graph = graph_of(text)
    return {
        name: graph.nodes.take(graph.schema.members(index)).to_list()
        for index, name in enumerate(graph.schema.classes.text)
    }


def test_a_node_belongs_to_its_types_and_their_superclasses():
    text = "a type Band; b type Solo Writer; Band subClassOf Artist; Solo subClassOf Artist;"
    found = members(text + "Artist subClassOf Agent; Agent subClassOf Artist")
    assert found["Agent"] == found["Artist"] == ["a", "b"]
    assert found["Solo"] == found["Writer"] == ["b"]


def test_only_untyped_nodes_take_classes_from_properties():
    text = "track rdfs:domain Album; track rdfs:range Song; a track s v; v type Video; s genre pop"
    assert members(text) == {
        "Album": ["a"],
        "Song": ["s"],
        "Thing": ["a", "s"],
        "Video": ["v"],
        "genre": ["pop"],
    }


def test_a_type_that_says_nothing_leaves_a_node_untyped():
    assert members("a type owl:NamedIndividual; b knows a")["knows"] == ["a"]


def test_tables_count_members_and_facts():
    schema = graph_of("""
        a type Album; g type Producer Writer; n type Producer; x type Robot
        a producer g n x; a fan g; producer rdfs:range Producer; fan rdfs:domain Club
        fan rdfs:range Person
    """).schema
    assert schema.class_table().rows()[:2] == [("Producer", 2), ("Album", 1)]
    assert schema.property_table().rows() == [
        ("fan", "Album", "Producer", 1),
        ("fan", "Album", "Writer", 1),
        ("fan", "Club", "Person", 0),
        ("producer", "Album", "Producer", 2),
        ("producer", "Album", "Robot", 1),
    ]


def test_a_graph_without_facts_has_empty_tables():
    schema = graph_of("").schema
    assert schema.class_table().shape == (0, 2)
    assert schema.property_table().shape == (0, 4)


def test_classes_are_found_by_a_name_that_is_unique():
    schema = graph_of("a type http://a.org/Album http://a.org/Song http://b.org/x#Song Pop").schema
    for name in ("http://a.org/Album", "Album", "album", ":Album"):
        assert schema.classes[schema.find_class(name)] == "http://a.org/Album"
    assert schema.classes[schema.find_class("POP")] == "Pop"
    with pytest.raises(UnknownIdError, match=r"could be 'http://a\.org/Song' or"):
        schema.find_class("Song")
    with pytest.raises(UnknownIdError, match="Did you mean 'Album'"):
        schema.find_class("Albun")
