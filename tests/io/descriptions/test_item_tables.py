import datetime as dt
import json

import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kgmotif as km
from kgmotif.errors import InputError
from tests.rdf_helpers import EX, HEADER

EVENTS = pl.DataFrame({"user": ["ann", "ann", "bob"], "item": ["p0", "p1", "p1"]})


def read(**columns):
    """A catalogue with items p0, p1 and so on."""
    n_rows = len(next(iter(columns.values())))
    table = pl.DataFrame({"id": [f"p{n}" for n in range(n_rows)], **columns})
    return km.Dataset.read(interactions=EVENTS, items=table)


def told(data, item):
    label_of = dict(zip(data.graph.nodes.text, data.graph.labels, strict=True))
    facts = data.graph.triples().filter(subject=item)
    return {f"{predicate}={label_of[value]}" for _, predicate, value in facts.rows()}


def left_out(data):
    return {n.column: n.reading for table in data.inferred.notes for n in table if not n.used}


def test_a_spreadsheets_day_numbers_reach_back_to_old_films():
    data = read(released=["37006", "24464", "14594"])
    assert [told(data, f"p{n}") for n in range(3)] == [
        {f"released={y}"} for y in (2001, 1966, 1939)
    ]


@pytest.mark.parametrize(
    "spell",
    [
        "|".join,
        ", ".join,
        "; ".join,
        "/".join,
        json.dumps,
        repr,
        list,
        lambda names: "[" + " ".join(map(repr, names)) + "]",
        lambda names: "{" + ",".join(f'"{name}"' if " " in name else name for name in names) + "}",
        lambda names: [{"id": 1, "name": name} for name in names],
        lambda names: repr([{"id": None, "name": name} for name in names]),
    ],
)
def test_lists_in_a_cell(spell):
    lists = [["Comedy", "Film Noir"], ["Film Noir"], ["Film Noir", "Comedy", "War"], ["War"]]
    data = read(Genres=[spell(names) for names in lists])
    for number, names in enumerate(lists):
        assert told(data, f"p{number}") == {f"genre={name}" for name in names}


@pytest.mark.parametrize(
    "names",
    [
        ["Austen, Jane", "Eliot, George", "Austen, Jane", "James, Henry"],
        ["Acme, Inc.", "Acme, Inc.", "Zenith", "Zenith"],
        ["AC/DC", "AC/DC", "Queen", "Abba"],
        ["NA", "DE", "NA", "FR"],
        ["01067", "01067", "10115", "80331"],
    ],
)
def test_names_that_only_look_like_lists_gaps_or_numbers(names):
    assert told(read(origin=names), "p0") == {f"origin={names[0]}"}


@pytest.mark.parametrize(
    ("spelling", "first", "last"),
    [
        ("{}", "under 10", "90 or more"),
        ("${}.00", "under $10", "$90 or more"),
        ("{},0 kg", "under 10 kg", "90 kg or more"),
    ],
)
def test_numbers_go_into_ranges(spelling, first, last):
    data = read(size=[*map(spelling.format, range(101)), "-", "ask us"])
    assert [told(data, f"p{n}") for n in (9, 90, 101, 102)] == [
        {f"size={first}"},
        {f"size={last}"},
        set(),
        set(),
    ]


@pytest.mark.parametrize(
    "spell", [lambda day: day, str, "{:%d/%m/%Y}".format, "{:%B %d, %Y}".format, lambda d: d.year]
)
def test_dates_go_into_ranges_of_years(spell):
    data = read(published=[spell(dt.date(1900 + n, 3, 4)) for n in range(101)])
    assert told(data, "p9") == {"published=before 1910"}
    assert told(data, "p10") == {"published=1910-1919"}


def test_dates_of_one_year_go_into_months_unless_they_are_ambiguous():
    days = [dt.date(2024, month, 2) for month in range(1, 7)]
    data = read(added=days, listed=[f"{day:%d/%m/%Y}" for day in days])
    assert told(data, "p2") == {"added=2024-03"}
    assert "day or the month first" in left_out(data)["listed"]


@pytest.mark.parametrize("first", [43_831, 1_577_836_800, 20_200_101])
def test_times_that_are_counted(first):
    assert told(read(created_at=[str(first), str(first + 1), None]), "p0") == {
        "created_at=2020-01-01"
    }


def test_lists_of_numbers_are_ids_or_vectors():
    data = read(shelves=["[28, 12]", "[12]"], embedding=[[0.5, 0.1], [0.5, 0.2]])
    assert (len(told(data, "p0")), left_out(data)) == (2, {"embedding": "vectors"})
    assert data.graph.bins.is_empty()


@pytest.mark.parametrize(
    ("text", "message"),
    [("p0,Crime\np1,War", "no header"), ("id,*\np0,1", "Rename"), ("id,genre", "no rows")],
)
def test_tables_that_cannot_be_used(write, text, message):
    with pytest.raises(InputError, match=message):
        km.Dataset.read(interactions=EVENTS, items=write("a.csv", text))


def test_a_sheet_saved_in_german(write):
    lines = [
        "Nr;Bezeichnung;Preis;Auflage;Lieferbar;Aktiv",
        "p0;Große Säge;1.299,50 €;1 200;ja;WAHR",
        "p1;Bohrer;8,00 €;25\xa0000;nein;FALSCH",
        ";Zwischensumme;1.307,50 €;;;",
        "p2;Kleiner Besen;8,00 €;300;ja;FALSCH",
    ]
    path = write("a.csv", "\r\n".join(lines).encode("cp1252"))
    data = km.Dataset.read(interactions=EVENTS, items=path)
    assert data.item_labels.to_list() == ["Große Säge", "Bohrer", "Kleiner Besen"]
    assert told(data, "p1") == {"preis=8 €", "auflage=25000"}
    assert {"lieferbar=lieferbar", "aktiv=aktiv"} < told(data, "p0")


def test_a_spreadsheets_errors_are_no_values():
    data = read(price=["7.50", "#DIV/0!", "inf", "#REF!"])
    assert [told(data, f"p{n}") for n in range(4)] == [{"price=7.5"}, set(), set(), set()]


def test_zero_is_unknown_only_beside_large_amounts():
    data = read(budget=[0.0, 0.0, 3e7, 5e6], discount=[0, 0, 10, 25])
    assert told(data, "p0") == {"discount=0"}
    assert told(data, "p3") == {"discount=25", "budget=5000000"}


def test_an_order_export_as_its_own_catalogue_tells_nothing_of_buyers():
    orders = pl.DataFrame(
        {
            "buyer": ["ann", "ann", "bob", "bob"],
            "city": ["Ulm", "Ulm", "Rome", "Rome"],
            "sku": ["p0", "p1", "p0", "p1"],
            "brand": ["Acme", "Zenith", "Acme", "Zenith"],
        }
    )
    sold_once = (
        orders.head(1)
        .drop("sku")
        .join(pl.DataFrame({"sku": [*"abcdefghijklmnopqrst"]}), how="cross")
    )
    orders = pl.concat([orders, sold_once], how="diagonal")
    data = km.Dataset.read(interactions=orders, items=orders)
    assert (told(data, "p0"), list(left_out(data))) == ({"brand=Acme"}, ["buyer", "city"])


def test_a_shop(write):
    rows = [
        f"{n},p{n},Mug {n},Acme {n % 3},{'yes' if n % 2 else 'no'},https://shop.example/{n},"
        f'40{n:011},EUR,"Goes well with tea, or with coffee, on day {n} of the year",'
        f'"{{""colour"": ""{"red" if n < 9 else "blue"}"", ""lot"": ""x{n}""}}",'
        for n in range(20)
    ]
    header = "Unnamed: 0,SKU,Product Name,Brand,Is Vegan,Page,EAN,Currency,Pitch,Attributes,Spare"
    data = km.Dataset.read(interactions=EVENTS, items=write("a.csv", "\n".join([header, *rows])))
    assert told(data, "p1") == {"brand=Acme 1", "is_vegan=vegan", "colour=red"}
    assert (data.item_class, len(data.items), data.item_labels[1]) == ("Product", 20, "Mug 1")
    assert left_out(data) == {
        "Unnamed: 0": "row numbers",
        "Page": "addresses or file names",
        "EAN": "ids",
        "Currency": "the same in every row",
        "Spare": "empty",
    }


def test_patterns_read_as_english():
    data = read(
        director=["Joel Coen"] * 2 + ["Jane Campion"],
        genre=["Crime", "Crime", "Drama"],
        imdb_id=["tt1", "tt2", "tt3"],
    )
    [pattern, *_] = km.mine_profiles(data, users=["ann"], method="closed")["ann"].patterns
    assert pattern.text == "Crime films directed by Joel Coen: 2 of your 2"


def test_the_id_column_is_found_by_its_header_and_then_by_its_values():
    events = pl.DataFrame({"user": "ann", "item": [1, 2, 3]})

    def items(items_id=None, **table):
        data = km.Dataset.read(interactions=events, items=pl.DataFrame(table), items_id=items_id)
        return data.items.text.to_list()

    assert items(rank=[1, 2, 3], movieId=[2, 3, 9]) == ["1", "2", "3", "9"]
    assert items(pages=[7, 8, 1], nr=[2, 3, 9]) == ["1", "2", "3", "9"]
    assert items(brand_id=[1, 1, 1, 1], nr=[1, 2, 3, 9]) == ["1", "2", "3", "9"]
    assert items(artist_id=[1, 1, 2, 2], id=[1, 2, 3, 9]) == ["1", "2", "3", "9"]
    with pytest.raises(InputError, match=r"'a_id' and 'b_id' could each hold.*--items-id"):
        items(a_id=[1, 2, 8], b_id=[2, 3, 9])
    assert items("B ID", a_id=[1, 2, 8], b_id=[2, 3, 9]) == ["1", "2", "3", "9"]
    with pytest.raises(InputError, match=r"look like '1', '2' and '3', and 'id' holds 'tt1'"):
        items(id=["tt1", "tt2", "tt3"], stars=[1, 2, 2])


def test_files_and_frames_agree(tmp_path):
    table = pl.DataFrame(
        {
            "id": ["p0", "p1", "p2"],
            "tags": [["a b", "c"], ["c"], []],
            "pages": [100, None, 300],
            "signed": [True, False, None],
        }
    )
    table.write_parquet(tmp_path / "a.parquet")
    table.write_ndjson(tmp_path / "a.jsonl")
    pd.DataFrame(table.to_dict(as_series=False)).to_csv(tmp_path / "a.csv")
    for source in (table, table.to_arrow(), table.to_pandas(), *tmp_path.iterdir()):
        data = km.Dataset.read(interactions=EVENTS, items=source)
        assert told(data, "p0") == {"tag=a b", "tag=c", "pages=100", "signed=signed"}
        assert len(data.graph) == 6


def test_a_table_beside_a_graph(write):
    graph = write("a.ttl", HEADER + ':p0 a :Film; :by :coen; rdfs:label "old" . :p7 a :Film .')
    table = pl.DataFrame(
        {"id": ["p0", "p5"], "title": ["Fargo", "Heat"], "genre": ["Crime", "War"]}
    )
    data = km.Dataset.read(interactions=EVENTS, graph=graph, items=table)
    assert told(data, "p0") == {"genre=Crime", f"{EX}by=coen"}
    assert data.item_labels.to_list() == ["Fargo", "p1", "Heat", "p7"]
    assert (data.item_class, data.graph.source_term("p0")) == (f"{EX}Film", f"{EX}p0")
    with pytest.raises(InputError, match="No item is a node of the graph"):
        km.Dataset.read(
            interactions=EVENTS, graph=write("b.ttl", HEADER + ":x :by :y ."), items=table
        )


def test_a_user_table(tmp_path):
    users = pl.DataFrame(
        {
            "customer_id": ["zoe", "ann", "abe"],
            "first_name": ["Jo", "Jo", "Jo Jo"],
            "homeCountry": ["Chile", "Chile", "Peru"],
            "likes": ["jazz|folk", "jazz", None],
            "is_member": [True, False, False],
        }
    )
    data = km.Dataset.read(interactions=EVENTS, users=users)
    km.Popularity().fit(data).save(tmp_path / "a.kgm")
    for each in (data, km.load(tmp_path / "a.kgm").data):
        known = each.user_facts
        texts = [{known.texts[fact] for fact in known.by_user.row(n)} for n in range(4)]
        assert dict(zip(each.users.text, texts, strict=True)) == {
            "abe": {"home country Peru"},
            "ann": {"home country Chile", "like jazz"},
            "bob": set(),
            "zoe": {"home country Chile", "like jazz", "like folk", "member"},
        }
        assert each.interactions.to_frame().select("user", "item").equals(EVENTS)
        assert len(each.graph.nodes) == 0


PIECES = [*"[]{}'\"|,;/:$%. -", "1", "0", "2020", "03", "a", "yes", "NA", "kg", "name", "1e999"]
CELLS = st.none() | st.lists(st.sampled_from(PIECES), max_size=6).map("".join)


@pytest.mark.slow
@given(st.sampled_from(["x", "year", "title", "price"]), st.lists(CELLS, min_size=1, max_size=4))
def test_no_column_stops_the_reading(header, cells):
    data = read(**{header: pl.Series(cells * 2, dtype=pl.String)})
    assert len(data.items) == 2 * len(cells)


def test_movielens_and_kaggle(real_data):
    folder = real_data / "movielens-small"
    data = km.Dataset.read(interactions=folder / "ratings.csv", items=folder / "movies.csv")
    assert {"genre=Crime", "genre=Thriller"} < told(data, "608")
    assert data.graph.properties.text.to_list() == ["genre", "year"]
    events = pl.DataFrame({"user": ["ann"], "item": [862]})
    data = km.Dataset.read(
        interactions=events, items=real_data / "kaggle-movies/movies_metadata.csv"
    )
    assert {"genre=Animation", "belongs_to_collection=Toy Story Collection"} < told(data, "862")
    assert {"homepage", "poster_path", "imdb_id"} < left_out(data).keys()
    readings = {note.column: note.reading for note in data.inferred.notes[0] if note.used}
    assert "words" in readings["overview"]
    assert "words" in readings["tagline"]


def test_a_row_of_units_leaves_numbers_numbers():
    table = pl.DataFrame({"item": [None, "a", "b", "c"], "weight": ["kg", "1", "2", "2"]})
    data = km.Dataset.read(interactions=pl.DataFrame({"user": ["u"], "item": ["a"]}), items=table)
    assert data.inferred.notes[0][1].reading == "weight: numbers, in ranges"


def test_a_list_is_split_though_half_its_parts_never_stand_alone():
    cells = ["Gluten", "Milk", "Gluten, Nuts", "Milk, Soy"]
    table = pl.DataFrame({"item": list("abcdefgh"), "allergen": cells * 2})
    data = km.Dataset.read(interactions=pl.DataFrame({"user": ["u"], "item": ["a"]}), items=table)
    assert told(data, "c") == {"allergen=Gluten", "allergen=Nuts"}
