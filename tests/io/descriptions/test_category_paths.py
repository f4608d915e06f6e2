"""Each level of a path such as "Beauty > Skin Care > Face" is a fact."""

import polars as pl
import pytest

import kgmotif as km
from kgmotif.errors import UnknownIdError
from kgmotif.features.catalogue import Catalogue

EVENTS = pl.DataFrame({"user": ["ann", "ann", "bob"], "item": ["p0", "p1", "p1"]})
PATHS = [
    ["Beauty > Skin Care > Face"],
    ["Beauty > Makeup > Face", "Gifts > Sets, Kits & More"],
    ["Beauty > Skin Care > Body"],
    ["Beauty > Skin Care"],
]


def read(cells=PATHS):
    table = pl.DataFrame({"sku": ["p0", "p1", "p2", "p3"], "categories": cells})
    return km.Dataset.read(interactions=EVENTS, items=table)


def levels_of(data, item):
    terms = data.graph.triples().filter(subject=item)["object"]
    return {term.removeprefix("Category:") for term in terms}


@pytest.mark.parametrize("mark", [" > ", ">", " >> ", " » ", "->"])
@pytest.mark.parametrize("between", [None, "|", "; "])
def test_each_level_is_a_fact(mark, between):
    cells = [[path.replace(" > ", mark) for path in paths] for paths in PATHS]
    data = read([between.join(paths) for paths in cells] if between else cells)
    for item, paths in enumerate(PATHS):
        names = [path.split(" > ") for path in paths]
        expected = {" > ".join(each[: end + 1]) for each in names for end in range(len(each))}
        assert levels_of(data, f"p{item}") == expected


def test_a_comma_divides_paths_only_where_they_start_anew():
    assert "Shoes > Boots" in levels_of(read(["Sale > Hats, Shoes > Boots", "Shoes"] * 2), "p0")
    assert "Hats > Caps, Berets" in levels_of(read(["Hats > Caps, Berets", "Shoes"] * 2), "p0")


def test_a_pattern_names_its_lowest_level_and_tells_it_from_namesakes():
    features = Catalogue(read()).features
    assert features.pattern(features.by_item.row(0)).text == "Products in Skin Care > Face"
    assert features.pattern(features.by_item.row(2)).text == "Products in Body"
    assert sorted(features.implications.take(features.by_item.row(0)).lengths) == [0, 1, 2]


def test_a_level_is_named_by_the_end_of_its_path():
    model = km.Popularity().fit(read())

    def listed(name):
        return sorted(model.recommend(history=[], require=name)["item"])

    assert listed("category=Skin Care") == ["p0", "p2", "p3"]
    assert listed("category=face") == ["p0", "p1"]
    assert listed("category=Makeup>Face") == listed("category=Beauty > Makeup > Face") == ["p1"]
    assert listed("Makeup > Face") == ["p1"]
    with pytest.raises(UnknownIdError, match="could be 'category=Beauty > Makeup > Face' or"):
        km.Taste().fit(read()).recommend("ann", mute="category=Face")


def test_a_posted_path_gives_all_its_levels(tmp_path):
    data = read()
    with km.Live(km.Popularity().fit(data), tmp_path / "store.sqlite") as live:
        posted = {"a": "Beauty>Skin Care>Face", "b": "body", "c": "Beauty > Nails"}
        receipt = live.add_items([{"item": i, "facts": {"category": posted[i]}} for i in posted])
        grown = live.refresh().model.data
    assert receipt["new_nodes"] == ["Category:Beauty > Nails"]
    assert levels_of(grown, "a") == levels_of(data, "p0")
    assert levels_of(grown, "b") == levels_of(data, "p2")
    assert levels_of(grown, "c") == {"Beauty", "Beauty > Nails"}
