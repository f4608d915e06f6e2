"""Filters with numbers, dates, alternatives and ids, against brute force."""

import operator
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kgmotif as km

N = 40
ITEMS = [f"p{n}" for n in range(N)]
EVENTS = pl.DataFrame({"user": ["ann", "ann", "bob"], "item": ["p0", "p1", "p1"]})
GENRES = ["Comedy", "Trick or Treat", "Rock & Roll", "Drama", "AT&T"]
COLUMNS = {
    "price": [None if n % 9 == 4 else n * 37 % 50 / 4 for n in range(N)],
    "released": [None if n % 7 == 3 else date(1994, 1, 1) + timedelta(n * 61) for n in range(N)],
    "genre": [None if n % 11 == 5 else GENRES[n % 5] for n in range(N)],
    "item": ITEMS,
}
TABLE = pl.DataFrame(COLUMNS)
OPERATORS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "!=": operator.ne,
}


def fitted(**sources):
    return km.Popularity().fit(km.Dataset.read(interactions=EVENTS, **sources))


def with_column(**column):
    [cells] = column.values()
    return fitted(items=pl.DataFrame({"id": ITEMS[: len(cells)], **column}))


def listed(model, **steering):
    rows = model.recommendations(history=[], k=100, reasons=False, **steering)
    return {int(row["item"][1:]) for row in rows}


def from_table(folder):
    fitted(items=TABLE).save(folder / "model.kgm")
    return km.load(folder / "model.kgm")


def from_description(folder):
    EVENTS.write_csv(folder / "events.csv")
    TABLE.write_csv(folder / "items.csv", separator=";", decimal_comma=True, date_format="%d.%m.%Y")
    (folder / "data.toml").write_text(
        'interactions = {file = "events.csv"}\n[[tables]]\nfile = "items.csv"\nitem = "item"\n'
        'properties = [{column = "price", kind = "number", bins = 2}, {column = "genre"}, '
        '{column = "released", kind = "decade"}]\n'
    )
    return km.Popularity().fit(km.Dataset.read(folder / "data.toml"))


def from_rdf(folder, bins=10):
    types = {"price": "decimal", "released": "date", "genre": "string"}
    lines = [f"<http://x/{item}> a <http://x/Thing> ." for item in ITEMS]
    lines += [
        f'<http://x/{item}> <http://x/{name}> "{value}"^^<http://www.w3.org/2001/XMLSchema#{kind}>.'
        for name, kind in types.items()
        for item, value in zip(ITEMS, COLUMNS[name], strict=True)
        if value is not None
    ]
    (folder / "graph.ttl").write_text("\n".join(lines))
    return fitted(graph=km.Graph.read(folder / "graph.ttl", bins=bins))


def from_rdf_without_ranges(folder):
    return from_rdf(folder, bins=0)


def from_triples(_):
    rows = TABLE.cast(pl.String).with_columns(type=pl.lit("Thing")).rename({"item": "subject"})
    return fitted(graph=rows.unpivot(index="subject", variable_name="predicate").drop_nulls())


def from_posts(folder):
    wrong = TABLE.with_columns(pl.exclude("item").reverse()).head(30)
    with km.Live(fitted(items=wrong), folder / "store.sqlite") as live:
        live.add_items([{"item": row.pop("item"), "facts": row} for row in TABLE.to_dicts()])
        return live.refresh().model


def from_a_refit(folder):
    from_posts(folder)
    data = km.Dataset.read(interactions=EVENTS, items=TABLE.head(30))
    km.Popularity().fit(km.with_store(data, folder / "store.sqlite")).save(folder / "model.kgm")
    return km.load(folder / "model.kgm")


@pytest.fixture(
    scope="module",
    params=[
        from_table,
        from_description,
        from_rdf,
        from_rdf_without_ranges,
        from_triples,
        from_posts,
        from_a_refit,
    ],
)
def model(request, tmp_path_factory):
    return request.param(tmp_path_factory.mktemp("filters"))


@st.composite
def conditions(draw):
    """A test as someone may type it, and the items that pass."""
    name = draw(st.sampled_from(list(COLUMNS)))
    values = COLUMNS[name]
    sign = draw(st.sampled_from(["=", "!="] if name in ("genre", "item") else list(OPERATORS)))
    if name == "price":
        bound = draw(st.integers(-1, 52)) / 4
        forms = [f"{bound}", f"${bound:.2f}", f"{bound:.2f} €".replace(".", ",")]
        written = draw(st.sampled_from(forms))
    elif name == "released":
        day = date(1994, 1, 1) + timedelta(draw(st.integers(0, N)) * 61 + draw(st.integers(0, 1)))
        length = draw(st.sampled_from([4, 7, 10]))
        written = bound = str(day)[:length]
        values = [value and str(value)[:length] for value in values]
    else:
        written = bound = draw(st.sampled_from([*filter(None, values), "gone"]))
    space = draw(st.sampled_from(["", " "]))
    passing = {n for n, v in enumerate(values) if v is not None and OPERATORS[sign](v, bound)}
    return space.join([name, sign, written]), passing


@given(
    st.lists(st.lists(conditions(), min_size=1, max_size=2), min_size=1, max_size=3),
    st.sampled_from([" or ", " OR ", "|", " | "]),
    st.sampled_from([" & ", "&", " and "]),
)
def test_a_filter_matches_what_brute_force_does(model, alternatives, either, both):
    rule = either.join(both.join(text for text, _ in each) for each in alternatives)
    matching = set().union(*(set.intersection(*(n for _, n in each)) for each in alternatives))
    assert listed(model, require=rule) == matching
    assert listed(model, exclude=rule) == set(range(N)) - matching


@pytest.mark.parametrize(
    ("rule", "matching"),
    [
        ("tag=Trick or Treat", {0}),
        ("Trick or Treat", {0}),
        ("tag=Trick|Treat", {1, 2}),
        ("tag=Treat or Trick", {1, 2}),
        ("Treat or Trick or Treat", {0, 2}),
        ("tag=Gone or Treat", {2}),
        ("tag=Treat or Gone", {2}),
        ("tag=Gone or Lost", set()),
        ("tag=<18", {3}),
        ("<18", {3}),
        ("tag=x<5 or Trick", {1, 4}),
        ("tag=Trick|Treat & item=p2", {2}),
        ("tag=Trick or tag=Treat & item=p2", {1, 2}),
        ("tag=Trick and Treat", set()),
    ],
)
def test_words_and_signs_belong_to_a_value_that_has_them(rule, matching):
    tags = ["Trick or Treat", "Trick", "Treat", "<18", "x<5"]
    model = fitted(graph=pl.DataFrame({"s": ITEMS[:5], "p": "tag", "o": tags}).vstack(_typed(5)))
    assert listed(model, require=rule) == matching


def _typed(n):
    return pl.DataFrame({"s": ITEMS[:n], "p": "type", "o": "Thing"})


def test_a_bar_or_a_word_may_be_in_a_name():
    facts = pl.DataFrame({"s": ITEMS[:3], "p": "make or model", "o": ["a|b", "a", "b"]})
    model = fitted(graph=facts.vstack(_typed(3)))
    assert listed(model, require="make or model=a|b") == {0}
    assert listed(model, require="make or model=gone or make or model=b|a") == {1, 2}


def test_a_range_keeps_its_name():
    model = with_column(price=list(range(N)))
    assert listed(model, require="price=36 or more") == {36, 37, 38, 39}
    assert listed(model, require="price=under 4 or 4-8") == set(range(8))


@pytest.mark.parametrize(
    ("cells", "rule", "matching"),
    [
        ([5, 5, 5], "size<6", {0, 1, 2}),
        ([5, 5, 5], "size=6", set()),
        ([None, None, None], "size>0", set()),
        ([1, 0, 1], "size>0", {0, 2}),
        ([0, 0, 0], "size<1", {0, 1, 2}),
        (["2", "5+", "XL", "4"] * 2, "size>=4", {1, 3, 5, 7}),
        (["90 min", "120 min", "95 min"], "size < 100 min", {0, 2}),
        (["$1,200.50", "$999.00", "$5.25"], "size>$1,000", {0}),
        ([1200.5, 999, -5], "size>1 000,25", {0}),
        ([1200.5, 999, -5], "size≤\u22125", {2}),
        (["Apr 2020", "May 2020", "Jun 2021", "Jan 2019"], "size>2020-04", {1, 2}),
    ],
)
def test_any_column_of_numbers_can_be_compared(cells, rule, matching):
    assert listed(with_column(size=cells), require=rule) == matching


def test_a_value_that_is_too_coarse_does_not_match_and_is_reported(caplog):
    model = with_column(released=["03/04/2019", "03/04/2020", "03/04/2021"])
    assert listed(model, require="released>=2020") == {1, 2}
    assert not caplog.text
    assert listed(model, require="released>=2020-02-01") == {2}
    assert "cannot be told of 1 item, such as 'p1'" in caplog.text


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("prise<5", "Did you mean 'price'"),
        ("genre=Comedy or prise<5", "Did you mean 'price'"),
        ("price<cheap", "not a number"),
        ("price<", "not a number"),
        ("price<1,000", "thousands or decimals"),
        ("price<5k", "units are not converted"),
        ("released<03/04/1995", "a date like"),
        ("genre<5", "no numbers or dates"),
        ("genre=Comedy|", "joins nothing"),
        ("genre!=Comedy|Drama", "takes one value"),
        pytest.param("item=p0" + "|p1" * 1000, "at most 1,000 parts", id="long"),
        ("item<5", "takes '=' or '!='"),
        ("(genre=Comedy or genre=Drama) & price<5", "brackets"),
    ],
)
def test_a_mistake_is_named(rule, message):
    with pytest.raises(km.KgmotifError, match=message):
        listed(fitted(items=TABLE), require=rule)


def test_units_are_never_mixed():
    with pytest.raises(km.KgmotifError, match="cannot be compared"):
        listed(with_column(size=["500 g", "1 kg"] * 2), require="size<2")
    with pytest.raises(km.KgmotifError, match="is in 'g'"):
        listed(with_column(size=["500 g", "900 g"]), require="size<2 kg")


def test_ids_need_no_graph_and_stand(caplog):
    model = fitted()
    assert listed(model, exclude="item=P0") == {1}
    assert listed(model, require="item=p0 or p1") == listed(model, require="item=p0|POST|p1")
    assert "No item has the id 'POST'" in caplog.text
    with pytest.raises(km.KgmotifError, match="no facts"):
        listed(model, require="price<5")


def test_explain_and_similar_take_the_same_rules():
    model = km.Popularity().fit(km.example_dataset())
    [note, *_] = model.explain("viewer-1", "psycho", require="year > 1960").notes
    assert note.filter == "require year>1960"
    similar = model.similar("fargo", require="year<=1984", k=100)["item"]
    assert "blood-simple" in similar
    assert "raising-arizona" not in similar


def test_version_1_says_that_it_lacks_the_true_values():
    model = km.load(Path(__file__).parents[1] / "formats/version-1/popularity.kgm")
    with pytest.raises(km.KgmotifError, match="Fit it again"):
        model.recommend(history=[], require="decade<1995")
    data = km.Dataset.read(interactions=EVENTS, items=TABLE)
    old = km.Popularity().fit(replace(data, graph=replace(data.graph, measures=None)))
    for rule in ("price<5", "price=5", "price!=5", "released>1995"):
        with pytest.raises(km.KgmotifError, match="Fit it again"):
            listed(old, exclude=rule)


def test_a_posted_value_also_replaces_the_old_one_under_a_superproperty(turtle, tmp_path):
    prices = " ".join(f":p{n} a :Thing; :net {n}.5 ." for n in range(20))
    graph = turtle(f":net rdfs:subPropertyOf :price . :p19 :price 3 . {prices}")
    with km.Live(fitted(graph=graph), tmp_path / "store.sqlite") as live:
        assert listed(live, require="price<=3") == {0, 1, 2, 19}
        live.add_items([{"item": "p0", "facts": {"net": 50}}, {"item": "p19", "facts": {"net": 9}}])
        assert listed(live, require="price<=3") == {1, 2, 19}
        assert listed(live, require="price>19") == {0}


@pytest.mark.parametrize("rule", ["size>2", "size > 2", "size>2 & size<9"])
def test_a_comparison_is_not_read_as_a_list_of_two_values(rule):
    items = {"id": ITEMS[:3], "size": [1, 2, 3], "tag": ["size", "2", "other"]}
    assert listed(fitted(items=pl.DataFrame(items)), require=rule) == {2}
