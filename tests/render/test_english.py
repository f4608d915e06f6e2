import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgmotif.render.english import counted, plural_noun, wording_of, words_of
from kgmotif.render.english.inflection import singular_noun
from kgmotif.render.english.words import context_of

WD = "http://www.wikidata.org/entity/"


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("PhDStudent", "PhD student"),
        ("MScThesis", "MSc thesis"),
        ("XMLSchema", "XML schema"),
        ("hasISBN", "has ISBN"),
        ("hasURLs", "has URLs"),
        ("mRNASequence", "mRNA sequence"),
        ("hasAPart", "has a part"),
        ("isPartOfEU", "is part of EU"),
        ("VitaminC", "vitamin C"),
        ("MP3Player", "MP3 player"),
        ("ÜberÄrzte", "über ärzte"),
        ("Carbon-22", "carbon-22"),
        ("WORKS_FOR", "works for"),
        ("KNOWS", "knows"),
        ("part-of", "part of"),
        ("co-author", "co-author"),
        ("http://a.org/place%20of%20birth", "place of birth"),
        ("http://a.org/P98i_was_born", "was born"),
        ("/people/person/place_of_birth", "place of birth"),
        ("http://rdf.freebase.com/ns/film.film.directed_by", "directed by"),
    ],
)
def test_a_name_is_cut_into_words(name, words):
    assert words_of(name) == words


@pytest.mark.parametrize(
    ("term", "label", "words"),
    [
        (f"{WD}Q1", "member of the French Academy", "member of the French Academy"),
        (f"{WD}Q2", "Nobel laureate", "Nobel laureate"),
        (f"{WD}P3", "input/output: kind", "input/output: kind"),
        ("http://a.org/SoloArtist", "SoloArtist", "solo artist"),
        ("http://a.org/E18_Physical_Thing", "E18 Physical Thing", "physical thing"),
        ("http://a.org/E21", "E21 Person", "person"),
    ],
)
def test_a_label_comes_before_the_id(term, label, words):
    assert words_of(term, label) == words


def test_a_path_of_two_steps_says_its_first_only_if_that_adds_something():
    assert context_of("/people/person/spouse_s./people/marriage/type_of_union") == "spouses"
    assert context_of("/film/actor/film./film/performance/film") == ""
    assert context_of("http://a.org/./b/c") == ""


@pytest.mark.parametrize(
    ("one", "several"),
    [
        ("a country of citizenship", "countries of citizenship"),
        ("an award received", "awards received"),
        ("a related work", "related works"),
        ("an MSc thesis", "MSc theses"),
        ("a URL", "URLs"),
        ("a university", "universities"),
        ("an hour", "hours"),
        ("a human", "humans"),
        ("a chairman", "chairmen"),
        ("a taxon", "taxa"),
        ("an alias", "aliases"),
        ("a series", "series"),
        ("a river (Europe)", "rivers (Europe)"),
    ],
)
def test_nouns_take_articles_and_plurals(one, several):
    noun = one.partition(" ")[2]
    assert plural_noun(noun) == several
    assert singular_noun(noun) == noun
    assert counted(1, noun, several) == one


READINGS = """
genre | with genre X | have genre X | that are genres of X
tracks | with tracks X | have tracks X | that are tracks of X
has part | with part X | have part X | that are part of X
city of birth | with city of birth X | have city of birth X | that are cities of birth of X
related work | with related work X | have related work X | that are related works of X
packaging | with packaging X | have packaging X | that are packagings of X
is citizen of | that are citizens of X | are citizens of X | with citizen X
part of | that are part of X | are part of X | with part X
publishes | publishing X | publish X | published by X
catalyzes | catalyzing X | catalyze X | catalyzed by X
writes | writing X | write X | written by X
runs | running X | run X | run by X
limits to | limiting to X | limit to X | that X limits to
transfers to | transferring to X | transfer to X | that X transfers to
lobbies for | lobbying for X | lobby for X | that X lobbies for
shares border with | sharing border with X | share border with X | that X shares border with
works at project | working at project X | work at project X | that X works at as project
wrote | that wrote X | wrote X | written by X
has created | that created X | created X | created by X
has won prize | that won prize X | won prize X | won as prize by X
took place at | that took place at X | took place at X | that X took place at
died in | that died in X | died in X | that X died in
born in | born in X | were born in X | that X was born in
is located in | located in X | are located in X | that X is located in
made of | made of X | are made of X | that X is made of
written by | written by X | are written by X | that wrote X
owned by | owned by X | are owned by X | that own X
carried out by | carried out by X | are carried out by X | that carried out X
is worked on by | worked on by X | are worked on by X | that work on X
is about | about X | are about X | that X is about
starring | starring X | are starring X | starring in X
negatively regulates | negatively regulating X | negatively regulate X | negatively regulated by X
story by | with story by X | have story by X | that X has story by
towns within | with towns within X | have towns within X | that X has towns within
lives in | living in X | live in X | that X lives in
award received | with award received X | have award received X | that X has as award received
member of club | that are members of club X | are members of club X | that X is a member of as club
end is set by | whose end is set by X | are ones whose end is set by X | that the end of X is set by
cooperate with | cooperating with X | cooperate with X | that X cooperates with
law degree from | with law degree from X | have law degree from X | that X has law degree from
present in work | present in work X | are present in work X | that X is present in as work
should have unit | that should have unit X | should have unit X | that X should have as unit
"""


@pytest.mark.parametrize("row", READINGS.strip().splitlines())
def test_a_property_reads_in_both_directions(row):
    name, *expected = row.split(" | ")
    forward, backward, *_ = wording_of(name)
    assert [forward.attribute("X"), forward.predicate("X"), backward.attribute("X")] == expected


def test_what_a_property_leads_to_can_decide_its_grammar():
    assert wording_of("plays", "quantities").forward.attribute("7") == "with plays 7"
    assert wording_of("founded", "quantities").forward.attribute("1990") == "founded 1990"
    assert wording_of("rated", "names").forward.attribute("PG") == "rated PG"
    assert wording_of("rated", "things").forward.attribute("Fargo") == "that rated Fargo"


PIECES = ["is", "has", "was", "should", "a", "of", "by", "in", "out", "born", "wrote", "uses", "X"]


@given(st.text(max_size=12) | st.lists(st.sampled_from(PIECES), max_size=4).map("_".join))
def test_any_name_gives_frames_that_say_the_other_end(name):
    for frame in wording_of(words_of(name))[:3]:
        assert "§§" in frame.attribute("§§")
        assert "§§" in frame.predicate("§§", plural=False)
