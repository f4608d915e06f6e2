"""Simulated order exports, given as the catalogue."""

import itertools
import random
import zipfile

import polars as pl
import pytest

import kgmotif as km
from tests.io.descriptions.test_item_tables import left_out, told

ENGLISH = "Customer ID,Order,Billing Name,Street,Email,Phone,Country,Paid by,Gift message,Date"
POLISH = "Konto,Numer,Nazwisko,Ulica,Poczta,Telefon,Kraj,Zaplata,Uwagi,Dzien"
OF_ITEM = {ENGLISH: "SKU,Title,Category,Price", POLISH: "Towar,Nazwa,Dzial,Cena"}


def export(headers=ENGLISH, n_items=60, guests=0.0, first_line_only=False):
    """Every buyer's texts hold "Secret". `n_items` of None sells each item once."""
    pick = random.Random(1)
    unique = itertools.count()
    rows = []
    for order in range(240):
        buyer = pick.randrange(80)
        of_order = [
            None if buyer >= 80 * (1 - guests) else f"c{buyer}",
            f"#{1000 + order}",
            f"Jo Secret{buyer}",
            f"{buyer} Secret Lane",
            f"secret{buyer}@example.org",
            str(48_600_000_000 + buyer * 7919),
            "Secretia" if buyer % 8 else "Secretland",
            pick.choice(["Secret card"] * 5 + ["Secret cash"]),
            pick.choice([None] * 4 + ["Secret kisses", "Secret hugs"]),
            f"2024-{order // 28 + 1:02}-{order % 28 + 1:02}",
        ]
        for line in range(pick.randint(1, 3)):
            item = next(unique) if n_items is None else pick.randrange(n_items)
            of_item = [f"p{item}", f"Fine thing {item}", f"Kind {item % 5}", f"{item % 7 + 2}.50"]
            blank = [of_order[0], of_order[1], *[None] * 8]
            rows.append((blank if line and first_line_only else of_order) + of_item)
    names = f"{headers},{OF_ITEM[headers]}".split(",")
    return pl.DataFrame(rows, dict.fromkeys(names, pl.String), orient="row")


def events_of(orders, which):
    events = orders.select(user=pl.nth(0), item=pl.nth(10)).drop_nulls()
    if which == "of others":
        items = orders.to_series(10).unique().sort()
        return pl.DataFrame({"user": [f"v{n % 9}" for n in range(len(items))], "item": items})
    return events.tail(12) if which == "some" else events


@pytest.mark.parametrize("which", ["all", "some", "of others"])
@pytest.mark.parametrize("first_line_only", [False, True])
@pytest.mark.parametrize(("n_items", "guests"), [(60, 0.95), (5000, 0), (None, 0.3)])
@pytest.mark.parametrize("headers", [ENGLISH, POLISH], ids=["English", "Polish"])
def test_only_the_items_columns_are_facts(headers, n_items, guests, first_line_only, which):
    orders = export(headers, n_items, guests, first_line_only)
    data = km.Dataset.read(interactions=events_of(orders, which), items=orders)
    assert set(headers.split(",")) <= left_out(data).keys()
    assert not data.graph.labels.str.contains("(?i)secret").any()
    item, title, category, price = orders.row(-1)[10:]
    assert data.item_labels[int(data.items.find_each([item])[0])] == title
    assert {fact.partition("=")[2] for fact in told(data, item)} == {category, price[:-1]}


def test_an_id_that_no_customer_bought_is_no_product():
    orders = export()
    twin = orders.head(1).with_columns(pl.col("SKU").str.to_uppercase())
    fee = orders.head(1).with_columns(SKU=pl.lit("FEE"), Title=pl.lit("Bank charges"))
    strays = pl.concat([twin, fee]).with_columns(pl.lit(None, pl.String).alias("Customer ID"))
    orders = pl.concat([orders, strays])
    data = km.Dataset.read(interactions=events_of(orders, "all"), items=orders)
    assert set(data.items.text) == set(orders["SKU"]) - set(strays["SKU"])


@pytest.mark.parametrize("n_items", [60, 5000])
def test_how_many_were_bought_and_for_how_much_is_no_fact(n_items):
    orders = export(POLISH, n_items)
    counts = pl.Series(random.Random(0).choices([1, 2, 3], [12, 2, 1], k=len(orders)))
    orders = orders.with_columns(Ilosc=counts, Razem=counts * pl.col("Cena").cast(float))
    data = km.Dataset.read(interactions=events_of(orders, "all"), items=orders)
    assert data.graph.properties.text.to_list() == ["cena", "dzial"]


def test_a_guest_who_buys_an_item_again_is_no_fact_of_it():
    orders = export(POLISH, None, guests=0.5)
    again = orders.filter(pl.col("Konto").is_null())
    orders = pl.concat([orders, again, again])
    data = km.Dataset.read(interactions=events_of(orders, "all"), items=orders)
    assert not data.graph.labels.str.contains("(?i)secret").any()


def test_the_model_file_holds_nothing_of_buyers(tmp_path):
    orders = export(n_items=5000, guests=0.5)
    km.Popularity().fit(km.Dataset.read(interactions=orders, items=orders)).save(tmp_path / "a.kgm")
    with zipfile.ZipFile(tmp_path / "a.kgm") as archive:
        texts = [
            pl.read_parquet(content).write_csv() if content[:4] == b"PAR1" else repr(content)
            for content in map(archive.read, archive.namelist())
        ]
    assert "Fine thing" in "".join(texts)
    assert "secret" not in "".join(texts).lower()


def test_an_item_takes_its_usual_value_also_by_a_saved_description(tmp_path):
    from kgmotif.io.descriptions.writing import description_text

    orders = export()
    odd = orders.unique("SKU", keep="first", maintain_order=True)
    orders = pl.concat([odd.with_columns(Title=pl.lit("?"), Price=pl.lit("0.10")), orders])
    path = tmp_path / "orders.csv"
    orders.write_csv(path)
    data = km.Dataset.read(interactions=path, items=path)
    assert told(data, "p8") == {"category=Kind 3", "price=3.5"}
    assert data.item_labels.str.starts_with("Fine thing").all()
    given = {"interactions": path, "items": [path]}
    (tmp_path / "a.toml").write_text(description_text(given, None, data.inferred, tmp_path))
    described = km.Dataset.read(tmp_path / "a.toml")
    assert described.graph.triples().equals(data.graph.triples())
    assert described.item_labels.equals(data.item_labels)


@pytest.mark.parametrize("header", ["tag", "etykieta"])
def test_the_tags_that_users_gave_are_facts(header):
    rows = [
        (f"u{user}", f"p{item}", f"mood {(item + step) % 9}", f"2024-01-{user + 1:02}")
        for user in range(20)
        for item in range(user % 4, 30, 4)
        for step in (0, 1)
    ]
    tags = pl.DataFrame(rows, ["user", "item", header, "timestamp"], orient="row")
    data = km.Dataset.read(interactions=tags, items=tags)
    assert told(data, "p3") == {f"{header}=mood 3", f"{header}=mood 4"}


def test_a_cast_list_keeps_every_row():
    rows = [
        (f"p{film}", f"Film {film}", f"Star {star % 7}", f"19{50 + star % 7}-01-01")
        for film in range(20)
        for star in (film, film + 1)
    ]
    cast = pl.DataFrame(rows, ["id", "title", "Darsteller", "born"], orient="row")
    data = km.Dataset.read(interactions=pl.DataFrame({"user": ["u"], "item": ["p1"]}), items=cast)
    assert {"darsteller=Star 1", "darsteller=Star 2"} < told(data, "p1")


def test_a_catalogue_whose_sellers_are_users_is_no_export():
    events = pl.DataFrame(
        [(f"u{n % 9}", f"p{n % 20}") for n in range(90)], ["user", "item"], orient="row"
    )
    rows = [(f"p{n}", f"u{n % 4}", f"Town {n % 4}") for n in range(20)]
    table = pl.DataFrame(rows, ["id", "user_id", "town"], orient="row")
    assert told(km.Dataset.read(interactions=events, items=table), "p1") == {"town=Town 1"}


def test_online_retail(real_data):
    orders = pl.read_csv(real_data / "online-retail/retail.csv.gz", infer_schema=False)
    data = km.Dataset.read(interactions=orders.head(5000), items=orders)
    assert data.graph.properties.text.to_list() == ["unit_price"]
    label = data.item_labels[int(data.items.find_each(["85123A"])[0])]
    assert label == "WHITE HANGING HEART T-LIGHT HOLDER"


@pytest.mark.parametrize(
    "sign",
    [
        pl.format("+48 {}", "Telefon"),
        pl.format("{} stycznia 2024", pl.col("Dzien").str.tail(2)),
        pl.col("Dzien").str.replace_all("-", ""),
        pl.col("Dzien").str.to_datetime().dt.epoch("s"),
    ],
)
def test_an_export_is_told_by_a_phone_or_a_time_in_any_spelling(sign):
    orders = export(POLISH)
    items = orders.with_columns(Znak=sign).drop("Konto", "Poczta", "Dzien")
    data = km.Dataset.read(interactions=events_of(orders, "of others"), items=items)
    assert data.graph.properties.text.to_list() == ["cena", "dzial"]


def test_an_export_is_told_by_names_that_group_the_items_as_the_users_do():
    orders = export(POLISH, guests=0.4)
    items = orders.drop("Konto", "Poczta", "Dzien")
    data = km.Dataset.read(interactions=events_of(orders, "all"), items=items)
    assert data.graph.properties.text.to_list() == ["cena", "dzial"]


def facts_of_p1(rows, columns):
    table = pl.DataFrame(rows, ["id", *columns], orient="row")
    events = pl.DataFrame({"user": ["u"], "item": ["p1"]})
    return told(km.Dataset.read(interactions=events, items=table), "p1")


@pytest.mark.parametrize("has_ids", [True, False])
def test_a_tiny_export_is_told_by_having_just_the_events(has_ids):
    users = [1, 1, 2, 2, 3, 3, 3, 1]
    items = list("abcdefgh" if has_ids else "abcdefba")
    names = [["Ann Lee", "Bo Chan", "Cem Ak"][user - 1] for user in users]
    export = pl.DataFrame({"ware": items, "an": names} | ({"wer": users} if has_ids else {}))
    data = km.Dataset.read(interactions=pl.DataFrame({"user": users, "item": items}), items=export)
    assert not set(names) & set(data.graph.labels)


@pytest.mark.parametrize(
    ("users", "items"), [("1122", "abcd"), ("1212", "aabb"), ("1231", "aaab"), ("12?1", "abcd")]
)
def test_the_table_of_the_events_is_an_export_however_short(users, items):
    export = pl.DataFrame({"wer": list(users), "ware": list(items)})
    export = export.with_columns(pl.col("wer").replace("?", None), an=pl.format("Jo {}", "wer"))
    events = km.TableSource(export, columns={"user": "wer", "item": "ware"})
    data = km.Dataset.read(interactions=events, items=export)
    assert left_out(data).keys() == {"wer", "an"}
    assert not data.graph.labels.str.contains("Jo").any()


def test_the_people_in_credits_are_no_buyers():
    rows = [(f"p{n}", (n + k) % 7, f"Star {(n + k) % 7}") for n in range(20) for k in (0, 1)]
    assert {"actor=Star 1", "actor=Star 2"} <= facts_of_p1(rows, ["person_id", "actor"])


def test_dated_variants_keep_their_colours():
    rows = [(f"p{n}", f"Hue {(n + k) % 7}", f"2024-0{k}-11") for n in range(20) for k in (1, 2)]
    assert facts_of_p1(rows, ["colour", "created_at"]) == {"colour=Hue 2", "colour=Hue 3"}


@pytest.mark.parametrize(
    ("header", "n_names"), [("Buyer", 3), ("Customer", 2), ("Mail", 4), ("updated_by", 12)]
)
def test_a_shops_staff_make_no_export_of_its_catalogue(header, n_names):
    rows = [(f"p{n}", f"s{n % n_names}@x.org", "2024-01-02", f"Rack {n % 3}") for n in range(40)]
    assert "rack=Rack 1" in facts_of_p1(rows, [header, "added", "rack"])
