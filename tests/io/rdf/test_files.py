import gzip
import io
import subprocess
import sys
from datetime import date

import networkx as nx
import polars as pl
import pyoxigraph as ox
import pytest
import rdflib
from hypothesis import given
from hypothesis import strategies as st

import kgmotif as km
from kgmotif.errors import InputError
from kgmotif.io.rdf.ntriples import table_of, table_of_ntriples
from tests.rdf_helpers import EX, HEADER, facts_of, members_of

FILMS = """
:fargo a :Film; rdfs:label "Fargo"; :genre :Crime; :note "a \\"b\\" <c> .\\n"@en; :minutes 98;
    :release [ :place :Berlin ], [ :place :Cannes ] .
"""
RDF_XML = (
    '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://e.org/">\n'
)


def written(syntax):
    format_ = ox.RdfFormat.from_extension(syntax)
    name = ox.NamedNode(f"{EX}graph") if format_.supports_datasets else ox.DefaultGraph()
    quads = [ox.Quad(*quad.triple, name) for quad in ox.parse(HEADER + FILMS, ox.RdfFormat.TURTLE)]
    return ox.serialize(quads[::-1], format=format_)


@pytest.mark.parametrize(
    ("name", "syntax"),
    [(f"a.{syntax}", syntax) for syntax in ("ttl", "nt", "nq", "trig", "rdf", "jsonld")]
    + [("a.owl", "rdf"), ("a.owl", "ttl"), ("A.NT.GZ", "nt"), ("a.owl.gz", "rdf"), ("a", "ttl")],
)
def test_every_syntax_gives_the_same_graph(turtle, write, name, syntax):
    content = gzip.compress(written(syntax)) if name.lower().endswith("gz") else written(syntax)
    graph = km.Graph.read(write(name, content))
    assert graph.n_triples == 9
    assert graph.triples().equals(turtle(FILMS).triples())
    assert {"fargo genre Crime", "fargo minutes 98", 'fargo note a "b" <c> .\n'} < set(
        facts_of(graph)
    )


_IRIS = [
    "<http://e.org/a>",
    "<http://e.org/%zz>",
    "<http://e.org/\\u00e9>",
    "<a>",
    "<x:é>",
    "_:a.b",
]
_LITERALS = ['"a"', '"a"@EN', '"\\u0041\t"', '"a"^^<http://www.w3.org/2001/XMLSchema#string>', '"']
_lines = st.tuples(
    st.sampled_from(_IRIS[:1] * 9 + _IRIS),
    st.sampled_from([" <http://e.org/p> "] * 3 + ["\t<http://e.org/p>  "]),
    st.sampled_from(_IRIS + _LITERALS) | st.text().map(lambda text: str(ox.Literal(text))),
    st.sampled_from([" .\n", " .\n", ".\r\n", " . # x\n\n", " .\r"]),
)


@pytest.mark.slow
@given(st.lists(_lines.map("".join), max_size=3).map("".join))
def test_the_quick_route_for_ntriples_agrees_with_the_parser(text):
    try:
        expected = [tuple(map(str, quad.triple)) for quad in ox.parse(text, ox.RdfFormat.N_TRIPLES)]
    except SyntaxError:
        with pytest.raises(SyntaxError):
            table_of_ntriples(io.BytesIO(text.encode()), 50)
    else:
        assert sorted(table_of_ntriples(io.BytesIO(text.encode()), 50).rows()) == sorted(expected)
        assert table_of(ox.parse(text, ox.RdfFormat.N_TRIPLES)).rows() == expected


def test_triples_count_once_and_blank_nodes_once_a_file(write):
    text = f"{HEADER} :a :p :b, :b, _:x . _:x :q :c ."
    one, other = write("one.ttl", text), write("other.ttl", text)
    assert km.Graph.read(one, one).n_triples == 3
    graph = km.Graph.read(one, other)
    assert facts_of(graph) == ["_:b1 q c", "_:b2 q c", "a p _:b1", "a p _:b2", "a p b"]


def test_relative_iris_resolve_against_the_file(write):
    path = write("my graph.ttl", "\ufeff<#a> <p> <other.ttl> .")
    folder = path.parent.as_uri()
    assert km.Graph.read(path).triples().rows() == [
        (f"{folder}/my%20graph.ttl#a", f"{folder}/p", f"{folder}/other.ttl")
    ]


@pytest.mark.parametrize("name", ["a.ttl", "a.nt", "a.nq"])
def test_an_empty_file_is_an_empty_graph(write, name):
    assert km.Graph.read(write(name, "")).n_triples == 0


def test_an_ontology_applies_to_facts_from_a_table(write):
    facts = write("facts.csv", f"subject,predicate,object\n{EX}joel,{EX}made,{EX}fargo\n")
    ontology = f'{HEADER} :made rdfs:range :Film . :fargo rdfs:label "Fargo" .'
    graph = km.Graph.read(facts, write("o.ttl", ontology))
    assert (facts_of(graph), graph.n_triples) == (["joel made Fargo"], 3)
    assert members_of(graph, "Film") == ["fargo"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.ttl", "<a> <b> <c> .\n<a> <b> .", "line 2, column 9"),
        ("a.nt", "<http://a> <http://b> <http://c> .\n\n<http://a> <http://b> <c d> .", "line 3"),
        ("a.nt", b'\n<http://a> <http://b> "\xe9" .', "line 2"),
        ("a.jsonld", '{"@id":\n]', "line 2"),
        ("a.jsonld", '{"@id":\n3}', "line 2"),
        ("a.rdf", RDF_XML + '<Film rdf:about="a"/>\n', "line 3: not valid XML"),
        ("a.rdf", RDF_XML + '\n<Film rdf:about="a b"/>\n\n</rdf:RDF>', "line 3: not valid RDF/XML"),
        (
            "a.owl",
            '<Ontology xmlns="http://www.w3.org/2002/07/owl#"><Declaration>',
            "line 1: .*OWL/XML",
        ),
    ],
)
def test_a_syntax_error_names_file_and_line(write, name, content, message):
    with pytest.raises(InputError, match=f"{name}, .*{message}"):
        km.Graph.read(write(name, content))


def test_plain_json_does_not_pass_for_an_empty_graph(write):
    with pytest.raises(InputError, match="plain JSON"):
        km.Graph.read(write("a.json", '[{"subject": "a", "predicate": "b", "object": "c"}]'))


def test_a_file_cannot_make_the_reader_open_another(write):
    other = write("other.ttl", "<a> <b> <c> .").as_uri()
    assert len(km.Graph.read(write("a.ttl", f"{HEADER} <> owl:imports <{other}> ."))) == 0
    entity = f'<!DOCTYPE r [<!ENTITY x SYSTEM "{other}">]>{RDF_XML}<A><p>&x;</p></A></rdf:RDF>'
    with pytest.raises(InputError, match="entity x is another file"):
        km.Graph.read(write("a.rdf", entity))
    context = write("context.json", '{"@context": {}}').as_uri()
    with pytest.raises(InputError, match="Paste the context"):
        km.Graph.read(write("a.jsonld", f'{{"@context": "{context}", "@id": "a"}}'))


def test_xml_entities_work_up_to_a_size(write):
    def document(depth):
        nested = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(depth))
        body = '<A rdf:about="&e0;a"><p rdf:resource="&e0;b"/></A></rdf:RDF>'
        return write("a.owl", f'<!DOCTYPE r [<!ENTITY e0 "{EX}">{nested}]>{RDF_XML}{body}')

    assert facts_of(km.Graph.read(document(0))) == ["a http://e.org/p b"]
    with pytest.raises(InputError, match="characters long"):
        km.Graph.read(document(5))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(("kind", "syntax"), [(rdflib.Graph, "ttl"), (rdflib.Dataset, "trig")])
def test_rdflib_graphs(turtle, kind, syntax):
    source = kind()
    source.parse(data=written(syntax), format=syntax)
    source.bind("films", EX)
    graph = km.Graph.read(source)
    assert graph.triples().equals(turtle(FILMS).triples())
    assert members_of(graph, "films:Film") == ["fargo"]


def test_networkx_graphs():
    source = nx.MultiDiGraph()
    source.add_node(
        1, type="Film", name="Fargo", tags=["snow", None], out=date(1996, 3, 8), cost=7.5
    )
    source.add_edges_from([("joel", 1, "wrote", {}), ("joel", 1, {"relation": "directed"}), (1, 2)])
    graph = km.Graph.read(source)
    facts = ["1 cost 7.5", "1 linked_to 2", "1 out 1996-03-08", "1 tags snow"]
    assert facts_of(graph) == [*facts, "joel directed Fargo", "joel wrote Fargo"]
    assert members_of(graph, "Film") == ["1"]
    assert facts_of(km.Graph.read(nx.path_graph(2))) == ["0 linked_to 1", "1 linked_to 0"]
    with pytest.raises(InputError, match="read the same"):
        km.Graph.read(nx.Graph([(1, "1")]))


@pytest.mark.parametrize("name", ["a.gspan", "a.txt"])
def test_gspan_files_are_told_by_name_or_first_line(write, name):
    path = write(name, "t # 7\nv 0 C\nv 1 O\ne 0 1 2\n")
    graph = km.Graph.from_state(km.Graph.read(path).to_state())
    assert graph.collection.units.text.to_list() == ["7"]
    with pytest.raises(InputError, match="on its own"):
        km.Graph.read(path, pl.DataFrame())


@pytest.mark.slow
def test_importing_the_graph_loads_no_heavy_library():
    code = "import sys, kgmotif.data.graph; print({'numba', 'pyoxigraph'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_real_files_have_their_known_sizes(real_data):
    assert km.Graph.read(real_data / "rdf/music/music.ttl.gz").n_triples == 41_099
    assert km.Graph.read(real_data / "rdf/mutagenesis/mutagenesis.owl").n_triples == 62_067


def test_a_folder_gives_its_rdf_and_its_tables(write, tmp_path):
    files = [
        write("films.ttl.gz", gzip.compress((HEADER + FILMS).encode())),
        write("more.owl", HEADER + ":heat :genre :Crime ."),
        write("facts.csv", "subject,predicate,object\nalien,genre,Horror\n"),
    ]
    write("README.md", "Films, from several places.")
    write(".draft.ttl", "not Turtle")
    facts = facts_of(km.Graph.read(tmp_path))
    assert facts == facts_of(km.Graph.read(*files))
    assert len(facts) > len(facts_of(km.Graph.read(*files[:2])))
