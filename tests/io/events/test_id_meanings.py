"""Which column holds the ids, which cells are none, and which spellings are one id."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import kgmotif as km

CLEAN = pl.DataFrame(
    {
        "user": [f"u{n % 20}" for n in range(120)],
        "item": [f"K{n * 7 % 31}" for n in range(120)],
        "timestamp": range(10**9, 10**9 + 120),
    }
)
CATALOGUE = pl.DataFrame(
    {"sku": [f"K{n}" for n in range(31)], "colour": ["red", "blue"] * 15 + [""]}
)


def read(users, items="a", **layout):
    return km.Interactions.read(
        km.TableSource(pl.DataFrame({"user": users, "item": items}), **layout)
    )


def with_rows(events, n_rows, **cells):
    more = events.head(n_rows).with_columns(**{role: pl.lit(cell) for role, cell in cells.items()})
    return pl.concat([events, more])


def assert_same(found, wanted):
    assert_frame_equal(found.to_frame(), wanted.to_frame())
    assert found.repeats.tolist() == wanted.repeats.tolist()
    assert found.users.text.equals(wanted.users.text)
    assert found.items.text.equals(wanted.items.text)


@pytest.mark.parametrize("role", ["user", "item"])
@pytest.mark.parametrize(
    ("cell", "n_rows"),
    [
        *((cell, 1) for cell in ("NULL", r"\N", "None", "nan", "#N/A", "undefined", "(not set)")),
        *((cell, 1) for cell in ("<NA>", "-", "Guest", "anonymous user", "unknown", "-1")),
        *((cell, 30) for cell in ("NA", "0", "99999")),
    ],
)
def test_placeholders_are_skipped(role, cell, n_rows, caplog):
    found = km.Interactions.read(with_rows(CLEAN, n_rows, **{role: cell}))
    assert_same(found, km.Interactions.read(CLEAN))
    assert f"skipped {n_rows} row" in caplog.text


@pytest.mark.parametrize(
    "users", [["1", "2", "NA"], ["0", "1", "2"], ["Ann", "Nan", "Guest", "Null"], ["-1", "-2"]]
)
def test_an_id_among_others_stays(users):
    assert set(read(users * 10).users.text) == set(users)


def test_a_word_among_names_is_a_placeholder_if_it_has_far_more_rows():
    assert set(read(["ann", "bob"] * 4 + ["guest"] * 20).users.text) == {"ann", "bob"}


def test_a_few_names_do_not_hide_a_placeholder():
    events = with_rows(with_rows(CLEAN, 1, user="ann"), 2, user="guest")
    assert set(km.Interactions.read(events).users.text) == {"ann", *CLEAN["user"]}


def test_missing_ids_can_be_named():
    assert set(read(["None", "web", "ann"], missing_ids=["web"]).users.text) == {"None", "ann"}
    with pytest.raises(km.InputError, match="no events with both"):
        read(["NULL"])


def test_an_export_that_is_its_own_catalogue_lists_no_placeholder():
    export = with_rows(CLEAN, 9, item="NULL")
    assert "NULL" not in km.Dataset.read(interactions=export, items=export).items.text


def test_whole_floats_are_whole_numbers():
    assert read(["17", "17.0", "18.00", "1e+05", "1.2345678E7"]).users.text.to_list() == [
        *("17", "18", "100000", "12345678")
    ]
    assert set(read(["1.0", "1.5", "4E12"]).users.text) == {"1.0", "1.5", "4E12"}


@pytest.mark.parametrize(
    "cell", ["4E+12", "9,78044E+12", "1.23457e+06", "1.2345678901234568e+18", "12345678901234568.0"]
)
def test_a_rounded_id_stops_the_run(cell):
    with pytest.raises(km.InputError, match=r"row 2: user .* was rounded"):
        read(["5", cell])
    events = pl.DataFrame({"user": "ann", "item": ["5", "4000000000001"]})
    with pytest.raises(km.InputError, match=r"row 2: sku .* was rounded"):
        km.Dataset.read(interactions=events, items=pl.DataFrame({"sku": ["5", cell]}))
    facts = pl.DataFrame({"subject": ["5", cell], "predicate": "type", "object": "Book"})
    with pytest.raises(km.InputError, match="was rounded"):
        km.Dataset.read(interactions=events, graph=facts)


ITEM = pl.col("item")
FACTS = CATALOGUE.select(subject="sku", predicate=pl.lit("type"), object=pl.lit("Kite"))


@pytest.mark.parametrize(
    "catalogue",
    [
        {"items": CATALOGUE},
        {"graph": FACTS},
        {"graph": FACTS.with_columns(subject="http://example.org/kite/" + pl.col("subject"))},
    ],
)
@pytest.mark.parametrize("every", [1, 3])
@pytest.mark.parametrize("twin", [ITEM.str.to_lowercase(), ITEM.str.replace("K", "K ")])
def test_twins_take_the_one_spelling_of_the_catalogue(twin, every, catalogue):
    clean = pl.concat([CLEAN, CLEAN.head(40).with_columns(pl.col("timestamp") + 500)])
    events = clean.with_columns(
        item=pl.when(pl.row_index() % every == 0).then(twin).otherwise(ITEM)
    )
    found, wanted = (km.Dataset.read(interactions=each, **catalogue) for each in (events, clean))
    assert_same(found.interactions, wanted.interactions)
    assert_same(*(km.split(each, at=10**9 + 90).train.interactions for each in (found, wanted)))


@pytest.mark.parametrize(
    ("chosen", "listed", "expected"),
    [
        (["7", "12"], ["007", "012"], ["007", "012"]),
        (["007", "7", "012"], ["7", "12"], ["7", "12"]),
        (["7", "12"], ["7.0", "12.0"], ["12.0", "7.0"]),
        (["b7", "B7"], ["b7", "B7"], ["B7", "b7"]),
        (["ab", "Ab"], ["Ab", "AB"], ["AB", "Ab", "ab"]),
    ],
)
def test_the_catalogue_says_which_twins_are_one(chosen, listed, expected):
    events = pl.DataFrame({"user": "ann", "item": chosen})
    data = km.Dataset.read(interactions=events, items=pl.DataFrame({"sku": listed}))
    assert data.items.text.to_list() == expected


def test_twin_users_are_one_by_their_table_or_as_mail_addresses():
    users = ["aB", "Ab", "Jo@example.org", "jo@example.org"]
    events = pl.DataFrame({"user": users, "item": list("wxyz")})
    assert km.Dataset.read(interactions=events).users.text.to_list() == ["Ab", "aB", users[3]]
    listed = km.Dataset.read(interactions=events, users=pl.DataFrame({"user": ["AB"]}))
    assert listed.interactions.to_frame()["user"].to_list() == ["AB", "AB", users[3], users[3]]


def test_nobody_gets_the_list_of_a_twin_where_case_may_part_users():
    events = pl.DataFrame({"user": ["ab", "xY"], "item": ["K1", "K2"]})
    with pytest.raises(km.UnknownIdError, match="Did you mean 'ab'"):
        km.Popularity().fit(km.Dataset.read(interactions=events)).recommend("aB")


def test_questions_may_spell_ids_otherwise():
    data = km.Dataset.read(interactions=CLEAN, items=CATALOGUE)
    model = km.ItemKNN().fit(data)
    assert_frame_equal(model.recommend("U3"), model.recommend("u3"))
    assert_frame_equal(
        model.recommend(history=pl.DataFrame({"item": ["k1", "NULL", "K1"]}), candidates=["k2"]),
        model.recommend(history=["K1"], candidates=["K2"]),
    )
    assert model.score([("u3", "k2"), ("U3", "K2")])["score"].n_unique() == 1
    held = km.split(data, test=pl.DataFrame({"user": ["U3", "NULL"], "item": "k2"}))
    assert held.test.to_frame().select("user", "item").rows() == [("u3", "K2")]


@pytest.mark.parametrize(
    "headers",
    [
        ("user", "user_id", "item", "item_id"),
        ("Customer", "Customer ID", "item", "sku"),
        ("Customer", "CustomerNo", "item", "product_id"),
        ("user_name", "uid", "Product", "Product Code"),
        ("User", "Member #", "Item", "Item No."),
        ("user", "id_user", "artist_id", "item"),
    ],
)
def test_an_id_is_preferred_to_a_name(headers):
    rows = pl.DataFrame([("Kim", 1, "Cup", 8), ("Kim", 2, "Cup", 9)], headers, orient="row")
    found = km.Interactions.read(rows).to_frame()
    assert found.select("user", "item").rows() == [("1", "8"), ("2", "9")]


def test_an_export_of_google_analytics_needs_no_options():
    export = {
        "event_date": [20231114, 20231114],
        "event_timestamp": [1_700_000_000_000_000, 1_700_000_060_000_000],
        "event_name": ["view_item", "purchase"],
        "user_pseudo_id": ["a1", "a1"],
        "item_id": ["tea", "cup"],
    }
    found = km.Interactions.read(pl.DataFrame(export))
    assert found.users.text.to_list() == ["a1"]
    assert found.timestamps.tolist() == [1_700_000_000, 1_700_000_060]


def test_zero_stays_where_ids_are_numbered_by_popularity():
    users = [str(rank) for rank in range(9) for _ in range(100 // (rank + 1) ** 2)]
    assert "0" in read(users).users.text


@pytest.mark.parametrize("cell", ["0", "Gast", "invité"])
def test_a_guest_among_long_numbers_needs_no_more_rows_than_they_have(cell):
    assert cell not in read([cell, *map(str, range(1000, 1020))]).users.text
