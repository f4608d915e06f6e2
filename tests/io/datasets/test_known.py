"""Published layouts. The small files are made up, in the publishers' formats."""

import csv
import gzip
import io
from pathlib import Path

import polars as pl
import pytest

import kgmotif as km

EVENTS = [("1", "1", 5, 900000002), ("1", "2", 3, 900000001), ("2", "3", 4, 900000003)]
FILMS = [
    ("1", "Café, The (1995)", "Comedy|Sci-Fi"),
    ("2", "1900 (Remake) (1976) ", "Western"),
    ("3", "Undated 2001", "(no genres listed)"),
    ("4", '"Quoted" Show (2007\u20132009)', "Comedy"),
]
FLAGS = {"Comedy": 5, "Sci-Fi": 15, "Western": 18, "(no genres listed)": 0}


def lines(rows, separator):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def as_csv(header, rows):
    text = io.StringIO()
    csv.writer(text).writerows([header.split(","), *rows])
    return text.getvalue()


def flagged(film, title, genres):
    flags = [int(place in map(FLAGS.get, genres.split("|"))) for place in range(19)]
    return (
        film,
        title.replace("\u2013", "-").replace('"', ""),
        "01-Jan-1990",
        "",
        "http://a/b?c",
        *flags,
    )


RATINGS_CSV = as_csv("userId,movieId,rating,timestamp", EVENTS)
LAYOUTS = {
    "csv": {
        "ratings.csv": RATINGS_CSV,
        "movies.csv": as_csv("movieId,title,genres", FILMS),
        "tags.csv": "userId,movieId,tag,timestamp\n1,1,fun,900000002\n",
    },
    "10m": {"ratings.dat": lines(EVENTS, "::"), "movies.dat": lines(FILMS, "::")},
    "1m": {
        "ratings.dat": lines(EVENTS, "::"),
        "movies.dat": lines(FILMS, "::").replace("\u2013", "-").encode("latin-1"),
        "users.dat": "1::F::1::10::48067\n2::M::56::20::07007\n",
    },
    "100k": {
        "u.data": lines(EVENTS, "\t"),
        "u.item": lines((flagged(*film) for film in FILMS), "|").encode("latin-1"),
        "u.user": "1|24|M|technician|85711\n2|53|F|other|T8H1N\n",
    },
}


@pytest.fixture
def read(write, tmp_path):
    def read(files, part=""):
        for name, content in files.items():
            write(name, content)
        return km.Dataset.read(tmp_path / part)

    return read


def facts_of(data):
    return set(data.graph.triples().rows())


def user_facts(data):
    facts = data.user_facts
    return [{facts.texts[f] for f in facts.by_user.row(user)} for user in range(len(data.users))]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_movielens_layout_gives_the_same_data(read, layout):
    data = read(LAYOUTS[layout])
    assert data.interactions.to_frame().rows() == [EVENTS[1], EVENTS[0], EVENTS[2]]
    assert data.item_class == "Film"
    assert data.item_labels.to_list()[:3] == [title.strip() for _, title, _ in FILMS[:3]]
    assert data.item_labels[3].startswith("Quoted" if layout == "100k" else '"Quoted" Show')
    stated = {
        "1": ["Genre:Comedy", "Genre:Sci-Fi", "Year:1995", "Decade:1990s"],
        "2": ["Genre:Western", "Year:1976", "Decade:1970s"],
        "4": ["Genre:Comedy", "Year:2007", "Decade:2000s"],
    }
    assert facts_of(data) == {
        (film, term.split(":")[0].lower(), term) for film in stated for term in stated[film]
    }


def test_the_codes_of_1m_users_are_named(read):
    assert user_facts(read(LAYOUTS["1m"])) == [
        {"gender F", "age under 18", "occupation K-12 student"},
        {"gender M", "age 56 or over", "occupation writer"},
    ]


def test_100k_users(read):
    assert user_facts(read(LAYOUTS["100k"]))[0] == {"gender M", "age 24", "occupation technician"}


def test_real_movielens(real_data):
    data = km.Dataset.read(real_data / "movielens-small")
    films = pl.read_csv(real_data / "movielens-small/movies.csv")
    assert (len(data.interactions), len(data.items)) == (100_004, len(films))
    genres = films["genres"].str.split("|").list.len().sum()
    unlisted = (films["genres"] == "(no genres listed)").sum()
    assert (data.graph.triples()["predicate"] == "genre").sum() == genres - unlisted


METADATA_HEADER = (
    "adult,belongs_to_collection,budget,genres,id,original_title,overview,popularity,"
    "production_companies,production_countries,release_date,revenue,runtime,title,"
    "vote_average,vote_count"
)
DRAMA, OWL = "[{'id': 18, 'name': 'Drama'}]", {"id": 7, "name": "O'Wl \\ \"x\", 'id': 9"}


def film(tmdb, title, genres=DRAMA):
    about = [False, {"id": 5, "name": "Saga", "poster_path": None}, 0, genres, tmdb, title, "A\nB"]
    made = [[], [{"iso_3166_1": "NA", "name": "Namibia"}], "1995-10-30"]
    return [*about, 1.5, *made, 0, 81.0, title, 7.5, 10]


KAGGLE = {
    "movies_metadata.csv": as_csv(
        METADATA_HEADER, [film(10, "One"), film(10, "Again"), film(20, "Two", "[{'id': 1")]
    )
    + f'False,,0,"{DRAMA}",30,Cut,An overview\nthat goes on,1.5,[],[],1997-08-20,0,9,Cut,6.0,1\n',
    "credits.csv": as_csv("cast,crew,id", [([OWL], [OWL | {"department": "Writing"}], 10)]),
    "keywords.csv.gz": gzip.compress(as_csv("id,keywords", [(20, [OWL]), (99, [OWL])]).encode()),
    "links.csv": "movieId,imdbId,tmdbId\n1,01,10\n2,02,20\n3,03,30\n4,04,\n",
    "ratings.csv": RATINGS_CSV,
}


def test_kaggle_literals_and_broken_rows(read, caplog):
    data = read(KAGGLE)
    assert data.item_labels.to_list() == ["One (1995)", "Two (1995)", "Cut"]
    assert facts_of(data) >= {
        ("1", "Acting", "Person:7"),
        ("1", "Writing", "Person:7"),
        ("1", "collection", "Collection:5"),
        ("1", "country", "Country:NA"),
        ("2", "keyword", "Keyword:7"),
        ("3", "genre", "Genre:18"),
    }
    assert "budget" not in data.graph.properties.text
    assert data.graph.labels[int(data.graph.nodes.find_each(["Person:7"])[0])] == OWL["name"]
    assert [message.split(": ")[1] for message in caplog.messages if "skipped" in message] == [
        "skipped 1 broken row, from line 9.",
        "skipped 1 repeated film, from line 4.",
        "skipped 1 broken genres cell, from line 6.",
    ]


def test_the_small_ratings_are_chosen_by_name(read):
    small = {
        "ratings_small.csv": as_csv("userId,movieId,rating,timestamp", EVENTS[:1]),
        "links_small.csv": "movieId,imdbId,tmdbId\n1,01,10\n2,02,20\n",
    }
    assert len(read(KAGGLE | small).interactions) == 3
    data = read({}, "ratings_small.csv")
    assert (len(data.interactions), data.items.text.to_list()) == (1, ["1", "2"])


def test_real_kaggle_files_give_the_graph_of_the_benchmarks(real_data, read, caplog):
    source, small = real_data / "kaggle-movies", real_data / "movielens-small"
    files = {path.name: path.read_bytes() for path in source.iterdir()}
    files["movies_metadata.csv"] += files["malformed_rows_reconstructed.csv"].partition(b"\n")[2]
    for name in ("ratings", "links"):
        files[f"{name}_small.csv"] = (small / f"{name}.csv").read_bytes()
    data = read(files)
    assert "skipped 3 broken rows" in caplog.text
    papers = km.Dataset.read(Path(__file__).parents[3] / "benchmarks/datasets/ml-small-papers.toml")
    assert set(data.graph.classes.text) == set(papers.graph.classes.text)
    assert data.graph.vocabulary == papers.graph.vocabulary
    # The sample has only some films, so its numbers are cut elsewhere.
    ours, theirs = (
        each.graph.triples().filter(
            ~pl.col("predicate").is_in(each.graph.bins["property"].to_list())
        )
        for each in (data, papers)
    )
    theirs = theirs.join(ours, on=["subject", "predicate"], how="semi")
    assert len(ours) > 50_000
    assert set(ours.rows()) == set(theirs.rows())


RECBOLE = {
    "a.inter": "user_id:token\tartist_id:token\trating:float\n"
    + lines(((user, item, 4) for user in "uv" for item in range(1, 5)), "\t"),
    "a.item": "artist_id:token\tname:token_seq\tstyle:token_seq\tvector:float_seq\n"
    "1\tThe Ones\tpop rock\t1 2\n2\tTwo Tone\trock\t1 2\n3\tTrio\tpop\t1 3\n4\tFour\tpop\t1 3\n",
    "a.user": "user_id:token\ttown:token\nu\tOslo\nv\tOslo\nw\tRome\nx\tRome\n",
    "a.kg": "head_id:token\trelation_id:token\ttail_id:token\n2\tlabelled\t3\nm.x\tlabelled\t3\n",
    "a.link": "item_id:token\tentity_id:token\n1\t2\n2\tm.x\n",
}
LINKED = {("1", "labelled", "entity:3"), ("2", "labelled", "entity:3")}


def test_recbole_entities_are_not_items_with_the_same_number(read):
    assert facts_of(read(RECBOLE, "a.kg")) == LINKED


def test_a_recbole_folder_gives_all_its_files(read):
    data = read(RECBOLE)
    styles = [("1", "pop"), ("1", "rock"), ("2", "rock"), ("3", "pop"), ("4", "pop")]
    assert facts_of(data) == LINKED | {(item, "style", f"Style:{style}") for item, style in styles}
    assert data.item_labels.to_list() == ["The Ones", "Two Tone", "Trio", "Four"]
    assert user_facts(data) == [{"town Oslo"}] * 2 + [{"town Rome"}] * 2
    assert facts_of(read({}, "a.item")) == facts_of(data) - LINKED
    assert facts_of(read({}, "a.inter")) == set()


def test_recbole_labels_are_ratings(read):
    data = read({"a.inter": "label:float\titem_id:token\tuser_id:token\n0\ti\tu\n1\tj\tu\n"})
    assert data.interactions.to_frame().rows() == [("u", "i", 0, None), ("u", "j", 1, None)]


def atomic(header, rows):
    return lines([header.split(), *rows], "\t")


PAIRS = [("ann", "b1"), ("ann", "b2"), ("bob", "b1"), ("bob", "b3")]


@pytest.mark.parametrize(
    ("header", "row", "rating"),
    [
        (
            "review_id:token user_id:token business_id:token stars:float useful:float date:float",
            "r{n} {user} {item} 4 0 86400",
            4,
        ),
        (
            "user_id:token play_hours:float products:token product_id:token timestamp:float",
            "{user} 2.5 {n} {item} 86400",
            None,
        ),
        (
            "transaction_date:token customer_id:token age_group:token product_id:token",
            "1970-01-02 {user} 30-34 {item}",
            None,
        ),
        (
            "kind_id:token venue_id:token session_id:token seen_time:float",
            "k {item} {user} 86400",
            None,
        ),
    ],
)
def test_recbole_ids_are_found_wherever_they_stand(read, header, row, rating):
    rows = [row.format(n=n, user=u, item=i).split() for n, (u, i) in enumerate(PAIRS)]
    data = read({"a.inter": atomic(header, rows)})
    assert data.interactions.to_frame().rows() == [(*pair, rating, 86400) for pair in PAIRS]


def test_recbole_ids_are_those_that_its_tables_hold(read):
    events = [("no", f"s{n // 2}", item, user) for n, (user, item) in enumerate(PAIRS)]
    files = {"a.inter": atomic("early:token shop:token app:token who:token", events)}
    with pytest.raises(km.InputError, match="could each be"):
        read(files)
    games = [(f"Game {n}", "no", f"b{n}") for n in (1, 2, 3)]
    files["a.item"] = atomic("title:token early:token id:token", games)
    files["a.user"] = atomic("town:token who:token", [("Oslo", "ann"), ("Rome", "bob")])
    data = read(files)
    assert data.interactions.to_frame().select("user", "item").rows() == PAIRS
    assert data.item_labels.to_list() == ["Game 1", "Game 2", "Game 3"]


def test_recbole_sequences_are_lists_only_if_their_words_stand_alone(read):
    makers = ["Ann Lee", "Ann Roy", "Tom Roy"]
    moods = ["calm", "calm dark", "dark", "dark warm", "warm", "warm"]
    items = [(n, makers[n % 3], moods[n % 6]) for n in range(12)]
    data = read(
        {
            "a.inter": atomic("user_id:token item_id:token", [("u", n) for n in range(12)]),
            "a.item": atomic("item_id:token made:token_seq feel:token_seq", items),
        }
    )
    assert {fact[2] for fact in facts_of(data) if fact[0] == "1"} == {
        *("Made:Ann Roy", "Feel:calm", "Feel:dark")
    }


def test_real_recbole(real_data):
    data = km.Dataset.read(real_data / "recbole-ml-100k")
    assert (len(data.interactions), len(data.users), len(data.items)) == (100_000, 943, 1682)
    assert data.item_labels[0] == "Toy Story"
    assert ("1", "class", "Class:Animation") in facts_of(data)
    assert "film.film.actor" in data.graph.properties.text
    assert "occupation technician" in user_facts(data)[0]


@pytest.mark.parametrize(
    ("files", "problem"),
    [
        ({"notes.txt": ""}, "not a folder of MovieLens"),
        ({"u.item": ""}, "not its ratings"),
        (LAYOUTS["10m"] | {"ratings.dat": "1::1::5::9\n1::2::five::9\n"}, "ratings.dat, line 2"),
        ({"movies_metadata.csv": ""}, "without ratings.csv or ratings_small.csv"),
        ({"movies_metadata.csv": "", "ratings.csv": ""}, "without links.csv"),
        ({"a.inter": "", "b.inter": ""}, "'a.inter' and 'b.inter'"),
        ({"a.inter": "user,item\n"}, "headers like 'item_id:token'"),
        ({name: RECBOLE[name] for name in ("a.inter", "a.kg")}, "Cannot read .*a.link"),
    ],
)
def test_an_incomplete_folder_is_explained(read, files, problem):
    with pytest.raises(km.InputError, match=problem):
        read(files)
