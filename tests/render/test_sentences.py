import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import kgmotif as km
from kgmotif.data.vocabulary import Vocabulary
from kgmotif.mining.shape import Edge, Node, Shape
from kgmotif.render.sentences import plural_of, sentence_of
from kgmotif.render.sentences.anchoring import anchored
from tests.mining.oracle import graph_of, rows_of
from tests.mining.test_meaning import meaning_of, units_where
from tests.rdf_helpers import EX, store_of

PLAIN = graph_of("a p b")
PHRASES = {
    "genre": "{} {noun}",
    "cast": "starring {}",
    "director": "directed by {}",
    "decade": "from the {}",
    "tag": "tagged “{}”",
}
FILMS = replace(PLAIN, vocabulary=Vocabulary(phrases=PHRASES, plurals={"Movie": "films"}))


def shape_of(text):
    """ "?Song1" is an abstract node of the class Song."""
    rows = rows_of(text)
    names = list(dict.fromkeys(name for source, _, target in rows for name in (source, target)))
    terms = [name[1:].rstrip("123") if name[0] == "?" else name for name in names]
    nodes = (Node(term, term, name[0] == "?") for name, term in zip(names, terms, strict=True))
    return Shape(tuple(nodes), tuple(Edge(names.index(s), p, names.index(t)) for s, p, t in rows))


@pytest.mark.parametrize(
    ("edges", "sentence"),
    [
        ("?Movie genre crime; ?Movie director Joel", "Crime films directed by Joel"),
        (
            "?Movie genre Comedy Crime; ?Movie cast A B; ?Movie director A",
            "Comedy and Crime films starring A and B, directed by A",
        ),
        ("?Movie decade 1990s", "Films from the 1990s"),
        ("?Movie tag cat mouse", "Films tagged “cat” and “mouse”"),
        ("?Movie genre {noun}; ?Movie cast {}", "{noun} films starring {}"),
        ("?Movie genre ?Genre", "Films with a genre"),
        (
            "?Movie director ?Person; ?Person bornIn Rome",
            "Films directed by a person (born in Rome)",
        ),
    ],
)
def test_phrases_of_the_vocabulary_are_used(edges, sentence):
    assert sentence_of(shape_of(edges), FILMS) == sentence


@pytest.mark.parametrize(
    ("edges", "sentence"),
    [
        ("?Film directed_by X; ?Film writtenBy X", "Films directed by X, written by X"),
        ("?Film starring X; ?Film rating R", "Films starring X, with rating R"),
        ("?Company isPartOf X; ?Company owns Y", "Companies that are part of X, owning Y"),
        ("?http://a.org/Album http://a.org/b#genre Pop", "Albums with genre Pop"),
        ("X prequel ?Film", "Films that are prequels of X"),
        ("X R17_created ?Work; ?Work released 1995", "Works created by X, released 1995"),
        ("X acted_in ?Film", "Films that X acted in"),
        ("X directedBy ?Person", "People who directed X"),
        ("?Compound hasAtom ?Atom1 ?Atom2", "Compounds with 2 atoms"),
        (
            "?Film inLanguage French; ?Film inCountry ?Country",
            "Films in language French, in a country",
        ),
        ("?Film inCountry ?Place", "Films in a country (a place)"),
        ("?Car hasRoof false; ?Car hasRadio true", "Cars without roof, with radio"),
        ("Joel educatedAt NYU", "Joel educated at NYU"),
        (
            "?Album track ?Song1 ?Song2; ?Song1 writer Paul; ?Song2 writer Paul",
            "Albums with 2 tracks (songs, each with writer Paul)",
        ),
        # Only a mined pattern's nodes must differ, so only there is the second "another".
        (
            "?Album song ?Song1 ?Song2; ?Song1 writer Paul John",
            "Albums with a song (with writers Paul and John) and a song",
        ),
        (
            "?Album song ?Song; ?Album producer ?Person; ?Song writer ?Person",
            "Albums with a song (with writer person A), with producer person A",
        ),
        (
            "?Album song ?Song; ?Album producer ?Person1; ?Song writer ?Person2",
            "Albums with a song (with a writer (a person)), with a producer (a person)",
        ),
    ],
)
def test_english_is_guessed_from_names(edges, sentence):
    assert sentence_of(shape_of(edges), PLAIN) == sentence


@pytest.mark.parametrize(
    ("edges", "sentence"),
    [
        ("?Compound hasAtom ?Carbon1 ?Carbon2", "Compounds with 2 carbons"),
        (
            "?Compound hasAtom ?Carbon; ?Link inBond ?Carbon ?Oxygen",
            "Compounds with a carbon (in a link (with an oxygen))",
        ),
        ("?Compound hasSeed ?Carbon", "Compounds with a seed (a carbon)"),
    ],
)
def test_a_role_goes_unsaid_if_a_superclass_says_it(edges, sentence):
    graph = graph_of("""Carbon subClassOf Atom; Oxygen subClassOf Atom; Link subClassOf Bond
        c type Carbon; o type Oxygen; b type Link; b inBond c o""")
    assert sentence_of(shape_of(edges), graph) == sentence


def test_plurals():
    assert [plural_of(name, FILMS) for name in ("Movie", "MusicBox")] == ["films", "music boxes"]


@pytest.mark.slow
def test_showing_a_pattern_does_not_load_the_compiler():
    code = "import sys, kgmotif.patterns.pattern; sys.exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def mined(graph, query, **options):
    found = km.mine(graph, query, **{"min_count": 1, "method": "all", **options})
    counts = {pattern.text: pattern.count for pattern in found}
    assert len(counts) == len(found)
    return counts


@pytest.mark.parametrize(
    ("spelt", "name"),
    [
        (":Bill_Berry", "Bill Berry"),
        (f"<{EX}Beyonc%C3%A9_%28singer%29>", "Beyoncé (singer)"),
        (f"<{EX}AC/DC>", "AC/DC"),
        (f"<{EX}Song/Help>", "Help"),
        ('"snake_case"', "snake_case"),
        (':x . :x rdfs:label "will_i_am"', "will_i_am"),
    ],
)
def test_an_id_is_spelt_out_but_a_label_or_a_value_is_not(turtle, spelt, name):
    graph = turtle(f":s a :Song; :writer {spelt} .")
    [pattern] = km.mine(graph, km.Query("Song"), min_count=1)
    assert pattern.text == f"Songs with writer {name}"
    assert pattern.tree().endswith(name)


def test_a_table_keeps_its_codes():
    graph = graph_of(
        "s type Song; s artist Bill_Berry; s b AB_12; s c user_7; s d Caf%C3%A9; s e 5%"
    )
    names = {text.rpartition(" with ")[2] for text in mined(graph, km.Query("Song"), max_edges=1)}
    assert names == {"artist Bill Berry", "b AB_12", "c user_7", "d Café", "e 5%"}


def test_properties_that_would_read_the_same_are_told_apart(turtle):
    graph = turtle("""@prefix b: <http://b.org/> .
        :p a :Paper; :topic :T; :citedBy :x . :q a :Paper; b:topic :T . :x :cites :q, :r .
        :r a :Paper; b:topic :T .""")
    assert mined(graph, km.Query("Paper"), max_edges=1) == {
        "Papers with topic T [:topic]": 1,
        "Papers with topic T [b:topic]": 2,
        "Papers cited by x": 1,
        "Papers that x cites": 2,
    }


def test_a_class_named_after_a_verb_says_what_its_members_are():
    graph = graph_of("acme publishes x y; x genre Crime; z genre Crime")
    found = mined(graph, km.Query("publishes"), max_edges=1)
    assert found["Things published by something, with genre Crime"] == 1


ALBUMS = """:a a :Album; :track :s, :t . :b a :Album; :track :u, :v . :c a :Album; :track :w .
    :s a :Song; :writer :Paul . :t a :Song; :writer :Paul . :u a :Song; :writer :Paul .
    :v a :Song; :writer :Bob . :w a :Song; :writer :Paul . :Paul a :Person . :Bob a :Person ."""


def test_a_pattern_without_its_start_says_whose_nodes_it_counts(turtle):
    found = mined(turtle(ALBUMS), km.Query("Album", ends="Person", abstract="Song"))
    assert all(text.startswith("Albums ") for text in found)
    assert found["Albums whose tracks include a song (with writer Paul)"] == 3
    assert found["Albums whose tracks include at least 2 songs (each with writer Paul)"] == 1
    track = "track (a song with writer Paul)"
    assert found[f"Albums with a {track} as well as another {track}"] == 1


def test_a_number_in_a_list_is_a_least_number_too(turtle):
    graph = turtle(":a a :Farm; :keeps :b, :c, :d . :b a :Cow . :c a :Cow . :d a :Hen .")
    found = mined(graph, km.Query("Farm", abstract=["Cow", "Hen"]))
    with_both = [text for text in found if "2 cows" in text and "hen" in text]
    assert with_both
    assert all("at least 2 cows" in text for text in with_both)


def test_a_node_is_another_than_one_of_its_class_above_it(turtle):
    query = km.Query("Album", ends="Person", abstract=["Song", "Person"])
    found = mined(turtle(ALBUMS), query, max_edges=3)
    shared = "a song with a writer (a person shared with another song)"
    assert found[f"Albums with a track ({shared}), on their paths to people"] == 1


@pytest.mark.slow
@settings(max_examples=12)
@given(st.randoms(use_true_random=True))
def test_the_edges_that_a_sentence_adds_change_no_count(turtle, random):
    text = "".join(f":{name}{n} a :{name.upper()} ." for name in "abc" for n in range(4))
    links = ["a p b", "b q c", random.choice(["a p b", "b r a", "a r c", "b r b"])]
    for one, name, other in map(str.split, random.choices(links, k=14)):
        text += f":{one}{random.randrange(4)} :{name} :{other}{random.randrange(4)} ."
    text += ":a0 :p :b0 . :b0 :q :c0 ."
    store = store_of(text)
    query = km.Query("A", ends="C", abstract="B", max_depth=2)
    found = km.mine(turtle(text), query, min_count=1, method="all", max_edges=3)
    wholes = [(pattern, anchored(pattern.shape, pattern.unit_definition)) for pattern in found]
    assume(any(whole.implied for _, whole in wholes))
    for pattern, whole in wholes:
        if whole.implied and "paths" not in pattern.text:
            meaning = meaning_of(replace(pattern, shape=whole.shape))
            assert units_where(store, meaning) == pattern.units, pattern.text


@pytest.mark.slow
def test_generalised_facts(turtle):
    graph = turtle("""@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
        :locatedIn a owl:TransitiveProperty .
        :Dog skos:broader :Pet_animal . :Cat skos:broader :Pet_animal .
        :Lyon :locatedIn :France . :Nice :locatedIn :France .
        :a a :Book; :subject :Dog; :printedIn :Lyon; :year 1990; :cites :x .
        :b a :Book; :subject :Cat; :printedIn :Nice; :year 1991; :cites :y .
        :c a :Book; :subject :War; :printedIn :Rome .""")
    assert mined(graph, km.Query("Book", any_value=True), min_count=2, max_edges=1) == {
        "Books with subject Pet animal or a narrower concept": 2,
        "Books printed in France or anything located in it": 2,
        "Books with some year": 2,
        "Books with some subject": 3,
        "Books citing something": 2,
        "Books printed in something": 3,
    }
