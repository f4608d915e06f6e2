import tomllib
from contextlib import suppress

import polars as pl
import pytest
import tomlkit
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from kgmotif import Dataset
from kgmotif.errors import InputError, KgmotifError
from kgmotif.io.descriptions import sections

EVENTS = '[interactions]\nfile = "events.csv"\nuser = "who"\nitem = "what"\n'
FILMS = """
[items]
class = "Film"

[links.other]
file = "links.csv"
item = "film"
key = "other"

[[tables]]
file = "films.csv"
item = "other"
link = "other"
label = "title"
label_year = "released"
properties = [
    { name = "year", column = "released", kind = "year" },
    { name = "decade", column = "released", kind = "decade" },
    { name = "genre", column = "genres", split = "|" },
    { column = "runtime", kind = "number", bins = 2, missing = [0], unit = "{} min" },
    { column = "prequel", kind = "item" },
]

[[tables]]
file = "crew.csv"
item = "other"
link = "other"

[[tables.properties]]
name_column = "job"
column = "person"
label = "name"
class = "Person"
where = { job = ["director", "Actor"] }
below = { order = 2 }
"""


@pytest.fixture
def describe(write):
    write("events.csv", "who,what\nann,1\nann,1995\n")
    write("links.csv", "film,other\n1,x\n1995,y\n3,z\n4,\n")
    write(
        "films.csv",
        "other,title,released,genres,runtime,prequel\n"
        "x,Toy Story,1995-10-30,Family| Comedy,80,\n"
        "y,Poltergeist III,1988,,100,x\n"
        "z,Unseen,,Comedy,0.0,\n"
        "w,Not linked,2000,Drama,90,\n",
    )
    write(
        "crew.csv",
        "other,person,name,job,order\n"
        "x,1,Lasseter,Director,0\ny,,Lasseter,Actor,1\ny,,Nobody,Actor,0\n"
        "x,2,Late,Actor,2\nx,3,Grip,Grip,0\n",
    )
    return lambda text: Dataset.read(write("dataset.toml", text))


def test_tables_become_a_graph_with_their_own_namespaces(describe):
    data = describe(EVENTS + FILMS)
    assert set(data.graph.triples().rows()) == {
        ("1", "year", "Year:1995"),
        ("1", "decade", "Decade:1990s"),
        ("1", "genre", "Genre:Family"),
        ("1", "genre", "Genre:Comedy"),
        ("1", "runtime", "Runtime:80 min"),
        ("1", "Director", "Person:1"),
        ("1995", "year", "Year:1988"),
        ("1995", "decade", "Decade:1980s"),
        ("1995", "runtime", "Runtime:100 min"),
        ("1995", "prequel", "1"),
        ("1995", "Actor", "Person:1"),
        ("1995", "Actor", "Person:Nobody"),
        ("3", "genre", "Genre:Comedy"),
    }
    assert data.item_labels.to_list() == ["Toy Story (1995)", "Unseen", "Poltergeist III (1988)"]
    assert data.item_class == "Film"


NAMED = """
[links.other]
file = "links.csv"
item = "film"
key = "other"

[[tables]]
file = "films.csv"
item = "other"
link = "other"
properties = [{ column = "genres", name = "first", extract = '^(\\w+)' }]

[[tables]]
file = "names.csv"
item = "id"
adds_items = false
label = "text"
label_extract = '(.*);'
lookups = [{ file = "kinds.csv", key = "code", column = "kind", bring = ["iri"] }]
properties = [{ column = "kind", label = "iri", label_extract = "^Kind:(.*)" }]

[[users]]
file = "people.csv"
user = "id"
properties = [{ column = "age", kind = "number", phrase = "aged {}" }]
"""


@pytest.fixture(autouse=True)
def names(write):
    write("names.csv", "id,text,kind\n1,Toy Story;x,7\n3,Unseen,8\n99,Not a film;y,7\n")
    write("kinds.csv", "code,iri\n7,http://example.org/Kind:Toy_film\n")
    write("people.csv", "id,age\nann,30\nbob,\n")


def test_names_come_from_other_files(describe):
    data = describe(EVENTS + NAMED)
    label_of = dict(zip(data.graph.nodes.text, data.graph.labels, strict=True))
    assert data.item_labels.to_list() == ["Toy Story", "Unseen", "1995"]
    assert {(item, label_of[value]) for item, _, value in data.graph.triples().rows()} == {
        *(("1", "Family"), ("1", "Toy film")),
        *(("3", "Comedy"), ("3", "8")),
    }
    assert (data.users.text.to_list(), data.user_facts.texts) == (["ann", "bob"], ["aged 30"])


def test_includes_merge(describe, write):
    write("films.toml", FILMS)
    whole = describe(EVENTS + FILMS).graph.triples()
    assert describe('include = ["films.toml"]\n' + EVENTS).graph.triples().equals(whole)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[interactions", "not a dataset description in TOML"),
        (FILMS, r"no \[interactions\]"),
        (EVENTS + "colour = 1", "interactions.colour: Extra inputs"),
        (EVENTS + 'rating = "stars"', "no column 'stars'"),
        (EVENTS + FILMS.replace("links.other", "links.others"), "Did you mean 'others'"),
        (EVENTS + FILMS.replace('key = "other"', 'key = "film"'), "no other is in its link table"),
        (EVENTS + FILMS.replace('kind = "number", ', ""), 'need kind = "number"'),
        (EVENTS.replace("events.csv", "$NOT_SET/x"), r"environment variable \$NOT_SET"),
        (EVENTS + FILMS.replace('["director", "Actor"]', '"Directer"'), "Did you mean 'Director'"),
        (EVENTS + NAMED.replace("(.*);", "(.*"), "is not a regular expression"),
        (EVENTS + NAMED.replace('column = "kind", b', 'column = "id", b'), "no id is in .*kinds"),
        (
            EVENTS + NAMED.replace('"people.csv"', '"names.csv"').replace("age", "kind"),
            "no user id",
        ),
        (EVENTS.replace("events.csv", r"\u0000"), "null character"),
        ('include = ["dataset.toml"]', "includes itself"),
    ],
)
def test_mistakes_are_named(describe, text, message):
    with pytest.raises(InputError, match=message):
        describe(text)


WORDS = st.sampled_from(
    [
        *("other", "title", "released", "genres", "runtime", "id", "kind", "iri", "name", "who"),
        *("node", "item", "flag", "number", "date", "year", "decade", "normal", "Film", "utf-16"),
        *("films.csv", "names.csv", "dataset.toml", ".", "a.db#x", "{}", "(.)", "()", "%d", ","),
        *("", " ", "*", "^.*$", "\0", "__line", "__owner", "key", "\n", "é", "x" * 300),
    ]
)
PLAIN = WORDS | st.sampled_from([True, False, 0, 2, -1, 2**63 - 1, 0.5, float("nan")])
VALUES = PLAIN | st.lists(PLAIN, max_size=3) | st.dictionaries(WORDS, PLAIN, max_size=2)


def sections_of(document):
    """Every TOML table, with the keys that it may have."""
    yield document, sections.Description
    yield document["interactions"], sections.InteractionsSection
    yield document["links"]["other"], sections.LinkSection
    for key, kind in (("tables", sections.TableSection), ("users", sections.UsersSection)):
        for table in document.get(key, []):
            yield table, kind
            yield from ((each, sections.PropertySection) for each in table["properties"])
            yield from ((each, sections.LookupSection) for each in table.get("lookups", []))


@pytest.mark.slow
@settings(max_examples=150, suppress_health_check=list(HealthCheck))
@given(st.sampled_from([FILMS, NAMED]), st.data())
def test_a_changed_description_is_read_or_refused_clearly(describe, text, data):
    document = tomllib.loads(EVENTS + text)
    section, kind = data.draw(st.sampled_from(list(sections_of(document))))
    keys = {field.alias or name: field for name, field in kind.model_fields.items()}
    for key in data.draw(st.lists(st.sampled_from(list(keys)), min_size=1, max_size=2)):
        # Most values are of the right type, or none would get past the parser.
        is_list = "list" in str(keys[key].annotation)
        section[key] = data.draw(st.lists(WORDS, max_size=3) if is_list else WORDS)
        if data.draw(st.integers(0, 4)) == 4:
            section[key] = data.draw(VALUES)
    with suppress(KgmotifError):
        assert describe(tomlkit.dumps(document)).users.text[0] in ("1", "ann")


@settings(suppress_health_check=list(HealthCheck))
@given(st.integers(0, len(FILMS)), st.integers(0, 9), st.binary(max_size=4))
def test_damaged_text_is_read_or_refused_clearly(describe, start, length, put):
    text = (EVENTS + FILMS).encode()
    with suppress(KgmotifError):
        assert len(describe(text[:start] + put + text[start + length :]).interactions) == 2


def test_movielens_with_tmdb(movielens):
    assert (len(movielens.interactions), len(movielens.users)) == (100_004, 671)
    label_of = dict(zip(movielens.graph.nodes.text, movielens.graph.labels, strict=True))
    fargo = movielens.graph.triples().filter(subject="608")
    told = {(predicate, label_of[value]) for _, predicate, value in fargo.rows()}
    assert {("director", "Joel Coen"), ("genre", "Crime"), ("year", "1996")} <= told
    assert fargo.filter(pl.col("predicate") == "actor").height == 5
