from datetime import UTC, datetime

import kgmotif as km

FIT = "fit --model popularity -o m.kgm"
EVENTS = "who;movie;product;rating;date\nЯ;a;b;1,234;03/04/2020\n".encode("cp1251")
EXPECTED = [("Я", "b", 1.234, datetime(2020, 4, 3, tzinfo=UTC).timestamp())]


def fitted_events():
    return km.load("m.kgm").data.interactions.to_frame().rows()


def test_each_ambiguity_names_the_option_that_settles_it(kgmotif, write):
    write("events.csv", EVENTS)
    write("facts.csv", "s,p,o\nb,genre,Ужасы\n".encode("cp1251"))
    line = f"{FIT} --interactions events.csv --graph facts.csv"
    for option, value in [
        ("--encoding", "cp1251"),
        ("--user-column", "who"),
        ("--item-column", "product"),
        ("--decimal", ","),
        ("--date-format", "%d/%m/%Y"),
    ]:
        assert option in kgmotif(line, fails=True)
        line += f" {option} {value}"
    kgmotif(line)
    assert fitted_events() == EXPECTED
    assert km.load("m.kgm").data.graph.triples().rows() == [("b", "genre", "Ужасы")]


def test_a_description_settles_the_same(kgmotif, write):
    write("events.csv", EVENTS)
    keys = 'encoding = "cp1251", decimal = ",", date_format = "%d/%m/%Y", user = "who"'
    write("data.toml", f'interactions = {{ file = "events.csv", item = "product", {keys} }}')
    kgmotif(f"{FIT} --dataset data.toml")
    assert fitted_events() == EXPECTED
    assert "--decimal does not go" in kgmotif(f"{FIT} --dataset data.toml --decimal .", fails=True)


def test_a_graph_on_its_own_takes_an_encoding(kgmotif, write):
    write("facts.csv", "s,p,o\na,genre,Ужасы\nb,genre,Ужасы\n".encode("cp1251"))
    assert "2 facts" in kgmotif("inspect --graph facts.csv --encoding cp1251")
    assert "Ужасы" in kgmotif("mine facts.csv --encoding cp1251 --start Thing --min-count 2")


def test_a_saved_description_keeps_the_encoding_of_facts_and_links(kgmotif, write):
    write("events.csv", "user,item\nann,Я\n".encode("cp1251"))
    write("links.csv", "item,iri\nЯ,b\n".encode("cp1251"))
    write("facts.csv", "s,p,o\nb,genre,Ужасы\n".encode("cp1251"))
    data = "--interactions events.csv --graph facts.csv --item-links links.csv --encoding cp1251"
    kgmotif(f"inspect {data} --save-description data.toml")
    assert km.Dataset.read("data.toml").graph.triples().rows() == [("Я", "genre", "Ужасы")]


def test_events_without_a_header(kgmotif, write):
    write("u.data", "1\t2\t3\n")
    kgmotif(f"{FIT} --interactions u.data --header user,item,rating")
    assert fitted_events() == [("1", "2", 3, None)]
