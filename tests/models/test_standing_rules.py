"""Filters on what a catalogue's cells say, as the catalogue changes."""

import polars as pl
import pytest

import kgmotif as km

ITEMS = [f"p{n}" for n in range(8)]
EVENTS = pl.DataFrame({"user": ["ann", "ann", "bob", "bob"], "item": ["p0", "p1", "p1", "p2"]})


def fitted(model=None, **columns):
    table = pl.DataFrame({"id": ITEMS, "genre": ["Crime", "War"] * 4, **columns})
    return (model or km.Popularity()).fit(km.Dataset.read(interactions=EVENTS, items=table))


def listed(model, **steering):
    items = model.recommend(history=[], **steering)["item"]
    return "".join(sorted(item[1] for item in items))


@pytest.mark.parametrize(
    "cells",
    [
        ["Gluten, Nuts", "Nuts", "Gluten", "Milk", "Milk", "Milk, Soy", "Gluten", "Milk"],
        ["Gluten, Nuts"] * 2 + ["Milk, Soy"] * 6,
        ["Gluten; nuts", "Nuts (almonds), Soy"] + ["Milk"] * 6,
        ["Gluten/Nuts", "Soy|Nuts"] + ["Milk|Soy"] * 6,
    ],
)
def test_a_part_of_a_list_is_excluded_however_the_list_was_read(cells):
    model = fitted(Allergens=cells)
    for name in ("Nuts", "allergens=nuts", "allergen=Nuts"):
        assert listed(model, exclude=name) == "234567"


def test_a_filter_takes_every_spelling_of_a_text():
    model = fitted(allergen=["Tree nuts", "tree NUTS", "Tree\xa0nuts"] + ["Milk"] * 5)
    assert listed(model, exclude="allergen=Tree nuts") == "34567"
    assert listed(model, require="tree nuts") == "012"


def test_a_fraction_is_one_value():
    model = fitted(size=["1/2 GAL", "1/2 GAL", "1", "2 GAL", "2 GAL", "1 GAL", "1 GAL", "1/4"])
    assert listed(model, require="size=1/2 GAL") == "01"
    assert listed(model, require="2 GAL") == "34"
    assert listed(model, exclude="size=2 GAL") == "012567"


@pytest.mark.parametrize("others", [["ALES", "BEERS"], ["SOUP", "SOUP"]])
def test_a_list_is_named_as_it_was_typed(others):
    model = fitted(aisle=["BEERS/ALES"] * 2 + others * 3)
    assert listed(model, require="aisle=BEERS/ALES") == listed(model, require="BEERS/ALES") == "01"


def test_a_bound_among_numbers_is_a_value():
    sizes = ["5+", "5"] + ["1", "2", "3", "4"] * 10
    table = pl.DataFrame({"id": [f"p{n}" for n in range(len(sizes))], "seats": sizes})
    model = km.Popularity().fit(km.Dataset.read(interactions=EVENTS, items=table))
    assert listed(model, require="seats=5+") == "0"
    ages = pl.DataFrame({"id": [f"p{n}" for n in range(91)], "age": [*map(str, range(90)), "90+"]})
    facts = km.Dataset.read(interactions=EVENTS, items=ages).graph.triples()
    assert facts.filter(subject="p90")["object"].to_list() == ["Age:81 or more"]


@pytest.mark.parametrize(
    ("cells", "rule", "matching"),
    [
        (["in", "low"] * 4, "stock=out", ""),
        (["in"] * 8, "stock=out", ""),
        (["in"] * 8, "stock=in", "01234567"),
        (["out"] * 8, "stock=out & genre=War", "1357"),
        ([None] * 8, "stock=out", ""),
        (["n/a"] * 8, "stock=out", ""),
        (["yes", "no"] * 4, "stock=no", "1357"),
        (["yes", "no"] * 4, "stock=yes", "0246"),
        (["yes"] * 8, "stock=false", ""),
        (["yes"] * 8, "stock=true", "01234567"),
        (["yes"] * 8, "stock=stock", "01234567"),
        (["no"] * 8, "stock=true", ""),
        (["no"] * 8, "stock=false", "01234567"),
        (["3", "4"] * 4, "stock=0", ""),
    ],
)
def test_a_rule_on_a_known_property_stands(cells, rule, matching, tmp_path):
    fitted(stock=pl.Series(cells, dtype=pl.String)).save(tmp_path / "a.kgm")
    model = km.load(tmp_path / "a.kgm")
    assert listed(model, require=rule) == matching
    assert listed(model, exclude=rule) == "".join(sorted(set("01234567") - set(matching)))


def test_a_mistyped_value_is_pointed_out_and_a_mistyped_property_refused(caplog):
    model = fitted(km.Taste(epochs=2), stock=["in"] * 8)
    plain = model.recommend("ann")
    assert model.recommend("ann", mute="stock=out", boost="genre=Crme").equals(plain)
    assert "No item has the fact 'genre=Crme'. Did you mean 'genre=Crime'?" in caplog.text
    with pytest.raises(km.UnknownIdError, match="Did you mean 'stock'"):
        model.recommend("ann", exclude="stok=out")


def test_a_range_that_the_property_lacks_is_refused():
    table = pl.DataFrame({"id": [f"p{n}" for n in range(50)], "stock": range(50)})
    model = km.Popularity().fit(km.Dataset.read(interactions=EVENTS, items=table))
    with pytest.raises(km.UnknownIdError, match="No item has the fact 'stock=1-3'"):
        model.recommend("ann", exclude="stock=1-3")


@pytest.mark.parametrize("first", ["out", "in"])
def test_a_rule_follows_posted_items(first, tmp_path):
    with km.Live(fitted(stock=[first] + ["in"] * 7), tmp_path / "a.sqlite") as live:
        live.add_items([{"item": "p0", "facts": {"stock": "in"}}])
        assert listed(live, exclude="stock=out") == listed(live, require="stock=in") == "01234567"
        live.add_items([{"item": "p3", "facts": {"stock": "out"}}])
        assert listed(live, exclude="stock=out") == listed(live, require="stock=in") == "0124567"
