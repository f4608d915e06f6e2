import pytest

from kgmotif.errors import LimitError
from kgmotif.mining.paths import find_paths
from kgmotif.mining.query import Query
from tests.mining.oracle import graph_of

MUSIC = """
a1 type Album; s1 type Song; george type Producer Songwriter; nigel type Producer
paul type Songwriter; Songwriter subClassOf Person; emi type Label; rock type Genre
a1 producer george nigel; a1 track s1; s1 writer paul; a1 releasedBy emi
a1 genre rock; s1 style rock; moon type Place;
"""
BY_WRITER = "Album -track-> Song -writer-> Songwriter"


def paths(text, start, **options):
    return [path.text for path in find_paths(graph_of(text).schema, Query(start, **options))]


@pytest.mark.parametrize("declaration", ["", "producer rdfs:range Producer"])
def test_a_range_outranks_the_other_types_of_its_objects(declaration):
    assert paths(MUSIC + declaration, "Album", ends="Songwriter") == [BY_WRITER]


def test_other_types_count_when_there_is_no_other_way():
    found = paths(MUSIC, "Album", ends="Songwriter", exclude_properties="writer")
    assert found == ["Album -producer-> Songwriter"]


def test_an_end_class_takes_in_its_subclasses():
    assert paths(MUSIC, "Song", ends="Person") == ["Song -writer-> Person"]


def test_an_abstract_class_adds_the_shortest_path_through_it():
    direct = "Album -genre-> Genre"
    assert paths(MUSIC, "Album", ends="Genre") == [direct]
    through_song = [direct, "Album -track-> Song -style-> Genre"]
    assert paths(MUSIC, "Album", ends="Genre", abstract="Song") == through_song
    assert paths(MUSIC, "Album", ends="Genre", abstract="Label") == [direct]
    assert paths(MUSIC, "Album", ends="Songwriter", abstract="Song") == [BY_WRITER]


def test_without_ends_every_path_within_the_depths_counts():
    one_step = ["Song -style-> Genre", "Song <-track- Album", "Song -writer-> Songwriter"]
    assert paths(MUSIC, "Song") == one_step
    assert paths(MUSIC, "Song", min_depth=2, exclude_classes=["Genre", "Label"]) == [
        "Song <-track- Album -producer-> Producer"
    ]


def test_a_plain_table_needs_no_types():
    table = "m1 director joel; m1 writer joel ethan; joel born usa"
    assert paths(table, "thing", ends="Director") == ["Thing -director-> director"]
    assert "Thing -director-> director -born-> born" in paths(table, "Thing", max_depth=2)


def test_an_end_that_nothing_leads_to_is_reported(caplog):
    assert paths(MUSIC, "Album", ends=["Place", "Label"]) == ["Album -releasedBy-> Label"]
    assert "No path leads from Album to Place" in caplog.text


def test_too_many_paths_stop_at_the_limit():
    dense = "a type A; b type A;" + "".join(f"a p{index} b;" for index in range(12))
    with pytest.raises(LimitError, match="max_paths is 1,000"):
        paths(dense, "A", max_depth=12)
    assert len(paths(dense, "A", max_depth=3, max_paths=20_000)) == 24 * (1 + 22 + 22 * 20)
