import subprocess
import sys
from dataclasses import replace

import pytest

from kgmotif.data.vocabulary import Vocabulary
from kgmotif.mining.shape import Edge, Node, Shape
from kgmotif.render.sentences import plural_of, sentence_of
from tests.mining.oracle import graph_of, rows_of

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
