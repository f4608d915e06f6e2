import pytest

import kgmotif as km
from kgmotif.errors import InputError
from tests.rdf_helpers import facts_of, members_of

PEOPLE = """\
personId:ID(Person),name,born:int,alive:boolean,langs:string[],note:IGNORE,:LABEL
1,Ann,1964,true,en;de,x,Person;Actor
2,"Bob ""B\\"" Lee",,no,,y,Person
""".replace("\\", "")
FILMS = ":ID(Film),title,out:date,rating:float,zip\n1,Fargo,1996-03-08,8.1,0150\n"
ROLES = ":START_ID(Person),roles:string[],:END_ID(Film),:TYPE\n1,Marge;Mum,1,ACTED_IN\n2,,1,WROTE\n"
FACTS = [
    "Film:1 out 1996-03-08",
    "Film:1 rating 8.1",
    "Film:1 zip 0150",
    "Person:1 ACTED_IN Fargo",
    "Person:1 ACTED_IN.roles Marge",
    "Person:1 ACTED_IN.roles Mum",
    "Person:1 alive true",
    "Person:1 born 1964",
    "Person:1 langs de",
    "Person:1 langs en",
    "Person:2 WROTE Fargo",
    "Person:2 alive false",
]
APOC = '''\
"_id","_labels","born","name","title","zip","_start","_end","_type","roles","name"
"0",":Movie","","","The Matrix","0150",,,,,
"1",":Actor:Person","1964","Keanu","","",,,,,
,,,,,,"1","0","ACTED_IN","[""Neo"",""A, \\""B\\""""]","lead"
'''


def test_files_for_import(write):
    graph = km.Graph.read(write("r.csv", ROLES), write("p.csv", PEOPLE), write("f.csv", FILMS))
    assert facts_of(graph) == FACTS
    assert members_of(graph, "Person") == ["Person:1", "Person:2"]
    assert members_of(graph, "Actor") == ["Person:1"]
    assert members_of(graph, "Film") == ["Film:1"]
    assert 'Bob "B" Lee' in graph.labels
    assert set(graph.measures["property"]) == {"born", "out", "rating"}


@pytest.mark.parametrize("names", ["{}_header.csv {}.csv", "{}-header.csv {}-part1.csv"])
def test_a_header_in_a_file_of_its_own(write, tmp_path, names):
    for stem, text in {"people": PEOPLE, "films": FILMS, "roles": ROLES}.items():
        for name, part in zip(names.split(), text.split("\n", 1), strict=True):
            write(name.format(stem), part)
    assert facts_of(km.Graph.read(tmp_path)) == FACTS


def test_a_header_holds_for_the_files_that_follow_it(write):
    files = write("h.csv", ":START_ID,:END_ID,:TYPE\n"), write("x.csv", "a,b,KNOWS\n")
    plain = write("y.csv", "subject,predicate,object\nc,p,d\n")
    assert facts_of(km.Graph.read(*files, plain)) == ["a KNOWS b", "c p d"]


def test_a_title_beside_a_name_is_a_value(write):
    graph = km.Graph.read(write("a.csv", ":ID,title,name\na,Dr,Ann\nb,Fargo,\n"))
    assert facts_of(graph) == ["a title Dr"]
    assert {"Ann", "Fargo"} < set(graph.labels)


def test_a_file_gives_its_name_where_it_has_no_label_or_type(write):
    people = write("Person.csv", "name:ID\nAnn\nBob\n")
    graph = km.Graph.read(people, write("KNOWS.csv", ":START_ID,:END_ID\nAnn,Bob\n"))
    assert facts_of(graph) == ["Ann KNOWS Bob"]
    assert members_of(graph, "Person") == ["Ann", "Bob"]


def test_an_export_of_apoc(write):
    graph = km.Graph.read(write("all.csv", APOC))
    assert facts_of(graph) == [
        "0 zip 0150",
        "1 ACTED_IN The Matrix",
        "1 ACTED_IN.name lead",
        '1 ACTED_IN.roles A, "B"',
        "1 ACTED_IN.roles Neo",
        "1 born 1964",
    ]
    assert members_of(graph, "Actor") == members_of(graph, "Person") == ["1"]
    assert graph.measures["property"].to_list() == ["born"]


@pytest.mark.parametrize("form", ["facts", "nodes"])
def test_the_order_of_rows_leaves_no_trace(write, form):
    rows = [f"a{n % 2},b{n % 3},R,{n}\n" for n in range(7)]
    header = ":START_ID,:END_ID,:TYPE,value:int\n"
    first, second = (
        km.Graph.read(write("r.csv", header + "".join(each)), qualifiers=form).triples()
        for each in (rows, rows[::-1])
    )
    assert first.equals(second)
    assert len(first) == 6 + {"facts": 7, "nodes": 21}[form]


def test_mistakes_are_named(write, caplog):
    with pytest.raises(InputError, match="line 3: born:int 'soon' is not of the type int"):
        km.Graph.read(write("a.csv", ":ID,born:int\na,1\nb,soon\n"))
    with pytest.raises(InputError, match="'1/2/2020' is not of the type date"):
        km.Graph.read(write("a.csv", ":ID,born:date\na,1/2/2020\n"))
    with pytest.raises(InputError, match="id '1', with the labels 'A' and 'B'"):
        km.Graph.read(write("a.csv", ":ID,:LABEL\n1,A\n"), write("b.csv", ":ID,:LABEL\n1,B\n"))
    km.Graph.read(write("p.csv", PEOPLE), write("r.csv", ROLES))
    assert "No file of nodes has 1 id that relationships name, such as 'Film:1'" in caplog.text
