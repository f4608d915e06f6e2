import polars as pl
import pytest

from kgmotif import Dataset
from kgmotif.errors import InputError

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
        ('include = ["dataset.toml"]', "includes itself"),
    ],
)
def test_mistakes_are_named(describe, text, message):
    with pytest.raises(InputError, match=message):
        describe(text)


def test_movielens_with_tmdb(movielens):
    assert (len(movielens.interactions), len(movielens.users)) == (100_004, 671)
    label_of = dict(zip(movielens.graph.nodes.text, movielens.graph.labels, strict=True))
    fargo = movielens.graph.triples().filter(subject="608")
    told = {(predicate, label_of[value]) for _, predicate, value in fargo.rows()}
    assert {("director", "Joel Coen"), ("genre", "Crime"), ("year", "1996")} <= told
    assert fargo.filter(pl.col("predicate") == "actor").height == 5
